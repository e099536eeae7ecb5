"""How much light and heat radiation survive a path through the air."""

import numpy as np
from numpy.typing import ArrayLike

_REFERENCE_VAPOUR_HPA = 19.0  # mid-latitude summer


def visible_extinction_per_m(visibility_m: float) -> float:
    """Koschmieder's law, for 2 % contrast at the visibility."""
    return 3.912 / visibility_m


def band_transmission(
    distance_m: ArrayLike, vapour_hpa: float, visibility_m: float, droplet_ratio: float
) -> np.ndarray:
    """Transmission from 8 to 14 micrometres.

    The gas term is a power law fitted to MODTRAN's mid-latitude summer from 75 m to 2 km (pyBSM's
    database); its scaling with humidity is an estimate. `droplet_ratio` is long-wave over visible
    extinction: about 0.08 for haze, 0.2 to 1 for fog and 1 for rain.
    """
    distance = np.asarray(distance_m, float)
    gas = 0.0600 * (distance / 75) ** 0.762 * (0.35 + 0.65 * vapour_hpa / _REFERENCE_VAPOUR_HPA)
    return np.exp(-gas - droplet_ratio * visible_extinction_per_m(visibility_m) * distance)
