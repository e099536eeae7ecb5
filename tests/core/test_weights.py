import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from synth.core.errors import SynthError
from synth.core.weights import Lineage, pack_weights, read_weights

TENSORS = {"kernel": np.arange(24, dtype=np.float32).reshape(2, 3, 4).T, "steps": np.int64(7)}


@pytest.fixture
def file(tmp_path):
    seen = Lineage({"trained_on.ids": np.array([3, 1])})
    (path := tmp_path / "m.safetensors").write_bytes(pack_weights("toy", TENSORS, {"a": 1}, seen))
    return path


def test_a_file_comes_back_whole_and_any_program_reads_it(file):
    tensors, settings, lineage, _ = read_weights(file, "toy")
    assert tensors.keys() == TENSORS.keys() and settings == {"a": 1}
    assert np.array_equal(tensors["kernel"], TENSORS["kernel"]) and tensors["steps"].shape == ()
    assert lineage.arrays["trained_on.ids"].tolist() == [3, 1]
    assert np.array_equal(safetensors.numpy.load_file(file)["kernel"], TENSORS["kernel"])


def test_no_flipped_bit_and_no_cut_goes_unnoticed(file):
    whole, rng = file.read_bytes(), np.random.default_rng(0)
    for position in range(len(whole)):
        flipped = bytearray(whole)
        flipped[position] ^= 1 << rng.integers(8)
        for content in (flipped, whole[:position]):
            file.write_bytes(content)
            with pytest.raises(SynthError, match=r"damaged|newer release"):
                read_weights(file, "toy")


def test_another_kind_is_named(file):
    with pytest.raises(SynthError, match="is a toy, not a detector"):
        read_weights(file, "detector")


def test_a_file_without_a_checksum_opens_unless_it_holds_no_numbers(file):
    safetensors.numpy.save_file({"w": np.ones(2)}, file, {"state": json.dumps({"epoch": 3})})
    assert read_weights(file, "detector").settings == {"epoch": 3}
    safetensors.numpy.save_file({"w": np.array([1, np.nan])}, file, {"state": "{}"})
    with pytest.raises(SynthError, match="not numbers"):
        read_weights(file, "detector")


def test_lineages_join_as_sets():
    first = Lineage({"a": np.array([[1, 2], [3, 4]]), "b": np.array([5])})
    joined = first | Lineage({"a": np.array([[3, 4], [0, 9]])}) | Lineage()
    assert {name: rows.tolist() for name, rows in joined.arrays.items()} == {
        "a": [[0, 9], [1, 2], [3, 4]],
        "b": [5],
    }


def test_reading_weights_and_translating_load_no_torch_and_cyclegan_no_synth(file):
    script = (
        "import sys, numpy, pathlib; from cyclegan.translator import Translator\n"
        "Translator.load(device='cpu')(numpy.zeros((8, 8, 3), 'uint8'))\n"
        "assert 'synth' not in sys.modules; from synth.core.weights import read_weights\n"
        "read_weights(pathlib.Path(sys.argv[1]), 'toy'); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, file]).returncode == 0
