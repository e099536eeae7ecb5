import json
import tarfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

if not find_spec("ultralytics"):
    pytest.skip("needs the detect extra", allow_module_level=True)

import torch
from torchvision.ops import deform_conv2d

from synth.core.errors import SynthError
from synth.core.frame import View
from synth.datasets.lineage import seen_frames
from synth.detect import yolo
from synth.detect.detector import load_detector
from synth.detect.evaluate import evaluate_detector
from synth.detect.networks import build_network, count_parameters
from synth.detect.onnx_export import export_onnx, export_ultralytics
from synth.detect.papers import blocks
from synth.detect.sources import open_source
from synth.detect.spec import PARTS, Spec
from synth.detect.training.start import fitting_tensors, read_start

MODELS = ["yolov8n", "egd", "vifm", "yolov4"]


def build(model, modality="rgbt", parts=None, classes=("a", "b"), **more):
    parts = PARTS[model] if parts is None else parts
    return build_network(Spec(model=model, modality=modality, classes=classes, parts=parts, **more))


@pytest.mark.parametrize("model", MODELS)
def test_each_model_overfits_a_few_frames(model, trained, pairs):
    report = evaluate_detector(trained(model), pairs, split="train")
    assert report["all"]["ap50"] > 0.9
    assert report["frames_trained_on"] == 4


@pytest.mark.parametrize("model", ["yolov8n", "egd", "vifm"])
@pytest.mark.parametrize("camera", ["rgb", "ir"])
def test_each_camera_affects_a_fused_model(model, camera, trained, toy):
    detector, frame = load_detector(trained(model), confidence=0.001), toy.pair(0)
    blank = replace(frame, **{camera: View(np.zeros_like(frame.views[camera].image))})
    assert abs(detector(frame).score[:2].sum() - detector(blank).score[:2].sum()) > 0.01


@pytest.mark.parametrize("model", MODELS)
def test_onnx_matches_torch(model, trained, tmp_path):
    errors = export_onnx(trained(model), tmp_path, size_px=(90, 64))
    assert errors[tmp_path / "model.onnx"]["box_px"] < 0.01
    with pytest.raises(SynthError, match="--overwrite"):
        export_onnx(trained(model), tmp_path)


@pytest.mark.parametrize("model", ["egd", "vifm"])
def test_full_models_are_near_the_papers_size_and_every_part_switches_alone(model):
    full = count_parameters(build(model))
    assert full == pytest.approx(3.5e6, rel=0.15)
    for part in PARTS[model]:
        network = build(model, parts=[other for other in PARTS[model] if other != part]).eval()
        assert count_parameters(network) != full
        assert network(torch.zeros(1, 4, 64, 96)).shape == (1, 6, 96 + 24 + 6)


def test_deformable_convolution_equals_torchvision():
    torch.manual_seed(0)
    layer, x = blocks.DeformableConv(8), torch.randn(2, 8, 7, 9)
    torch.nn.init.normal_(layer.offsets.weight, std=0.2)
    shift_x, shift_y, weight = layer.offsets(x).chunk(3, 1)
    offsets = torch.stack([shift_y, shift_x], 2).flatten(1, 2)
    kernel = layer.mix.conv.weight.reshape(8, 8, 3, 3)
    expected = deform_conv2d(x, offsets, kernel, padding=1, mask=weight.sigmoid())
    torch.testing.assert_close(layer.mix.conv(layer.sample(x)), expected, atol=1e-4, rtol=0)


def test_vifm_adds_the_other_camera_and_bifpn_weights_stay_non_negative():
    ones, zeros = torch.ones(1, 8, 2, 2), torch.zeros(1, 8, 2, 2)
    exchange = blocks.VIFM(8)
    torch.nn.init.zeros_(exchange.attention[2].weight)  # every weight is then a half
    visible, infrared = exchange(ones, zeros)
    assert (visible == 1).all() and (infrared == 0.5).all()
    join = blocks.WeightedSum(3)
    join.weight.data[:] = torch.tensor([3.0, 1.0, -5.0])
    torch.testing.assert_close(join([ones, zeros, ones]), ones * 3 / 4.0001)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    torch.manual_seed(0)
    network = yolo.DetectionModel("yolov8n.yaml", nc=2, verbose=False)
    network.names = {0: "person", 1: "car"}
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    network(torch.rand(4, 3, 64, 64))  # so that the picture still matters at the head
    path = tmp_path_factory.mktemp("stock") / "yolov8n.pt"
    torch.save({"model": network.eval()}, path)
    return network, path


def test_our_yolov8n_is_the_stock_one(stock):
    network, path = stock
    detector, images = load_detector(path, "cpu"), torch.rand(1, 3, 64, 64)
    network.model[-1].xyxy = True
    assert (detector.classes, detector.modality) == (["person", "car"], "rgb")
    torch.testing.assert_close(
        detector.runner.network(images), network(images)[0], atol=0.05, rtol=0
    )


@pytest.mark.parametrize(
    ("model", "modality", "least"),
    [("yolov8n", "ir", 1), ("yolov8n", "rgbt", 1), ("vifm", "rgbt", 0.4), ("egd", "rgbt", 0.25)],
)
def test_stock_weights_start_other_models(model, modality, least, stock):
    spec = Spec(model=model, modality=modality, classes=("a", "b"), parts=PARTS[model])
    assert fitting_tensors(read_start(stock[1]), spec)[1] >= least


@pytest.mark.parametrize("modality", ["rgb", "ir"])
def test_ultralytics_loads_an_exported_yolov8n_and_finds_the_same(modality, trained, toy, tmp_path):
    from ultralytics import YOLO

    folder, frame = trained("yolov8n", modality), toy.pair(0)
    ours = load_detector(folder, confidence=0.02)(frame)
    image = np.atleast_3d(frame.views[modality].image)[..., ::-1].copy()
    model, threads = YOLO(export_ultralytics(folder, tmp_path)), torch.get_num_threads()
    (theirs,) = model.predict(image, conf=0.02, iou=0.6, verbose=False, device="cpu")
    torch.set_num_threads(threads)
    assert len(ours) and list(theirs.names.values()) == toy.classes
    np.testing.assert_allclose(theirs.boxes.xyxy, ours.xyxy, atol=0.01)
    np.testing.assert_allclose(theirs.boxes.conf, ours.score, atol=1e-4)
    with pytest.raises(SynthError, match="has no egd"):
        export_ultralytics(trained("egd"), tmp_path)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Folders that release 0.1.0 wrote, and its answers. The weights repeat, so they compress."""
    root = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("released_models.tar.xz")) as archive:
        archive.extractall(root, filter="data")
    return root


@pytest.mark.parametrize("model", ["yolov8n", "egd", "vifm", "ian"])
def test_released_models_open_whole(model, released, toy):
    detector = load_detector(released / model, confidence=0.001)
    found, expected = (
        detector(toy.pair(0))[:5],
        json.loads((released / "expected.json").read_text()),
    )
    np.testing.assert_allclose(
        np.c_[found.xyxy, found.class_id, found.score], expected[model], atol=1e-3
    )
    frames = open_source(toy.frames(map(toy.pair, range(2, 6))))
    assert seen_frames(detector.lineage, frames) == [0, 1]


def test_a_pickle_runs_no_code(tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "written"), "w")

    torch.save({"model": Writes()}, tmp_path / "model.pt")
    with pytest.raises(SynthError, match="without running code"):
        load_detector(tmp_path / "model.pt")
    assert not (tmp_path / "written").exists()
