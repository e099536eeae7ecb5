import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import pytest

if not find_spec("ultralytics"):
    pytest.skip("needs the detect extra", allow_module_level=True)

from synth.core.errors import SynthError
from synth.datasets.lineage import seen_frames
from synth.datasets.reader import open_dataset
from synth.detect import storage
from synth.detect.detector import load_detector
from synth.detect.onnx_export import export_onnx
from synth.detect.train import train_detector
from synth.detect.training import loop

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
    options = {"epochs": 2, "batch": 2, "overrides": ["validate_epochs=false"], "device": "cpu"}
    whole = train_detector(pairs, tmp_path / "whole", **options)
    save = loop.Training.save_checkpoint

    def save_and_stop(self):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "SAVE_STEP_AFTER_S", 0)
        patch.setattr(loop.Training, "save_checkpoint", save_and_stop)
        train_detector(pairs, tmp_path / "cut", **options)
    assert (tmp_path / "cut" / storage.CHECKPOINT).exists()
    with pytest.raises(SynthError, match="--resume"):
        load_detector(tmp_path / "cut")
    with pytest.raises(SynthError, match="seed was 0 and is now 1"):
        train_detector(pairs, tmp_path / "cut", **options, seed=1, resume=True)
    resumed = train_detector(pairs, tmp_path / "cut", **options, resume=True)
    assert storage.read_model(whole).checksum == storage.read_model(resumed).checksum
    assert not (resumed / storage.CHECKPOINT).exists()


def test_only_an_earlier_run_is_ever_replaced(pairs, trained, tmp_path, digest):
    out = shutil.copytree(trained(), tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    before = digest(out)
    with pytest.raises(SynthError, match="--overwrite"):
        train_detector(pairs, out, **QUICK)
    with pytest.raises(SynthError, match="holds the input"):
        train_detector(pairs, out, **QUICK, weights=out, overwrite=True)
    with pytest.raises(SynthError, match="overlaps the source"):
        train_detector(pairs, pairs, **QUICK, overwrite=True)
    with pytest.raises(SynthError, match=r"notes\.txt"):
        train_detector(pairs, out, **QUICK, overwrite=True)
    assert digest(out) == before
    (out / "notes.txt").unlink()
    export_onnx(out)
    train_detector(pairs, out, **QUICK, modality="rgb", weights=trained(), overwrite=True)
    assert load_detector(out).modality == "rgb" and not (out / "model.onnx").exists()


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
        ({"rgb_model": "."}, "for --model ian"),
        ({"shares": [1, 2]}, "a --share above 0 for each of the 1"),
        ({"overrides": ["classes=[persn]"]}, "Did you mean 'person'"),
        ({"overrides": ["cpu_processes=3"], "device": "cpu"}, "multiple of the 3"),
        ({"model": "centre", "overrides": ["rendered.environments=[{env: city}]"]}, "give 'steps'"),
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
    (folder / storage.MANIFEST).write_text('{"format_version": 99}')
    with pytest.raises(SynthError, match="newer release"):
        load_detector(folder)


def test_a_resume_refuses_replaced_images_and_weights_remember_their_frames(
    pairs, trained, tmp_path
):
    source, out = shutil.copytree(pairs, tmp_path / "source"), tmp_path / "out"
    options = {**QUICK, "weights": trained()}
    only_val = open_dataset(source).select("val")
    as_train = replace(only_val, entries=[e._replace(split="train") for e in only_val.entries])
    train_detector(as_train, out, **options)
    assert len(seen_frames(load_detector(out).lineage, open_dataset(source))) == 8
    first, second, *_ = sorted(source.glob("ir/images/val/*"))
    shutil.copy(first, second)
    with pytest.raises(SynthError, match="sources"):
        train_detector(as_train, out, **options, resume=True)


def test_a_time_budget_ends_the_run(pairs, tmp_path):
    settings = {"minutes": 0.003, "steps": 10**6, "validate_epochs": False}
    train_detector(pairs, tmp_path, batch=2, overrides=settings)
    assert storage.read_model(tmp_path).notes["steps"] < 1000
