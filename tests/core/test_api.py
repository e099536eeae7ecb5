import pkgutil

import numpy as np

import synth
import synth.cli
from synth.cli.main import _COMMANDS, _repeat_flags
from synth.core.files import write_atomic
from synth.datasets.pixels.images import encode_image


def test_every_public_name_loads_or_names_its_extra():
    for name in synth.__all__:
        try:
            assert getattr(synth, name).__name__ == name
        except synth.SynthError as error:
            assert "pip install" in str(error)


def test_every_command_module_is_listed():
    modules = {found.name for found in pkgutil.iter_modules(synth.cli.__path__)}
    assert modules - {"main", "options"} == set(_COMMANDS)


def test_the_version_flag(run_synth):
    assert run_synth("--version").stdout.startswith("rgbt-synth 0.")


def test_a_list_flag_takes_several_values_but_not_a_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run=3").mkdir()
    for given, read in {
        "--only fog:1 speckle:2 jitter:3 src": "--only fog:1 --only speckle:2 --only jitter:3 src",
        "--set a=1 b.c=2 --out d=4": "--set a=1 --set b.c=2 --out d=4",
        "--set a=1 run=3": "--set a=1 run=3",
    }.items():
        assert _repeat_flags(given.split()) == read.split()


def test_out_defaults_to_a_folder_named_for_the_source(run_synth, tmp_path):
    write_atomic(tmp_path / "shots/a.png", encode_image(np.eye(32, dtype=np.uint8), "png").content)
    run_synth("distort", "shots", "--only", "fog:1", "jitter:1", cwd=tmp_path)
    run_synth("restore", "shots", cwd=tmp_path)
    run_synth("export", "shots", "--format", "coco", cwd=tmp_path)
    written = {folder.name for folder in (tmp_path / "out").iterdir()}
    assert written == {"shots-distorted", "shots-restored", "shots-coco"}
    refused = run_synth("restore", "out", "--out", "shots/a.png/b", status=1, cwd=tmp_path)
    assert "which is a file" in refused.stderr
