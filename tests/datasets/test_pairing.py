import numpy as np
import pytest

from synth import open_dataset


def paired_names(dataset):
    return [
        tuple(dataset.path(index, modality).stem for modality in entry.pictures)
        for index, entry in enumerate(dataset.entries)
    ]


def test_pairs_go_by_name_and_the_rest_is_reported(make):
    files = {f"RGB/{stem}.jpg": "rgb" for stem in "abd"} | {
        f"IR/{stem}.png": "grey" for stem in "Bcd"
    }
    dataset = open_dataset(make(files))
    assert paired_names(dataset) == [("a",), ("b", "B"), ("c",), ("d", "d")]
    assert sorted(problem.file[-5:] for problem in dataset.problems) == ["a.jpg", "c.png"]
    assert len(dataset.select(paired=True)) == 2
    assert len(dataset.select(modality="ir")) == 3


@pytest.mark.parametrize(
    ("rgb", "ir"),
    [
        ("visible/1", "thermal/1"),
        ("images/rgb/train/1", "images/ir/train/1"),
        ("images_rgb_val/1", "images_thermal_val/1"),
        ("set0/visible/1", "set0/lwir/1"),
        ("rgb/DJI_0001_V", "ir/DJI_0001_T"),
        ("rgb/rgb_1", "ir/ir_1"),
    ],
)
def test_folder_and_file_spellings(make, rgb, ir):
    dataset = open_dataset(make({f"{rgb}.jpg": "rgb", f"{ir}.jpg": "grey"}))
    assert [list(frame.views) for frame in dataset] == [["rgb", "ir"]]


def test_vip_cup(make, rows):
    clean = np.full((100, 200), 90, np.uint8)
    stems = {
        "RGB": {
            "DRONE_001_020_png.rf.ff": clean,
            "V_DRONE_001_020_png.rf.0a": "rgb",
            "V_BIRD_002_001_png.rf.11": "rgb",
        },
        "IR": {
            "IR_DRONE_001_020_png.rf.00": clean,
            "IR_DRONE_001_020_png.rf.e1": "grey",
            "IR_BIRD_002_001_png.rf.22": "grey",
        },
    }
    files = {}
    for camera, images in stems.items():
        for stem, image in images.items():
            files[f"Validation/{camera}/images/{stem}.jpg"] = image
            row = f"{int('DRONE' in stem)} 0.5 0.5 0.2 {0.4 if camera == 'IR' else 0.2}"
            files[f"Validation/{camera}/labels/{stem}.txt"] = row
    dataset = open_dataset(make(files))
    hashes = [tuple(name[-2:] for name in pair) for pair in paired_names(dataset)]
    assert hashes == [("11", "22"), ("ff", "00"), ("0a", "e1")]
    assert (dataset.splits, dataset.problems) == (("val",), [])
    assert rows(dataset, 0, "ir") == [("bird", 80, 30, 120, 70)]
    assert rows(dataset, 1, "rgb") == [("drone", 80, 40, 120, 60)]
    assert dataset.meta(1)["clip"] == dataset.meta(2)["clip"] == "DRONE_001"


def test_links_are_followed_but_not_in_circles(make):
    root, elsewhere = make({"a.jpg": "rgb"}), make({"b.jpg": "rgb"}, "elsewhere")
    (root / "more").symlink_to(elsewhere)
    (root / "again").symlink_to(root)
    assert [frame.stem for frame in open_dataset(root)] == ["a", "b"]


def test_a_camera_without_any_labels_shares_the_other_s(make, rows):
    files = {"rgb/a.jpg": "rgb", "ir/a.jpg": "grey", "ir/a.txt": "0 0.5 0.5 0.2 0.4"}
    dataset = open_dataset(make(files | {"classes.txt": "car"}))
    assert rows(dataset, 0, "rgb") == [("car", 80, 30, 120, 70)]
    assert [problem.kind for problem in dataset.problems] == ["shared-labels"]
