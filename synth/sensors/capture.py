"""Buffers -> Frame: both cameras, and the labels."""

from typing import Any

import cv2

from synth.config.render import RenderConfig
from synth.core.frame import Frame, View
from synth.core.seeding import generator
from synth.physics.radiance import ZERO_C_K, apparent_temperature_k
from synth.render.buffers import Buffers
from synth.render.flat import flat_counts
from synth.sensors.bolometer import measure_temperature_k
from synth.sensors.gain import display_image
from synth.sensors.labels import instance_mask, label_objects
from synth.sensors.visible import photograph
from synth.world.climate import Conditions
from synth.world.scene import Viewpoint
from synth.world.schedule import slot_of, split_of


def _describe(conditions: Conditions, view: Viewpoint) -> dict[str, Any]:
    minutes = int(conditions.solar_hour * 60 + 1e-6)
    return {
        "night": conditions.night,
        "time": f"{minutes // 60:02}:{minutes % 60:02}",
        "season": conditions.season,
        "weather": conditions.weather,
        "mean_air_c": round(conditions.mean_air_k - ZERO_C_K, 1),
        "altitude_m": round(view.altitude_m, 2),
        "position_m": [round(value, 3) for value in view.position_m],
    } | {
        key: round(getattr(view, key), 3) for key in ("yaw_deg", "pitch_deg", "roll_deg", "fov_deg")
    }


def capture(
    buffers: Buffers,
    config: RenderConfig,
    conditions: Conditions,
    view: Viewpoint,
    seed: int,
    index: int,
) -> Frame:
    scene, shot = slot_of(config, index)
    moment, sensor, output = generator(seed, index, "noise"), config.thermal.sensor, config.output
    # A clip keeps one camera throughout; each still gets its own, for variety.
    camera = generator(seed, scene if config.clip.frames else index, "cameras")
    rgb = photograph(
        buffers.rgb, config.visible, conditions, camera.spawn(1)[0], moment.spawn(1)[0]
    )
    if config.thermal.model == "flat":
        radiance = cv2.resize(buffers.radiance, config.ir_size, interpolation=cv2.INTER_NEAREST)
        temp_k, ir = apparent_temperature_k(radiance), flat_counts(radiance, conditions.season)
    else:
        radiance = cv2.resize(buffers.radiance, config.ir_size, interpolation=cv2.INTER_AREA)
        temp_k = measure_temperature_k(radiance, sensor, camera, moment)
        ir = display_image(temp_k, sensor, camera, moment)

    boxes = label_objects(buffers, config.labels, generator(seed, index, "labels"))
    (width, height), (ir_width, ir_height) = config.size, config.ir_size
    same_size = config.size == config.ir_size
    ir_boxes = boxes if same_size else boxes.scaled(ir_width / width, ir_height / height)
    masks = [
        instance_mask(buffers, size) if output.masks else None
        for size in (config.size, config.ir_size)
    ]
    meta = {"index": index, "scene": f"seed{seed}_scene{scene}"} | _describe(conditions, view)
    if config.clip.frames:
        meta |= {"clip": f"clip{scene:05}", "clip_frame": shot, "fps": config.clip.fps}
    return Frame(
        stem=f"{index:06}",
        split=split_of(config, scene),
        rgb=View(rgb, boxes, masks[0]),
        ir=View(ir, ir_boxes, masks[1]),
        depth_m=buffers.depth_m if output.depth else None,
        temperature_k=temp_k if output.temperature else None,
        meta=meta,
    )
