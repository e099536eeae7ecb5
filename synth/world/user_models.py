"""A user's glTF, GLB or OBJ file as one of our meshes. docs/models.md describes the keys."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

import numpy as np

from synth.config.world import UserModel
from synth.core.errors import SynthError
from synth.world.mesh import Mesh, MeshPart, Texture
from synth.world.model_files import gltf, obj
from synth.world.model_files.faces import (
    ALIKE,
    area_vectors,
    coloured_faces,
    palette,
    perceived,
    simplified,
)
from synth.world.model_files.pictures import drawn_textures
from synth.world.model_files.piece import Piece
from synth.world.solids import MeshBuilder
from synth.world.surfaces import linear_colour
from synth.world.vectors import rotation

# Rows are our forward, left and up. glTF faces +z; Blender, whose up is z, faces -y.
_AXES = {
    "x": [[0, 0, 1], [0, -1, 0], [1, 0, 0]],
    "y": [[0, 0, 1], [1, 0, 0], [0, 1, 0]],
    "z": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
}
_BODY_OF_LABEL = {
    "person": "coat",
    "bird": "plumage",
    "drone": "drone_shell",
    "animal": "fur",
    "boat": "boat_hull",
} | dict.fromkeys(("car", "van", "truck", "bus"), "car_body")
_BODY_OF_PLACE = {
    "road": "car_body",
    "air": "drone_shell",
    "ground": "painted_metal",
    "water": "boat_hull",
}
# What a word in a part's name means, given what the body is made of.
_WORDS = {
    "car_body": {"wheel|tyre|tire": "tyre", "glass|window|windscreen|windshield": "car_glass"},
    "coat": {"skin|head|face|hand": "skin", "hair": "hair", "trouser|pant|leg": "trousers"},
    "plumage": {"wing": "wing"},
    "drone_shell": {
        "motor": "drone_motor",
        "battery": "drone_battery",
        "prop|propeller|rotor|blade": "propeller",
    },
    "painted_metal": {"wheel|tyre|tire": "tyre", "glass|window": "window"},
}
_MOST_TEXTURES = 48  # of 3 MB each
_DRAUGHT, _MOST_SUBMERGED = 0.05, 0.3  # of a floating model's length, and of its height
_THINNEST = 0.01  # of its length
_HEX_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, AssertionError, ArithmeticError)


def read_user_models(models: Sequence[UserModel]) -> list[Mesh]:
    """They share the memory that textures may take."""
    return [read_user_model(model, _MOST_TEXTURES // len(models)) for model in models]


def read_user_model(model: UserModel, most_textures: int = _MOST_TEXTURES) -> Mesh:
    """The model 1 m along its longest side, facing x, and on z = 0 or, in the air, centred."""
    edited = model.path.stat().st_mtime_ns if model.path.is_file() else None
    return _load(model.model_dump_json(), most_textures, edited)


@lru_cache(maxsize=512)
def _load(entry: str, most_textures: int, _edited: int | None) -> Mesh:
    model = UserModel.model_validate_json(entry)
    try:
        return _mesh(_posed(_read(model), model), model, most_textures)
    except SynthError as error:
        raise SynthError(f"Cannot use the model {model.path}: {error}") from error


def _read(model: UserModel) -> list[Piece]:
    readers = {".gltf": gltf.read_gltf, ".glb": gltf.read_gltf, ".obj": obj.read_obj}
    suffix = model.path.suffix.lower()
    if suffix not in readers:
        raise SynthError("it is not a .gltf, .glb or .obj file. Export it as one.")
    try:
        pieces = readers[suffix](model.path, model.own_colours)
    except (*_DAMAGE, struct.error, RecursionError, MemoryError, StopIteration) as error:
        raise SynthError(f"it is cut short, damaged or not a {suffix} file.") from error
    if not all(np.isfinite(piece.points).all() for piece in pieces):
        raise SynthError("some of its coordinates are not numbers.")
    pieces = [piece for piece in pieces if area_vectors(piece.points).any()]
    if not pieces:
        raise SynthError("it holds no triangles that can be seen.")
    return pieces


def _posed(pieces: Sequence[Piece], model: UserModel) -> list[Piece]:
    def bounds(turn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = turn @ np.concatenate([piece.points.reshape(-1, 3) for piece in pieces]).T
        return points.min(1), points.max(1)

    turn, heading_deg = np.array(_AXES[model.up], float), model.heading_deg
    low, high = bounds(turn)
    if heading_deg is None:  # a vehicle or a boat travels along its length
        heading_deg = -90 * (
            model.place in ("road", "water") and high[1] - low[1] > high[0] - low[0]
        )
    if heading_deg:
        turn = rotation(np.radians(heading_deg)) @ turn
        low, high = bounds(turn)
    origin = (low + high) / 2
    if model.place != "air":  # a flat one is lifted, so that the ground does not hide it
        origin[2] = min(low[2], high[2] - _THINNEST * (high - low).max())
    if model.place == "water":
        height = high[2] - low[2]
        usual = min(_DRAUGHT * (high - low).max(), _MOST_SUBMERGED * height)
        origin[2] += usual if model.submerged is None else model.submerged * height
    return [
        replace(
            piece,
            points=(piece.points @ turn.T - origin) / (high - low).max(),
            normals=None if piece.normals is None else piece.normals @ turn.T,
        )
        for piece in pieces
    ]


def _mesh(pieces: Sequence[Piece], model: UserModel, most_textures: int) -> Mesh:
    _refuse_unknown_names(pieces, model)
    # A name that every piece has, such as "prop_drone", says nothing about its parts.
    whole = set.intersection(*(set(piece.names) for piece in pieces))
    finishes: dict[tuple[str, Texture | None], int] = {}
    spare = model.max_triangles - sum(len(piece.points) for piece in pieces)
    areas = np.array([np.linalg.norm(area_vectors(piece.points), axis=1).sum() for piece in pieces])
    height, coloured = max(piece.points[..., 2].max() for piece in pieces), []
    textures = drawn_textures(pieces, areas, most_textures)
    for piece, texture, share in zip(pieces, textures, areas / areas.sum(), strict=True):
        most_faces = len(piece.points) + int(max(spare, 0) * share)
        faces = coloured_faces(piece, most_faces, model.place == "water")
        for name, rows in _materials(faces, piece.names, whole, model, height):
            faces["finish"][rows] = finishes.setdefault((name, texture), len(finishes))
        coloured.append(faces)
    faces = np.concatenate(coloured)
    for key in filter(_HEX_COLOUR.fullmatch, model.materials):
        if not _has_colour(faces, key).any():
            raise SynthError(f"`materials` names the colour {key}, which no part of it has.")
    faces = simplified(faces, model.max_triangles)
    if not len(faces):
        raise SynthError(
            "nothing of it is left: it is transparent or under water, or "
            "`max_triangles` is too low."
        )
    builder = MeshBuilder()
    for (name, texture), number in finishes.items():
        own = faces[faces["finish"] == number]
        plain = np.isnan(own["colour"][:, 0])
        groups = [(MeshPart(name), own[plain])]
        if not plain.all():
            colours, nearest = palette(own[~plain])
            for row, colour in enumerate(colours.tolist()):
                groups.append((MeshPart(name, tuple(colour), texture), own[~plain][nearest == row]))
        for part, group in groups:
            if len(group):  # two-sided, as few files can be trusted to wind their faces one way
                uv = group["uv"] if texture else None
                builder.triangles(group["points"], part, group["normals"], two_sided=True, uv=uv)
    return builder.build()


def _materials(
    faces: np.ndarray, names: Sequence[str], whole: set[str], model: UserModel, height: float
) -> list[tuple[str, np.ndarray]]:
    """Our materials with the faces that take each. A later entry wins."""
    every = np.ones(len(faces), bool)
    body = model.material or _BODY_OF_LABEL.get(model.label or "", _BODY_OF_PLACE[model.place])
    chosen = [(body, every)]
    if body == "car_body" and not model.material:
        normal_z, centre = abs(faces["normals"][..., 2].mean(1)), faces["points"].mean(1)
        on_top = (normal_z > 0.8) & (centre[:, 2] > 0.35 * height)
        chosen.append(("car_bonnet", on_top & (centre[:, 0] > 0.22)))
        chosen.append(("car_roof", on_top & (centre[:, 2] > 0.8 * height)))
    for name in (name for name in reversed(names) if name not in whole):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z]+", " ", name).lower()
        for pattern, ours in _WORDS.get(body, {}).items():
            if re.search(rf"\b({pattern})s?\b", words):
                chosen.append((ours, every))
    for key, ours in reversed(model.materials.items()):
        if _HEX_COLOUR.fullmatch(key):
            chosen.append((ours, _has_colour(faces, key)))
        elif _names_one_of(key, names):
            chosen.append((ours, every))
    return chosen


def _has_colour(faces: np.ndarray, hex_colour: str) -> np.ndarray:
    wanted = linear_colour(np.array(list(bytes.fromhex(hex_colour[1:]))) / 255)
    return np.linalg.norm(perceived(faces["colour"]) - perceived(wanted), axis=1) < ALIKE


def _names_one_of(key: str, names: Sequence[str]) -> bool:
    key = key.casefold()
    return any(name == key or fnmatchcase(name, key) for name in map(str.casefold, names))


def _refuse_unknown_names(pieces: Sequence[Piece], model: UserModel) -> None:
    names = sorted({name for piece in pieces for name in piece.names})
    for key in model.materials:
        if not _HEX_COLOUR.fullmatch(key) and not _names_one_of(key, names):
            listed = ", ".join(names[:40]) + ", ..." * (len(names) > 40)
            raise SynthError(
                f"`materials` names '{key}', which is none of its materials or nodes. "
                + (f"It has: {listed}." if names else "It names none.")
            )
