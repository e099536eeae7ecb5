import runpy
import sys
from pathlib import Path

import cv2
import pytest

import augment
import synth

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_the_sheet_has_a_row_for_each_distortion(tmp_path, monkeypatch):
    run_example(monkeypatch, "distortion_sheet.py", tmp_path / "sheet.jpg")
    assert len(cv2.imread(str(tmp_path / "sheet.jpg"))) // 124 == len(augment.NAMES)


def test_the_robustness_example_prints_its_table(tmp_path, monkeypatch, capsys):
    pytest.importorskip("torchvision")
    options = ["--frames", 20, "--epochs", 1, "--size", "96x64"]
    run_example(monkeypatch, "vipcup_robustness.py", tmp_path, *options)
    header, *rows = (line.split() for line in capsys.readouterr().out.splitlines()[-3:])
    assert header[-3:] == ["clean", "distorted", "restored"]
    assert [(row[0], len(row)) for row in rows] == [("clean", 4), ("distorted", 4)]


@pytest.mark.parametrize("time", ["day", "night"])
def test_restoring_leaves_a_rendered_pair_alone(time):
    (pair,) = synth.iter_frames("city", frames=1, time=time, size="320x256")
    assert [augment.restore(view.image)[1] for view in pair.views.values()] == [[], []]
