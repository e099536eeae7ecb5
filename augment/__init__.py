"""Distortions of RGB and thermal pictures, and their restoration. Arrays in, arrays out."""

from augment.blur import gaussian_blur, motion_blur, motion_kernel
from augment.geometry import movement, warp
from augment.labels import Picture, move
from augment.light import fog, illumination, low_light
from augment.noise import gaussian_noise, salt_pepper, speckle
from augment.pairs import Distorted, Distorter, apply
from augment.pixels import AugmentError, scene_range
from augment.recipe import LEVELS, NAMES, Recipe, strength
from augment.restoration import adaptive_median, restore, richardson_lucy, unsharp_mask

__all__ = [
    "LEVELS",
    "NAMES",
    "AugmentError",
    "Distorted",
    "Distorter",
    "Picture",
    "Recipe",
    "adaptive_median",
    "apply",
    "fog",
    "gaussian_blur",
    "gaussian_noise",
    "illumination",
    "low_light",
    "motion_blur",
    "motion_kernel",
    "move",
    "movement",
    "restore",
    "richardson_lucy",
    "salt_pepper",
    "scene_range",
    "speckle",
    "strength",
    "unsharp_mask",
    "warp",
]
