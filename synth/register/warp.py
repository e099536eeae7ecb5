"""Moving the visible camera's pixels and labels onto the thermal camera's."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Frame, View
from synth.core.view_mapping import ViewMapping
from synth.datasets.problems import bad_file

SizePx = tuple[int, int]
_GRID_PX = 8
_MIN_INSIDE = 0.4  # with less of its box in the thermal view, an object becomes an ignore region
_MIN_SIDE_PX = 0.5


def size_of(image: np.ndarray) -> SizePx:
    return image.shape[1], image.shape[0]


def shrunk(image: np.ndarray, longer_px: float) -> np.ndarray:
    """With a longer side of at most `longer_px`."""
    factor = longer_px / max(size_of(image))
    if factor >= 1:
        return image
    size_px = [max(1, round(side * factor)) for side in size_of(image)]
    return cv2.resize(image, size_px, interpolation=cv2.INTER_AREA)


def resized(mapping: ViewMapping, ir_px: SizePx, rgb_px: SizePx | None = None) -> ViewMapping:
    """The same mapping between resized pictures."""
    rgb_px = rgb_px or mapping.rgb.size_px
    before = np.diag([*np.divide(mapping.ir.size_px, ir_px), 1])
    after = np.diag([*np.divide(rgb_px, mapping.rgb.size_px), 1])
    ir, rgb = mapping.ir._replace(size_px=ir_px), mapping.rgb._replace(size_px=rgb_px)
    return ViewMapping(ir, rgb, after @ mapping.ir_to_rgb @ before)


def grid_px(size_px: SizePx, count: int = 12) -> np.ndarray:
    """Points spread evenly over a picture."""
    shares = (np.arange(count) + 0.5) / count
    return np.stack(np.meshgrid(shares, shares), -1).reshape(-1, 2) * size_px


def distance_px(one: ViewMapping, other: ViewMapping) -> float:
    """How far apart they put the same ground: the median over the thermal picture of `one`."""
    points = grid_px(one.ir.size_px)
    other = resized(other, one.ir.size_px, one.rgb.size_px)
    return float(np.median(np.linalg.norm(one.to_ir(other.to_rgb(points)) - points, axis=1)))


def on_thermal(
    image: np.ndarray, mapping: ViewMapping, size_px: SizePx, is_mask: bool = False
) -> np.ndarray:
    """A visible picture as the thermal camera would have framed it; black where that saw more."""
    # The mapping is smooth, so a coarse grid that is then enlarged gives the same result sooner.
    across, down = (-(-side // _GRID_PX) + 2 for side in size_px)
    grid = (np.stack(np.meshgrid(np.arange(across), np.arange(down)), -1) - 0.5) * _GRID_PX
    shares = mapping.to_rgb(grid * np.divide(mapping.ir.size_px, size_px)) / mapping.rgb.size_px
    steps = np.diff(shares[down // 2, across // 2 - 1 : across // 2 + 1], axis=0) * size_of(image)
    if not is_mask and (shrink := _GRID_PX / np.hypot(*steps[0])) < 0.75:  # or detail would alias
        image = shrunk(image, shrink * max(size_of(image)))
    places = (shares * size_of(image) - 0.5).astype(np.float32)
    places = cv2.resize(places, None, fx=_GRID_PX, fy=_GRID_PX)[_GRID_PX:, _GRID_PX:]
    x, y = cv2.split(np.ascontiguousarray(places[: size_px[1], : size_px[0]]))
    return cv2.remap(image, x, y, cv2.INTER_NEAREST if is_mask else cv2.INTER_LINEAR)


def boxes_on_thermal(boxes: Boxes, mapping: ViewMapping) -> Boxes:
    """Visible labels in thermal pixels, without those that the thermal camera does not see."""
    size_px = mapping.ir.size_px
    x1, y1, x2, y2 = boxes.xyxy.T
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    # The middles of the sides keep a box tight, where its corners would inflate it.
    sides = mapping.to_ir(np.stack([x1, y, x2, y, x, y1, x, y2], -1).reshape(-1, 4, 2))
    low, high = sides.min(1), sides.max(1)
    inside_low, inside_high = low.clip(0, size_px), high.clip(0, size_px)
    inside_px = inside_high - inside_low
    is_cut = inside_px.prod(1) < _MIN_INSIDE * (high - low).prod(1)
    moved = replace(
        boxes,
        xyxy=np.hstack([inside_low, inside_high]),
        ignore=boxes.ignore | is_cut,
        corners=None if boxes.corners is None else mapping.to_ir(boxes.corners),
        polygons=boxes.polygons
        and [[mapping.to_ir(ring).clip(0, size_px) for ring in row] for row in boxes.polygons],
    )
    return moved[inside_px.min(1) >= _MIN_SIDE_PX]


def view_on_thermal(view: View, mapping: ViewMapping, size_px: SizePx) -> View:
    return View(
        on_thermal(view.image, mapping, size_px),
        boxes_on_thermal(view.boxes, resized(mapping, size_px, view.size_px)),
        None if view.mask is None else on_thermal(view.mask, mapping, size_px, is_mask=True),
    )


def parse_mapping(stored: Any) -> ViewMapping:
    """Raises ValueError unless it can be applied."""
    try:
        mapping = ViewMapping.from_json(stored)
        lenses = np.array([[*lens.size_px, lens.distortion] for lens in (mapping.ir, mapping.rgb)])
        is_sound = lenses.shape == (2, 3) and (lenses[:, :2] >= 1).all()
        is_sound = is_sound and (abs(lenses[:, 2]) < 1).all()
        is_sound = is_sound and np.linalg.cond(mapping.ir_to_rgb) < 1e12
    except (KeyError, TypeError, ValueError, OverflowError):
        is_sound = False
    if not is_sound:
        raise ValueError("needs `ir` and `rgb` lenses and a 3x3 `ir_to_rgb` that can be inverted")
    return mapping


def recorded_mapping(meta: dict[str, Any], file: str) -> ViewMapping | None:
    try:
        return parse_mapping(meta["mapping"]) if meta.get("mapping") else None
    except ValueError as error:
        message = f"has a `mapping` between its views that cannot be read: it {error}"
        raise bad_file("pair-mismatch", file, message) from error


def registered_frame(frame: Frame) -> Frame:
    """With both views on the thermal pixels, if the frame records a mapping between them."""
    if not (frame.rgb and frame.ir and (mapping := recorded_mapping(frame.meta, frame.stem))):
        return frame
    meta = {key: value for key, value in frame.meta.items() if key != "mapping"}
    rgb = view_on_thermal(frame.rgb, mapping, frame.ir.size_px)
    return replace(frame, rgb=rgb, depth_m=None, meta=meta)
