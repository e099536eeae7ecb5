"""The arrays of a glTF file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from synth.world.model_files.piece import refuse_past_limits

Json = dict[str, Any]
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    def __init__(self, header: Json, buffers: Sequence[bytes]) -> None:
        self._header, self._buffers = header, buffers

    def view(self, number: int) -> memoryview:
        view = self._header["bufferViews"][number]
        start = view.get("byteOffset", 0)
        return memoryview(self._buffers[view["buffer"]])[start : start + view["byteLength"]]

    def count(self, number: int) -> int:
        return self._header["accessors"][number]["count"]

    def read(self, number: int, fractions: bool = False) -> np.ndarray:
        """A row for each element. With `fractions`, integers are shares of their largest value."""
        accessor = self._header["accessors"][number]
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        component = accessor["componentType"]
        refuse_past_limits(count // 3, 0)
        if "bufferView" in accessor:
            values = self._rows(accessor, component, count, width)
        else:
            values = np.zeros((count, width), _COMPONENTS[component])
        if sparse := accessor.get("sparse"):
            indices, values = sparse["indices"], values.copy()
            changed = self._rows(indices, indices["componentType"], sparse["count"], 1)
            values[changed[:, 0]] = self._rows(sparse["values"], component, sparse["count"], width)
        if values.dtype.kind in "iu" and (fractions or accessor.get("normalized")):
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values

    def _rows(self, place: Json, component: int, count: int, width: int) -> np.ndarray:
        dtype, number = np.dtype(_COMPONENTS[component]), place["bufferView"]
        stride = self._header["bufferViews"][number].get("byteStride") or dtype.itemsize * width
        content = self.view(number)[place.get("byteOffset", 0) :]
        if stride < 0 or (count - 1) * stride + dtype.itemsize * width > len(content):
            raise ValueError("an accessor runs past its buffer")
        return np.ndarray((count, width), dtype, content, 0, (stride, dtype.itemsize))
