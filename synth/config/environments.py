"""Find an environment and resolve it: defaults, the files it extends, its own file, overrides."""

from copy import deepcopy
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel

from synth.config.layers import Overrides, did_you_mean, merge, nest, override_pairs, validate
from synth.config.paths import CONFIG_DIR
from synth.config.render import RenderConfig
from synth.config.types import Weights, preset_names, shipped_yaml
from synth.config.yaml_files import load_yaml
from synth.core.errors import SynthError

ENVIRONMENT_DIR = CONFIG_DIR / "environments"
MAX_EXTENDS = 16
Environment = str | Path | RenderConfig

_SECTIONS = {
    name: field.annotation.model_fields
    for name, field in RenderConfig.model_fields.items()
    if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
}
_WEIGHTS = {
    (section, key)
    for section, fields in _SECTIONS.items()
    for key, field in fields.items()
    if get_args(Weights)[1] in field.metadata
}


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
    if isinstance(env, RenderConfig):
        values, origin = env.model_dump(mode="json"), env.name
    else:
        values, origin = _read([_find(env, Path())]), str(env)
    layer: dict[str, Any] = {}
    single_weights: dict[str, Any] = {}
    for key, value in override_pairs(overrides):
        if tuple(key.split(".")[:-1]) in _WEIGHTS:
            single_weights = merge(single_weights, nest(key, value))
        else:
            layer = merge(layer, _normalised(nest(key, value), Path()))
    if layer or single_weights:
        origin += " with the given options"
    config = validate(RenderConfig, _lay_over(values, _with_rig(layer)), origin)
    if single_weights:  # the other weights may come from the defaults
        return validate(RenderConfig, merge(config.model_dump(mode="json"), single_weights), origin)
    return config


def as_yaml(config: RenderConfig) -> str:
    """An environment file with every key, less the sensor, material and AirSim presets' own."""
    preset = config.thermal.sensor.preset
    plain = RenderConfig.model_validate({"thermal": {"sensor": preset}})
    values, defaults = config.model_dump(mode="json"), plain.model_dump(mode="json")
    values["materials"] = _changed(values["materials"], defaults["materials"])
    sensor = _changed(values["thermal"]["sensor"], defaults["thermal"]["sensor"])
    values["thermal"]["sensor"] = {"preset": preset} | sensor
    if values["airsim"] == defaults["airsim"]:
        del values["airsim"]
    return yaml.safe_dump(values, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _changed(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value != defaults.get(key, ...)}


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
    values = {"name": path.stem} | _with_rig(_normalised(load_yaml(path), path.parent))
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
            f"{path}: `extends: {parent_name}` makes a loop, or chains over {MAX_EXTENDS} files."
        )
    return _lay_over(_read([*chain, parent]), values)


def _normalised(layer: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A copy without empty sections, with presets as mappings and models' paths absolute."""
    layer = {k: deepcopy(v) for k, v in layer.items() if v is not None or k not in _SECTIONS}
    if isinstance(preset := _value_at(layer, "thermal", "sensor"), str):
        layer["thermal"]["sensor"] = {"preset": preset}
    if isinstance(preset := layer.get("rig"), str):
        layer["rig"] = {"preset": preset}
    models = layer.get("models")
    models = list(models.values()) if isinstance(models, dict) else models
    for model in models if isinstance(models, list) else []:
        if isinstance(path := _value_at(model, "path"), str | Path):
            model["path"] = str((folder / Path(path).expanduser()).resolve())
    return layer


def _with_rig(layer: dict[str, Any]) -> dict[str, Any]:
    """A rig's preset also sets sizes and the lens, unless the layer that names it does."""
    preset = _value_at(layer, "rig", "preset")
    if not isinstance(preset, str) or preset not in preset_names("rigs"):
        return layer
    return _lay_over(deepcopy(shipped_yaml(f"rigs/{preset}")), layer)


def _lay_over(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    """Merge, except that a set of weights, or a sensor that names its preset, starts afresh."""
    merged = merge(base, layer)
    names_preset = _value_at(layer, "thermal", "sensor", "preset")
    for section, key in _WEIGHTS | ({("thermal", "sensor")} if names_preset else set()):
        if (value := _value_at(layer, section, key)) is not None:
            merged[section][key] = value
    return merged


def _value_at(values: Any, *keys: str) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values
