import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import synth
from synth.jobs.frame_job import run_frame_job
from synth.jobs.render import render_job
from synth.runner.run import RunOptions

SMALL = {"frames": 10, "size": "96x64", "overrides": ["output.image_format=png"], "seed": 3}
SMALL_FLAGS = ["--frames", 10, "--size", "96x64", "--set", "output.image_format=png", "--seed", 3]


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    return synth.render_dataset("city", tmp_path_factory.mktemp("city"), workers=1, **SMALL)


def test_the_command_writes_the_same_bytes_to_a_default_folder(
    rendered, run_synth, digest, tmp_path
):
    result = run_synth("render", "--env", "city", "--workers", 2, *SMALL_FLAGS, cwd=tmp_path)
    assert digest(tmp_path / "out/city") == digest(rendered.out)
    assert str(Path("out/city/preview.jpg")) in result.stdout
    assert "synth train" in result.stdout
    assert "10/10" in result.stderr


def test_shards_make_the_same_data_set(rendered, digest, tmp_path):
    for part in (2, 0, 1):
        synth.render_dataset("city", tmp_path, shard=f"{part}/3", workers=1, **SMALL)
        assert (tmp_path / "ir/data.yaml").exists()
    assert digest(tmp_path) == digest(rendered.out)


def test_resume_names_what_changed(rendered):
    with pytest.raises(synth.SynthError, match='time was "mixed" and is now "night"'):
        synth.render_dataset("city", rendered.out, time="night", resume=True, **SMALL)


def test_the_saved_config_renders_the_set_again(rendered):
    manifest = json.loads((rendered.out / "dataset.json").read_text())
    config = synth.load_config("city", manifest["config"])
    written = {frame.stem: frame for frame in synth.open_dataset(rendered.out)}
    for frame in synth.iter_frames(config, seed=manifest["seed"]):
        assert np.array_equal(frame.ir.image, written.pop(frame.stem).ir.image)
    assert not written


def test_a_mistake_is_one_message_and_leaves_no_folder(run_synth, tmp_path):
    result = run_synth("render", "--set", "camera.altitude=5", status=1, cwd=tmp_path)
    assert result.stderr.count("\n") == 1
    assert "altitude_m" in result.stderr
    assert not list(tmp_path.iterdir())


def test_envs_lists_each_environment(run_synth):
    lines = run_synth("envs").stdout.splitlines()
    assert {line.split()[0] for line in lines if line} >= synth.list_environments().keys()


def test_help_loads_nothing_heavy_and_rendering_loads_no_torch():
    script = (
        "import sys, synth.cli.main\n"
        "assert not {'numpy', 'pydantic', 'torch'} & sys.modules.keys()\n"
        "next(synth.iter_frames('city', size='32x32'))\n"
        "assert not {'torch', 'ray', 'trimesh'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "start_method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]
)
def test_loader_workers_give_each_pair_once_and_new_ones_each_epoch(start_method):
    torch = pytest.importorskip("torch")
    pairs = synth.RenderedPairs("city", frames=6, size="64x48")
    loader = torch.utils.data.DataLoader(
        pairs,
        batch_size=2,
        num_workers=2,
        collate_fn=pairs.collate,
        persistent_workers=True,
        multiprocessing_context=start_method,
    )
    images = []
    for epoch in range(2):
        pairs.set_epoch(epoch)
        images.append(torch.cat([batch["ir"] for batch in loader]))
        assert torch.equal(images[-1], torch.stack([sample["ir"] for sample in pairs]))
    assert images[0].shape == (6, 1, 48, 64)
    assert len(torch.cat(images).unique(dim=0)) == 12


def test_the_example_renders_trains_and_scores(tmp_path):
    pytest.importorskip("torchvision")
    example = Path(__file__).parents[2] / "examples/render_and_train_yolo.py"
    options = ["--frames", "20", "--epochs", "1", "--size", "96x64"]
    printed = subprocess.check_output([sys.executable, example, tmp_path, *options], text=True)
    assert "AP50: " in printed


def test_the_custom_environment_example_labels_its_own_class(run_synth, tmp_path):
    example = Path(__file__).parents[2] / "examples/custom_environment/campsite.yaml"
    run_synth("render", "--env", example, "--set", "frames=3", "size=160x128", cwd=tmp_path)
    report = synth.check_dataset(tmp_path / "out/campsite")
    assert (report["frames"], list(report["boxes"])) == (3, ["person", "car", "tent"])
    assert report["boxes"]["tent"] > 0


def test_workers_get_users_models_without_reading_them(tmp_path):
    file = tmp_path / "wedge.obj"
    file.write_text("v 0 0 0\nv 2 0 0\nv 0 0 2\nv 0 1 0\nf 1 2 4\nf 2 3 4\nf 3 1 4\n")
    model = {"path": file, "label": "tent", "size_m": 4, "per_hectare": 60}
    config = synth.load_config("city", {"models": [model], "size": "160x128", "frames": 2})
    with render_job(config, 0) as job:
        file.unlink()
        summary = run_frame_job(job, tmp_path / "out", RunOptions(workers=1))
    assert summary.counts["boxes/tent"] > 0
    with pytest.raises(synth.SynthError, match=r"wedge\.obj"):
        synth.render_dataset(config, tmp_path / "out", overwrite=True)
    assert (tmp_path / "out/dataset.json").exists()
