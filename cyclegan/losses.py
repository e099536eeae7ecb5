"""The training losses. Pictures are (N, C, H, W), from -1 to 1."""

import torch.nn.functional as F
from torch import Tensor

OBJECT_EMPHASIS = 4.0  # extra weight of a pixel that lies on a labelled object
KEPT_CONTRAST = 0.4  # share of the source's contrast that an object must keep
ALLOWED_GAIN = 2.5  # how far contrast may grow before it counts as invented
NOISE_CONTRAST = 0.02


def least_squares(verdicts: Tensor, target: float) -> Tensor:
    return (verdicts.float() - target).square().mean()


def _gradients(picture: Tensor) -> tuple[Tensor, Tensor]:
    corner = picture[..., :-1, :-1]
    return picture[..., :-1, 1:] - corner, picture[..., 1:, :-1] - corner


def local_contrast(picture: Tensor) -> Tensor:
    """Edge strength at half size, over 6 px. It ignores which side of an edge is the brighter."""
    across, down = _gradients(F.avg_pool2d(picture, 2))
    return F.avg_pool2d((across.abs() + down.abs()).amax(1, keepdim=True), 3, 1, 1)


def structure_loss(source: Tensor, fake: Tensor, objects: Tensor) -> Tensor:
    """Penalise contrast lost on objects, and contrast that appears where the source has none.

    Background contrast may fade at little cost: road paint and print have no thermal image.
    """
    before, after = local_contrast(source), local_contrast(fake)
    on_objects = F.avg_pool2d(objects, 2)[..., :-1, :-1]
    erased = F.relu(KEPT_CONTRAST * before.clamp(max=0.5) - after)
    invented = F.relu(after - ALLOWED_GAIN * before - NOISE_CONTRAST)
    return (erased * (0.1 + OBJECT_EMPHASIS * on_objects) + invented).mean()


def paired_loss(fake: Tensor, target: Tensor, objects: Tensor, has_target: Tensor) -> Tensor:
    """Distance from the registered thermal picture, for the crops that have one.

    A crop's overall level counts for little, because gain control sets it from the whole frame.
    """
    error = fake - target
    level = error.mean((1, 2, 3), keepdim=True)
    across, down = _gradients(error)
    weight = 1 + OBJECT_EMPHASIS * objects
    per_crop = (weight * (error - 0.75 * level).abs()).mean((1, 2, 3))
    per_crop = per_crop + (weight[..., :-1, :-1] * (across.abs() + down.abs())).mean((1, 2, 3))
    return (per_crop * has_target).sum() / has_target.sum().clamp(min=1)
