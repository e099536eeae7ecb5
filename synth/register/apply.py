"""The one way in which commands that fuse two cameras get registered pairs, or refuse them."""

import logging
import os
import statistics
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from synth.core.errors import SynthError
from synth.datasets.dataset import Dataset
from synth.datasets.problems import BadData
from synth.datasets.related import is_rendered
from synth.register.delay import measure_delay
from synth.register.evidence import PLAINLY_APART, declared_doubt, share_apart, timing_doubt
from synth.register.registered import RegisteredDataset
from synth.register.setups import setup_of
from synth.register.stored import Registration, read_registration
from synth.register.videos import VideoPair, retimed, video_pairs

MappingChoice = str | os.PathLike[str] | None  # what `synth register` wrote, or `AS_THEY_ARE`
AS_THEY_ARE = "none"
_log = logging.getLogger(__name__)


class NotRegistered(SynthError):
    """The two cameras show different views, and no mapping between them is known."""


def registered(
    dataset: Dataset, mapping: MappingChoice = None, *, keep_thermal: bool = False
) -> Dataset:
    """`dataset` with both views of each pair on the same pixels and of the same moment.

    Without a `mapping`, frames use the one that they record, and the others must be registered
    already. `keep_thermal` pairs with black the frames of a thermal video that have no partner.
    """
    if isinstance(dataset, RegisteredDataset) or mapping == AS_THEY_ARE:
        return dataset
    if mapping is not None:
        return _by_file(dataset, read_registration(mapping), keep_thermal)
    recorded, others = _by_record(dataset)
    for videos in video_pairs(dataset):
        if doubt := timing_doubt(videos):
            raise _refusal(dataset, doubt)
    _require_registered(dataset.subset(others))
    return RegisteredDataset.of(dataset, None) if recorded else dataset


def registered_sources(
    sources: Sequence[Dataset], mappings: MappingChoice | Sequence[MappingChoice]
) -> list[Dataset]:
    """With a mapping for each source, or one for all those that record none of their own."""
    is_one = mappings is None or isinstance(mappings, str | os.PathLike)
    given: list[MappingChoice] = [mappings] if is_one else list(mappings) or [None]  # type: ignore[list-item, arg-type]
    if len(given) == 1 != len(sources):
        given = [None if not given[0] or _knows_its_rig(each) else given[0] for each in sources]
    if len(given) != len(sources):
        raise SynthError(f"Give one --mapping, or one for each of the {len(sources)} sources.")
    return list(map(registered, sources, given))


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


def _require_registered(pairs: Dataset) -> None:
    """Pixels that plainly show it decide. Where they cannot, as in the dark, the files do."""
    by_sizes = defaultdict(list)
    for index in range(len(pairs)):
        with suppress(BadData):
            by_sizes[pairs.size_px(index, "rgb"), pairs.size_px(index, "ir")].append(index)
    undoubted = []  # judged together, since a set of crops has a size for each pair
    for own in by_sizes.values():
        if not (doubt := declared_doubt(pairs, own[0])):
            undoubted += own
        elif (apart := share_apart(pairs.subset(own))) is None or apart > PLAINLY_APART:
            raise _refusal(pairs, f"in frame {pairs.entries[own[0]].stem}, {doubt}")
    if (apart := share_apart(pairs.subset(sorted(undoubted)))) and apart > PLAINLY_APART:
        raise _refusal(pairs, f"the same edges lie {apart:.0%} of the width apart")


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
    rig = registration.rig_for(setup_of(dataset, videos.first_index), videos.rgb.file)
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
