"""A centre-point network (Zhou et al. 2019, arXiv 1904.07850) on a timm trunk."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synth.detect.centre.loss import centre_loss
from synth.detect.centre.targets import CELL_PX, COARSE_FACTOR, COARSE_FROM_PX, FINE_UP_TO_PX
from synth.detect.centre.trunk import TRUNK
from synth.detect.spec import CHANNELS, Spec

WIDTHS = (32, 48, 64)  # of the neck at strides 4, 8 and 16
DEEPEST_STRIDE_PX = 16
GREY_MEAN, GREY_SPREAD = 0.45, 0.225  # ImageNet's
START_LOGIT, START_LOG_SIDE = -4.6, 2.8
# The focal loss draws every answer toward a half. Near there, the true log-odds are this much more.
SHARPENING = 2.5


def _mix(inputs: int, outputs: int, kernel: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(maps: Tensor) -> Tensor:
    return F.interpolate(maps, scale_factor=2.0)


class CentreNetwork(nn.Module):
    """Images from 0 to 1 in; x1, y1, x2, y2 and class scores for each 4 px cell out.

    It learns only objects that fit a small training window. Larger ones are found by a second
    look at a third of the size, which costs a ninth as much again.
    """

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        trunk: Any = timm.create_model(TRUNK, in_chans=CHANNELS[spec.modality])
        # Under timm's names, so that its weights load. The last stage is too coarse to pay its way.
        self.conv1, self.bn1 = trunk.conv1, trunk.bn1
        self.layer1, self.layer2, self.layer3 = trunk.layer1, trunk.layer2, trunk.layer3
        fine, middle, coarse = WIDTHS
        self.from16, self.from8 = nn.Conv2d(256, coarse, 1), nn.Conv2d(128, middle, 1)
        self.from4, self.down8 = nn.Conv2d(64, fine, 1), nn.Conv2d(middle, fine, 1)
        self.at16 = _mix(coarse, middle, 3)
        self.at8 = _mix(middle, middle, 3)
        self.at4 = _mix(fine, fine, 3)
        self.heat, self.box = nn.Conv2d(fine, len(spec.classes), 1), nn.Conv2d(fine, 4, 1)
        with torch.no_grad():
            self.heat.weight *= 0.1
            self.box.weight *= 0.1
            self.heat.get_parameter("bias").fill_(START_LOGIT)
            self.box.get_parameter("bias").copy_(torch.tensor([0, 0, *[START_LOG_SIDE] * 2]))

    def maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Class logits; and the centre's offset in cells and the log of each side in pixels."""
        x = self.bn1(self.conv1((images - GREY_MEAN) / GREY_SPREAD))
        p4 = self.layer1(F.max_pool2d(x, 3, 2, 1).relu())  # pooling first leaves less to rectify
        p8 = self.layer2(p4)
        x = self.at16(self.from16(self.layer3(p8)))
        x = self.at8(self.from8(p8) + _doubled(x))
        x = self.at4(self.from4(p4) + _doubled(self.down8(x)))
        return self.heat(x), self.box(x)

    def forward(self, images: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        if self.training:
            return self.maps(images)
        small, step = F.avg_pool2d(images, COARSE_FACTOR), DEEPEST_STRIDE_PX
        below, right = ((step - side % step) % step for side in small.shape[2:])
        small = F.pad(small, (0, right, 0, below), value=GREY_MEAN)
        looks = (
            _cells(*self.maps(images), 1, (0, FINE_UP_TO_PX)),
            _cells(*self.maps(small), COARSE_FACTOR, (COARSE_FROM_PX, 10**5)),
        )
        return torch.cat(looks, 2)

    @staticmethod
    def rate_share(name: str, trunk_rate: float) -> float:
        """The share of the learning rate that the parameter of this name gets."""
        return trunk_rate if name.startswith(("conv1.", "bn1.", "layer")) else 1

    def make_loss(self, box_weight: float) -> Callable[..., dict[str, Tensor]]:
        return partial(centre_loss, box_weight=box_weight)

    def for_inference(self) -> "CentreNetwork":
        return deepcopy(self).eval().requires_grad_(False)


def _cells(logits: Tensor, box: Tensor, factor: int, longer_px: tuple[int, int]) -> Tensor:
    """Boxes for every cell. Only one whose box is within `longer_px` keeps its score.

    Cells beside a higher one keep theirs too, since they may be the next person in a group.
    """
    ones = torch.ones_like(box[:, :1])
    cell = torch.cat([ones.cumsum(3), ones.cumsum(2)], 1) - 0.5
    centre, sides = (cell + box[:, :2]) * (CELL_PX * factor), box[:, 2:].exp() * factor
    longer = torch.maximum(sides[:, :1], sides[:, 1:])
    sized = (longer >= longer_px[0]) & (longer <= longer_px[1])
    scores = (SHARPENING * logits).sigmoid() * sized.to(logits.dtype)
    return torch.cat([centre - sides / 2, centre + sides / 2, scores], 1).flatten(2)
