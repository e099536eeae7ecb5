"""CenterNet's focal loss on the heat maps, and an L1 loss on the boxes."""

import torch
from torch import Tensor
from torch.nn import functional as F

UNCROWDED_OBJECTS = 4
SMALL_SIDE_PX = 8  # up to here a centre's error counts in cells; above, as a share of the side


def centre_loss(
    outputs: tuple[Tensor, ...], batch: dict[str, Tensor], box_weight: float
) -> dict[str, Tensor]:
    """`batch` holds the stacked `centre_targets`, and which classes each window has `labelled`."""
    logits, box = (maps.float() for maps in outputs)
    heat, score = batch["heat"], logits.sigmoid()
    peak, counted = heat == 1, batch["counted"] & batch["labelled"][..., None, None]
    missed = (1 - score).square() * F.softplus(-logits)
    imagined = counted * ((1 - heat).square() * score).square() * F.softplus(logits)
    # Crowded windows count for less, or a street would drown out a lone drone or animal.
    counts = peak.sum((1, 2, 3), keepdim=True)
    weight = (counts / UNCROWDED_OBJECTS).clamp(min=1).rsqrt()
    # At least one object a window, so that a nearly empty batch does not take a huge step.
    weight = weight / (weight * counts).sum().clamp(min=len(heat))
    error = (box - batch["box"]).abs() * (batch["box_weight"] * weight)
    leniency = (batch["box"][:, 2:].exp() / SMALL_SIDE_PX).clamp(min=1)
    return {
        "box_loss": box_weight * ((error[:, :2] / leniency).sum() + error[:, 2:].sum()),
        "cls_loss": (torch.where(peak, missed, imagined) * weight).sum(),
    }
