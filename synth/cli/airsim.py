"""`synth airsim settings` and `synth airsim check`"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from synth.cli.options import Env, Json, Overrides

SizeOption = Annotated[str | None, typer.Option(metavar="WxH", help="Such as 640x512.")]
_LISTED = 30


def settings(
    env: Env = "airsim-blocks",
    size: SizeOption = None,
    overrides: Overrides = None,
    cosys: Annotated[bool, typer.Option("--cosys", help="For Cosys-AirSim.")] = False,
) -> None:
    """Print the settings.json to start the simulator with."""
    from airsim_envs.settings import HOW_TO_START
    from synth.backends.airsim.setup import airsim_settings

    print(json.dumps(airsim_settings(env, size=size, overrides=overrides, cosys=cosys), indent=2))
    print(f"Start the simulator with this file. {HOW_TO_START}.", file=sys.stderr)


def check(
    env: Env = "airsim-blocks",
    size: SizeOption = None,
    overrides: Overrides = None,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a first description of the level.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Connect to a running simulator, take a shot, and report how well the environment fits."""
    from synth.backends.airsim.check import check_airsim

    report = check_airsim(env, size=size, overrides=overrides, write=write)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _print_report(report)
        if write:
            print(f"\nWrote {write}. Correct its guesses, then check it with --env.")
    if report["problems"] and not write:
        raise typer.Exit(1)


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {label}" for label, count in counts.items()) or "nothing"


def _print_report(report: dict) -> None:
    sizes = ", ".join(f"{kind} {w}x{h}" for kind, (w, h) in report["sizes_px"].items())
    ratio = report["night_over_day"]
    night = "is darker" if report["night_is_darker"] else "is not darker"
    night += " (no time-of-day call)" if ratio is None else f" ({ratio:.0%} of day's brightness)"
    print(f"Dialect:  {report['dialect']}")
    print(f"Images:   {sizes}; {'with' if report['has_normals'] else 'without'} normals")
    print(f"Night:    {night}")
    print(f"Meshes:   {report['meshes'] or 'none listed'}")
    print(f"Labelled: {_counted(report['labelled'])}")
    if report["sun"]:
        print(f"Sun:      {report['sun']}")
    if report["targets_in_shot"] is not None:
        print(f"A shot:   {_counted(report['targets_in_shot'])}")
    unmatched = [f"{name} ({count})" for name, count in report["unmatched_meshes"].items()]
    for heading, lines in (
        ("Patterns that match nothing", report["idle_patterns"]),
        ("Meshes that nothing matches, which get the default material", unmatched),
        ("Warnings", report["warnings"]),
        ("Problems", report["problems"]),
    ):
        if lines:
            print(f"\n{heading}:", *lines[:_LISTED], sep="\n  ")
        if len(lines) > _LISTED:
            print(f"  and {len(lines) - _LISTED} more; --json lists them all")


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Set up and check an AirSim simulator.")
    group.command()(settings)
    group.command()(check)
    app.add_typer(group, name="airsim")
