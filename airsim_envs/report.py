"""How well a description fits the running level, and a first description of an unknown one."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from airsim_envs.dialect import ImageType
from airsim_envs.level import MAX_RULE_CHARS, MAX_RULES, MeshRule
from airsim_envs.patterns import escape, matching
from airsim_envs.session import Session

# A word in an actor's name -> material and class. The last word of a name that is listed decides,
# so Car_Porch is a building and Police_Car a car.
_GUESSES: dict[tuple[str, str | None], str] = {
    ("asphalt", None): "road street asphalt highway lane parking",
    ("concrete", None): "sidewalk pavement curb kerb path driveway concrete floor bridge",
    ("soil", None): "terrain ground dirt soil sand mud",
    ("grass", None): "landscape grass lawn field",
    ("rock", None): "rock stone cliff boulder mountain",
    ("water", None): "water lake river pool ocean sea pond",
    ("foliage", None): "tree foliage birch oak fir pine palm leaves",
    ("shrub", None): "bush shrub hedge plant",
    ("wall", None): "building house wall porch garage shed tower cube",
    ("roof_tile", None): "roof",
    ("window", None): "window glass",
    ("wood", None): "fence bench table chair",
    ("painted_metal", None): "sign pole lamp light hydrant bin door",
    ("shirt", "person"): "person human pedestrian poacher character mannequin man woman",
    ("car_body", "car"): "car sedan suv hatchback taxi vehicle",
    ("car_body", "van"): "van",
    ("car_body", "truck"): "truck lorry",
    ("car_body", "bus"): "bus",
    ("painted_metal", "bicycle"): "bicycle bike",
    ("boat_hull", "boat"): "boat ship yacht canoe kayak dinghy ferry",
    ("fur", "animal"): "animal deer cow cattle sheep goat horse pig boar dog fox wolf bear raccoon "
    "antelope buffalo elephant giraffe hippo lion rhino rhinoceros zebra",
}
_BY_WORD = {word: guess for guess, words in _GUESSES.items() for word in words.split()}


@dataclass(frozen=True)
class LevelReport:
    dialect: str
    sizes_px: dict[str, tuple[int, int]]
    meshes: int | None  # None if the server cannot list them
    idle_patterns: list[str]  # match nothing
    unmatched_meshes: dict[str, int]  # by name less its number; these get the default material
    labelled: dict[str, int]  # actors by class, pools included
    empty_pools: list[str]  # classes of targets with nothing to spawn or move
    static_actors: list[str]  # that a target should move, but which are not Movable
    has_normals: bool
    night_over_day: float | None
    night_is_darker: bool


def families(names: Iterable[str]) -> dict[str, int]:
    """Count names that differ only in the number at the end, commonest first."""
    return dict(Counter(re.sub(r"[\d_]+$", "", name) or name for name in names).most_common())


def inspect_level(session: Session) -> LevelReport:
    session.survey()
    inventory, level = session.inventory, session.level
    unmatched = set(inventory.meshes) - {actor.name for actor in session.cast.actors}
    idle = []
    for rule in level.meshes:
        unmatched.difference_update(matching(rule.pattern, inventory.meshes))
        if not inventory.matches_any(rule.pattern):
            idle.append(rule.pattern)
    return LevelReport(
        dialect=session.client.dialect.name,
        sizes_px={kind.name.lower(): size for kind, size in session.sizes_px.items()},
        meshes=len(inventory.meshes) if inventory.is_complete else None,
        idle_patterns=idle,
        unmatched_meshes=families(sorted(unmatched)),
        labelled=dict(Counter(actor.label for actor in session.cast.actors)),
        empty_pools=[target.label for target, pool in session.cast.pools if not pool],
        static_actors=[name for names in session.cast.static.values() for name in names],
        has_normals=ImageType.NORMALS in session.camera.image_types,
        night_over_day=session.lighting.night_over_day,
        night_is_darker=session.lighting.has_night,
    )


def guess_rules(meshes: Iterable[str]) -> tuple[list[MeshRule], list[str]]:
    """Rules guessed from the words in actors' names, and the families left without one."""
    patterns: dict[tuple[str, str | None], list[str]] = {guess: [] for guess in _GUESSES}
    unknown = []
    for family in sorted(families(meshes)):
        words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", family)]
        known = [_BY_WORD.get(word) or _BY_WORD.get(word.removesuffix("s")) for word in words]
        if not (guess := next(filter(None, reversed(known)), None)):
            unknown.append(family)
        elif (rows := patterns[guess]) and len(rows[-1] + escape(family)) < MAX_RULE_CHARS // 2:
            rows[-1] += f"|{escape(family)}"
        else:
            rows.append(escape(family))
    rules = [
        MeshRule(pattern=rf"({row})[\d_]*", material=material, label=label)
        for (material, label), rows in patterns.items()
        for row in rows
    ]
    return rules[-MAX_RULES:], unknown
