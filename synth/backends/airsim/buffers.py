"""The AirSim back end: a Shot -> the same Buffers as the embedded renderer's."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from airsim_envs.shot import Shot
from synth.backends.airsim.surfaces import normals_from_depth, part_means, shade_and_light
from synth.backends.airsim.take import Take
from synth.config.render import RenderConfig
from synth.render import shading
from synth.render.buffers import Buffers, Objects
from synth.render.filters import blur
from synth.render.flat import flat_radiance
from synth.render.lighting import lighting_for
from synth.render.response import thermal_response
from synth.world.climate import Conditions
from synth.world.scene import Viewpoint
from synth.world.surfaces import Surfaces, draw_surfaces, linear_colour

_LINEAR = linear_colour(np.arange(256) / 255).astype(np.float32)
# Unreal's night is already exposed for viewing. This takes it down to where our camera, at full
# gain, shows it about as dark again, and as noisy as a real one would.
_NIGHT_SCALE = 1 / 50
_MOONLIGHT = np.array([1.0, 1.2, 1.6]) * 1e-3
_SUNLESS_COVER = 0.75
_OLD_SHADE = 0.3  # without the sun, this much is left of the daylight picture's shadows
_MOST_ENGINE = 0.5  # an actor is one surface, so its engine warms all of it


def take_buffers(take: Take, config: RenderConfig, rng: Generator) -> Buffers:
    shot, samples = take.shot, config.samples
    # The level is turned until its sun is the heat balance's.
    view = replace(take.view, yaw_deg=take.view.yaw_deg + take.sun_turn_deg)
    bearing, up = np.radians(np.subtract(take.daylight_sun, (take.sun_turn_deg, 0)))
    sun = np.array([np.sin(bearing) * np.cos(up), np.cos(bearing) * np.cos(up), np.sin(up)])
    height, width = shot.depth_m.shape
    is_sky = np.isinf(shot.depth_m)
    region_at = shot.region_at.astype(np.intp)
    is_labelled = np.array([part.label is not None for part in shot.regions])
    names = list(config.materials)
    material = np.array([names.index(part.material) for part in shot.regions])
    engine = _MOST_ENGINE * rng.random(len(material)) ** 3 * is_labelled
    surfaces = draw_surfaces(config.materials, material, rng, engine=engine)

    normals = normals_from_depth(shot.depth_m, shot.region_at, view.focal_px(width), view.axes)
    daylight = cv2.LUT(shot.daylight_rgb, _LINEAR)
    sunlit, lit = shade_and_light(daylight, region_at, is_labelled[region_at], normals, sun)
    # Exposure is unknown, so the view as a whole is given its materials' usual albedo.
    albedo = cv2.transform(daylight, np.full((1, 3), 1 / 3)) / lit
    areas = np.bincount(region_at[~is_sky], minlength=len(material))
    usual = areas @ surfaces.rows["colour"].mean(1)
    per_exposure = np.float32(max(usual, 1e-9) / max(albedo[~is_sky].sum(), 1e-9))
    log_albedo = cv2.log(np.clip(albedo * per_exposure, 0.01, 1))
    mean_log = part_means(log_albedo, region_at, ~is_sky)
    surfaces.rows["colour"][: len(mean_log)] = np.exp(mean_log)[:, None]
    response = _response_with_albedo(take.conditions, surfaces)
    light = lighting_for(take.conditions, response[areas.argmax()])

    rows = np.where(is_sky, shading.SKY, region_at)
    if config.thermal.model == "flat":
        classes = [config.materials[part.material].flat_class for part in shot.regions]
        by_part = np.append(flat_radiance(classes, take.conditions.season), np.float32(0))
        radiance = by_part[rows[::samples, ::samples]]
    else:
        darkness = np.clip(mean_log[region_at] - log_albedo, -2, 2)
        if take.conditions.night or take.conditions.cloud_cover > _SUNLESS_COVER:
            sunlit = 1 - _OLD_SHADE * blur(1 - sunlit, width / 100)
        radiance = np.empty((height, width), np.float32)
        rays_m = _rays(view, np.where(is_sky, np.float32(1), shot.depth_m))
        shading.shade_thermal(
            light, surfaces.rows, response, rows, normals, rays_m, sunlit, darkness, radiance
        )

    if take.dimmed:
        night_light = np.diag((_MOONLIGHT + light.ambient_rgb) * per_exposure)
        rgb = cv2.transform(cv2.LUT(shot.rgb, _LINEAR) / lit[..., None], night_light)
    else:
        rgb = cv2.LUT(shot.rgb, _LINEAR * (_NIGHT_SCALE if take.conditions.night else 1))
    rgb, radiance = (
        cv2.resize(a, config.size, interpolation=cv2.INTER_AREA) for a in (rgb, radiance)
    )
    depth_m = np.ascontiguousarray(shot.depth_m[samples // 2 :: samples, samples // 2 :: samples])
    return Buffers(rgb, radiance, depth_m, *_objects(shot, config.classes))


def _response_with_albedo(conditions: Conditions, surfaces: Surfaces) -> np.ndarray:
    """`texture_k` gains the extra sun that a spot absorbs by being e times darker than its part."""

    def response_at(brightness: float) -> np.ndarray:
        rows = surfaces.rows.copy()
        rows["colour"] *= brightness
        return thermal_response(conditions, replace(surfaces, rows=rows))

    def level_k(response: np.ndarray) -> np.ndarray:
        sunny_k = response["sun_k"] * max(conditions.sun[2], 0) + response["past_sun_k"][:, 2]
        return response["sky_k"] + sunny_k

    response = response_at(1)
    response["texture_k"] += level_k(response_at(np.exp(-0.5))) - level_k(response_at(np.exp(0.5)))
    return response


def _rays(view: Viewpoint, depth_m: np.ndarray) -> np.ndarray:
    """From the camera to the point at each pixel, in world axes."""
    height, width = depth_m.shape
    x, y = (
        (np.arange(side, dtype=np.float32) + (1 - side) / 2) / view.focal_px(width)
        for side in (width, height)
    )
    return cv2.transform(cv2.merge([depth_m * x, depth_m * y[:, None], depth_m]), view.axes.T)


def _objects(shot: Shot, classes: list[str]) -> tuple[np.ndarray, Objects]:
    """An actor keeps its instance id through a run."""
    class_id = np.array(
        [classes.index(p.label) if p.label in classes else -1 for p in shot.regions]
    )
    wanted = class_id >= 0
    object_map = (wanted.cumsum() * wanted).astype(np.uint16)[shot.region_at]
    return object_map, Objects(class_id[wanted], np.arange(1, wanted.sum() + 1))
