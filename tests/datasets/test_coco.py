import json

import pytest

from synth import SynthError, check_dataset, export_dataset, open_dataset

CATEGORIES = [{"id": 90, "name": "bus"}, {"id": 7, "name": "car"}]
CAR = ("car", 10, 20, 40, 60)


def document(*changes, name="a.jpg", size=(200, 100)):
    base = {"image_id": 41, "category_id": 7, "bbox": [10, 20, 30, 40]}
    return {
        "images": [{"id": 41, "file_name": name, "width": size[0], "height": size[1]}],
        "annotations": [{"id": n, **base, **change} for n, change in enumerate(changes, 5)],
        "categories": CATEGORIES,
    }


def source(make, content):
    return make({"annotations/instances_val2017.json": content, "val2017/a.jpg": "rgb"})


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([], []),
        ([{}], [CAR]),
        ([{"category_id": "90", "image_id": "41"}], [("bus", 10, 20, 40, 60)]),
        ([{"iscrowd": 1}], [(*CAR, "ignore")]),
        ([{"iscrowd": 1}, {"iscrowd": 1, "category_id": 90}], [(None, 10, 20, 40, 60, "ignore")]),
        ([{"bbox": [-0.4, 0, 200.9, 100]}], [("car", 0, 0, 200, 100)]),
        ([{"bbox": [], "segmentation": [[10, 20, 40, 20, 40, 60]]}], [CAR]),
        (
            [{"bbox": [], "segmentation": {"size": [100, 200], "counts": [105, 3, 19892]}}],
            [("car", 1, 5, 2, 8)],
        ),
        ([{"bbox": [30, 40, 40, 20, 1.5707963]}], [("car", 40, 30, 60, 70)]),
        ([{"bbox": [30, 40, 40, 20], "attributes": {"rotation": 90}}], [("car", 40, 30, 60, 70)]),
        ([{"attributes": {"rotation": 0.0}}], [CAR]),
    ],
)
def test_annotations(make, rows, changes, expected):
    dataset = open_dataset(source(make, document(*changes)))
    assert (dataset.format, dataset.classes, dataset.splits) == ("coco", ["car", "bus"], ("val",))
    assert rows(dataset) == expected


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (document({"category_id": 8}), "annotation 5: unknown class"),
        (document({"bbox": [1, 2, 3]}), "annotation 5: needs a bbox"),
        (document({"bbox": None}), "annotation 5: needs a bbox"),
        (document({"segmentation": {"size": [9, 9], "counts": "0"}}), "must fit the image"),
        (document({"segmentation": {"size": [100, 200], "counts": [5, 10**7]}}), "must fit"),
        (document({"bbox": [500, 20, 30, 40]}), "out of range"),
        (document({}, size=(100, 200)), "gives 100x200 for a.jpg, which is 200x100"),
        (json.dumps(document({}), indent=1)[:-30], r"json:\d+: is not valid JSON"),
        ('{"images": [], "annotations": [{"id": 1}], "categories": []}', "'image_id' is missing"),
        ("", "json:1: is not valid JSON"),
        ('{"images": ' + "[" * 100_000, "nests too deeply"),
        (document({"bbox": [50, 50, 40, 20, 90]}), "convention is unknown"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input(make, content, reason):
    with pytest.raises(SynthError, match=reason):
        open_dataset(source(make, content))[0]


def test_a_file_as_the_source_and_a_byte_order_mark(make, rows):
    root = source(make, "\ufeff" + json.dumps(document({})))
    assert rows(open_dataset(root / "annotations/instances_val2017.json")) == [CAR]


def test_equal_file_names_stay_in_their_splits(make, rows):
    files = {f"{split}/a.jpg": "rgb" for split in ("train", "valid")}
    files["train/_annotations.coco.json"] = document({})
    files["valid/_annotations.coco.json"] = document()
    dataset = open_dataset(make(files))
    assert [dataset.path(n, "rgb").parent.name for n in (0, 1)] == ["train", "valid"]
    assert (rows(dataset, 0), rows(dataset, 1)) == ([CAR], [])


def test_hit_uav_as_published(make, rows):
    stem = "1_60_30_0_00001"
    content = {
        "images": [{"id": 0, "filename": f"{stem}.jpg", "width": 200, "height": 100}],
        "categories": [{"id": 0, "name": "Person"}, {"id": 4, "name": "DontCare"}],
        "annotation": [
            {"id": n, "image_id": 0, "category_id": n, "bbox": [n, 2, 3, 4]} for n in (0, 4)
        ],
    }
    root = make(
        {
            "normal_json/annotations/instances_test.json": content,
            f"normal_json/test/{stem}.jpg": "grey",
            "rotate_json/annotations/test.json": content,
        }
    )
    for folder in (root, root / "normal_json", root / "rotate_json"):
        dataset = open_dataset(folder)
        assert rows(dataset) == [("Person", 0, 2, 3, 6), (None, 4, 2, 7, 6, "ignore")]
        assert (dataset.splits, dataset.modalities) == (("test",), ("ir",))
        assert dataset.meta(0).items() >= {"night": True, "altitude_m": 60, "pitch_deg": 30}.items()


def test_missing_images_and_orphan_annotations_are_errors(make):
    content = document({}, {"image_id": 99})
    content["images"].append({"id": 2, "file_name": "gone.jpg"})
    kinds = [problem["kind"] for problem in check_dataset(source(make, content))["problems"]]
    assert sorted(kinds) == ["missing-image", "orphan-label"]


@pytest.mark.parametrize("name", ["../../a.jpg", "/elsewhere/a.jpg", "..\\..\\a.jpg"])
def test_file_names_cannot_lead_outside(make, tmp_path, name):
    root = source(make, document({}, name=name))
    before = set(tmp_path.rglob("*"))
    export_dataset(root, tmp_path / "deep/out", format="yolo")
    new = {path for path in set(tmp_path.rglob("*")) - before if path.is_file()}
    assert tmp_path / "deep/out/images/val/a.jpg" in new
    assert all(path.is_relative_to(tmp_path / "deep/out") for path in new)
