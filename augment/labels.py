"""A picture with its labels, and how they move together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice, pairwise

import cv2
import numpy as np

from augment.geometry import box_corners, move_points, resized, warp, warp_mask
from augment.pixels import require, size_px

MIN_VISIBLE = 0.1  # share of a box that must stay in the frame
_MIN_SIDE_PX = 1


@dataclass(frozen=True, eq=False)
class Picture:
    """One camera's image and labels, in its own pixels. Label columns have one row an object."""

    image: np.ndarray
    boxes: np.ndarray | None = None  # (N, 4) x1, y1, x2, y2, far edge exclusive
    corners: np.ndarray | None = None  # (N, 4, 2) oriented boxes
    polygons: Sequence[Sequence[np.ndarray]] | None = None  # per row, outlines of shape (K, 2)
    mask: np.ndarray | None = None  # (H, W); 0 is background
    instance_id: np.ndarray | None = None  # each row's value in `mask`
    maps: Mapping[str, np.ndarray] = field(default_factory=dict)  # depth and such; only moved
    ignore: np.ndarray | None = None  # rows that are regions, kept while any part is in the frame
    # Set on results:
    kept: np.ndarray | None = None  # the input's row for each row here; index your classes by it
    inside: np.ndarray | None = None  # the share of each row that stayed in the frame

    def __post_init__(self) -> None:
        boxes = self.boxes
        if boxes is None and self.corners is not None:
            corners = np.asarray(self.corners, float).reshape(-1, 4, 2)
            boxes = np.hstack([corners.min(1), corners.max(1)])
        if boxes is not None:
            boxes = np.asarray(boxes, float)
            require(not boxes.size or boxes.shape[1:] == (4,), f"boxes is (N, 4): {boxes.shape}.")
            require(bool(np.isfinite(boxes).all()), "boxes holds NaN or infinity.")
            object.__setattr__(self, "boxes", boxes.reshape(-1, 4))
        rows = 0 if boxes is None else len(boxes)
        for name in ("corners", "polygons", "instance_id", "ignore"):
            column = getattr(self, name)
            require(column is None or len(column) == rows, f"{name} needs one row for each box.")


