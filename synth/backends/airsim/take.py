"""What the process that captures hands to those that make the thermal picture."""

from dataclasses import dataclass

import numpy as np

from airsim_envs.session import Shot
from synth.world.climate import Conditions
from synth.world.scene import Viewpoint


@dataclass(frozen=True, eq=False)
class Take:
    shot: Shot
    conditions: Conditions
    view: Viewpoint
    daylight_sun: np.ndarray  # toward the sun of `shot.daylight_rgb`
    dimmed: bool  # it is night, but the simulator's picture is not
