"""Renaming, merging and dropping classes, and matching them across sources by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.errors import SynthError
from synth.datasets.rows import IGNORE_CLASS, class_key, ignore_class_id

_DROPPED = -2


@dataclass(frozen=True)
class ClassRules:
    """`rename`, `drop` and `ignore` take the sources' names; `keep` takes the new ones."""

    rename: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()
    ignore: Sequence[str] = ()  # these become ignore regions without a class
    keep: Sequence[str] = ()  # the output's classes in order; empty means all
    regions_as_class: bool = False  # every ignore region goes to a class named `ignore`


class ClassMap:
    """Takes each source's class ids to one shared list of `classes`."""

    def __init__(self, sources: Sequence[Sequence[str]], rules: ClassRules) -> None:
        _check_names(sources, rules)
        rename = {class_key(old): new.strip() for old, new in rules.rename.items()}
        special = dict.fromkeys(map(class_key, rules.ignore), NO_CLASS)
        special |= dict.fromkeys(map(class_key, rules.drop), _DROPPED)
        renamed = {
            class_key(name): rename.get(class_key(name), name)
            for names in reversed(sources)  # so that the first source's spelling stays
            for name in names
        }
        in_order = [class_key(name) for names in sources for name in names]
        named: dict[str, str] = {}
        for name in rules.keep or [renamed[key] for key in in_order if key not in special]:
            named.setdefault(class_key(name), name)
        if rules.keep and not named.keys() & set(map(class_key, renamed.values())):
            known = ", ".join(sorted(set(renamed.values()))) or "none"
            raise SynthError(f"--classes names none of the source's classes, which are: {known}.")
        if rules.regions_as_class and ignore_class_id(list(named.values())) is None:
            named[IGNORE_CLASS] = IGNORE_CLASS
        self.classes = list(named.values())
        self._sources = sources
        self._ignore_id = ignore_class_id(self.classes)
        self._regions_as_class = rules.regions_as_class
        self._source_ignore_ids = [ignore_class_id(names) for names in sources]
        number_of = {key: number for number, key in enumerate(named)}
        self._tables = []
        for names, ignore_id in zip(sources, self._source_ignore_ids, strict=True):
            table = []
            for number, key in enumerate(map(class_key, names)):
                unlisted = NO_CLASS if number == ignore_id else _DROPPED
                table.append(special.get(key, number_of.get(class_key(renamed[key]), unlisted)))
            self._tables.append(np.array([*table, NO_CLASS]))  # NO_CLASS indexes the last
        self._unchanged = [
            list(names) == self.classes[: len(names)]
            and table[:-1].tolist() == list(range(len(names)))
            and not rules.regions_as_class
            for names, table in zip(sources, self._tables, strict=True)
        ]

    @property
    def target_ids(self) -> list[int]:
        return [number for number in range(len(self.classes)) if number != self._ignore_id]

    def apply(self, source: int, boxes: Boxes) -> tuple[Boxes, list[str]]:
        """The rows with their new ids, and the source's class name of each row that was dropped."""
        if self._unchanged[source]:
            return boxes, []
        class_id = self._tables[source][boxes.class_id]
        kept = class_id != _DROPPED
        ignore = boxes.ignore & (boxes.class_id != self._source_ignore_ids[source])
        ignore |= (class_id == NO_CLASS) | (class_id == self._ignore_id)
        if self._regions_as_class:
            class_id[ignore] = self._ignore_id
        dropped = [self._sources[source][number] for number in boxes.class_id[~kept]]
        boxes = replace(boxes, class_id=class_id, ignore=ignore)
        return boxes[kept] if dropped else boxes, dropped


def _check_names(sources: Sequence[Sequence[str]], rules: ClassRules) -> None:
    known = {class_key(name): name for names in sources for name in names}
    used: dict[str, str] = {}
    for flag, names in (
        ("--rename", rules.rename),
        ("--drop", rules.drop),
        ("--ignore", rules.ignore),
    ):
        for name in names:
            if class_key(name) not in known:
                listed = ", ".join(known.values()) or "none"
                raise SynthError(f"{flag}: there is no class '{name}'. The classes are: {listed}.")
            if used.setdefault(class_key(name), flag) != flag:
                raise SynthError(
                    f"'{name}' is in both {used[class_key(name)]} and {flag}. Choose one."
                )
    if not all(new.strip() for new in rules.rename.values()):
        raise SynthError("--rename needs a new name: write OLD=NEW, or use --drop.")
