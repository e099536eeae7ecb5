"""A box for each actor in view, fitted to its pixels, and how much of it is hidden or cut off.

AirSim sends no sizes and no unoccluded masks. Points are in metres from the camera, with z up.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# The least and the greatest length, width and height. Other classes are as large as they look.
USUAL_SIZES_M = {
    "person": ((0.3, 0.45, 1.6), (0.4, 0.55, 1.9)),
    "bicycle": ((1.6, 0.4, 0.95), (1.9, 0.6, 1.2)),
    "car": ((3.9, 1.7, 1.4), (5.0, 1.9, 1.8)),
    "van": ((5.0, 1.9, 2.0), (6.6, 2.1, 2.7)),
    "truck": ((5.5, 2.1, 2.4), (10.0, 2.5, 3.6)),
    "bus": ((8.0, 2.4, 2.9), (12.0, 2.6, 3.4)),
}
ANY_SIZE_M = ((0.1, 0.1, 0.1), (30.0, 30.0, 0.1))
_LONG = 1.5  # length over width, from which a body shows which way it lies
_USUAL_FILL = 0.65  # of its box's outline, that a body covers
_MOST_RAYS = 48  # across one box


class Bodies(NamedTuple):
    """One row for each actor."""

    base_m: np.ndarray  # (n, 3): the middle of its underside
    forward: np.ndarray  # (n, 2): toward its nose
    size_m: np.ndarray  # (n, 3): length, width and height
    top_m: np.ndarray  # (n,): of the highest point seen, above the base

    def turned(self, vectors: np.ndarray, body: np.ndarray) -> np.ndarray:
        """Into each body's axes: forward, left and up."""
        return _turned(vectors, self.forward[body])

    def local_m(self, points_m: np.ndarray, body: np.ndarray) -> np.ndarray:
        return self.turned(points_m - self.base_m[body], body)

    def corners_m(self, margin_m: float = 0.0) -> np.ndarray:
        """(n, 8, 3), with the lower corners at the even places."""
        corners = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])
        local_m = (corners * (self.size_m[:, None] + 2 * margin_m)).reshape(-1, 3)
        offsets_m = _turned(local_m, (self.forward * (1, -1)).repeat(8, 0)).reshape(-1, 8, 3)
        return self.base_m[:, None] + offsets_m


def projected_px(points_m: np.ndarray, to_ray: np.ndarray) -> np.ndarray:
    """Where these points lie in the picture. Those behind the camera come out far off."""
    projected = points_m @ np.linalg.inv(to_ray).T
    return projected[..., :2] / np.maximum(projected[..., 2:], 0.1)


def _turned(vectors: np.ndarray, forward: np.ndarray) -> np.ndarray:
    (x, y, z), (cos, sin) = vectors.T, forward.T
    return np.column_stack([x * cos + y * sin, y * cos - x * sin, z])


