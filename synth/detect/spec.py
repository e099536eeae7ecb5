"""What a detector is, apart from its weights. Stored with them, so that loading needs no flags."""

from typing import Literal

from pydantic import Field

from synth.config.types import Section
from synth.core.frame import Modality

Input = Literal["rgb", "ir", "rgbt"]
VIEWS: dict[str, tuple[Modality, ...]] = {"rgb": ("rgb",), "ir": ("ir",), "rgbt": ("rgb", "ir")}
CHANNELS = {"rgb": 3, "ir": 1, "rgbt": 4}
STRIDE_PX = 32
MAX_SIZE_PX = 8192
MAX_CLASSES = 2000
# Each model's switchable parts, in the order in which its paper's ablation adds them.
PARTS: dict[str, tuple[str, ...]] = {
    "centre": (),
    "yolov8n": (),
    "egd": ("ghost", "ema", "deformable"),
    "vifm": ("vifm", "c2f_ms", "adown", "bifpn"),
    "yolov4": (),
    "ian": (),
}


class Spec(Section):
    model: Literal["centre", "yolov8n", "egd", "vifm", "yolov4", "ian"]
    modality: Input
    classes: tuple[str, ...] = Field(min_length=1, max_length=MAX_CLASSES)
    parts: tuple[str, ...] = ()
    width: float = Field(0.25, gt=0, le=2)  # of YOLOv4
    image_size: int = Field(640, ge=STRIDE_PX, le=MAX_SIZE_PX)  # a frame's longer side
    enlarge: bool = True  # whether a smaller frame is brought up to that
    min_box_px: float = Field(0, ge=0, le=1000)  # in the frame's pixels; smaller answers grow
    stretch_ir: bool = False
    restore: bool = False

    @property
    def reference(self) -> Modality:
        """The view whose labels and pixels the detector works in. Thermal shows more by night."""
        return VIEWS[self.modality][-1]
