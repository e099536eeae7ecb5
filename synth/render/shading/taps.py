"""Reading packed pictures in three steps: find four texels, fetch them, and blend a channel."""

import numpy as np

from synth.render.compiled import f32, i32, inline, unsigned
from synth.render.shading.scalar import fraction, mix
from synth.render.textures import LEVELS_PER_UNIT

_UNITS_PER_LEVEL = f32(1 / LEVELS_PER_UNIT)
_EXPONENT_BITS = 0x7F800000


def taps_of(width: int, texel: str = "i4") -> np.dtype:
    """The four texels round a point, for each fragment of a batch."""
    return np.dtype(
        [
            ("at", "i4", width),
            ("across", "f4", width),
            ("down", "f4", width),
            ("texels", texel, (4, width)),
        ]
    )


@inline
def find(taps: np.void, i: int, x: float, y: float, stride: float) -> None:
    """`x` and `y` are in texels from the first one's centre, and inside the picture."""
    column, row = np.floor(x), np.floor(y)
    taps["at"][i] = i32(row * stride + column)
    taps["across"][i], taps["down"][i] = x - column, y - row


@inline
def find_in_atlas(taps: np.void, i: int, u: float, v: float, blur: float, side: float) -> None:
    """`u`, `v` and a pixel's size `blur` are in repeats. A coarser copy keeps it from aliasing."""
    texels = f32(min(max(1.3 * blur * side, 1.0), side * 0.5))
    shrink = i32(texels.view(np.int32) & _EXPONENT_BITS).view(np.float32)
    size = np.rint(side / shrink)
    last = size - 0.001
    x, y = min(fraction(u - 0.5 / size) * size, last), min(fraction(v - 0.5 / size) * size, last)
    find(taps, i, x, y + 3.0 * (side - size), side + 1.0)


@inline
def fetch(taps: np.void, i: int, picture: np.ndarray, stride: int, start: int) -> None:
    top, texels, one = unsigned(taps["at"][i] + start), taps["texels"], unsigned(1)
    bottom = top + unsigned(stride)
    texels[0, i], texels[1, i] = picture[top], picture[top + one]
    texels[2, i], texels[3, i] = picture[bottom], picture[bottom + one]


@inline
def between(taps: np.void, i: int, a: float, b: float, c: float, d: float) -> float:
    return mix(mix(a, b, taps["across"][i]), mix(c, d, taps["across"][i]), taps["down"][i])


@inline
def _byte(texel: int, channel: int) -> float:
    return f32(np.uint8(np.uint32(texel) >> np.uint32(8 * channel)))


@inline
def level(taps: np.void, i: int, channel: int) -> float:
    """From 0 to 255."""
    t = taps["texels"]
    a, b = _byte(t[0, i], channel), _byte(t[1, i], channel)
    return between(taps, i, a, b, _byte(t[2, i], channel), _byte(t[3, i], channel))


@inline
def signed(taps: np.void, i: int, channel: int) -> float:
    return (level(taps, i, channel) - 128.0) * _UNITS_PER_LEVEL
