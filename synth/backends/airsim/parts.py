"""Which part of a vehicle, a person or a building each pixel shows.

A mask gives a whole actor one id, but its glass, tyres, engine, skin and clothes differ by many
kelvin. They are told apart here by where a pixel lies on the body, how it faces and how dark it is.
All arguments have one row for each pixel. Places and normals are in the body's axes: forward, left
and up from the middle of its underside.
"""

from typing import NamedTuple

import numpy as np

from synth.backends.airsim.bodies import means_by

VEHICLE_MATERIAL, BUILDING_MATERIAL = "car_body", "wall"
CLOTHES = ("shirt", "coat")
_GLASS_ALBEDO = 0.09  # glass is darker than this, but so is black paint
_CAB_M = 2.2


class PartMap(NamedTuple):
    materials: tuple[str, ...]
    part: np.ndarray  # into `materials`
    heat: np.ndarray  # the share of the engine's or the body's heat that reaches the pixel


def _first_of(rules: list[tuple[str, np.ndarray]], otherwise: str, heat: np.ndarray) -> PartMap:
    part = np.select([where for _, where in rules], range(len(rules)), len(rules))
    return PartMap((*(name for name, _ in rules), otherwise), part, heat)


def vehicle_parts(
    body: np.ndarray,
    local_m: np.ndarray,
    normals: np.ndarray,
    albedo: np.ndarray,
    size_m: np.ndarray,
    is_truck: np.ndarray,
    lining: np.ndarray,
) -> PartMap:
    """`lining`, from 0 to 1, is how well the middle of the bonnet keeps the engine's heat in."""
    (x_m, y_m, z_m), (length_m, width_m, height_m) = local_m.T, size_m.T
    from_nose_m, out = length_m / 2 - x_m, np.abs(y_m) / (width_m / 2)
    is_tall = height_m > 1.95
    belt_m = np.where(is_tall, 0.55 * height_m, 0.66 * height_m).clip(max=1.55)
    bonnet_m = np.where(is_tall, 0.7, 0.27 * length_m)
    is_level, is_high = normals[:, 2] > 0.95, z_m > belt_m
    is_roof = is_level & (z_m > height_m - 0.2)

    # Paint is what the level panels mostly show.
    count, log_albedo = body.max(initial=0) + 1, np.log(albedo)
    is_panel = is_level | ((z_m < belt_m) & (normals[:, 2] > 0.8))
    paint = means_by(body, log_albedo * is_panel, count) / (means_by(body, is_panel, count) + 1e-9)
    is_dark = (log_albedo < paint[body] - 0.8) & (albedo < 2 * _GLASS_ALBEDO)
    # A slope above the doors is glass unless it shows the paint, which black paint cannot do.
    is_screen = ~is_level & (z_m < height_m - 0.08) & (from_nose_m > 0.8 * bonnet_m)
    is_black = np.exp(paint[body]) < _GLASS_ALBEDO
    is_painted = ~is_black & (log_albedo > paint[body] - 0.25) & (albedo > 2 * _GLASS_ALBEDO)
    is_glass = is_high & (is_dark | (is_screen & ~is_painted))

    wheel_m = np.where(is_tall, 0.45, 0.34)
    is_tyre = (np.hypot(np.abs(x_m) - 0.3 * length_m, z_m - wheel_m) < 1.1 * wheel_m) & (out > 0.7)
    is_tyre &= is_dark | is_black | (z_m < 1.5 * wheel_m)
    is_load = is_truck & (from_nose_m > _CAB_M)
    is_front = from_nose_m < bonnet_m * 1.1

    # An engine's heat leaks at the grille, the seams and the sills more than through the bonnet.
    along = from_nose_m / bonnet_m
    lined = (1 - out**2).clip(0) * ((along > 0.25) & (along < 0.88))
    heat = (1.5 - along).clip(0, 1) * (1 - lining * lined) * 0.75 + 0.45 * (z_m < 0.3)
    rules = [
        ("tyre", is_tyre),
        ("cargo_box", is_load & (z_m > 0.95)),
        ("car_glass", is_glass & ~is_roof),
        ("sunroof", is_glass),
        ("car_trim", (z_m < 0.36) | is_load | (is_dark & ~is_high)),
        ("car_roof", is_roof),
        ("car_bonnet", (is_front | ~is_high | is_level) & (normals[:, 2] > 0.8)),
        ("car_frame", is_high & ~is_front),
    ]
    return _first_of(rules, VEHICLE_MATERIAL, np.where(is_tyre, 1.0, heat))


def person_parts(
    local_m: np.ndarray,
    normals: np.ndarray,
    colours: np.ndarray,
    top_m: np.ndarray,
    off_head_m: np.ndarray,
    wears_coat: np.ndarray,
) -> PartMap:
    """`colours` are linear RGB. `off_head_m` is the distance from `head_centres`."""
    _, y_m, z_m = local_m.T
    is_upright = top_m > 0.6
    is_head = off_head_m < 0.17
    red, green, blue = colours.T
    # Skin of any tone is this much redder than green, and greener than blue.
    is_skin = (
        (red > 1.3 * green) & (red < 2.8 * green) & (green > 1.15 * blue) & (green < 2.6 * blue)
    )
    is_face = (normals[:, 2] < 0.6) & (normals[:, 0] > 0.3)
    is_low = np.where(is_upright, z_m < top_m - 0.82, off_head_m > 0.75)
    rules = [
        ("skin", is_head & is_face),
        ("hair", is_head),
        # A tan shirt is not skin: only limbs are ever bare.
        ("bare_limb", is_skin & ~wears_coat & (is_low | (np.abs(y_m) > 0.2))),
        ("shoes", is_upright & (z_m < 0.1)),
        ("trousers", is_low),
        ("sleeve", wears_coat & (np.abs(y_m) > 0.22)),
        ("coat", wears_coat),
    ]
    return _first_of(rules, "shirt", np.ones(len(z_m)))


def head_centres(body: np.ndarray, local_m: np.ndarray, top_m: np.ndarray) -> np.ndarray:
    """(bodies, 3): just under the highest points, or at the back of someone who lies down."""
    count = len(top_m)
    lies = top_m <= 0.6
    reach_m = np.where(lies[body], -local_m[:, 0], local_m[:, 2])
    furthest_m = np.full(count, -np.inf)
    np.maximum.at(furthest_m, body, reach_m)
    crown = reach_m > furthest_m[body] - 0.1
    centres_m = np.column_stack([means_by(body[crown], axis, count) for axis in local_m[crown].T])
    return centres_m + np.where(lies[:, None], (0.07, 0, 0), (0, 0, -0.07))


def building_parts(up: np.ndarray, height_m: np.ndarray, darkness: np.ndarray) -> PartMap:
    """`up` is the normal's z. `darkness` is the log of the walls' usual albedo over the pixel's."""
    is_raised = height_m > 2
    rules = [
        ("flat_roof", is_raised & (up > 0.97)),
        ("roof_tile", is_raised & (up > 0.4)),
        ("window", (up <= 0.4) & (darkness > 0.9)),
    ]
    return _first_of(rules, BUILDING_MATERIAL, np.ones(len(up)))
