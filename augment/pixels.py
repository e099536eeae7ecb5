"""What all array functions share: the accepted arrays, and the meaning of their values."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import cv2
import numpy as np

Range = tuple[float, float]  # the values of black and white
MAX_SIDE_PX = 32_000  # OpenCV's warps address pixels with 16 bits
_Options = ParamSpec("_Options")
_ImageFunction = Callable[Concatenate[np.ndarray, _Options], np.ndarray]


class AugmentError(ValueError):
    """An argument that cannot be used. The message names it and says what is accepted."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise AugmentError(message)


def working_copy(image: np.ndarray) -> np.ndarray:
    """The image as contiguous uint8, uint16 or float32, with no axis for a single channel."""
    require(isinstance(image, np.ndarray), f"Expected a NumPy image, not {type(image).__name__}.")
    if not (image.ndim == 2 or (image.ndim == 3 and image.shape[2] in (1, 3, 4))):
        raise AugmentError(f"An image is (H, W) or (H, W, 1, 3 or 4 channels), not {image.shape}.")
    if not 0 < min(image.shape[:2]) <= max(image.shape[:2]) <= MAX_SIDE_PX:
        raise AugmentError(f"An image's sides are 1 to {MAX_SIDE_PX} px, not {image.shape[:2]}.")
    if image.dtype.kind != "f" and image.dtype not in (np.uint8, np.uint16):
        raise AugmentError(f"An image is uint8, uint16 or float, not {image.dtype}.")
    plain = image[..., 0] if image.shape[2:] == (1,) else image
    return np.ascontiguousarray(plain, np.float32 if image.dtype.kind == "f" else None)


def keeps_format(function: _ImageFunction[_Options]) -> _ImageFunction[_Options]:
    """Hand `function` a `working_copy`, and return a new array of the caller's shape and type."""

    @wraps(function)
    def wrapper(image: np.ndarray, /, *args: Any, **options: Any) -> np.ndarray:
        plain = working_copy(image)
        result = function(plain, *args, **options)
        return result.astype(image.dtype, copy=result is plain).reshape(image.shape)

    return wrapper


def scene_range(image: np.ndarray) -> Range:
    """Black and white: 0 and 255 for uint8, 0 and 1 for floats within them, else the scene's own.

    A thermal camera uses a few hundred of its 65,536 counts, so strengths are relative to those.
    """
    if image.dtype == np.uint8:
        return 0.0, 255.0
    image = working_copy(image)
    lowest, highest = float(image.min()), float(image.max())
    require(
        bool(np.isfinite(highest - lowest)), "The image holds NaN or infinity; fill them first."
    )
    if image.dtype.kind == "f" and lowest >= 0 and highest <= 1:
        return 0.0, 1.0
    despeckled = cv2.medianBlur(image, 3)
    low, high = float(despeckled.min()), float(despeckled.max())
    if span := high - low:  # a lone pixel far outside the rest is a dead one
        lowest = lowest if lowest >= low - span else low
        highest = highest if highest <= high + span else high
    return lowest, highest if highest > lowest else lowest + 1


def limits(image: np.ndarray, value_range: Range) -> Range:
    """The values at which a result saturates."""
    if image.dtype.kind == "u":
        return 0.0, float(np.iinfo(image.dtype).max)
    return (0.0, 1.0) if tuple(value_range) == (0, 1) else (-np.inf, np.inf)


def storing(image: np.ndarray, value_range: Range) -> np.ndarray:
    """Floor, ceiling and rounding offset with which a kernel stores a value of `image`."""
    return np.array([*limits(image, value_range), 0.5 * (image.dtype.kind == "u")], np.float32)


def to_type_of(image: np.ndarray, values: np.ndarray, value_range: Range) -> np.ndarray:
    """Float `values`, saturated and rounded as `image` stores them."""
    clipped = np.clip(values, *limits(image, value_range))
    return (np.rint(clipped) if image.dtype.kind == "u" else clipped).astype(image.dtype)


def size_px(image: np.ndarray) -> tuple[int, int]:
    """Width and height."""
    return image.shape[1], image.shape[0]
