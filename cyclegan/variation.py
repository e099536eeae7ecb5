"""What differs between two thermal frames of one scene, and so cannot be read from its RGB."""

import cv2
import numpy as np

from cyclegan.fields import blur, mottle

SPREAD = (0.09, 0.2)  # of a frame after gain control
LEVEL = (0.44, 0.62)
MAX_GAIN = 3.0
CROSSOVER = (0.3, 1.5)  # how far the hour reorders surfaces, against the frame's own contrast
BLOTCHES = 0.4
SHARPENING = 1.0
NOISE = (0.01, 0.08)


def _spread(plane: np.ndarray) -> float:
    return float(plane[::4, ::4].std())


def _surfaces(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random warmth for each colour, with a mean of 0 and a spread near 1."""
    brightness, greenness, redness = rng.normal(size=3) * [1, 3, 2]
    weights = np.array([[brightness / 3] * 3]) + np.array([[-0.5, 1, -0.5]]) * greenness
    weights += np.array([[0.5, 0, -0.5]]) * redness
    shade = blur(cv2.transform(rgb.astype(np.float32), weights), rng.uniform(0.6, 1.1))
    return (shade - shade[::4, ::4].mean()) / (_spread(shade) + 2)


def vary_scene(
    thermal: np.ndarray, rgb: np.ndarray, rng: np.random.Generator, gain_control: bool = True
) -> np.ndarray:
    """Warm or cool surfaces by their colour, add uneven ground, and set the gain and level.

    Raw frames take no `gain_control`: their values stand for temperatures.
    """
    mean, spread = float(thermal[::4, ::4].mean()), _spread(thermal)
    out = thermal - mean + rng.uniform(*CROSSOVER) * spread * _surfaces(rgb, rng)
    for cell_px, share in ((160, 1.0), (30, 0.4)):
        out += rng.uniform(0, BLOTCHES) * share * spread * mottle(thermal.shape, cell_px, rng)
    if gain_control:
        out *= min(rng.uniform(*SPREAD) / (_spread(out) + 1e-6), MAX_GAIN)
        mean = rng.uniform(*LEVEL)
    out += mean
    return out.clip(0, 1, out=out)


def sharpen(thermal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The detail enhancement of thermal cameras, which draws a faint halo round every edge."""
    amount = rng.uniform(0, SHARPENING)
    return cv2.addWeighted(thermal, 1 + amount, blur(thermal, rng.uniform(1, 2.5)), -amount, 0)


def sensor_noise(thermal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Grain and faint column stripes to add, in proportion to the frame's contrast."""
    sigma = rng.uniform(*NOISE) * min(_spread(thermal), 0.15)
    noise = rng.standard_normal(thermal.shape, np.float32)
    noise += 0.3 * rng.standard_normal(thermal.shape[1], np.float32)
    return sigma * noise
