"""Where to stand targets, found from a depth image of the empty view.

The level gives no height map, so this is what puts feet on uneven ground and cars on roads.
"""

from collections.abc import Sequence

import numpy as np

from airsim_envs.cast import LabelledActor
from airsim_envs.level import TargetPool
from airsim_envs.pose import Pose, as_vector, focal_length_px, unproject

CANDIDATES = 4000
MAX_SLOPE = 0.35
MAX_RANGE_OVER_MEDIAN = 4.0  # further off, toward the horizon, targets would be specks
_DEPTH_PRECISION = 2**-10  # the server passes depth through 16-bit floats
_RIM = np.array([(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)]) * 0.7


def choose_poses(
    pools: Sequence[tuple[TargetPool, list[LabelledActor]]],
    camera: Pose,
    fov_deg: float,
    depth_m: np.ndarray,
    region_at: np.ndarray,
    materials: Sequence[str],
    rng: np.random.Generator,
) -> dict[LabelledActor, Pose]:
    """Random poses on level, free, visible ground. A crowded view gets fewer than were drawn."""
    height, width = depth_m.shape
    is_ground = np.isfinite(depth_m)
    if not is_ground.any():
        return {}
    is_ground &= depth_m < MAX_RANGE_OVER_MEDIAN * np.median(depth_m[::8, ::8].clip(max=1e4))
    depth_m = np.where(is_ground, depth_m, 1)
    poses: dict[LabelledActor, Pose] = {}
    taken = np.zeros((0, 3))  # north, east, radius
    for target, pool in sorted(pools, key=lambda entry: -entry[0].radius_m):
        count = min(int(rng.integers(*target.count, endpoint=True)), len(pool))
        rows, columns = rng.integers(height, size=CANDIDATES), rng.integers(width, size=CANDIDATES)
        range_m = depth_m[rows, columns]
        reach_px = np.maximum(target.radius_m * focal_length_px(width, fov_deg) / range_m, 1.5)
        rows = (rows + _RIM[:, :1] * reach_px).round().astype(int).clip(0, height - 1)
        columns = (columns + _RIM[:, 1:] * reach_px).round().astype(int).clip(0, width - 1)
        points = unproject(camera, fov_deg, depth_m, rows, columns)
        offsets = points - points[0]
        run_m = np.hypot(offsets[..., 0], offsets[..., 1])
        is_level = np.abs(offsets[..., 2]) <= MAX_SLOPE * run_m + range_m * _DEPTH_PRECISION
        is_level &= np.abs(offsets[..., 2]) <= target.radius_m
        allowed = [i for i, name in enumerate(materials) if name in (target.ground or materials)]
        is_free = is_ground[rows, columns] & np.isin(region_at[rows, columns], allowed)
        spots = iter(points[0, (is_level & is_free).all(axis=0)])
        for member in rng.permutation(len(pool))[:count]:
            for spot in spots:
                gaps_m = np.hypot(*(taken[:, :2] - spot[:2]).T) - taken[:, 2]
                if (gaps_m >= target.radius_m).all():
                    taken = np.vstack([taken, (*spot[:2], target.radius_m)])
                    actor = pool[member]
                    pivot_m = target.pivot_height_m if actor.asset else target.move_pivot_height_m
                    position_m = as_vector(spot - (0, 0, pivot_m))
                    poses[actor] = Pose.facing(position_m, rng.uniform(0, 360))
                    break
    return poses
