"""A whole detector network: backbone, neck, head and loss."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

from synth.detect import yolo, yolov4, yolov8
from synth.detect.blocks import DeformableConv
from synth.detect.spec import CHANNELS, Spec


class Head(yolo.Detect):
    legacy = True  # YOLOv8's class branch, not YOLO11's
    xyxy = True
    cv2: Any
    cv3: Any

    def __init__(self, classes: int, widths: tuple[int, ...], deformable: bool) -> None:
        super().__init__(classes, ch=widths)
        self.stride = torch.tensor([8.0, 16.0, 32.0])
        self.bias_init()
        for branch in self.cv2:
            # Stock boxes start 15 cells wide. They then barely overlap a small object, whose
            # targets scale with that overlap, and the first few hundred steps teach little.
            branch[-1].bias.data[:] = -0.7 * torch.arange(self.reg_max).repeat(4)
        if deformable:
            for branches in (self.cv2, self.cv3):
                for branch, width in zip(branches, widths, strict=True):
                    branch[0] = nn.Sequential(DeformableConv(width), branch[0])

    def _inference(self, x: dict[str, Any]) -> Tensor:
        """Decode in float32: a 16-bit float cannot place a box to the pixel."""
        with torch.autocast(x["boxes"].device.type, enabled=False):
            return super()._inference(_as_float32(x))


class Network(yolo.BaseModel):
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
        self.stride = self.model[-1].stride
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eps = 1e-3  # as in stock weights

    def _predict_once(self, x: Tensor, profile: bool = False, embed: Any = None) -> Any:
        output = self.model(x)
        return output if self.training else output[0]

    def loss(self, batch: dict[str, Any], preds: Any = None) -> Any:
        """A batch brings its `raw` outputs when a CUDA graph has made them."""
        return super().loss(batch, batch.get("raw", preds))

    def init_criterion(self) -> "Loss":
        return Loss(self)

    def for_inference(self) -> "Network":
        """A copy with batch norm folded into the convolutions."""
        fused = (
            deepcopy(self).eval().requires_grad_(False).to(memory_format=torch.contiguous_format)
        )
        return fused.fuse(verbose=False).to(memory_format=torch.channels_last)


class Loss(yolo.v8DetectionLoss):
    """YOLOv8's loss in float32, with no background loss inside ignore regions."""

    bce: Any

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.bce = self._class_loss

    def loss(self, preds: dict[str, Any], batch: dict[str, Tensor]) -> Any:
        self.ignored = batch["ignored"]
        with torch.autocast(self.device.type, enabled=False):
            total, parts = super().loss(_as_float32(preds), batch)
        # Fetched now, because after the backward pass the trainer would wait for the GPU to do so.
        return total, dict(zip(parts, torch.stack(list(parts.values())).cpu(), strict=True))

    def _class_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        counted = ~self.ignored[..., None] | (targets > 0).any(-1, keepdim=True)
        return F.binary_cross_entropy_with_logits(logits, targets, reduction="none") * counted


def _as_float32(raw: dict[str, Any]) -> dict[str, Any]:
    # Of the feature maps only the size and type are used.
    maps = [level[:, :1].float() for level in raw["feats"]]
    return {"boxes": raw["boxes"].float(), "scores": raw["scores"].float(), "feats": maps}


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_gflops(network: nn.Module, channels: int, width_px: int, height_px: int) -> float:
    """Twice the multiply-adds of the convolutions and linear layers, for one image."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(next(network.parameters()).new_zeros(1, channels, height_px, width_px))
    return counter.get_total_flops() / 1e9
