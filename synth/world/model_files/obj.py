"""Wavefront OBJ. trimesh reads the geometry; names and materials are read here."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.obj import load_obj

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
Names = tuple[str, str, str]  # material, group, object


def read_obj(path: Path, colours: bool) -> list[Piece]:
    geometry_text, groups, libraries = _regroup(read_limited(path))
    if not groups:
        return []
    folder = ModelFolder(path)
    materials: dict[str, dict[str, str]] = {}
    for library in libraries if colours else ():
        materials |= _materials(folder.read(library, WITHOUT_COLOURS))

    @cache
    def texture(reference: str) -> np.ndarray:
        name = _MAP_OPTIONS.sub("", reference, count=1).strip('"')
        return decode_texture(folder.read(name, WITHOUT_COLOURS), name)

    loaded = load_obj(io.StringIO(geometry_text), skip_materials=True, split_objects=True)
    pieces = []
    for number, names in enumerate(groups):
        mesh, material = loaded["geometry"][str(number)], materials.get(names[0], {})
        faces, uv = mesh["faces"], getattr(mesh["visual"], "uv", None)
        fields: dict[str, Any] = {}
        if "vertex_normals" in mesh:
            fields["normals"] = mesh["vertex_normals"][faces]
        if "map_kd" in material and uv is not None:
            fields["texture"] = texture(material["map_kd"])
            fields["uv"] = (uv[:, :2] * [1, -1] + [0, 1])[faces]
            fields["min_opacity"] = 0.5 if "map_d" in material else 0
        elif colours and "vertex_colors" in mesh:
            srgb = mesh["vertex_colors"][:, :3]
            fields["tint"] = linear_colour(srgb / (255 if srgb.max() > 1 else 1))[faces]
        elif "kd" in material:
            srgb = np.array(material["kd"].split()[:3], float).clip(0, 1)
            fields["tint"] = np.broadcast_to(linear_colour(srgb), (*faces.shape, 3))
        pieces.append(Piece(tuple(filter(None, names)), mesh["vertices"][faces], **fields))
    return pieces


def _statements(content: bytes) -> Iterator[tuple[str, str]]:
    text = content.decode("utf-8-sig", errors="replace")
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        keyword, *rest = line.split(maxsplit=1) or [""]
        yield keyword.lower(), "".join(rest).strip()


def _regroup(content: bytes) -> tuple[str, list[Names], list[str]]:
    """Tidy text with one numbered object for each set of names, those names, and the MTL files."""
    vertices: dict[str, list[str]] = {"v": [], "vt": [], "vn": []}
    current = {"usemtl": "", "g": "", "o": ""}
    faces: dict[Any, list[str]] = {}
    libraries, triangles = [], 0
    for keyword, rest in _statements(content):
        if keyword in vertices:
            vertices[keyword].append(" ".join([keyword, *rest.partition("#")[0].split()]))
        elif keyword == "f":
            corners = rest.partition("#")[0].split()
            if "-" in rest:  # counted back from the last vertex so far
                corners = [_absolute(corner, vertices) for corner in corners]
            own = faces.setdefault(tuple(current.values()), [])
            own += [f"f {corners[0]} {b} {c}" for b, c in pairwise(corners[1:])]
            triangles += len(corners) - 2
            refuse_past_limits(triangles, len(faces))
        elif keyword in current:
            current[keyword] = rest
        elif keyword == "mtllib":
            libraries += re.split(r"(?<=\.mtl)\s+", rest.replace('"', ""), flags=re.IGNORECASE)
    faces = {names: own for names, own in faces.items() if own}
    lines = [line for own in vertices.values() for line in own]
    for number, own in enumerate(faces.values()):
        lines += [f"o {number}", *own]
    return "\n".join(lines), list(faces), list(dict.fromkeys(libraries))


def _absolute(corner: str, vertices: dict[str, list[str]]) -> str:
    return "/".join(
        str(len(so_far) + 1 + int(index)) if index.startswith("-") else index
        for index, so_far in zip(corner.split("/"), vertices.values(), strict=False)
    )


def _materials(content: bytes) -> dict[str, dict[str, str]]:
    materials: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for keyword, rest in _statements(content):
        if keyword == "newmtl":
            current = materials.setdefault(rest, {})
        else:
            current[keyword] = rest
    return materials
