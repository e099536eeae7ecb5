"""One simulator camera, of one size, plays each camera of a rig in turn."""

import math
from dataclasses import replace

import numpy as np

from airsim_envs.pose import Pose, focal_length_px
from airsim_envs.shot import LevelShot
from synth.render.pinhole import Pinhole
from synth.sensors.rig import CameraGeometry

_FORWARD_RIGHT_DOWN = [2, 0, 1]  # from a rig's right, down and forward


def mount_of(geometry: CameraGeometry) -> Pose:
    """The camera's pose as seen from the rig's viewpoint."""
    forward_m, right_m, down_m = (float(geometry.offset_m[axis]) for axis in _FORWARD_RIGHT_DOWN)
    # `turn_deg` turns what is seen, so the camera itself turns the other way.
    turn = -np.radians(geometry.turn_deg)[_FORWARD_RIGHT_DOWN]
    angle = float(np.linalg.norm(turn))
    x, y, z = (turn * np.sinc(angle / math.tau) / 2).tolist()
    return Pose((forward_m, right_m, down_m), (math.cos(angle / 2), x, y, z))


def covering_fov_deg(eye: Pinhole, size_px: tuple[int, int]) -> float:
    """The least field of view at which a picture of this size holds all that `eye` sees."""
    across, down = np.divide(eye.size_px, eye.focal_px) / 2
    return math.degrees(2 * math.atan(max(across, down * size_px[0] / size_px[1])))


def cropped(shot: LevelShot, eye: Pinhole) -> LevelShot:
    """The middle of the shot, which is what `eye` sees to within half of one of its pixels."""
    height, width = shot.depth_m.shape
    focal_px = focal_length_px(width, shot.fov_deg)
    kept_px = np.divide(eye.size_px, eye.focal_px) * focal_px
    left, top = np.maximum(np.round(((width, height) - kept_px) / 2), 0).astype(int)
    if not (left or top):
        return shot

    def middle(image: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(image[top : height - top, left : width - left])

    return replace(
        shot.with_regions(middle(shot.region_at)),
        rgb=middle(shot.rgb),
        daylight_rgb=middle(shot.daylight_rgb),
        depth_m=middle(shot.depth_m),
        normals_rgb=None if shot.normals_rgb is None else middle(shot.normals_rgb),
        fov_deg=math.degrees(2 * math.atan((width / 2 - left) / focal_px)),
    )
