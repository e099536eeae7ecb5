"""Cheap ways to see what a setting does: from a scene or a view, and only if need be a picture."""

from collections import Counter

import numpy as np
import pytest

from synth import load_config
from synth.backends.embedded import EmbeddedFrames
from synth.world.build import build_scene, build_shot
from synth.world.obstacles import Obstacles
from synth.world.scene import Scene

SMALL = ("world.size_m=100", "size=96x80")
DENSITIES = ("people", "vehicles", "animals", "boats", "trees", "clutter")


class Trial:
    """`city`, or another environment, with some overrides."""

    def __init__(self, *overrides, env="city"):
        usual = (f"world.{name}=1" for name in DENSITIES)
        self.config = load_config(env, [*SMALL, *usual, *overrides])
        self._frames = EmbeddedFrames(self.config, 0)

    def scene(self, number=0) -> Scene:
        return build_scene(self.config, 0, number, self._frames.studio.user_assets)

    def things(self, scenes=1):
        """The asset of each instance."""
        casts = [self.scene(number).cast for number in range(scenes)]
        return [cast.assets[row] for cast in casts for row in cast.instances["asset"]]

    def census(self, scenes=1):
        return Counter(thing.kind for thing in self.things(scenes))

    def shots(self, count=12):
        scene, assets = self.scene(), self._frames.studio.user_assets
        obstacles = Obstacles(scene)
        return [build_shot(self.config, scene, obstacles, 0, n, assets) for n in range(count)]

    def views(self, key, count=12):
        return np.array([getattr(shot.viewpoints[0], key) for shot in self.shots(count)])

    def frame(self, index=0):
        return self._frames.frame(index)

    def exposure(self, index=0):
        return self._frames.exposure(index)


@pytest.fixture(scope="session")
def trial():
    return Trial


@pytest.fixture(scope="session")
def spans():
    """Whether draws stay inside a range, and use at least half of it."""

    def check(values, low, high):
        inside = low - 1e-3 <= np.min(values) and np.max(values) <= high + 1e-3
        return inside and np.ptp(values) >= (high - low) / 2

    return check
