"""Rendering an environment, to a folder or to a stream of frames."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from synth.backends.kernel_cache import compile_in_turn
from synth.config.environments import Environment, load_config
from synth.config.layers import Overrides, override_pairs
from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.core.frame import Frame
from synth.jobs.frame_job import FrameJob, as_made, run_frame_job
from synth.runner.run import RunOptions, Summary
from synth.world import user_models
from synth.world.mesh import Mesh

DEFAULT_OUT = Path("out")
_FRAMES_WITHOUT_WORKERS = 4
Size = str | tuple[int, int]


def render_dataset(
    env: Environment = "city",
    out: Path | str | None = None,
    *,
    frames: int | None = None,
    time: str | None = None,
    size: Size | None = None,
    backend: str | None = None,
    overrides: Overrides = None,
    seed: int = 0,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    ray: str | None = None,
    shard: str | None = None,
    progress: bool = False,
) -> Summary:
    """Write labelled pairs to `out`, by default `out/<name>`. This is `synth render`."""
    options = RunOptions(workers, resume, overwrite, ray, shard, progress)
    config = configure(env, overrides, frames=frames, time=time, size=size, backend=backend)
    with render_job(config, seed) as job:
        return run_frame_job(job, _default_out(config) if out is None else out, options)


def iter_frames(
    env: Environment = "city",
    *,
    frames: int | None = None,
    time: str | None = None,
    size: Size | None = None,
    backend: str | None = None,
    overrides: Overrides = None,
    seed: int = 0,
) -> Iterator[Frame]:
    """Yield the frames that `render_dataset` would write, in order and in this process."""
    config = configure(env, overrides, frames=frames, time=time, size=size, backend=backend)
    return _frames(render_job(config, seed))


def configure(env: Environment, overrides: Overrides, **flags: Any) -> RenderConfig:
    """Resolve `env` with the flags that are given, and then `overrides`."""
    given = [(key, value) for key, value in flags.items() if value is not None]
    return load_config(env, [*given, *override_pairs(overrides)])


def scene_length(config: RenderConfig) -> int:
    """How many consecutive frames show the same scene."""
    return config.clip.frames or config.frames_per_scene


def render_job(config: RenderConfig, seed: int) -> AbstractContextManager[FrameJob]:
    if seed < 0:
        raise SynthError(f"The seed must be 0 or more, not {seed}.")
    if config.backend == "airsim":
        return _airsim_job(config, seed)
    meshes = _read_models(config)
    job = FrameJob(
        "render",
        config.frames,
        partial(_frame_with_meshes, meshes, config, seed),
        config.classes,
        config.model_dump(mode="json", exclude={"airsim"}),
        seed,
        fingerprints={
            f"models.{row}": _fingerprint(meshes[model.model_dump_json()])
            for row, model in enumerate(config.models)
        },
        image_format="png" if config.output.image_format == "png" else "jpeg",
        group_size=scene_length(config),
        slow_start=config.frames > _FRAMES_WITHOUT_WORKERS,
    )
    return nullcontext(job)


@contextmanager
def _airsim_job(config: RenderConfig, seed: int) -> Iterator[FrameJob]:
    from synth.backends.airsim.frames import airsim_frames

    with airsim_frames(config, seed) as frames:
        yield FrameJob(
            "render",
            config.frames,
            frames.make,
            config.classes,
            frames.settings,
            seed,
            load=frames.load,
            image_format="png" if config.output.image_format == "png" else "jpeg",
            load_in_driver=True,
        )


def embedded_frame(config: RenderConfig, seed: int, index: int) -> Frame:
    compile_in_turn()
    from synth.backends.embedded import render_frame  # a driver that only writes never loads Numba

    return render_frame(config, seed, index)


def _read_models(config: RenderConfig) -> dict[str, Mesh]:
    """Read once, here: a bad file is found at the start, and Ray's workers need no shared disk."""
    return {model.model_dump_json(): user_models.read_user_model(model) for model in config.models}


def _fingerprint(mesh: Mesh) -> str:
    return f"{zlib.crc32(mesh.corners.tobytes() + ascii(mesh.parts).encode()):08x}"


def _frame_with_meshes(
    meshes: dict[str, Mesh], config: RenderConfig, seed: int, index: int
) -> Frame:
    user_models.LOADED.update(meshes)
    return embedded_frame(config, seed, index)


def _frames(opening: AbstractContextManager[FrameJob]) -> Iterator[Frame]:
    with opening as job:
        for index in range(job.count):
            yield as_made(job.make(job.load(index))).frame


def _default_out(config: RenderConfig) -> Path:
    return DEFAULT_OUT / (Path(config.name).name.strip(".") or "custom")
