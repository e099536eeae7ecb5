"""What would make a study's scores wrong or meaningless, refused before they are computed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from synth.core.errors import SynthError
from synth.study.frames import FrameSet, Selection


@contextmanager
def concerning(key: str) -> Iterator[None]:
    """Begin an error's message with the study file's key that led to it."""
    try:
        yield
    except SynthError as error:
        raise SynthError(f"{key}: {error}") from error


def usable_frames(selection: Selection, classes: list[str], cameras: str) -> FrameSet:
    if lacking := selection.lacking(cameras):
        needed = {"ir": "thermal picture", "rgb": "RGB picture", "rgbt": "RGB and thermal pair"}
        may_be_grey = cameras == "ir" and "rgb" in selection.dataset.modalities
        hint = (
            "To use its colour pictures as grey, write `grey: true`."
            if may_be_grey and not selection.grey
            else "Choose other frames with `only`, or another `modality` for the detector."
        )
        raise SynthError(
            f"{len(lacking):,} frames of {selection.description}, such as {lacking[0]}, have no "
            f"{needed['rgb' if selection.grey else cameras]}. {hint}"
        )
    return FrameSet(selection, classes, cameras)


def refuse_empty(parts: Sequence[FrameSet]) -> None:
    """One part of a mixture may be all background, but not one whose labels are all unmatched."""
    empty = [part for part in parts if not any(part.summary["objects"].values())]
    for part in empty:
        if len(empty) == len(parts) or part.summary["background"]:
            own = ", ".join(part.summary["background"])
            raise SynthError(
                f"{part.selection.description} has no objects of the study's classes "
                f"({', '.join(part.classes)}). "
                + (
                    f"Its classes are {own}: map them with `rename`."
                    if own
                    else "It has no labels."
                )
            )
