"""Our own network: its recipe, its fine-tuning, and running it without torch."""

import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

if not find_spec("timm"):
    pytest.skip("needs the train extra", allow_module_level=True)

import torch

from synth.core.boxes import pairwise_iou
from synth.core.errors import SynthError
from synth.core.frame import View
from synth.detect import inputs, storage
from synth.detect.detector import SingleDetector, load_detector, open_runner
from synth.detect.evaluate import evaluate_detector
from synth.detect.labels import renamed
from synth.detect.networks import TorchRunner, build_network
from synth.detect.onnx_export import export_onnx
from synth.detect.recipe import load_recipe
from synth.detect.shipped.__main__ import ship
from synth.detect.spec import Spec
from synth.detect.train import train_detector
from synth.detect.training import loop, rendered_frames
from synth.detect.training.batches import Batches
from synth.detect.training.start import fitting_tensors, read_start
from synth.world.schedule import slot_of

TINY_RENDERS = {
    "environments": [{"env": "farmland", "share": 2}, {"env": "sky"}],
    "set": {"size": "64x64", "samples": 1, "world.size_m": 120},
    "frames_per_scene": 2,
    "windows_per_frame": 1,
}
# Importing one of the packages named in the first argument fails, as if it were not installed.
WITHOUT = """
import sys
class Missing:
    def find_spec(name, *_):
        if name in sys.argv[1].split(","):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Missing)
def watch(event, arguments):
    assert event not in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect")
sys.addaudithook(watch)
from synth.cli.main import app
for line in sys.argv[2:]:
    app(line.split("|"), standalone_mode=False)
"""


