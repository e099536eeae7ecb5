"""(config, seed, scene number) -> Scene."""

import numpy as np
from numpy.random import Generator

from synth.config.render import RenderConfig
from synth.core.seeding import generator
from synth.world.climate import draw_conditions
from synth.world.flight import add_flyers
from synth.world.layouts import lay_out
from synth.world.mesh import Part
from synth.world.scene import INSTANCE, MARK, Scene, Terrain
from synth.world.schedule import split_of, wants_night
from synth.world.site import Site
from synth.world.surfaces import Surfaces, draw_surfaces
from synth.world.viewpoints import draw_viewpoints

_TERRAIN_CELLS = 40


def _terrain(config: RenderConfig, rng: Generator) -> Terrain:
    relief_m = rng.uniform(*config.world.relief_m)
    if not relief_m:
        return Terrain(config.world.size_m, np.zeros((2, 2)))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_TERRAIN_CELLS, 1 / _TERRAIN_CELLS)] * 2))
    white = np.fft.fft2(rng.normal(size=frequency.shape))
    hills = np.fft.ifft2(white / (1 + frequency**2) ** 1.6).real
    heights_m = (hills - hills.min()) / np.ptp(hills) * relief_m
    return Terrain(config.world.size_m, np.pad(heights_m, (0, 1), "wrap"))


def _lean_with_slope(instances: np.ndarray, terrain: Terrain, tops: np.ndarray) -> None:
    """Long, low things lie along the ground; trees, people and buildings stay upright."""
    lying = np.flatnonzero((tops[:, 0] > 0.7 * tops[:, 1]) & (tops[:, 1] < 4))
    (x_m, y_m, _), yaw = instances["position_m"][lying].T, instances["turn_rad"][lying, 0]
    for axis, heading in ((1, yaw + np.pi), (2, yaw + np.pi / 2)):
        dx, dy = np.cos(heading), np.sin(heading)
        rise_m = terrain.height_m(x_m + dx, y_m + dy) - terrain.height_m(x_m - dx, y_m - dy)
        instances["turn_rad"][lying, axis] += np.arctan(rise_m / 2)


def _surfaces(site: Site, instances: np.ndarray, rng: Generator) -> tuple[Surfaces, np.ndarray]:
    """The ground's surfaces, then one for each part of each instance."""
    materials = site.config.materials
    index = {name: row for row, name in enumerate(materials)}
    ground = [Part(name) for name in site.ground_materials]
    parts = [*ground, *(part for mesh in site.meshes for part in mesh.parts)]
    part_counts = np.array([len(mesh.parts) for mesh in site.meshes], int)
    counts = np.concatenate([np.ones(len(ground), int), part_counts[instances["mesh"]]])
    mesh_starts = len(ground) + part_counts.cumsum() - part_counts
    starts = np.concatenate([np.arange(len(ground)), mesh_starts[instances["mesh"]]])
    owner, first = np.arange(len(counts)).repeat(counts), counts.cumsum() - counts
    part = np.arange(len(owner)) + (starts - first)[owner]
    engine, heated, lit = (
        np.concatenate([rng.random(len(ground)) ** 3, instances[key]])[owner]
        for key in ("engine", "heated", "lit")
    )
    material = np.array([index[p.material] for p in parts])[part]
    surfaces = draw_surfaces(materials, material, rng, owner, engine, heated, lit)
    surfaces.rows["offset_k"] += np.append(np.zeros(len(ground)), instances["soak_k"])[owner]
    given = np.array([p.colour or (np.nan,) * 3 for p in parts])[part]
    np.copyto(surfaces.rows["colour"], given, where=~np.isnan(given))
    return surfaces, first[len(ground) :].astype(np.int32)


def finish_scene(site: Site, terrain: Terrain, seed: int, number: int) -> Scene:
    """Add the cameras, what flies in front of them, and the surfaces."""
    config = site.config
    standing = np.array(site.instances, INSTANCE)
    extents = np.array([np.abs(mesh.bounds).max(0) for mesh in site.meshes]).reshape(-1, 3)
    extents = extents[standing["mesh"]] * standing["scale"]
    tops = np.column_stack([np.hypot(extents[:, 0], extents[:, 1]), extents[:, 2]])
    _lean_with_slope(standing, terrain, tops)
    viewpoints = draw_viewpoints(config, terrain, standing, tops, generator(seed, number, "camera"))
    for view in viewpoints[:1] if config.clip.frames else viewpoints:
        add_flyers(site, view)

    instances = np.concatenate([standing, np.array(site.instances[len(standing) :], INSTANCE)])
    surfaces, first_surface = _surfaces(site, instances, generator(seed, number, "surfaces"))
    return Scene(
        site.conditions,
        terrain,
        site.ground,
        tuple(site.meshes),
        instances,
        surfaces,
        first_surface,
        np.array(site.heat_marks, MARK),
        np.array(site.lamp_pools, MARK),
        viewpoints,
    )


def build_scene(config: RenderConfig, seed: int, number: int) -> Scene:
    conditions = draw_conditions(
        config, generator(seed, number, "conditions"), wants_night(config, number)
    )
    rng = generator(seed, number, "world")
    terrain = _terrain(config, rng)
    site = Site(config, conditions, split_of(config, number), rng)
    lay_out(site)
    return finish_scene(site, terrain, seed, number)
