"""`synth render`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from synth.cli import options
from synth.cli.options import Env, Overrides, Overwrite, Ray, Resume, Seed, Shard, Workers


def render(
    env: Env = "city",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Folder to write. Default: out/NAME.")
    ] = None,
    frames: Annotated[int | None, typer.Option(metavar="N", help="How many pairs.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="WHEN", help="day, night, dawn, dusk, mixed or HH:MM.")
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Such as 640x512.")] = None,
    backend: Annotated[str | None, typer.Option(metavar="NAME", help="embedded or airsim.")] = None,
    modality: Annotated[
        str | None, typer.Option(metavar="NAME", help="rgbt for pairs, or only rgb or ir.")
    ] = None,
    overrides: Overrides = None,
    seed: Seed = 0,
    workers: Workers = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    ray: Ray = None,
    shard: Shard = None,
) -> None:
    """Render labelled RGB and thermal pairs of an environment."""
    from synth.runner.local_pool import workers_ahead

    is_small = frames is not None and frames <= 4
    with workers_ahead(1 if ray or is_small else workers, "synth.jobs.render", "numba"):
        from synth.jobs.render import render_dataset

        summary = render_dataset(
            env,
            out,
            frames=frames,
            time=time,
            size=size,
            backend=backend,
            modality=modality,
            overrides=overrides,
            seed=seed,
            workers=workers,
            resume=resume,
            overwrite=overwrite,
            ray=ray,
            shard=shard,
            progress=True,
        )
    options.report(
        summary,
        labelled="Labelled in each picture",
        left_out_rgb="Left out of rgb, as ignore regions",
        left_out_ir="Left out of ir, as ignore regions",
    )
    if summary.done == summary.total:
        root, source = summary.out, shlex.quote(str(summary.out))
        print(f"\nPreview:   {root / 'preview.jpg'}")
        print(f"YOLO sets: {', '.join(map(str, sorted(root.glob('*/data.yaml'), reverse=True)))}")
        print(f"Next:      synth train {source} --model yolov8n --out runs/detector")
        print(f"           synth export {source} --format coco --out out/coco")


def register(app: typer.Typer) -> None:
    app.command()(render)
