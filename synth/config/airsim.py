"""The `airsim:` section of a render config: a level description, and how to reach the simulator."""

from typing import Literal

from pydantic import Field

from airsim_envs.level import Level


class AirSimConfig(Level):
    host: str = Field(default="127.0.0.1", min_length=1, max_length=253)
    port: int = Field(default=41451, ge=1, le=65535)
    vehicle: str = ""
    camera: str = "front_center"
    timeout_s: float = Field(default=20.0, gt=0, le=3600)  # for one reply
    reconnect_s: float = Field(default=30.0, ge=0, le=86400)  # wait for a lost simulator
    attempts: int = Field(default=5, ge=1, le=100)  # captures of one view before giving up
    settle_s: float = Field(default=0.0, ge=0, le=60)  # for auto exposure, after the light changes
    # `auto` uses the level's own night if that is dark, and otherwise dims the daylight image.
    night: Literal["auto", "simulator", "dimmed"] = "auto"
    # Of a mask's pixels, in flat patches of a colour that no id has. Blended edges do not count.
    max_unknown_fraction: float = Field(default=0.001, ge=0, le=0.1)
    # Stop if none of this many first frames shows a target. 0 never stops.
    empty_frames: int = Field(default=20, ge=0, le=10_000)
