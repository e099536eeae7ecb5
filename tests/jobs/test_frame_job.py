import json
import shutil
import tracemalloc
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.files import write_atomic
from synth.core.frame import Frame, View
from synth.datasets.export.native import dataset_files, frame_files
from synth.datasets.reader import open_dataset
from synth.jobs.distort import distort_dataset
from synth.jobs.export import export_dataset
from synth.jobs.frame_job import FrameJob, run_frame_job
from synth.runner.run import RunOptions


def noise_frame(index):
    pixels = np.random.default_rng(index).integers(0, 255, (32, 48, 3), np.uint8)
    boxes = Boxes([[2, 2, 9, 9], [10, 10, 20, 20]], [index % 2, -1])
    views = View(pixels, boxes), View(pixels[..., 0].copy(), boxes)
    return Frame(f"f{index}", "val" if index == 4 else "train", *views, meta={"night": index < 2})


def invert_thermal(index, frame):
    return replace(frame, ir=replace(frame.ir, image=255 - frame.ir.image)), {"inverted": 1}


def inversion(source):
    dataset = open_dataset(source)
    return FrameJob.over(
        dataset, name="invert", make=invert_thermal, settings={}, keep=["rgb", "ir"]
    )


@pytest.fixture
def written(tmp_path):
    job = FrameJob("noise", 5, noise_frame, ["a", "b"], {"level": 1}, seed=7)
    return run_frame_job(job, tmp_path / "source", RunOptions(workers=1))


def test_the_summary_and_the_manifest(written):
    splits = {"frames": 5, "split/train": 4, "split/val": 1, "night": 2}
    assert written.counts == splits | {"boxes/a": 3, "boxes/b": 2, "ignored": 5}
    manifest = json.loads((written.out / "dataset.json").read_text())
    assert (manifest["seed"], manifest["config"]) == (7, {"level": 1})
    assert len(open_dataset(written.out)) == 5


def test_a_view_that_is_kept_keeps_its_bytes(written, tmp_path, digest):
    summary = run_frame_job(inversion(written.out), tmp_path / "out", RunOptions(workers=1))
    assert summary.counts["inverted"] == 5
    assert digest(summary.out / "rgb") == digest(written.out / "rgb")
    assert digest(summary.out / "ir/images") != digest(written.out / "ir/images")


def test_a_changed_source_is_not_resumed(written, tmp_path):
    run_frame_job(inversion(written.out), tmp_path / "out", RunOptions(shard="0/2", workers=1))
    images = written.out / "ir/images/train"
    (images / "f0.jpg").write_bytes((images / "f1.jpg").read_bytes() + b"\0" * 999)
    with pytest.raises(SynthError, match="source was"):
        run_frame_job(inversion(written.out), tmp_path / "out", RunOptions(resume=True))


@pytest.mark.parametrize("format", ["yolo", "coco", "voc", None])
def test_edited_labels_are_not_resumed_but_a_moved_source_is(written, tmp_path, format):
    source = written.out
    if format:
        export_dataset(written.out, source := tmp_path / "exported", format=format)

    def run(source, shard):
        distort_dataset(source, tmp_path / "out", only="fog:1", shard=shard, resume=True)

    run(source, "0/3")
    moved = shutil.copytree(source, tmp_path / "moved", copy_function=shutil.copy)
    run(moved, "1/3")
    file = Path(open_dataset(moved).label_files(0)[0])
    edit = {"coco": ("[2.0", "[3.0"), "voc": ("<xmin>3", "<xmin>4")}.get(format, ("0 0.1", "1 0.1"))
    file.write_text(file.read_text().replace(*edit))
    with pytest.raises(SynthError, match=r"source was .* labels"):
        run(moved, "2/3")


def test_describing_a_set_takes_little_memory_for_each_frame(tmp_path):
    files = frame_files(noise_frame(0), ["a", "b"])
    peaks = []
    for numbers in (range(50), range(50), range(50, 1050)):  # the first pays for imports
        for number, (name, content) in product(numbers, files.items()):
            write_atomic(tmp_path / name.replace("f0", f"f{number}"), content)
        tracemalloc.start()
        manifest = json.loads(dataset_files(tmp_path, ["a", "b"])["dataset.json"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert manifest["frames"] == numbers.stop
    assert peaks[2] - peaks[1] < 1000 * 200


def test_the_output_may_not_lie_in_the_source(written):
    with pytest.raises(SynthError, match="overlaps"):
        run_frame_job(inversion(written.out), written.out / "inverted")
