"""What the process that captures hands to those that make the thermal picture."""

from dataclasses import dataclass

from airsim_envs.shot import Shot
from airsim_envs.sun import SunBearing
from synth.world.climate import Conditions
from synth.world.scene import Viewpoint


@dataclass(frozen=True, eq=False)
class Take:
    shot: Shot
    conditions: Conditions
    view: Viewpoint
    daylight_sun: SunBearing  # of `shot.daylight_rgb`
    sun_turn_deg: float  # how far clockwise the level's sun stands from that of `conditions`
    dimmed: bool  # it is night, but the simulator's picture is not
