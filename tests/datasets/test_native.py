import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml

from synth import Frame, SynthError, View, open_dataset
from synth.datasets.export import native


def test_every_column_comes_back(rendered, frames):
    dataset = open_dataset(rendered)
    assert (dataset.format, dataset.classes, dataset.problems) == ("native", ["person", "car"], [])
    for read, written in zip(dataset, frames, strict=True):
        assert (read.stem, read.split, read.meta) == (written.stem, written.split, written.meta)
        assert np.array_equal(read.depth_m, written.depth_m)
        assert read.temperature_k == pytest.approx(written.temperature_k, abs=0.005)
        for modality, view in written.views.items():
            again = read.views[modality]
            assert np.array_equal(again.image, view.image)
            assert np.array_equal(again.mask, view.mask)
            for name, column in view.boxes._columns().items():
                assert np.allclose(getattr(again.boxes, name), column, atol=1e-4), name


def test_the_files(rendered):
    assert (rendered / "ir/labels/train/000000.txt").read_text() == (
        "1 0.312980 0.210708 0.311539 0.203583\n0 0.664543 0.679458 0.077164 0.307750\n"
    )
    assert (rendered / "mot/ir/c0/gt/gt.txt").read_text().splitlines()[2:5] == [
        "1,3,1.12,1.46,1.88,2.54,0,8,0.100",
        "2,300,22.12,11.46,39.88,19.54,1,2,1.000",
        "2,2,81.12,51.46,9.88,29.54,1,1,0.750",
    ]
    manifest = json.loads((rendered / "dataset.json").read_text())
    assert manifest.items() >= {"format_version": 1, "seed": 7, "frames": 4}.items()
    assert (rendered / "preview.jpg").stat().st_size > 10_000


@pytest.mark.parametrize("part", ["ir", "ir/data.yaml"])
def test_one_camera_as_the_source(rendered, part):
    frame = open_dataset(rendered / part)[0]
    assert (list(frame.views), frame.ir.boxes.ignore.sum()) == (["ir"], 1)


def test_edited_labels_win_over_the_record(rendered, rows):
    (rendered / "ir/labels/train/000000.txt").write_text("1 0.5 0.5 0.5 0.5\n")
    dataset = open_dataset(rendered)
    assert rows(dataset, 0, "ir") == [
        ("car", 32, 24, 96, 72),
        ("person", 0.12, 0.46, 2, 3, "ignore"),
    ]
    assert len(rows(dataset, 0, "rgb")) == 3


def test_a_newer_version_is_refused(rendered):
    (rendered / "dataset.json").write_text('{"format_version": 2}')
    with pytest.raises(SynthError, match=r"format version 2.*Upgrade"):
        open_dataset(rendered)


def test_a_declared_ignore_class_and_the_source_bytes_pass_through(yolo):
    row = "1 0.500000 0.500000 0.200000 0.400000\n"
    source = open_dataset(yolo(row, names="[car, ignore]"))
    files = native.frame_files(
        source[0], source.classes, originals={"rgb": source.original(0, "rgb")}
    )
    assert files["rgb/labels/train/a.txt"] == row.encode()
    assert files["rgb/images/train/a.jpg"] == source.path(0, "rgb").read_bytes()


def test_deep_unlabelled_frames_without_a_val_split(tmp_path, write_native):
    deep = Frame("a", "train", ir=View(np.arange(1200, dtype=np.uint16).reshape(30, 40)))
    floating = replace(deep, stem="b", ir=View(deep.ir.image / np.float32(7)))
    root = write_native(tmp_path, [deep, floating], classes=[])
    dataset = open_dataset(root)
    assert [frame.ir.image.dtype for frame in dataset] == [np.uint16, np.float32]
    assert dataset.classes == []
    assert yaml.safe_load((root / "ir/data.yaml").read_text())["val"] == "images/train"


def test_the_writer_imports_no_reader():
    heavy = "{'PIL', 'synth.datasets.reader'}"
    code = f"import sys, synth.datasets.export.native; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
