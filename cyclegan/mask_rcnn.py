"""Masks from torchvision's Mask R-CNN, as Yang, Ma and Zakhor made them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torchvision.models.detection import MaskRCNN_ResNet50_FPN_Weights, maskrcnn_resnet50_fpn
from torchvision.models.detection.roi_heads import paste_masks_in_image

from cyclegan.devices import pick_device
from cyclegan.masks import Kind, box_window, masks_from_boxes

_COCO_CLASSES = {"person": [1], "car": [3, 8], "heavy": [6, 8]}
MIN_FILL = 0.15  # a mask that covers less of its box has failed


class MaskRcnn:
    """Runs the mask head on the given boxes. Where it fails, the shape prior's mask stays.

    Without `model`, torchvision downloads its COCO weights (170 MB) on first use.
    """

    def __init__(self, device: str | None = None, model: torch.nn.Module | None = None) -> None:
        self.device = pick_device(device)
        self.model = model or maskrcnn_resnet50_fpn(weights=MaskRCNN_ResNet50_FPN_Weights.COCO_V1)
        self.model.to(self.device).eval()

    @torch.inference_mode()
    def __call__(
        self, rgb: np.ndarray, xyxy: np.ndarray, kinds: Sequence[Kind | None]
    ) -> np.ndarray:
        labels = masks_from_boxes(rgb, xyxy, kinds)
        wanted = [(row, kind) for row, kind in enumerate(kinds) if kind]
        if not wanted:
            return labels
        model: Any = self.model
        boxes = torch.tensor(xyxy[[row for row, _ in wanted]]).float().to(self.device)
        picture = torch.tensor(rgb).to(self.device).permute(2, 0, 1) / 255
        batch, (resized,) = model.transform([picture], [{"boxes": boxes}])
        features, heads = model.backbone(batch.tensors), model.roi_heads
        for (row, kind), box, seen in zip(wanted, boxes, resized["boxes"], strict=True):
            pooled = heads.mask_roi_pool(features, [seen[None]], batch.image_sizes)
            logits = heads.mask_predictor(heads.mask_head(pooled))[:, _COCO_CLASSES[kind]]
            rows, columns = window = box_window(xyxy[row], rgb.shape)
            part = labels[window]
            if not part.size:
                continue
            local = box - box.new_tensor([columns.start, rows.start] * 2)
            chances = paste_masks_in_image(logits.amax(1, True).sigmoid(), local[None], part.shape)
            found = (chances[0, 0] > 0.5).cpu().numpy()
            if found.mean() >= MIN_FILL:
                part[part == row + 1] = 0
                part[found] = row + 1
        return labels
