import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from synth import SynthError, open_dataset
from synth.datasets.pixels import images
from synth.datasets.pixels.tone import ToneMap, to_uint8

RANDOM = np.random.default_rng(0)
COLOUR = RANDOM.integers(0, 256, (24, 40, 3), np.uint8)


def saved(array, kind, **options):
    stream = io.BytesIO()
    Image.fromarray(array).save(stream, kind, **options)
    return stream.getvalue()


@pytest.mark.parametrize("shape", [(24, 40), (24, 40, 3)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_depth_and_channels_are_kept(dtype, shape):
    image = (RANDOM.random(shape) * (255 if dtype == np.uint8 else 60_000)).astype(dtype)
    content = images.encode_image(image, "png").content
    again = images.read_image("a", content)
    assert again.dtype == dtype
    assert np.array_equal(again, image)
    header = images.read_header("a", content)
    assert (header.size_px, header.eight_bit) == ((40, 24), dtype == np.uint8)


@pytest.mark.parametrize("dtype", [np.uint16, np.int16, np.int32, np.float32, np.float64])
def test_radiometric_tiffs(dtype):
    image = np.arange(29_000, 29_960).reshape(24, 40).astype(dtype)
    assert np.array_equal(images.read_image("a", cv2.imencode(".tiff", image)[1].tobytes()), image)


def test_colours_are_in_rgb_order_and_alpha_is_dropped():
    with_alpha = np.dstack([COLOUR, np.full((24, 40), 255, np.uint8)])
    assert np.array_equal(images.read_image("a", saved(with_alpha, "PNG")), COLOUR)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 7, 8])
def test_exif_rotation(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(COLOUR, kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    assert images.read_header("a", content).size_px == ((24, 40) if orientation > 4 else (40, 24))
    assert np.abs(images.read_image("a", content) - expected.astype(int)).mean() < 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_file_cut_short_is_refused(kind):
    content = saved(COLOUR, kind)
    for cut in (content[: len(content) * 3 // 4], content[:20], b""):
        with pytest.raises(SynthError, match=r"a\.img: "):
            images.read_image("a.img", cut)


def test_bytes_after_the_end_of_a_jpeg_are_fine():
    assert images.read_image("a", saved(COLOUR, "JPEG") + b"trailer").shape == COLOUR.shape


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_oversized_images_are_refused_from_the_header(side):
    png, jpeg = saved(COLOUR, "PNG"), saved(COLOUR, "JPEG")
    chunk = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    png = png[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]
    jpeg = jpeg.replace(struct.pack(">BHH", 8, 24, 40), struct.pack(">BHH", 8, side, side))
    for content in (png, jpeg):
        with pytest.raises(SynthError, match="limit of 160,000,000 pixels"):
            images.read_image("a", content)


@given(st.integers(1, 70), st.integers(1, 70), st.booleans(), st.booleans())
def test_the_quick_jpeg_header_agrees_with_pillow(width, height, colour, progressive):
    shape = (height, width, 3) if colour else (height, width)
    content = saved(np.zeros(shape, np.uint8), "JPEG", progressive=progressive, comment=b"\xff\xc0")
    assert images.plain_jpeg_header(content) == images._pillow_header(io.BytesIO(content))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("minmax", [0, 0, 128, 255]), ("0:510", [0, 50, 100, 150]), ("150:250", [0, 0, 128, 255])],
)
def test_tone_maps(rule, expected):
    image = np.array([[np.nan, 100, 200, 300]], np.float32)
    assert to_uint8(image, ToneMap(rule).window(image))[0].tolist() == expected


def test_the_default_tone_map_passes_over_a_stuck_pixel():
    image = np.tile(np.arange(8000, 8200, dtype=np.uint16), (200, 1))
    image[0, 0] = 65535
    assert to_uint8(image)[1, [0, -1]].tolist() == [0, 255]


GREY_AS_THREE = np.repeat(COLOUR[..., :1], 3, axis=2)


@pytest.mark.parametrize(
    ("files", "read_as", "expected"),
    [
        ({"a.jpg": "grey"}, None, "ir"),
        ({"a.jpg": GREY_AS_THREE}, None, "ir"),
        ({"a.jpg": "rgb"}, None, "rgb"),
        ({"a.jpg": "grey", "b.jpg": "rgb"}, None, "rgb"),
        ({"visible/a.jpg": "grey"}, None, "rgb"),
        ({"thermal/a.jpg": "rgb"}, None, "rgb"),
        ({"a.jpg": "grey"}, "rgb", "rgb"),
        ({"a.jpg": "rgb"}, "ir", "ir"),
    ],
)
def test_which_camera_a_single_folder_is(make, files, read_as, expected):
    (modality, view), *_ = open_dataset(make(files), read_as)[0].views.items()
    assert (modality, view.image.ndim) == (expected, 3 if expected == "rgb" else 2)


def test_colour_that_the_sample_missed_is_never_turned_grey(make):
    files = {f"{n:02d}.png": COLOUR if n == 1 else GREY_AS_THREE for n in range(60)}
    with pytest.raises(SynthError, match=r"01\.png: is in colour"):
        open_dataset(make(files))[1]


def test_video_frames_in_any_order(tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a b.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (64, 48)
    )
    for position in range(100):
        image = np.full((48, 64, 3), (0, 0, 200), np.uint8)
        image[:, :32] = 2 * position + 20
        writer.write(image)
    writer.release()
    dataset = open_dataset(tmp_path / "a b.mp4")
    assert (dataset.format, len(dataset), dataset.size_px(0, "rgb")) == ("video", 100, (64, 48))
    in_order = [frame.rgb.image for frame in dataset]
    assert in_order[50][20, [10, 50]] == pytest.approx(np.array([[120] * 3, [200, 0, 0]]), abs=6)
    for position in (3, 99, 40, 41, 0, 77):
        assert np.array_equal(dataset[position].rgb.image, in_order[position])
    assert (dataset[7].stem, dataset[7].meta["clip_frame"]) == ("a b_000007", 7)


@pytest.mark.parametrize(
    ("files", "name", "reason"),
    [
        ({"a.md": "x"}, ".", "Found no images"),
        ({"a.md": "x"}, "b", "does not exist"),
        ({"a.zip": "x"}, "a.zip", "unpacked"),
        ({"a.mp4": "x"}, "a.mp4", "cannot be opened as a video"),
    ],
)
def test_sources_that_are_not_data_sets(make, files, name, reason):
    with pytest.raises(SynthError, match=reason):
        open_dataset(make(files) / name)
