"""From a segmentation image's colours to numbers, whether or not its edges are blended."""

from collections.abc import Mapping, Sequence

import numpy as np

from airsim_envs.errors import BadFrameError

UNKNOWN = -1
_MOST_BLENDED = 0.5  # of a mask; beyond this it is some other picture
_REACHES_PX = (1, 2, 4)  # a thin limb is all blend, so its colour is found further along it
_ON_THE_LINE = -0.99  # the cosine at a colour, between the two that it is a mix of
_OTHER_SURFACE = 0.02  # a difference in depth, as a share of it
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
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...], reaches_px: Sequence[int] = (1,)
) -> tuple[np.ndarray, np.ndarray]:
    """An index of shape (8 for each reach, pixels)."""
    down, right = np.concatenate([reach_px * _AROUND for reach_px in reaches_px]).T[..., None]
    return (rows + down).clip(0, shape[0] - 1), (columns + right).clip(0, shape[1] - 1)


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
    """Give each UNKNOWN pixel the value nearby that it has most of the colour of, or else 0."""
    if not (unknown := values == UNKNOWN).any():
        return
    here = rows, columns = np.nonzero(unknown)
    around = _neighbours(rows, columns, values.shape, _REACHES_PX)
    offered, pixel = values[around], np.arange(len(rows))
    steps = mask_rgb[around].astype(np.float32) - mask_rgb[here]
    lengths = np.linalg.norm(steps, axis=-1) + 1e-3
    # Depth is not blended, so it settles an even mix.
    apart = np.minimum(np.abs(depth_m[here] / depth_m[around] - 1) / _OTHER_SURFACE, 1)
    cost = np.where(offered == UNKNOWN, np.inf, lengths * (1 + apart / 2))
    further = 1000 * (np.arange(len(cost))[:, None] // len(_AROUND))
    beside = (cost + further).argmin(0), pixel
    # One that is further off counts only if this colour is a mix of it and the one beside.
    is_mixed = (steps * steps[beside]).sum(-1) < _ON_THE_LINE * lengths * lengths[beside]
    is_mixed[beside] = True
    values[here] = offered[np.where(is_mixed, cost, np.inf).argmin(0), pixel].clip(min=0)
