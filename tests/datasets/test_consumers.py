"""Our files, opened by the libraries that users train with."""

import configparser
import xml.etree.ElementTree as ET
from dataclasses import replace
from importlib import import_module

import cv2
import numpy as np
import pytest
from faster_coco_eval.core import mask as coco_mask
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from synth import SynthError, export_dataset, open_dataset
from synth.core.boxes import Boxes
from synth.core.frame import Frame, View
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


def test_ultralytics_fills_outlines_to_the_pixel(write_native, tmp_path, ultralytics_set):
    mask = np.zeros((128, 128), np.uint16)
    mask[10:12, 10:13] = 1
    mask[40:46, 40:42] = mask[44:46, 40:47] = 2
    mask[100:, 110:] = 3
    mask[110:115, 115:120] = 0
    xyxy = [[10, 10, 13, 12], [40, 40, 47, 46], [110, 100, 128, 128]]
    boxes = Boxes(np.array(xyxy), np.zeros(3, int), instance_id=np.arange(1, 4))
    frame = Frame("a", "train", ir=View(np.zeros((128, 128), np.uint8), boxes, mask))
    export_dataset(write_native(tmp_path / "src", [frame]), tmp_path / "out", format="yolo-seg")
    loaded = ultralytics_set(tmp_path / "out", task="segment")
    segments = loaded.get_image_and_label(0)["instances"].segments * 128
    fill = import_module("ultralytics.data.utils").polygon2mask
    for value, segment in enumerate(segments, 1):
        assert np.array_equal(fill((128, 128), [segment.ravel()]), mask == value)


@settings(derandomize=True)
@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing()))
def test_an_inset_outline_fills_back_when_fractions_are_dropped(mask):
    """As Ultralytics' polygon2mask fills. Holes are closed first: their cuts are drawn as lines."""
    outside = np.pad(mask, 1).astype(np.uint8)
    cv2.floodFill(outside, None, (0, 0), 2)
    solid, filled = outside[1:-1, 1:-1] != 2, np.zeros(mask.shape, np.uint8)
    for ring in outlines.trace(solid):
        cv2.fillPoly(filled, [outlines.just_inside(ring).astype(np.int32)], 1)
    assert np.array_equal(filled, solid)


def test_16_bit_images_are_never_offered_to_ultralytics(make, tmp_path, ultralytics_set):
    counts = np.arange(29000, 29400, dtype=np.uint16).reshape(20, 20)
    source = make({"images/a.png": counts, "labels/a.txt": "0 .5 .5 .5 .5", "classes.txt": "car"})
    export_dataset(source, tmp_path / "out", tone_map="none")
    again = open_dataset(tmp_path / "out")
    assert np.array_equal(again[0].ir.image, counts)
    assert (again.classes, len(again[0].ir.boxes)) == (["car"], 1)
    with pytest.raises(SyntaxError, match="train"):
        ultralytics_set(tmp_path / "out")


def test_voc_loads_as_detectron2_and_yolox_load_it(make, tmp_path):
    """Both add .jpg to each listed name, call int() on the edges and look every name up."""
    annotations = "10,20,30,40,1,4,0,0\n100,0,100,100,0,0,0,0"
    files = {"images/a #1.png": "rgb", "annotations/a #1.txt": annotations, "images/b.jpeg": "rgb"}
    tiny = {"images/c.png": "rgb", "labels/c.txt": "0 .999 .5023 .002 .001", "classes.txt": "bird"}
    export_dataset([make(files), make(tiny, "tiny")], out := tmp_path / "out", format="voc")
    names, found = (out / "classes.txt").read_text().splitlines(), []
    for name in np.loadtxt(out / "ImageSets/Main/train.txt", dtype=str):
        assert (out / f"JPEGImages/{name}.jpg").read_bytes().startswith(b"\xff\xd8")
        tree = ET.parse(out / f"Annotations/{name}.xml")
        size = [int(tree.findtext(f"size/{key}")) for key in ("height", "width")]
        assert list(cv2.imread(str(out / f"JPEGImages/{name}.jpg")).shape[:2]) == size
        for item in tree.findall("object"):
            keys = (
                "truncated",
                "difficult",
                *(f"bndbox/{k}" for k in ("xmin", "ymin", "xmax", "ymax")),
            )
            assert item.findtext("name") in names
            found.append((item.findtext("name"), *(int(item.findtext(key)) for key in keys)))
    assert found == [
        ("car", 0, 0, 11, 21, 40, 60),
        ("DontCare", 0, 1, 101, 1, 200, 100),
        ("bird", 0, 0, 200, 51, 200, 51),
    ]


