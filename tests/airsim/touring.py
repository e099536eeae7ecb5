"""A level that shows the embedded back end's scenes, with no more than a real level would send."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from tests.airsim import levels
from tests.airsim.standin import Actor, StandIn

_COMPANY = 1000  # actors of each class
_TICK_S = 1 / 60
_MATERIALS = {"person": "shirt", "animal": "fur", "boat": "boat_hull", "bicycle": "painted_metal"}


class TouringWorld:
    """Targets are played by a fixed company of actors, who walk on for each view.

    Any other thing belongs to one actor named after its main material, and so does each kind of
    ground. No part of a thing has an id, and the sky is always clear.
    """

    assets = ()

    def __init__(self, config):
        self._classes, self._materials = config.classes, list(config.materials)
        self.actors = {f"Scenery_{name}": Actor("mesh") for name in self._materials}
        for label in config.classes:
            names = (f"{label.title()}_{n}" for n in range(_COMPANY))
            self.actors |= dict.fromkeys(names, Actor("mesh", levels.at(0, 0, 1000)))
        self._number = {name: number for number, name in enumerate(self.actors)}
        self.scene, self.on_stage = None, {}

    def description(self):
        """The `airsim` section that its user would write."""
        rules = [{"pattern": f"scenery_{name}", "material": name} for name in self._materials]
        rules += [
            {"pattern": rf"{name}_\d+", "material": _MATERIALS.get(name, "car_body"), "label": name}
            for name in self._classes
        ]
        return {"meshes": rules, "area": {"north_m": 100, "east_m": 100}}

    def show(self, scene):
        if scene is not self.scene:
            self.scene, self._shelter, self._view = scene, {}, None
            main = np.array([self._main_material(asset.mesh) for asset in scene.cast.assets])
            self._material_of = main[scene.cast.instances["asset"]]

    def _main_material(self, mesh):
        corners = mesh.corners[..., :3]
        sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        names = [part.material for part in mesh.parts]
        main = names[np.bincount(mesh.part, np.linalg.norm(sides, axis=1)).argmax()]
        return self._materials.index("wall" if "wall" in names else main)

    def render(self, actors, pose, fov_deg, size_px, sun, weather):
        if self._view != (pose, fov_deg, size_px):
            self._view, self._pictures = (pose, fov_deg, size_px), {}
        # As if the simulator had been started at this scene's latitude.
        latitude_deg = math.copysign(1, sun.latitude_deg) * self.scene.conditions.latitude_deg
        light = sun._replace(latitude_deg=latitude_deg), weather.get(levels.FOG, 0)
        if light not in self._pictures:
            scene = replace(self.scene, conditions=levels.conditions_at(*light))
            rgb, instance_at, depth_m, tile_at = levels.draw(scene, self._shelter, *self._view)
            if not self._pictures:
                self._actor_at, self._depth_m = self._cast(instance_at, depth_m, tile_at), depth_m
            self._pictures[light] = rgb
        return self._pictures[light], self._actor_at, self._depth_m

    def _ground_at(self, depth_m):
        eye, ground = levels.eye_of(*self._view), self.scene.ground
        rays = np.linalg.inv(eye.lens()).astype(np.float32)
        y, x = (np.arange(side, dtype=np.float32) + 0.5 for side in depth_m.shape)
        column, row = (
            (eye.position_m[axis] + (a * x + b * y[:, None] + c) * depth_m.clip(0, 1e4))
            * (len(ground.cover) / ground.size_m)
            for axis, (a, b, c) in enumerate(rays[:2])
        )
        cells = (np.floor(place).astype(int) % len(ground.cover) for place in (row, column))
        return self.scene.ground_surfaces.rows["material"][ground.cover[tuple(cells)]]

    def _cast(self, instance_at, depth_m, tile_at):
        """The actor at each pixel. The world repeats, and each copy of a target is an actor."""
        scene, instances = self.scene, self.scene.cast.instances
        actor_at = np.where(
            instance_at < 0, self._ground_at(depth_m), self._material_of[instance_at]
        )
        is_target = np.append(instances["class_id"] >= 0, False)[instance_at]
        shown = np.column_stack([instance_at[is_target], tile_at[is_target]])
        copies, copy_at = np.unique(shown, axis=0, return_inverse=True)
        (now_m, yaws), (next_m, _) = (scene.cast.at(s, scene.ground) for s in (0, _TICK_S))
        self.on_stage, counts = {}, Counter()
        for number, *tile in copies:
            label = self._classes[instances["class_id"][number]]
            pose = levels.pose_of(
                now_m[number] + np.append(tile, 0) * scene.ground.size_m, yaws[number]
            )
            step_m = tuple((next_m - now_m)[number, 1::-1])
            self.on_stage[f"{label.title()}_{counts[label]}"] = Actor(
                "mesh", pose, metres_a_tick=step_m
            )
            counts[label] += 1
        numbers = np.array([self._number[name] for name in self.on_stage], int)
        actor_at[is_target] = numbers[copy_at.ravel()]
        return np.where(np.isinf(depth_m), -1, actor_at)


class TouringStandIn(StandIn):
    """Its sun moves at once, which spares drawing the picture that a client throws away."""

    def simGetImages(self, *arguments):
        self.sun = self.next_sun
        replies = super().simGetImages(*arguments)
        self.actors |= self.world.on_stage
        self.calls.clear()
        return replies
