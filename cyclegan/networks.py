"""Generators and the patch discriminator. Pictures are (N, C, H, W), from -1 to 1."""

from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Generator(nn.Module):
    multiple_px: int  # sides must divide by this
    reach_px: int  # an output pixel depends on inputs this far away; divides by `multiple_px`


class FrameNorm(nn.Module):
    """Instance norm that can hold its statistics, so that the tiles of a frame share them."""

    def __init__(self) -> None:
        super().__init__()
        self.hold = False
        self.held: tuple[Tensor, Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.hold:
            return F.instance_norm(x)
        if self.held is None:
            variance, mean = torch.var_mean(x.float(), (0, 2, 3), correction=0)
            self.held = mean, variance
        return F.batch_norm(x, *self.held)


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    conv = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2)
    if not conv.weight.is_meta:  # a draw there would import torch's compiler, which takes seconds
        nn.init.kaiming_normal_(conv.weight, 0.2)
    nn.init.zeros_(conv.bias)  # type: ignore[arg-type]
    return conv


def _leaky(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2, inplace=True)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _conv(width, width), _conv(width, width)
        nn.init.zeros_(self.second.weight)  # an identity at first, so no norm layer is needed

    def forward(self, x: Tensor) -> Tensor:
        return self.second(_leaky(self.first(x))).add_(x)


class FastGenerator(Generator):
    """A small U-Net that does nearly all its work at half size or less.

    It draws a level, and a gain for the input's own fine detail, which keeps edges sharp and in
    place. It has no norm layers, so a tile's result does not depend on the rest of the frame.
    """

    multiple_px, reach_px = 16, 96
    WIDTHS = (16, 32, 80, 128)

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        widths = self.WIDTHS
        self.down = nn.ModuleList(
            _conv(a, b, 4 if a == inputs else 3, 2)
            for a, b in zip((inputs, *widths), widths, strict=False)
        )
        self.blocks = nn.ModuleList([nn.Identity(), *map(_Residual, widths[1:])])
        self.narrow = nn.ModuleList(_conv(b, a, 1) for a, b in pairwise(widths))
        self.merge = nn.ModuleList(_conv(width, width) for width in widths[:-1])
        self.head = _conv(widths[0], 8 * outputs)
        nn.init.zeros_(self.head.weight)
        self.refines = inputs == outputs

    def forward(self, picture: Tensor) -> Tensor:
        x, skips = picture, []
        for down, block in zip(self.down, self.blocks, strict=True):
            x = block(_leaky(down(x)))
            skips.append(x)
        for depth in reversed(range(len(self.merge))):
            coarse = F.interpolate(0.5 * self.narrow[depth](x), scale_factor=2.0)
            x = _leaky(self.merge[depth](coarse.add_(skips[depth])))
        level, gain = F.pixel_shuffle(self.head(x), 2).chunk(2, 1)
        grey = picture.mean(1, keepdim=True)
        detail = grey - F.interpolate(F.avg_pool2d(grey, 4), scale_factor=4.0, mode="bilinear")
        return level + gain * detail + (picture if self.refines else 0.5 * detail)


def _norm(width: int, batch_norm: bool) -> nn.Module:
    return nn.BatchNorm2d(width) if batch_norm else FrameNorm()


class _ResnetBlock(nn.Module):
    def __init__(self, width: int, batch_norm: bool) -> None:
        super().__init__()

        def half() -> list[nn.Module]:
            conv = nn.Conv2d(width, width, 3, bias=not batch_norm)
            return [nn.ReflectionPad2d(1), conv, _norm(width, batch_norm)]

        self.conv_block = nn.Sequential(*half(), nn.ReLU(True), *half())

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv_block(x)


