"""`synth register`: from pairs of pictures, or two videos, to a mapping file and an overlay."""

import logging
import math
import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from synth.core.errors import SynthError
from synth.core.view_mapping import ViewMapping
from synth.datasets.dataset import CameraFile, Dataset
from synth.datasets.fingerprint import source_paths
from synth.datasets.inspection.sheets import spread
from synth.datasets.pixels.images import encode_image
from synth.datasets.problems import BadData
from synth.datasets.reader import open_dataset
from synth.datasets.related import content_id
from synth.datasets.threads import map_frames
from synth.register.align import Alignment, align, find_alignment
from synth.register.delay import USUAL_MAX_DELAY_S, measure_delay
from synth.register.edges import PicturePair
from synth.register.estimate import fit_rig
from synth.register.overlay import overlay_row
from synth.register.setups import CameraSetup, declared_share, setup_of
from synth.register.stored import MAPPING_FILE, MAX_DELAY_S, Registration, RigMapping, VideoDelay
from synth.register.videos import PairSource, VideoPair, joined_sources, retimed, video_pairs
from synth.register.warp import distance_px, resized
from synth.runner.output_folder import add_files
from synth.runner.progress import progress_bar

OVERLAY_FILE = "overlay.jpg"
USUAL_PAIRS = 12
MAX_ERROR_PX = 1.5  # at 640 thermal pixels across
STEADY_PX = 0.5  # pairs that spread less than this share one mapping
_MAX_PAIRS, _MAX_SEARCH_S = 200, 60
_TRIES_PER_PAIR = 3  # so many more are tried where few match, as on a flight into the dusk
_OVERLAY_ROWS = 4
_log = logging.getLogger(__name__)


class CannotRegister(SynthError):
    """The pictures do not show how the two cameras are mounted."""


