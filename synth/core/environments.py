"""Find an environment and resolve it: defaults, the files it extends, its own file, overrides."""

from pathlib import Path
from typing import Any

from synth.core.config import RenderConfig
from synth.core.errors import SynthError
from synth.core.layers import Overrides, did_you_mean, merge, parse_overrides, validate
from synth.core.paths import CONFIG_DIR
from synth.core.yaml_files import load_yaml

ENVIRONMENT_DIR = CONFIG_DIR / "environments"
MAX_EXTENDS = 16
Environment = str | Path | RenderConfig


def shipped_environments() -> dict[str, Path]:
    """The file of each environment that comes with the package."""
    return {path.stem: path for path in sorted(ENVIRONMENT_DIR.glob("*.yaml"))}


def list_environments() -> dict[str, RenderConfig]:
    """The shipped environments by name, with those that need no simulator first."""
    configs = {name: load_config(name) for name in shipped_environments()}
    return dict(sorted(configs.items(), key=lambda item: item[1].backend != "embedded"))


def load_config(env: Environment = "city", overrides: Overrides = None) -> RenderConfig:
    """Resolve a shipped environment's name, a YAML file or a config, then apply `overrides`.

    Overrides are `"camera.altitude_m=80"` strings, or a mapping whose keys may be dotted.
    """
    changes = _with_absolute_paths(parse_overrides(overrides), Path.cwd())
    if isinstance(env, RenderConfig):
        values, origin = env.model_dump(mode="json"), env.name
    else:
        path = _find(env, Path())
        values, origin = _read([path]), str(env)
    if changes:
        origin += " with the given options"
    return validate(RenderConfig, merge(values, changes), origin)


def _find(env: str | Path, beside: Path) -> Path:
    shipped = shipped_environments()
    name = env.strip().lower() if isinstance(env, str) else None
    if name in shipped:
        return shipped[name]
    path = beside / Path(env).expanduser()
    if path.is_file():
        return path
    if path.suffix or Path(env).name != str(env):
        raise SynthError(f"There is no file {path}. `synth envs` lists the shipped environments.")
    raise SynthError(
        f"There is no environment '{env}'. {did_you_mean(str(env), shipped)} "
        "`synth envs` lists them; a YAML file's path also works."
    )


def _read(chain: list[Path]) -> dict[str, Any]:
    """The values of the last file of `chain`, over those of the file it extends."""
    path = chain[-1]
    values = {"name": path.stem} | _with_absolute_paths(load_yaml(path), path.parent)
    parent_name = values.pop("extends", None)
    if parent_name is None:
        return values
    if not isinstance(parent_name, str):
        raise SynthError(f"{path}: `extends` takes one environment's name or one file's path.")
    try:
        parent = _find(parent_name, path.parent)
    except SynthError as error:
        raise SynthError(f"{path}, `extends`: {error}") from error
    if any(map(parent.samefile, chain)) or len(chain) > MAX_EXTENDS:
        raise SynthError(
            f"{path}: `extends: {parent_name}` makes a loop, or a chain of over {MAX_EXTENDS} files."
        )
    return merge(_read([*chain, parent]), values)


def _with_absolute_paths(values: Any, folder: Path) -> Any:
    """Resolve every `path` key against the folder of the file that gave it."""
    if isinstance(values, list):
        return [_with_absolute_paths(value, folder) for value in values]
    if not isinstance(values, dict):
        return values
    return {
        key: str((folder / Path(value).expanduser()).resolve())
        if key == "path" and isinstance(value, str | Path)
        else _with_absolute_paths(value, folder)
        for key, value in values.items()
    }
