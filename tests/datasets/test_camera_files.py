"""Radiometric JPEGs, tags, positions, many-page TIFFs and damaged JPEGs."""

import io
import json
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from synth import SynthError, check_dataset, export_dataset, open_dataset
from synth.datasets.pixels import images, jpeg
from synth.jobs.distort import distort_dataset
from synth.jobs.restore import restore_dataset

COUNTS = (np.add.outer(np.arange(120), np.arange(160)) * 7 + 13000).astype(np.uint16)
SHOWN = np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8)
XMP = b"""http://ns.adobe.com/xap/1.0/\0<x:xmpmeta><rdf:RDF><rdf:Description
 xmp:CreateDate="2030-01-02T22:30:05+01:00" drone-dji:GpsLatitude="+12.345678900"
 drone-dji:GpsLongitude="-45.500000000" drone-dji:GimbalPitchDegree="-60.00">
<drone-dji:RelativeAltitude>+81.50</drone-dji:RelativeAltitude></rdf:Description></rdf:RDF>"""


def exif(position=True):
    tags = Image.Exif()
    tags.update({0x010F: "DJI", 0x0110: "M3T"})
    tags.get_ifd(0x8769).update({0x9003: "2030:01:02 22:30:05", 0x920A: 9.1, 0xA405: 40})
    if position:
        tags.get_ifd(0x8825).update({1: "S", 2: (12.0, 30.0, 0.0), 3: "E", 4: (45.0, 15.0, 0.0)})
    return tags.tobytes()


def saved(image=SHOWN, kind="JPEG", **options):
    stream = io.BytesIO()
    Image.fromarray(image).save(stream, kind, **options)
    return stream.getvalue()


def with_segments(*segments):
    packed = [struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments]
    return b"".join([jpeg.START, *packed, saved()[2:]])


def pieces(data):
    return [data[at : at + 20_000] for at in range(0, len(data), 20_000)]


def dji():
    raw = [(0xE3, piece) for piece in pieces(COUNTS.astype("<u2").tobytes())]
    return with_segments((0xE1, exif()), (0xE1, XMP), *raw)


def flir(data=None, position=False):
    camera = bytearray(b"\x02" + bytes(0x1FF))
    struct.pack_into("<f", camera, 0x1B4, 45.0)
    raw = struct.pack("<HHH26x", 2, 160, 120) + (data or COUNTS.astype("<u2").tobytes())
    records = {1: raw, 0x20: camera} | ({0x2B: b"\x01\0\0\0" + bytes(60)} if position else {})
    container, at = (
        struct.pack(">4s16xIII32x", b"FFF\0", 100, 64, len(records)),
        64 + 32 * len(records),
    )
    for kind, record in records.items():
        container += struct.pack(">H10xII12x", kind, at, len(record))
        at += len(record)
    parts = pieces(container + b"".join(records.values()))
    return with_segments(
        *[(0xE1, b"FLIR\0\x01" + bytes([n, len(parts) - 1]) + p) for n, p in enumerate(parts)]
    )


@pytest.mark.parametrize(
    "content",
    [dji, flir, lambda: flir(saved(COUNTS.byteswap(), "PNG")), lambda: flir(saved(COUNTS, "PNG"))],
)
def test_the_16_bit_frame_is_read_on_request_at_the_size_of_the_labels(make, content):
    source = make({"a.jpg": content()})
    assert open_dataset(source)[0].ir.image.dtype == np.uint8
    counts = open_dataset(source, radiometric=True)[0].ir.image
    assert np.array_equal(counts, cv2.resize(COUNTS, (320, 240)))


def test_an_ordinary_jpeg_is_not_radiometric(make):
    with pytest.raises(SynthError, match="holds no 16-bit frame"):
        open_dataset(make({"a.jpg": saved()}), radiometric=True)[0]


def test_tags_become_meta(make):
    source = make({"a.jpg": dji(), "b.jpg": flir(), "c.jpg": saved(exif=exif())})
    assert open_dataset(source).meta(0) == {
        "time_local": "2030-01-02T22:30:05+01:00",
        "camera_model": "DJI M3T",
        "altitude_m": 81.5,
        "pitch_deg": 60,
        "focal_length_mm": 9.1,
        "hfov_deg": pytest.approx(46.8, abs=0.1),
    }
    assert open_dataset(source).meta(1) == {"hfov_deg": 45}
    located = open_dataset(source, keep_position=True)
    places = [(located.meta(i)["latitude_deg"], located.meta(i)["longitude_deg"]) for i in (0, 2)]
    assert places == [(12.3456789, -45.5), (-12.5, 45.25)]


def test_a_real_dji_file(shared):
    source = shared / "samples/dji-m30t"
    frame = open_dataset(source, radiometric=True)[0]
    shown = open_dataset(source)[0].ir.image
    assert np.corrcoef(frame.ir.image.ravel(), shown.ravel())[0, 1] > 0.8
    assert (frame.meta["altitude_m"], frame.meta["pitch_deg"]) == (35.003, 90)
    assert frame.meta["time_local"] == "2024-01-25T16:06:42+01:00"


@pytest.fixture
def located(make):
    return make(
        {
            "dji.jpg": dji(),
            "flir.jpg": flir(position=True),
            "exif.jpg": saved(exif=exif()),
            "preview.jpg": saved() + saved(exif=exif()),
            "png.png": saved(kind="PNG", exif=exif()),
            "tiff.tif": saved(kind="TIFF", tiffinfo={33922: (0.0, 0.0, 0.0, 45.25, 12.5, 0.0)}),
        }
    )