def run_without(packages, *lines):
    command = [sys.executable, "-c", WITHOUT, packages, *("|".join(map(str, n)) for n in lines)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def shipped_file(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "SHIPPED_FILE", tmp_path / "package/thermal.safetensors")
    return storage.SHIPPED_FILE


def test_it_overfits_a_few_frames(trained, pairs):
    assert evaluate_detector(trained("centre", "ir"), pairs, split="train")["all"]["ap50"] > 0.9


@pytest.mark.parametrize("padding_px", [(0, 0), (32, 224)])
def test_the_eight_bit_graph_agrees_with_torch_at_any_size(padding_px, trained, toy):
    model = storage.read_model(trained("centre", "ir"))
    image = np.pad(toy.pair(0).ir.image, [(0, side) for side in padding_px], constant_values=65)
    with_torch = TorchRunner(build_network(model.spec, model.tensors), torch.device("cpu"))
    ours, exact = (run(image[..., None]) for run in (open_runner(model, None), with_torch))
    is_found = exact[4:].max(0) > 0.25
    assert is_found.any() and len(model.packed()) < 15e6
    np.testing.assert_allclose(ours[4:], exact[4:], atol=0.06)
    np.testing.assert_allclose(ours[:4, is_found], exact[:4, is_found], atol=0.5)


def test_small_frames_keep_their_size_unless_one_is_asked_for(trained, toy):
    model = storage.read_model(trained("centre", "ir"))
    spec = model.spec.model_copy(update={"image_size": 128})
    assert inputs.stack(toy.pair(0), spec).shape == (64, 64, 1)
    assert inputs.model_size((256, 64), spec) == (128, 32)
    asked = load_detector(trained("centre", "ir"), image_size=128)
    assert inputs.stack(toy.pair(0), asked.spec).shape == (128, 128, 1)


def test_small_answers_grow_about_their_centres(trained, toy):
    plain = load_detector(trained("centre", "ir"))
    spec = plain.spec.model_copy(update={"min_box_px": 14})
    before, after = plain(toy.pair(0)), SingleDetector(spec, plain.runner, 0.25)(toy.pair(0))
    assert before.size_px.min() < 13
    np.testing.assert_allclose(after.size_px, before.size_px.clip(14), atol=1e-3)
    np.testing.assert_allclose(*(each.xyxy.reshape(-1, 2, 2).sum(1) for each in (before, after)))


def test_the_second_look_gives_large_boxes_in_the_pictures_pixels():
    network = build_network(Spec(model="centre", modality="ir", classes=("a",))).for_inference()
    for layer, bias in ((network.heat, [5.0]), (network.box, [0, 0, *np.log([50, 60])])):
        layer.weight.zero_()
        layer.bias.copy_(torch.tensor(bias))
    cells = network(torch.zeros(1, 1, 128, 128))[0].T.numpy()
    np.testing.assert_allclose(cells[0, :4], [2 - 25, 2 - 30, 2 + 25, 2 + 30], atol=1e-3)
    np.testing.assert_allclose(cells[32 * 32 + 1, :4], [18 - 75, 6 - 90, 93, 96], atol=1e-3)


def test_it_predicts_and_scores_without_torch(trained, pairs, toy, tmp_path):
    model, video = trained("centre", "ir"), str(tmp_path / "flight.mp4")
    writer = cv2.VideoWriter(video, cv2.VideoWriter.fourcc(*"mp4v"), 10, (64, 64), False)
    for _ in range(4):
        writer.write(toy.pair(0).ir.image)
    writer.release()
    printed = run_without(
        "torch,timm,onnx,ultralytics,psutil",
        ["predict", model, video, "--out", tmp_path / "out"],
        ["eval", model, pairs, "--iou", 0.2],
    )
    assert "Tracks: 1 car, 1 person" in printed and "mAP20" in printed


def test_two_processes_train_it_without_ultralytics(pairs, tmp_path):
    settings = ["--set", "steps=1", "--set", "cpu_processes=2", "--batch", 4, "--device", "cpu"]
    run_without(
        "ultralytics", ["train", pairs, pairs, "--model", "centre", *settings, "--out", tmp_path]
    )
    assert storage.read_model(tmp_path).notes["steps"] == 1


def test_fine_tuning_keeps_the_heads_of_known_classes(trained, toy, tmp_path):
    start = read_start(trained("centre", "ir"))
    spec = start.spec.model_copy(update={"classes": ("CAR", "boat", "person"), "modality": "rgbt"})
    tensors, share = fitting_tensors(start, spec)
    assert share == 1
    np.testing.assert_array_equal(tensors["heat.weight"][[2, 0]], start.tensors["heat.weight"])
    frames = toy.frames(map(toy.pair, range(4)))
    frames.classes = ["person", "sheep"]
    train_detector(
        frames, tmp_path, weights=trained("centre", "ir"), batch=4, overrides={"steps": 1}
    )
    tuned = load_detector(tmp_path, confidence=0.05)
    assert (tuned.spec.model, tuned.modality, tuned.classes) == ("centre", "ir", frames.classes)
    found = tuned(frames[0])
    assert pairwise_iou(frames[0].ir.boxes.xyxy[:1], found[found.class_id == 0].xyxy[:1]) > 0.5


def test_the_shipped_recipe_resolves_and_every_environment_labels_all_its_classes():
    recipe = load_recipe("thermal", None, under=["centre"])
    for config in rendered_frames.environment_configs(recipe.rendered, recipe.modality):
        assert {*renamed(config.classes, recipe.rename)} == {*recipe.classes}
        assert config.modality == "ir"


def test_the_pool_of_renders_rolls_on_and_depends_only_on_the_step(monkeypatch, toy):
    seeds = []

    def render(self, index):
        seeds.append((self.seed, slot_of(self.config, index).scene))
        return toy.pair(self.seed + index)

    monkeypatch.setattr(rendered_frames.EmbeddedFrames, "frame", render)
    settings = {"steps": 200, "batch": 2, "rendered": TINY_RENDERS | {"pool_frames": 32}}
    spec = Spec(model="centre", modality="ir", classes=("person", "bird"), image_size=64)
    whole, late = (Batches([], spec, load_recipe("centre", settings), 0) for _ in "ab")
    windows = [whole.window(step, 0) for step in range(200)]
    assert len(set(seeds)) == len(seeds) / 2 == pytest.approx(200, abs=10)
    assert sum(map(len, whole.supplies[0]._lanes.values())) <= 16
    assert np.mean([window.labelled[0] for window in windows]) == pytest.approx(2 / 3, abs=0.1)
    np.testing.assert_array_equal(late.window(150, 0).image, windows[150].image)


def test_a_run_on_fresh_renders_resumes_exactly_and_ships(
    shipped_file, trained, toy, tmp_path, monkeypatch
):
    settings = {"steps": 2, "rendered": TINY_RENDERS, "rename": {"van": "car"}}
    options = {
        "model": "centre",
        "modality": "ir",
        "batch": 2,
        "overrides": settings,
        "device": "cpu",
    }
    whole, save = train_detector(None, tmp_path / "whole", **options), loop.Training.save_checkpoint

    def save_and_stop(self):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "SAVE_EPOCH_AFTER_S", 0)
        patch.setattr(loop.Training, "save_checkpoint", save_and_stop)
        train_detector(None, tmp_path / "cut", **options)
    resumed = train_detector(None, tmp_path / "cut", **options, resume=True)
    assert storage.read_model(resumed).checksum == storage.read_model(whole).checksum

    with pytest.raises(SynthError, match="lacks the shipped detector"):
        load_detector("thermal")
    with pytest.raises(SynthError, match="learnt from a data set"):
        ship(trained("centre", "ir"))
    assert ship(whole) == shipped_file
    detector = load_detector("thermal", confidence=0)
    assert {"car", "bird"} <= set(detector.classes) and "van" not in detector.classes
    assert len(detector(toy.pair(0))) and read_start("thermal").spec == detector.spec
    content = bytearray(shipped_file.read_bytes())
    content[len(content) // 2] ^= 1
    shipped_file.write_bytes(content)
    with pytest.raises(SynthError, match="damaged"):
        load_detector("thermal")


def test_tiles_find_what_is_too_small_in_the_whole_frame(trained, toy):
    frame = toy.pair(0)
    image = np.pad(frame.ir.image, ((0, 0), (0, 256)), constant_values=65)
    wide, model = replace(frame, ir=View(image)), trained("centre", "ir")
    overlaps = [
        pairwise_iou(frame.ir.boxes.xyxy[:1], load_detector(model, tile=tile)(wide).xyxy)
        for tile in (False, True)
    ]
    assert overlaps[0].max(initial=0) < 0.5 < overlaps[1].max()


def test_the_onnx_example_finds_what_we_find(trained, toy, tmp_path):
    example, frame = Path(__file__).parents[2] / "examples/run_onnx.py", toy.pair(0)
    (model,) = export_onnx(trained("centre", "ir"), tmp_path, size_px=(96, 64))
    np.save(tmp_path / "frame.npy", frame.ir.image)
    command = [sys.executable, "-I", example, model, tmp_path / "frame.npy"]
    rows = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    ours = load_detector(trained("centre", "ir"))(frame)
    rows, ours = sorted(rows, reverse=True), ours[np.argsort(ours.class_id)]
    assert [row[0] for row in rows] == [toy.classes[number] for number in ours.class_id] != []
    np.testing.assert_allclose(np.array(rows)[:, 2:].astype(float), ours.xyxy, atol=2)
    assert len(example.read_text().splitlines()) <= 30
