"""Uneven illumination, fog and low light. Arguments are as in `augment.noise`."""

import cv2
import numpy as np

from augment.noise import Seed
from augment.pixels import Range, keeps_format, require, scene_range, size_px, storing, to_type_of

_AIRLIGHT = 0.82  # the grey of daylight fog, from black to white
_FOG_PATCHINESS = 0.25  # peak change of optical depth across the frame
_THERMAL_OPTICAL_DEPTH = 0.35  # of the visible one: long waves pass small droplets more easily
_GAMMA = 2.2
_FULL_WELL_E = 4000
_READ_NOISE_E = 2.5


def smooth_gain(
    size: tuple[int, int], cells: tuple[int, int], strength: float, rng: Seed
) -> np.ndarray:
    """1 + strength x smooth noise of peak 1, with `cells` across and down whatever the size."""
    grid = np.random.default_rng(rng).standard_normal(cells[::-1], np.float32)
    # The curve is shaped at 8 px a cell; from there on, linear interpolation is as smooth.
    shaped_size = min(size[0], 8 * cells[0]), min(size[1], 8 * cells[1])
    field: np.ndarray = cv2.resize(grid, shaped_size, interpolation=cv2.INTER_CUBIC)
    field *= strength / cv2.norm(field, cv2.NORM_INF)
    field += 1
    return cv2.resize(field, size)


def _scale_about(image: np.ndarray, gain: np.ndarray, pivot: float, span: Range) -> np.ndarray:
    rows = image.reshape(len(image), -1)
    from augment import kernels

    return kernels.scale_about(rows, gain, np.float32(pivot), storing(image, span))


@keeps_format
def illumination(
    image: np.ndarray,
    strength: float,
    cells: tuple[int, int] = (10, 8),
    rng: Seed = None,
    value_range: Range | None = None,
) -> np.ndarray:
    """Multiply each value, counted from black, by `smooth_gain`."""
    require(0 <= strength <= 1, f"strength is from 0 to 1, not {strength}.")
    require(1 <= min(cells) <= max(cells) <= 4096, f"cells are 1 to 4096 a side, not {cells}.")
    value_range = value_range or scene_range(image)
    gain = smooth_gain(size_px(image), cells, strength, rng)
    return _scale_about(image, gain, value_range[0], value_range)


@keeps_format
def fog(
    image: np.ndarray,
    transmission: float,
    thermal: bool = False,
    rng: Seed = None,
    value_range: Range | None = None,
) -> np.ndarray:
    """Koschmieder's law: keep `transmission` of the visible contrast, in patches.

    A visible picture fades to light grey. A thermal one fades less, and to its own mean, since
    fog is about as warm as the ground.
    """
    require(0 < transmission <= 1, f"transmission is above 0 and at most 1, not {transmission}.")
    black, white = value_range = value_range or scene_range(image)
    log_transmission = np.log(transmission) * (_THERMAL_OPTICAL_DEPTH if thermal else 1)
    thickness = smooth_gain((64, 48), (4, 3), _FOG_PATCHINESS, rng)
    gain = cv2.resize(np.exp(thickness * float(log_transmission)), size_px(image))
    veil = float(image.mean()) if thermal else black + _AIRLIGHT * (white - black)
    return _scale_about(image, gain, veil, value_range)


@keeps_format
def low_light(
    image: np.ndarray, exposure: float, rng: Seed = None, value_range: Range | None = None
) -> np.ndarray:
    """Take the picture again with `exposure` of the light: darker, with shot and read noise."""
    require(0 < exposure <= 1, f"exposure is above 0 and at most 1, not {exposure}.")
    black, white = value_range = value_range or scene_range(image)
    shade = ((image.astype(np.float32) - black) / (white - black)).clip(0)
    electrons = cv2.pow(shade, _GAMMA) * (exposure * _FULL_WELL_E)
    noise = np.random.default_rng(rng).standard_normal(image.shape, np.float32)
    electrons += noise * np.sqrt(electrons + _READ_NOISE_E**2)
    shade = cv2.pow(electrons.clip(0) / _FULL_WELL_E, 1 / _GAMMA)
    return to_type_of(image, black + shade * (white - black), value_range)
