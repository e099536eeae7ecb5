"""glTF 2, as JSON or as GLB.

trimesh's reader is not used: it drops texture transforms, skins, sparse values and instances, and
could not refuse an oversized scene before building it.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from synth.core.errors import SynthError
from synth.world.model_files.accessors import Accessors, Json
from synth.world.model_files.piece import (
    WITHOUT_COLOURS,
    ModelFolder,
    Piece,
    decode_texture,
    read_limited,
    refuse_past_limits,
)
from synth.world.vectors import unit

MAX_DEPTH = 256
_COMPRESSION = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_INSTANCING = "EXT_mesh_gpu_instancing"
_UNDERSTOOD = {
    *(_INSTANCING, "KHR_mesh_quantization", "KHR_texture_transform", "EXT_texture_webp"),
    *("KHR_materials_pbrSpecularGlossiness", "KHR_materials_unlit"),
}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_INVISIBLE_BELOW = 0.01  # of a blended material. Clearer glass is still opaque to heat


def read_gltf(path: Path, colours: bool) -> list[Piece]:
    return _Reader(path, colours).pieces()


def _unpack(content: bytes) -> tuple[Json, bytes]:
    """The JSON and, of a GLB, the binary chunk."""
    if content[:4] != b"glTF":
        return json.loads(content), b""
    version, _, json_bytes = struct.unpack_from("<3I", content, 4)
    if version != 2:
        return {"asset": {"version": version}}, b""
    return json.loads(content[20 : 20 + json_bytes]), content[28 + json_bytes :]


def _matrices(
    translation: Any = (0, 0, 0), rotation: Any = (0, 0, 0, 1), scale: Any = (1, 1, 1)
) -> np.ndarray:
    """(N, 4, 4), from one value or N of each. A rotation is a quaternion: x, y, z, w."""
    shift, turn, size = (np.atleast_2d(v).astype(float) for v in (translation, rotation, scale))
    turn = unit(turn)
    across = np.cross(np.eye(3), turn[:, None, :3])
    turns = np.eye(3) + 2 * (turn[:, 3, None, None] * across + across @ across)
    matrices = np.tile(np.eye(4), (max(map(len, (shift, turn, size))), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = turns * size[:, None], shift
    return matrices


def _local_matrix(node: Json) -> np.ndarray:
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    return _matrices(**{k: node[k] for k in ("translation", "rotation", "scale") if k in node})[0]


def _copies(node: Json) -> dict[str, int]:
    """The accessors that place the copies of a node's mesh, if it has any."""
    given = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
    return {key.lower(): given[key] for key in ("TRANSLATION", "ROTATION", "SCALE") if key in given}


def _refuse_unknown_extensions(required: list[str], colours: bool) -> None:
    for name in required:
        is_only_looks = "_texture_" in name or "_materials_" in name
        if name in _COMPRESSION:
            raise SynthError(f"it uses {name}. Export it without compression.")
        if name not in _UNDERSTOOD and (colours or not is_only_looks):
            raise SynthError(
                f"it requires the extension {name:.100}, which cannot be read. Export it without "
                f"that{WITHOUT_COLOURS * is_only_looks}."
            )


