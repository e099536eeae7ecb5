"""Fixtures that several areas share."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def run_synth():
    """Run the `synth` command in a fresh interpreter, and check that it shows no traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "synth", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def digest():
    """A hash of every file below a folder, hidden ones included, by relative path."""

    def hashes(folder):
        files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        return {
            path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in files
        }

    return hashes


@pytest.fixture
def quick_fit(monkeypatch):
    """Too few candidates to be accurate, for tests of all else."""
    from synth.adapt.fitting import camera, run, view

    for name, value in {"ROUNDS": 1, "CANDIDATES": 60, "_FEWEST_CANDIDATES": 60}.items():
        monkeypatch.setattr(camera, name, value)
    monkeypatch.setattr(run, "_RENDERS", 4)
    monkeypatch.setattr(view, "_PROBES", 8)
    monkeypatch.setattr(view, "_PROBES_TO_CHOOSE", 6)
