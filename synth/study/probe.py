"""The probe: a small centre-point detector whose recipe is fixed, so only data moves its score.

ResNet-18 to stride 16, a top-down path to stride 4, and CenterNet's head and loss (Zhou, Wang and
Krähenbühl, Objects as Points, 2019).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import timm
import torch
from torch import nn
from torch.nn import functional

from synth.core.boxes import Boxes
from synth.core.frame import Frame
from synth.detect.centre.trunk import TRUNK
from synth.study.frames import FrameSet, grey_of
from synth.study.probe_crops import STRIDE_PX, cut, draw_window, target_maps

BATCH = 12
MAX_DETECTIONS = 100
_WIDTH = 48


class Probe(nn.Module):
    """Starts from `trunk_weights`, a three-channel ResNet-18's tensors, or else at random."""

    def __init__(
        self, class_count: int, trunk_weights: Mapping[str, torch.Tensor] | None = None
    ) -> None:
        super().__init__()
        self.trunk = timm.create_model(
            TRUNK,
            pretrained=trunk_weights is not None,
            pretrained_cfg_overlay={"state_dict": dict(trunk_weights or {})},
            in_chans=1,
            features_only=True,
            out_indices=(1, 2, 3),
        )
        self.lateral = nn.ModuleList(nn.Conv2d(width, _WIDTH, 1) for width in (64, 128, 256))
        self.head = nn.Sequential(
            nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1, bias=False),
            nn.BatchNorm2d(_WIDTH),
            nn.ReLU(),
            nn.Conv2d(_WIDTH, class_count + 4, 3, padding=1),
        )
        # Begin by seeing nothing, with 20 px boxes in the middle of their cells.
        prior = [-4.0] * class_count + [0.5, 0.5, 3.0, 3.0]
        self.head[-1].bias = nn.Parameter(torch.tensor(prior))

    def forward(self, grey: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For each cell, class logits and a box: its centre's offset and its log size."""
        levels = self.trunk((grey / 255 - 0.45) / 0.225)
        *finer, merged = (conv(level) for conv, level in zip(self.lateral, levels, strict=True))
        for level in reversed(finer):
            merged = level + functional.interpolate(merged, size=level.shape[2:])
        output = self.head(merged)
        return output[:, :-4], output[:, -4:]

    @torch.inference_mode()
    def detect(self, frame: Frame) -> Boxes:
        """The strongest peaks in the frame's thermal view, however faint."""
        device = next(self.parameters()).device
        grey = torch.tensor(grey_of(frame), dtype=torch.float32, device=device)
        logits, box = self(grey[None, None])
        heat = logits[0].sigmoid()
        peaks = heat * (heat == functional.max_pool2d(heat, 3, 1, 1))
        score, cell = peaks.flatten().topk(min(MAX_DETECTIONS, peaks.numel()))
        class_id, row, column = np.unravel_index(cell.cpu().numpy(), peaks.shape)
        boxes = box[0].cpu().numpy()[:, row, column].T.astype(np.float64)
        centre_px = (np.column_stack([column, row]) + boxes[:, :2]) * STRIDE_PX
        half_px = np.exp(boxes[:, 2:]) / 2
        xyxy = np.hstack([centre_px - half_px, centre_px + half_px])
        return Boxes(xyxy, class_id, score=score.cpu().numpy())


def train_probe(
    parts: Sequence[FrameSet],
    *,
    steps: int,
    seed: int,
    trunk_weights: Mapping[str, torch.Tensor] | None,
    device: torch.device,
    on_step: Callable[[], None] = lambda: None,
) -> Probe:
    """Train on equal shares of `parts`, whatever their sizes."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        probe = Probe(len(parts[0].classes), trunk_weights)
    probe.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(probe.parameters(), weight_decay=0.05)
    # Warm up over a tenth of the steps. OneCycleLR divides by zero if that is exactly one step.
    warm_up = 0.2 if steps == 10 else 0.1
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, steps, pct_start=warm_up)
    for grey, maps in _batches(parts, steps, np.random.default_rng(seed)):
        optimiser.zero_grad()
        logits, box = probe(grey.to(device))
        _loss(logits, box, maps.to(device)).backward()
        nn.utils.clip_grad_norm_(probe.parameters(), 10)
        optimiser.step()
        schedule.step()
        on_step()
    return probe.eval()


def _loss(logits: torch.Tensor, box: torch.Tensor, maps: torch.Tensor) -> torch.Tensor:
    heat, true_box, weight, counted = maps.split([logits.shape[1], 4, 1, 1], dim=1)
    chance, is_centre = logits.sigmoid(), heat == 1
    at_centres = (1 - chance) ** 2 * functional.logsigmoid(logits)
    elsewhere = counted * (1 - heat) ** 4 * chance**2 * functional.logsigmoid(-logits)
    focal = -torch.where(is_centre, at_centres, elsewhere).sum()
    return (2 * (weight * (box - true_box).abs()).sum() + focal) / is_centre.sum().clamp(min=1)


def _batches(
    parts: Sequence[FrameSet], steps: int, rng: np.random.Generator
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Decode one batch ahead of the optimiser, so memory does not grow with the data."""

    def make(step: int) -> tuple[torch.Tensor, torch.Tensor]:
        crops, maps = [], []
        for slot in range(step * BATCH, (step + 1) * BATCH):
            part = parts[slot % len(parts)]
            frame = part[int(rng.integers(len(part)))]
            assert frame.ir is not None
            window = draw_window(frame.ir.boxes, frame.ir.size_px, rng)
            crops.append(cut(grey_of(frame), window)[None])
            maps.append(target_maps(frame.ir.boxes, window, len(part.classes)))
        return torch.from_numpy(np.stack(crops)), torch.from_numpy(np.stack(maps))

    with ThreadPoolExecutor(1) as decoder:
        coming = decoder.submit(make, 0)
        for step in range(1, steps + 1):
            batch = coming.result()
            if step < steps:
                coming = decoder.submit(make, step)
            yield batch
