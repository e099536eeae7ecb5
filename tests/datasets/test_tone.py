"""The tone map, on 16-bit and float frames with the flaws that cameras and mosaics leave."""

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image

from synth import export_dataset, open_dataset
from synth.datasets.pixels.tone import to_uint8
from synth.jobs.distort import distort_dataset

TARGET = np.s_[69:75, 89:95]


def frame(shape=(120, 160), target=400):
    """Ground at 295 K in centikelvin, with a target 4 K warmer."""
    image = np.random.default_rng(0).normal(29500, 30, shape)
    image[TARGET] += target
    return image.astype(np.uint16)


def contrast(image, where=TARGET):
    return image[where].mean() - np.median(image[60:100, 60:120])


def with_value(where, value, dtype=np.uint16):
    def spoil(image):
        image = image.astype(dtype)
        image[where] = value
        return image

    return spoil


def turned(image):
    return cv2.warpAffine(image, cv2.getRotationMatrix2D((92, 72), 30, 1), image.shape[::-1])


FLAWS = {
    "dead pixels": with_value(np.s_[3::37, 5::41], 0),
    "stuck pixels": with_value(np.s_[3::37, 5::41], 65535),
    "weak pixels": with_value(np.s_[3::37, 5::41], 28800),
    "dead cluster": with_value(np.s_[10:14, 10:14], 0),
    "dead column": with_value(np.s_[:, 7], 0),
    "zero border": with_value(np.s_[:, :50], 0),
    "full-scale border": with_value(np.s_[:20], 65535),
    "blended border": turned,
    "-9999": with_value(np.s_[:30], -9999, np.float32),
    "lowest float": with_value(np.s_[:30], np.finfo("f4").min, np.float32),
    "NaN": with_value(np.s_[:30], np.nan, np.float32),
    "two fills": lambda a: with_value(np.s_[:, :20], 0)(with_value(np.s_[:20], 65535)(a)),
}


@pytest.mark.parametrize("shape", [(120, 160), (512, 640)])
@pytest.mark.parametrize("flaw", FLAWS)
def test_flaws_leave_a_target_its_contrast(flaw, shape):
    assert contrast(to_uint8(FLAWS[flaw](frame(shape)))) > 0.85 * contrast(to_uint8(frame(shape)))


def test_a_clean_frame_fills_the_range():
    mapped = to_uint8(frame())
    assert (mapped.min(), mapped.max()) == (0, 255)
    assert contrast(mapped) == pytest.approx(179, abs=10)


@pytest.mark.parametrize("side, excess", [(1, 400), (2, 400), (2, 9000), (3, 9000)])
def test_a_tiny_target_stands_out_from_the_grounds_noise(side, excess):
    image, spot = frame((512, 640), 0), np.s_[300 : 300 + side, 300 : 300 + side]
    image[spot] += excess
    mapped = to_uint8(image)
    assert mapped[spot].min() == 255
    assert np.count_nonzero(mapped > 240) <= side * side + 5  # of 327,680


def test_a_fire_does_not_hide_a_person():
    assert contrast(to_uint8(with_value(np.s_[10:20, 10:20], 60000)(frame()))) > 70


def test_a_flat_sky_is_not_a_border():
    image = np.full((120, 160), 27000, np.uint16)
    image[TARGET] = np.arange(36).reshape(6, 6) * 20 + 29000
    assert len(np.unique(to_uint8(image))) == 37


def test_declared_no_data_is_left_out(tmp_path):
    degrees = np.tile(np.linspace(14, 33, 100, dtype=np.float32), (50, 1))
    degrees[:, :3] = 0  # too near the scene to be told from it by its value
    (tmp_path / "src").mkdir()
    Image.fromarray(degrees).save(tmp_path / "src/ortho.tif", tiffinfo={42113: "0"})
    assert np.isnan(open_dataset(tmp_path / "src")[0].ir.image[:, :3]).all()
    report = export_dataset(tmp_path / "src", tmp_path / "out")
    assert report["tone_windows"]["train/ortho"]["ir"] == pytest.approx([14.6, 33], abs=0.1)


def test_our_layout_shows_trainers_8_bits_and_keeps_the_16(make, tmp_path):
    out = tmp_path / "out"
    distort_dataset(make({"a.png": frame()}), out, only="gaussian_noise:1")
    shown = out / "ir" / yaml.safe_load((out / "ir/data.yaml").read_text())["train"] / "a.png"
    assert contrast(cv2.imread(str(shown))) > 100
    deep = open_dataset(out)[0].ir.image
    assert deep.dtype == np.uint16
    assert contrast(deep) == pytest.approx(400, abs=30)

    cv2.imwrite(str(shown), np.full((120, 160), 9, np.uint8))
    assert (open_dataset(out)[0].ir.image == 9).all()  # an edit wins over the deep copy
