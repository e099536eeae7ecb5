"""Training the illumination-aware network on which detector did better."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from synth.datasets.dataset import Dataset
from synth.detect.devices import to_network
from synth.detect.papers.fusion import LateFusion, thumbnail
from synth.detect.papers.members import member_f1, run_members

MAX_STEPS, LAPS, BATCH = 600, 30, 32
SMOOTHING = 0.2  # keeps the weights within about 0.1 to 0.9, so that a merge hears both


def train_selector(detector: LateFusion, frames: Dataset) -> dict[str, int]:
    """Fit `detector.selector` in place, and return how often each member was the better one."""
    thumbnails: list[Tensor] = []
    results = run_members(detector, frames, lambda frame: thumbnails.append(thumbnail(frame)))
    lead = np.diff(member_f1(results))[:, 0]
    fit_selector(detector.selector, torch.stack(thumbnails), torch.from_numpy(lead).float())
    wins = {"rgb_better": lead < 0, "ir_better": lead > 0, "tied": lead == 0}
    return {name: int(frames.sum()) for name, frames in wins.items()}


def fit_selector(selector: torch.nn.Module, thumbnails: Tensor, ir_lead: Tensor) -> None:
    """A frame counts by the margin of F1 between the two, so near ties teach little."""
    steps = min(MAX_STEPS, max(60, LAPS * len(thumbnails) // BATCH))
    optimizer = torch.optim.AdamW(selector.parameters(), 3e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    selector.train()
    for _ in range(steps):
        rows = torch.multinomial(ir_lead.abs() + 1e-6, BATCH, replacement=True)
        images = to_network(thumbnails[rows], torch.device("cpu"))
        images = images.flip([axis for axis in (2, 3) if torch.rand(()) < 0.5])
        images = images.roll(torch.randint(-8, 9, (2,)).tolist(), (2, 3))
        ir_better = (1 + ir_lead[rows].sign()) / 2
        target = torch.stack([1 - ir_better, ir_better], 1)
        optimizer.zero_grad()
        F.cross_entropy(selector(images), target, label_smoothing=SMOOTHING).backward()
        optimizer.step()
        schedule.step()
    selector.eval()