class ResnetGenerator(Generator):
    """The generator of Zhu et al. (2017). Layers are numbered as in their checkpoints."""

    multiple_px = 4

    def __init__(
        self, inputs: int, outputs: int, width: int = 64, blocks: int = 9, batch_norm: bool = False
    ) -> None:
        super().__init__()
        self.reach_px = 8 * blocks + 16

        def stage(kind: Any, a: int, b: int, size: int, **options: int) -> list[nn.Module]:
            conv = kind(a, b, size, bias=not batch_norm, **options)
            return [conv, _norm(b, batch_norm), nn.ReLU(True)]

        halve = {"stride": 2, "padding": 1}
        self.model = nn.Sequential(
            nn.ReflectionPad2d(3),
            *stage(nn.Conv2d, inputs, width, 7),
            *stage(nn.Conv2d, width, 2 * width, 3, **halve),
            *stage(nn.Conv2d, 2 * width, 4 * width, 3, **halve),
            *(_ResnetBlock(4 * width, batch_norm) for _ in range(blocks)),
            *stage(nn.ConvTranspose2d, 4 * width, 2 * width, 3, output_padding=1, **halve),
            *stage(nn.ConvTranspose2d, 2 * width, width, 3, output_padding=1, **halve),
            nn.ReflectionPad2d(3),
            nn.Conv2d(width, outputs, 7),
            nn.Tanh(),
        )

    def forward(self, picture: Tensor) -> Tensor:
        return self.model(picture)


class _UnetLevel(nn.Module):
    def __init__(self, *layers: nn.Module, skip: bool = True) -> None:
        super().__init__()
        self.model, self.skip = nn.Sequential(*layers), skip

    def forward(self, x: Tensor) -> Tensor:
        # Trained checkpoints saw the skip after the level's first activation, which ran in place.
        return torch.cat([F.leaky_relu(x, 0.2), self.model(x)], 1) if self.skip else self.model(x)


class UnetGenerator(Generator):
    """The U-Net of Isola et al. (2017), for loading their checkpoints."""

    def __init__(self, inputs: int, outputs: int, width: int, depth: int, batch_norm: bool) -> None:
        super().__init__()
        self.multiple_px = self.reach_px = 2**depth
        widths = [width * min(2**level, 8) for level in range(depth)]
        inner: list[nn.Module] = []
        for outer, own in reversed(list(pairwise(widths))):
            down = nn.Conv2d(outer, own, 4, 2, 1, bias=not batch_norm)
            up = nn.ConvTranspose2d(2 * own if inner else own, outer, 4, 2, 1, bias=not batch_norm)
            middle = [_norm(own, batch_norm), *inner] if inner else []
            tail = nn.ReLU(), up, _norm(outer, batch_norm)
            inner = [_UnetLevel(nn.LeakyReLU(0.2), down, *middle, *tail)]
        last = nn.ReLU(), nn.ConvTranspose2d(2 * width, outputs, 4, 2, 1), nn.Tanh()
        first = nn.Conv2d(inputs, width, 4, 2, 1, bias=not batch_norm)
        self.model = _UnetLevel(first, *inner, *last, skip=False)

    def forward(self, picture: Tensor) -> Tensor:
        return self.model(picture)


GENERATORS: dict[str, type[Generator]] = {
    "fast": FastGenerator,
    "resnet9": ResnetGenerator,
    "unet": UnetGenerator,
}


def build_generator(architecture: dict[str, Any]) -> Generator:
    options = dict(architecture)
    return GENERATORS[options.pop("name")](**options)


def patch_discriminator(channels: int, width: int, normalise: bool) -> nn.Sequential:
    """PatchGAN: one verdict for each 70x70 patch."""
    layers: list[nn.Module] = [nn.Conv2d(channels, width, 4, 2, 1), nn.LeakyReLU(0.2, True)]
    for factor, stride in ((1, 2), (2, 2), (4, 1)):
        conv = nn.Conv2d(factor * width, 2 * factor * width, 4, stride, 1)
        layers += [conv, FrameNorm() if normalise else nn.Identity(), nn.LeakyReLU(0.2, True)]
    return nn.Sequential(*layers, nn.Conv2d(8 * width, 1, 4, 1, 1))
