"""Every procedural asset by name. A variant is the same mesh in every run."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from synth.core.seeding import generator
from synth.world.assets import buildings, flyers, people, plants, props, vehicles
from synth.world.mesh import Mesh

CYCLE_STEPS = 8  # meshes in a stride or a wing beat
_POSES = {
    "walk": 50,
    "stand": 30,
    "run": 20,
    "play": 50,
    "sit": 10,
    "crouch": 10,
    "ride": 10,
    "lie": 10,
}


class Kind(NamedTuple):
    make: Callable[..., Mesh]
    variants: int  # in all; a multiple of 5 for targets, whose every fifth is kept for val
    per_scene: int
    label: str | None = None
    cycles: bool = False  # `make` takes a phase


KINDS: dict[str, Kind] = {
    "car": Kind(vehicles.car, 100, 20, "car"),
    "van": Kind(vehicles.van, 15, 3, "van"),
    "truck": Kind(vehicles.truck, 20, 3, "truck"),
    "bus": Kind(vehicles.bus, 10, 2, "bus"),
    "bicycle": Kind(vehicles.bicycle, 10, 3, "bicycle"),
    "scooter": Kind(vehicles.scooter, 16, 6),
    "bird": Kind(flyers.bird, 100, 12, "bird", cycles=True),
    "drone": Kind(flyers.drone, 50, 8, "drone"),
    "animal": Kind(people.animal, 6, 3),
    "broadleaf": Kind(partial(plants.broadleaf, material="foliage"), 12, 4),
    "autumn_tree": Kind(partial(plants.broadleaf, material="autumn_foliage"), 6, 3),
    "conifer": Kind(plants.conifer, 6, 2),
    "bare_tree": Kind(plants.bare_tree, 14, 4),
    "bush": Kind(plants.bush, 10, 4),
    "hedge": Kind(plants.hedge, 3, 2),
    "office": Kind(buildings.office, 60, 8),
    "house": Kind(buildings.house, 20, 5),
    "barn": Kind(buildings.barn, 8, 3),
    "kerb": Kind(partial(props.block, material="kerb"), 1, 1),
    "wall": Kind(partial(props.block, material="trim"), 1, 1),
}
KINDS |= {
    make.__name__: Kind(make, variants, per_scene)
    for variants, per_scene, makers in (
        (80, 20, [props.heap]),
        (40, 10, [props.cabinet, props.shed]),
        (
            40,
            8,
            [
                props.post,
                props.floodlight,
                props.street_lamp,
                props.garden_lamp,
                props.sign,
                props.bollard,
                props.fence,
            ],
        ),
        (8, 3, [props.rock, props.log, props.tower, props.bench]),
        (5, 1, [props.basket, props.goal, props.bale]),
    )
    for make in makers
}
KINDS |= {
    f"{pose}_{clothes}": Kind(
        partial(people.person, pose=pose, dressed_warmly=clothes == "coat"),
        variants,
        variants // 5,
        "person",
        cycles=pose in ("walk", "run"),
    )
    for pose, variants in _POSES.items()
    for clothes in ("coat", "shirt")
}


def variants_for(name: str, split: str) -> list[int]:
    """Train and val never share a target's shape."""
    kind = KINDS[name]
    return [v for v in range(kind.variants) if not kind.label or (v % 5 == 4) == (split == "val")]


@cache
def asset(name: str, variant: int, step: int = 0) -> Mesh:
    rng, make = generator(0, variant, name), KINDS[name].make
    return make(rng, phase=step / CYCLE_STEPS) if step else make(rng)
