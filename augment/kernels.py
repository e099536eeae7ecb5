"""The per-pixel loops. Each reads its input once and writes the final type.

Import this where a kernel is called: Numba takes a second to load, and restoration needs none.
"""

import numpy as np
from numba import njit

_compiled = njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"})
_CHUNK = 2048  # values that stay in the first-level cache between two loops


@_compiled
def add_noise(
    values: np.ndarray,
    codes: np.ndarray,
    quantiles: np.ndarray,
    sigma_at_zero: np.float32,
    sigma_per_value: np.float32,
    store: np.ndarray,
) -> np.ndarray:
    """Add `quantiles[code]`, times a sigma that is linear in the value, to a flat array."""
    out = np.empty_like(values)
    floor, ceiling, rounding = store
    noise = np.empty(_CHUNK, np.float32)
    for start in range(0, len(values), _CHUNK):
        source, target = values[start : start + _CHUNK], out[start : start + _CHUNK]
        chunk_codes = codes[start : start + _CHUNK]
        for i in range(len(source)):
            noise[i] = quantiles[chunk_codes[i]]
        for i in range(len(source)):
            value = np.float32(source[i])
            value += noise[i] * (sigma_at_zero + sigma_per_value * value)
            target[i] = min(max(value, floor), ceiling) + rounding
    return out


@_compiled
def scale_about(
    rows: np.ndarray, gain: np.ndarray, pivot: np.float32, store: np.ndarray
) -> np.ndarray:
    """Scale each value's distance from `pivot`. `rows` is (H, W * channels), `gain` is (H, W)."""
    out = np.empty_like(rows)
    floor, ceiling, rounding = store
    width = gain.shape[1]
    channels = rows.shape[1] // width
    spread = np.empty(rows.shape[1], np.float32)
    for y in range(len(rows)):
        source, target, row_gain = rows[y], out[y], gain[y]
        if channels == 3:  # a constant stride lets the compiler vectorise the common case
            for x in range(width):
                spread[3 * x] = spread[3 * x + 1] = spread[3 * x + 2] = row_gain[x]
        elif channels == 4:
            for x in range(4 * width):
                spread[x] = row_gain[x >> 2]
        factors = row_gain if channels == 1 else spread
        for i in range(len(source)):
            value = pivot + (np.float32(source[i]) - pivot) * factors[i]
            target[i] = min(max(value, floor), ceiling) + rounding
    return out


@_compiled
def average_taps(
    padded: np.ndarray,
    tap_rows: np.ndarray,
    tap_columns: np.ndarray,
    weights: np.ndarray,
    rounding: np.float32,
    out: np.ndarray,
) -> None:
    """Weighted mean of shifted copies of `padded`, summed in the type of `weights`."""
    width = out.shape[1]
    total = np.empty(width, weights.dtype)
    share = np.float32(1 / weights.sum())
    for y in range(len(out)):
        total[:] = 0
        # Four taps a pass, because storing the sum costs more than adding to it.
        for tap in range(0, len(weights) - 3, 4):
            a = padded[y + tap_rows[tap], tap_columns[tap] :]
            b = padded[y + tap_rows[tap + 1], tap_columns[tap + 1] :]
            c = padded[y + tap_rows[tap + 2], tap_columns[tap + 2] :]
            d = padded[y + tap_rows[tap + 3], tap_columns[tap + 3] :]
            of_a, of_b, of_c, of_d = weights[tap : tap + 4]
            for i in range(width):
                total[i] += of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]
        for tap in range(len(weights) // 4 * 4, len(weights)):
            source, weight = padded[y + tap_rows[tap], tap_columns[tap] :], weights[tap]
            for i in range(width):
                total[i] += weight * source[i]
        target = out[y]
        for i in range(width):
            target[i] = np.float32(total[i]) * share + rounding
