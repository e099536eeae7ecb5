"""Borders and no-data pixels of deep pictures, which a distortion must neither see nor fill."""

import numpy as np

from synth.datasets.pixels.tone import scene_mask


def split_no_data(image: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The picture with the scene's median in their place, and the maps that put them back.

    Left in, they would stretch the range from black to white by which noise is scaled.
    """
    if image.dtype == np.uint8 or image.ndim > 2 or (shown := scene_mask(image)).all():
        return image, {}
    scene = image[shown] if shown.any() else np.zeros(1, image.dtype)
    is_fire = (image > scene.max()) & (image <= np.iinfo(np.uint16).max - 1)  # flat, but no border
    if not (missing := ~shown & ~is_fire).any():
        return image, {}
    filled = np.where(missing, np.median(scene).astype(image.dtype), image)
    return filled, {"missing": missing.view(np.uint8), "stored": image}


def with_no_data(image: np.ndarray, maps: dict[str, np.ndarray]) -> np.ndarray:
    """Put them back, and take their maps out of `maps`."""
    if "missing" not in maps:
        return image
    return np.where(maps.pop("missing"), maps.pop("stored"), image)
