"""The one way in which commands that fuse two cameras get registered pairs, or refuse them."""

import logging
import os
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from synth.core.errors import SynthError
from synth.datasets.dataset import Dataset
from synth.datasets.problems import BadData, Problem
from synth.datasets.related import is_rendered
from synth.register.delay import measure_delay
from synth.register.evidence import PLAINLY_APART, declared_doubt, share_apart, timing_doubt
from synth.register.registered import RegisteredDataset
from synth.register.setups import CameraSetup
from synth.register.stored import Registration, read_registration
from synth.register.videos import VideoPair, retimed, video_pairs

MappingChoice = str | os.PathLike[str] | None  # what `synth register` wrote, or `AS_THEY_ARE`
AS_THEY_ARE = "none"
_log = logging.getLogger(__name__)


class NotRegistered(SynthError):
    """The two cameras show different views, and no mapping between them is known."""


def registered(
    dataset: Dataset,
    mapping: MappingChoice = None,
    *,
    keep_thermal: bool = False,
    skip_bad: bool = False,
) -> Dataset:
    """`dataset` with both views of each pair on the same pixels and of the same moment.

    Without a `mapping`, frames use the one that they record, and the others must be registered
    already. `keep_thermal` pairs with black the frames of a thermal video that have no partner.
    `skip_bad` leaves out the pairs that are not registered, unless that is all of them.
    """
    if isinstance(dataset, RegisteredDataset) or mapping == AS_THEY_ARE:
        return dataset
    if mapping is not None:
        return _by_file(dataset, read_registration(mapping), keep_thermal)
    recorded, others = _by_record(dataset)
    for videos in video_pairs(dataset):
        if doubt := timing_doubt(videos):
            raise _refusal(dataset, doubt)
    left_out: set[int] = set()
    for indices, reason in _unregistered(dataset, others):
        left_out.update(indices)
        if not skip_bad or len(left_out) == len(recorded) + len(others):
            raise _refusal(dataset, reason)
    dataset = _without(dataset, left_out) if left_out else dataset
    return RegisteredDataset.of(dataset, None) if recorded else dataset


def refuse_unused(mapping: MappingChoice | Sequence[MappingChoice], remedy: str) -> None:
    """For a command that was given a mapping but reads one camera."""
    if mapping:
        raise SynthError(f"--mapping is for fusing both cameras. {remedy}")


def registered_sources(
    sources: Sequence[Dataset],
    mappings: MappingChoice | Sequence[MappingChoice],
    skip_bad: bool = False,
) -> list[Dataset]:
    """With a mapping for each source, or one for all those that record none of their own."""
    is_one = mappings is None or isinstance(mappings, str | os.PathLike)
    given: list[MappingChoice] = [mappings] if is_one else list(mappings) or [None]  # type: ignore[list-item, arg-type]
    if len(given) == 1 != len(sources):
        given = [None if not given[0] or _knows_its_rig(each) else given[0] for each in sources]
    if len(given) != len(sources):
        raise SynthError(f"Give one --mapping, or one for each of the {len(sources)} sources.")
    return [registered(*each, skip_bad=skip_bad) for each in zip(sources, given, strict=True)]


def _knows_its_rig(dataset: Dataset) -> bool:
    """A render records a mapping wherever it needs one."""
    others = _by_record(dataset)[1]
    return not others or is_rendered(dataset.meta(others[0], read_tags=False))


def _by_record(dataset: Dataset) -> tuple[list[int], list[int]]:
    """The pairs that record a mapping, and the other pairs."""
    recorded: list[int] = []
    others: list[int] = []
    for index, entry in enumerate(dataset.entries):
        if len(entry.pictures) == 2:
            with suppress(BadData):  # reported when the frame is read
                has_own = dataset.meta(index, read_tags=False).get("mapping")
                (recorded if has_own else others).append(index)
    return recorded, others


def _unregistered(dataset: Dataset, indices: list[int]) -> Iterator[tuple[list[int], str]]:
    """Groups of these pairs that are not registered, each with the reason.

    Pixels that plainly show it decide. Where they cannot, as in the dark, the files do.
    """
    by_sizes = defaultdict(list)
    for index in indices:
        with suppress(BadData):
            by_sizes[dataset.size_px(index, "rgb"), dataset.size_px(index, "ir")].append(index)
    undoubted = []  # judged together, since a set of crops has a size for each pair
    for own in by_sizes.values():
        if not (doubt := declared_doubt(dataset, own[0])):
            undoubted += own
        elif (apart := share_apart(dataset.subset(own))) is None or apart > PLAINLY_APART:
            yield own, f"in frame {dataset.entries[own[0]].stem}, {doubt}"
    # `synth distort` misaligns pairs on purpose.
    if undoubted and "distortion" in dataset.meta(undoubted[0], read_tags=False):
        return
    if (apart := share_apart(dataset.subset(sorted(undoubted)))) and apart > PLAINLY_APART:
        yield undoubted, f"the same edges lie {apart:.0%} of the width apart"


def _without(dataset: Dataset, indices: set[int]) -> Dataset:
    message = "is not registered with its thermal picture; `synth register` finds the mapping"
    files = (str(dataset.path(index, "rgb")) for index in sorted(indices))
    problems = [Problem("pair-mismatch", file, None, message) for file in files]
    kept = dataset.subset(index for index in range(len(dataset)) if index not in indices)
    return replace(kept, problems=dataset.problems + problems)


def _refusal(dataset: Dataset, reason: str) -> NotRegistered:
    return NotRegistered(
        f"The two cameras of {dataset.root} are not registered: {reason}. Run `synth register` on "
        "pairs of this rig taken by day, and give its result with --mapping. If they do show the "
        f"same view at the same moment, add --mapping {AS_THEY_ARE}."
    )


def _by_file(dataset: Dataset, registration: Registration, keep_thermal: bool) -> Dataset:
    delays_s = {videos: _delay_s(dataset, videos, registration) for videos in video_pairs(dataset)}
    moved = RegisteredDataset.of(retimed(dataset, delays_s, keep_thermal), registration)
    pairs = moved.select(paired=True)
    if (apart := share_apart(pairs)) and apart > PLAINLY_APART:
        raise NotRegistered(
            f"{registration.file} does not fit {dataset.root}: it leaves the same edges "
            f"{apart:.0%} of the width apart. Run `synth register` on these pairs."
        )
    return moved


def _delay_s(dataset: Dataset, videos: VideoPair, registration: Registration) -> float:
    """Each recording has its own, so that of videos which the file does not know is measured."""
    rig = registration.rig_for(
        CameraSetup(videos.rgb.size_px, videos.ir.size_px, ""), videos.rgb.file
    )
    if known := rig.videos.get(videos.key):
        return known.delay_s
    if found := measure_delay(dataset, videos):
        return found.delay_s
    usual_s = statistics.median([each.delay_s for each in rig.videos.values()] or [0])
    _log.warning(
        "Warning: nothing shows the delay of %s. Using %.2f s, by %s.",
        *(videos.name, usual_s, registration.file),
    )
    return usual_s