def means_by(group: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """0 for an empty group."""
    return np.bincount(group, values, count) / np.maximum(np.bincount(group, None, count), 1)


def _bounds(body: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(body, kind="stable")
    starts, ordered = np.searchsorted(body[order], np.arange(count)), points[order]
    return np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)


def _forward_by_shape(body: np.ndarray, offsets_m: np.ndarray, count: int) -> np.ndarray:
    """Along the longest axis of the points about their mean, toward the lower end."""
    x, y, z = offsets_m.T
    angle = np.arctan2(means_by(body, 2 * x * y, count), means_by(body, x * x - y * y, count)) / 2
    forward = np.column_stack([np.cos(angle), np.sin(angle)])
    rises = means_by(body, _turned(offsets_m, forward[body])[:, 0] * z, count) > 0
    return np.where(rises[:, None], -forward, forward)


def fit_bodies(
    points_m: np.ndarray,
    body: np.ndarray,
    origins_m: np.ndarray,
    headings: np.ndarray,
    usual_sizes_m: np.ndarray,
) -> Bodies:
    """The smallest box of a usual size that holds each body's points, as near its origin as it can.

    `body` numbers the points' actors, and each has some. `origins_m` (n, 3) and `headings` (n, 2)
    are NaN where the pose is unknown. `usual_sizes_m` (n, 2, 3) has the least and the greatest.
    """
    count, (least_m, most_m) = len(origins_m), usual_sizes_m.swapaxes(0, 1)
    middles_m = np.column_stack([means_by(body, axis, count) for axis in points_m.T])
    offsets_m = points_m - middles_m[body]
    by_shape = _forward_by_shape(body, offsets_m, count)
    forward = np.where(np.isnan(headings), by_shape, headings)
    low_m, high_m = _bounds(body, _turned(offsets_m, forward[body]), count)
    length_m, width_m, _ = (high_m - low_m).T
    # Many meshes are modelled facing across their actor.
    across = (least_m[:, 0] > _LONG * least_m[:, 1]) & (width_m > _LONG * most_m[:, 1])
    across &= width_m > length_m
    if across.any():
        left = forward[:, ::-1] * (-1, 1)
        forward[across] = (left * np.where((left * by_shape).sum(1) < 0, -1, 1)[:, None])[across]
        low_m, high_m = _bounds(body, _turned(offsets_m, forward[body]), count)

    # Most origins are under the middle. Where one is not, or lags behind, the points correct it.
    origin_m = _turned(origins_m - middles_m, forward)
    guess_m = np.column_stack([(low_m + high_m)[:, :2] / 2, low_m[:, 2]])
    origin_m = np.where(np.isnan(origin_m), guess_m, origin_m)
    mirrored_m = 2 * np.maximum(high_m - origin_m, origin_m - low_m)
    size_m = np.maximum(high_m - low_m, mirrored_m.clip(least_m, most_m))
    centre_m = origin_m.clip(high_m - size_m / 2, low_m + size_m / 2)
    deepest_m = np.minimum(high_m[:, 2] - np.maximum(most_m[:, 2], 2), low_m[:, 2])
    centre_m[:, 2] = origin_m[:, 2].clip(deepest_m, low_m[:, 2])
    top_m = high_m[:, 2] - centre_m[:, 2]
    size_m[:, 2] = np.maximum(top_m, least_m[:, 2])
    return Bodies(middles_m + _turned(centre_m, forward * (1, -1)), forward, size_m, top_m)


@njit(cache=True)
def _cast_rays(
    body: int,
    eye_m: np.ndarray,
    to_body: np.ndarray,
    size_m: np.ndarray,
    window_px: np.ndarray,
    body_at: np.ndarray,
    depth_m: np.ndarray,
) -> tuple[float, float, float, float]:
    """Of the pixels whose rays meet the box: its own, others behind, others in front, outside.

    `eye_m` is in the body's axes, and `to_body` takes a pixel's (x, y, 1) to its ray in them.
    """
    left, top, right, bottom = window_px
    step = max(right - left, bottom - top) // _MOST_RAYS + 1
    own = behind = in_front = outside = 0.0
    for y in range(top, bottom, step):
        for x in range(left, right, step):
            enters_m, leaves_m, rise = 0.0, np.inf, 0.0
            for axis in range(3):
                rise = to_body[axis, 0] * x + to_body[axis, 1] * y + to_body[axis, 2] + 1e-12
                low_m = -size_m[axis] / 2 if axis < 2 else 0.0
                first_m = (low_m - eye_m[axis]) / rise
                second_m = first_m + size_m[axis] / rise
                enters_m = max(enters_m, min(first_m, second_m))
                leaves_m = min(leaves_m, max(first_m, second_m))
            if enters_m >= leaves_m:
                continue
            if not (0 <= y < body_at.shape[0] and 0 <= x < body_at.shape[1]):
                outside += 1
            elif body_at[y, x] == body:
                own += 1
            elif (  # nearer than most of the box, and not the ground that it stands on
                depth_m[y, x] < 0.7 * enters_m + 0.3 * leaves_m
                and eye_m[2] + rise * depth_m[y, x] > 0.15 * size_m[2]
            ):
                in_front += 1
            else:
                behind += 1
    return own * step**2, behind * step**2, in_front * step**2, outside * step**2


def hidden_and_cut_px(
    bodies: Bodies, body_at: np.ndarray, depth_m: np.ndarray, to_ray: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The area of each body that something nearer hides, and that lies outside the picture.

    `body_at` is -1 off the bodies. `to_ray` takes a pixel's (x, y, 1) to its point at depth 1.
    """
    count, (height, width) = len(bodies.size_m), body_at.shape
    body = np.arange(count)
    corners_px = projected_px(bodies.corners_m(), to_ray)
    corners_px = corners_px.clip((-2 * width, -2 * height), (3 * width, 3 * height))
    windows_px = np.hstack([np.floor(corners_px.min(1)), corners_px.max(1) + 1]).astype(np.int64)
    eyes_m = bodies.local_m(np.zeros((count, 3)), body)
    to_bodies = bodies.turned(np.tile(to_ray.T, (count, 1)), body.repeat(3)).reshape(-1, 3, 3)
    own, behind, in_front, outside = np.reshape(
        [
            _cast_rays(
                n, eyes_m[n], to_bodies[n].T, bodies.size_m[n], windows_px[n], body_at, depth_m
            )
            for n in range(count)
        ],
        (-1, 4),
    ).T
    # The unseen share of the box is taken to be filled like the seen share, or else as is usual.
    trust = 0.5 * (in_front + outside) + 1e-9
    fill = (own + _USUAL_FILL * trust) / (own + behind + trust)
    border = np.concatenate([body_at[0], body_at[-1], body_at[:, 0], body_at[:, -1]])
    may_be_cut = np.isin(body, border) | (in_front > own)
    return fill * in_front, fill * outside * may_be_cut
