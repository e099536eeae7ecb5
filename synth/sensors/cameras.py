"""Cameras as values: drawn once from a config's ranges, and saved with each frame."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from numpy.random import Generator

from synth.config.cameras import Sensor, Visible
from synth.config.types import quantile

_EVEN_IN_LOGARITHM = ("plateau", "max_gain_per_k", "max_gain")
# A camera that processes hard mostly does so in all of these ways, so they often share their luck.
_ALIKE, _LIKENESS = ("detail_levels", "edge_noise_levels", "detail_gain", "max_gain_per_k"), 0.8
_DECIMALS = 4


@dataclass(frozen=True)
class _Camera:
    size_px: tuple[int, int]
    seed: int  # of what is particular to this one: its fixed pattern, its flaws, its overlay

    @classmethod
    def draw(cls, ranges: Sensor | Visible, size_px: tuple[int, int], rng: Generator) -> Self:
        """Each setting has its own luck, so that changing one range changes no other draw."""
        names = [field.name for field in fields(cls)][2:]
        seed = int(rng.integers(2**31))
        lucks = dict(zip(names, rng.random(len(names)), strict=True))
        shared = rng.random()
        values: dict[str, Any] = {}
        for name in names:
            luck = lucks[name]
            if name in _ALIKE:
                luck = shared if luck < _LIKENESS else (luck - _LIKENESS) / (1 - _LIKENESS)
            if hasattr(ranges, name):
                drawn = quantile(getattr(ranges, name), luck, name in _EVEN_IN_LOGARITHM)
                values[name] = round(drawn, _DECIMALS)
            else:
                values[name] = bool(luck < getattr(ranges, f"{name}_chance"))
        return cls(size_px, seed, **values)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """From a frame's `meta["cameras"]`."""
        values: Any = {field.name: stored[field.name] for field in fields(cls)}
        return cls(**values | {"size_px": tuple(stored["size_px"])})


@dataclass(frozen=True)
class ThermalCamera(_Camera):
    """An uncooled camera, in the order that light and then numbers pass through it."""

    blur_px: float  # the lens's Gaussian spread
    defocus_px: float  # radius of the disc that a point becomes
    far_blur_px: float  # more spread for what lies far behind the targets
    glare: float  # share of the energy scattered into a wide halo
    smear_px: float  # the tail that motion leaves on a slow pixel
    upscale: float  # the picture's size over the array's
    netd_mk: float
    fixed_pattern: float  # over the temporal noise
    stripes: float  # column noise, over the temporal noise
    row_stripes: float  # row noise, over that of the columns
    shading_k: float  # a tilt, a bowl and blobs, from the lens barrel's own heat
    vignette_k: float  # the corners over the centre
    rings_k: float  # the array's reflection in its own lens
    blemishes: float  # faint specks that the last calibration missed, in 100,000 px
    hot_pixels: float  # stuck ones, likewise
    denoise: float
    local_contrast: float  # share of the wide-area brightness that is removed
    detail_px: float  # the size below which things count as detail
    detail_gain: float
    tail_rejection: float
    plateau: float  # most of the pixels that a bin of the histogram may count
    linear_share: float
    max_gain_per_k: float  # grey levels a kelvin
    middle_grey: float  # where a scene that does not fill the range is shown
    centring: float  # how far the median is pulled there in any scene
    gamma: float
    black_level: float
    white_level: float
    detail_levels: float  # most that enhancement adds
    edge_noise_levels: float  # what denoising leaves at edges
    video_blur_px: float  # from scaling and encoding
    interlace_px: float  # between odd and even rows
    text: bool
    reticle: bool
    codec_quality: float


@dataclass(frozen=True)
class VisibleCamera(_Camera):
    """A small colour camera with automatic exposure."""

    blur_px: float
    max_gain: float  # beyond this, the picture just gets darker
    exposure_ev: float
    noise: float  # over that of a typical small sensor
    saturation: float
    contrast: float
    sharpen: float
