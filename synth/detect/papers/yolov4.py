"""YOLOv4's body (Bochkovskiy et al. 2020): CSPDarknet53 with Mish, SPP and PAN, at any width."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from synth.detect.papers.yolov8 import upsample
from synth.detect.yolo import SPP, Conv


def _mish(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    return Conv(inputs, outputs, kernel, stride, act=nn.Mish())


def _leaky(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    return Conv(inputs, outputs, kernel, stride, act=nn.LeakyReLU(0.1))


def _alternating(inputs: int, narrow: int, count: int) -> nn.Sequential:
    """An odd number of convolutions, 1x1 to `narrow` and 3x3 to twice that, in turn."""
    layers = [_leaky(inputs, narrow)]
    for _ in range(count // 2):
        layers += [_leaky(narrow, 2 * narrow, 3), _leaky(2 * narrow, narrow)]
    return nn.Sequential(*layers)


def stem_channels(width: float) -> int:
    """The first layer's channels; every other layer's are a multiple of them."""
    return max(4, 4 * round(8 * width))


class _CrossStage(nn.Module):
    def __init__(self, channels: int, depth: int, first: bool) -> None:
        super().__init__()
        half = channels // 2
        route = channels if first else half
        self.down = _mish(half, channels, 3, 2)
        self.bypass, self.enter = _mish(channels, route), _mish(channels, route)
        self.residuals = nn.ModuleList(
            nn.Sequential(_mish(route, half), _mish(half, route, 3)) for _ in range(depth)
        )
        self.leave, self.mix = _mish(route, route), _mish(2 * route, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.down(x)
        y = self.enter(x)
        for residual in self.residuals:
            y = y + residual(y)
        return self.mix(torch.cat((self.leave(y), self.bypass(x)), 1))


class CSPDarknet53(nn.Module):
    def __init__(self, channels: int, width: float) -> None:
        super().__init__()
        base = stem_channels(width)
        self.stem = _mish(channels, base, 3)
        self.stages = nn.ModuleList(
            _CrossStage(base * 2 ** (stage + 1), depth, first=stage == 0)
            for stage, depth in enumerate((1, 2, 8, 8, 4))
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        x = self.stem(x)
        return [x := stage(x) for stage in self.stages][2:]


class SppPan(nn.Module):
    def __init__(self, width: float) -> None:
        super().__init__()
        self.widths = c3, c4, c5 = [stem_channels(width) * factor for factor in (4, 8, 16)]
        pyramid = SPP(2 * c5, c5)  # its two convolutions are the neck's third and fourth
        pyramid.cv1.act = pyramid.cv2.act = nn.LeakyReLU(0.1)
        self.top = nn.Sequential(
            *_alternating(2 * c5, c5, 3)[:2], pyramid, *_alternating(c5, c5, 3)[1:]
        )
        self.narrow = nn.ModuleList([_leaky(c5, c4), _leaky(c4, c3)])
        self.lateral = nn.ModuleList([_leaky(2 * c4, c4), _leaky(2 * c3, c3)])
        self.down = nn.ModuleList([_leaky(c3, c4, 3, 2), _leaky(c4, c5, 3, 2)])
        self.joins = nn.ModuleList(_alternating(2 * c, c, 5) for c in (c4, c3, c4, c5))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = levels
        p5 = self.top(p5)
        p4 = self.joins[0](torch.cat((self.lateral[0](p4), upsample(self.narrow[0](p5))), 1))
        p3 = self.joins[1](torch.cat((self.lateral[1](p3), upsample(self.narrow[1](p4))), 1))
        p4 = self.joins[2](torch.cat((self.down[0](p3), p4), 1))
        return [p3, p4, self.joins[3](torch.cat((self.down[1](p4), p5), 1))]
