"""Files as labelling tools and public data sets write them."""

import base64
import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth import SynthError
from synth.datasets.formats.shapes import turned_box

CAR = ("car", 20, 16, 36, 40)
BAR = ("car", 36, 8, 44, 56)  # 48 by 8 at (16, 28), turned by a quarter
EDGES = 'xtl="20" ytl="16" xbr="36" ybr="40"'


def cvat(body, meta=""):
    labels = "<label><name>person</name></label><label><name>car</name></label>"
    task = f"<task>{meta}<labels>{labels}</labels></task>"
    return f"<annotations><meta>{task}</meta>{body}</annotations>"


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ("", []),
        (
            f'<box label="car" {EDGES}><attribute name="x">1</attribute></box><tag label="b"/>',
            [CAR],
        ),
        ('<box label="car" xtl="16" ytl="28" xbr="64" ybr="36" rotation="90.00"/>', [BAR]),
        ('<polygon label="car" points="20,16;36,16;30,40"/>', [CAR]),
        ('<ellipse label="car" cx="28" cy="28" rx="12" ry="8" rotation="90"/>', [CAR]),
        (
            '<mask label="car" rle="1, 2, 3" left="4" top="5" width="3" height="2"/>',
            [("car", 5, 5, 7, 6)],
        ),
        (
            '<polygon label="car" group_id="1" points="20,16;22,16;22,18"/>'
            '<polygon label="car" group_id="1" points="30,30;36,30;36,40"/>',
            [CAR],
        ),
        ('<points label="car" points="1,2"/><polyline label="car" points="1,2;3,4;5,9"/>', []),
    ],
)
def test_cvat_images(read, shapes, expected):
    body = (
        f'<image id="0" name="x/a.png" subset="Validation" width="80" height="64">{shapes}</image>'
    )
    found = read({"annotations.xml": cvat(body), "images/Validation/x/a.png": "grey"})
    assert (found.boxes(), found.splits, found.kinds) == ([expected], ["val"], [])
    assert pickle.loads(pickle.dumps(found.dataset)).classes == ["person", "car"]


@pytest.mark.parametrize(
    "pictures",
    [{f"images/frame_{n:06d}.PNG": "grey" for n in range(5)}, {"flight.mp4": ("grey", 5)}],
)
def test_cvat_tracks(read, pictures):
    track = (
        f'<track id="0" label="car"><box frame="1" outside="0" {EDGES}/>'
        '<box frame="3" outside="1" xtl="30" ytl="16" xbr="46" ybr="40"/></track>'
    )
    meta = "<start_frame>0</start_frame><stop_frame>3</stop_frame><source>flight.mp4</source>"
    found = read(pictures | {"annotations.xml": cvat(track, meta)})
    assert found.boxes() == [[], [CAR], [("car", 25, 16, 41, 40)], []]
    assert found.dataset.boxes(2, "ir").instance_id.tolist() == [1]
    assert [found.dataset.meta(n)["clip_frame"] for n in range(4)] == [0, 1, 2, 3]


def test_cvat_tracks_without_their_pictures(read):
    track = f'<track id="0" label="car"><box frame="1" {EDGES}/></track>'
    with pytest.raises(SynthError, match="labelled frames have no picture"):
        read({"annotations.xml": cvat(track), "logo.png": "rgb"})


def voc(box, extra="", head=""):
    thing = f"<object><name>car</name><bndbox>{box}</bndbox>{extra}</object>"
    return f"{head}<annotation>{thing}</annotation>"


