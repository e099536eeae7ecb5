"""Two videos of one flight, which seldom start together or have one frame rate."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import cv2
import numpy as np

from synth.core.errors import SynthError
from synth.core.frame import Modality
from synth.datasets.dataset import CameraFile, Dataset, FrameEntry
from synth.datasets.formats.plain import RECORDING
from synth.datasets.pixels.video import VideoFrame
from synth.datasets.reader import open_dataset
from synth.datasets.related import content_id
from synth.register.warp import SizePx

PairSource = str | os.PathLike[str] | Dataset
_USUAL_FPS = 30.0


class NoPicture(NamedTuple):
    """Black, for a moment that the visible video does not hold."""

    frame_size_px: SizePx

    def size_px(self, file: str) -> SizePx:
        return self.frame_size_px

    def read(self, file: str) -> np.ndarray:
        return np.zeros((*self.frame_size_px[::-1], 3), np.uint8)


@dataclass(frozen=True, eq=False)
class CameraVideo:
    file: str
    frames: dict[int, CameraFile]  # by their position in the file

    @cached_property
    def fps(self) -> float:
        rate = cv2.VideoCapture(self.file, cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FPS)
        return rate if 0 < rate <= 1000 else _USUAL_FPS

    @property
    def size_px(self) -> SizePx:
        return next(iter(self.frames.values())).size_px()

    def at(self, time_s: float) -> CameraFile | None:
        return self.frames.get(round(time_s * self.fps))


class VideoPair(NamedTuple):
    rgb: CameraVideo
    ir: CameraVideo

    @property
    def key(self) -> str:
        return content_id(CameraFile(self.ir.file)) or self.ir.file

    @property
    def name(self) -> str:
        return os.path.basename(self.ir.file)


def _position(picture: CameraFile | None) -> int | None:
    return picture.cutout.position if picture and isinstance(picture.cutout, VideoFrame) else None


def video_pairs(dataset: Dataset) -> list[VideoPair]:
    frames: dict[str, dict[int, CameraFile]] = defaultdict(dict)
    recordings: dict[object, dict[Modality, str]] = defaultdict(dict)
    for entry in dataset.entries:
        files: dict[Modality, str] = {}
        for name, picture in entry.pictures.items():
            if (position := _position(picture)) is not None:
                frames[picture.file][position], files[name] = picture, picture.file
        if len(files) == 2:
            recordings[files["ir"]] = files
        elif files and RECORDING in entry.meta:
            recordings[entry.split, entry.meta[RECORDING]].update(files)
    partners = {files["ir"]: files["rgb"] for files in recordings.values() if len(files) == 2}
    return [
        VideoPair(CameraVideo(rgb, frames[rgb]), CameraVideo(ir, frames[ir]))
        for ir, rgb in partners.items()
    ]


def retimed(
    dataset: Dataset, delays_s: Mapping[VideoPair, float], keep_thermal: bool = False
) -> Dataset:
    """Give each thermal frame the visible frame of its moment.

    Where there is none it is left unpaired or, with `keep_thermal`, paired with black.
    """
    by_thermal = {pair.ir.file: pair for pair in delays_s}
    visible = {pair.rgb.file for pair in delays_s}
    entries = []
    for entry in dataset.entries:
        thermal = entry.pictures.get("ir")
        if thermal and (pair := by_thermal.get(thermal.file)):
            partner = pair.rgb.at((_position(thermal) or 0) / pair.ir.fps + delays_s[pair])
            if partner is None and keep_thermal:
                partner = CameraFile(pair.rgb.file, None, NoPicture(pair.rgb.size_px))
            pictures: dict[Modality, CameraFile] = {"rgb": partner} if partner else {}
            meta = entry.meta | {"fps": pair.ir.fps}
            entries.append(entry._replace(pictures=pictures | {"ir": thermal}, meta=meta))
        elif thermal or entry.pictures["rgb"].file not in visible:
            entries.append(entry)
    settled = visible | by_thermal.keys()
    problems = [p for p in dataset.problems if not (p.kind == "unpaired" and p.file in settled)]
    return replace(dataset, entries=entries, problems=problems)


def joined_sources(rgb_src: PairSource, ir_src: PairSource) -> Dataset:
    """One source from each camera's own. Two files pair frame by frame, and two folders by name."""
    rgb = open_dataset(rgb_src, "rgb").select(modality="rgb")
    ir = open_dataset(ir_src, "ir").select(modality="ir")
    for half, camera in ((rgb, "visible"), (ir, "thermal")):
        if not half:
            raise SynthError(f"{half.root} has no {camera} images.")
    firsts = rgb.entries[0].pictures["rgb"], ir.entries[0].pictures["ir"]
    are_videos = rgb.root.is_file() and ir.root.is_file() and None not in map(_position, firsts)
    if len(rgb) != len(ir) and not are_videos:
        raise SynthError(
            f"{rgb.root} has {len(rgb)} frames but {ir.root} has {len(ir)}, so they cannot be "
            "paired."
        )
    others = ir.entries
    if not ir.root.is_file():
        by_name = {(entry.split, entry.stem): entry for entry in ir.entries}
        try:
            others = [by_name[entry.split, entry.stem] for entry in rgb.entries]
        except KeyError as error:
            raise SynthError(f"{ir.root} has no partner for {error.args[0][1]}.") from error
    entries: list[FrameEntry] = []
    for position, (entry, other) in enumerate(zip_longest(rgb.entries, others)):
        if entry is None:  # the thermal video runs on
            first = rgb.entries[0]
            stem = f"{first.stem.rpartition('_')[0]}_{position:06d}"
            entry = FrameEntry(stem, first.split, {}, first.meta | {"clip_frame": position})
        entries.append(entry._replace(pictures=entry.pictures | (other.pictures if other else {})))
    return replace(rgb, entries=entries, decoding=ir.decoding)
