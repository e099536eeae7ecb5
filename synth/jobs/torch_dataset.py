"""Pairs rendered on the fly, for a torch `DataLoader`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from synth.config.environments import Environment
from synth.config.layers import Overrides
from synth.core.errors import SynthError, needs_extra
from synth.core.frame import Frame
from synth.jobs.render import Size, configure, embedded_frame, scene_length

with needs_extra("gan"):
    import torch
    from torch.utils.data import Dataset

Sample = dict[str, Any]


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
        overrides: Overrides = None,
        seed: int = 0,
        transform: Callable[[Frame], Any] | None = None,
    ) -> None:
        self.config = configure(env, overrides, frames=frames, time=time, size=size)
        if self.config.backend != "embedded":
            raise SynthError(
                "RenderedPairs needs the embedded back end. Capture from AirSim with "
                "`synth render`, then use open_dataset."
            )
        self.classes, self.seed = self.config.classes, seed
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
        return self.transform(embedded_frame(self.config, self.seed, index))

    @staticmethod
    def collate(samples: Sequence[Sample]) -> Sample:
        """Stack the images, and list the labels, whose number differs between frames."""
        batch: Sample = {key: [sample[key] for sample in samples] for key in samples[0]}
        return batch | {key: torch.stack(batch[key]) for key in ("rgb", "ir")}


def to_tensors(frame: Frame) -> Sample:
    """Images as uint8 (channels, height, width); boxes as x1, y1, x2, y2 in the RGB's pixels."""
    sample: Sample = {
        name: torch.from_numpy(np.atleast_3d(view.image).transpose(2, 0, 1).copy())
        for name, view in frame.views.items()
    }
    boxes = frame.views["rgb"].boxes
    return sample | {
        "boxes": torch.from_numpy(boxes.targets.xyxy).float(),
        "labels": torch.from_numpy(boxes.targets.class_id),
        "ignore_boxes": torch.from_numpy(boxes.xyxy[boxes.ignore]).float(),
        "meta": frame.meta,
    }
