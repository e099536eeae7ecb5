import json

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("safetensors")

from safetensors.torch import save_file  # noqa: E402
from torch import nn  # noqa: E402

from cyclegan.errors import TranslatorError  # noqa: E402
from cyclegan.losses import paired_loss, structure_loss  # noqa: E402
from cyclegan.masks import masks_from_boxes  # noqa: E402
from cyclegan.onnx_engine import OnnxEngine  # noqa: E402
from cyclegan.torch_engine import TorchEngine  # noqa: E402
from cyclegan.translator import DEFAULT_MODEL, Translator  # noqa: E402


@pytest.fixture(scope="module")
def shipped():
    return Translator.load(device="cpu")


def scenery(height, width):
    cells = np.random.default_rng(0).integers(
        0, 256, (height // 9 + 1, width // 9 + 1, 3), np.uint8
    )
    shade = np.linspace(0.2, 1, width)[:, None]  # tiles differ, so their own statistics would too
    return (cv2.resize(cells, (width, height)) * shade).astype(np.uint8)


class Block(nn.Module):
    def __init__(self, norm, bias, dropout):
        super().__init__()
        first, second = (
            [nn.ReflectionPad2d(1), nn.Conv2d(16, 16, 3, bias=bias), norm(16)] for _ in range(2)
        )
        self.conv_block = nn.Sequential(*first, nn.ReLU(), *[nn.Dropout()] * dropout, *second)

    def forward(self, x):
        return x + self.conv_block(x)


def foreign_resnet(norm=nn.InstanceNorm2d, blocks=6, dropout=False, outputs=3):
    """Laid out as pytorch-CycleGAN-and-pix2pix does, from stock layers only."""
    torch.manual_seed(0)
    bias = norm is not nn.BatchNorm2d
    layers = [nn.ReflectionPad2d(3), nn.Conv2d(3, 4, 7, bias=bias), norm(4), nn.ReLU()]
    for width in (4, 8):
        layers += [nn.Conv2d(width, 2 * width, 3, 2, 1, bias=bias), norm(2 * width), nn.ReLU()]
    layers += [Block(norm, bias, dropout) for _ in range(blocks)]
    for width in (8, 4):
        up = nn.ConvTranspose2d(2 * width, width, 3, 2, 1, 1, bias=bias)
        layers += [up, norm(width), nn.ReLU()]
    layers += [nn.ReflectionPad2d(3), nn.Conv2d(4, outputs, 7), nn.Tanh()]
    return nn.ModuleDict({"model": nn.Sequential(*layers)}).eval()


class Skip(nn.Module):
    def __init__(self, *layers, outermost=False):
        super().__init__()
        self.model, self.outermost = nn.Sequential(*layers), outermost

    def forward(self, x):
        return self.model(x) if self.outermost else torch.cat([x, self.model(x)], 1)


def foreign_unet():
    torch.manual_seed(0)

    def down(a, b):
        return nn.LeakyReLU(0.2, True), nn.Conv2d(a, b, 4, 2, 1, bias=False)

    def up(a, b):
        return nn.ReLU(True), nn.ConvTranspose2d(a, b, 4, 2, 1, bias=False), nn.BatchNorm2d(b)

    inner = Skip(*down(8, 16), *up(16, 8))
    middle = Skip(*down(4, 8), nn.BatchNorm2d(8), inner, *up(16, 4), nn.Dropout())
    last = nn.ReLU(True), nn.ConvTranspose2d(8, 3, 4, 2, 1), nn.Tanh()
    outer = Skip(nn.Conv2d(3, 4, 4, 2, 1, bias=False), middle, *last, outermost=True)
    return nn.ModuleDict({"model": outer}).eval()


def test_the_shipped_model_is_small_and_has_a_card():
    assert DEFAULT_MODEL.stat().st_size < 5e6
    assert "HIT-UAV" in DEFAULT_MODEL.with_name("MODEL_CARD.md").read_text("utf-8")


@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 130, 3), (33, 47), (65, 81, 3)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_any_size_in_gives_the_same_size_out(shipped, shape, dtype):
    out = shipped(np.full(shape, np.iinfo(dtype).max // 2, dtype))
    assert (out.shape, out.dtype) == (shape[:2], np.uint8)


def test_tiles_give_the_whole_frame_s_result(shipped):
    image = scenery(301, 433)
    assert abs(shipped.to_unit(image, tile_px=96) - shipped.to_unit(image)).max() < 1e-4


def test_tiles_of_a_normalised_generator_leave_no_seam(tmp_path):
    torch.save(foreign_resnet(blocks=1).state_dict(), tmp_path / "G.pth")
    translator, image = Translator.load(tmp_path / "G.pth", "cpu"), scenery(100, 600)
    whole = translator.to_unit(image)
    error = translator.to_unit(image, tile_px=192) - whole
    steps = abs(np.diff(error, axis=1)).mean(0)
    assert steps[[191, 383]].max() < 2 * np.median(steps) + 1e-4
    assert abs(error).mean() < 0.2 * whole.std()


@pytest.mark.parametrize(
    "make",
    [
        foreign_resnet,
        lambda: foreign_resnet(blocks=9, outputs=1),
        lambda: foreign_resnet(nn.BatchNorm2d, dropout=True),
        foreign_unet,
    ],
)
def test_a_foreign_generator_gives_its_own_output(tmp_path, make):
    model, image = make(), scenery(48, 64)
    weights = {f"module.{name}": value for name, value in model.state_dict().items()}
    if make is foreign_resnet:  # as the published 2017 checkpoints have
        weights["module.model.2.running_mean"] = torch.zeros(4)
    torch.save(weights, tmp_path / "latest_net_G_A.pth")
    with torch.no_grad():
        expected = model["model"](torch.tensor(image).permute(2, 0, 1)[None] / 127.5 - 1)
    out = Translator.load(tmp_path / "latest_net_G_A.pth", "cpu").to_unit(image)
    assert abs(out - (expected[0].mean(0).numpy() + 1) / 2).max() < 1e-4


def test_a_pickle_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"model.1.weight": Touch()}, tmp_path / "G.pth")
    with pytest.raises(TranslatorError, match="not safe to load"):
        Translator.load(tmp_path / "G.pth")
    assert not (tmp_path / "ran").exists()


