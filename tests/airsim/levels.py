"""Worlds for the stand-in, drawn by the embedded renderer."""

import math
from collections import Counter
from dataclasses import replace
from functools import cache, lru_cache, partial
from unittest import mock

import numpy as np
from synth.render.embedded import SceneRenderer

from synth.config.environments import load_config
from synth.render import shadows
from synth.world.assets.catalogue import asset
from synth.world.build import build_scene
from synth.world.mesh import MeshBuilder
from synth.world.scene import INSTANCE, MARK, Terrain, Viewpoint, posed
from synth.world.surfaces import draw_surfaces
from tests.airsim.standin import Actor

FOG = 7
GROUND = "terrain"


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
def mesh(name):
    builder = MeshBuilder()
    if name in ("Cube", "1M_Cube_Chamfer"):
        builder.box((0, 0, 0), (1, 1, 1), "painted_metal")
    elif name == "Cylinder":
        builder.tube((0, 0, -0.5), (0, 0, 0.5), 0.5, "plastic", sides=8, capped=True)
    elif name == "slab":
        builder.box((0, 0, 0), (1, 1, 0.04), "asphalt")
    else:
        return asset(name, 0)
    return builder.build()


@lru_cache
def _config(size_px):
    overrides = {"time": "day", "climate.weather": "clear", "climate.latitude_deg": 40}
    return load_config("city", overrides | {"size": size_px, "samples": 1})


@cache
def _template():
    return build_scene(_config((32, 32)), 0, 0)


