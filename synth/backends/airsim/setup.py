"""Before an AirSim render: its settings.json, the connection, and whether the level fits."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from airsim_envs.client import Client
from airsim_envs.errors import AirSimError, NoServerError
from airsim_envs.report import guess_rules, inspect_level
from airsim_envs.session import Session
from airsim_envs.settings import make_settings
from synth.config.environments import Environment, load_config
from synth.config.layers import Overrides, did_you_mean, override_pairs
from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.core.files import write_atomic

SizeArgument = str | tuple[int, int] | None
_SETTINGS_HINT = "Save the output of `synth airsim settings` as settings.json and restart it"


def airsim_settings(
    env: Environment = "airsim-blocks",
    *,
    size: SizeArgument = None,
    overrides: Overrides = None,
    cosys: bool = False,
) -> dict[str, Any]:
    """The settings.json that matches an environment. This is `synth airsim settings`."""
    config = _configure(env, size, overrides)
    latitude_deg = sum(config.climate.latitude_deg) / 2
    return make_settings(
        config.size, sum(config.fov_deg) / 2, config.airsim.port, latitude_deg, cosys
    )


def check_airsim(
    env: Environment = "airsim-blocks",
    *,
    size: SizeArgument = None,
    overrides: Overrides = None,
    write: Path | str | None = None,
) -> dict[str, Any]:
    """Report on a running simulator, as JSON data. This is `synth airsim check`.

    `problems` would stop a render, and `warnings` would not. `write` names a new file for a first
    description of the level.
    """
    config = _configure(env, size, overrides)
    path = None if write is None else Path(write).expanduser()
    if path and path.exists():
        raise SynthError(f"{path} exists. Give --write the name of a new file.")
    with open_session(config) as session:
        report = asdict(inspect_level(session))
        problems = []
        for check in (fit_size, require_match, require_night):
            try:
                check(config, session)
            except SynthError as error:
                problems.append(str(error))
        if path:
            write_atomic(path, _first_description(session))
        return report | {"warnings": shortfalls(config, session), "problems": problems}


def _configure(env: Environment, size: SizeArgument, overrides: Overrides) -> RenderConfig:
    flags = [("backend", "airsim"), *([("size", size)] if size else [])]
    return load_config(env, [*flags, *override_pairs(overrides)])


@contextmanager
def plain_errors(way_out: str = "") -> Iterator[None]:
    try:
        yield
    except NoServerError as error:
        raise SynthError(
            f"{error} Start the simulator with the settings.json from `synth airsim settings`, or "
            "give its address with --set airsim.host= and airsim.port=. The embedded back end "
            "needs no simulator: synth render --env city"
        ) from error
    except AirSimError as error:
        raise SynthError(f"{error} {way_out}".strip()) from error


@contextmanager
def open_session(config: RenderConfig) -> Iterator[Session]:
    airsim = config.airsim
    for name in airsim.materials:
        if name not in config.materials:
            raise SynthError(
                f"{config.name}, `airsim`: unknown material '{name}'. "
                f"{did_you_mean(name, config.materials)}"
            )
    with (
        plain_errors(),
        Client(
            airsim.host,
            airsim.port,
            vehicle=airsim.vehicle,
            camera=airsim.camera,
            timeout_s=airsim.timeout_s,
        ) as client,
        Session(
            client,
            airsim,
            attempts=airsim.attempts,
            reconnect_s=airsim.reconnect_s,
            settle_s=airsim.settle_s,
            max_unknown_fraction=airsim.max_unknown_fraction,
        ) as session,
    ):
        yield session


def fit_size(config: RenderConfig, session: Session) -> RenderConfig:
    """No call sets the image size. A whole multiple is supersampling; an unset `size` gives way."""
    if len(sizes := set(session.sizes_px.values())) > 1:
        each = (f"{kind.name.lower()} {w}x{h}" for kind, (w, h) in session.sizes_px.items())
        raise SynthError(
            f"The simulator's images differ in size: {', '.join(each)}. {_SETTINGS_HINT}."
        )
    ((width, height),) = sizes
    if "size" not in config.model_fields_set:
        return load_config(config, {"size": (width, height), "samples": 1})
    samples = width // config.size[0]
    if samples > 4 or (samples * config.size[0], samples * config.size[1]) != (width, height):
        raise SynthError(
            f"The simulator's image size is {width}x{height}, not {config.size[0]}x"
            f"{config.size[1]}. {_SETTINGS_HINT}, or give --size {width}x{height}."
        )
    return load_config(config, {"samples": samples})


def require_match(config: RenderConfig, session: Session) -> None:
    patterns = (rule.pattern for rule in config.airsim.meshes)
    if not session.cast.actors and not any(map(session.inventory.matches_any, patterns)):
        raise SynthError(
            f"Nothing in the running level matches the environment '{config.name}'. Use one of "
            "the airsim-* environments of `synth envs`, or start your own with "
            "`synth airsim check --write level.yaml`."
        )


def require_night(config: RenderConfig, session: Session) -> None:
    if config.airsim.night == "simulator" and not session.lighting.has_night:
        raise SynthError(
            "Night is not darker than day in this level. Link its BP_Sky_Sphere to the sun and "
            "turn auto exposure off, or use --set airsim.night=dimmed."
        )


def shortfalls(config: RenderConfig, session: Session) -> list[str]:
    """Where a render would differ from what the environment leads a user to expect."""
    notes = []
    width, height = next(iter(session.sizes_px.values()))
    if "size" not in config.model_fields_set and (width, height) != config.size:
        notes.append(f"Frames take the simulator's size, {width}x{height}.")
    found = {actor.label for actor in session.cast.actors}
    if missing := [name for name in config.classes if name not in found]:
        notes.append(f"The level has no {', '.join(missing)} to label, move or spawn.")
    if dropped := sorted(found - set(config.classes)):
        notes.append(f"`classes` lacks {', '.join(dropped)}, so those get no boxes.")
    if config.airsim.night == "auto" and not session.lighting.has_night and config.time != "day":
        notes.append("Night is not darker in this level, so night pictures are dimmed daylight.")
    if not session.lighting.has_weather and set(config.climate.weather) != {"clear"}:
        notes.append("This build has no weather, so every frame is clear.")
    if not session.inventory.is_complete:
        notes.append("This build cannot list actors, so only a restart restores their ids.")
    return notes


def _first_description(session: Session) -> str:
    if not session.inventory.is_complete:
        raise SynthError(
            "This build cannot list its actors. Start from `synth envs airsim-africa`."
        )
    rules, unknown = guess_rules(session.inventory.meshes)
    labels = list(dict.fromkeys(rule.label for rule in rules if rule.label))
    description = {
        "backend": "airsim",
        "classes": labels or ["person"],
        "camera": {"altitude_m": [30, 70], "pitch_deg": 45, "roll_deg": 0, "fov_deg": 50},
        "climate": {"weather": {"clear": 8, "fog": 1, "rain": 1}},
        "airsim": {
            "default_material": "concrete",
            "meshes": [rule.model_dump(exclude_none=True) for rule in rules],
            "area": {"north_m": [-50, 50], "east_m": [-50, 50], "ground_down_m": None},
        },
    }
    comments = ["Materials and labels are guessed from the actors' names. Check each."]
    if unknown:
        comments += ["No guess was made for these, which get the default material:"]
        comments += [f"  {name!a}" for name in unknown]
    header = "".join(f"# {line}\n" for line in comments)
    return header + yaml.safe_dump(description, sort_keys=False, default_flow_style=None, width=200)