def test_cvat_rotation_in_voc(read):
    turn = (
        "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    )
    box = "<xmin>16</xmin><ymin>28</ymin><xmax>64</xmax><ymax>36</ymax>"
    found = read({"a.jpg": "grey", "a.xml": voc(box, turn)})
    assert found.boxes() == [[BAR]]
    assert found.dataset.boxes(0, "ir").corners[0, 0] == pytest.approx([44, 8])  # clockwise


def test_xml_in_the_encoding_that_it_declares(read):
    box = "<x>20</x><y>16</y><w>16</w><h>24</h>"
    text = voc(box, head='<?xml version="1.0" encoding="GBK"?>').replace("car", "汽车")
    assert read({"a.jpg": "grey", "a.xml": text.encode("gbk")}).boxes() == [[("汽车", *CAR[1:])]]
    with pytest.raises(SynthError, match="save it as UTF-8"):
        read({"a.xml": text.partition("?>")[2].encode("gbk")}).boxes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("annotations-xml-new/{}/V000/I00001.xml", voc("<x>20</x><y>16</y><w>16</w><h>24</h>")),
        ("annotations/{}/V000/I00001.txt", "% bbGt version=3\ncar 20 16 16 24 0 0 0 0 0 0 0"),
        ("sanitized/{}_V000_I00001.txt", "% bbGt version=3\ncar 20 16 16 24 1 0 0 0 0 0 0"),
    ],
)
def test_kaist(read, name, content):
    files = {}
    for part, listing in (("set00", "train-all-02"), ("set06", "test-all-20")):
        for camera, kind in (("visible", "rgb"), ("lwir", "grey")):
            files |= {f"images/{part}/V000/{camera}/I0000{n}.jpg": kind for n in (0, 1)}
        files |= {name.format(part): content, f"imageSets/{listing}.txt": f"{part}/V000/I00001"}
    found = read(files)
    assert (found.pairs, found.splits, found.errors) == (2, ["train", "test"], [])
    assert found.boxes("rgb") == found.boxes("ir") == [[CAR]] * 2
    assert found.dataset.meta(1).items() >= {"clip": "set06_V000", "clip_frame": 1}.items()


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("% bbGt version=3\n", "bbgt", []),
        ("% bbGt version=3\ncar 20 16 16 24 0 0 0 0 0 1 0", "bbgt", [(*CAR, "ignore")]),
        (
            "% bbGt version=3\nperson? 20 16 16 24 0 0 0 0 0 0 0",
            "bbgt",
            [(None, *CAR[1:], "ignore")],
        ),
        ("imagesource:GoogleEarth\ngsd:0.1\n20 16 36 16 36 40 20 40 car 0", "dota", [CAR]),
        ("\ufeff28 16 36 28 28 40 20 28 car\r\n", "dota", [CAR]),
        ("20,16,36,16,36,40,20,40,car,2", "dota", [(*CAR, "ignore")]),
        ("20 16 36 16 36 40 20 40 small car 0", "dota", [("small car", *CAR[1:])]),
        ("car 0.00 0 -1.58 20 16 36 40 1.6 1.6 3.6 -0.6 1.7 46.7 -1.59", "kitti", [CAR]),
    ],
)
def test_rows_with_class_names(read, text, format, expected):
    found = read({"images/a.png": "grey", "labelTxt/a.txt": text})
    assert (found.dataset.format, found.boxes(), found.kinds) == (format, [expected], [])


def test_a_bad_dota_row_names_its_line(read):
    found = read({"a.png": "grey", "a.txt": "20 16 36 16 36 40 20 40 car 0\n20 16 car"})
    with pytest.raises(SynthError, match=r"a\.txt:2: expected 8 numbers"):
        found.boxes()


def labelme(*shapes, path="a.png"):
    shapes = [{"label": "car", "group_id": None, **shape} for shape in shapes]
    return {
        "version": "5",
        "shapes": shapes,
        "imagePath": path,
        "imageWidth": 80,
        "imageHeight": 64,
    }


MASK = base64.b64encode(cv2.imencode(".png", np.ones((24, 16), np.uint8))[1]).decode()
RECTANGLE = {"shape_type": "rectangle", "points": [[36, 40], [20, 16]]}


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([], []),
        ([RECTANGLE], [CAR]),
        ([RECTANGLE | {"group_id": 1}] * 2, [CAR] * 2),
        ([{"points": [[20, 16], [36, 20], [30, 40]]}], [CAR]),
        ([{"shape_type": "circle", "points": [[28, 28], [31, 32]]}], [("car", 23, 23, 33, 33)]),
        ([{"shape_type": "rotation", "points": [[28, 16], [36, 28], [28, 40], [20, 28]]}], [CAR]),
        ([{"shape_type": "mask", "points": [[20, 16], [35, 39]], "mask": MASK}], [CAR]),
        ([{"shape_type": "point", "points": [[1, 2]]}, RECTANGLE | {"label": "_background_"}], []),
        ([RECTANGLE | {"label": "__ignore__"}], [(None, *CAR[1:], "ignore")]),
    ],
)
def test_labelme(read, shapes, expected):
    found = read({"a.png": "grey", "a.json": labelme(*shapes)})
    assert (found.dataset.format, found.boxes(), found.kinds) == ("labelme", [expected], [])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"json/x.json": labelme(RECTANGLE, path="..\\b.png")}, [[], [CAR]]),
        ({"b.json": labelme(RECTANGLE, path="renamed.png")}, [[], [CAR]]),
        ({"a.json": labelme(), "b.json": labelme(RECTANGLE)}, [[], [CAR]]),
    ],
)
def test_labelme_finds_its_image(read, files, expected):
    assert read({"a.png": "grey", "b.png": "grey"} | files).boxes() == expected


