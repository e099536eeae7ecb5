"""Worlds for the stand-in, drawn by the embedded renderer."""

import math
from dataclasses import replace
from functools import cache, lru_cache, partial
from unittest import mock

import numpy as np

from synth.config.environments import load_config
from synth.config.vocabulary import vocabulary
from synth.render import renderer, shelter
from synth.render.pinhole import Pinhole
from synth.world.assets import catalogue
from synth.world.climate import draw_conditions
from synth.world.ground import Ground
from synth.world.scene import INSTANCE, LANE, MARK, Cast, Scene
from synth.world.solids import MeshBuilder
from synth.world.surfaces import draw_surfaces
from synth.world.viewpoint import Viewpoint, focal_px
from tests.airsim.standin import Actor

FOG = 7
GROUND = "terrain"
_OPEN_SKY = {}  # the shelter maps of the small worlds, which shade nothing


def angles_deg(pose):
    """Yaw, pitch and roll in the embedded renderer's terms, from a north-east-down quaternion."""
    w, x, y, z = np.array(pose[3:]) / np.linalg.norm(pose[3:])
    sine = 2 * (w * y - z * x)
    yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    if sine < -1 + 1e-12:  # straight down, where yaw and roll are one turn
        yaw, roll = 2 * math.atan2(z, w), 0.0
    pitch = math.asin(min(max(sine, -1), 1))
    return 90 - math.degrees(yaw), -math.degrees(pitch), math.degrees(roll)


def at(north_m, east_m, down_m=0.0, yaw_deg=0.0):
    half = math.radians(yaw_deg) / 2
    pose = (north_m, east_m, down_m, math.cos(half), 0, 0, math.sin(half))
    return tuple(np.float32(pose).tolist())


@cache
def asset(name):
    builder = MeshBuilder()
    if name in ("Cube", "1M_Cube_Chamfer"):
        builder.box((0, 0, 0), (1, 1, 1), "painted_metal")
    elif name == "Cylinder":
        builder.tube((0, 0, -0.5), (0, 0, 0.5), 0.5, "plastic", sides=8, capped=True)
    elif name == "slab":
        builder.box((0, 0, 0), (1, 1, 0.04), "asphalt")
    else:
        traits = {"person": {"pose": "walk", "coat": False}, "sheep": {"pose": "stand"}}
        return catalogue.asset(vocabulary().kinds[name], 0, **traits.get(name, {}))
    return catalogue.Asset.rigid(name, None, builder.build())


@cache
def _config():
    return load_config("city", {"time": "day", "climate.weather": "clear", "samples": 1})


@cache
def _surfaces():
    """One of each material, so that a picture depends on the poses alone."""
    materials = _config().materials
    return draw_surfaces(materials, np.arange(len(materials)), np.random.default_rng(0))


def _wearing(names):
    rows = _surfaces().rows[[list(_config().materials).index(name) for name in names]]
    return replace(_surfaces(), rows=rows)


class EmbeddedWorld:
    """Each actor is an instance of a scene. The one whose asset is GROUND is its terrain."""

    assets = ("Cube", "1M_Cube_Chamfer", "Cylinder")

    def __init__(self, actors, ground="grass", hills_m=0.0):
        self.actors, self.ground, self.hills_m = actors, ground, hills_m
        self._drawn = {}

    def terrain(self):
        wave = 1 - np.cos(np.arange(80 if self.hills_m else 1) * np.pi / 5)
        return Ground(1000.0, self.hills_m / 4 * (wave + wave[:, None]))

    def scene(self, actors, sun, weather):
        """`actors` are those on the terrain."""
        names = list(dict.fromkeys(actor.asset for actor in actors))
        assets, instances = tuple(map(asset, names)), np.zeros(len(actors), INSTANCE)
        for row, actor in zip(instances, actors, strict=True):
            row["asset"], row["scale"] = names.index(actor.asset), actor.scale
            row["y_m"], row["x_m"], row["height_m"] = np.multiply(actor.pose[:3], (1, 1, -1))
            row["yaw"], row["pitch"], row["roll"] = np.radians(angles_deg(actor.pose))
        worn = _wearing(part.material for shape in assets for part in shape.mesh.parts)
        starts = np.cumsum([0, *(len(shape.mesh.parts) for shape in assets)], dtype=np.int32)
        cast = Cast(assets, instances, worn, starts[instances["asset"]], grounded=False)
        ground = self.terrain(), _wearing([self.ground])
        return Scene(
            conditions_at(sun, weather), *ground, cast, np.zeros(0, MARK), np.zeros(0, LANE)
        )

    def render(self, actors, pose, fov_deg, size_px, sun, weather):
        key = (tuple(actors.values()), pose, fov_deg, size_px, sun, weather.get(FOG, 0))
        if key not in self._drawn:
            if len(self._drawn) > 64:
                self._drawn.clear()
            self._drawn[key] = self._render(*key)
        return self._drawn[key]

    def _render(self, actors, pose, fov_deg, size_px, sun, fog):
        standing = [number for number, actor in enumerate(actors) if actor.asset != GROUND]
        scene = self.scene([actors[number] for number in standing], sun, fog)
        rgb, instance_at, depth_m, _ = draw(scene, _OPEN_SKY, pose, fov_deg, size_px)
        terrain = next((n for n, actor in enumerate(actors) if actor.asset == GROUND), -1)
        return (
            rgb,
            np.where(np.isinf(depth_m), -1, np.array([*standing, terrain])[instance_at]),
            depth_m,
        )


