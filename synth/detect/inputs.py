"""From frames and their labels to what a network takes. Training and inference share all of it."""

import cv2
import numpy as np

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import Frame, Modality
from synth.datasets.pixels.images import to_grey, to_rgb
from synth.datasets.pixels.tone import to_uint8
from synth.detect.spec import STRIDE_PX, VIEWS, Spec
from synth.register.warp import registered_frame

PAD_LEVEL = 114


def require_views(frame: Frame, modality: str) -> None:
    for name in VIEWS[modality]:
        if name not in frame.views:
            raise SynthError(f"Frame {frame.stem} has no {name} image, which this model needs.")


def as_fused(frame: Frame, modality: str) -> Frame:
    """For a model of both cameras, a rendered rig's frame is registered by its own mapping."""
    return registered_frame(frame) if modality == "rgbt" else frame


def fitted_size(size_px: tuple[int, int], longer_px: int) -> tuple[int, int]:
    width, height = (max(1, round(side * longer_px / max(size_px))) for side in size_px)
    return width, height


def model_size(size_px: tuple[int, int], spec: Spec) -> tuple[int, int]:
    """The size at which a model looks at a frame."""
    is_kept = not spec.enlarge and max(size_px) < spec.image_size
    return size_px if is_kept else fitted_size(size_px, spec.image_size)


def padded_size(size_px: tuple[int, int]) -> tuple[int, int]:
    width, height = (-(-side // STRIDE_PX) * STRIDE_PX for side in size_px)
    return width, height


def resize(image: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    if image.shape[1::-1] == size_px:
        return image
    method = cv2.INTER_AREA if size_px[0] < image.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(image, size_px, interpolation=method)


def stack(frame: Frame, spec: Spec) -> np.ndarray:
    """The model's views at its scale, as uint8 (H, W, channels) in the order R, G, B, IR."""
    if spec.restore:
        from synth.jobs.restore import restore_frame  # slow to import

        frame = restore_frame(frame)
    require_views(frame, spec.modality)
    views = as_fused(frame, spec.modality).views
    size_px = model_size(views[spec.reference].size_px, spec)
    images = [
        resize(_eight_bit(views[name].image, name, spec), size_px) for name in VIEWS[spec.modality]
    ]
    return np.atleast_3d(images[0]) if len(images) == 1 else _join(*images)


def _eight_bit(image: np.ndarray, name: Modality, spec: Spec) -> np.ndarray:
    if name == "rgb":
        return to_rgb(to_uint8(image))
    image = to_uint8(to_grey(image))
    return cv2.normalize(image, image.copy(), 0, 255, cv2.NORM_MINMAX) if spec.stretch_ir else image


def _join(rgb: np.ndarray, ir: np.ndarray) -> np.ndarray:
    joined = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)  # several times faster than np.dstack
    joined[..., 3] = ir
    return joined


def pad(image: np.ndarray) -> np.ndarray:
    """Extend the right and bottom edges to whole grid cells."""
    width, height = padded_size((image.shape[1], image.shape[0]))
    extra = 0, height - image.shape[0], 0, width - image.shape[1]
    return np.atleast_3d(
        cv2.copyMakeBorder(image, *extra, cv2.BORDER_CONSTANT, value=(PAD_LEVEL,) * 4)
    )


def rescaled(boxes: Boxes, from_px: tuple[int, int], to_px: tuple[int, int]) -> Boxes:
    return boxes.scaled(to_px[0] / from_px[0], to_px[1] / from_px[1])
