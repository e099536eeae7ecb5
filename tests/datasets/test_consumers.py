"""Our files, opened by the libraries that users train with."""

from importlib import import_module

import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster
from faster_coco_eval.core import mask as coco_mask
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from synth import SynthError, export_dataset
from synth.datasets import outlines

SIZE_PX = np.array([128, 96])


@pytest.fixture
def ultralytics_set(monkeypatch, tmp_path):
    """Load a data.yaml after its folder has moved, from another working directory."""
    try:
        import_module("synth.detect.yolo")  # imports Ultralytics with its network calls off
    except SynthError:
        pytest.skip("needs the detect extra")
    utils = import_module("ultralytics.data.utils")
    monkeypatch.setattr(utils, "check_font", lambda *_: None)
    monkeypatch.chdir("/")

    def load(folder, config="data.yaml", task="detect", split="train"):
        data = utils.check_det_dataset(folder.rename(tmp_path / "moved here") / config, False)
        loader = import_module("ultralytics.data.dataset").YOLODataset
        return loader(img_path=data[split], data=data, task=task, imgsz=128, augment=False)

    return load


def corners_px(label):
    centre, size = label["bboxes"][:, :2] * SIZE_PX, label["bboxes"][:, 2:] * SIZE_PX
    return np.hstack([centre - size / 2, centre + size / 2])


def test_ultralytics_loads_our_own_layout(rendered, frames, ultralytics_set):
    loaded = ultralytics_set(rendered, "ir/data.yaml", split="val")
    assert loaded.data["names"] == {0: "person", 1: "car"}
    assert corners_px(loaded.labels[0]) == pytest.approx(frames[2].ir.boxes.targets.xyxy, abs=0.01)
    assert loaded[0]["cls"].ravel().tolist() == [1, 0]


def test_ultralytics_loads_a_set_without_val(yolo, tmp_path, ultralytics_set):
    export_dataset(yolo("0 0.5 0.5 0.2 0.4"), tmp_path / "out")
    assert len(ultralytics_set(tmp_path / "out", split="val")[0]["cls"]) == 1


def test_ultralytics_loads_four_channels(rendered, frames, tmp_path, ultralytics_set):
    export_dataset(rendered, tmp_path / "out", modality="rgbt")
    loaded = ultralytics_set(tmp_path / "out")
    assert np.array_equal(
        loaded[0]["img"].permute(1, 2, 0)[16:-16],
        np.dstack([frames[0].rgb.image, frames[0].ir.image]),
    )
    assert corners_px(loaded.labels[0]) == pytest.approx(frames[0].ir.boxes.targets.xyxy, abs=0.01)


def test_ultralytics_loads_oriented_boxes(rendered, frames, tmp_path, ultralytics_set):
    export_dataset(rendered, tmp_path / "out", format="yolo-obb", modality="ir")
    loaded = ultralytics_set(tmp_path / "out", task="obb")
    expected = frames[1].ir.boxes.targets.corners
    assert np.array(loaded.labels[1]["segments"]) * SIZE_PX == pytest.approx(expected, abs=0.01)
    assert loaded[1]["bboxes"].shape == (2, 5)


def test_ultralytics_loads_outlines(rendered, tmp_path, ultralytics_set):
    export_dataset(rendered, tmp_path / "out", format="yolo-seg", modality="ir")
    loaded = ultralytics_set(tmp_path / "out", task="segment")
    expected = np.array([[20, 10, 60, 30], [80, 50, 90, 80]])
    assert corners_px(loaded.labels[0]) == pytest.approx(expected, abs=0.01)
    assert loaded[0]["masks"].unique().tolist() == [0, 1, 2]


def test_coco_has_our_boxes_and_exact_masks(rendered, frames, tmp_path):
    export_dataset(rendered, tmp_path / "out", format="coco", modality="ir")
    coco = COCO(str(tmp_path / "out/annotations/instances_val.json"))
    assert [(c["id"], c["name"]) for c in coco.cats.values()] == [(1, "person"), (2, "car")]
    for image, frame in zip(coco.imgs.values(), frames[2:], strict=True):
        assert (tmp_path / "out/images/val" / image["file_name"]).is_file()
        boxes = frame.ir.boxes
        for row, annotation in enumerate(coco.imgToAnns[image["id"]]):
            expected = [*boxes.xyxy[row, :2], *boxes.size_px[row]]
            assert annotation["bbox"] == pytest.approx(expected, abs=0.01)
            assert (annotation["category_id"] - 1, annotation["iscrowd"]) == (
                boxes.class_id[row],
                row == 2,
            )
            mask = frame.ir.mask == boxes.instance_id[row]
            assert np.array_equal(coco.annToMask(annotation), mask)
            assert annotation["area"] == mask.sum()
        assert row == 2


def test_coco_evaluation_honours_a_region_without_a_class(make, tmp_path):
    source = make(
        {"images/a.jpg": "rgb", "annotations/a.txt": "0,0,20,20,1,4,0,0\n100,0,100,100,0,0,0,0"}
    )
    export_dataset(source, tmp_path / "out", format="coco")
    truth = COCO(str(tmp_path / "out/annotations/instances_train.json"))
    found = [
        {"image_id": 1, "category_id": 4, "bbox": [left, 0, 20, 20], "score": score}
        for left, score in ((0, 0.5), (150, 0.9))
    ]
    evaluation = COCOeval_faster(truth, truth.loadRes(found), "bbox")
    evaluation.run()
    assert evaluation.stats[0] == pytest.approx(1)


@given(arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12)), fill=st.nothing()))
def test_outlines_fill_back_to_the_mask(mask):
    rings = outlines.trace(mask)
    assert bool(rings) == mask.any()
    for shapes in (rings, [outlines.join(rings)]) if rings else ():
        encoded = coco_mask.frPyObjects([ring.ravel().tolist() for ring in shapes], *mask.shape)
        assert np.array_equal(coco_mask.decode(coco_mask.merge(encoded)), mask)


@given(
    arrays(np.uint16, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.integers(0, 4))
)
def test_tracing_all_instances_at_once_equals_tracing_each(mask):
    ids = np.array([3, 1, 7, 2])
    for value, rings in zip(ids, outlines.trace_instances(mask, ids), strict=True):
        alone = outlines.trace(mask == value)
        assert [ring.tolist() for ring in rings] == [ring.tolist() for ring in alone]
