"""What differs between two thermal frames of one scene, and so cannot be read from its RGB."""

import cv2
import numpy as np

from cyclegan.fields import blur, mottle

SPREAD = (0.08, 0.2)  # of a frame after gain control
LEVEL = (0.42, 0.6)
MAX_GAIN = 3.0
CROSSOVER = 0.5  # how far the hour may reorder surfaces, against the frame's own contrast
BLOTCHES = 0.35
NOISE = (0.01, 0.08)


def _spread(plane: np.ndarray) -> float:
    return float(plane[::4, ::4].std())


def vary_scene(
    thermal: np.ndarray, rgb: np.ndarray, rng: np.random.Generator, gain_control: bool = True
) -> np.ndarray:
    """Warm or cool surfaces by their colour, add uneven ground, and set the gain and level.

    Raw frames take no `gain_control`: their values stand for temperatures.
    """
    mean, spread = float(thermal[::4, ::4].mean()), _spread(thermal)
    brightness, greenness, redness = rng.normal(size=3) * [1, 5, 3]
    weights = (
        brightness / 3 + greenness * np.array([-0.5, 1, -0.5]) + redness * np.array([0.5, 0, -0.5])
    )
    surfaces = blur(cv2.transform(rgb.astype(np.float32), weights[None]), 1.2)
    surfaces -= surfaces[::4, ::4].mean()
    surfaces *= rng.uniform(0, CROSSOVER) * spread / (_spread(surfaces) + 1)
    out = thermal - mean + surfaces
    for cell_px, share in ((160, 1.0), (30, 0.4)):
        out += rng.uniform(0, BLOTCHES) * share * spread * mottle(thermal.shape, cell_px, rng)
    if gain_control:
        out *= min(rng.uniform(*SPREAD) / (_spread(out) + 1e-6), MAX_GAIN)
        mean = rng.uniform(*LEVEL)
    out += mean
    return out.clip(0, 1, out=out)


def sensor_noise(thermal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Grain and faint column stripes to add, in proportion to the frame's contrast."""
    sigma = rng.uniform(*NOISE) * min(_spread(thermal), 0.15)
    noise = rng.standard_normal(thermal.shape, np.float32)
    noise += 0.3 * rng.standard_normal(thermal.shape[1], np.float32)
    return sigma * noise
