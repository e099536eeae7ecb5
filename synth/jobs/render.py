"""Rendering an environment, to a folder or to a stream of frames."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import Environment, load_config
from synth.config.layers import Overrides, override_pairs
from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.core.frame import Frame
from synth.jobs.frame_job import FrameJob, Made, as_made, run_frame_job
from synth.runner.run import RunOptions, Summary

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
    modality: str | None = None,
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
    config = configure(
        env, overrides, frames=frames, time=time, size=size, backend=backend, modality=modality
    )
    with render_job(config, seed) as job:
        return run_frame_job(job, _default_out(config) if out is None else out, options)


def iter_frames(
    env: Environment = "city",
    *,
    frames: int | None = None,
    time: str | None = None,
    size: Size | None = None,
    backend: str | None = None,
    modality: str | None = None,
    overrides: Overrides = None,
    seed: int = 0,
) -> Iterator[Frame]:
    """Yield the frames that `render_dataset` would write, in order and in this process."""
    config = configure(
        env, overrides, frames=frames, time=time, size=size, backend=backend, modality=modality
    )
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
    frames = EmbeddedFrames(config, seed)
    job = FrameJob(
        "render",
        config.frames,
        partial(_counted, frames.frame),
        config.classes,
        config.model_dump(mode="json", exclude={"airsim"}),
        seed,
        fingerprints={f"models.{row}": crc for row, crc in enumerate(frames.model_fingerprints)},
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
            partial(_counted, frames.make),
            config.classes,
            frames.settings,
            seed,
            load=frames.load,
            image_format="png" if config.output.image_format == "png" else "jpeg",
            load_in_driver=True,
        )


def _counted(make: Callable[[Any], Frame], item: Any) -> Made:
    """With how many objects each camera labelled, and left out for each reason."""
    frame = make(item)
    counts = {f"labelled/{name}": len(view.boxes.targets) for name, view in frame.views.items()}
    for name, reasons in frame.meta["left_out"].items():
        counts |= {f"left_out_{name}/{reason}": count for reason, count in reasons.items()}
    return Made(frame, counts)


def _frames(opening: AbstractContextManager[FrameJob]) -> Iterator[Frame]:
    with opening as job:
        for index in range(job.count):
            yield as_made(job.make(job.load(index))).frame


def _default_out(config: RenderConfig) -> Path:
    return DEFAULT_OUT / (Path(config.name).name.strip(".") or "custom")
