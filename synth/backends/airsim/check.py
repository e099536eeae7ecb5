"""`synth airsim check`: all that a render would do before its first frame, as a report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from airsim_envs.report import guess_rules, inspect_level
from airsim_envs.session import Session
from synth.backends.airsim import fit
from synth.backends.airsim.setup import SizeArgument, airsim_config, open_session, plain_errors
from synth.config.environments import Environment
from synth.config.layers import Overrides
from synth.core.errors import SynthError
from synth.core.files import refuse_file_as_folder, write_atomic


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
    config = airsim_config(env, size, overrides)
    path = None if write is None else Path(write).expanduser()
    if path and path.exists():
        raise SynthError(f"{path} exists. Give --write the name of a new file.")
    if path:
        refuse_file_as_folder(path.parent)
    problems: list[str] = []
    with open_session(config) as session:
        report = asdict(inspect_level(session)) | {"sun": None, "targets_in_shot": None}
        if path:
            write_atomic(path, _first_description(session))
        with _noting(problems):
            fit.require_supported(config)
        for require in (fit.fit_size, *fit.REQUIREMENTS):
            with _noting(problems):
                require(config, session)
        if not problems:
            with _noting(problems):
                shooter = fit.ready_shooter(config, session)
                report["sun"] = str(shooter.sun)
                report["targets_in_shot"] = fit.require_targets(shooter, seed=0)
        return report | {"warnings": fit.shortfalls(config, session), "problems": problems}


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        with plain_errors():
            yield
    except SynthError as error:
        problems.append(str(error))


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
