import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth import SynthError, open_dataset
from synth.core.boxes import Boxes
from synth.datasets.export.yolo import box_rows
from synth.datasets.formats.yolo_labels import YoloLabels

ROW = "0 0.5 0.5 0.2 0.4\n"
CAR = ("car", 80, 30, 120, 70)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ROW, [CAR]),
        ("", []),
        ("\n  \n", []),
        ("\ufeff0 0.5 0.5 0.2 0.4\r\n\r\n", [CAR]),
        ("0.0\t.5  5e-1 0.2 0.4 ,", [CAR]),
        ("0 0.5 0.5 0.2 0.4 0.93", [CAR]),
        ("1 0.5 0.5 1 1", [("bus", 0, 0, 200, 100)]),
        ("0 0.5 0.5 1.002 1.002", [("car", 0, 0, 200, 100)]),
        ("0 0.95 0.5 0.2 0.4", [("car", 170, 30, 200, 70)]),
        ("0 0.5 0.5 0 0.4", []),
        ("1 0.5 0.1 0.6 0.5 0.5 0.9 0.4 0.5", [("bus", 80, 10, 120, 90)]),
        ("0 0.1 0.1 0.3 0.1 0.2 0.6", [("car", 20, 10, 60, 60)]),
    ],
)
def test_rows(yolo, rows, text, expected):
    assert rows(open_dataset(yolo(text))) == expected


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("0 0.5 0.5 0.2", "has 4 values"),
        ("car 0.5 0.5 0.2 0.4", "expected numbers"),
        ("0 0,5 0,5 0,2 0,4", "expected numbers"),
        ("2 0.5 0.5 0.2 0.4", "unknown class 2"),
        ("-1 0.5 0.5 0.2 0.4", "unknown class -1"),
        ("0.5 0.5 0.5 0.2 0.4", "unknown class 0.5"),
        ("0 1.5 0.5 0.2 0.4", "out of range"),
        ("0 100 50 20 40", "out of range"),
        ("0 0.5 0.5 -0.2 0.4", "negative"),
        ("0 nan 0.5 0.2 0.4", "non-finite"),
    ],
)
def test_a_bad_row_names_its_file_and_line(yolo, row, reason):
    with pytest.raises(SynthError, match=rf"a\.txt:3: .*{reason}"):
        open_dataset(yolo(f"{ROW}\n{row}\n"))[0]


def pair(image, label):
    return {image: "rgb", label: ROW}


