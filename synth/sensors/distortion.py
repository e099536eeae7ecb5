"""A lens's radial distortion, applied to the buffers of a pinhole."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from synth.core.view_mapping import Lens
from synth.render.buffers import Buffers, Objects


def _maps(lens: Lens, margin_px: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each sample of the picture lies in the pinhole's."""
    size = np.multiply(lens.size_px, samples)
    matrix = np.diag([np.hypot(*size) / 2] * 2 + [1])
    matrix[:2, 2] = size / 2 - 0.5
    source = matrix + np.pad(margin_px[:, None] * samples, ((0, 1), (2, 0)))
    terms = np.array([lens.distortion, 0, 0, 0])
    return cv2.initUndistortRectifyMap(
        source, terms, np.eye(3), matrix, size.tolist(), cv2.CV_32FC1
    )


def _remeasured(objects: Objects, before: np.ndarray, after: np.ndarray, k: float) -> Objects:
    """Each keeps its visible share. One that the picture's edge now cuts is more truncated."""
    assert objects.clear_area is not None and objects.truncation is not None
    count, (y, x) = len(objects.class_id) + 1, np.nonzero(after)
    (height, width), values = after.shape, after[y, x]
    bend = k * ((2 * x + 1 - width) ** 2 + (2 * y + 1 - height) ** 2) / (width**2 + height**2)
    area_before = np.bincount(before[before > 0], minlength=count).clip(1)
    kept = np.bincount(values, (1 + bend) * (1 + 3 * bend), count) / area_before
    is_cut = np.zeros(count, bool)
    is_cut[after[[0, -1]]] = is_cut[after[:, [0, -1]]] = True
    return replace(
        objects,
        clear_area=objects.clear_area * (np.bincount(values, minlength=count) / area_before)[1:],
        truncation=1 - (1 - objects.truncation) * np.where(is_cut, kept.clip(max=1), 1)[1:],
    )


def distorted(buffers: Buffers, lens: Lens) -> Buffers:
    """`buffers` have the same centre as the picture, and a margin round it."""
    if not lens.distortion:
        return buffers
    margin_px = (np.array(buffers.depth_m.shape[::-1]) - lens.size_px) / 2
    samples = len(buffers.object_map) // len(buffers.depth_m)
    maps = {step: _maps(lens, margin_px, step) for step in {1, samples}}

    def resampled(values: np.ndarray | None, method: int, step: int = 1) -> Any:
        if values is None:
            return None
        return cv2.remap(values, *maps[step], method, borderMode=cv2.BORDER_REPLICATE)

    object_map, objects = resampled(buffers.object_map, cv2.INTER_NEAREST, samples), buffers.objects
    if objects.clear_area is not None and objects.truncation is not None:
        objects = _remeasured(objects, buffers.object_map, object_map, lens.distortion)
    if objects.clear_box_px is not None:
        corners_px = lens.from_pinhole(objects.clear_box_px.reshape(-1, 2) - margin_px)
        objects = replace(objects, clear_box_px=corners_px.reshape(-1, 4))
    return Buffers(
        resampled(buffers.rgb, cv2.INTER_LINEAR),
        resampled(buffers.radiance, cv2.INTER_LINEAR),
        resampled(buffers.depth_m, cv2.INTER_NEAREST),
        object_map,
        objects,
    )
