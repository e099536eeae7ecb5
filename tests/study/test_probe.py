import pickle

import numpy as np
import pytest

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")

from synth.core.boxes import NO_CLASS, Boxes  # noqa: E402
from synth.core.errors import SynthError  # noqa: E402
from synth.datasets.reader import open_dataset  # noqa: E402
from synth.detect.metrics import FrameResult, score_detections  # noqa: E402
from synth.study import probe, probe_weights  # noqa: E402
from synth.study.frames import FrameSet, Selection  # noqa: E402
from synth.study.probe_crops import STRIDE_PX, cut, draw_window, target_maps  # noqa: E402


@pytest.mark.parametrize("seed", range(12))
def test_targets_land_on_the_object_in_the_crop(seed):
    image = np.zeros((200, 200), np.uint8)
    image[90:110, 96:108] = 255
    boxes = Boxes([[96, 90, 108, 110]], [1])
    window = draw_window(boxes, (200, 200), np.random.default_rng(seed))
    rows, columns = np.nonzero(cut(image, window) > 125)
    maps = target_maps(boxes, window, 2)
    ((row, column),) = np.argwhere(maps[1] == 1)
    centre_px = (maps[2:4, row, column] + [column, row]) * STRIDE_PX
    assert centre_px == pytest.approx([columns.mean() + 0.5, rows.mean() + 0.5], abs=0.6)
    size_px = [np.ptp(columns) + 1, np.ptp(rows) + 1]
    assert np.exp(maps[4:6, row, column]) == pytest.approx(size_px, abs=1.5)
    assert not maps[0].any()


@pytest.mark.parametrize("class_id", [NO_CLASS, 0])
def test_an_ignore_region_is_neither_object_nor_background(class_id):
    boxes = Boxes([[60, 60, 100, 100]], [class_id], [True])
    maps = target_maps(boxes, draw_window(boxes, (160, 160), np.random.default_rng(0)), 1)
    assert not maps[0].any()
    assert 50 < (maps[-1] == 0).sum() < 200


def test_the_probe_learns_from_scratch(tmp_path, write_blobs, monkeypatch):
    monkeypatch.setattr(probe, "BATCH", 2)
    dataset = open_dataset(write_blobs(tmp_path, train=8, val=6))
    train, val = (
        FrameSet(Selection(dataset.select(split), ["person"], False, ""), ["person"], "ir")
        for split in ("train", "val")
    )
    trained = probe.train_probe(
        [train], steps=40, seed=0, trunk_weights=None, device=torch.device("cpu")
    )
    results = [FrameResult(frame.ir.boxes, trained.detect(frame)) for frame in val]
    assert score_detections(results, ["person"])["all"]["ap50"] > 0.7


def test_a_weights_file_reaches_the_trunk(tmp_path):
    tensors = timm.create_model("resnet18").state_dict()
    torch.save(tensors, tmp_path / "resnet.pth")
    model = probe.Probe(1, probe_weights.trunk_weights(str(tmp_path / "resnet.pth")))
    assert torch.equal(model.trunk.conv1.weight, tensors["conv1.weight"].sum(1, keepdim=True))


def test_other_files_are_refused_and_run_no_code(tmp_path):
    class Touches:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    (tmp_path / "code.pth").write_bytes(pickle.dumps(Touches(), protocol=2))
    (tmp_path / "text.safetensors").write_text("not tensors")
    torch.save({}, tmp_path / "empty.pth")
    for name in ("code.pth", "text.safetensors", "empty.pth"):
        with pytest.raises(SynthError, match=r"does not hold a ResNet-18|is not a safetensors"):
            probe_weights.trunk_weights(str(tmp_path / name))
    assert not (tmp_path / "touched").exists()


def test_nothing_is_downloaded_unless_asked(monkeypatch):
    asked = []

    def offline(*file, **_):
        asked.append(file)
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(SynthError, match="`weights: imagenet` to download"):
        probe_weights.trunk_weights(None)
    assert not asked
    with pytest.raises(SynthError, match=r"Could not download.*scratch"):
        probe_weights.trunk_weights("imagenet")
