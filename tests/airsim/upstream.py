"""What the real servers do inside Unreal, written from their source apart from airsim_envs."""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np

# Cosys-AirSim's masks show these channel values one lower than its table has them.
_DARKER = {87, 89, 91, 97, 99, 103, 107, 111, 115, 121, 123}


class SunClock(NamedTuple):
    """Where and when the server works out its sun."""

    solar_hour: float = 12.0
    day_of_year: float = 79
    latitude_deg: float = 40.0

    def opposite(self):
        """The sun at the same height and the opposite bearing.

        SimModeBase.cpp turns the light to FRotator(-altitude, azimuth, 0), so it shines toward the
        sun's compass bearing instead of from it.
        """
        return SunClock(24 - self.solar_hour, self.day_of_year + 182.5, -self.latitude_deg)


def settings_path(release, arguments):
    """The file that SimHUD.cpp takes from a command line, if any."""
    line = " ".join(arguments)
    if release > 170:
        return next((a[10:] for a in arguments if a.startswith("-settings=")), None)
    return line[line.index("-settings") + 10 :] if "--settings" in arguments else None


def component_names(version, actor, count, first_index):
    """ObjectAnnotator.cpp at release 3.0, at release 3.3 and since commit 9082e403."""
    if count == 1 and version != "main":
        stems = [actor]
    else:
        stems = [f"SM_Mesh_1_{number}_{actor}" for number in range(count)]
    return stems if version == "3.0" else [f"{s}_{first_index + n}" for n, s in enumerate(stems)]


@cache
def cosys_colours(count=8000):
    """The first colours of FColorGenerator, as the mask shows them."""
    channel = [0] + [v for step in 256 >> np.arange(9) for v in range(step - 1, 257, 2 * step)]
    usable = [v for v in channel[:256] if v > 149 or (79 <= v < 149 and v % 2)]
    colours = []
    for newest, value in enumerate(usable):
        for pinned in list(itertools.product((False, True), repeat=3))[1:]:
            colours += itertools.product(*([value] if p else usable[:newest] for p in pinned))
        if len(colours) >= count:
            break
    table = np.array(colours[:count], np.uint8)
    return table - np.isin(table, list(_DARKER))


def normals_image(depth_m, pose, fov_deg, gamma):
    """World normals in Unreal's axes (north, east, up), packed into 8 bits."""
    height, width = depth_m.shape
    focal_px = width / 2 / np.tan(np.radians(fov_deg) / 2)
    down, right = (np.mgrid[:height, :width].T + 0.5 - (height / 2, width / 2)).T / focal_px
    ahead = np.minimum(depth_m, 1e4)
    points = np.dstack([ahead, ahead * right, ahead * down]).astype(np.float32)

    def tangent(axis):
        """To whichever neighbour carries on the same plane."""
        steps = np.diff(points, axis=axis)
        before = np.concatenate([steps.take([0], axis), steps], axis)
        after = np.concatenate([steps, steps.take([-1], axis)], axis)
        return np.where(np.abs(before[..., :1]) < np.abs(after[..., :1]), before, after)

    w, axis = pose[3], np.array(pose[4:])
    turn = np.eye(3) + 2 * np.cross(axis, np.cross(axis, np.eye(3)) + w * np.eye(3))
    normals = np.cross(tangent(0), tangent(1)) @ (turn * (1, 1, -1)).astype(np.float32)
    normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-20)
    packed = (normals / 2 + 0.5).clip(0, 1)
    return (255 * (packed ** (1 / 2.2) if gamma else packed) + 0.5).astype(np.uint8)
