"""A frame's identity: the fingerprint that guards a resume, and the lineage kept in weights."""

import os
import shutil
from contextlib import suppress

import cv2
import numpy as np
import pytest

import synth
from synth.datasets.fingerprint import fingerprint
from synth.datasets.lineage import lineage_of, seen_frames
from synth.datasets.pixels.images import encode_image, read_image


def write_frames(root, seeds, suffix=".png", scale=1):
    """Every frame has the same label, and two sets have the same names."""
    root.mkdir()
    (root / "classes.txt").write_text("car\n")
    for number, seed in enumerate(seeds):
        cells = np.random.default_rng(seed).integers(0, 255, (12, 16), np.uint8)
        cv2.imwrite(f"{root}/{number}{suffix}", cv2.resize(cells, (128 * scale, 96 * scale)))
        (root / f"{number}.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    return synth.open_dataset(root)


def test_the_fingerprint_follows_content_and_not_place(tmp_path):
    before = fingerprint(write_frames(tmp_path / "a", range(3), ".jpg"))
    moved = shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    assert fingerprint(synth.open_dataset(moved)) == before
    seen = {before}
    for name, position in (("1.jpg", 900), ("2.txt", 4), ("classes.txt", 0)):
        content = bytearray((moved / name).read_bytes())
        content[position] ^= 1
        (moved / name).write_bytes(content)
        seen.add(fingerprint(synth.open_dataset(moved, "ir")))
    assert len(seen) == 4


def test_copies_are_known_and_strangers_with_the_same_names_and_boxes_are_not(tmp_path):
    lineage = lineage_of(write_frames(tmp_path / "trained", range(4)))
    assert seen_frames(lineage, write_frames(tmp_path / "others", range(10, 14))) == []
    assert seen_frames(lineage, write_frames(tmp_path / "mixed", [9, 3, 8, 0], ".jpg", 2)) == [1, 3]
    synth.distort_dataset(tmp_path / "trained", tmp_path / "shaken", only="jitter:5", workers=1)
    synth.export_dataset(tmp_path / "shaken", tmp_path / "voc", format="voc")
    synth.restore_dataset(tmp_path / "voc", tmp_path / "last", always=True, workers=1)
    assert seen_frames(lineage, synth.open_dataset(tmp_path / "last")) == [0, 1, 2, 3]


@pytest.mark.skipif(os.name != "posix", reason="other systems have no such names")
def test_a_file_name_that_is_not_utf_8_is_distorted_and_resumed(tmp_path):
    write_frames(source := tmp_path / "source", range(2))
    for suffix in (".png", ".txt"):
        (source / f"0{suffix}").rename(source / (os.fsdecode(b"caf\xe9") + suffix))
    for options in ({}, {"resume": True}, {"overwrite": True}):
        synth.distort_dataset(source, tmp_path / "out", only="speckle:1", workers=1, **options)
        frames = synth.open_dataset(tmp_path / "out")
        assert [len(frame.ir.boxes) for frame in frames] == [1, 1]


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (5, 7, 3)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_our_png_is_read_back_exactly(tmp_path, shape, dtype):
    image = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)[:, ::-1]
    (file := tmp_path / "a.png").write_bytes(encode_image(image, "png").content)
    assert np.array_equal(read_image(file), image) and read_image(file).dtype == dtype
    assert np.array_equal(cv2.imread(str(file), -1), image[..., ::-1] if image.ndim == 3 else image)
    whole = file.read_bytes()
    for position in range(16, len(whole)):
        file.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        with suppress(synth.SynthError):
            assert np.array_equal(read_image(file), image)
