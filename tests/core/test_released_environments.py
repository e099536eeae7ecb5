"""What `synth envs NAME` printed in release 0.1.0 still loads, keeps its values and renders."""

from pathlib import Path

import pytest
import yaml

from synth import iter_frames, load_config

FILES = sorted((Path(__file__).parent / "released_environments").glob("*.yaml"))


def holds(values, written):
    if isinstance(written, dict):
        return all(holds(values[key], value) for key, value in written.items())
    if isinstance(written, list):
        return len(values) == len(written) and all(map(holds, values, written))
    return values in (written, {str(written): 1})  # a layout is now one of several weights


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_an_earlier_file_means_what_it_says(path):
    config, written = load_config(path), yaml.safe_load(path.read_bytes())
    assert holds(config.model_dump(mode="json"), written)
    if config.backend == "embedded":
        frames = iter_frames(path, frames=2, size="256x200", overrides=["world.size_m=100"])
        assert sum(len(frame.ir.boxes.targets) for frame in frames) > 0
