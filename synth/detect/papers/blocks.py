"""The papers' layers that Ultralytics does not have."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synth.detect.yolo import C2f, Conv


class MultiScaleAttention(nn.Module):
    """EMA (Ouyang et al. 2023): per channel group, two branches weight each other's maps."""

    def __init__(self, channels: int, groups: int = 8) -> None:
        super().__init__()
        self.group_channels = width = channels // groups
        self.axis_gate = nn.Conv2d(width, width, 1)
        self.norm = nn.GroupNorm(width, width)
        self.local = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        groups = x.reshape(-1, self.group_channels, *x.shape[2:])
        rows = self.axis_gate(groups.mean(3, keepdim=True)).sigmoid()
        columns = self.axis_gate(groups.mean(2, keepdim=True)).sigmoid()
        gated, local = self.norm(groups * rows * columns), self.local(groups)
        weight = self._weigh(local, by=gated) + self._weigh(gated, by=local)
        return (groups * weight.sigmoid().to(x.dtype)).reshape(x.shape)

    @staticmethod
    def _weigh(maps: Tensor, by: Tensor) -> Tensor:
        return (by.mean((2, 3), keepdim=True).softmax(1) * maps).sum(1, keepdim=True)


class DeformableConv(nn.Module):
    """Modulated deformable 3x3 convolution (DCNv2, Zhu et al. 2019), then batch norm and SiLU.

    Equal to torchvision's `deform_conv2d`, but made of `grid_sample` and a 1x1 convolution,
    so that it exports to standard ONNX.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.offsets = nn.Conv2d(channels, 27, 3, padding=1)  # 9 in x, 9 in y, 9 weights
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)
        self.mix = Conv(9 * channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(self.sample(x))

    def sample(self, x: Tensor) -> Tensor:
        """Each channel at its nine shifted, weighted taps: (batch, channels * 9, height, width)."""
        batch, _, height, width = x.shape
        shift_x, shift_y, weight = self.offsets(x).float().chunk(3, 1)
        tap = torch.arange(9, device=x.device).view(9, 1, 1)
        columns = shift_x + (tap % 3 - 1 + torch.arange(width, device=x.device))
        rows = shift_y + (tap // 3 - 1 + torch.arange(height, device=x.device)[:, None])
        grid = torch.stack(((2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1), -1)
        taps = F.grid_sample(x.float().contiguous(), grid.flatten(1, 2), align_corners=False)
        taps = taps * weight.sigmoid().reshape(batch, 1, 9 * height, width)
        return taps.reshape(batch, -1, height, width)


class MSBlock(nn.Module):
    """Channel groups in a chain: Y1 = X1 and Yi = IB(Xi) + Y(i-1), IB an inverted bottleneck."""

    def __init__(self, channels: int, kernel: int, groups: int = 2, expansion: int = 3) -> None:
        super().__init__()
        part = channels // groups
        wide = part * expansion
        self.bottlenecks = nn.ModuleList(
            nn.Sequential(Conv(part, wide), Conv(wide, wide, kernel, g=wide), Conv(wide, part))
            for _ in range(groups - 1)
        )
        self.mix = Conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        first, *others = x.chunk(len(self.bottlenecks) + 1, 1)
        chain = [first]
        for bottleneck, part in zip(self.bottlenecks, others, strict=True):
            chain.append(bottleneck(part) + chain[-1])
        return self.mix(torch.cat(chain, 1))


def c2f_ms(inputs: int, outputs: int, depth: int, kernel: int) -> nn.Module:
    """C2f with an MSBlock in place of each bottleneck."""
    block = C2f(inputs, outputs, depth)
    block.m = nn.ModuleList(MSBlock(block.c, kernel) for _ in range(depth))
    return block


class VIFM(nn.Module):
    """Channel attention over both modalities; each then gains the other's weighted features."""

    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        both = 2 * channels
        self.attention = nn.Sequential(
            nn.Conv2d(both, both // reduction, 1, bias=False),
            nn.ReLU(),
            nn.Conv2d(both // reduction, both, 1, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, visible: Tensor, infrared: Tensor) -> tuple[Tensor, Tensor]:
        pooled = torch.cat([x.mean((2, 3), keepdim=True) for x in (visible, infrared)], 1)
        visible_weight, infrared_weight = self.attention(pooled).chunk(2, 1)
        return visible + infrared * infrared_weight, infrared + visible * visible_weight


class WeightedSum(nn.Module):
    """BiFPN's fast normalised fusion (Tan et al. 2020)."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(inputs))

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        weight = self.weight.relu()
        weight = weight / (1e-4 + weight.sum())
        total = weight[0] * maps[0]
        for position in range(1, len(maps)):
            total = total + weight[position] * maps[position]
        return total
