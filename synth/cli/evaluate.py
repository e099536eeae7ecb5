"""`synth eval`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from synth.cli.options import Json, ReadAs, Seed, SourceArgument
from synth.cli.register import Mapping
from synth.cli.train import Device

Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="thermal, or the folder that `synth train` wrote.")
]
Feed = Annotated[
    Literal["rgb", "ir"] | None,
    typer.Option(help="Give a one-camera model this camera, such as ir as grey to an RGB model."),
]
Fusion = Annotated[
    Literal["select", "merge"] | None, typer.Option(help="For ian models. Default: select.")
]
ImageSize = Annotated[
    int | None,
    typer.Option("--image-size", "--imgsz", help="Longer side in px. Default: as in training."),
]
Tile = Annotated[
    bool,
    typer.Option("--tile", help="Also search larger frames at their own resolution, in tiles."),
]


def evaluate(
    model: Model,
    src: SourceArgument,
    split: Annotated[str | None, typer.Option(help="Default: val, else test, else train.")] = None,
    confidence: Annotated[
        float | None, typer.Option(help="For precision and recall. Default: that of the best F1.")
    ] = None,
    iou: Annotated[
        float, typer.Option(help="The overlap at which a box has found an object.")
    ] = 0.5,
    exact_classes: Annotated[
        bool,
        typer.Option(
            "--exact-classes", help="Do not count a truck as a car where SRC has no truck."
        ),
    ] = False,
    robustness: Annotated[
        bool, typer.Option("--robustness", help="Also score under each VIP Cup distortion.")
    ] = False,
    levels: Annotated[
        list[int] | None, typer.Option("--level", help="Distortion levels to try. Default: 1 to 5.")
    ] = None,
    max_frames: Annotated[int | None, typer.Option(help="Score an evenly spaced part.")] = None,
    feed: Feed = None,
    fusion: Fusion = None,
    image_size: ImageSize = None,
    tile: Tile = False,
    mapping: Mapping = None,
    read_as: ReadAs = None,
    device: Device = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score a detector by class, size and time of day, with its cost."""
    from synth.detect.evaluate import evaluate_detector
    from synth.detect.tables import format_report

    report = evaluate_detector(
        model,
        src,
        split=split,
        confidence=confidence,
        iou=iou,
        exact_classes=exact_classes,
        robustness=robustness,
        levels=levels,
        max_frames=max_frames,
        feed=feed,
        fusion=fusion,
        image_size=image_size,
        tile=tile,
        mapping=mapping,
        read_as=read_as,
        device=device,
        seed=seed,
        progress=True,
    )
    print(json.dumps(report, indent=2) if as_json else format_report(report))


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)
