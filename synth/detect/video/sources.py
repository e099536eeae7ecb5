"""Finding the videos in what `synth predict` is given."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, groupby
from pathlib import Path
from typing import Any

from synth.core.frame import Modality
from synth.datasets.camera_files import with_file_details
from synth.datasets.dataset import CameraFile, Dataset, FrameEntry
from synth.datasets.inspection.sheets import spread
from synth.datasets.pixels import palettes, video
from synth.datasets.problems import BadData

SAMPLED_FRAMES = 8


@dataclass(frozen=True)
class _FramesOnDemand(Sequence[FrameEntry]):
    """A list of an hour's frames would take over 100 MB."""

    file: Path
    length: int
    first: video.VideoFrame

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        position, name = range(self.length)[index], self.file.stem
        picture = CameraFile(str(self.file), None, self.first._replace(position=position))
        meta = {"clip": name, "clip_frame": position}
        return FrameEntry(f"{name}_{position:06d}", "train", {"ir": picture}, meta)


def lone_thermal_video(src: Path | str | Dataset, read_as: Modality | None) -> Dataset | None:
    """`src` in constant memory, if it is one video that is thermal by `read_as` or by its looks."""
    if isinstance(src, Dataset) or read_as not in (None, "ir"):
        return None
    file = Path(src).expanduser().absolute()
    if file.suffix.lower() not in video.VIDEO_SUFFIXES or not file.is_file():
        return None
    entries: Any = _FramesOnDemand(file, *video.describe(str(file)))
    whole = Dataset(file, "video", [], entries)
    positions = spread(len(whole), SAMPLED_FRAMES)
    images = (entries.first._replace(position=position).read(str(file)) for position in positions)
    with suppress(BadData):  # reported when the run reaches that frame
        if not read_as and palettes.NO_PALETTE in map(palettes.recognise, images):
            return None
    return replace(
        whole, decoding=with_file_details(whole.subset(positions), whole.decoding).decoding
    )


def part_videos(source: Dataset) -> tuple[dict[str, Dataset], Dataset]:
    """Each video under a name of its own, and the frames that are of none."""
    videos: dict[str, Dataset] = {}
    stills = replace(source, entries=[entry for entry in source.entries if not _video_of(entry)])
    in_videos = sorted(
        filter(_video_of, source.entries), key=lambda e: (_video_of(e), e.meta["clip_frame"])
    )
    for _, group in groupby(in_videos, _video_of):
        entries, taken = list(group), {name.casefold() for name in videos}
        stem = entries[0].stem.rpartition("_")[0] or entries[0].stem
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        videos[next(n for n in names if n.casefold() not in taken)] = replace(
            source, entries=entries
        )
    return videos, stills


def _video_of(entry: FrameEntry) -> str:
    """The file that holds this frame's whole clip, if any. A labelled one is part of a data set."""
    picture = next(iter(entry.pictures.values()))
    is_video = picture.cutout and "clip_frame" in entry.meta and picture.labels is None
    return picture.file if is_video else ""
