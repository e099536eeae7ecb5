"""Pairs rendered on the fly, for a torch `DataLoader`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import Environment
from synth.config.layers import Overrides
from synth.core.boxes import Boxes
from synth.core.errors import SynthError, needs_extra
from synth.core.frame import MODALITIES, Frame
from synth.jobs.render import Size, configure, scene_length

with needs_extra("gan"):
    import torch
    from torch.utils.data import Dataset

Tensors = dict[str, Any]


class RenderedPairs(Dataset[Any]):
    """A map-style data set of `frames` pairs an epoch, none of which touches the disk.

    Item `i` depends only on the config, the seed, the epoch and `i`, so any number of loader
    workers and any sampler give the same pairs. Call `set_epoch` to get scenes not seen before.
    Neighbouring items share a scene and are cheapest in order; scenes are already random.
    """

    def __init__(
        self,
        env: Environment = "city",
        *,
        frames: int | None = None,
        time: str | None = None,
        size: Size | None = None,
        modality: str | None = None,
        overrides: Overrides = None,
        seed: int = 0,
        transform: Callable[[Frame], Any] | None = None,
    ) -> None:
        self.config = configure(
            env, overrides, frames=frames, time=time, size=size, modality=modality
        )
        if self.config.backend != "embedded":
            raise SynthError(
                "RenderedPairs needs the embedded back end. Capture from AirSim with "
                "`synth render`, then use open_dataset."
            )
        self.classes, self.seed = self.config.classes, seed
        self._frames = EmbeddedFrames(self.config, seed)
        self.transform = transform or to_tensors
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # for persistent workers

    def set_epoch(self, epoch: int) -> None:
        """Epoch 0 holds the frames that `render_dataset` writes; each other holds new scenes."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return self.config.frames

    def __getitem__(self, index: int) -> Any:
        scene = scene_length(self.config)
        first = int(self._epoch) * -(-len(self) // scene) * scene
        index = first + range(len(self))[index]
        return self.transform(self._frames.frame(index))

    @staticmethod
    def collate(samples: Sequence[Tensors]) -> Tensors:
        """Stack the images, and list the labels, whose number differs between frames."""
        batch: Tensors = {key: [sample[key] for sample in samples] for key in samples[0]}
        return batch | {key: torch.stack(batch[key]) for key in MODALITIES if key in batch}


def _label_tensors(boxes: Boxes, prefix: str = "") -> Tensors:
    return {
        f"{prefix}boxes": torch.from_numpy(boxes.targets.xyxy).float(),
        f"{prefix}labels": torch.from_numpy(boxes.targets.class_id),
        f"{prefix}ignore_boxes": torch.from_numpy(boxes.xyxy[boxes.ignore]).float(),
    }


def to_tensors(frame: Frame) -> Tensors:
    """Images as uint8 (channels, height, width), and boxes as x1, y1, x2, y2.

    Keys that start with `rgb_` or `ir_` hold one camera's labels. The plain ones are in the first
    camera's pixels, and hold what either camera shows.
    """
    sample: Tensors = {"meta": frame.meta}
    for name, view in frame.views.items():
        sample[name] = torch.from_numpy(np.atleast_3d(view.image).transpose(2, 0, 1).copy())
        sample |= _label_tensors(view.boxes, f"{name}_")
    boxes = next(iter(frame.views.values())).boxes
    shown = np.concatenate([view.boxes.targets.instance_id for view in frame.views.values()])
    return sample | _label_tensors(
        replace(boxes, ignore=~np.isin(np.asarray(boxes.instance_id), shown))
    )
