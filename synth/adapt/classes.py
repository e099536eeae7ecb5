"""How the classes of renders, of the shipped detector and of the user's labels meet."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from synth.adapt.fitting.census import family_of
from synth.config.layers import did_you_mean
from synth.config.render import RenderConfig
from synth.config.vocabulary import vocabulary
from synth.core.boxes import NO_CLASS
from synth.core.errors import SynthError
from synth.detect.scoring import broader_names


def as_wanted(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Each name as a wanted class, as `ignore` if it may be one, or else unchanged."""
    broader, folded = broader_names(names, wanted), [name.casefold() for name in wanted]
    has_species = "animal" not in folded and "animal" in map(family_of, wanted)
    return [
        "ignore" if name == "animal" and has_species else broader.get(name, name) for name in names
    ]


def wanted_ids(names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """For each name, its place among the wanted classes, or NO_CLASS."""
    rows = {name.casefold(): row for row, name in enumerate(wanted)}
    return np.array([rows.get(name.casefold(), NO_CLASS) for name in as_wanted(names, wanted)])


def rendered_classes(config: RenderConfig, wanted: Sequence[str]) -> list[str]:
    """The environment's classes, and whatever else of its world counts as a wanted one."""
    known = vocabulary().classes
    counted = compress(known, wanted_ids(known, wanted) != NO_CLASS)
    return list(dict.fromkeys([*config.classes, *counted]))


def parse_classes(
    given: str | Sequence[str] | None, config: RenderConfig | None, labelled: Sequence[str]
) -> list[str]:
    """The wanted classes: those given, or else those that the user has labelled, if any."""
    names = given.split(",") if isinstance(given, str) else given or ()
    names = list({name.strip().casefold(): name.strip() for name in names if name.strip()}.values())
    drawn = [*vocabulary().classes, *(config.classes if config else ())]
    known = [name.casefold() for name in (*drawn, *as_wanted(drawn, names), *labelled)]
    for name in names:
        if name.casefold() not in known:
            raise SynthError(
                f"--classes: nothing that is rendered or labelled is a '{name}'. "
                f"{did_you_mean(name, set(known) - {'ignore'})}"
            )
    folded = {name.casefold() for name in names}
    if names and labelled and folded.isdisjoint(map(str.casefold, as_wanted(labelled, names))):
        raise SynthError(
            f"The labels are of {', '.join(labelled)}, and --classes names none of them. Rename "
            "them with `synth export`, or add --labels none."
        )
    return names or list(labelled)
