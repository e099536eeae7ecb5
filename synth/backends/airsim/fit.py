"""Whether an environment and the running simulator fit. A render and `check` ask the same."""

from collections.abc import Sequence

import numpy as np

from airsim_envs.session import Session
from airsim_envs.settings import DEFAULT_SIZE_PX, HOW_TO_START, listens_everywhere
from synth.backends.airsim.shooting import Shooter, measure_sun
from synth.config.environments import load_config
from synth.config.render import RenderConfig
from synth.core.errors import SynthError

_SETTINGS_HINT = "Save the output of `synth airsim settings` as settings.json and restart it"
_MOST_SAMPLES = 4
_LEAST_TARGET_PX = 4  # in area


def require_supported(config: RenderConfig) -> None:
    for key, is_set in (("clip.frames", config.clip.frames), ("models", config.models)):
        if is_set:
            raise SynthError(f"`{key}` is for the embedded back end. Leave it out with AirSim.")
    if any(weight for mount, weight in config.camera.mount.items() if mount != "drone"):
        raise SynthError(
            "With AirSim, `camera.mount` must be drone. For a low camera, set `camera.altitude_m` "
            "and `camera.pitch_deg`."
        )


def fit_size(config: RenderConfig, session: Session) -> RenderConfig:
    """No call sets the image size. A whole multiple is supersampling; the default gives way."""
    if len(sizes := set(session.sizes_px.values())) > 1:
        each = (f"{kind.name.lower()} {w}x{h}" for kind, (w, h) in session.sizes_px.items())
        raise SynthError(
            f"The simulator's images differ in size: {', '.join(each)}. {_SETTINGS_HINT}."
        )
    ((width, height),) = sizes
    fields, given = RenderConfig.model_fields, config.model_fields_set
    samples = width // config.size[0]
    is_multiple = (samples * config.size[0], samples * config.size[1]) == (width, height)
    if is_multiple and samples <= _MOST_SAMPLES and "size" in given:
        return load_config(config, {"samples": samples})
    # A config that was saved or copied has every key, and then only the value shows a choice.
    if config.size == fields["size"].default and ("size" not in given or given >= fields.keys()):
        return load_config(config, {"size": (width, height), "samples": 1})
    raise SynthError(
        f"The simulator's image size is {width}x{height}, not {config.size[0]}x{config.size[1]}. "
        f"{_SETTINGS_HINT}, or give --size {width}x{height}. {HOW_TO_START}."
    )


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


def require_movable(config: RenderConfig, session: Session) -> None:
    labelled = {actor.name for actor in session.cast.actors}
    for target, pool in session.cast.pools:
        static = [name for name in session.cast.static.get(target, ()) if name in labelled]
        if static and not pool and target.label in config.classes:
            raise SynthError(
                f"{_static_note(target.label, static)} To label them where they stand, list them "
                "under `meshes` instead of `targets`."
            )


def _static_note(label: str, names: Sequence[str]) -> str:
    return (
        f"The target '{label}' cannot move {len(names)} actors, such as {names[0]}. In the Unreal "
        "editor, set their Mobility to Movable."
    )


def require_zoom(config: RenderConfig, session: Session) -> None:
    lenses = config.rig.rgb, config.rig.ir
    if not session.camera.can_zoom and any(m.fov_deg or any(m.distortion) for m in lenses):
        raise SynthError(
            "This build cannot change its field of view, so it cannot show a rig's lenses. Use "
            "--set rig=registered."
        )


REQUIREMENTS = (require_match, require_night, require_movable, require_zoom)


