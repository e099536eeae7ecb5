"""From a segmentation image's colours to numbers, whether or not its edges are blended."""

from collections.abc import Mapping

import numpy as np

from airsim_envs.errors import BadFrameError

UNKNOWN = -1
_MOST_BLENDED = 0.5  # of a mask; beyond this it is some other picture
_WIDEST_EDGE_PX = 3
_SAME_SURFACE = 0.002  # a share of the depth that counts as much as one whole colour channel
_AROUND = np.array([(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)])


def pack(mask_rgb: np.ndarray) -> np.ndarray:
    """Each pixel as 0xRRGGBB."""
    colours = mask_rgb[..., 0].astype(np.int32)
    for channel in (1, 2):
        colours <<= 8
        colours |= mask_rgb[..., channel]
    return colours


def look_up(mask_rgb: np.ndarray, value_of_colour: Mapping[int, int]) -> np.ndarray:
    """The value of each pixel's colour, or UNKNOWN."""
    colours = pack(mask_rgb).ravel()
    # A mask is long runs of one colour, so only the first pixel of each is looked up.
    starts = np.append(0, np.flatnonzero(colours[1:] != colours[:-1]) + 1)
    shown, of_run = np.unique(colours[starts], return_inverse=True)
    values = np.array([value_of_colour.get(colour, UNKNOWN) for colour in shown.tolist()], np.int32)
    return values[of_run].repeat(np.diff(starts, append=colours.size)).reshape(mask_rgb.shape[:2])


def read_mask(
    mask_rgb: np.ndarray,
    value_of_colour: Mapping[int, int],
    is_sky: np.ndarray,
    max_unknown_fraction: float,
) -> np.ndarray:
    """Values, with 0 for the sky and UNKNOWN on blended edges. A wrong palette is a bad frame.

    Blends are thin lines. A wrong palette gives flat patches of a colour that no id has.
    """
    values = look_up(mask_rgb, value_of_colour)
    values[is_sky] = 0
    if not (unknown := values == UNKNOWN).any():
        return values
    colours = pack(mask_rgb)
    rows, columns = np.nonzero(unknown)
    in_patch = (colours[_neighbours(rows, columns, values.shape)] == colours[unknown]).all(0)
    if unknown.mean() > _MOST_BLENDED:
        in_patch[:] = True
    if in_patch.sum() > max_unknown_fraction * unknown.size:
        colour = tuple(mask_rgb[unknown][in_patch][0].tolist())
        raise BadFrameError(
            f"{in_patch.sum()} mask pixels have a colour that no id has, such as {colour}"
        )
    if not in_patch.all():
        values[_chance_matches(mask_rgb, colours, unknown)] = UNKNOWN
        values[is_sky] = 0
    return values


def _neighbours(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """An index of shape (8, pixels). Entries i and 7 - i lie on opposite sides."""
    return (
        (rows + _AROUND[:, :1]).clip(0, shape[0] - 1),
        (columns + _AROUND[:, 1:]).clip(0, shape[1] - 1),
    )


def _chance_matches(
    mask_rgb: np.ndarray, colours: np.ndarray, unknown: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Blends that happen to be some other id's colour, and would stretch that actor's box.

    They are colours that fill no square of four pixels, and lie between two neighbours' colours.
    """
    corner = colours[:-1, :-1]
    square = (
        (corner == colours[1:, :-1]) & (corner == colours[:-1, 1:]) & (corner == colours[1:, 1:])
    )
    solid = np.pad(square, 1)
    solid = solid[:-1, :-1] | solid[1:, :-1] | solid[:-1, 1:] | solid[1:, 1:]
    rows, columns = np.nonzero(~solid & ~unknown)
    around = _neighbours(rows, columns, colours.shape)
    steps = mask_rgb[around].astype(np.int32) - mask_rgb[rows, columns]
    differs = steps.any(-1)
    between = (steps[:, None] * steps <= 0).all(-1) & differs[:, None] & differs
    blended = between.any((0, 1))
    return rows[blended], columns[blended]


def fill_edges(values: np.ndarray, mask_rgb: np.ndarray, depth_m: np.ndarray) -> None:
    """Give each UNKNOWN pixel the value of the neighbour nearest in depth and colour, or else 0."""
    for _ in range(_WIDEST_EDGE_PX):
        if not (unknown := values == UNKNOWN).any():
            return
        here = rows, columns = np.nonzero(unknown)
        around = _neighbours(rows, columns, values.shape)
        cost = np.abs(mask_rgb[around].astype(np.float32) - mask_rgb[here]).sum(-1) / 255
        cost += np.abs(depth_m[here] / depth_m[around] - 1) / _SAME_SURFACE
        offered = values[around]
        nearest = np.where(offered == UNKNOWN, np.inf, cost).argmin(0)
        values[here] = np.take_along_axis(offered, nearest[None], 0)[0]
    values[values == UNKNOWN] = 0
