import json
import shutil

import cv2
import numpy as np
import pytest

from synth import SynthError, export_dataset, open_dataset, register_pairs, registered
from synth.datasets.fingerprint import fingerprint
from synth.register.videos import joined_sources
from synth.register.warp import distance_px, on_thermal

DJI = ("DJI_000{}_V.JPG", "DJI_000{}_T.JPG")


def dark(rgb_px, ir_px):
    return np.full((*rgb_px[::-1], 3), (3, 2, 9), np.uint8), np.full(ir_px[::-1], 90, np.uint8)


def test_export_refuses_a_rig_and_applies_its_mapping(card, rig, tmp_path):
    source, result = card
    with pytest.raises(SynthError, match=r"400x300 and 200x160.*`synth register`.*--mapping"):
        export_dataset(source, tmp_path / "out", modality="rgbt")
    export_dataset(source, tmp_path / "out", modality="rgbt", mapping=result, workers=1)
    wanted = on_thermal(rig.town(0)[0], rig().mapping, (200, 160))
    assert cv2.absdiff(open_dataset(tmp_path / "out")[0].rgb.image, wanted).mean() < 2
    with pytest.raises(SynthError, match="--modality rgbt"):
        export_dataset(source, tmp_path / "ir", modality="ir", mapping=result)


def test_what_files_declare_decides_in_the_dark(rig, tmp_path):
    for name, sizes in {"same": [(128, 96)] * 2, "larger": [(256, 192), (128, 96)]}.items():
        dataset = open_dataset(rig.write(tmp_path / name, [dark(*sizes)]))
        assert registered(dataset) is dataset
    card = open_dataset(rig.write(tmp_path / "card", [dark((160, 120), (80, 60))], DJI))
    with pytest.raises(SynthError, match="DJI"):
        registered(card)
    assert registered(card, "none") is card


def test_pixels_decide_by_day(rig, tmp_path):
    rgb, heat = rig.town(0)
    slightly_off = rig(1, 0.3, (5, 3), 0, (400, 300)).thermal(heat)
    for name, ir in {"off": slightly_off, "stretched": cv2.resize(heat, (200, 160))}.items():
        dataset = open_dataset(rig.write(tmp_path / name, [(rgb, ir)]))
        assert registered(dataset) is dataset
    narrower = rig.write(tmp_path / "narrower", [rig(ir_px=(400, 300)).pair(0)])
    with pytest.raises(SynthError, match=r"edges lie .* apart"):
        registered(open_dataset(narrower))


def test_one_odd_pair_can_be_skipped(rig, tmp_path):
    source = rig.write(tmp_path / "src", [dark((64, 48), (64, 48)), dark((64, 32), (64, 48))])
    report = export_dataset(source, tmp_path / "out", modality="rgbt", skip_bad=True, workers=1)
    assert (report["frames"], report["skipped"][0]["kind"]) == (1, "pair-mismatch")


def test_another_rigs_mapping_is_refused(card, rig, tmp_path):
    with pytest.raises(SynthError, match="does not fit"):
        registered(open_dataset(rig.write(tmp_path / "zoomed", [rig(0.45).pair(0)])), card[1])
    wide = open_dataset(rig.write(tmp_path / "wide", [dark((320, 180), (200, 160))]))
    with pytest.raises(SynthError, match="is for 400x300"):
        registered(wide, card[1])[0]


def test_an_edited_mapping_changes_the_fingerprint(card, tmp_path):
    source, file = open_dataset(card[0]), shutil.copy(card[1].file, tmp_path / "mine.json")
    before = fingerprint(registered(source, file))
    bare = card[1].rigs[0].mapping.as_json()
    bare["ir_to_rgb"][0][2] += 1
    file.write_text("\ufeff" + json.dumps(bare))
    assert fingerprint(registered(source, file)) != before