@pytest.mark.parametrize("exported", [False, True])
@pytest.mark.parametrize(
    "truth, tracked, scored", [("gt", "person", 2), ("only-van", "van", 2), ("all", None, 4)]
)
def test_a_perfect_tracker_is_perfect_in_trackeval(
    frames, write_native, tmp_path, exported, truth, tracked, scored
):
    trackeval = pytest.importorskip("trackeval")
    classes, boxes = ["person", "car", "van"], replace(frames[0].ir.boxes, class_id=[2, 0, 0])
    clip = [replace(frame, rgb=None, ir=replace(frame.ir, boxes=boxes)) for frame in frames[:2]]
    root = write_native(tmp_path / "src", clip, classes)
    folder, listed = root / "mot/ir", root / "mot/seqmap-ir.txt"
    if exported:
        export_dataset(root, root := tmp_path / "out", format="mot")
        folder, listed = root / "train", root / "seqmaps/train.txt"
    info = configparser.ConfigParser()
    info.read(folder / "c0/seqinfo.ini")
    sequence = info["Sequence"]
    shown = sorted((folder / "c0" / sequence["imDir"]).glob("*" + sequence["imExt"]))
    assert len(shown) == sequence.getint("seqLength")
    assert (sequence.getint("imWidth"), sequence.getint("imHeight")) == (128, 96)
    assert sequence.getint("frameRate") > 0

    # The tracker also follows the person who is too small to count.
    seen = boxes if tracked is None else boxes[boxes.class_id == classes.index(tracked)]
    rows = np.c_[seen.instance_id, seen.xyxy[:, :2] + 1, seen.size_px].tolist()
    (tmp_path / "trackers/ours/data").mkdir(parents=True)
    (tmp_path / "trackers/ours/data/c0.txt").write_text(
        "".join(f"{n},{','.join(map(str, row))},1,-1,-1,-1\n" for n in (1, 2) for row in rows)
    )
    benchmark = trackeval.datasets.MotChallenge2DBox(
        {
            "GT_FOLDER": str(folder),
            "GT_LOC_FORMAT": f"{{gt_folder}}/{{seq}}/gt/{truth}.txt",
            "SEQMAP_FILE": str(listed),
            "TRACKERS_FOLDER": str(tmp_path / "trackers"),
            "SKIP_SPLIT_FOL": True,
        }
    )
    data = benchmark.get_preprocessed_seq_data(
        benchmark.get_raw_seq_data("ours", "c0"), "pedestrian"
    )
    scores = trackeval.metrics.CLEAR().eval_sequence(data)
    assert (scores["MOTA"], scores["CLR_TP"]) == (1, scored)


def test_mot_needs_clips_with_tracks(yolo, tmp_path):
    with pytest.raises(SynthError, match="takes clips"):
        export_dataset(yolo("0 .5 .5 .2 .2"), tmp_path / "out", format="mot")


def test_pycocotools_makes_a_mask_of_every_plain_box_and_crowd(make, tmp_path):
    rows = "10,20,30,40,1,4,0,0\n100,0,100,50,0,0,0,0"
    export_dataset(
        make({"images/a.jpg": "rgb", "annotations/a.txt": rows}), tmp_path / "out", format="coco"
    )
    coco = COCO(str(tmp_path / "out/annotations/instances_train.json"))
    assert {annotation["iscrowd"] for annotation in coco.anns.values()} == {0, 1}
    for annotation in coco.anns.values():
        assert isinstance(annotation["segmentation"], dict) == annotation["iscrowd"]
        mask = coco.annToMask(annotation)
        assert list(cv2.boundingRect(np.ascontiguousarray(mask))) == annotation["bbox"]
        assert mask.sum() == annotation["area"]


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
    evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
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
