"""The frames most worth labelling, with the detector's boxes, for CVAT and Label Studio."""

import json
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from synth.adapt.footage import thermal_view
from synth.adapt.material import MODEL_LABELLED
from synth.core.boxes import Boxes
from synth.core.frame import Frame
from synth.datasets.dataset import Dataset
from synth.datasets.pixels.images import encode_image
from synth.datasets.related import signatures

FOLDER = "to-label"
_LEAST_WORTH = 0.05  # so that frames with nothing found are still chosen for their variety


def pick_frames(frames: Dataset, found: Sequence[Boxes], count: int) -> list[int]:
    """Frames whose objects the detector is unsure of, and that look unlike those chosen before."""
    scores = [np.asarray(boxes.score) for boxes in found]
    worth = np.sqrt([(own * own * (1 - own)).sum() for own in scores]) + _LEAST_WORTH
    looks = signatures(frames).astype(np.float32)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-6
    novelty, chosen = np.ones(len(frames)), list[int]()
    for _ in range(min(count, len(frames))):
        merit = worth * novelty
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
        novelty *= 1 - (looks @ looks[chosen[-1]]).clip(0, 0.97)
    return sorted(chosen)


def _xml(root: Element) -> bytes:
    indent(root)
    return tostring(root, "utf-8") + b"\n"


def _cvat(frames: Sequence[Frame], classes: Sequence[str]) -> bytes:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = SubElement(SubElement(root, "meta"), "task")
    SubElement(task, "name").text = MODEL_LABELLED
    labels = SubElement(task, "labels")
    for name in classes:
        SubElement(SubElement(labels, "label"), "name").text = name
    for number, frame in enumerate(frames):
        view = thermal_view(frame)
        width, height = map(str, view.size_px)
        image = SubElement(
            root, "image", id=str(number), name=f"{frame.stem}.png", width=width, height=height
        )
        for xyxy, class_id in zip(view.boxes.xyxy, view.boxes.class_id, strict=True):
            corners = dict(
                zip(("xtl", "ytl", "xbr", "ybr"), map("{:.2f}".format, xyxy), strict=True)
            )
            SubElement(image, "box", corners, label=classes[class_id], source="auto", occluded="0")
    return _xml(root)


def _label_studio_task(frame: Frame, classes: Sequence[str]) -> dict[str, Any]:
    (width, height), boxes = thermal_view(frame).size_px, thermal_view(frame).boxes
    percent = 100 * np.hstack([boxes.xyxy[:, :2], boxes.size_px]) / ((width, height) * 2)
    regions = [
        {
            **{"id": f"box{row}", "type": "rectanglelabels", "from_name": "label"},
            **{"to_name": "image", "original_width": width, "original_height": height},
            "value": dict(zip(("x", "y", "width", "height"), place, strict=True))
            | {"rotation": 0, "rectanglelabels": [classes[boxes.class_id[row]]]},
        }
        for row, place in enumerate(percent.round(3).tolist())
    ]
    return {
        "data": {
            "image": f"/data/local-files/?d=images/{frame.stem}.png",
            "source": frame.meta["source_frame"],
        },
        "predictions": [{"model_version": MODEL_LABELLED, "result": regions}],
    }


def _label_studio_interface(classes: Sequence[str]) -> bytes:
    root = Element("View")
    SubElement(root, "Image", name="image", value="$image", zoom="true")
    labels = SubElement(root, "RectangleLabels", name="label", toName="image")
    for name in classes:
        SubElement(labels, "Label", value=name)
    return _xml(root)


def pick_files(frames: Sequence[Frame], classes: Sequence[str]) -> dict[str, bytes]:
    """The pictures, and their boxes as suggestions in each tool's own format."""
    if not frames:
        return {}
    files = {
        f"images/{f.stem}.png": encode_image(thermal_view(f).image, "png").content for f in frames
    }
    files["cvat/annotations.xml"] = _cvat(frames, classes)
    tasks = [_label_studio_task(frame, classes) for frame in frames]
    files["label-studio/tasks.json"] = json.dumps(tasks, indent=1).encode()
    files["label-studio/interface.xml"] = _label_studio_interface(classes)
    return {f"{FOLDER}/{name}": content for name, content in files.items()}