@pytest.mark.parametrize("labelled", ["rgb", "ir"])
@pytest.mark.parametrize("ir_px", [(200, 160), (200, 150), (400, 300)])
def test_labels_move_with_the_picture_they_were_drawn_on(rig, tmp_path, labelled, ir_px):
    mapping, root = rig(ir_px=ir_px).mapping, tmp_path / "src"
    rig.write(root, [dark((400, 300), ir_px)], ("rgb/images/{}.png", "ir/images/{}.png"))
    (root / labelled / "labels").mkdir()
    (root / labelled / "labels/0.txt").write_text("0 0.3 0.4 0.05 0.05\n")
    (root / "classes.txt").write_text("car\n")
    (file := tmp_path / "mapping.json").write_text(json.dumps(mapping.as_json()))
    export_dataset(root, tmp_path / "out", modality="rgbt", mapping=file, workers=1)
    (xyxy,) = open_dataset(tmp_path / "out")[0].ir.boxes.xyxy
    wanted = (
        mapping.to_ir(np.array([120.0, 120]))
        if labelled == "rgb"
        else np.multiply(ir_px, (0.3, 0.4))
    )
    assert (xyxy[:2] + xyxy[2:]) / 2 == pytest.approx(wanted, abs=0.2)


def test_what_the_labelled_camera_misses_is_no_background(rig, tmp_path):
    root = rig.write(tmp_path / "src", [dark((400, 300), (200, 160))], DJI)
    (root / "DJI_0000_V.txt").write_text("0 0.5 0.5 0.05 0.05\n")
    (file := tmp_path / "mapping.json").write_text(
        json.dumps(rig(2, 0, (0, 0), 0).mapping.as_json())
    )
    boxes = registered(open_dataset(root), file).boxes(0, "rgb")
    assert len(boxes.targets) == 1
    assert boxes.size_px[boxes.ignore].prod(1).sum() == pytest.approx(200 * 160 - 100 * 75)


def film(rig, folder, delay_s, shaky, cars):
    """Four seconds over a town, at 15 visible and 10 thermal frames a second."""
    folder.mkdir()
    town, rng = rig.town(0, (560, 420)), np.random.default_rng(1)
    wobble, lanes = rng.uniform(0, 6, (4, 2)), rng.uniform(90, 300, (6, 3))
    for camera, fps, start_s in ((0, 15, -delay_s), (1, 10, 0)):
        writer = None
        for time_s in start_s + np.arange(4 * fps) / fps:
            ground = town[camera].copy()
            for x, y, speed in lanes[: 6 * cars]:
                cv2.circle(ground, (int(x + speed / 5 * time_s), int(y)), 7, (255,) * 3, -1)
            sway = np.sin(np.array([[1.3], [2.9], [4.3], [7.1]]) * time_s + wobble).sum(0)
            move = np.column_stack([np.eye(2), -(50 + 9 * time_s + 4 * shaky * sway)])
            image = cv2.warpAffine(ground, move, (400, 300))
            image = cv2.cvtColor(rig().thermal(image), cv2.COLOR_GRAY2BGR) if camera else image
            file, codec = folder / f"DJI_0001_{'VT'[camera]}.mp4", cv2.VideoWriter.fourcc(*"mp4v")
            writer = writer or cv2.VideoWriter(str(file), codec, fps, image.shape[1::-1])
            writer.write(image)
        writer.release()
    return folder


@pytest.mark.parametrize(("shaky", "cars", "delay_s"), [(True, False, -0.6), (False, True, 0.4)])
def test_the_delay_between_videos_is_found_and_applied(rig, card, tmp_path, shaky, cars, delay_s):
    source = film(rig, tmp_path / "card", delay_s, shaky, cars)
    with pytest.raises(SynthError, match="15 and 10 frames a second"):
        registered(open_dataset(source))
    (found,) = register_pairs(source, tmp_path / "out", pairs=3).rigs
    (video,) = found.videos.values()
    assert video.delay_s == pytest.approx(delay_s, abs=0.04)
    assert distance_px(rig().mapping, found.mapping) < 0.7
    # The mapping of the photographs knows no delay, so it is measured.
    halves = joined_sources(source / "DJI_0001_V.mp4", source / "DJI_0001_T.mp4")
    moved = registered(halves, card[1], keep_thermal=True)
    assert len(moved.select(paired=True)) == 40
    assert moved.entries[20].pictures["rgb"].cutout.position == round((2 + delay_s) * 15)
    assert not moved.image(0 if delay_s < 0 else 39, "rgb").any()


def test_steady_flight_over_a_still_town_shows_no_delay(rig, tmp_path):
    source = film(rig, tmp_path / "card", 0.4, shaky=False, cars=False)
    (video,) = register_pairs(source, tmp_path / "out", pairs=1).rigs[0].videos.values()
    assert (video.delay_s, video.error_s) == (0, None)
