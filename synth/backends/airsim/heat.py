"""The heat balance, for the pixels of a shot."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from airsim_envs.shot import LevelShot
from synth.backends.airsim.patches import Patches, SeenActors, cut_patches
from synth.backends.airsim.shelter import Shelter
from synth.backends.airsim.surfaces import Appearance, region_means
from synth.backends.airsim.traces import passing_shadows, vehicle_marks_k
from synth.config.render import RenderConfig
from synth.physics.radiance import ZERO_C_K
from synth.render.filters import blur
from synth.render.lighting import light_of
from synth.render.response import past_suns, thermal_response
from synth.render.shading.foreign import ForeignPixels, shade_foreign
from synth.render.shading.stage import SKY
from synth.render.shading.surface_table import surface_table
from synth.world.climate import Conditions
from synth.world.surfaces import Surfaces, draw_surfaces

_SUNLESS_COVER = 0.75
_RECENTLY_DRIVEN = 0.3  # of the vehicles that stand still
_LEAST_CONTRAST = 0.12  # in log albedo: a plainer picture is not stretched to a full texture


def thermal_radiance(
    shot: LevelShot,
    seen: Appearance,
    actors: SeenActors,
    conditions: Conditions,
    config: RenderConfig,
    rng: Generator,
) -> np.ndarray:
    is_sky = np.isinf(shot.depth_m)
    coat_chance = 0.8 - (conditions.mean_air_k - ZERO_C_K - 10) / 12
    patches = cut_patches(shot, seen, actors, coat_chance, rng)
    patch_at = patches.patch_at
    surfaces, engine = _draw(patches, actors, conditions, config, rng)
    mean_log = region_means(seen.log_albedo, patch_at, ~is_sky)
    surfaces.rows["colour"] = np.exp(mean_log)[:, None]
    response, per_darkness_k = _response(conditions, surfaces)
    commonest = np.bincount(patch_at[::4, ::4].ravel()).argmax()
    light = light_of(conditions, response[commonest])

    on_actor = actors.body_at >= 0
    darkness = np.clip(mean_log[patch_at] - seen.log_albedo, -2, 2)
    # The rim of a shadow is neither lit nor shaded, and its albedo is not to be trusted.
    darkness *= 1 - cv2.morphologyEx(seen.sunlit, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    contrast = np.sqrt(region_means(darkness**2, patch_at, ~is_sky)).clip(min=_LEAST_CONTRAST)
    # The picture's texture is the surface's. On an actor it is mostly shine and folds.
    texture = np.clip(darkness / contrast[patch_at], -2.5, 2.5) * ~on_actor
    texture += _mottle(seen.points_m, on_actor, rng)
    extra_k = response["texture_k"][patch_at] * texture + per_darkness_k[patch_at] * darkness
    extra_k += vehicle_marks_k(seen, actors, engine, conditions, rng)

    passing = np.append(actors.is_passing, False)[actors.body_at]
    shelter = Shelter(seen.points_m, seen.normals, ~is_sky & ~passing)
    # Sharp shadows would show the few moments that stand for the earlier sun.
    soft_px = patch_at.shape[1] / 150
    openness, sun_past = shelter.sky(), blur(shelter.sun(past_suns(conditions)), soft_px)
    sun_now = seen.sunlit
    if conditions.cloud_cover > _SUNLESS_COVER:
        sun_now = blur(sun_now, soft_px)
    if not conditions.night and actors.is_passing.any():
        sun_now = np.maximum(sun_now, passing_shadows(seen, actors) * shelter.sun(seen.sun[None]))

    rows, shares = np.where(is_sky, SKY, patch_at), (sun_now, sun_past, openness)
    pixels = ForeignPixels(rows, seen.normals, seen.points_m, *shares, patches.heat, extra_k)
    return shade_foreign(light, surface_table(surfaces, response, conditions, []), pixels)


def _draw(
    patches: Patches,
    actors: SeenActors,
    conditions: Conditions,
    config: RenderConfig,
    rng: Generator,
) -> tuple[Surfaces, np.ndarray]:
    """A surface for each patch, and how warm each actor's engine is, from 0 to 1."""
    owner, count = patches.owner, len(actors.region)
    engine, heated = rng.random((2, owner.max() + 1)) ** np.c_[[3, 1]]
    warmth = rng.uniform(0.15, 1, count) * (rng.random(count) < _RECENTLY_DRIVEN)
    warmth[actors.is_moving] = 1
    engine[:count] = warmth * rng.uniform(0.3, 1, count)
    idle = rng.random(count) ** (4 if conditions.night else 1.5)
    heated[:count] = np.maximum(warmth * rng.random(count), idle)
    row_of = {name: row for row, name in enumerate(config.materials)}
    material = np.array([row_of[name] for name in patches.materials])
    surfaces = draw_surfaces(config.materials, material, rng, owner, engine[owner], heated[owner])
    # A closed car stores heat behind its glass, until its own speed blows that away.
    soak_k, airflow = np.zeros((2, len(engine)))
    airflow[:count] = rng.uniform(0.5, 0.9, count) * (actors.is_moving & actors.is_vehicle)
    soak_k[:count] = rng.uniform(-1, 3 if conditions.night else 8) * rng.uniform(0.3, 1.3, count)
    soak_k[:count] *= actors.is_vehicle
    surfaces.rows["offset_k"] += (soak_k * (1 - airflow))[owner]
    surfaces.rows["airflow"] = airflow[owner]
    return surfaces, engine[:count]


def _response(conditions: Conditions, surfaces: Surfaces) -> tuple[np.ndarray, np.ndarray]:
    """Also the extra sun, in kelvin, that a spot absorbs by being e times darker than its patch."""

    def response_at(brightness: float) -> np.ndarray:
        rows = surfaces.rows.copy()
        rows["colour"] *= brightness
        return thermal_response(conditions, replace(surfaces, rows=rows))

    def level_k(response: np.ndarray) -> np.ndarray:
        sunny_k = response["sun_k"] * max(conditions.sun[2], 0) + response["past_sun_k"][:, 2]
        return response["sky_k"] + sunny_k

    return response_at(1), level_k(response_at(np.exp(-0.5))) - level_k(response_at(np.exp(0.5)))


def _mottle(points_m: np.ndarray, is_fine: np.ndarray, rng: Generator) -> np.ndarray:
    """Unevenness that no visible picture shows, such as damp in the ground or a loose coat."""
    noise = rng.standard_normal((64, 64), np.float32)
    noise = 0.3 * noise + blur(noise, 2.0) * 2.5
    places = cv2.transform(points_m, np.array([[1, 0.3, 0.9], [-0.3, 1, 0.7]]))
    places *= np.where(is_fine, np.float32(3), np.float32(0.5))[..., None]
    return cv2.remap(noise, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