def region(kind="rectanglelabels", **value):
    return {
        "id": "r",
        "from_name": "label",
        "type": kind,
        "original_width": 80,
        "original_height": 64,
        "value": value,
    }


PERCENT = {"x": 25, "y": 25, "width": 20, "height": 37.5}
BOX = region(**PERCENT, rotation=0, rectanglelabels=["car"])


def task(*results, image="/data/upload/1/0a1b2c3d-a.png"):
    return {"id": 1, "data": {"image": image}, "annotations": [{"result": list(results)}]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (task(BOX), [CAR]),
        (task(BOX, image="/data/local-files/?d=set%201/images/a.png"), [CAR]),
        (task(BOX, image="s3://bucket/a.png"), [CAR]),
        (task(region("choices", choices=["night"])), []),
        (task(region("rectangle", **PERCENT), region("labels", **PERCENT, labels=["car"])), [CAR]),
        (
            task(region(x=55, y=12.5, width=60, height=12.5, rotation=90, rectanglelabels=["car"])),
            [BAR],
        ),
        (task(region(points=[[25, 25], [45, 25], [30, 62.5]], polygonlabels=["car"])), [CAR]),
        (task(region(x=35, y=43.75, radiusX=10, radiusY=18.75, ellipselabels=["car"])), [CAR]),
        (
            task() | {"annotations": [{"result": []}, {"result": [BOX]}, {"was_cancelled": True}]},
            [CAR],
        ),
        (
            {"image": "/data/upload/1/0a1b2c3d-a.png", "annotation_id": 1, "label": [BOX["value"]]},
            [CAR],
        ),
    ],
)
def test_label_studio(read, content, expected):
    skipped = {"id": 2, "data": {"image": "b.png"}, "annotations": []}
    found = read(
        {"project-1.json": [content, skipped], "images/a.png": "grey", "images/b.png": "grey"}
    )
    assert (found.dataset.format, found.boxes(), found.errors) == ("label-studio", [expected], [])


def test_label_studio_brush_regions_are_an_error(read):
    found = read({"a.json": [task(region(rle=[1], brushlabels=["car"]))], "a.png": "grey"})
    with pytest.raises(SynthError, match="task 1: brush"):
        found.boxes()


def test_label_studio_yolo_export(read):
    notes = {"categories": [{"id": 0, "name": "car"}], "info": {}}
    files = {"notes.json": notes, "classes.txt": "car", "images/0a1b2c3d-a.png": "grey"}
    found = read(files | {"labels/0a1b2c3d-a.txt": "0 0.35 0.4375 0.2 0.375"})
    assert (found.dataset.format, found.boxes(), found.kinds) == ("yolo", [[CAR]], [])


@pytest.mark.parametrize(
    ("parent", "used", "classes"),
    [
        ("things", 2, ["bus", "car"]),
        ("car", 2, ["bus", "car"]),
        ("things", 0, ["things", "bus", "car"]),
    ],
)
def test_roboflows_parent_category(read, parent, used, classes):
    categories = [{"id": 0, "name": parent, "supercategory": "none"}]
    categories += [
        {"id": n, "name": c, "supercategory": parent} for n, c in ((1, "bus"), (2, "car"))
    ]
    content = {
        "images": [{"id": 0, "file_name": "a.jpg"}],
        "categories": categories,
        "annotations": [{"id": 1, "image_id": 0, "category_id": used, "bbox": [1, 2, 3, 4]}],
    }
    assert (
        read({"train/a.jpg": "grey", "train/_annotations.coco.json": content}).dataset.classes
        == classes
    )


