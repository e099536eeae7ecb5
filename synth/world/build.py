"""(config, seed, number) -> Scene, and the shots that are taken of it."""

from random import Random

import numpy as np

from synth.config.render import RenderConfig
from synth.config.vocabulary import vocabulary
from synth.core.seeding import generator
from synth.world.climate import draw_conditions, pick
from synth.world.framing import draw_viewpoint
from synth.world.ground import Ground
from synth.world.layout.casting import Casting, UserAssets
from synth.world.layout.flight import add_flyers
from synth.world.layout.populate import scatter_user_models
from synth.world.layout.site import Site, registered
from synth.world.motion import fly, with_velocity
from synth.world.obstacles import Obstacles
from synth.world.scene import LANE, MARK, Cast, Scene, Shot
from synth.world.schedule import slot_of, split_of, wants_night
from synth.world.surfaces import draw_surfaces

_WILD_GROUND = ("veld", "leaf_litter", "scree", "snow", "track")


def _lean_with_slope(cast: Cast, ground: Ground) -> None:
    """Long, low things lie along the ground; trees, people and buildings stay upright."""
    rows, (length_m, width_m, height_m) = cast.instances, cast.bounds_m[:, 1].T
    is_low = (np.hypot(length_m, width_m) > 0.55 * height_m) & (height_m < 4)
    lying = np.flatnonzero(is_low & (rows["height_m"] == 0) & (length_m < 8))
    x_m, y_m, yaw = (rows[key][lying] for key in ("x_m", "y_m", "yaw"))
    for key, heading in (("pitch", yaw + np.pi), ("roll", yaw + np.pi / 2)):
        dx, dy = np.cos(heading), np.sin(heading)
        rise_m = ground.height_m(x_m + dx, y_m + dy) - ground.height_m(x_m - dx, y_m - dy)
        rows[key][lying] += np.arctan(rise_m / 2)


def finish_scene(site: Site, seed: int, number: int) -> Scene:
    rng, materials = generator(seed, number, "surfaces"), site.config.materials
    ground, cast = site.land.finished(), site.cast.finished(rng, grounded=True)
    if not ground.is_flat:
        _lean_with_slope(cast, ground)
    row_of = {name: row for row, name in enumerate(materials)}
    cover = np.array([row_of[name] for name in site.land.materials])
    # Wild ground of one kind is much alike across a scene, where each pavement is its own.
    is_wild = np.isin(site.land.materials, _WILD_GROUND)
    owner = np.where(is_wild, len(cover) + cover, np.arange(len(cover)))
    surfaces = draw_surfaces(materials, cover, rng, owner, rng.random(len(cover)) ** 3)
    marks, lanes = (
        np.array(rows, float).reshape(-1).view(columns)
        for rows, columns in ((site.marks, MARK), (site.lanes, LANE))
    )
    return Scene(site.conditions, ground, surfaces, cast, marks, lanes)


def build_scene(
    config: RenderConfig, seed: int, number: int, user_assets: UserAssets | None = None
) -> Scene:
    night = wants_night(config, number)
    conditions = draw_conditions(config, generator(seed, number, "conditions"), night)
    split, rng = split_of(config, number), generator(seed, number, "world")
    site = Site(config, conditions, split, user_assets or {}, rng)
    registered(vocabulary().layouts, pick(site.rng, config.world.layout))(site)
    scatter_user_models(site)
    return finish_scene(site, seed, number)


def build_shot(
    config: RenderConfig,
    scene: Scene,
    obstacles: Obstacles,
    seed: int,
    index: int,
    user_assets: UserAssets | None = None,
) -> Shot:
    """The still with this index, or the clip that starts at it."""
    rng = generator(seed, index, "viewpoint")
    view = draw_viewpoint(config, scene, obstacles, rng)
    views = (
        fly(config, view, obstacles, rng)
        if config.clip.frames
        else (with_velocity(config, view, rng),)
    )
    if not (config.flyers.count[1] or config.world.backdrop):
        return Shot(views, None)
    rng = generator(seed, index, "extras")
    draws, split = Random(int(rng.integers(2**63))), split_of(config, slot_of(config, index).scene)
    cast = Casting(config, split, user_assets or {}, draws)
    add_flyers(cast, config, views[0], scene.ground, draws)
    if config.world.backdrop:
        registered(vocabulary().backdrops, pick(draws, config.world.backdrop))(cast, view, draws)
    return Shot(views, cast.finished(rng, grounded=False))
