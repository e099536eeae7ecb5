"""YOLOv8n's backbone and neck, with the EGD and VIFM papers' changes as switches.

Layers that stock YOLOv8n also has sit in `layers` under its numbers, so its weights load into them.
"""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synth.detect.papers.blocks import VIFM, MultiScaleAttention, WeightedSum, c2f_ms
from synth.detect.yolo import SPPF, ADown, C2f, C3Ghost, Conv, GhostConv

WIDTHS = (64, 128, 256)  # channels at strides 8, 16 and 32
_STAGES = ((32, 1, 3), (64, 2, 5), (128, 2, 7), (256, 1, 9))  # channels, depth, MSBlock's kernel
_LEVEL_LAYERS = (range(0, 5), range(5, 7), range(7, 10))


def _downsample(inputs: int, outputs: int, parts: Collection[str]) -> nn.Module:
    return (GhostConv if "ghost" in parts else Conv)(inputs, outputs, 3, 2)


def _attention(channels: int, parts: Collection[str]) -> nn.Module:
    return MultiScaleAttention(channels) if "ema" in parts else nn.Identity()


def upsample(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0)


class Backbone(nn.Module):
    def __init__(self, channels: int, parts: Collection[str]) -> None:
        super().__init__()
        layers = [_downsample(channels, 16, parts)]
        attention: list[nn.Module] = [nn.Identity()]
        for width, depth, kernel in _STAGES:
            # ADown blurs before it samples, which at stride 2 would erase small objects.
            pooled = "adown" in parts and width > 32
            down = ADown(width // 2, width) if pooled else _downsample(width // 2, width, parts)
            if "c2f_ms" in parts:
                block = c2f_ms(width, width, depth, kernel)
            else:
                block = (C3Ghost if "ghost" in parts else C2f)(width, width, depth, True)
            layers += [down, block]
            attention += [nn.Identity(), _attention(width, parts)]
        pyramid = SPPF(256, 256)
        pyramid.cv1.act = nn.SiLU()  # as in YOLOv8; later versions dropped it
        self.layers = nn.ModuleList([*layers, pyramid])
        self.attention = nn.ModuleList([*attention, _attention(256, parts)])

    def advance(self, x: Tensor, level: int) -> Tensor:
        """From the image or the level above to detection level 0, 1 or 2."""
        for number in _LEVEL_LAYERS[level]:
            x = self.attention[number](self.layers[number](x))
        return x

    def forward(self, x: Tensor) -> list[Tensor]:
        return [x := self.advance(x, level) for level in range(3)]


class DualBackbone(nn.Module):
    """A backbone per modality. At each level they trade features, and the neck gets their sum."""

    def __init__(self, parts: Collection[str]) -> None:
        super().__init__()
        self.visible, self.infrared = Backbone(3, parts), Backbone(1, parts)
        self.exchange = nn.ModuleList(VIFM(width) for width in WIDTHS if "vifm" in parts)

    def forward(self, x: Tensor) -> list[Tensor]:
        visible, infrared = x[:, :3], x[:, 3:]
        levels = []
        for level in range(3):
            visible = self.visible.advance(visible, level)
            infrared = self.infrared.advance(infrared, level)
            if self.exchange:
                visible, infrared = self.exchange[level](visible, infrared)
            levels.append(visible + infrared)
        return levels


class PathAggregation(nn.Module):
    """The stock neck: top-down then bottom-up, joined by concatenation."""

    def __init__(self, parts: Collection[str]) -> None:
        super().__init__()
        joins = {"12": (384, 128), "15": (192, 64), "18": (192, 128), "21": (384, 256)}
        block = C3Ghost if "ghost" in parts else C2f
        self.layers = nn.ModuleDict({name: block(*widths) for name, widths in joins.items()})
        self.layers["16"] = _downsample(64, 64, parts)
        self.layers["19"] = _downsample(128, 128, parts)
        self.attention = nn.ModuleDict(
            {name: _attention(inputs, parts) for name, (inputs, _) in joins.items()}
        )

    def _join(self, name: str, *maps: Tensor) -> Tensor:
        return self.layers[name](self.attention[name](torch.cat(maps, 1)))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = levels
        middle = self._join("12", upsample(p5), p4)
        p3 = self._join("15", upsample(middle), p3)
        p4 = self._join("18", self.layers["16"](p3), middle)
        return [p3, p4, self._join("21", self.layers["19"](p4), p5)]


class BiFPN(nn.Module):
    """The same paths joined by learned weighted sums, plus a skip across the middle level."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.ModuleList([Conv(256, 128), Conv(128, 64)])
        self.down = nn.ModuleList([Conv(64, 128, 3, 2), Conv(128, 256, 3, 2)])
        self.nodes = nn.ModuleList(
            nn.Sequential(WeightedSum(inputs), C2f(width, width))
            for inputs, width in ((2, 128), (2, 64), (3, 128), (2, 256))
        )

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = levels
        middle = self.nodes[0]([upsample(self.narrow[0](p5)), p4])
        p3 = self.nodes[1]([upsample(self.narrow[1](middle)), p3])
        p4 = self.nodes[2]([self.down[0](p3), middle, p4])
        return [p3, p4, self.nodes[3]([self.down[1](p4), p5])]
