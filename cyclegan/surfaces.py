"""What the hour and the weather do to a scene's surfaces, which its RGB picture cannot tell."""

import cv2
import numpy as np

from cyclegan.fields import blur, mottle

CROSSOVER = (0.3, 1.5)  # how far the hour reorders surfaces, against the frame's own contrast
BLOTCHES = 0.4


def spread_of(plane: np.ndarray) -> float:
    return float(plane[::4, ::4].std())


def _by_colour(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random warmth for each colour, with a mean of 0 and a spread near 1."""
    brightness, greenness, redness = rng.normal(size=3) * [1, 3, 2]
    weights = np.array([[brightness / 3] * 3]) + np.array([[-0.5, 1, -0.5]]) * greenness
    weights += np.array([[0.5, 0, -0.5]]) * redness
    shade = blur(cv2.transform(rgb.astype(np.float32), weights), rng.uniform(0.6, 1.1))
    return (shade - shade[::4, ::4].mean()) / (spread_of(shade) + 2)


def vary_surfaces(thermal: np.ndarray, rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Warm or cool surfaces by their colour, and make the ground uneven. The mean stays."""
    spread = spread_of(thermal)
    out = thermal + rng.uniform(*CROSSOVER) * spread * _by_colour(rgb, rng)
    for cell_px, share in ((160, 1.0), (30, 0.4)):
        out += rng.uniform(0, BLOTCHES) * share * spread * mottle(thermal.shape, cell_px, rng)
    return out