def clip_polygon(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The part of a polygon inside the frame (Sutherland and Hodgman)."""
    for axis, edge, sign in ((0, 0, 1), (0, size[0], -1), (1, 0, 1), (1, size[1], -1)):
        depth = sign * (points[:, axis] - edge)
        if (depth >= 0).all():
            continue
        successor = np.arange(1 - len(points), 1)
        following, following_depth = points[successor], depth[successor]
        crosses = (depth >= 0) != (following_depth >= 0)
        share = depth / np.where(crosses, depth - following_depth, 1)
        crossing = points + share[:, None] * (following - points)
        crossing[:, axis] = edge
        in_order = np.concatenate([points, crossing], 1).reshape(-1, 2)
        points = in_order[np.array([depth >= 0, crosses]).ravel("F")]
    return points


def _bounds(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points.min(-2), points.max(-2)], -1)


def _area(points: np.ndarray) -> float:
    return cv2.contourArea(points.astype(np.float32)) if len(points) > 2 else 0.0


def _outline(picture: Picture, row: int, box: np.ndarray) -> np.ndarray | None:
    """Points around the object, where a label tells more than its box."""
    if picture.polygons is not None and sum(map(len, picture.polygons[row])) > 2:
        return np.concatenate(picture.polygons[row])
    mask, ids = picture.mask, picture.instance_id
    if mask is not None and ids is not None and ids[row] and mask.shape == picture.image.shape[:2]:
        x1, y1, x2, y2 = np.rint(box).astype(int).clip(0)
        if (patch := mask[y1:y2, x1:x2] == ids[row]).any():
            pixels = cv2.convexHull(cv2.findNonZero(patch.view(np.uint8))).reshape(-1, 1, 2)
            return (pixels + box_corners(np.array([[x1, y1, x1 + 1, y1 + 1]]))).reshape(-1, 2)
    return None if picture.corners is None else np.asarray(picture.corners[row])


def _move_all(
    shapes: Sequence[np.ndarray], matrix: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Move point sets of any lengths in one go. Also gives their bounds before and after."""
    if not len(shapes):
        return [], np.zeros((0, 4)), np.zeros((0, 4))
    edges = [0, *accumulate(map(len, shapes))]
    points = np.concatenate(shapes, dtype=float)
    moved = move_points(points, matrix)
    before, after = (
        np.hstack([np.minimum.reduceat(each, edges[:-1]), np.maximum.reduceat(each, edges[:-1])])
        for each in (points, moved)
    )
    return [moved[start:end] for start, end in pairwise(edges)], before, after


def _crossing(bounds: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The rows that reach outside the frame."""
    return np.flatnonzero(((bounds < 0) | (bounds > size * 2)).any(1))


def move_boxes(
    picture: Picture, boxes: np.ndarray, matrix: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes after the move, cut to the frame, and the share of each that is inside it."""
    size = size_px(picture.image)
    # Turning a box makes it grow. An outline keeps it as tight, or as padded, as it was.
    outlines = [
        corners if (outline := _outline(picture, row, boxes[row])) is None else outline
        for row, corners in enumerate(box_corners(boxes))
    ]
    outlines, before, after = _move_all(outlines, matrix)
    margins = boxes - before
    moved, inside = after + margins, np.ones(len(boxes))
    for row in _crossing(moved, size):
        hull = cv2.convexHull(outlines[row].astype(np.float32), returnPoints=False)
        whole = outlines[row][hull.ravel().astype(int)]
        part = clip_polygon(whole, size)
        inside[row] = 1 if part is whole else min(1, _area(part) / max(_area(whole), 1e-9))
        if inside[row]:
            moved[row] = (_bounds(part) + margins[row]).clip(0, size * 2)
        if (moved[row, 2:] - moved[row, :2]).min() < _MIN_SIDE_PX:
            inside[row] = 0
    return moved, inside


def _move_polygons(
    rows: Sequence[Sequence[np.ndarray]], matrix: np.ndarray, size: tuple[int, int]
) -> list[list[np.ndarray]]:
    rows = [[ring for ring in row if len(ring)] for row in rows]
    rings, _, bounds = _move_all([ring for row in rows for ring in row], matrix)
    for index in _crossing(bounds, size):
        rings[index] = clip_polygon(rings[index], size)
    moved = iter(rings)
    return [[ring for ring in islice(moved, len(row)) if len(ring) > 2] for row in rows]


def _trim_corners(corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Shorten an oriented box along its own axes to the part of it inside the frame."""
    part = clip_polygon(corners, size)
    axes = corners[[1, 3]] - corners[0]
    if part is corners or len(part) < 3 or abs(np.linalg.det(axes)) < 1e-9:
        return corners
    extent = _bounds((part - corners[0]) @ np.linalg.inv(axes))
    return corners[0] + box_corners(extent[None])[0] @ axes


def move(picture: Picture, matrix: np.ndarray) -> Picture:
    """Move the image and every label by a 3x3 matrix, such as one from `movement`."""
    size, boxes = size_px(picture.image), picture.boxes

    def move_map(values: np.ndarray) -> np.ndarray:
        factor = np.tile(np.divide(size_px(values), size), 2)
        targets = None if boxes is None else boxes * factor
        return warp(values, resized(matrix, size, size_px(values)), targets, nearest=True)

    mask = picture.mask
    moved = replace(
        picture,
        image=warp(picture.image, matrix, boxes),
        mask=None if mask is None else warp_mask(mask, resized(matrix, size, size_px(mask))),
        maps={name: move_map(values) for name, values in picture.maps.items()},
    )
    if boxes is None:
        return moved
    boxes, inside = move_boxes(picture, boxes, matrix)
    ignore = np.zeros(len(boxes), bool) if picture.ignore is None else np.asarray(picture.ignore)
    kept = np.flatnonzero(inside > np.where(ignore, 0, MIN_VISIBLE))
    corners, polygons, ids = picture.corners, picture.polygons, picture.instance_id
    if corners is not None:
        corners = move_points(np.asarray(corners, float).reshape(-1, 4, 2)[kept], matrix)
        for row in _crossing(_bounds(corners), size):
            corners[row] = _trim_corners(corners[row], size)
    if polygons is not None:
        polygons = _move_polygons([polygons[row] for row in kept.tolist()], matrix, size)
    if ids is not None:
        ids = np.asarray(ids)
        if moved.mask is not None and len(dropped := np.setdiff1d(ids, ids[kept])):
            moved.mask[np.isin(moved.mask, dropped)] = 0
        ids = ids[kept]
    return replace(
        moved,
        boxes=boxes[kept],
        corners=corners,
        polygons=polygons,
        instance_id=ids,
        ignore=None if picture.ignore is None else ignore[kept],
        kept=kept,
        inside=inside[kept],
    )