def register_pairs(
    src: PairSource,
    out: str | os.PathLike[str] | None = None,
    *,
    ir: PairSource | None = None,
    pairs: int = USUAL_PAIRS,
    delay_s: float | None = None,
    max_delay_s: float = USUAL_MAX_DELAY_S,
    overwrite: bool = False,
    progress: bool = False,
) -> Registration:
    """Find the mapping between the cameras of `src`, and write it to `out` with an overlay.

    With `ir`, `src` is the visible half. The result can be given wherever a `mapping` is taken.
    docs/rigs.md describes the keywords, which are the flags of `synth register`.
    """
    if not 1 <= pairs <= _MAX_PAIRS:
        raise SynthError(f"--pairs is from 1 to {_MAX_PAIRS}, not {pairs}.")
    if not 0 < max_delay_s <= _MAX_SEARCH_S:
        raise SynthError(f"--max-delay is above 0 and at most {_MAX_SEARCH_S} s: {max_delay_s}.")
    if delay_s is not None and not abs(delay_s) <= MAX_DELAY_S:
        raise SynthError(f"--delay is in seconds, within an hour, not {delay_s}.")
    dataset = open_dataset(src, quiet=True) if ir is None else joined_sources(src, ir)
    recordings = video_pairs(dataset)
    if not (recordings or dataset.select(paired=True)):
        raise SynthError(
            f"{dataset.root} has no RGB and thermal pairs. Give the thermal half with --ir, or "
            "name each camera's files with --rgb-files and --ir-files."
        )
    name = dataset.root.stem if dataset.root.is_file() else dataset.root.name
    folder = Path("out", f"{name}-mapping") if out is None else Path(out).expanduser()
    read = source_paths(dataset)
    if ir is not None:
        read += source_paths(open_dataset(ir, "ir", quiet=True))
    delays = {v: _delay(dataset, v, delay_s, max_delay_s) for v in recordings}
    dataset = retimed(dataset, {videos: found.delay_s for videos, found in delays.items()})

    rigs, rows, refusals = [], [], []
    for setup, frames in _by_setup(dataset.select(paired=True)).items():
        try:
            rig, shown = _register_setup(frames, setup, pairs, delays, progress)
        except CannotRegister as refusal:
            refusals.append(refusal)
        else:
            rigs.append(rig)
            rows.append(shown)
    if not rigs:
        raise refusals[0] if refusals else SynthError(f"No pair of {dataset.root} can be read.")
    for each in refusals:
        _log.warning("Warning: %s", each)
    result = Registration(rigs=rigs, file=(folder / MAPPING_FILE).absolute())
    each_rig = max(1, _OVERLAY_ROWS // len(rigs))
    overlay = np.vstack([row for shown in rows[:16] for row in shown[:each_rig]])
    files: dict[str, bytes | str] = {
        MAPPING_FILE: result.as_text(),
        OVERLAY_FILE: encode_image(overlay, quality=92).content,
    }
    add_files(folder, files, overwrite=overwrite, sources=read)
    return result


def _delay(
    dataset: Dataset, videos: VideoPair, given_s: float | None, max_delay_s: float
) -> VideoDelay:
    if given_s is not None:
        return VideoDelay(name=videos.name, delay_s=given_s, error_s=0)
    if found := measure_delay(dataset, videos, max_delay_s):
        delay_s, error_s = (round(value, 4) for value in found)
        return VideoDelay(name=videos.name, delay_s=delay_s, error_s=error_s)
    return VideoDelay(name=videos.name, delay_s=0)


def _by_setup(dataset: Dataset) -> dict[CameraSetup, Dataset]:
    indices = defaultdict(list)
    for index in range(len(dataset)):
        try:
            indices[setup_of(dataset, index)].append(index)
        except BadData as error:
            _log.warning("Warning: %s", error)
    by_count = sorted(indices.items(), key=lambda item: -len(item[1]))
    return {setup: dataset.subset(own) for setup, own in by_count}


def _read_pair(frames: Dataset, index: int) -> PicturePair | None:
    try:
        return PicturePair(frames.image(index, "rgb"), frames.image(index, "ir"))
    except BadData as error:
        _log.warning("Warning: %s", error)
        return None


def _sample(
    frames: Dataset, count: int, advance: Callable[[], None]
) -> tuple[dict[int, Alignment], int]:
    """The alignments of up to `count` pairs spread over the source, and how many were tried."""
    first = spread(len(frames), count)
    more = [i for i in spread(len(frames), _TRIES_PER_PAIR * count) if i not in first]
    found: dict[int, Alignment] = {}
    tried, share = 0, declared_share(frames.meta(0))
    for index in (*first, *more):
        if tried >= count and len(found) >= count / 2:
            break
        latest = [each.mapping for each in list(found.values())[-1:]]
        if (pair := _read_pair(frames, index)) and (own := find_alignment(pair, latest, share)):
            found[index] = own
        tried += 1
        advance()
    return found, tried


def _register_setup(
    frames: Dataset,
    setup: CameraSetup,
    count: int,
    delays: dict[VideoPair, VideoDelay],
    progress: bool,
) -> tuple[RigMapping, list[np.ndarray]]:
    """The mapping of pairs that share a setup, and rows for the overlay."""
    with progress_bar("register", min(count, len(frames)), progress) as advance:
        found, tried = _sample(frames, count, advance)
    subject = f"Cannot register the {setup} pictures of {frames.root}"
    advice = (
        "Use pairs of the same rig taken by day, with roads, buildings or field edges across the "
        "whole view. Their mapping holds at night too."
    )
    if not found:
        raise CannotRegister(
            f"{subject}: in none of the {tried} pairs tried do both cameras show the same edges. "
            f"They may be dark, featureless, or not of the same moment. {advice}"
        )
    fitted = fit_rig(list(found.values()))
    if fitted.error_px > MAX_ERROR_PX:
        raise CannotRegister(
            f"{subject}: too little of the view matches, in {len(found)} of {tried} pairs, so the "
            f"mapping could be {fitted.error_px:.1f} px off. {advice}"
        )
    files = {entry.pictures["ir"].file for entry in frames.entries}
    videos = {each.key: delay for each, delay in delays.items() if each.ir.file in files}
    spreads = (distance_px(fitted.mapping, each.mapping) for each in found.values())
    is_steady = fitted.spread_px < STEADY_PX and max(spreads) < MAX_ERROR_PX
    own = {} if is_steady or videos else _each_pair(frames, fitted.mapping, progress)
    if videos and fitted.spread_px > 2 * MAX_ERROR_PX:
        raise CannotRegister(
            f"{subject}: no one mapping fits their frames, which differ by {fitted.spread_px:.1f} "
            "px. If a video starts late, raise --max-delay or give --delay. If a camera zooms, cut "
            "the videos where it does."
        )

    rows = []
    for index in (list(found)[at] for at in spread(len(found), _OVERLAY_ROWS)):
        if pair := _read_pair(frames, index):
            mapping = own.get(_key(frames.entries[index].pictures["rgb"]), fitted.mapping)
            rows.append(overlay_row(pair, mapping, frames.entries[index].stem))
    scale = setup.ir_px[0] / fitted.mapping.ir.size_px[0]
    error_px = math.hypot(fitted.error_px, fitted.spread_px / math.sqrt(len(found)))
    rig = RigMapping(
        lenses=setup.lenses,
        error_px=round(scale * error_px, 2),
        spread_px=round(scale * fitted.spread_px, 2),
        pairs_tried=tried,
        pairs_matched=len(found),
        mapping=resized(fitted.mapping, setup.ir_px, setup.rgb_px),
        videos=videos,
        pairs={key: resized(each, setup.ir_px, setup.rgb_px) for key, each in own.items()},
    )
    return rig, rows


def _key(picture: CameraFile) -> str:
    return content_id(picture) or ""


def _each_pair(frames: Dataset, rig: ViewMapping, progress: bool) -> dict[str, ViewMapping]:
    """A mapping for every pair that shows its own."""

    def own_mapping(frames: Dataset, index: int) -> ViewMapping | None:
        pair = _read_pair(frames, index)
        found = pair and (align(pair, rig, is_rough=False) or find_alignment(pair))
        return found.mapping if found and found.error_px < MAX_ERROR_PX else None

    mappings = {}
    with progress_bar("each pair", len(frames), progress) as advance:
        for entry, mapping in zip(frames.entries, map_frames(own_mapping, frames), strict=True):
            if mapping and (key := _key(entry.pictures["rgb"])):
                mappings[key] = mapping
            advance()
    return mappings
