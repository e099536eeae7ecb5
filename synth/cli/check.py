"""`synth check`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from synth.cli import options
from synth.cli.options import counted
from synth.core.text import table

MAX_WARNINGS_OF_A_KIND = 20


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    src: options.SourceArgument,
    as_json: options.Json = False,
    read_as: options.ReadAs = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Threads that decode images.")] = None,
) -> None:
    """Count a data set's frames and boxes, and list its problems. Fails if any is an error."""
    from synth.datasets.inspection.check import check_dataset

    report = check_dataset(src, read_as=read_as, workers=workers)
    print(json.dumps(report, indent=2) if as_json else "\n".join(_describe(report)))
    if report["errors"]:
        raise typer.Exit(1)


def problem_lines(problems: list[dict[str, Any]]) -> list[str]:
    from synth.datasets.problems import Problem

    # A file name that is not valid Unicode cannot be printed as it is.
    return [f"  {Problem(**problem)}".encode(errors="replace").decode() for problem in problems]


def _describe(report: dict[str, Any]) -> Iterator[str]:
    yield f"{report['source']} ({report['format']})"
    yield f"Frames: {report['frames']:,} ({counted(report['splits'])})"
    yield (
        f"Pairs: {report['pairs']:,}. Frames without boxes: {report['empty_frames']:,}. "
        f"Ignore regions: {report['ignore_regions']:,}."
    )
    for modality, found in report["modalities"].items():
        kinds = [f"{count:,} of {kind}" for kind, count in found["images"].items()]
        yield f"{modality} images: {', '.join(kinds[:4])}{', and others' if kinds[4:] else ''}"
        if len(report["modalities"]) > 1:
            yield f"{modality} boxes: {counted(found['boxes'])}"
    if report["boxes"]:
        yield from ("", _class_table(report))

    errors = [problem for problem in report["problems"] if problem["severity"] == "error"]
    yield from ("", f"Errors: {report['errors']:,}", *problem_lines(errors))
    yield f"Warnings: {report['warnings']:,}"
    shown: Counter[str] = Counter()
    for problem in report["problems"][len(errors) :]:
        shown[problem["kind"]] += 1
        if shown[problem["kind"]] <= MAX_WARNINGS_OF_A_KIND:
            yield from problem_lines([problem])
    for kind, count in shown.items():
        if count > MAX_WARNINGS_OF_A_KIND:
            yield f"  {count - MAX_WARNINGS_OF_A_KIND:,} more of the kind {kind}; --json lists all."


def _class_table(report: dict[str, Any]) -> str:
    from synth.datasets.inspection.statistics import SIZE_NAMES

    rows = [["Class", "Boxes", "Median px", *SIZE_NAMES]]
    for name, count in report["boxes"].items():
        rows.append([name, f"{count:,}"])
        if sizes := report["box_size_px"].get(name):
            rows[-1] += [str(sizes["median"]), *(f"{n:,}" for n in sizes["histogram"].values())]
    return table(rows)
