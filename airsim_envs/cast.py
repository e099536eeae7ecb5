"""The actors that get boxes: those a level comes with, and pools that we spawn or move."""

import itertools
import secrets
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from airsim_envs.client import Client
from airsim_envs.errors import AirSimError
from airsim_envs.inventory import SPAWN_PREFIX, Inventory
from airsim_envs.level import MAX_POOL, Level, TargetPool
from airsim_envs.patterns import matching
from airsim_envs.pose import Pose

_PARKED = Pose((0.0, 0.0, 2000.0))  # underground, and above the depth where Unreal deletes actors


@dataclass(eq=False)
class LabelledActor:
    name: str
    material: str
    label: str
    asset: str | None = None  # set if we spawn it
    home: Pose | None = None  # set if we move it: where it waits between frames


def destroy_spawned(client: Client) -> None:
    """By prefix, which also finds those of a run that was killed or never heard its reply."""
    client.destroy(name for name in client.actors() or () if name.startswith(SPAWN_PREFIX))


class Cast:
    def __init__(self, client: Client, inventory: Inventory, level: Level) -> None:
        self._client, self._inventory, self._level = client, inventory, level
        labelled = self._by_rules(inventory.find)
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
        found = (name for name, pose in poses.items() if pose.is_valid)
        # The level's own labelled actors that a camera can be aimed at, from south to north.
        self.landmarks = sorted(found, key=lambda name: poses[name].position_m)
        self._away: set[LabelledActor] = set()

    def _by_rules(self, find: Callable[[str], list[str]]) -> dict[str, LabelledActor]:
        labelled: dict[str, LabelledActor] = {}
        for rule in self._level.meshes:
            if rule.label:
                for name in find(rule.pattern):
                    labelled[name] = LabelledActor(name, rule.material, rule.label)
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
            LabelledActor("", target.material, target.label, asset, _PARKED)
            for asset in itertools.islice(assets, target.count[1])
        ]

    def _to_move(
        self, target: TargetPool, pattern: str | None, labelled: dict[str, LabelledActor]
    ) -> list[LabelledActor]:
        taken = {actor.name for _, pool in self.pools for actor in pool}
        names = self._inventory.find(pattern) if pattern else []
        names = [name for name in names if name not in taken]
        for name, home in zip(names, self._client.object_poses(names), strict=True):
            home_if_found = home if home.is_valid else None
            labelled[name] = LabelledActor(name, target.material, target.label, home=home_if_found)
        return [labelled[name] for name in names if labelled[name].home]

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
