"""From a video to its tracks and its page."""

import csv
import re
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from synth.core.errors import SynthError
from synth.datasets.pixels.video import VideoFrame
from synth.datasets.problems import bad_file
from synth.detect import storage
from synth.detect.evaluate import evaluate_detector
from synth.detect.predict import predict
from synth.detect.tables import format_report
from synth.detect.video.files import video_writer
from synth.jobs.render import render_dataset


@pytest.fixture
def model(trained):
    return trained("centre", "ir")


@pytest.fixture
def video(toy, tmp_path):
    path = tmp_path / "videos/flight.mp4"
    path.parent.mkdir()
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (64, 64), False)
    for _ in range(12):
        writer.write(toy.pair(0).ir.image)
    writer.release()
    return path


def written(folder):
    return {p.relative_to(folder).as_posix() for p in folder.glob("[!.]*/**/*") if p.is_file()}


def test_a_video_becomes_four_files_that_agree(model, video, toy, tmp_path):
    out = tmp_path / "out"
    summary = predict(model, video, out, stride=2, classes="Person")
    ends = {"sightings/flight.html", "tracks/flight.csv", "tracks/flight.txt"}
    assert written(out) == ends | {"videos/train/flight.mp4"}
    assert (summary.done, summary.counts) == (6, {"tracks/person": 1, "boxes/person": 6})
    rows = list(csv.DictReader((out / "tracks/flight.csv").read_text().splitlines()))
    assert [(row["frame"], row["time_s"], row["class"]) for row in rows][1] == (
        "2",
        "0.200",
        "person",
    )
    xyxy = np.array([[row[name] for name in ("x1", "y1", "x2", "y2")] for row in rows], float)
    np.testing.assert_allclose(xyxy[0], toy.pair(0).ir.boxes.xyxy[0], atol=3)
    mot = np.loadtxt(out / "tracks/flight.txt", delimiter=",")
    assert mot[:, :2].tolist() == [[frame + 1, 1] for frame in range(0, 12, 2)]
    np.testing.assert_allclose(
        mot[:, 2:6], np.c_[xyxy[:, :2] + 1, xyxy[:, 2:] - xyxy[:, :2]], atol=0.02
    )
    drawn = cv2.VideoCapture(str(out / "videos/train/flight.mp4"))
    assert [drawn.get(cv2.CAP_PROP_FRAME_COUNT), drawn.get(cv2.CAP_PROP_FPS)] == [6, 5]
    page = (out / "sightings/flight.html").read_text()
    assert page.count("<figure") == 1 and "0:00 for 1.2 s" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))


def test_a_folder_of_videos_and_pictures_resumes_and_keeps_edits(model, video, toy, tmp_path):
    shutil.copy(video, video.with_name("second.mp4"))
    cv2.imwrite(str(video.with_name("still.png")), toy.pair(1).ir.image)
    out = tmp_path / "out"
    assert predict(model, video.parent, out, frame_files=True).done == 25
    assert len(written(out)) == 2 * 4 + 2 * 25
    (out / "tracks/second.csv").write_text("mine")
    assert predict(model, video.parent, out, frame_files=True, resume=True).written == 1
    with pytest.raises(SynthError, match=r"second\.csv"):
        predict(model, video.parent, out, overwrite=True)
    assert (out / "tracks/second.csv").read_text() == "mine"


def test_a_false_colour_video_needs_no_flag_and_a_visible_one_is_refused(model, toy, tmp_path):
    ramp = np.tile(np.linspace(0, 255, 128).astype(np.uint8), (128, 1))
    blobs = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
    images = {
        "heat": cv2.applyColorMap(ramp, cv2.COLORMAP_JET),
        "day": cv2.resize(blobs, (128, 128)),
    }
    for name, image in images.items():
        with video_writer(tmp_path / f"{name}.mp4", 10) as write:
            for _ in range(3):
                write(image[..., ::-1])
    assert predict(model, tmp_path / "heat.mp4", tmp_path / "out").done == 3
    drawn = cv2.VideoCapture(str(tmp_path / "out/videos/train/heat.mp4")).read()[1]
    assert np.median(abs(drawn[..., 0].astype(int) - ramp)) < 8
    with pytest.raises(SynthError, match="has no ir images"):
        predict(model, tmp_path / "day.mp4", tmp_path / "other")


def test_a_recording_that_breaks_off_keeps_its_tracks_and_says_so(
    model, video, tmp_path, monkeypatch
):
    read = VideoFrame.read

    def broken(self, file):
        if self.position >= 7:
            raise bad_file("unreadable-image", file, "frame 7 cannot be decoded")
        return read(self, file)

    monkeypatch.setattr(VideoFrame, "read", broken)
    with pytest.raises(SynthError, match="only the frames before"):
        predict(model, video, tmp_path / "out")
    assert np.loadtxt(tmp_path / "out/tracks/flight.txt", delimiter=",")[-1, 0] == 7


def test_names_stay_text(model, video, tmp_path):
    stored = storage.read_model(model)
    spec = stored.spec.model_copy(update={"classes": ("<script>x", "=1+1")})
    (tmp_path / "odd.safetensors").write_bytes(stored._replace(spec=spec).packed())
    predict(
        tmp_path / "odd.safetensors", video.rename(video.with_name("a&b.mp4")), tmp_path / "out"
    )
    page = (tmp_path / "out/sightings/a&b.html").read_text()
    assert page.count("<script>") == 1 and "&lt;script&gt;x" in page and "a&amp;b.mp4" in page
    assert ",'=1+1," in (tmp_path / "out/tracks/a&b.csv").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"classes": "persn"}, "Did you mean 'person'"), ({"stride": 0}, "at least 1")],
)
def test_mistakes_are_named_before_anything_is_written(options, message, model, video, tmp_path):
    with pytest.raises(SynthError, match=message):
        predict(model, video, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_rendered_clips_keep_their_frame_files_and_get_a_video(model, tmp_path):
    clips = {"clip.frames": 3, "clip.fps": 12}
    render_dataset(
        "farmland", tmp_path / "clips", frames=6, size="64x64", overrides=clips, workers=1
    )
    predict(model, tmp_path / "clips", tmp_path / "out", workers=1)
    videos = list(tmp_path.glob("out/videos/*/*.mp4"))
    assert (len(videos), len(written(tmp_path / "out"))) == (2, 2 + 2 * 6)
    assert cv2.VideoCapture(str(videos[0])).get(cv2.CAP_PROP_FPS) == 12


def test_eval_tracks_clips_whose_labels_have_ids(model, toy):
    still = toy.pair(0, "val")
    view = replace(still.ir, boxes=replace(still.ir.boxes, instance_id=np.array([3, 4])))
    frames = toy.frames(
        replace(still, stem=f"{clip}{n}", ir=view, meta={"clip": clip, "clip_frame": n})
        for n in range(4)
        for clip in "ab"
    )
    report = evaluate_detector(model, frames)
    assert (report["tracking"]["clips"], report["tracking"]["tracks"]) == (2, 4)
    assert report["tracking"]["idf1"] == 1 and "HOTA" in format_report(report)
    assert evaluate_detector(model, frames, max_frames=4)["tracking"] is None
