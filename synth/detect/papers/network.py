"""A whole network of the papers: backbone, neck and YOLOv8's head."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from synth.detect import yolo
from synth.detect.papers import yolov4, yolov8
from synth.detect.papers.blocks import DeformableConv
from synth.detect.papers.loss import YoloLoss
from synth.detect.papers.targets import GRID_STRIDES_PX
from synth.detect.spec import CHANNELS, Spec

# At the full rate, a deformable convolution's taps soon wander cells away from a small object.
OFFSET_RATE = 0.1


class Head(yolo.Detect):
    legacy = True  # YOLOv8's class branch, not YOLO11's
    xyxy = True
    cv2: Any
    cv3: Any

    def __init__(self, classes: int, widths: tuple[int, ...], deformable: bool) -> None:
        super().__init__(classes, ch=widths)
        self.stride = torch.tensor(GRID_STRIDES_PX).float()
        self.bias_init()
        for branch in self.cv2:
            # Stock boxes start 15 cells wide. They then barely overlap a small object, whose
            # targets scale with that overlap, and the first few hundred steps teach little.
            branch[-1].bias.data[:] = -0.7 * torch.arange(self.reg_max).repeat(4)
        if deformable:
            for branches in (self.cv2, self.cv3):
                for branch, width in zip(branches, widths, strict=True):
                    branch[0] = nn.Sequential(DeformableConv(width), branch[0])


class YoloNetwork(nn.Module):
    """Images from 0 to 1 in; x1, y1, x2, y2 and class scores for each grid cell out."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        channels, parts = CHANNELS[spec.modality], spec.parts
        body: list[nn.Module]
        widths: tuple[int, ...] = yolov8.WIDTHS
        if spec.model == "yolov4":
            neck = yolov4.SppPan(spec.width)
            body, widths = [yolov4.CSPDarknet53(channels, spec.width), neck], tuple(neck.widths)
        else:
            dual = spec.model == "vifm"
            body = [
                yolov8.DualBackbone(parts) if dual else yolov8.Backbone(channels, parts),
                yolov8.BiFPN() if "bifpn" in parts else yolov8.PathAggregation(parts),
            ]
        self.model = nn.Sequential(*body, Head(len(spec.classes), widths, "deformable" in parts))
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eps = 1e-3  # as in stock weights

    def forward(self, images: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        output = self.model(images)
        return (output["boxes"], output["scores"]) if self.training else output[0]

    @staticmethod
    def rate_share(name: str, trunk_rate: float) -> float:
        """The share of the learning rate that the parameter of this name gets."""
        return (
            OFFSET_RATE if ".offsets." in name else trunk_rate if name.startswith("model.0.") else 1
        )

    def make_loss(self, box_weight: float) -> YoloLoss:
        return YoloLoss(self.model, box_weight)

    def for_inference(self) -> "YoloNetwork":
        """A copy with batch norm folded into the convolutions."""
        fused = deepcopy(self).eval().requires_grad_(False)
        for layer in [module for module in fused.modules() if isinstance(module, yolo.Conv)]:
            layer.conv = nn.utils.fuse_conv_bn_eval(layer.conv, layer.bn)
            layer.bn = nn.Identity()  # type: ignore[assignment]
        return fused
