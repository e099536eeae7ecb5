"""Buffers -> Frame: each camera's picture and labels, and the record of how they were made."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from synth.config.render import RenderConfig
from synth.core.frame import Frame, Modality, View
from synth.core.seeding import generator
from synth.physics.radiance import ZERO_C_K, apparent_temperature_k
from synth.render.buffers import Buffers
from synth.render.filters import resized
from synth.render.flat import flat_counts
from synth.sensors.labels import instance_mask, label_picture
from synth.sensors.rig import Rig
from synth.sensors.silhouettes import find_silhouettes
from synth.sensors.thermal import ThermalPicture, develop_thermal
from synth.sensors.visible import develop_visible, with_rain
from synth.world.climate import Conditions
from synth.world.schedule import slot_of, split_of
from synth.world.viewpoint import Viewpoint


class Exposure(NamedTuple):
    """The light that reached a rig's cameras. A registered pair may share one Buffers."""

    buffers: Mapping[Modality, Buffers]
    rig: Rig
    conditions: Conditions
    view: Viewpoint


def _describe(conditions: Conditions, view: Viewpoint) -> dict[str, Any]:
    minutes = int(conditions.solar_hour * 60 + 1e-6)
    angles = ("yaw_deg", "pitch_deg", "roll_deg", "fov_deg")
    return {
        "night": conditions.night,
        "time": f"{minutes // 60:02}:{minutes % 60:02}",
        "season": conditions.season,
        "weather": conditions.weather,
        "mean_air_c": round(conditions.mean_air_k - ZERO_C_K, 1),
        "mount": view.mount,
        "altitude_m": round(view.altitude_m, 2),
        "position_m": [round(value, 3) for value in view.position_m],
    } | {key: round(getattr(view, key), 3) for key in angles}


def _flat_picture(buffers: Buffers, size_px: tuple[int, int], season: str) -> ThermalPicture:
    assert buffers.radiance is not None
    radiance = cv2.resize(buffers.radiance, size_px, interpolation=cv2.INTER_NEAREST)
    return ThermalPicture(flat_counts(radiance, season), apparent_temperature_k(radiance))


def capture(exposure: Exposure, config: RenderConfig, seed: int, index: int) -> Frame:
    (buffers, rig, conditions, view), (scene, shot) = exposure, slot_of(config, index)
    pictures: dict[Modality, np.ndarray] = {}
    temp_k, overlays = None, dict[Modality, np.ndarray | None]()
    if "rgb" in buffers:
        noise = generator(seed, index, "visible noise")
        picture = develop_visible(buffers["rgb"], rig.visible, noise)
        pictures["rgb"] = with_rain(picture, noise) if conditions.wet else picture
    if "ir" in buffers and config.thermal.model == "flat":
        pictures["ir"], temp_k, _ = _flat_picture(buffers["ir"], config.ir_size, conditions.season)
    elif "ir" in buffers:
        noise = generator(seed, index, "thermal noise")
        pictures["ir"], temp_k, overlays["ir"] = develop_thermal(buffers["ir"], rig.thermal, noise)

    views, left_out, shapes_of = {}, {}, cache(find_silhouettes)
    for name, picture in pictures.items():
        own, rng = buffers[name], generator(seed, index, "labels")
        style = config.labels.model_copy(update={"padding_share": config.labels.share_for(name)})
        boxes, left_out[name] = label_picture(
            picture, own, shapes_of(own), style, rng, overlays.get(name)
        )
        mask = instance_mask(own, rig.geometry[name].size_px) if config.output.masks else None
        views[name] = View(picture, boxes, mask)

    world = f"{config.name}_seed{seed}"
    meta = {"index": index, "scene": f"{world}_scene{scene}"} | _describe(conditions, view)
    if config.clip.frames:
        meta |= {"clip": f"clip{scene:05}", "clip_frame": shot, "fps": config.clip.fps}
    meta |= {"cameras": {name: rig.describe(name) for name in views}, "left_out": left_out}
    if len(views) > 1 and not rig.is_registered:
        meta["mapping"] = rig.mapping(view).as_json()
    return Frame(
        stem=f"{index:06}",
        split=split_of(config, scene),
        rgb=views.get("rgb"),
        ir=views.get("ir"),
        depth_m=buffers[next(iter(views))].depth_m if config.output.depth else None,
        temperature_k=resized(temp_k, config.ir_size)
        if temp_k is not None and config.output.temperature
        else None,
        meta=meta,
    )