def ready_shooter(config: RenderConfig, session: Session) -> Shooter:
    """The heat balance must have the sun and the weather that the simulator shows."""
    config, lighting = fit_size(config, session), session.lighting
    # A level cannot be wound back to the moment of a late camera.
    fitted: dict[str, float | str] = {"rig.rgb.delay_s": 0, "rig.ir.delay_s": 0}
    if not session.camera.can_zoom:
        fitted["camera.fov_deg"] = session.camera.fov_deg
    if lighting.has_night:
        fitted["climate.latitude_deg"] = min(max(lighting.latitude_deg, -60), 60)
    if not lighting.has_weather:
        fitted["climate.weather"] = "clear"
    return Shooter(session, load_config(config, fitted), measure_sun(session, config))


def require_targets(shooter: Shooter, seed: int) -> dict[str, int]:
    """Take the run's first frames until one shows a target, and count that frame's by class."""
    config = shooter.config
    for index in range(max(config.airsim.empty_frames, 1)):
        shot = next(iter(shooter.frame(seed, index).shots.values()))
        areas_px = np.bincount(shot.region_at.ravel()) / config.samples**2
        labels = [shot.regions[n].label for n in np.flatnonzero(areas_px >= _LEAST_TARGET_PX)]
        counts = {name: labels.count(name) for name in config.classes if name in labels}
        if counts or not config.airsim.empty_frames:
            return counts
    raise SynthError(
        f"None of the first {config.airsim.empty_frames} frames shows a target. "
        f"{_why_empty(config, shooter.session)} To render them all the same, use "
        "--set airsim.empty_frames=0."
    )


def _why_empty(config: RenderConfig, session: Session) -> str:
    cast = session.cast
    if not (wanted := [actor for actor in cast.actors if actor.label in config.classes]):
        notes = [_static_note(target.label, names) for target, names in cast.static.items()]
        return " ".join(
            [
                f"The level has no actor of the classes {', '.join(config.classes)}: no pattern "
                "with such a label matches, and nothing could be moved or spawned.",
                *notes,
            ]
        )
    if pooled := [t.label for t, pool in cast.pools if pool and t.label in config.classes]:
        return (
            f"There was no room in view to stand {', '.join(pooled)}, or they came out too small. "
            "Check each target's `ground`, `radius_m` and `pivot_height_m`, and `airsim.area`."
        )
    return (
        f"The level's {len(wanted)} labelled actors were out of view, or too small. Move "
        "`airsim.area` over them, raise `camera.aim_at_target` or lower `camera.altitude_m`."
    )


def shortfalls(config: RenderConfig, session: Session) -> list[str]:
    """Where a render would differ from what the environment leads a user to expect."""
    notes = []
    width, height = size = next(iter(session.sizes_px.values()))
    if size != config.size and _takes_size(config, session):
        notes.append(f"Frames take the simulator's size, {width}x{height}.")
        if size == DEFAULT_SIZE_PX:
            notes.append(
                f"That is its default, so it may not have read our settings. {HOW_TO_START}."
            )
    if listens_everywhere(session.client.settings):
        notes.append(
            "The simulator listens on every network interface, and has no authentication. "
            f"{_SETTINGS_HINT}."
        )
    found = {actor.label for actor in session.cast.actors}
    if missing := [name for name in config.classes if name not in found]:
        notes.append(f"The level has no {', '.join(missing)} to label, move or spawn.")
    if dropped := sorted(found - set(config.classes)):
        notes.append(f"`classes` lacks {', '.join(dropped)}, so those get no boxes.")
    notes += [_static_note(target.label, names) for target, names in session.cast.static.items()]
    if config.airsim.night == "auto" and not session.lighting.has_night and config.time != "day":
        notes.append("Night is not darker in this level, so night pictures are dimmed daylight.")
    if not session.lighting.has_weather and set(config.climate.weather) != {"clear"}:
        notes.append("This build has no weather, so every frame is clear.")
    if not session.inventory.is_complete:
        notes.append("This build cannot list actors, so only a restart restores their ids.")
    return notes


def _takes_size(config: RenderConfig, session: Session) -> bool:
    try:
        return fit_size(config, session).size != config.size
    except SynthError:
        return False