class EmbeddedWorld:
    """Each actor is an instance of a scene. The one whose asset is GROUND is its terrain."""

    assets = ("Cube", "1M_Cube_Chamfer", "Cylinder")

    def __init__(self, actors, ground="grass", hills_m=0.0):
        self.actors, self.ground, self.hills_m = actors, ground, hills_m
        self._drawn = {}

    def terrain(self):
        wave = 1 - np.cos(np.linspace(0, 16 * np.pi, 81 if self.hills_m else 2))
        return Terrain(1000.0, self.hills_m / 4 * (wave + wave[:, None]))

    def scene(self, actors, sun, weather):
        """`actors` are those on the terrain."""
        materials, terrain = _config((32, 32)).materials, self.terrain()
        assets = list(dict.fromkeys(actor.asset for actor in actors))
        instances = np.zeros(len(actors), INSTANCE)
        instances["cycle_steps"] = 1
        for row, actor in zip(instances, actors, strict=True):
            north_m, east_m, down_m = actor.pose[:3]
            row["mesh"], row["scale"] = assets.index(actor.asset), actor.scale
            row["position_m"], row["flies_in_shot"] = (east_m, north_m, -down_m), 0  # absolute z
            row["turn_rad"] = np.radians(angles_deg(actor.pose))
        # An asset looks the same wherever it is, so that a picture depends on the poses alone.
        names = [self.ground, *(part.material for name in assets for part in mesh(name).parts)]
        every = draw_surfaces(materials, np.arange(len(materials)), np.random.default_rng(0))
        rows = every.rows[[list(materials).index(name) for name in names]]
        starts = np.cumsum([1, *(len(mesh(name).parts) for name in assets)])
        return replace(
            _template(),
            conditions=conditions_at(sun, weather),
            terrain=terrain,
            ground=np.zeros((2, 2), np.uint8),
            meshes=tuple(map(mesh, assets)),
            instances=instances,
            surfaces=replace(every, rows=rows),
            first_surface=starts[instances["mesh"]].astype(np.int32),
            heat_marks=np.zeros(0, MARK),
            lamp_pools=np.zeros(0, MARK),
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
        rgb, instance_at, depth_m = draw(scene, pose, fov_deg, size_px)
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
        self.actors = {
            f"{names[instance['class_id']]}_{n}": Actor("mesh", pose_of(instance))
            for n, instance in enumerate(posed(scene.instances, scene.terrain, 0.0))
        }
        self.actors["Ground"] = Actor(GROUND)
        self._draw = lru_cache(partial(draw, scene))

    def render(self, actors, pose, fov_deg, size_px, sun, weather):
        rgb, instance_at, depth_m = self._draw(pose, fov_deg, size_px)
        return rgb, np.where(np.isinf(depth_m), -1, instance_at % len(self.actors)), depth_m


class TouringWorld:
    """Shows one view after another of the embedded back end's scenes, as a real level would.

    Each thing that is not a target belongs to an actor named after its main material, and so does
    each kind of ground. Targets are played by a fixed company of actors. No part has an id.
    """

    assets = ()
    _COMPANY = 700  # of each class

    def __init__(self, config):
        self._config, self._materials = config, list(config.materials)
        self.actors = {f"Scenery_{name}": Actor("mesh") for name in self._materials}
        for label in config.classes:
            names = (f"{label.title()}_{n}" for n in range(self._COMPANY))
            self.actors |= dict.fromkeys(names, Actor("mesh", at(0, 0, 1000)))
        self._number = {name: number for number, name in enumerate(self.actors)}

    def description(self):
        """The `airsim` section that its user would write."""
        rules = [{"pattern": f"scenery_{name}", "material": name} for name in self._materials]
        for label in self._config.classes:
            material = {"person": "shirt", "animal": "fur"}.get(label, "car_body")
            material = "painted_metal" if label in ("bicycle", "boat") else material
            rules.append({"pattern": rf"{label}_\d+", "material": material, "label": label})
        return {"meshes": rules, "area": {"north_m": 100, "east_m": 100}}

    def show(self, scene):
        self.scene, self._pictures, self._view = scene, {}, None
        self._main_material = np.array([self._main_material_of(mesh) for mesh in scene.meshes])

    def _main_material_of(self, mesh):
        corners = mesh.corners[..., :3]
        sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        names = [part.material for part in mesh.parts]
        main = names[np.bincount(mesh.part, np.linalg.norm(sides, axis=1)).argmax()]
        return self._materials.index("wall" if "wall" in names else main)

    def render(self, actors, pose, fov_deg, size_px, sun, weather):
        if self._view != (pose, fov_deg, size_px):
            self._view, self._pictures = (pose, fov_deg, size_px), {}
        # Like a simulator that was started at this scene's latitude.
        latitude_deg = math.copysign(1, sun.latitude_deg) * self.scene.conditions.latitude_deg
        light = sun._replace(latitude_deg=latitude_deg), weather.get(FOG, 0)
        if light not in self._pictures:
            scene = replace(self.scene, conditions=conditions_at(*light))
            rgb, instance_at, depth_m = draw(scene, pose, fov_deg, size_px)
            if not self._pictures:
                self._actor_at, self._depth_m = self._cast(instance_at, depth_m), depth_m
            self._pictures[light] = rgb
        return self._pictures[light], self._actor_at, self._depth_m

    def _cast(self, instance_at, depth_m):
        """The actor at each pixel. This also fills `placed` with the targets' actors."""
        scene, (pose, fov_deg, (width, height)) = self.scene, self._view
        view = viewpoint_of(pose, fov_deg)
        y, x = (np.mgrid[:height, :width].T + 0.5 - (height / 2, width / 2)).T / view.focal_px(
            width
        )
        rays = np.dstack([x, y, np.ones_like(x)]) @ view.axes[:, :2]
        points_m, tile_m = (
            view.position_m[:2] + rays * depth_m.clip(0, 1e4)[..., None],
            scene.terrain.size_m,
        )
        column, row = (points_m / tile_m % 1 * len(scene.ground)).astype(int).T
        actor_at = scene.surfaces.rows["material"][scene.ground[row.T, column.T]]
        instances = posed(scene.instances, scene.terrain, 0.0)
        actor_at = np.where(
            instance_at < 0, actor_at, self._main_material[instances["mesh"]][instance_at]
        )
        is_target = np.append(instances["class_id"] >= 0, False)[instance_at]
        # The world repeats, and each copy of a target is an actor of its own.
        shown = instance_at[is_target]
        tiles = np.round((points_m[is_target] - instances["position_m"][shown, :2]) / tile_m)
        copies, copy_at = np.unique(np.column_stack([shown, tiles]), axis=0, return_inverse=True)
        self.placed, counts = {}, Counter()
        for number, *tile in copies:
            instance = instances[int(number)]
            label = self._config.classes[instance["class_id"]]
            counts[label] += 1
            pose = pose_of(instance, np.append(tile, 0) * tile_m)
            step_m = tuple(instance["velocity_m_s"][1::-1] / 600)
            self.placed[f"{label.title()}_{counts[label]}"] = Actor(
                "mesh", pose, metres_a_tick=step_m
            )
        numbers = np.array([self._number[name] for name in self.placed], int)
        actor_at[is_target] = numbers[copy_at.ravel()]
        return np.where(np.isinf(depth_m), -1, actor_at)


def pose_of(instance, shift_m=0.0):
    east_m, north_m, up_m = instance["position_m"] + shift_m
    return at(north_m, east_m, -up_m, 90 - math.degrees(instance["turn_rad"][0]))


def viewpoint_of(pose, fov_deg):
    return Viewpoint((pose[1], pose[0], -pose[2]), *angles_deg(pose), fov_deg, -pose[2])


def draw(scene, pose, fov_deg, size_px):
    """The picture, the instance at each pixel (-1 for none) and depth."""
    instances = scene.instances.copy()
    instances["class_id"] = np.arange(len(instances))  # so that the object map names every one
    with mock.patch.object(shadows, "EXPOSURE_TEXELS", 32):  # quick; it only shades the ground
        renderer = SceneRenderer(replace(scene, instances=instances), _config(size_px))
    buffers = renderer.render(viewpoint_of(pose, fov_deg))
    instance_at = np.append(-1, buffers.objects.class_id)[buffers.object_map]
    return photo(buffers.rgb), instance_at, buffers.depth_m


def conditions_at(sun, fog):
    visibility_m = 100 / fog if fog else 20_000
    return replace(_template().conditions, visibility_m=visibility_m, **sun._asdict())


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
        actors[f"Person_{n}"] = Actor("walk_shirt", at(9, 3 * n), movable=True)
    return EmbeddedWorld(actors, hills_m=hills_m)


def savannah():
    """Named like the Africa level."""
    actors = {
        "Base_Terrain": Actor(GROUND),
        "Water_Plane_2": Actor("slab", at(12, 0), (30.0, 8.0, 1.0)),
        "InstancedFoliageActor_0": Actor("broadleaf", at(-9, 9)),
        "Poacher_1": Actor("walk_shirt", at(-4, 0), (2.0, 2.0, 2.0)),
        "Truck": Actor("truck", at(-8, -8)),
    }
    animals = ["Elephant_1", "Elephant_12", "Zebra_2", "Crocodile", "Rhinoceros_C_0", "Hippo_3"]
    for n, name in enumerate(animals):
        actors[f"ANIM_{name}"] = Actor("animal", at(3, 4 * n - 10), (2.5, 2.5, 2.5))
    return EmbeddedWorld(actors, "dry_grass")
