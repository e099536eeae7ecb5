"""Training frames that are rendered as they are needed, and never touch the disk."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import load_config
from synth.config.layers import override_pairs
from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.core.seeding import generator
from synth.detect import inputs
from synth.detect.labels import renamed
from synth.detect.recipe import Rendered, TrainingRecipe
from synth.detect.spec import Spec
from synth.detect.training.augmentation import LabelledImage
from synth.detect.training.plan import rendered_px
from synth.detect.training.stored_frames import fitted_frame, labelled_classes
from synth.world.schedule import PAST_OPENING, slot_of

# Steps take turns among this many separate pools. Loader workers take turns too, so each worker
# renders only its own pools, and their number does not change the batches.
LANES = 8


class RenderedScene(NamedTuple):
    frames: list[LabelledImage]
    labelled: np.ndarray  # for each of the model's classes, whether they label it
    clutter: float


def environment_configs(rendered: Rendered, modality: str) -> list[RenderConfig]:
    """Each environment under the common overrides, and then under its own."""
    fixed = {"frames_per_scene": rendered.frames_per_scene, "clip.frames": 0, "modality": modality}
    configs = [
        load_config(each.env, [*override_pairs(rendered.set), *each.set.items(), *fixed.items()])
        for each in rendered.environments
    ]
    for config in configs:
        if config.backend != "embedded":
            raise SynthError(f"Training cannot render {config.name}. Use `synth render` first.")
    return configs


class RenderedFrames:
    """A rolling pool of scenes. What it holds at a step depends only on the seed and that step."""

    def __init__(
        self, spec: Spec, recipe: TrainingRecipe, seed: int, windows_per_step: float, rank: int = 0
    ) -> None:
        assert recipe.rendered
        rendered, self.spec, self.seed, self.rank = recipe.rendered, spec, seed, rank
        self.configs, self._rename = environment_configs(rendered, spec.modality), recipe.rename
        self.sizes_px = [inputs.model_size(rendered_px(each), spec) for each in self.configs]
        self._environments = rendered.environments
        shares = np.array([each.share for each in rendered.environments])
        self._chances, length = shares / shares.sum(), rendered.frames_per_scene
        self._scenes_per_step = windows_per_step / (rendered.windows_per_frame * length)
        # A short run needs fewer frames than the pool could hold.
        needed = int((recipe.steps or 0) * self._scenes_per_step / 4)
        self._lane_scenes = max(min(rendered.pool_frames // length, needed) // LANES, 1)
        self._lanes: dict[int, dict[int, RenderedScene]] = defaultdict(dict)

    def draw(self, step: int, rng: np.random.Generator) -> RenderedScene:
        turn, lane = divmod(step, LANES)
        oldest, held = int(turn * self._scenes_per_step), self._lanes[lane]
        newest = oldest + self._lane_scenes - 1
        while held and min(held) < oldest:
            del held[min(held)]
        chosen = int(rng.integers(oldest, newest + 1))
        # The newest is made at once, so that a run's processes all render at the same steps.
        for number in {newest, chosen} - held.keys():
            held[number] = self._render(number * LANES + lane)
        return held[chosen]

    def _render(self, number: int) -> RenderedScene:
        rng = generator(self.seed, number, f"rendered scene {self.rank}")
        config = self.configs[chosen := rng.choice(len(self.configs), p=self._chances)]
        first = PAST_OPENING + int(rng.integers(1000 * config.frames_per_scene))
        first -= slot_of(config, first).shot
        names, seed = renamed(config.classes, self._rename), int(rng.integers(2**48))
        frames = map(
            EmbeddedFrames(config, seed).frame, range(first, first + config.frames_per_scene)
        )
        fitted = [fitted_frame(frame, names, self.spec) for frame in frames]
        clutter = self._environments[chosen].clutter
        return RenderedScene(fitted, labelled_classes(names, self.spec), clutter)
