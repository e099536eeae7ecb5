"""Arguments and flags that several commands share."""

import inspect
import os
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

if TYPE_CHECKING:
    from synth.datasets.dataset import Dataset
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
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite",
        help="Replace what an earlier run wrote. It stops at files that you changed or added.",
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same output.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Env = Annotated[str, typer.Option(metavar="NAME|FILE", help="A name from `synth envs`, or YAML.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key.")
]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS|local", help="Run on a Ray cluster.")]
Shard = Annotated[str | None, typer.Option(metavar="I/N", help="Do only part I of N, from 0.")]


def default_out(src: "Path | Dataset", made: str) -> Path:
    """Such as out/city-distorted, for the folder city or the data.yaml in it."""
    source = Path(os.path.abspath(src if isinstance(src, Path) else src.root))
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
    elif summary.written < summary.done and not summary.removed:
        print(f"It is complete, with {summary.done:,} frames.")
    for prefix, label in ({"split": "Splits", "boxes": "Boxes"} | labels).items():
        prefix += "/"
        named = {key.removeprefix(prefix): n for key, n in counts.items() if key.startswith(prefix)}
        if named:
            print(f"{label}: {counted(dict(sorted(named.items())))}")


_REPORT_FOR_THEMSELVES = ("check", "export", "preview", "register_rig")
_THERMAL_FLAGS = ("palette", "radiometric")


def _flag(name: str, kind: Any, help: str, metavar: str | None = None) -> inspect.Parameter:
    option = typer.Option(
        "--" + name.replace("_", "-"), metavar=metavar, help=help, rich_help_panel="Reading SRC"
    )
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_Names = list[str] | None
_FLAGS = (
    _flag("rgb_files", _Names, "The visible camera's folder, or a pattern: '*_W.JPG'.", "NAME"),
    _flag("ir_files", _Names, "The thermal camera's folder, or a pattern: '*_T.JPG'.", "NAME"),
    _flag("labels", _Names, "The label folder or files to read, or none.", "NAME"),
    _flag("lists", _Names, "The split lists to follow, or none to go by folder names.", "NAME"),
    _flag("palette", str | None, "Thermal colours: auto, white-hot, black-hot or a name.", "NAME"),
    _flag("radiometric", bool, "Read the 16-bit frame inside DJI and FLIR JPEGs."),
    _flag("keep_position", bool, "Keep latitude and longitude in what is written."),
)


def add_source_flags(app: typer.Typer) -> None:
    """Give the reading flags to each command that has a SRC, which must accept a `Dataset`."""
    for command in app.registered_commands:
        if command.callback:
            command.callback = _with_flags(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            add_source_flags(group.typer_instance)


def _with_flags(command: Callable[..., None]) -> Callable[..., None]:
    signature = inspect.signature(command, eval_str=True)
    sources = [
        name
        for name, parameter in signature.parameters.items()
        for info in get_args(parameter.annotation)[1:]
        if getattr(info, "metavar", None) in ("SRC", "SRC...")
    ]
    if not sources:
        return command
    flags = [flag for flag in _FLAGS if flag.name not in signature.parameters]

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {flag.name: value for flag in flags if (value := arguments.pop(flag.name, None))}
        if given:
            _open_sources(arguments, sources, given, command.__name__ in _REPORT_FOR_THEMSELVES)
        command(**arguments)

    parameters = [*signature.parameters.values(), *flags]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _open_sources(
    arguments: dict[str, Any], sources: list[str], given: dict[str, Any], quiet: bool
) -> None:
    """Replace the paths by opened data sets. Among several, a pattern need fit only one."""
    from synth.datasets.discovery.choices import NothingChosen
    from synth.datasets.reader import open_dataset

    values = {name: arguments[name] for name in (*sources, "ir") if arguments.get(name)}
    paths = [
        p for value in values.values() for p in (value if isinstance(value, list) else [value])
    ]
    misses: list[NothingChosen] = []
    fitted: set[str] = set()

    def opened(path: Path, name: str) -> Any:
        own, read_as = dict(given), arguments.get("read_as")
        if arguments.get("ir"):  # the thermal pictures are a source of their own
            read_as = {"ir": "ir", "src": "rgb"}.get(name)
            own = {k: v for k, v in own.items() if name == "ir" or k not in _THERMAL_FLAGS}
        while True:
            try:
                dataset = open_dataset(path, read_as, quiet, **own)
            except NothingChosen as miss:
                if len(paths) == 1:
                    raise
                misses.append(miss)
                del own[miss.keyword]
            else:
                fitted.update(own)
                return dataset

    for name, value in values.items():
        many = isinstance(value, list)
        arguments[name] = [opened(path, name) for path in value] if many else opened(value, name)
    for miss in misses:
        if miss.keyword not in fitted:
            raise miss
