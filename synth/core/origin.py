"""Where a frame comes from, which decides what must never be on both sides of a split."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple


class Origin(NamedTuple):
    """The keys of `Frame.meta` that relate a frame to others. Every output carries them on."""

    scene: str | None = None
    clip: str | None = None
    clip_frame: int | None = None  # position in the clip, from 0
    made_from: tuple[str, ...] = ()  # content ids of the pictures it was derived from, oldest first

    @classmethod
    def from_meta(cls, meta: Mapping[str, Any]) -> Origin:
        scene, clip, position, parents = map(meta.get, cls._fields)
        return cls(
            None if scene is None else str(scene),
            None if clip is None else str(clip),
            position if isinstance(position, int) else None,
            tuple(map(str, parents)) if isinstance(parents, list | tuple) else (),
        )

    def ties(self) -> list[Hashable]:
        """Frames that share any of these belong together."""
        named = [("scene", self.scene), ("clip", self.clip)]
        return [tie for tie in named if tie[1] is not None] + list(self.made_from)


def with_parents(meta: Mapping[str, Any], content_ids: Iterable[str]) -> dict[str, Any]:
    """The meta of a frame derived from the frame that has `meta` and these pictures."""
    parents = list(dict.fromkeys([*Origin.from_meta(meta).made_from, *content_ids]))
    return {**meta, "made_from": parents} if parents else dict(meta)


class FrameGroups:
    """Frames, numbered from 0, that are joined directly or through other frames."""

    def __init__(self, ties: Iterable[Iterable[Hashable]]) -> None:
        self._parent: list[int] = []
        first: dict[Hashable, int] = {}
        for frame, keys in enumerate(ties):
            self._parent.append(frame)
            for key in keys:
                self.join(frame, first.setdefault(key, frame))

    def leader(self, frame: int) -> int:
        """The lowest frame of its group."""
        parent = self._parent
        while parent[frame] != frame:
            parent[frame] = parent[parent[frame]]
            frame = parent[frame]
        return frame

    def join(self, one: int, other: int) -> None:
        low, high = sorted((self.leader(one), self.leader(other)))
        self._parent[high] = low

    def leaders(self) -> list[int]:
        return [self.leader(frame) for frame in range(len(self._parent))]
