from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("synth.detect.yolo", exc_type=Exception)

import torch
from torchvision.ops import deform_conv2d

from synth.core.errors import SynthError
from synth.core.frame import View
from synth.detect import blocks, yolo
from synth.detect.detector import load_detector
from synth.detect.evaluate import evaluate_detector
from synth.detect.network import Network, count_parameters
from synth.detect.onnx_export import export_onnx
from synth.detect.pretrained import read_start, transfer
from synth.detect.spec import PARTS, Spec

MODELS = ["yolov8n", "egd", "vifm", "yolov4"]


def build(model, modality="rgbt", parts=None, classes=("a", "b"), **more):
    parts = PARTS[model] if parts is None else parts
    return Network(Spec(model=model, modality=modality, classes=classes, parts=parts, **more))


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
    torch.testing.assert_close(detector.network(images), network(images)[0], atol=0.05, rtol=0)


@pytest.mark.parametrize(
    ("model", "modality", "least"),
    [("yolov8n", "ir", 1), ("yolov8n", "rgbt", 1), ("vifm", "rgbt", 0.4), ("egd", "rgbt", 0.25)],
)
def test_stock_weights_start_other_models(model, modality, least, stock):
    assert transfer(build(model, modality), read_start(stock[1])) >= least


def test_a_pickle_runs_no_code(tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "written"), "w")

    torch.save({"model": Writes()}, tmp_path / "model.pt")
    with pytest.raises(SynthError, match="without running code"):
        load_detector(tmp_path / "model.pt")
    assert not (tmp_path / "written").exists()
