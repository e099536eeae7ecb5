"""Before an AirSim render: its settings.json and the connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import fmean
from typing import Any

from airsim_envs.client import Client
from airsim_envs.errors import AirSimError, NoServerError
from airsim_envs.session import Session
from airsim_envs.settings import make_settings
from synth.config.environments import Environment, load_config
from synth.config.layers import Overrides, did_you_mean, override_pairs
from synth.config.render import RenderConfig
from synth.core.errors import SynthError

SizeArgument = str | tuple[int, int] | None


def airsim_settings(
    env: Environment = "airsim-blocks",
    *,
    size: SizeArgument = None,
    overrides: Overrides = None,
    cosys: bool = False,
) -> dict[str, Any]:
    """The settings.json that matches an environment. This is `synth airsim settings`."""
    config = airsim_config(env, size, overrides)
    latitude_deg = fmean(config.climate.latitude_deg)
    return make_settings(
        config.size, fmean(config.fov_deg), config.airsim.port, latitude_deg, cosys
    )


def airsim_config(env: Environment, size: SizeArgument, overrides: Overrides) -> RenderConfig:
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
            airsim.for_classes(config.classes),
            attempts=airsim.attempts,
            reconnect_s=airsim.reconnect_s,
            settle_s=airsim.settle_s,
            max_unknown_fraction=airsim.max_unknown_fraction,
        ) as session,
    ):
        yield session
