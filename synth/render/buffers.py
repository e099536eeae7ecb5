"""What every back end hands to the sensors."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Objects:
    """The labelled things that may be in view. Row i is the value i + 1 of `Buffers.object_map`."""

    class_id: np.ndarray
    instance_id: np.ndarray  # from 1 to 65,535; the same in both cameras, and through a clip
    clear_area: np.ndarray | None = None  # cells that it would cover with nothing in front
    truncation: np.ndarray | None = None  # share of its silhouette outside the frame
    range_m: np.ndarray | None = None
    clear_box_px: np.ndarray | None = None  # x1, y1, x2, y2 with nothing in front


@dataclass(frozen=True, eq=False)
class Buffers:
    """Light at the lens. They can be developed any number of times, with any camera."""

    rgb: np.ndarray | None  # (H, W, 3) float32, linear; white in full sun is about 1
    radiance: np.ndarray | None  # (H, W) float32, W m-2 sr-1 from 8 to 14 micrometres
    depth_m: np.ndarray  # (H, W) float32 along the optical axis; infinite for sky
    object_map: np.ndarray  # (n H, n W) uint16 for n x n samples a pixel; 0 is background
    objects: Objects
