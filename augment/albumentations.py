"""The distortions and the restoration as Albumentations transforms.

Importing Albumentations asks the internet for its latest version. This module turns that off, so
import it first, or take the library from here: `from augment.albumentations import A, Distort`.
"""

import os
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from augment.geometry import move_points, warp, warp_mask
from augment.labels import MIN_VISIBLE, Picture, move_boxes
from augment.pairs import degrade, loader_seed, matrix_of, steps_for
from augment.pixels import require, size_px
from augment.recipe import Recipe, Step
from augment.restoration import restore

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
try:
    import albumentations as A
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "This needs the 'albumentations' extra. In your copy of rgbt-synth, run: "
        'pip install ".[albumentations]"',
        name=error.name,
    ) from error

__all__ = ["A", "Distort", "Restore"]


class Distort(A.DualTransform):
    """A preset's name, or one or more NAME:LEVEL. The options are those of `augment.Recipe`.

    `thermal` names the targets that belong to the thermal camera. By default they are those with
    `ir` or `thermal` as a word of their name, such as `ir`, `image_ir` and `ir_bboxes`.
    """

    def __init__(
        self,
        distortions: str | Sequence[str] = "vipcup",
        stack: int | None = None,
        modality: str = "both",
        misalign: int | None = None,
        thermal: Sequence[str] | None = None,
        p: float = 1.0,
    ) -> None:
        require(0 <= p <= 1, f"p is from 0 to 1, not {p}.")
        super().__init__(p=p)
        self.distortions, self.stack, self.modality = distortions, stack, modality
        self.misalign, self.thermal = misalign, [thermal] if isinstance(thermal, str) else thermal
        self._in_worker: tuple[int, np.random.Generator] | None = None
        is_preset = isinstance(distortions, str) and ":" not in distortions
        build: Callable[..., Recipe] = Recipe.preset if is_preset else Recipe.only
        self._recipe = build(distortions, stack=stack, modality=modality, misalign=misalign)

    def _generator(self) -> np.random.Generator:
        """The pipeline's own, but not in a DataLoader, which copies it to each worker and epoch."""
        if (seed := loader_seed()) is None:
            return self.random_generator
        if self._in_worker is None or self._in_worker[0] != seed:
            mixed = [self.random_generator.integers(2**63), seed]
            self._in_worker = seed, np.random.default_rng(mixed)
        return self._in_worker[1]

    def should_apply(self, force_apply: bool = False) -> bool:
        return self.p > 0 and (force_apply or self.p >= 1 or self._generator().random() < self.p)

    def get_params(self) -> dict[str, Any]:
        return {"steps": self._recipe.draw(self._generator())}

    def _sensor(self, key: str) -> str:
        if self.thermal is None:
            return "ir" if {"ir", "thermal"} & set(key.lower().split("_")) else "rgb"
        return "ir" if key in self.thermal else "rgb"

    def apply_with_params(self, params: dict[str, Any], *args: Any, **data: Any) -> dict[str, Any]:
        kinds = {
            key: self._additional_targets.get(key, key)
            for key, value in data.items()
            if key in self._key2func and value is not None and len(value)
        }
        images = {
            key: data[key] if kind == "image" else data[key][0]
            for key, kind in kinds.items()
            if kind in ("image", "images")
        }
        main_key = "image" if "image" in images else "images"
        require(main_key in images, "Distort needs the target `image` or `images`.")
        reference = size_px(images[main_key])
        cameras = {self._sensor(key): image for key, image in reversed(images.items())}
        sensors = {sensor for sensor in cameras if self.modality in ("both", sensor)}
        require(bool(sensors), f"There is no {self.modality} target to distort.")
        boxes = [data[key][:, :4] for key, kind in kinds.items() if kind == "bboxes"]
        # Without boxes the targets are unknown, and `warp` mirrors nothing.
        targets = np.concatenate(boxes) if boxes else None
        streams = count()

        def distort(image: np.ndarray, sensor: str, steps: list[Step]) -> np.ndarray:
            size = size_px(image)
            if (matrix := matrix_of(steps, reference, size)) is not None:
                image = warp(image, matrix, None if targets is None else targets * np.tile(size, 2))
            return degrade(image, steps, reference, sensor == "ir", next(streams))

        for key, kind in kinds.items():
            # Labels go with the main image unless their name ties them to the thermal one.
            sensor = self._sensor(key)
            if key not in images and (sensor == "rgb" or sensor not in cameras):
                sensor = self._sensor(main_key)
            steps = steps_for(sensor, params["steps"], sensors)
            if kind == "image":
                data[key] = distort(data[key], sensor, steps)
            elif kind == "images":
                data[key] = np.stack([distort(image, sensor, steps) for image in data[key]])
            else:
                data[key] = _move_labels(kind, data[key], cameras[sensor], steps, reference)
        return data


def _move_labels(
    kind: str, labels: Any, image: np.ndarray, steps: list[Step], reference: tuple[int, int]
) -> Any:
    require(kind in ("mask", "masks", "bboxes", "keypoints"), f"Distort does not take `{kind}`.")
    if kind == "masks":
        return np.stack([_move_labels("mask", mask, image, steps, reference) for mask in labels])
    size = size_px(labels if kind == "mask" else image)
    if (matrix := matrix_of(steps, reference, size)) is None:
        return labels
    if kind == "mask":
        return warp_mask(labels, matrix)
    moved = labels.astype(np.result_type(labels, np.float32))
    if kind == "bboxes":  # x1, y1, x2, y2 from 0 to 1, then the label fields
        frame = np.tile(size, 2)
        boxes, inside = move_boxes(Picture(image), labels[:, :4] * frame, matrix)
        moved[:, :4] = boxes / frame
        return moved[inside > MIN_VISIBLE]
    moved[:, :2] = move_points(labels[:, :2] + 0.5, matrix) - 0.5
    if moved.shape[1] >= 5:  # x, y, z, anticlockwise angle, scale
        moved[:, 3] = (moved[:, 3] - np.arctan2(matrix[1, 0], matrix[0, 0])) % (2 * np.pi)
        moved[:, 4] *= np.sqrt(np.linalg.det(matrix))
    return moved


class Restore(A.ImageOnlyTransform):
    """`augment.restore` on every image target."""

    def __init__(self, always: bool = False, p: float = 1.0) -> None:
        super().__init__(p=p)
        self.always = always

    def apply(self, img: np.ndarray, *args: Any, **params: Any) -> np.ndarray:
        return restore(img, self.always)[0]
