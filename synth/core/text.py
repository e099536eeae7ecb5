"""Plain text for a terminal."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any


def table(rows: Sequence[Sequence[Any]]) -> str:
    """Aligned columns: the first to the left and the others to the right. Rows may end early."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, others, widths[1:])])
        for name, *others in cells
    )
