import json

import numpy as np
import pytest

from synth import SynthError, check_dataset, preview_dataset
from synth.core.boxes import Boxes
from synth.datasets.inspection.sheets import draw_boxes
from synth.datasets.pixels.images import read_image

ROW = "0 0.5 0.5 0.2 0.4\n"


def test_counts(rendered):
    report = check_dataset(rendered)
    assert report.items() >= {"frames": 4, "pairs": 4, "ignore_regions": 4, "problems": []}.items()
    assert (report["boxes"], report["splits"]) == ({"person": 4, "car": 4}, {"train": 2, "val": 2})
    assert report["box_size_px"]["car"]["histogram"]["16 to 32"] == 4


def test_a_declared_ignore_class_is_counted(yolo):
    report = check_dataset(yolo(ROW + "1" + ROW[1:], names="[car, ignore, bus]"))
    assert (report["boxes"], report["ignore_regions"]) == ({"car": 1, "ignore": 1, "bus": 0}, 1)


def test_every_problem_with_its_file_and_line(make, run_synth):
    picture = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
    source = make(
        {
            "data.yaml": "train: images/train\nval: images/val\nnames: [car]",
            "images/train/a.png": picture,
            "labels/train/a.txt": f"{ROW}0 1.5 0.5 0.2 0.4\n7{ROW[1:]}0 oops\n0 0.1 0.1 0.4 0.1\n",
            "images/train/b.jpg": "not an image",
            "labels/train/b.txt": "9" + ROW[1:],
            "labels/train/c.txt": ROW,
            "images/val/d.tiff": picture,
            "labels/val/d.txt": "",
        }
    )
    report = json.loads(run_synth("check", source, "--json", status=1).stdout)
    assert [(p["kind"], p["file"].rpartition("/")[2], p["line"]) for p in report["problems"]] == [
        ("unreadable-image", "b.jpg", None),
        ("duplicate-image", "d.tiff", None),
        ("box-out-of-range", "a.txt", 2),
        ("unknown-class", "a.txt", 3),
        ("malformed-row", "a.txt", 4),
        ("unknown-class", "b.txt", 1),
        ("orphan-label", "c.txt", None),
        ("box-clipped", "a.txt", 5),
    ]
    assert (report["frames"], report["boxes"], report["errors"]) == (3, {"car": 2}, 7)
    assert "a.txt:3: unknown class 7" in run_synth("check", source, status=1).stdout


def test_a_clip_in_two_splits_is_a_warning(make):
    report = check_dataset(
        make({"train/IR_BIRD_001_020.jpg": "grey", "val/IR_BIRD_001_021.jpg": "grey"})
    )
    assert (report["errors"], report["problems"][0]["kind"]) == (0, "shared-scene")


def test_preview_draws_the_boxes_and_leaves_the_source_alone(yolo, tmp_path, run_synth, digest):
    source = yolo(ROW, **{"images/train/a.jpg": np.full((100, 200, 3), (0, 0, 90), np.uint8)})
    before = digest(source)
    run_synth("preview", source, cwd=tmp_path)
    sheet = read_image(tmp_path / "src-preview/sheet-01.jpg").astype(int)
    y, x = np.nonzero(sheet[44:, 4:, 0] > 90)
    assert (x.min(), y.min(), x.max(), y.max()) == pytest.approx((192, 72, 288, 168), abs=2)
    assert read_image(tmp_path / "src-preview/distributions.png").shape == (800, 1280, 3)
    with pytest.raises(SynthError, match="inside the source"):
        preview_dataset(source, source / "look")
    assert digest(source) == before


def test_preview_replaces_only_its_own_files(rendered, tmp_path):
    assert preview_dataset(rendered, tmp_path / "a") == preview_dataset(rendered, tmp_path / "a")
    (tmp_path / "sheet-01.jpg").write_text("mine")
    with pytest.raises(SynthError, match="sheet-01"):
        preview_dataset(rendered, tmp_path)


def test_an_oriented_box_is_drawn_turned():
    diamond = np.array([[[30, 10], [50, 30], [30, 50], [10, 30]]], float)
    boxes = Boxes(np.array([[10, 10, 50, 50]]), np.array([0]), corners=diamond)
    drawn = draw_boxes(np.zeros((60, 60), np.uint8), boxes).any(axis=2)
    assert drawn[18:22, 18:22].any()
    assert not drawn[:14, :14].any()
