"""A quicker backward pass for depthwise convolutions on the CPU.

torch's own takes half of a training step, and more in bfloat16.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synth.render.compiled import kernel, unsigned


@kernel
def _add_gradients(
    given: tuple[np.ndarray, np.ndarray, np.ndarray],
    stride: int,
    of_image: np.ndarray,
    of_taps: np.ndarray,
) -> None:
    """Channels come last, so that the inner loops run along them."""
    image, taps, of_output = given
    (count, height, width, channels), side = image.shape, len(taps)
    for n in range(count):
        for row in range(of_output.shape[1]):
            top = row * stride - side // 2
            for column in range(of_output.shape[2]):
                left, back = column * stride - side // 2, of_output[n, row, column]
                for y in range(max(top, 0), min(top + side, height)):
                    for x in range(max(left, 0), min(left + side, width)):
                        pixel, of_pixel = image[n, y, x], of_image[n, y, x]
                        tap, of_tap = taps[y - top, x - left], of_taps[y - top, x - left]
                        for channel in range(unsigned(channels)):
                            of_pixel[channel] += back[channel] * tap[channel]
                        for channel in range(unsigned(channels)):
                            of_tap[channel] += back[channel] * pixel[channel]


def _channels_last(maps: Tensor) -> np.ndarray:
    return maps.detach().permute(0, 2, 3, 1).float().contiguous().numpy()


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, image: Tensor, weight: Tensor, stride: int) -> Tensor:
        context.save_for_backward(image, weight)
        context.stride = stride
        return F.conv2d(image, weight, None, stride, weight.shape[2] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, of_output: Tensor) -> tuple[Tensor, Tensor, None]:  # type: ignore[override]
        image, weight = context.saved_tensors
        given = _channels_last(image), _channels_last(weight.transpose(0, 1))[0]
        of_image, of_taps = map(np.zeros_like, given)
        _add_gradients((*given, _channels_last(of_output)), context.stride, of_image, of_taps)
        return (
            torch.from_numpy(of_image).permute(0, 3, 1, 2).to(image.dtype),
            torch.from_numpy(of_taps).permute(2, 0, 1)[:, None],
            None,
        )


class _QuickDepthwise(nn.Conv2d):
    def forward(self, image: Tensor) -> Tensor:
        if self.training and image.is_cpu:
            return _Depthwise.apply(image, self.weight, self.stride[0])
        return super().forward(image)


def quicken_depthwise(network: nn.Module) -> None:
    """In place, for the layers that have no bias and are padded to keep their size."""
    for layer in network.modules():
        if type(layer) is not nn.Conv2d or layer.bias is not None:
            continue
        side = layer.kernel_size[0]
        is_plain = (layer.padding, layer.dilation) == ((side // 2,) * 2, (1, 1))
        if is_plain and layer.groups == layer.in_channels == layer.out_channels > 1:
            layer.__class__ = _QuickDepthwise
