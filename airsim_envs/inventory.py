"""The level's actors, and the segmentation ids they had before we came."""

import itertools
import re
import string
from collections import defaultdict
from collections.abc import Iterable, Set

from airsim_envs.client import Client
from airsim_envs.errors import AirSimError
from airsim_envs.patterns import any_of, escape, matching

SPAWN_PREFIX = "RgbtSynth_"
MAX_PROBES = 200_000
_NAME_CHARACTERS = string.ascii_lowercase + string.digits + "_"


def startup_id(name: str) -> int:
    """The id that AirSim gives a mesh when it starts."""
    return (5 + sum(code for code in map(ord, name.lower()) if code >= 97)) % 256


class Inventory:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._saved_ids: dict[str, int] = {}
        self._probed: dict[str, list[str]] = {}
        self._seen: set[str] = set()
        self._getter_is_broken = False
        self.meshes: list[str] = []  # the actors that have a mesh
        self.is_complete = client.actors() is not None
        self.newcomers()

    def newcomers(self) -> list[str]:
        """Note the meshes that have appeared since the last call, other than ours."""
        client = self._client
        listed = set(client.actors() or ()) if self.is_complete else set()
        fresh = sorted(name for name in listed - self._seen if not name.startswith(SPAWN_PREFIX))
        if fresh and client.dialect.cosys:
            known = set(self.meshes)
            owners = components_by_actor(client.components(), listed)
            meshes = sorted(owner for owner in owners if owner not in known)
        else:
            meshes = self._save_ids(fresh)
        self._seen |= listed
        self.meshes += meshes
        return meshes

    def _save_ids(self, actors: list[str]) -> list[str]:
        """Returns those that have a mesh."""
        ids = dict(zip(actors, self._client.segmentation_ids(actors), strict=True))
        # Before 1.4 the getter finds no name that has a capital letter.
        capitalised = (id_ for name, id_ in ids.items() if name != name.lower())
        if not self._seen and max(capitalised, default=0) < 0:
            self._getter_is_broken = True
        if self._getter_is_broken:
            ids = {name: startup_id(name) for name in actors}
        saved = {name: id_ for name, id_ in ids.items() if id_ >= 0}
        self._saved_ids |= saved
        return list(saved)

    def find(self, pattern: str) -> list[str]:
        """The actors that match. Where the server cannot list them, this overwrites their ids."""
        if self.is_complete:
            return matching(pattern, self.meshes)
        if pattern not in self._probed:
            self._probed[pattern] = [self._recase(name) for name in self._spell_out(pattern)]
        return self._probed[pattern]

    def matches_any(self, pattern: str) -> bool:
        """Where the server cannot list actors, this overwrites the ids of those that match."""
        if self.is_complete:
            return bool(self.find(pattern))
        return self._client.set_segmentation_ids([(pattern, 0)])[0]

    def restore(self) -> None:
        names_by_id = defaultdict(list)
        for name, id_ in self._saved_ids.items():
            names_by_id[id_].append(name)
        groups = names_by_id.items()
        # Every call searches the whole level, so meshes that share an id share a call.
        self._client.set_segmentation_ids(
            (pattern, id_) for id_, names in groups if len(names) > 1 for pattern in any_of(names)
        )
        self._client.set_segmentation_ids(
            ((names[0], id_) for id_, names in groups if len(names) == 1), regex=False
        )

    def _spell_out(self, pattern: str) -> list[str]:
        """Find names letter by letter, from whether the id setter says that a guess matched.

        AirSim 1.2.1, the release with the Africa level, has no call that lists actors.
        """
        names: list[str] = []
        guesses = [("", _NAME_CHARACTERS)]  # a prefix, and what may come next; "" is the end
        probes = 0
        while guesses:
            if (probes := probes + len(guesses)) > MAX_PROBES:
                raise AirSimError(f"Too many actors match {pattern!r} to find on this old build")
            hits = self._client.set_segmentation_ids(
                (f"(?=(?:{pattern})$){escape(prefix)}" + (f"[{then}].*" if then else ""), 0)
                for prefix, then in guesses
            )
            confirmed, guesses = itertools.compress(guesses, hits), []
            for prefix, then in confirmed:
                if not then:
                    names.append(prefix)
                elif len(then) == 1:
                    guesses += [(prefix + then, ""), (prefix + then, _NAME_CHARACTERS)]
                else:
                    guesses += [(prefix, then[: len(then) // 2]), (prefix, then[len(then) // 2 :])]
        return sorted(names)

    def _recase(self, name: str) -> str:
        """Patterns ignore case, but pose calls do not. Try the usual ways to write each word."""
        words = [dict.fromkeys((word.title(), word.upper(), word)) for word in name.split("_")]
        spellings = ["_".join(way) for way in itertools.islice(itertools.product(*words), 81)]
        hits = self._client.set_segmentation_ids(((way, 0) for way in spellings), regex=False)
        return next(itertools.compress(spellings, hits), name)


def components_by_actor(components: Iterable[str], actors: Set[str]) -> dict[str, list[str]]:
    """Cosys-AirSim's component names, by the actor that they are named after.

    The form is `[Mesh_0_]Actor[_<index>]`. Actors' own names often end in a number too, but a build
    puts the index on every name or on none, so the reading that fits more of the level is right.
    """

    def owner(name: str) -> str | None:
        endings = (name[found.end() :] for found in re.finditer("^|_", name))
        return next((ending for ending in endings if ending in actors), None)

    names = sorted(components)
    indexed = [owner(name.rpartition("_")[0]) if name[-1:].isdigit() else None for name in names]
    owners = min(list(map(owner, names)), indexed, key=lambda reading: reading.count(None))
    by_actor = defaultdict(list)
    for name, actor in zip(names, owners, strict=True):
        by_actor[actor or name].append(name)
    return dict(by_actor)
