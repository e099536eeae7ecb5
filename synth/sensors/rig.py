"""The two cameras of one frame, and the geometry of each."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from synth.config.cameras import Mounting
from synth.config.render import RenderConfig
from synth.core.frame import Modality
from synth.core.seeding import generator
from synth.core.view_mapping import Lens, ViewMapping
from synth.render.buffers import Buffers
from synth.render.pinhole import Pinhole
from synth.sensors.cameras import ThermalCamera, VisibleCamera
from synth.sensors.distortion import distorted
from synth.world.schedule import slot_of
from synth.world.viewpoint import Viewpoint, focal_px

_LOOKS_DOWN_DEG = 10
_MARGIN_STEP = 0.025


@dataclass(frozen=True)
class CameraGeometry:
    size_px: tuple[int, int]
    focal_px: tuple[float, float]  # across and down, at the picture's centre
    distortion: float = 0.0  # as in `Lens`
    offset_m: tuple[float, ...] = (0, 0, 0)  # right, down and forward of the rig's viewpoint
    turn_deg: tuple[float, ...] = (0, 0, 0)  # a rotation vector about the same axes
    delay_s: float = 0.0

    @property
    def lens(self) -> Lens:
        return Lens(self.size_px, self.distortion)

    def pinhole(self, view: Viewpoint) -> Pinhole:
        """As it would see without distortion."""
        axes = view.axes
        position_m = (
            view.position_m + self.offset_m @ axes + np.multiply(view.velocity_m_s, self.delay_s)
        )
        axes = cv2.Rodrigues(np.radians(self.turn_deg))[0] @ axes
        rows = tuple(map(tuple, axes.tolist()))
        return Pinhole(
            tuple(position_m.tolist()),
            rows,
            self.size_px,
            self.focal_px,
            view.time_s + self.delay_s,
        )

    def wide_pinhole(self, view: Viewpoint) -> Pinhole:
        """With a margin that holds all that barrel distortion pulls into the picture."""
        # In steps, so that the renderer's buffers suit the next frame too.
        share = math.ceil(max(self.distortion, 0) / _MARGIN_STEP) * _MARGIN_STEP
        width, height = (side + 2 * math.ceil(side * share / 2) for side in self.size_px)
        return replace(self.pinhole(view), size_px=(width, height))

    def distorted(self, buffers: Buffers) -> Buffers:
        """From buffers of `wide_pinhole`, those that this lens gives."""
        return distorted(buffers, self.lens)


@dataclass(frozen=True, eq=False)
class Rig:
    thermal: ThermalCamera
    visible: VisibleCamera
    geometry: dict[Modality, CameraGeometry]

    @property
    def is_registered(self) -> bool:
        """Whether both pictures cover the same view, whatever their sizes."""
        rgb, ir = (
            (
                *np.divide(g.focal_px, g.size_px).round(9),
                g.distortion,
                g.offset_m,
                g.turn_deg,
                g.delay_s,
            )
            for g in (self.geometry["rgb"], self.geometry["ir"])
        )
        return rgb == ir

    def describe(self, modality: Modality) -> dict[str, Any]:
        """For a frame's record."""
        camera = self.thermal if modality == "ir" else self.visible
        return {**vars(camera), **asdict(self.geometry[modality])}

    def mapping(self, view: Viewpoint) -> ViewMapping:
        """Exact on the ground that it looks down at, or else at the distance of its aim."""
        ir, rgb = (self.geometry[name].pinhole(view) for name in ("ir", "rgb"))
        normal, distance_m = np.array(ir.axes[2]), view.focus_m
        if view.pitch_deg > _LOOKS_DOWN_DEG:
            normal = np.array([0, 0, -1.0])
            distance_m = view.altitude_m + ir.position_m[2] - view.position_m[2]
        parallax = np.outer(np.subtract(ir.position_m, rgb.position_m), normal) / distance_m
        homography = rgb.lens() @ (np.eye(3) + parallax) @ np.linalg.inv(ir.lens())
        return ViewMapping(self.geometry["ir"].lens, self.geometry["rgb"].lens, homography)


def _geometry(
    mounting: Mounting,
    size_px: tuple[int, int],
    focal: tuple[float, float],
    built: Generator,
    triggered: Generator,
) -> CameraGeometry:
    turn_deg = (built.uniform(-1, 1, 3) * mounting.misalign_deg).round(4) + 0.0
    distortion = round(built.uniform(*mounting.distortion), 5)
    delay_s = round(triggered.uniform(*mounting.delay_s), 5)
    return CameraGeometry(
        size_px, focal, distortion, mounting.offset_m, tuple(turn_deg.tolist()), delay_s
    )


def draw_rig(config: RenderConfig, fov_deg: float, seed: int, index: int) -> Rig:
    """A run has one mounting, as a drone does. Each still or clip has its own looks and delay."""
    number = slot_of(config, index).scene if config.clip.frames else index
    (width, height), (ir_width, ir_height) = config.size, config.ir_size
    rgb_px, ir_px = focal_px(config.rig.rgb.fov_deg or fov_deg, width), focal_px(fov_deg, ir_width)
    # With no lens of its own, the thermal picture covers the RGB's view, whatever its shape.
    ir_down_px = ir_px if config.rig.rgb.fov_deg else rgb_px * ir_height / height
    rngs = generator(seed, 0, "mounting"), generator(seed, number, "delay")
    return Rig(
        ThermalCamera.draw(
            config.thermal.sensor, config.ir_size, generator(seed, number, "thermal")
        ),
        VisibleCamera.draw(config.visible, config.size, generator(seed, number, "visible")),
        {
            "rgb": _geometry(config.rig.rgb, config.size, (rgb_px, rgb_px), *rngs),
            "ir": _geometry(config.rig.ir, config.ir_size, (ir_px, ir_down_px), *rngs),
        },
    )