@pytest.mark.parametrize(
    "write",
    [
        export_dataset,
        restore_dataset,
        lambda src, out: distort_dataset(src, out, only="speckle:1", keep_clean=True),
    ],
)
def test_no_output_has_a_position_that_was_not_asked_for(located, tmp_path, write):
    write(located, tmp_path / "out")
    for file in filter(lambda path: path.is_file(), (tmp_path / "out").rglob("*")):
        content = file.read_bytes()
        for sign in (
            b"Exif\0",
            b"eXIf",
            b"FLIR\0",
            b"atitude",
            b"12.3456",
            struct.pack("<d", 45.25),
        ):
            assert sign not in content, file
    assert any(frame.meta.get("altitude_m") == 81.5 for frame in open_dataset(tmp_path / "out"))


def test_removing_a_position_changes_no_pixel_and_no_other_file(located, tmp_path):
    (located / "home.jpg").write_bytes(saved(exif=exif(position=False)))
    export_dataset(located, tmp_path / "out")
    for before, after in zip(open_dataset(located), open_dataset(tmp_path / "out"), strict=True):
        assert np.array_equal(before.ir.image, after.ir.image)
    assert (tmp_path / "out/images/train/home.jpg").read_bytes() == saved(exif=exif(False))


def test_a_position_that_was_kept_once_has_to_be_asked_for_again(located, tmp_path):
    export_dataset(open_dataset(located, keep_position=True), tmp_path / "kept")
    assert (tmp_path / "kept/images/train/dji.jpg").read_bytes() == dji()
    first = json.loads((tmp_path / "kept/meta.jsonl").read_text().splitlines()[1])
    assert first["meta"]["latitude_deg"] == 12.3456789
    export_dataset(tmp_path / "kept", tmp_path / "again")
    assert "latitude" not in (tmp_path / "again/meta.jsonl").read_text()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.booleans(), st.lists(st.tuples(st.integers(2, 700), st.integers(0, 255)), max_size=6))
def test_damaged_tags_give_a_frame_or_a_plain_error(tmp_path_factory, is_dji, edits):
    content, file = bytearray(dji() if is_dji else flir()), tmp_path_factory.mktemp("a") / "a.jpg"
    for at, value in edits:
        content[at] = value
    file.write_bytes(content)
    try:
        dataset = open_dataset(file, radiometric=True, keep_position=True)
        json.dumps(dataset.meta(0), allow_nan=False)
        assert dataset[0].ir.image.dtype == np.uint16
    except SynthError as error:
        assert "a.jpg" in str(error)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_frame_is_turned_as_its_picture_is(orientation):
    picture = Image.fromarray(SHOWN)
    picture.getexif()[0x0112] = orientation
    assert np.array_equal(images.upright(SHOWN, orientation), ImageOps.exif_transpose(picture))


def write_pages(file, count, first=1000):
    file.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwritemulti(str(file), [COUNTS[:32, :48] + first + page for page in range(count)])


def test_a_many_page_tiff_is_a_clip(tmp_path):
    write_pages(tmp_path / "src/seq.tiff", 30)
    dataset = open_dataset(tmp_path / "src")
    assert len(dataset) == 30
    for position in (29, 3, 4):
        assert np.array_equal(dataset[position].ir.image, COUNTS[:32, :48] + 1000 + position)
    assert dataset[29].meta == {"scene": "seq", "clip": "seq", "clip_frame": 29}
    assert export_dataset(dataset, tmp_path / "out")["frames"] == 30


def test_overviews_are_not_frames(make):
    smaller = [Image.fromarray(SHOWN[::2, ::2])]
    assert (
        len(open_dataset(make({"a.tif": saved(kind="TIFF", save_all=True, append_images=smaller)})))
        == 1
    )


def test_pages_that_cannot_be_a_clip_are_reported(make):
    source = make({"labels/a.txt": "0 .5 .5 .2 .2", "classes.txt": "car", "images/ok.png": "grey"})
    write_pages(source / "images/a.tif", 3)
    write_pages(source / "images/cut.tif", 9)
    (source / "images/cut.tif").write_bytes((source / "images/cut.tif").read_bytes()[:-900])
    with pytest.warns(UserWarning):
        kinds = {problem["kind"] for problem in check_dataset(source)["problems"]}
    assert kinds == {"unread-pages", "unreadable-image"}


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
def test_an_overwritten_jpeg_is_found(make, tmp_path, options):
    content = saved(**options)
    zeroed = content[:5000] + bytes(4096) + content[9096:]
    assert check_dataset(make({"a.jpg": zeroed}))["errors"] == 1
    with pytest.raises(SynthError, match="damaged"):
        export_dataset(tmp_path / "src", tmp_path / "out")
    noise = content[:5000] + np.random.default_rng(0).bytes(4096) + content[9096:]
    assert check_dataset(make({"a.jpg": noise}))["errors"] == 1


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_a_flat_jpeg_is_not_taken_for_an_overwritten_one(options, channels):
    image = np.full((512, 640, *channels), 128, np.uint8)
    assert not jpeg.is_damaged(saved(image, **options), True)
    image[:8, :40] = 3
    assert not jpeg.is_damaged(saved(image, **options) + bytes(9000), True)


def test_a_video_of_one_frame_can_be_read_twice(tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 5, (320, 240)
    )
    writer.write(np.dstack([SHOWN] * 3))
    writer.release()
    dataset = open_dataset(tmp_path / "a.mp4")
    assert np.array_equal(dataset[0].ir.image, dataset[0].ir.image)
