"""Arguments and flags that several commands share."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from synth.runner.job import Summary

SourceArgument = Annotated[
    Path, typer.Argument(metavar="SRC", help="A data set, or a folder of images.")
]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder to write.")]
DerivedOut = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Folder to write. Default: in out/, named for SRC."),
]
ReadAs = Annotated[
    Literal["rgb", "ir"] | None,
    typer.Option(help="The camera of a source that has one. Default: ir if its images are grey."),
]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes. Default: every core.")]
Resume = Annotated[bool, typer.Option("--resume", help="Finish an interrupted run.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run wrote.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same output.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Env = Annotated[str, typer.Option(metavar="NAME|FILE", help="A name from `synth envs`, or YAML.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key.")
]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS|local", help="Run on a Ray cluster.")]
Shard = Annotated[str | None, typer.Option(metavar="I/N", help="Do only part I of N, from 0.")]


def default_out(src: Path, made: str) -> Path:
    """Such as out/city-distorted, for the folder city or the data.yaml in it."""
    source = Path(os.path.abspath(src))
    name = source.parent.name if source.suffix in (".yaml", ".yml") else source.name
    return Path("out", f"{name}-{made}")


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"


def report(summary: "Summary", **labels: str) -> None:
    """Print what a job left in its folder, with a line for each `prefix=Label` of its counts."""
    counts = summary.counts
    frames = "frame" if summary.written == 1 else "frames"
    print(f"Wrote {summary.written:,} {frames} to {summary.out} in {summary.seconds:.1f} s.")
    if summary.done < summary.total:
        print(f"It holds {summary.done:,} of {summary.total:,}; other shards make the rest.")
    elif summary.written < summary.done:
        print(f"It is complete, with {summary.done:,} frames.")
    for prefix, label in ({"split": "Splits", "boxes": "Boxes"} | labels).items():
        prefix += "/"
        named = {key.removeprefix(prefix): n for key, n in counts.items() if key.startswith(prefix)}
        if named:
            print(f"{label}: {counted(dict(sorted(named.items())))}")
