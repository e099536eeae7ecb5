"""`synth register`, and the `--mapping` flag of the commands that take its result."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from synth.cli import options

if TYPE_CHECKING:
    from synth.register.stored import RigMapping

_MAPPING_HELP = "What `synth register` wrote for this rig, or none to fuse pairs as they are."
Mapping = Annotated[str | None, typer.Option("--mapping", metavar="DIR|none", help=_MAPPING_HELP)]
Mappings = Annotated[
    list[str] | None,
    typer.Option("--mapping", metavar="DIR|none", help=f"{_MAPPING_HELP} One, or one a SRC."),
]


def register(app: typer.Typer) -> None:
    app.command("register")(register_rig)


def register_rig(
    src: options.SourceArgument,
    out: options.DerivedOut = None,
    ir: Annotated[
        Path | None, typer.Option(help="The thermal image, video or folder that pairs with SRC.")
    ] = None,
    pairs: Annotated[int, typer.Option(help="How many pairs to compare, evenly spaced.")] = 12,
    delay: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="How much later the visible video shows a moment. Default: measured.",
        ),
    ] = None,
    max_delay: Annotated[
        float, typer.Option(metavar="SECONDS", help="The longest delay to look for.")
    ] = 3.0,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Find how a rig's two cameras line up, and the delay between its two videos."""
    from synth.register.run import OVERLAY_FILE, register_pairs

    result = register_pairs(
        src,
        out,
        ir=ir,
        pairs=pairs,
        delay_s=delay,
        max_delay_s=max_delay,
        overwrite=overwrite,
        progress=not as_json,
    )
    if as_json:
        print(json.dumps({"file": str(result.file), **result.model_dump()}, indent=1))
        return
    for rig in result.rigs:
        _describe(rig)
    folder = result.file.parent
    print(f"Look at {folder / OVERLAY_FILE}.")
    print(f"Then add --mapping {folder} to export, train, eval or predict.")


def _describe(rig: "RigMapping") -> None:
    print(f"{rig.setup}: {rig.pairs_matched} of {rig.pairs_tried} pairs matched.")
    print(f"  The rig's mapping is good to about {rig.error_px:.1f} thermal px.")
    own = f", so {len(rig.pairs):,} have a mapping of their own" if rig.pairs else ""
    print(f"  Single pairs are about {rig.spread_px:.1f} px from it{own}.")
    for video in rig.videos.values():
        if video.error_s is None:
            print(
                f"  {video.name}: nothing shows the delay, so 0 s is assumed. The mapping may then "
                "suit only these videos, and not what moves in them. --delay states it."
            )
        else:
            when = f"{abs(video.delay_s):.3f} s {'earlier' if video.delay_s < 0 else 'later'}"
            print(
                f"  {video.name}: the visible video shows each moment {when}, give or take "
                f"{video.error_s:.3f} s."
            )