def test_bad_models_are_named(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(DEFAULT_MODEL.read_bytes()[:5000])
    header = json.dumps({"format_version": 3, "kind": "translator"})
    save_file({"x": torch.zeros(1)}, tmp_path / "new.safetensors", {"cyclegan": header})
    torch.save({"model.0.weight": torch.zeros(4, 3, 4, 4)}, tmp_path / "net_D.pth")
    for name, message in [
        ("cut.safetensors", "is damaged"),
        ("new.safetensors", "newer release"),
        ("net_D.pth", "not a ResNet or U-Net"),
        ("absent", "no translator at"),
    ]:
        with pytest.raises(TranslatorError, match=message):
            Translator.load(tmp_path / name)


def test_structure_loss_objects_to_erasing_and_inventing_but_not_to_polarity():
    flat, spot = torch.zeros(1, 1, 32, 32), torch.zeros(1, 1, 32, 32)
    spot[..., 12:20, 14:18] = 1
    assert structure_loss(spot, -spot, spot) == 0
    assert structure_loss(spot, flat, spot) > 5 * structure_loss(spot, flat, flat)
    assert structure_loss(flat, spot, flat) > 0.01


def test_paired_loss_counts_only_crops_with_a_target():
    fake, target = torch.zeros(2, 1, 8, 8), torch.zeros(2, 1, 8, 8)
    target[1, :, :4] = 1
    assert paired_loss(fake, target, fake, torch.tensor([1.0, 0.0])) == 0
    assert paired_loss(fake, target, fake, torch.tensor([0.0, 1.0])) > 0.4


@pytest.mark.parametrize("logit", [9.0, -9.0])
def test_mask_rcnn_fills_boxes_and_falls_back_where_it_fails(make_street, logit):
    detection = pytest.importorskip("torchvision.models.detection")
    from cyclegan.mask_rcnn import MaskRcnn

    backbone = nn.Conv2d(3, 4, 4, 4)
    backbone.out_channels = 4
    backbone.register_forward_hook(lambda _, __, features: {"0": features})
    model = detection.MaskRCNN(backbone, 91, min_size=64, max_size=96)
    nn.init.zeros_(model.roi_heads.mask_predictor[-1].weight)
    nn.init.constant_(model.roi_heads.mask_predictor[-1].bias, logit)
    image, xyxy = make_street(0)
    labels = MaskRcnn("cpu", model)(image, xyxy, ["car", "person"])
    if logit > 0:
        assert (labels[11:29, 29:67] == 1).mean() > 0.9 and (labels == 1).sum() <= 18 * 38
    else:
        assert np.array_equal(labels, masks_from_boxes(image, xyxy, ["car", "person"]))


def test_onnx_runtime_and_torch_give_the_same_picture(shipped):
    """If this fails after a change to the network, run `python -m cyclegan.onnx_graph`."""
    with_torch = TorchEngine(shipped.weights, shipped.architecture, "cpu", 1)
    assert isinstance(shipped.engine, OnnxEngine)
    for size in ("reach_px", "multiple_px"):
        assert getattr(shipped.engine, size) == getattr(with_torch, size)
    image = scenery(80, 208)
    assert np.allclose(shipped.engine.run(image), with_torch.run(image), atol=1e-5)
