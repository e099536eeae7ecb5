"""From the sources and the recipe to the `Spec` of the model that is trained."""

import logging
from collections.abc import Sequence

import numpy as np

from synth.config.layers import did_you_mean, validate
from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.datasets.dataset import Dataset
from synth.datasets.inspection.sheets import spread
from synth.detect.labels import renamed
from synth.detect.recipe import TrainingRecipe
from synth.detect.spec import STRIDE_PX, VIEWS, Spec

MAX_DEFAULT_SIZE_PX = 1280
_log = logging.getLogger(__name__)


def choose_modality(recipe: TrainingRecipe, sources: Sequence[Dataset], tuned: Spec | None) -> str:
    """By default that of the model being fine-tuned, or else each camera that all sources label."""
    if recipe.modality not in (None, *VIEWS):
        raise SynthError(
            f"Unknown --modality '{recipe.modality}'. Choose from: {', '.join(VIEWS)}."
        )
    if recipe.model in ("vifm", "ian"):
        if recipe.modality not in (None, "rgbt"):
            raise SynthError(
                f"--model {recipe.model} always takes both cameras. Leave out --modality."
            )
        return "rgbt"
    shared = {"rgb", "ir"}.intersection(
        *(source.labelled_cameras or source.modalities for source in sources)
    )
    if not (recipe.modality or shared):
        raise SynthError("The sources have no camera in common. Give sources of one kind.")
    if tuned and shared.issuperset(VIEWS[tuned.modality]):
        return recipe.modality or tuned.modality
    return recipe.modality or ("rgbt" if len(shared) == 2 else shared.pop())


def make_spec(
    recipe: TrainingRecipe,
    modality: str,
    train: Sequence[Dataset],
    configs: Sequence[RenderConfig],
    tuned: Spec | None,
) -> Spec:
    own_px = [_longer_side_px(dataset, modality) for dataset in train]
    usual_px = int(np.median(own_px or [max(rendered_px(config)) for config in configs]))
    # A model that is fine-tuned knows objects at its own scale, so it keeps its way of resizing.
    enlarge = bool(recipe.image_size) or (tuned.enlarge if tuned else recipe.model != "centre")
    usual_px = max(min(usual_px, MAX_DEFAULT_SIZE_PX), tuned.image_size if tuned else 2 * STRIDE_PX)
    name_lists = [each.target_classes for each in train] + [each.classes for each in configs]
    copied = {"model", "width", "stretch_ir", "restore", "min_box_px"}
    values = recipe.model_dump(include=copied) | {
        "enlarge": enlarge,
        "modality": modality,
        "classes": _classes(recipe, [name for names in name_lists for name in names]),
        "parts": recipe.parts_of(recipe.model),
        "image_size": recipe.image_size or usual_px,
    }
    return validate(Spec, values, "The model")


def rendered_px(config: RenderConfig) -> tuple[int, int]:
    """The size of the view that a model of the config's modality answers in."""
    return config.size if config.modality == "rgb" else config.ir_size


def _classes(recipe: TrainingRecipe, names: list[str]) -> list[str]:
    """The recipe's, or else the sources' in order. Names that differ only in case are one."""
    found: dict[str, str] = {}
    for name in renamed(names, recipe.rename):
        found.setdefault(name.casefold(), name)
    for name in recipe.classes:
        if name.casefold() not in found:
            raise SynthError(f"No source labels the class '{name}'. {did_you_mean(name, found)}")
    return list(recipe.classes or found.values())


def _longer_side_px(train: Dataset, modality: str) -> float:
    sizes_px = np.array(
        [
            [train.size_px(index, name) for name in VIEWS[modality]]
            for index in spread(len(train), 50)
        ]
    )
    if np.ptp(np.log(sizes_px[..., 0] / sizes_px[..., 1]), 1).max() > 0.05:
        _log.warning(
            "Warning: the two cameras' pictures differ in shape. "
            "Fusion stretches RGB over the thermal frame, so both must show the same view."
        )
    return float(np.median(sizes_px[:, -1].max(1)))


def require_objects(train: Sequence[Dataset], spec: Spec) -> None:
    """Some source must show the model an object. For `ian`, each camera must."""
    for cameras in [("rgb",), ("ir",)] if spec.model == "ian" else [VIEWS[spec.modality]]:
        labels = (
            dataset.boxes(index, camera)  # type: ignore[arg-type]
            for dataset in train
            for index in range(len(dataset))
            for camera in cameras
        )
        if not any(len(boxes.targets) for boxes in labels):
            raise SynthError(
                f"The {' and '.join(cameras)} train frames of {train[0].root} have no labelled "
                "objects."
            )
