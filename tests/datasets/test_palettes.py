"""False-colour thermal pictures, read back to levels that rise with temperature."""

import cv2
import numpy as np
import pytest

from synth import SynthError, check_dataset, export_dataset, open_dataset
from synth.datasets.pixels import palettes
from synth.datasets.pixels.palette_tables import palette_tables

INSIDE = np.s_[30:]  # below the text


def scene(seed=0):
    coarse = np.random.default_rng(seed).random((6, 8), np.float32)
    smooth = cv2.resize(coarse, (256, 192), interpolation=cv2.INTER_CUBIC)
    return cv2.normalize(smooth, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def with_text(image):
    cv2.putText(image, "MAX 36.5", (4, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 255, 0), 2)
    cv2.putText(image, "REC", (190, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 0, 0), 2)
    return image


def compressed(image):
    content = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return cv2.imdecode(content, cv2.IMREAD_COLOR)[..., ::-1].copy()


def coloured(knots, levels):
    stops = np.linspace(0, 255, len(knots))
    return np.dstack([np.interp(levels, stops, c) for c in np.transpose(knots)]).astype(np.uint8)


def error(levels, truth):
    return np.abs(levels.astype(int) - truth)[INSIDE].mean()


@pytest.mark.parametrize("name", palette_tables())
def test_each_palette_is_recognised_through_jpeg_and_text(name):
    shown = compressed(with_text(palette_tables()[name][scene()]))
    levels = palettes.to_levels(shown, palettes.recognise(shown))
    assert np.corrcoef(levels[INSIDE].ravel(), scene()[INSIDE].ravel())[0, 1] > 0.96


def test_a_rainbow_rises_from_cold_to_hot_in_an_export(make, tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (40, 1))
    source = make({"ramp.png": cv2.applyColorMap(ramp, cv2.COLORMAP_JET)[..., ::-1]})
    export_dataset(source, tmp_path / "out", read_as="ir")
    assert np.array_equal(cv2.imread(str(tmp_path / "out/images/train/ramp.png"), -1), ramp)


def test_a_video_in_a_palette(tmp_path):
    file = str(tmp_path / "flight.mp4")
    writer = cv2.VideoWriter(file, cv2.VideoWriter.fourcc(*"mp4v"), 10, (256, 192))
    for seed in range(3):
        writer.write(with_text(palette_tables()["rainbow"][scene(seed)])[..., ::-1].copy())
    writer.release()
    assert error(open_dataset(file, "ir")[2].ir.image, scene(2)) < 5


def test_a_frame_that_shows_little_of_its_palette_follows_the_others(make):
    table, dull = palette_tables()["hsv"], scene() // 3 + 40
    dataset = open_dataset(make({"ir/a.png": table[scene()], "ir/b.png": table[dull]}), "ir")
    assert error(dataset[1].ir.image, dull) < 2


def test_coloured_text_on_grey_is_not_a_palette():
    assert palettes.recognise(compressed(with_text(np.dstack([scene()] * 3)))) == "white-hot"


def test_black_hot(make, tmp_path):
    dataset = open_dataset(make({"a.png": 255 - scene()}), palette="black-hot")
    assert np.array_equal(dataset[0].ir.image, scene())
    export_dataset(dataset, tmp_path / "out")
    assert np.array_equal(open_dataset(tmp_path / "out")[0].ir.image, scene())


def test_an_unknown_palette_is_read_where_brightness_gives_its_order(make):
    shown = coloured([(0, 20, 10), (10, 130, 60), (210, 160, 250), (255, 255, 255)], scene())
    levels = open_dataset(make({"a.jpg": shown}), "ir")[0].ir.image
    assert np.corrcoef(levels.ravel(), scene().ravel())[0, 1] > 0.98


def test_an_unknown_palette_without_an_order_is_refused(make, tmp_path):
    knots = [(200, 200, 120), (90, 20, 30), (120, 220, 230), (20, 90, 20), (230, 120, 200)]
    source = make({"a.jpg": coloured(knots, scene())})
    with pytest.raises(SynthError, match=r"a\.jpg.*cannot be told.*--palette"):
        export_dataset(source, tmp_path / "out", read_as="ir")
    assert [p["kind"] for p in check_dataset(source, read_as="ir")["problems"]] == [
        "unknown-palette"
    ]
    assert open_dataset(source, palette="white-hot")[0].ir.image.shape == (192, 256)


def test_a_named_palette_may_be_reversed_but_not_misspelt(make):
    source = make({"a.png": palette_tables()["lava"][255 - scene()]})
    assert error(open_dataset(source, palette="lava-reversed")[0].ir.image, scene()) < 1
    with pytest.raises(SynthError, match="lava"):
        open_dataset(source, palette="larva")


def lone_object():
    y, x = np.mgrid[:128, :160]
    ground = np.random.default_rng(0).normal(60, 4, x.shape)
    return (ground + (250 - ground) * np.exp(-((x - 50) ** 2 + (y - 60) ** 2) / 50)).astype(
        np.uint8
    )


@pytest.mark.parametrize("name", ["hot", "jet", "opencv-rainbow", "lava"])
def test_one_small_object_on_even_ground_shows_the_palette(name):
    shown = compressed(palette_tables()[name][lone_object()])
    assert palettes.to_levels(shown, palettes.recognise(shown))[60, 50] > 220


def test_a_rainbow_that_would_make_its_objects_cold_is_refused():
    violet_to_red = [
        (148, 0, 211),
        (0, 0, 255),
        (0, 255, 0),
        (255, 255, 0),
        (255, 127, 0),
        (255, 0, 0),
    ]
    assert palettes.recognise(compressed(coloured(violet_to_red, lone_object()))) is None
