"""Runs the commands of the walk-throughs, shrunk, on rendered stand-ins for the user's files."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import synth
from synth.cli import main
from synth.detect.video.files import video_writer

ROOT = Path(__file__).parents[2]
SMALL = "size=128x96 thermal.size=128x96 samples=1 frames_per_scene=2"
SHRUNK = {
    "render": f"--frames 10 --workers 1 --set {SMALL}",
    "train": "--batch 2 --set steps=1 epochs=1 image_size=64 width=0.125 patience=null",
    "adapt": "--workers 1 --set rendered_frames=9 inserted_frames=4 rounds=1 steps=1 train.batch=2",
    "eval": "--max-frames 2",
}


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    root = tmp_path_factory.mktemp("user")
    synth.render_dataset("campus", root / "set", frames=6, size="160x128", time="day", workers=1)
    synth.export_dataset(root / "set", root / "VisDrone2019-DET-train", modality="rgb")
    shutil.copytree(root / "set/ir/images/train", root / "my_thermal")
    with video_writer(root / "flight.mp4", 10) as write:
        for frame in synth.open_dataset(root / "set"):
            write(np.dstack([frame.ir.image] * 3))
    shutil.copy(root / "flight.mp4", root / "gate.mp4")
    return root


@pytest.mark.parametrize("guide", sorted((ROOT / "docs/guides").glob("*.md")), ids=lambda p: p.stem)
def test_a_walk_through_runs_and_makes_the_files_that_it_names(
    guide, users_files, tmp_path, monkeypatch, quick_fit
):
    pytest.importorskip("ultralytics")
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "here"))
    text = guide.read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()
    assert lines
    for line in lines:
        program, *arguments = shlex.split(line)
        arguments += SHRUNK.get(arguments[0], "").split()
        assert program == "synth"
        assert not main.app(main._repeat_flags(arguments), standalone_mode=False), line
    for named in re.findall(r"`((?:out|runs)/[^` ]+)`", text):
        assert Path(named).exists(), named


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_of_the_manual_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("[sc]*/**/MODEL_CARD.md")]
    broken = []
    for page in pages:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert len(pages) > 20 and not broken