class SceneWorld:
    """A whole scene of the embedded back end, with an actor for each instance. Nothing moves."""

    assets = ()

    def __init__(self, scene, classes):
        self.scene = scene
        names = [*(name.title() for name in classes), "Prop"]
        instances = zip(
            scene.cast.instances["class_id"], *scene.cast.at(0, scene.ground), strict=True
        )
        self.actors = {
            f"{names[class_id]}_{n}": Actor("mesh", pose_of(position_m, yaw))
            for n, (class_id, position_m, yaw) in enumerate(instances)
        }
        self.actors["Ground"] = Actor(GROUND)
        self._draw = lru_cache(partial(draw, scene, {}))

    def render(self, actors, pose, fov_deg, size_px, sun, weather):
        rgb, instance_at, depth_m, _ = self._draw(pose, fov_deg, size_px)
        return rgb, np.where(np.isinf(depth_m), -1, instance_at % len(self.actors)), depth_m


def pose_of(position_m, yaw):
    east_m, north_m, up_m = position_m
    return at(north_m, east_m, -up_m, 90 - math.degrees(yaw))


def eye_of(pose, fov_deg, size_px):
    view = Viewpoint((pose[1], pose[0], -pose[2]), *angles_deg(pose), fov_deg, -pose[2])
    axes = tuple(map(tuple, view.axes.tolist()))
    return Pinhole(view.position_m, axes, size_px, (focal_px(fov_deg, size_px[0]),) * 2)


def draw(scene, kept, pose, fov_deg, size_px):
    """The picture, the instance at each pixel (-1 for none), depth, and which copy of it that is.

    `kept` holds the scene's shelter maps between calls, since they take longer than a picture.
    """

    def sheltering(geometry, placed, *more):
        return shelter.shelter_map(geometry, placed[: 0 if kept is _OPEN_SKY else None], *more)

    instances = scene.cast.instances.copy()
    instances["class_id"] = 0  # so that the object map names every one
    scene = replace(scene, cast=replace(scene.cast, instances=instances))
    with mock.patch.multiple(
        renderer,
        shelter_map=partial(_once, kept, "shelter", sheltering),
        marks_map=partial(_once, kept, "marks", shelter.marks_map),
    ):
        drawer = renderer.SceneRenderer(scene, _config())
    buffers, instance, tiles = drawer.render(eye_of(pose, fov_deg, size_px), ["rgb"])
    tile_at = np.vstack([(0, 0), tiles])[buffers.object_map]
    return photo(buffers.rgb), np.append(-1, instance)[buffers.object_map], buffers.depth_m, tile_at


def _once(kept, key, make, *arguments):
    if key not in kept:
        kept[key] = make(*arguments)
    return kept[key]


def conditions_at(sun, fog):
    visibility_m = 100 / fog if fog else 20_000
    usual = draw_conditions(_config(), np.random.default_rng(0), night=False)
    return replace(usual, visibility_m=visibility_m, **sun._asdict())


def sun_of(clock):
    """East, north and up."""
    return conditions_at(clock, 0).sun


def photo(linear):
    """Fixed exposure, with a night that is dim but not black."""
    gain = max(1.2, 0.004 / linear.mean())
    return (255 * np.clip(gain * linear, 0, 1) ** (1 / 2.2)).astype(np.uint8)


def blocks():
    """Named like AirSim's Blocks."""
    cubes = {
        f"TemplateCube_Rounded_{n}": Actor("Cube", at(north_m, east_m, -3), (8.0, 8.0, 6.0))
        for n, (north_m, east_m) in enumerate([(20, 20), (-20, 15), (10, -25), (-25, -20)])
    }
    actors = {
        "Ground": Actor(GROUND),
        "OrangeBall": Actor("rock", at(5, 5), (2.0, 2.0, 2.0), movable=True),
        "Cone_5": Actor("Cylinder", at(-5, 5), (1.0, 1.0, 2.0), movable=True),
        "Statue_1": Actor("Cylinder", at(0, -8), (1.0, 1.0, 4.0)),
        "PlayerStart": Actor(None),
    }
    return EmbeddedWorld(actors | cubes, "concrete")


def village(cars=6, hills_m=0.0):
    """A road with parked cars, houses, trees, and people who can be moved."""
    actors = {
        "Landscape_0": Actor(GROUND, landscape=True),
        "Road_1": Actor("slab", at(0, 0), (120.0, 14.0, 1.0)),
        "Car_Porch_2": Actor("house", at(-16, -24)),
        "House_3": Actor("house", at(18, 10, 0, 20)),
    }
    for n in range(cars):
        actors[f"Car_{n}"] = Actor("car", at(n // 24 * 5.5 - 3, n % 24 * 2.6 - 8, -0.02))
    for n in range(5):
        actors[f"Tree_{n}"] = Actor("broadleaf", at(-13 + 26 * (n == 0), -12 + 9 * n))
        actors[f"Person_{n}"] = Actor("person", at(9, 3 * n), movable=True)
    return EmbeddedWorld(actors, hills_m=hills_m)


def savannah():
    """Named like the Africa level."""
    actors = {
        "Base_Terrain": Actor(GROUND),
        "Water_Plane_2": Actor("slab", at(12, 0), (30.0, 8.0, 1.0)),
        "InstancedFoliageActor_0": Actor("broadleaf", at(-9, 9)),
        "Poacher_1": Actor("person", at(-4, 0), (2.0, 2.0, 2.0)),
        "Truck": Actor("truck", at(-8, -8)),
    }
    animals = ["Elephant_1", "Elephant_12", "Zebra_2", "Crocodile", "Rhinoceros_C_0", "Hippo_3"]
    for n, name in enumerate(animals):
        actors[f"ANIM_{name}"] = Actor("sheep", at(3, 4 * n - 10), (2.5, 2.5, 2.5))
    return EmbeddedWorld(actors, "dry_grass")
