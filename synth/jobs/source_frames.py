"""Reading the frames that a job makes others from, and no more of them than it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from synth.core.frame import Frame, Modality, View
from synth.datasets.dataset import Dataset
from synth.datasets.formats import records
from synth.datasets.pixels.images import Encoded
from synth.datasets.related import derived_meta


@dataclass(frozen=True)
class SourceFrame:
    index: int
    frame: Frame
    original: Callable[[Modality], Encoded | None]  # a view's own file, read when it is asked for
    files: dict[str, bytes]  # to copy as they are

    def __getstate__(self) -> dict[str, Any]:
        """The worker that it goes to may not share this disk."""
        return vars(self) | {"original": {m: self.original(m) for m in self.frame.views}.get}


@dataclass(frozen=True)
class FrameReader:
    """Reads `shown`, which is `dataset` with perhaps one camera. `FrameJob.over` has the rest."""

    dataset: Dataset
    shown: Dataset
    keep: Sequence[Modality]
    copy_maps: bool

    def __call__(self, index: int) -> SourceFrame:
        dataset, entry = self.dataset, self.shown.entries[index]
        meta, files = derived_meta(dataset, index), {}
        if self.copy_maps and dataset.format == "native":
            views: dict[str, Any] = {name: self._bare_view(index, name) for name in entry.pictures}
            frame = Frame(entry.stem, entry.split, **views, meta=meta)
            files = self._map_files(frame)
        else:
            frame = replace(self.shown[index], meta=meta)
        return SourceFrame(index, frame, partial(self._original, index), files)

    def _bare_view(self, index: int, modality: Modality) -> View:
        image = self.dataset.image(index, modality)
        return View(image, self.dataset.boxes(index, modality, (image.shape[1], image.shape[0])))

    def _map_files(self, frame: Frame) -> dict[str, bytes]:
        place, root = (frame.split, frame.stem), self.dataset.root
        names = [records.mask_path(modality, *place) for modality in frame.views]
        names += [records.depth_path(*place), records.temperature_path(*place)]
        return {name: (root / name).read_bytes() for name in names if (root / name).exists()}

    def _original(self, index: int, modality: Modality) -> Encoded | None:
        return self.dataset.original(index, modality) if modality in self.keep else None
