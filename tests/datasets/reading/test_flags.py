import json

import pytest
import typer
from typer.testing import CliRunner

from synth import SynthError
from synth.cli import check, export, options

ROW = "0 0.35 0.4375 0.2 0.375\n"
FILES = {"left/1.jpg": "grey", "right/1.jpg": "grey", "right/1.txt": ROW, "classes.txt": "car"}


def run(*arguments):
    app = typer.Typer()
    check.register(app)
    export.register(app)
    options.add_source_flags(app)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_flags_reach_the_reader(source):
    report = json.loads(run("check", source(FILES), "--ir-files", "right", "--json"))
    assert (report["pairs"], report["modalities"]["ir"]["boxes"]) == (1, {"car": 1})


def test_among_several_sources_a_pattern_need_fit_only_one(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = source(FILES), source({"a.jpg": "grey", "a.txt": ROW, "classes.txt": "car"}, "other")
    run("export", *sources, "--ir-files", "right", "--workers", 1)
    assert len(list(tmp_path.glob("out/src-yolo/labels/train/*.txt"))) == 2
    with pytest.raises(SynthError, match="--ir-files heat: nothing in"):
        run("export", *sources, "--ir-files", "heat")
