import io
import json
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from synth import SynthError, export_dataset, open_dataset
from synth.core.frame import Frame, View
from synth.core.origin import FrameGroups
from synth.core.view_mapping import Lens, ViewMapping
from synth.datasets.export.splitting import assign_splits
from synth.datasets.pixels.images import read_image
from synth.jobs.distort import distort_dataset

ROW = "0 0.5 0.5 0.2 0.4\n"
FORMATS = ["yolo", "yolo-obb", "yolo-seg", "coco", "voc"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def visdrone(make):
    text = "".join(f"{10 * c},0,5,5,{int(c > 0)},{c},0,0\n" for c in (1, 2, 4, 9, 0))
    return make({"images/a.jpg": "rgb", "annotations/a.txt": text})


@pytest.mark.parametrize("format", FORMATS)
def test_images_are_copied_and_the_source_is_untouched(yolo, out, digest, rows, format):
    source = yolo(ROW)
    before = digest(source)
    report = export_dataset(source, out, format=format)
    assert digest(source) == before
    assert before["images/train/a.jpg"] in digest(out).values()
    assert report == json.loads((out / "export.json").read_text())
    again = open_dataset(out)
    assert (again.classes, again.problems) == (["car", "bus"], [])
    assert rows(again) == [pytest.approx(("car", 80, 30, 120, 70), abs=0.011)]


@pytest.mark.parametrize("format", ["yolo", "coco", "voc"])
def test_four_channels_read_back_as_pairs(rendered, frames, out, format):
    export_dataset(rendered, out, format=format, modality="rgbt")
    frame = open_dataset(out)[0]
    assert np.array_equal(frame.rgb.image, frames[0].rgb.image)
    assert np.array_equal(frame.ir.image, frames[0].ir.image)


def test_four_channels_use_the_thermal_size_and_list_the_unpaired(make, out, rows):
    files = {"rgb/a.png": np.zeros((200, 400, 3), np.uint8), "rgb/a.txt": ROW, "ir/a.png": "grey"}
    report = export_dataset(
        make(files | {"ir/b.png": "grey", "classes.txt": "car"}), out, modality="rgbt"
    )
    assert rows(open_dataset(out)) == [("car", 80, 30, 120, 70)]
    assert "b.png" in [warning["file"][-5:] for warning in report["warnings"]]


@pytest.mark.parametrize(
    ("options", "names", "kept"),
    [
        (
            {"rename": {"pedestrian": "person", "People": "person"}},
            ["person", "bicycle", "car"],
            ["person", "person", "car", "bus"],
        ),
        ({"drop": ["pedestrian", "car"]}, ["people", "bicycle", "van"], ["people", "bus"]),
        (
            {"rename": {"bus": "car", "car": "bus"}},
            ["pedestrian", "people", "bicycle"],
            ["pedestrian", "people", "bus", "car"],
        ),
        ({"classes": ["bus", "boat", "car"]}, ["bus", "boat", "car"], ["car", "bus"]),
        (
            {"classes": ["car"], "ignore": ["bus"], "keep_ignored": True},
            ["car", "ignore"],
            ["car", "ignore", "ignore"],
        ),
    ],
)
def test_class_rules(visdrone, out, rows, options, names, kept):
    report = export_dataset(visdrone, out, **options)
    dataset = open_dataset(out)
    assert (dataset.classes[:3], [row[0] for row in rows(dataset)]) == (names, kept)
    assert len(kept) + sum(report["dropped"].values()) + report["ignore_regions_left_out"] == 5


@pytest.mark.parametrize("format", ["coco", "voc"])
def test_ignore_regions_survive(visdrone, out, rows, format):
    export_dataset(visdrone, out, format=format)
    assert rows(open_dataset(out)) == rows(open_dataset(visdrone))


def test_sources_merge_by_class_name(yolo, out, rows):
    sources = [yolo(ROW, "synthetic"), yolo(ROW, "real", names="[Bus, van]")]
    export_dataset(sources, out)
    merged = open_dataset(out)
    assert merged.classes == ["car", "bus", "van"]
    assert [(merged.entries[n].stem, rows(merged, n)[0][0]) for n in (0, 1)] == [
        ("real_a", "bus"),
        ("synthetic_a", "car"),
    ]


def test_voc_keeps_equal_names_of_two_splits_apart(make, out):
    export_dataset(make({"train/a.jpg": "rgb", "val/a.jpg": "rgb"}), out, format="voc")
    assert [(e.split, e.stem) for e in open_dataset(out).entries] == [
        ("train", "train_a"),
        ("val", "val_a"),
    ]


def test_sixteen_bits_go_through_a_recorded_window(make, out):
    deep = np.tile(np.arange(29_000, 29_200, dtype=np.uint16), (100, 1))
    source = make({"a.tiff": deep})
    low, high = export_dataset(source, out)["tone_windows"]["train/a"]["ir"]
    mapped = read_image(out / "images/train/a.png")
    assert (mapped.dtype, mapped.min(), mapped.max()) == (np.uint8, 0, 255)
    assert np.abs(low + mapped / 255 * (high - low) - deep).max() < 0.5
    export_dataset(source, out, tone_map="none", overwrite=True)
    assert np.array_equal(read_image(out / "images/train/a.tiff"), deep)


def test_exif_rotation_is_applied_for_the_trainer(yolo, out, rows):
    exif, stream = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.new("RGB", (100, 200), "red").save(stream, "JPEG", exif=exif)
    export_dataset(yolo(ROW, **{"images/train/a.jpg": stream.getvalue()}), out, format="coco")
    with Image.open(out / "images/train/a.jpg") as image:
        assert (image.size, dict(image.getexif())) == ((200, 100), {})
    assert rows(open_dataset(out)) == [("car", 80, 30, 120, 70)]


def test_bad_input_stops_the_export_until_it_is_skipped(yolo, out, run_synth):
    source = yolo(ROW + "0 0.5\n", **{"images/train/b.jpg": "rgb", "images/train/c.jpg": "rgb"})
    cut = source / "images/train/b.jpg"
    cut.write_bytes(cut.read_bytes()[:2000])
    assert "a.txt:2: has 2 values" in run_synth("export", source, "--out", out, status=1).stderr
    assert not (out / "data.yaml").exists()
    printed = run_synth(
        "export", source, "--out", out, "--skip-bad", "--resume", "--rename", "car,bus=vehicle"
    ).stdout
    for part in ("Wrote 2 rgb frames", "1 vehicle", "Skipped: 2", "a.txt:2", "b.jpg: is cut short"):
        assert part in printed


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"format": "csv"}, "Unknown format 'csv'"),
        ({"modality": "rgbt"}, "rgbt needs pairs"),
        ({"modality": "ir"}, "--read-as ir"),
        ({"drop": ["cra"]}, "no class 'cra'. The classes are: car, bus"),
        ({"drop": ["car"], "rename": {"car": "x"}}, "both --rename and --drop"),
        ({"classes": ["boat"]}, "none of the source's classes"),
        ({"split": "80/30"}, "add up"),
        ({"split": "80/20"}, "Cannot make 2 splits"),
        ({"tone_map": "9:1"}, "Unknown tone map"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(yolo, out, options, reason):
    with pytest.raises(SynthError, match=reason):
        export_dataset(yolo(ROW), out, **options)
    assert not out.exists()


def test_the_output_may_not_be_inside_the_source(yolo):
    source = yolo(ROW)
    with pytest.raises(SynthError, match="overlaps"):
        export_dataset(source, source / "out")


def test_a_new_split_keeps_clips_and_copies_together(make, tmp_path):
    files = {f"IR_DRONE_{clip:03d}_{n:03d}.png": "grey" for clip in range(8) for n in range(3)}
    files |= {f"copy{n}.png": np.eye(20, dtype=np.uint8) for n in range(6)}
    source, splits = make(files), []
    for run, seed in enumerate((1, 1, 2)):
        export_dataset(source, tmp_path / str(run), split="70/30", seed=seed)
        entries = open_dataset(tmp_path / str(run)).entries
        assert len({(entry.meta.get("clip"), entry.split) for entry in entries}) == 9
        splits.append([entry.stem for entry in entries if entry.split == "val"])
    assert (len(splits[0]), splits[0] == splits[1], splits[0] == splits[2]) == (9, True, False)


@pytest.mark.parametrize("seed", range(3))
def test_a_new_split_is_stratified_by_class_and_size(seed):
    class_ids = [np.array([int(frame % 50 == 0)]) for frame in range(500)]
    areas = [np.array([frame + 1.0]) for frame in range(500)]
    splits = np.array(assign_splits(class_ids, areas, range(500), [0.8, 0.2], seed))
    in_val = splits == "val"
    assert in_val.sum() == pytest.approx(100, abs=2)
    assert in_val[::50].sum() == pytest.approx(2, abs=1)
    assert in_val[:25].sum() == pytest.approx(5, abs=1)


@given(st.lists(st.sets(st.integers(0, 40), max_size=2), max_size=30), st.integers(0, 9))
def test_tied_frames_share_a_split_and_no_split_is_empty(ties, seed):
    ties = [*ties, set(), set(), set()]
    nothing = [np.zeros(0, int)] * len(ties)
    splits = assign_splits(nothing, nothing, FrameGroups(ties).leaders(), [0.9, 0.05, 0.05], seed)
    assert set(splits) == {"train", "val", "test"}
    placed = {(key, split) for keys, split in zip(ties, splits, strict=True) for key in keys}
    assert max(Counter(key for key, _ in placed).values(), default=1) == 1


def test_a_stopped_export_is_not_taken_for_a_data_set(yolo, out):
    with pytest.raises(SynthError, match="--skip-bad --resume"):
        export_dataset(yolo(ROW, **{"images/train/b.jpg": "not an image"}), out)
    with pytest.raises(SynthError, match="unfinished run"):
        open_dataset(out)
    assert export_dataset(out.parent / "src", out, skip_bad=True, resume=True)["frames"] == 1


def test_workers_change_no_byte(rendered, tmp_path, digest, monkeypatch):
    monkeypatch.setattr("synth.runner.run.WORTH_WORKERS_STARTS", 0)
    for workers in (1, 2):
        export_dataset(rendered, tmp_path / str(workers), format="coco", workers=workers)
    assert digest(tmp_path / "1") == digest(tmp_path / "2")


@pytest.mark.parametrize(
    "labels",
    [
        {"labels.json": {"boxes": {"a.jpg": [[1, 2, 30, 40]]}}},
        {"labels/b.txt": ROW, "classes.txt": "car"},
    ],
)
def test_labels_that_cannot_be_read_stop_an_export(make, out, labels):
    source = make({"images/a.jpg": "rgb", **labels})
    with pytest.raises(SynthError, match="boxes"):
        export_dataset(source, out)
    assert export_dataset(source, out, skip_bad=True)["frames"] == 1


def test_each_camera_keeps_its_own_size_boxes_and_facts(frames, write_native, tmp_path):
    small = replace(frames[0].ir.boxes.scaled(0.5, 0.5)[:2], polygons=None)
    meta = {"scene": "s", "cameras": {"ir": {"hfov_deg": 25.0}}}
    thermal = View(frames[0].ir.image[::2, ::2], small)
    pair = Frame("pair", "train", frames[0].rgb, thermal, meta=meta)
    root = write_native(tmp_path / "src", [pair, Frame("alone", "train", ir=thermal)])
    export_dataset(root, tmp_path / "out", modality="ir", drop=["car"])
    again = open_dataset(tmp_path / "out")[1]
    assert again.ir.size_px == (64, 48)
    assert again.ir.boxes.xyxy == pytest.approx(small.xyxy[1:], abs=0.01)
    assert again.meta.items() >= meta.items()
    line = json.loads((tmp_path / "out/meta.jsonl").read_text().splitlines()[-1])
    assert line["objects"] == {"instance_id": [2], "visible_fraction": [0.75], "truncation": [0]}


def test_an_unlabelled_twin_is_not_exported_as_background(make, tmp_path):
    name = "DJI_20300101100100_0001"
    files = {f"{name}_T.JPG": "grey", f"{name}_T.txt": ROW, "classes.txt": "car"}
    source = make(files | {f"{name}_V.JPG": np.full((300, 400, 3), (200, 90, 30), np.uint8)})
    report = export_dataset(source, tmp_path / "default")
    assert (report["modality"], report["boxes"]) == ("ir", {"car": 1})
    with pytest.raises(SynthError, match="never labelled"):
        export_dataset(source, tmp_path / "visible", modality="rgb")

    distort_dataset(source, out := tmp_path / "distorted", only="gaussian_noise:1")
    assert sorted(path.name for path in (out / "rgb").iterdir()) == ["unlabelled"]
    again = open_dataset(out)
    assert (again.modalities, again.labelled_cameras, again.problems) == (
        ("rgb", "ir"),
        ("ir",),
        [],
    )
    assert export_dataset(out, tmp_path / "again")["boxes"] == {"car": 1}


def test_four_channels_are_registered_by_the_frames_mapping(write_native, tmp_path):
    homography = np.array([[3, 0, 40], [0, 3, 9], [0, 0, 1.0]])
    mapping = ViewMapping(Lens((64, 50), 0.1), Lens((320, 180)), homography)
    ir, rgb = np.zeros((50, 64), np.uint8), np.zeros((180, 320, 3), np.uint8)
    ir[8:14, 50:56] = 255
    (left, top), (right, bottom) = (
        mapping.to_rgb(np.array([[50.0, 8], [56, 14]])).round().astype(int)
    )
    rgb[top:bottom, left:right] = 255
    frame = Frame("a", "train", View(rgb), View(ir), meta={"mapping": mapping.as_json()})
    source = write_native(tmp_path / "src", [frame], image_format="png")
    export_dataset(source, tmp_path / "out", modality="rgbt")
    pair = open_dataset(tmp_path / "out")[0]
    spot = cv2.moments(pair.rgb.image[..., 0].copy())
    assert np.divide((spot["m10"], spot["m01"]), spot["m00"]) == pytest.approx(
        (52.5, 10.5), abs=0.25
    )
    assert "mapping" not in pair.meta


def test_a_mot_export_reads_back_with_its_classes_and_tracks(rendered, frames, out):
    export_dataset(rendered, out, format="mot", modality="ir")
    again, written = open_dataset(out), frames[0].ir.boxes
    boxes = again.boxes(0, "ir")
    assert (again.classes, again.problems) == (["person", "car"], [])
    assert boxes.xyxy == pytest.approx(written.xyxy, abs=0.011)
    assert (boxes.class_id.tolist(), boxes.instance_id.tolist()) == ([1, 0, -1], [300, 2, 3])
