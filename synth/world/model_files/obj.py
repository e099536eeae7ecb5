"""Wavefront OBJ and MTL.

trimesh's reader is not used: it joins the names of objects, groups and materials into one, counts
negative indices from the file's end, and passes over every vertex once for each group.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from synth.world.model_files.piece import (
    WITHOUT_COLOURS,
    ModelFolder,
    Piece,
    decode_texture,
    read_limited,
    refuse_past_limits,
)
from synth.world.surfaces import linear_colour

_MAP_OPTIONS = re.compile(r"(?:-\w+(?:\s+(?:on|off|[-+.\d]+)(?=\s))+\s+)*")
_WIDTHS = {"v": 6, "vt": 2, "vn": 3}  # a vertex may carry a colour
_ABSENT = -1
Names = tuple[str, str, str]  # material, group, object


def read_obj(path: Path, colours: bool) -> list[Piece]:
    tables, groups, libraries = _parse(read_limited(path))
    folder = ModelFolder(path)
    materials: dict[str, dict[str, str]] = {}
    for library in libraries if colours else ():
        materials |= _materials(folder.read(library, WITHOUT_COLOURS))

    @cache
    def texture(reference: str) -> np.ndarray:
        name = _MAP_OPTIONS.sub("", reference, count=1).strip('"')
        return decode_texture(folder.read(name, WITHOUT_COLOURS), name)

    full_scale = 255 if (tables["v"][:, 3:] > 1.5).any() else 1
    pieces = []
    for names, rows in groups.items():
        vertices, material = tables["v"][rows[..., 0]], materials.get(names[0], {})
        if re.fullmatch(r"0+\.?0*", material.get("d", "1")):  # invisible
            continue
        fields: dict[str, Any] = {}
        if (rows[..., 2] != _ABSENT).all():
            fields["normals"] = tables["vn"][rows[..., 2]]
        if "map_kd" in material and (rows[..., 1] != _ABSENT).all():
            fields["texture"] = texture(material["map_kd"])
            fields["uv"] = tables["vt"][rows[..., 1]] * [1, -1] + [0, 1]
            fields["min_opacity"] = 0.5 if "map_d" in material else 0
        elif colours and np.isfinite(vertices).all():
            fields["tint"] = linear_colour((vertices[..., 3:] / full_scale).clip(0, 1))
        elif "kd" in material:
            srgb = np.array(material["kd"].split()[:3], float).clip(0, 1)
            fields["tint"] = np.broadcast_to(linear_colour(srgb), rows.shape)
        pieces.append(Piece(tuple(filter(None, names)), vertices[..., :3], **fields))
    return pieces


def _statements(content: bytes) -> Iterator[tuple[str, str]]:
    text = content.decode("utf-8-sig", errors="replace")
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        keyword, *rest = line.split(maxsplit=1) or [""]
        yield keyword.lower(), "".join(rest).strip()


def _parse(content: bytes) -> tuple[dict[str, np.ndarray], dict[Names, np.ndarray], list[str]]:
    """The vertex tables, each set of names' (faces, 3, 3) rows of them, and the MTL files."""
    tables = {keyword: array("d") for keyword in _WIDTHS}
    current = {"usemtl": "", "g": "", "o": ""}
    groups: dict[Any, array[int]] = {}
    libraries, triangles = [], 0
    for keyword, rest in _statements(content):
        words = rest.partition("#")[0].split()
        if keyword in tables:
            width, coloured = _WIDTHS[keyword], keyword == "v" and len(words) >= 6
            values = words[: width if coloured else min(width, 3)]
            tables[keyword].extend([*map(float, values), *[np.nan] * (width - len(values))])
        elif keyword == "f" and len(words) > 2:
            first, *others = (_corner(word, tables) for word in words)
            rows = groups.setdefault(tuple(current.values()), array("q"))
            for second, third in pairwise(others):
                rows.extend(first + second + third)
            triangles += len(words) - 2
            refuse_past_limits(triangles, len(groups))
        elif keyword in current:
            current[keyword] = rest
        elif keyword == "mtllib":
            libraries += re.split(r"(?<=\.mtl)\s+", rest.replace('"', ""), flags=re.IGNORECASE)
    return (
        {name: np.reshape(tables[name], (-1, width)) for name, width in _WIDTHS.items()},
        {names: np.reshape(rows, (-1, 3, 3)) for names, rows in groups.items()},
        list(dict.fromkeys(libraries)),
    )


def _corner(word: str, tables: dict[str, array[float]]) -> list[int]:
    """Its rows of v, vt and vn. A file counts from 1, or back from the last row so far."""
    rows = [_ABSENT] * 3
    for column, (text, name) in enumerate(zip(word.split("/"), _WIDTHS, strict=False)):
        if text or not column:
            index = int(text)
            rows[column] = index - 1 if index >= 0 else len(tables[name]) // _WIDTHS[name] + index
            if rows[column] < 0:
                raise IndexError(word)
    return rows


def _materials(content: bytes) -> dict[str, dict[str, str]]:
    materials: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for keyword, rest in _statements(content):
        if keyword == "newmtl":
            current = materials.setdefault(rest, {})
        else:
            current[keyword] = rest
    return materials
