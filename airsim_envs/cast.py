"""The actors that get boxes: those a level comes with, and pools that we spawn or move."""

import itertools
import math
import secrets
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from airsim_envs.client import Client
from airsim_envs.errors import AirSimError
from airsim_envs.inventory import SPAWN_PREFIX, Inventory
from airsim_envs.level import MAX_POOL, Level, TargetPool
from airsim_envs.patterns import matching
from airsim_envs.pose import NedVector, Pose
from airsim_envs.shot import ActorSighting

_PARKED = Pose((0.0, 0.0, 2000.0))  # underground, and above the depth where Unreal deletes actors
_UNKNOWN = Pose((math.nan,) * 3)
_STILL_THERE_M = 2.5  # from an actor's origin to the middle of what is seen of it
_MOVED_M = 0.005


@dataclass(eq=False)
class LabelledActor:
    name: str
    material: str
    label: str
    nose_deg: float = 0.0
    asset: str | None = None  # set if we spawn it
    home: Pose | None = None  # set if we move it: where it waits between frames


def destroy_spawned(client: Client) -> None:
    """By prefix, which also finds those of a run that was killed or never heard its reply."""
    client.destroy(name for name in client.actors() or () if name.startswith(SPAWN_PREFIX))


class LevelCast:
    def __init__(self, client: Client, inventory: Inventory, level: Level) -> None:
        self._client, self._inventory, self._level = client, inventory, level
        labelled = self._by_rules(inventory.find)
        self.static: dict[TargetPool, list[str]] = {}  # matched, but not Movable
        self.pools: list[tuple[TargetPool, list[LabelledActor]]] = []
        for target in level.targets:
            pool = (
                self._to_move(target, target.move, labelled)
                or self._to_spawn(target)
                or self._to_move(target, target.else_move, labelled)
            )
            self.pools.append((target, pool))
        spawned = [actor for _, pool in self.pools for actor in pool if actor.asset]
        if len(spawned) > MAX_POOL:
            raise AirSimError(
                f"`targets` would spawn {len(spawned)} actors; the limit is {MAX_POOL}"
            )
        self.actors = [*labelled.values(), *spawned]
        poses = dict(zip(labelled, client.object_poses(labelled), strict=True))
        self._first_poses = {labelled[name]: pose for name, pose in poses.items()}
        self._wanderers: set[LabelledActor] = set()
        found = (name for name, pose in poses.items() if pose.is_valid)
        # The level's own labelled actors that a camera can be aimed at, from south to north.
        self.landmarks = sorted(found, key=lambda name: poses[name].position_m)
        self._away: dict[LabelledActor, Pose] = {}

    def _by_rules(self, find: Callable[[str], list[str]]) -> dict[str, LabelledActor]:
        labelled: dict[str, LabelledActor] = {}
        for rule in self._level.meshes:
            if rule.label:
                for name in find(rule.pattern):
                    labelled[name] = LabelledActor(name, rule.material, rule.label, rule.nose_deg)
            else:
                for name in matching(rule.pattern, labelled):
                    del labelled[name]
        return labelled

    def admit(self, newcomers: list[str]) -> bool:
        """Label the new meshes that a rule says to. True if there are any to give ids."""
        if newcomers:
            self.actors += self._by_rules(lambda pattern: matching(pattern, newcomers)).values()
        return bool(newcomers)

    def _to_spawn(self, target: TargetPool) -> list[LabelledActor]:
        if self._client.dialect.cosys:  # what it spawns never appears in a mask
            return []
        listed = self._client.assets
        if listed is None:
            listed = frozenset(target.spawn if self._level.trust_assets else ())
        assets = itertools.cycle(asset for asset in target.spawn if asset in listed)
        return [
            LabelledActor("", target.material, target.label, target.nose_deg, asset, _PARKED)
            for asset in itertools.islice(assets, target.count[1])
        ]

    def _to_move(
        self, target: TargetPool, pattern: str | None, labelled: dict[str, LabelledActor]
    ) -> list[LabelledActor]:
        taken = {actor.name for _, pool in self.pools for actor in pool}
        names = self._inventory.find(pattern) if pattern else []
        names = [name for name in names if name not in taken]
        poses = zip(names, self._client.object_poses(names), strict=True)
        homes = {name: pose for name, pose in poses if pose.is_valid}
        # No call reads an actor's mobility, but a Static one refuses even to stay where it is.
        movable = set(itertools.compress(homes, self._client.set_object_poses(homes)))
        if static := [name for name in homes if name not in movable]:
            self.static.setdefault(target, []).extend(static)
        # What `else_move` matches is only a substitute, so it is no target unless we place it.
        for name in names if pattern == target.move else filter(movable.__contains__, names):
            home = homes[name] if name in movable else None
            labelled[name] = LabelledActor(
                name, target.material, target.label, target.nose_deg, home=home
            )
        return [labelled[name] for name in names if name in movable]

    def spawn(self) -> None:
        """Spawn each pool's missing actors: all at first, and again if the simulator restarts."""
        present = set(self._client.actors() or ())
        for target, pool in self.pools:
            for actor in pool:
                if actor.asset and actor.name not in present:
                    # Unreal may crash on a name it destroyed lately, or one that ends in a number.
                    fresh = "".join(secrets.choice(string.ascii_lowercase) for _ in range(10))
                    actor.name = self._client.spawn(
                        SPAWN_PREFIX + fresh,
                        actor.asset,
                        _PARKED,
                        target.scale,
                        trust=self._level.trust_assets,
                    )

    def place(self, poses: Mapping[LabelledActor, Pose]) -> None:
        self._away.update(poses)
        self._client.set_object_poses({actor.name: pose for actor, pose in poses.items()})

    def send_home(self) -> None:
        self._client.set_object_poses(
            {actor.name: actor.home for actor in self._away if actor.home}
        )
        self._away.clear()

    def sight(self, seen_at_m: Mapping[LabelledActor, NedVector]) -> list[ActorSighting]:
        """The pose of each actor in view. A call takes a tick, so those at rest are not asked."""
        poses = {a: self._away.get(a) or self._first_poses.get(a, _UNKNOWN) for a in seen_at_m}
        asked = [
            actor
            for actor, pose in poses.items()
            if actor in self._wanderers
            or (pose.is_valid and _apart_m(pose.position_m, seen_at_m[actor]) > _STILL_THERE_M)
        ]
        now = dict(zip(asked, self._client.object_poses(a.name for a in asked), strict=True))
        strayed = [actor for actor in asked if not now[actor].is_near(poses[actor])]
        self._wanderers.update(strayed)
        later = self._client.object_poses(actor.name for actor in strayed)
        moving = {
            actor
            for actor, pose in zip(strayed, later, strict=True)
            if _apart_m(pose.position_m, now[actor].position_m) > _MOVED_M
        }
        return [
            ActorSighting(pose.then(Pose.facing((0, 0, 0), actor.nose_deg)), actor in moving)
            if pose.is_valid
            # The server has no pose for what the level spawns as it runs, which is its traffic.
            else ActorSighting(None, actor not in self._first_poses)
            for actor, pose in (poses | now).items()
        ]


def _apart_m(first: NedVector, second: NedVector) -> float:
    """Over the ground."""
    return math.dist(first[:2], second[:2])
