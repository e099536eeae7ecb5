"""`synth export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from synth.cli import options
from synth.cli.check import problem_lines
from synth.cli.options import counted
from synth.cli.register import Mappings
from synth.core.errors import SynthError

MAX_LISTED = 20
Names = list[str] | None


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    src: Annotated[
        list[Path], typer.Argument(metavar="SRC...", help="Data sets to merge, or one.")
    ],
    out: options.DerivedOut = None,
    format: Annotated[
        str, typer.Option(metavar="NAME", help="yolo, yolo-obb, yolo-seg, coco, voc or mot.")
    ] = "yolo",
    modality: Annotated[
        str | None,
        typer.Option(
            metavar="rgb|ir|rgbt", help="Default: the camera all sources have, rgb first."
        ),
    ] = None,
    rename: Annotated[
        Names, typer.Option(metavar="OLD,OLD=NEW", help="Rename or merge classes.")
    ] = None,
    drop: Annotated[
        Names, typer.Option(metavar="NAMES", help="Remove these classes' boxes.")
    ] = None,
    ignore: Annotated[
        Names, typer.Option(metavar="NAMES", help="Turn these classes into ignore regions.")
    ] = None,
    classes: Annotated[
        Names, typer.Option(metavar="NAMES", help="Keep only these classes, in this order.")
    ] = None,
    keep_ignored: Annotated[
        bool, typer.Option("--keep-ignored", help="Write ignore regions as a class, `ignore`.")
    ] = False,
    split: Annotated[
        str | None, typer.Option(metavar="80/20", help="Split anew: train/val or train/val/test.")
    ] = None,
    seed: options.Seed = 0,
    tone_map: Annotated[
        str,
        typer.Option(metavar="RULE", help="16-bit to 8-bit: percentile, minmax, LOW:HIGH or none."),
    ] = "percentile",
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out bad rows and images, and list them.")
    ] = False,
    mapping: Mappings = None,
    read_as: options.ReadAs = None,
    workers: options.Workers = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write data sets as YOLO, COCO, VOC or MOT, for one camera or both."""
    from synth.jobs.export import export_dataset

    out = out or options.default_out(src[0], format.lower())
    report = export_dataset(
        src,
        out,
        format=format.lower(),
        modality=modality and modality.lower(),
        rename=_renames(rename),
        drop=_split_names(drop),
        ignore=_split_names(ignore),
        classes=_split_names(classes),
        keep_ignored=keep_ignored,
        split=split,
        seed=seed,
        tone_map=tone_map,
        skip_bad=skip_bad,
        mapping=mapping,
        read_as=read_as,
        workers=workers,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    print("\n".join(_describe(report, out, chose_camera=modality is None)))


def _split_names(values: Names) -> list[str]:
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def _renames(values: Names) -> dict[str, str]:
    """Reads `a=x`, `a,b=x` and `a=x,b=y`: a name without `=` goes where the next one goes."""
    renames: dict[str, str] = {}
    for value in values or ():
        waiting = []
        for part in _split_names([value]):
            old, equals, new = part.partition("=")
            waiting.append(old.strip())
            while equals and waiting:
                if renames.setdefault(name := waiting.pop(0), new) != new:
                    raise SynthError(f"--rename gives '{name}' two new names. Choose one.")
        if waiting:
            raise SynthError(f"--rename {value}: write OLD=NEW, such as pedestrian,people=person.")
    return renames


def _describe(report: dict[str, Any], out: Path, chose_camera: bool) -> list[str]:
    lines = [
        f"Wrote {report['frames']:,} {report['modality']} frames to {out} as {report['format']}.",
        f"Splits: {counted(report['splits'])}",
        f"Boxes: {counted(report['boxes'])}",
    ]
    paired = all(len(source["modalities"]) == 2 for source in report["sources"])
    if chose_camera and paired and report["modality"] == "rgb":
        lines.append("For the thermal images add --modality ir, and for both --modality rgbt.")
    if report["dropped"]:
        lines.append(f"Dropped as asked: {counted(report['dropped'])}")
    if left_out := report["ignore_regions_left_out"]:
        lines.append(f"Ignore regions left out: {left_out:,}. --keep-ignored makes them a class.")
    if kept := report["ignore_regions"] - left_out:
        lines.append(f"Ignore regions kept: {kept:,}")
    if plain := report["plain_boxes"]:
        lines.append(f"Written as upright rectangles, for lack of an outline: {plain:,}")
    if mapped := len(report["tone_windows"]):
        lines.append(f"Frames mapped to 8 bits: {mapped:,}. The windows are in export.json.")
    if deep := report["deep_images"]:
        lines.append(f"Images kept at their full depth, which most trainers misread: {deep:,}")
        if report["format"].startswith("yolo"):
            lines.append("For that reason data.yaml names the classes and no images.")
    if "val" not in report["splits"]:
        lines.append("There is no val split. --split 80/20 makes one.")
    for title, problems in (("Skipped", report["skipped"]), ("Warnings", report["warnings"])):
        if problems:
            lines += [f"{title}: {len(problems):,}", *problem_lines(problems[:MAX_LISTED])]
        if len(problems) > MAX_LISTED:
            lines.append(f"  The rest are in {out / 'export.json'}.")
    return lines
