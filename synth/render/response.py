"""Runs the heat balance for a scene's surfaces, leaving each pixel only a weighted sum."""

import numpy as np

from synth.physics import heat
from synth.physics.radiance import STEFAN_BOLTZMANN
from synth.physics.sky import broadband_emissivity
from synth.physics.sun import irradiance_w_m2, sun_direction
from synth.world.climate import Conditions
from synth.world.surfaces import Surfaces

SKIN_K, ROOM_K = 306.5, 294.0
_RECENT_STEPS = 1  # the sun of these steps casts today's sharp shadows
_PAST_SUNS = 4
WET_CONTRAST = 0.35  # what is left of a difference between two surfaces in the rain
RESPONSE = np.dtype(
    [
        ("base_k", "f4"),  # with no sun and no view of the sky
        ("sky_k", "f4"),  # added by a full view of the sky
        ("sun_k", "f4"),  # added by facing the sun now
        ("past_sun_k", "f4", 3),  # dot the normal: added by the earlier sun
        ("inner_k", "f4"),  # added by a body or an engine, where the mesh's heat is 1
        ("texture_k", "f4"),
    ]
)


def _sun_history(conditions: Conditions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Directions, beam and diffuse irradiance, going back through the day."""
    hours = heat.hours_before(conditions.solar_hour)
    suns = sun_direction(conditions.latitude_deg, conditions.day_of_year, hours)
    return suns, *irradiance_w_m2(suns[:, 2], conditions.cloud_cover)


def past_suns(conditions: Conditions) -> np.ndarray:
    """A few directions that stand for the sun that still warms paved ground."""
    suns, beam, _ = (values[_RECENT_STEPS:] for values in _sun_history(conditions))
    kept = heat.impulse_response(18.0, 1500.0, 0.0)[_RECENT_STEPS:] * beam * suns[:, 2]
    if kept.sum() < 0.05:
        return suns[:0]
    shares = (np.arange(_PAST_SUNS) + 0.5) / _PAST_SUNS
    return suns[np.searchsorted(kept.cumsum(), shares * kept.sum())]


def thermal_response(conditions: Conditions, surfaces: Surfaces) -> np.ndarray:
    """One RESPONSE for each surface."""
    rows, substrates, air_k = surfaces.rows, surfaces.substrates, conditions.mean_air_k
    # Evaporation ties a wet surface to the air.
    ventilation = substrates["ventilation"] * (2.5 if conditions.wet else 1)
    loss = heat.convection_w_m2k(conditions.wind_m_s) * ventilation + heat.radiation_w_m2k(
        air_k, 0.93
    )
    memory = heat.impulse_response(loss, substrates["inertia"], substrates["sheet_j_m2k"])
    steady = memory.sum(1)
    hours = heat.hours_before(conditions.solar_hour)
    from_air_k = loss * (memory * heat.air_temperature_k(0, conditions.air_swing_k, hours)).sum(1)
    conductance = heat.deep_conductance_w_m2k(substrates["inertia"])
    from_below_k = steady * conductance * (conditions.deep_ground_k - air_k)
    sky_emissivity = broadband_emissivity(air_k, conditions.vapour_hpa, conditions.cloud_cover)
    sky_deficit_w_m2 = STEFAN_BOLTZMANN * air_k**4 * (1 - sky_emissivity)
    suns, beam, diffuse = _sun_history(conditions)
    heating = memory * beam

    of = rows["substrate"]
    # Half of the sun's power is infrared, where dark and light paints differ less than they look.
    absorbed = (0.9 - 0.65 * np.minimum(rows["colour"].mean(1), 1)) * (1 - rows["evaporation"])
    evenness = WET_CONTRAST if conditions.wet else 1
    passive_k = air_k + from_air_k[of] + (from_below_k[of] + rows["offset_k"]) * evenness
    passive_k += rows["indoor_share"] * (ROOM_K - passive_k)
    body_share = rows["body_share"] * (0.75 if conditions.wet else 1)
    passive = (1 - body_share) * (1 - rows["indoor_share"]) * (1 - rows["airflow"])
    response = np.zeros(len(rows), RESPONSE)
    response["base_k"] = passive_k
    response["inner_k"] = body_share * (SKIN_K - passive_k) + rows["engine_k"]
    response["sky_k"] = passive * (
        absorbed * (memory * diffuse).sum(1)[of]
        - rows["emissivity"] * sky_deficit_w_m2 * steady[of]
    )
    response["sun_k"] = passive * absorbed * heating[:, :_RECENT_STEPS].sum(1)[of]
    past = heating[:, _RECENT_STEPS:] @ suns[_RECENT_STEPS:]
    response["past_sun_k"] = (passive * absorbed)[:, None] * past[of]
    # Uneven materials show more the harder they are driven.
    driven_k = response["sun_k"] + response["past_sun_k"][:, 2] + np.abs(response["sky_k"])
    response["texture_k"] = rows["texture_k"] * (0.35 + 0.05 * driven_k) * evenness
    return response
