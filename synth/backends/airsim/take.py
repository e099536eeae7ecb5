"""What the process that captures hands to those that make the pictures."""

from dataclasses import dataclass

from airsim_envs.shot import LevelShot
from airsim_envs.sun import SunBearing
from synth.core.frame import Modality
from synth.sensors.rig import Rig
from synth.world.climate import Conditions
from synth.world.viewpoint import Viewpoint


@dataclass(frozen=True, eq=False)
class Take:
    shots: dict[Modality, LevelShot]  # for the cameras asked for; a registered pair shares one
    rig: Rig
    conditions: Conditions
    view: Viewpoint
    daylight_sun: SunBearing  # of a shot's `daylight_rgb`
    sun_turn_deg: float  # how far clockwise the level's sun stands from that of `conditions`
    dimmed: bool  # it is night, but the simulator's picture is not
