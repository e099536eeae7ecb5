import json
import os
import shutil
import subprocess
import sys

import pytest

pytest.importorskip("synth.detect.yolo", exc_type=Exception)

import torch

from synth.core.errors import SynthError
from synth.datasets.reader import open_dataset
from synth.detect import storage, trainer
from synth.detect.detector import load_detector
from synth.detect.sources import labels_crc32
from synth.detect.train import train_detector

QUICK = {"epochs": 1, "batch": 4, "overrides": ["validate_epochs=false"]}

# Any attempt to reach the network is recorded and refused before it is made.
WATCHED_COMMANDS = """
import sys
def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect"):
        print("NETWORK", event, file=sys.stderr)
        raise OSError("refused by the test")
sys.addaudithook(watch)
from synth.cli.main import app
src, out = sys.argv[1:]
for line in (
    ["train", src, "--model", "yolov8n", "--modality", "ir", "--epochs", "1", "--out", out],
    ["eval", out, src, "--json"],
):
    app(line, standalone_mode=False)
"""


def test_the_commands_work_offline_and_leave_no_settings_behind(pairs, tmp_path, digest):
    home, before = tmp_path / "home", digest(pairs)
    home.mkdir()
    command = [sys.executable, "-c", WATCHED_COMMANDS, pairs, tmp_path / "model"]
    environment = os.environ | {"HOME": str(home), "XDG_CONFIG_HOME": str(home)}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=home)
    assert result.returncode == 0 and "NETWORK" not in result.stderr, result.stderr
    report = json.loads(result.stdout.partition("\n")[2])
    assert (report["frames"], report["model"]["modality"]) == (4, "ir")
    assert not list(home.rglob("*ltralytics*")) and not (home / "runs").exists()
    assert digest(pairs) == before


def test_a_resumed_run_equals_an_uninterrupted_one(pairs, tmp_path, monkeypatch):
    options = {"epochs": 3, "batch": 4, "overrides": ["validate_epochs=false"], "device": "cpu"}
    whole = train_detector(pairs, tmp_path / "whole", **options)
    save = trainer.Trainer.save_model

    def save_and_stop(self):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer.Trainer, "save_model", save_and_stop)
        train_detector(pairs, tmp_path / "cut", **options)
    assert (tmp_path / "cut" / storage.CHECKPOINT).exists()
    with pytest.raises(SynthError, match="--resume"):
        load_detector(tmp_path / "cut")
    with pytest.raises(SynthError, match="seed was 0 and is now 1"):
        train_detector(pairs, tmp_path / "cut", **options, seed=1, resume=True)
    resumed = train_detector(pairs, tmp_path / "cut", **options, resume=True)
    first, second = (storage.read_weights(folder)[0] for folder in (whole, resumed))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_only_an_earlier_run_is_ever_replaced(pairs, trained, tmp_path, digest):
    out = shutil.copytree(trained(), tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    before = digest(out)
    with pytest.raises(SynthError, match="--overwrite"):
        train_detector(pairs, out, **QUICK)
    with pytest.raises(SynthError, match="holds the input"):
        train_detector(pairs, out, **QUICK, weights=out, overwrite=True)
    with pytest.raises(SynthError, match="is not a detector's"):
        train_detector(pairs, pairs, **QUICK, overwrite=True)
    assert digest(out) == before
    train_detector(pairs, out, **QUICK, modality="rgb", weights=trained(), overwrite=True)
    assert load_detector(out).modality == "rgb" and (out / "notes.txt").read_text() == "mine"


def test_patience_stops_early(pairs, trained, tmp_path):
    settings = {"patience": 1, "learning_rate": 1e-9, "augment.mosaic": 0}
    train_detector(pairs, tmp_path, epochs=30, batch=4, overrides=settings, weights=trained())
    history = json.loads((tmp_path / storage.HISTORY).read_text())
    assert len(history) < 30 and history[0]["val/ap50"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "vifn"}, "Did you mean 'vifm'"),
        ({"model": "vifm", "modality": "ir"}, "both cameras"),
        ({"model": "egd", "overrides": ["parts.adown=false"]}, "no part 'adown'"),
        ({"overrides": ["augment.flipp=1"]}, "Did you mean 'flip'"),
        ({"overrides": ["distort=rain:2"]}, "rain"),
        ({"preset": "yolo"}, "neither a preset nor a file"),
        ({"weights": "yolov8n.pt"}, "Nothing is downloaded"),
        ({"device": "99"}, "no --device 99"),
        ({"rgb_model": "other"}, "for --model ian"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(options, message, pairs, tmp_path):
    with pytest.raises(SynthError, match=message):
        train_detector(pairs, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_newer_or_damaged_model_is_refused(trained, tmp_path):
    folder = shutil.copytree(trained(), tmp_path / "model")
    (folder / storage.WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(SynthError, match="damaged"):
        load_detector(folder)
    (folder / storage.MANIFEST).write_text('{"format_version": 2}')
    with pytest.raises(SynthError, match="newer release"):
        load_detector(folder)


def test_the_labels_checksum_notices_a_changed_class(pairs, tmp_path):
    copy = shutil.copytree(pairs, tmp_path / "copy")
    assert labels_crc32(open_dataset(copy)) == labels_crc32(open_dataset(pairs))
    file = next(file for file in copy.glob("ir/labels/train/*") if file.stat().st_size)
    rows = file.read_text()
    checksums = set()
    for class_id in "01":
        file.write_text(class_id + rows[1:])
        checksums.add(labels_crc32(open_dataset(copy)))
    assert len(checksums) == 2