class _Reader:
    def __init__(self, path: Path, colours: bool) -> None:
        self.header, binary = _unpack(read_limited(path))
        if not str(self.header["asset"]["version"]).startswith("2"):
            raise SynthError("only glTF 2 can be read. Export it again.")
        _refuse_unknown_extensions(self.header.get("extensionsRequired", []), colours)
        self.folder, self.colours = ModelFolder(path), colours
        buffers = self.header.get("buffers", ())
        contents = [self.folder.read(each["uri"]) if "uri" in each else binary for each in buffers]
        self.accessors = Accessors(self.header, contents)
        self.textures: dict[int, np.ndarray] = {}

    def pieces(self) -> list[Piece]:
        placed: list[tuple[Json, Json, np.ndarray, tuple[str, ...]]] = []
        triangles = 0
        nodes = {number: (matrix, names) for number, matrix, names in self._walk()}
        for number, (matrix, names) in nodes.items():
            node = self.header["nodes"][number]
            mesh: Json = self.header["meshes"][node["mesh"]] if "mesh" in node else {}
            copies = max(map(self.accessors.count, _copies(node).values()), default=1)
            for primitive in mesh.get("primitives", ()):
                if primitive.get("mode", _TRIANGLES) >= _TRIANGLES:  # not points or lines
                    triangles += self._triangle_count(primitive) * copies
                    placed.append((node, primitive, matrix, (mesh.get("name", ""), *names)))
                    refuse_past_limits(triangles, len(placed))
        pieces = []
        for node, primitive, matrix, names in placed:
            if "skin" in node:  # it follows its skeleton, not its node. Take the bind pose.
                skin = self.header["skins"][node["skin"]]
                matrix = nodes[skin["joints"][0]][0]
                if (binds := skin.get("inverseBindMatrices")) is not None:
                    matrix = matrix @ self.accessors.read(binds)[0].reshape(4, 4).T
            own = {key: self.accessors.read(number) for key, number in _copies(node).items()}
            pieces.append(self._piece(primitive, matrix @ _matrices(**own), names))
        return pieces

    def _walk(self) -> Iterator[tuple[int, np.ndarray, tuple[str, ...]]]:
        """Each node of the scene, its matrix, and its name followed by those above it."""
        nodes = self.header.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", ())}
        every_root = {"nodes": sorted(set(range(len(nodes))) - children)}
        scene = (self.header.get("scenes") or [every_root])[self.header.get("scene", 0)]
        waiting: list[Any] = [(root, np.eye(4), ()) for root in scene.get("nodes", ())]
        seen = set()
        while waiting:
            number, above, names = waiting.pop()
            if number in seen or len(names) >= MAX_DEPTH:
                raise SynthError(f"its nodes form a loop, or nest more than {MAX_DEPTH} deep.")
            seen.add(number)
            node = nodes[number]
            matrix, names = above @ _local_matrix(node), (node.get("name", ""), *names)
            yield number, matrix, names
            waiting += [(child, matrix, names) for child in node.get("children", ())]

    def _triangle_count(self, primitive: Json) -> int:
        corners = self.accessors.count(
            primitive.get("indices", primitive["attributes"]["POSITION"])
        )
        return corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else corners

    def _material(self, primitive: Json) -> tuple[Json, Any, Json]:
        """The material, its base colour, and the use of its base colour's texture."""
        material = (
            self.header["materials"][primitive["material"]] if "material" in primitive else {}
        )
        base = material.get("pbrMetallicRoughness", {})
        if older := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
            return material, older.get("diffuseFactor"), older.get("diffuseTexture", {})
        return material, base.get("baseColorFactor"), base.get("baseColorTexture", {})

    def _piece(self, primitive: Json, matrices: np.ndarray, names: Any) -> Piece:
        """With a copy for each matrix."""
        (material, factor, texture_use), read = self._material(primitive), self.accessors.read
        own, turns = primitive["attributes"], matrices[:, :3, :3]
        positions = read(own["POSITION"])
        indices = (
            read(primitive["indices"]) if "indices" in primitive else np.arange(len(positions))
        )
        faces, opacity = _faces(indices, primitive.get("mode")), (factor or [1] * 4)[3]
        mode, cutoff = material.get("alphaMode", "OPAQUE"), material.get("alphaCutoff", 0.5)
        if opacity < {"MASK": cutoff, "BLEND": _INVISIBLE_BELOW}.get(mode, 0):
            faces = faces[:0]
        copied = np.tile(faces, (len(matrices), 1))
        fields: Json = {}
        if "NORMAL" in own:
            normals = read(own["NORMAL"])[faces].reshape(-1, 3) @ np.linalg.pinv(turns)
            fields["normals"] = normals.reshape(-1, 3, 3)
        if self.colours and (factor or "COLOR_0" in own):
            tint = read(own["COLOR_0"], fractions=True)[copied, :3] if "COLOR_0" in own else 1.0
            fields["tint"] = np.broadcast_to(
                tint * np.array(factor or [1] * 3)[:3], (*copied.shape, 3)
            )
        uv_set = texture_use.get("extensions", {}).get("KHR_texture_transform", {})
        uv_name = f"TEXCOORD_{(texture_use | uv_set).get('texCoord', 0)}"
        if self.colours and texture_use and uv_name in own and len(faces):
            cutoffs = {"MASK": cutoff / max(opacity, 1e-6), "BLEND": 0.1}
            fields["min_opacity"] = float(cutoffs.get(mode, 0))
            fields["texture"] = self._texture(texture_use["index"])
            fields["uv"] = _transformed(read(own[uv_name]), texture_use)[copied]
        points = positions[faces].reshape(-1, 3) @ turns.swapaxes(1, 2) + matrices[:, None, :3, 3]
        names = tuple(str(name) for name in (material.get("name", ""), *names) if name)
        return Piece(names, points.reshape(-1, 3, 3), **fields)

    def _texture(self, index: int) -> np.ndarray:
        texture = self.header["textures"][index]
        variants = (texture, *texture.get("extensions", {}).values())
        source = next(variant["source"] for variant in variants if "source" in variant)
        if source not in self.textures:
            image = self.header["images"][source]
            if "uri" in image:
                content = self.folder.read(image["uri"], WITHOUT_COLOURS)
            else:
                content = bytes(self.accessors.view(image["bufferView"]))
            name = str(image.get("name", image.get("uri", source)))
            self.textures[source] = decode_texture(content, name)
        return self.textures[source]


def _faces(indices: np.ndarray, mode: int | None) -> np.ndarray:
    indices = indices.ravel()
    if mode == _FAN:
        return np.column_stack([np.full(len(indices) - 2, indices[0]), indices[1:-1], indices[2:]])
    if mode == _STRIP:
        faces = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
        faces[1::2] = faces[1::2, ::-1]
        return faces
    return indices.reshape(-1, 3)


def _transformed(uv: np.ndarray, texture_use: Json) -> np.ndarray:
    transform = texture_use.get("extensions", {}).get("KHR_texture_transform", {})
    cos, sin = (function(transform.get("rotation", 0)) for function in (np.cos, np.sin))
    turned = (uv * transform.get("scale", 1)) @ np.array([[cos, -sin], [sin, cos]])
    return turned + transform.get("offset", 0)
