"""A trained generator, applied to whole frames of any size."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from cyclegan import onnx_engine
from cyclegan.errors import TranslatorError
from cyclegan.gpus import runs_on_cpu
from cyclegan.levels import Window, as_plane, as_rgb8
from cyclegan.weights import pack, unpack

DEFAULT_MODEL = Path(__file__).with_name("default.safetensors")
TRANSLATOR_FILE = "translator.safetensors"
TILE_PX = 768
MIN_SIDE_PX = 32
MOSAIC_PATCHES = 6  # along each side


def find_model(model: Path | str | None) -> Path:
    """The file behind a model's name: a file, a training folder, or None for the default."""
    path = DEFAULT_MODEL if model is None else Path(model).expanduser()
    path = path / TRANSLATOR_FILE if path.is_dir() else path
    if not path.is_file():
        raise TranslatorError(f"There is no translator at {path}.")
    return path


class Engine(Protocol):
    multiple_px: int  # sides must divide by this
    reach_px: int  # an output pixel depends on inputs this far away

    def begin_frame(self, sample: Callable[[], np.ndarray] | None) -> None: ...

    def run(self, pixels: np.ndarray) -> np.ndarray: ...


@dataclass
class Translator:
    """Turns an RGB frame into a thermal one or, if `refines`, a thermal frame into another.

    It pickles as plain arrays. The `fast` generator translates on the CPU without torch.
    """

    weights: Mapping[str, np.ndarray] = field(repr=False)
    architecture: dict[str, Any]
    window: Window = field(default_factory=Window)  # of the output
    source_window: Window | None = None  # of a refiner's input
    training: dict[str, Any] = field(default_factory=dict)  # how it was made
    device: str | None = None
    threads: int | None = None  # on the CPU; by default one for each core

    @property
    def refines(self) -> bool:
        return self.source_window is not None

    @classmethod
    def load(cls, model: Path | str | None = None, device: str | None = None) -> Translator:
        path = find_model(model)
        if path.suffix.lower() in (".pth", ".pt"):
            from cyclegan.foreign import read_foreign

            tensors, architecture = read_foreign(path)
            weights = {name: tensor.detach().numpy() for name, tensor in tensors.items()}
            settings: dict[str, Any] = {"architecture": architecture}
        else:
            weights, settings, *_ = unpack(path, "translator")
        try:
            source_window = settings.get("source_window")
            translator = cls(
                weights,
                settings["architecture"],
                Window(**settings.get("window", {})),
                Window(**source_window) if source_window else None,
                settings.get("training", {}),
                device,
            )
            _ = translator.engine
        except (KeyError, TypeError, RuntimeError) as error:
            raise TranslatorError(f"The weights in {path} fit no generator known here.") from error
        return translator

    @cached_property
    def engine(self) -> Engine:
        if self.architecture == onnx_engine.ARCHITECTURE and runs_on_cpu(self.device):
            return onnx_engine.OnnxEngine(self.weights, self.threads)
        from cyclegan.torch_engine import TorchEngine

        return TorchEngine(self.weights, self.architecture, self.device, self.threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "engine"}

    def to_bytes(self, lineage: Mapping[str, np.ndarray] | None = None) -> bytes:
        """The file that `load` reads. Weights are kept in half precision."""
        settings = {
            "architecture": self.architecture,
            "window": asdict(self.window),
            "source_window": self.source_window and asdict(self.source_window),
            "training": self.training,
        }
        weights = {name: value.astype(np.float16) for name, value in self.weights.items()}
        return pack("translator", weights, settings, lineage)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """One channel of the same size, in the type and range of the thermal training images."""
        return self.window.from_unit(self.to_unit(image))

    def to_unit(self, image: np.ndarray, tile_px: int = TILE_PX) -> np.ndarray:
        """As calling it, but as float32 from 0 to 1."""
        if self.source_window:
            image = self.source_window.to_unit(as_plane(image))
        else:
            image = as_rgb8(image) if self.architecture["inputs"] == 3 else as_plane(as_rgb8(image))
        height, width = image.shape[:2]
        reach, multiple = self.engine.reach_px, self.engine.multiple_px
        below, right = (max(MIN_SIDE_PX - side, 0) for side in (height, width))
        below, right = below + -(height + below) % multiple, right + -(width + right) % multiple
        image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REFLECT_101)
        tiles = list(product(*(_spans(side, tile_px, reach) for side in image.shape[:2])))

        self.engine.begin_frame((lambda: _mosaic(image, tile_px)) if len(tiles) > 1 else None)
        out = np.empty(image.shape[:2], np.float32)
        for rows, columns in tiles:
            top, left = max(rows.start - reach, 0), max(columns.start - reach, 0)
            tile = self.engine.run(image[top : rows.stop + reach, left : columns.stop + reach])
            kept = tile[rows.start - top : rows.stop - top, columns.start - left :]
            out[rows, columns] = kept[:, : columns.stop - columns.start]
        return out[:height, :width]


def _spans(side_px: int, tile_px: int, reach_px: int) -> list[slice]:
    if side_px <= tile_px + 2 * reach_px:
        return [slice(0, side_px)]
    return [slice(start, min(start + tile_px, side_px)) for start in range(0, side_px, tile_px)]


def _mosaic(image: np.ndarray, side_px: int) -> np.ndarray:
    """Patches from all over the frame at their own scale, to stand for its statistics."""
    patch_px = side_px // MOSAIC_PATCHES

    def lines(length: int) -> np.ndarray:
        if length <= side_px:
            return np.arange(length)
        starts = np.linspace(0, length - patch_px, MOSAIC_PATCHES).astype(int)
        return (starts[:, None] + np.arange(patch_px)).ravel()

    return image[np.ix_(*map(lines, image.shape[:2]))]