ULTRALYTICS = pair("images/train/a.jpg", "labels/train/a.txt") | pair(
    "images/val/b.jpg", "labels/val/b.txt"
)
LAYOUTS = {
    "names as a map": ULTRALYTICS
    | {"data.yaml": "train: images/train\nval: images/val\nnames: {1: bus, 0: car}"},
    "another machine's path": ULTRALYTICS
    | {"x.yml": "path: C:\\x\ntrain: C:\\x\\images\\train\nval: [images/val]\nnames: [car]"},
    "classes.txt among labels": ULTRALYTICS | {"labels/train/classes.txt": "car\r\nbus\r\n"},
    "roboflow": pair("train/images/a.jpg", "train/labels/a.txt")
    | pair("valid/images/b.jpg", "valid/labels/b.txt")
    | {
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnc: 1\nnames: ['car']",
        "README.roboflow.txt": "Hello",
    },
    "list files": pair("images/a.jpg", "labels/a.txt")
    | pair("images/b.jpg", "labels/b.txt")
    | {
        "data.yaml": "train: t.txt\nval: v.txt\nnames: [car]",
        "t.txt": "./images/a.jpg\n",
        "v.txt": "images/b.jpg",
    },
    "darknet": pair("obj/a.jpg", "obj/a.txt")
    | pair("obj/b.jpg", "obj/b.txt")
    | {
        "obj.names": "car\n",
        "train.txt": "data/obj/a.jpg\r\n",
        "valid.txt": "data\\obj\\b.jpg\r\n",
    },
    "letter case": pair("Images/Train/a.JPG", "Labels/Train/A.TXT")
    | pair("Images/Val/b.PNG", "Labels/Val/b.txt")
    | {
        "data.yaml": "train: images/train\nval: images/val\nnames: [car]",
        "Images/Val/._b.PNG": "x",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(make, rows, layout):
    dataset = pickle.loads(pickle.dumps(open_dataset(make(LAYOUTS[layout]))))
    assert [(frame.split, frame.stem) for frame in dataset] == [("train", "a"), ("val", "b")]
    assert rows(dataset, 0) == rows(dataset, 1) == [CAR]
    assert dataset.format == "yolo"
    assert [problem.kind for problem in dataset.problems] == ["moved-set"] * ("machine" in layout)


def test_a_missing_label_file_is_a_background_frame(yolo):
    dataset = open_dataset(yolo(ROW, **{"images/train/b.jpg": "rgb"}))
    assert [len(frame.rgb.boxes) for frame in dataset] == [1, 0]


def test_accents_match_however_they_are_composed(make, rows):
    files = pair("images/caf\u00e9 1.jpg", "labels/cafe\u0301 1.txt") | {"classes.txt": "car"}
    assert rows(open_dataset(make(files))) == [CAR]


def test_equal_names_in_subfolders_keep_their_own_labels(make, rows):
    files = pair("images/x/1.jpg", "labels/x/1.txt") | {
        "images/y/1.jpg": "rgb",
        "classes.txt": "car",
    }
    dataset = open_dataset(make(files))
    assert [entry.stem for entry in dataset.entries] == ["x_1", "y_1"]
    assert (rows(dataset, 0), rows(dataset, 1)) == ([CAR], [])


def test_val_that_repeats_train_is_read_once(make):
    config = "train: images\nval: images\nnames: [no, 7]"
    dataset = open_dataset(make(pair("images/a.jpg", "labels/a.txt") | {"data.yaml": config}))
    assert (len(dataset), dataset.classes) == (1, ["no", "7"])


def test_a_class_named_ignore_marks_regions(yolo, rows):
    dataset = open_dataset(yolo(ROW, names="[ignore, bus]"))
    assert rows(dataset) == [("ignore", 80, 30, 120, 70, "ignore")]
    assert dataset.target_classes == ["bus"]


def test_keypoints_are_not_taken_for_an_outline(yolo, rows):
    source = yolo("0 0.5 0.5 0.2 0.4 0.1 0.1 0.9 0.9", names="[car]\nkpt_shape: [2, 2]")
    assert rows(open_dataset(source)) == [CAR]


def test_what_is_left_out_is_logged(yolo, caplog):
    open_dataset(yolo(ROW, **{"labels/train/gone.txt": ROW, "images/other/c.jpg": "rgb"}))
    assert "gone.txt: orphan label" in caplog.text
    assert "c.jpg: is in no split" in caplog.text


@pytest.mark.parametrize("names", ["car", "{a: b}", "{999999999: car}", "[]", "[[a], b]", "[a"])
def test_bad_names(yolo, names):
    with pytest.raises(SynthError, match=r"data\.yaml"):
        open_dataset(yolo(ROW, names=names))


@given(st.text("0123456789.-e \n\tnaif,#", max_size=80))
def test_any_text_gives_boxes_inside_the_image(text):
    boxes = YoloLabels("a.txt", 3).parse(text, (200, 100), [])
    assert ((boxes.xyxy >= 0) & (boxes.xyxy <= [200, 100] * 2)).all()
    assert (boxes.size_px > 0).all()


@given(st.integers(16, 20_000), st.floats(0, 0.4), st.floats(0.5, 1))
def test_written_rows_keep_a_hundredth_of_a_pixel(side, low, high):
    boxes = Boxes(np.array([low, low, high, high]) * side, np.array([0]))
    again = YoloLabels("a.txt", 1).parse(box_rows(boxes, (side, side)), (side, side), [])
    assert again.xyxy == pytest.approx(boxes.xyxy, abs=0.01)