@pytest.mark.parametrize(
    ("name", "bbox"),
    [("a.jpg", [16, 28, 48, 8, 1.5708]), ("0_60_30_0_00001.jpg", [40, 32, 48, 8, 1.5708])],
)
def test_five_values_are_a_centre_only_in_hit_uav(read, name, bbox):
    content = {
        "images": [{"id": 0, "file_name": name}],
        "categories": [{"id": 1, "name": "car"}],
        "annotations": [{"id": 1, "image_id": 0, "category_id": 1, "bbox": bbox}],
    }
    found, problems = read({name: "grey", "coco.json": content}), []
    assert found.boxes() == [[BAR]]
    found.dataset.boxes(0, "ir", problems=problems)
    assert [problem.kind for problem in problems] == ["five-values"] * (name == "a.jpg")


WALKER = ("pedestrian", *CAR[1:])


@pytest.mark.parametrize(
    ("rows", "others", "expected"),
    [
        ("2,7,21,17,16,24,1,1,0.5", {}, [WALKER]),
        ("2,7,21,17,16,24,1,-1,-1,-1", {}, [WALKER]),
        ("2,7,21,17,16,24,1,-4.1,-7.2,0", {}, [WALKER]),
        ("2,7,21,17,16,24", {}, [WALKER]),
        ("2,7,21,17,16,24,0,8,1\n2,8,1,1,5,5,0,9,1", {}, [(None, *CAR[1:], "ignore")]),
        ("2,7,20,16,16,24,1,2,1.0", {"train/s/gt/labels.txt": "bus\ncar"}, [CAR]),
    ],
)
def test_mot(read, rows, others, expected):
    files = {f"train/s/img1/00000{n}.jpg": "grey" for n in (1, 2, 3)} | others
    found = read(files | {"train/s/gt/gt.txt": rows, "train/s/det/det.txt": "1,-1,1,1,5,5,0.9"})
    assert (found.dataset.format, found.boxes(), found.kinds) == ("mot", [[], expected, []], [])
    assert found.dataset.boxes(1, "ir").instance_id.tolist() == [7]
    assert found.dataset.meta(1).items() >= {"clip": "train/s", "clip_frame": 1}.items()


def test_visdrone_video(read):
    files = {f"sequences/uav1_v/000000{n}.jpg": "rgb" for n in (1, 2)}
    found = read(files | {"annotations/uav1_v.txt": "2,0,20,16,16,24,1,4,0,0\n1,1,1,2,3,4,0,0,0,0"})
    assert found.boxes() == [[(None, 1, 2, 4, 6, "ignore")], [CAR]]


def test_vtuav_labels_every_tenth_frame(read):
    files = {}
    for camera, kind, left in (("rgb", "rgb", 20), ("ir", "grey", 22)):
        files |= {f"test_ST_001/car_003/{camera}/{n:06d}.jpg": kind for n in range(12)}
        files[f"test_ST_001/car_003/{camera}.txt"] = f"{left} 16 16 24\n0 0 0 0\n"
    found = read(files)
    assert (found.pairs, set(found.splits), found.kinds) == (12, {"test"}, ["single-target"])
    assert found.boxes("rgb") == [[CAR], *[None] * 9, [], None]
    assert found.boxes("ir")[0] == [("car", 22, 16, 38, 40)]
    assert read({"test_ST_001/car_003/ir.txt": "1 2 3 4\n" * 5}).errors == ["unread-labels"]


@settings(max_examples=30, derandomize=True)
@given(st.floats(1, 359), st.floats(1, 50), st.floats(1, 50))
def test_turning_keeps_a_box_s_centre_and_sides(angle_deg, width, height):
    corners = turned_box((10, 20, 10 + width, 20 + height), angle_deg)
    assert corners.mean(0) == pytest.approx([10 + width / 2, 20 + height / 2])
    assert np.hypot(*np.diff(corners, axis=0).T) == pytest.approx([width, height, width])
