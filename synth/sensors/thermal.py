"""Developing buffers with a thermal camera."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from synth.core.seeding import generator
from synth.render.buffers import Buffers
from synth.render.filters import blur, resized
from synth.sensors.bolometer import measure_temperature_k
from synth.sensors.cameras import ThermalCamera
from synth.sensors.gain import grey_levels
from synth.sensors.optics import light_on_array
from synth.sensors.overlay import with_overlay


class ThermalPicture(NamedTuple):
    grey: np.ndarray  # white-hot uint8
    temperature_k: np.ndarray  # as the array measured it, at the array's size
    overlay: np.ndarray | None = None  # uint8: how much of each pixel burnt-in signs cover


def _interlaced(picture: np.ndarray, shift_px: int) -> np.ndarray:
    """The two fields of a frame were taken at different moments of a pan."""
    wide = cv2.copyMakeBorder(picture, 0, 0, shift_px // 2, shift_px, cv2.BORDER_REPLICATE)
    width, combed = picture.shape[1], np.empty_like(picture)
    combed[::2], combed[1::2] = wide[::2, :width], wide[1::2, shift_px : shift_px + width]
    return combed


def as_video(grey: np.ndarray, camera: ThermalCamera) -> tuple[np.ndarray, np.ndarray | None]:
    """From the camera's grey levels to the picture that a recorder keeps, and its overlay."""
    overlay = None
    picture = cv2.convertScaleAbs(blur(resized(grey, camera.size_px), camera.video_blur_px))
    if shift_px := round(camera.interlace_px):
        picture = _interlaced(picture, shift_px)
    if camera.text or camera.reticle:
        picture, overlay = with_overlay(
            picture, camera.text, camera.reticle, generator(camera.seed, 0, "overlay")
        )
    if (quality := round(camera.codec_quality)) < 100:
        encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        picture = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return picture, overlay


def develop_thermal(buffers: Buffers, camera: ThermalCamera, noise: Generator) -> ThermalPicture:
    temp_k = measure_temperature_k(light_on_array(buffers, camera), camera, noise)
    grey, overlay = as_video(grey_levels(temp_k, camera, noise), camera)
    return ThermalPicture(grey, temp_k, overlay)
