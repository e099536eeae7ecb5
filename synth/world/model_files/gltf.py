"""glTF 2, as JSON or as GLB.

trimesh decodes the arrays. Nodes and materials are read here, because it would drop texture
transforms and skins, and could not refuse an oversized scene before building it.
"""

from __future__ import annotations

import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.gltf import load_gltf
from trimesh.transformations import quaternion_matrix

from synth.core.errors import SynthError
from synth.world.model_files.piece import (
    WITHOUT_COLOURS,
    ModelFolder,
    Piece,
    decode_texture,
    read_limited,
    refuse_past_limits,
)

MAX_DEPTH = 256
_COMPRESSION = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
Json = dict[str, Any]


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


def _local_matrix(node: Json) -> np.ndarray:
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    matrix = quaternion_matrix(np.roll(node.get("rotation", [0, 0, 0, 1]), 1))
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _as_floats(values: np.ndarray) -> np.ndarray:
    return values / np.iinfo(values.dtype).max if values.dtype.kind in "iu" else values


class _Reader:
    def __init__(self, path: Path, colours: bool) -> None:
        self.header, binary = _unpack(read_limited(path))
        if not str(self.header["asset"]["version"]).startswith("2"):
            raise SynthError("only glTF 2 can be read. Export it again.")
        for extension in _COMPRESSION.intersection(self.header.get("extensionsRequired", ())):
            raise SynthError(f"it uses {extension}. Export it without compression.")
        self.folder, self.colours = ModelFolder(path), colours
        self.buffers = {
            str(number): self.folder.read(buffer["uri"]) if "uri" in buffer else binary
            for number, buffer in enumerate(self.header.get("buffers", ()))
        }
        self.textures: dict[int, np.ndarray] = {}

    def pieces(self) -> list[Piece]:
        placed: list[tuple[Json, Json, np.ndarray, tuple[str, ...]]] = []
        triangles = 0
        nodes = {number: (matrix, names) for number, matrix, names in self._walk()}
        for number, (matrix, names) in nodes.items():
            node = self.header["nodes"][number]
            mesh: Json = self.header["meshes"][node["mesh"]] if "mesh" in node else {}
            for primitive in mesh.get("primitives", ()):
                if primitive.get("mode", _TRIANGLES) >= _TRIANGLES:  # not points or lines
                    triangles += self._triangle_count(primitive)
                    placed.append((node, primitive, matrix, (mesh.get("name", ""), *names)))
                    refuse_past_limits(triangles, len(placed))
        decoded = self._decode([(node, primitive) for node, primitive, _, _ in placed])
        pieces = []
        for (node, primitive, matrix, names), arrays in zip(placed, decoded, strict=True):
            if "skin" in node:  # it follows its skeleton, not its node. Take the bind pose.
                root = self.header["skins"][node["skin"]]["joints"][0]
                matrix = nodes[root][0] @ arrays.get("_BIND", np.eye(4)[None])[0].T
            pieces.append(self._piece(primitive, arrays, matrix, names))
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
        accessors, position = self.header["accessors"], primitive["attributes"]["POSITION"]
        if "sparse" in accessors[position] or "bufferView" not in accessors[position]:
            raise SynthError("its positions are sparse or compressed. Export it without that.")
        corners = accessors[primitive.get("indices", position)]["count"]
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

    def _decode(self, placed: list[tuple[Json, Json]]) -> list[dict[str, np.ndarray]]:
        """trimesh hands back attributes whose names begin with an underscore as they are."""
        meshes, accessors = [], self.header.get("accessors", [])
        for number, (node, primitive) in enumerate(placed):
            own, uv_set = primitive["attributes"], self._material(primitive)[2].get("texCoord", 0)
            skin = self.header["skins"][node["skin"]] if "skin" in node else {}
            wanted = {
                "POSITION": own["POSITION"],
                "_POSITION": own["POSITION"],
                "_INDEX": primitive.get("indices"),
                "_NORMAL": own.get("NORMAL"),
                "_COLOUR": own.get("COLOR_0"),
                "_UV": own.get(f"TEXCOORD_{uv_set}"),
                "_BIND": skin.get("inverseBindMatrices"),
            }
            attributes = {name: value for name, value in wanted.items() if value is not None}
            bare = {"attributes": attributes, "indices": len(accessors)}
            meshes.append({"name": str(number), "primitives": [bare]})
        no_faces = {"count": 0, "type": "SCALAR", "componentType": 5125}  # it cannot read fans
        arrays_only = {
            "accessors": [*accessors, no_faces],
            "bufferViews": self.header.get("bufferViews", []),
            "buffers": [{"uri": name} for name in self.buffers],
            "meshes": meshes,
        }
        file = io.BytesIO(json.dumps(arrays_only).encode())
        geometry = load_gltf(file, self.buffers, skip_materials=True)["geometry"]
        return [geometry[mesh["name"]]["vertex_attributes"] for mesh in meshes]

    def _piece(
        self, primitive: Json, arrays: dict[str, np.ndarray], matrix: np.ndarray, names: Any
    ) -> Piece:
        material, factor, texture_use = self._material(primitive)
        positions = arrays["_POSITION"]
        if self.header["accessors"][primitive["attributes"]["POSITION"]].get("normalized"):
            positions = _as_floats(positions)
        faces = _faces(arrays.get("_INDEX", np.arange(len(positions))), primitive.get("mode"))
        fields: Json = {}
        if "_NORMAL" in arrays:
            fields["normals"] = (arrays["_NORMAL"] @ np.linalg.pinv(matrix[:3, :3]))[faces]
        if self.colours and (factor or "_COLOUR" in arrays):
            tint = _as_floats(arrays["_COLOUR"])[faces, :3] if "_COLOUR" in arrays else 1.0
            fields["tint"] = np.broadcast_to(
                tint * np.array(factor or [1] * 3)[:3], (*faces.shape, 3)
            )
        if self.colours and texture_use and "_UV" in arrays:
            cutoffs = {"MASK": material.get("alphaCutoff", 0.5), "BLEND": 0.1}
            fields["min_opacity"] = float(cutoffs.get(material.get("alphaMode", ""), 0))
            fields["texture"] = self._texture(texture_use["index"])
            fields["uv"] = _transformed(_as_floats(arrays["_UV"]), texture_use)[faces]
        points = (positions @ matrix[:3, :3].T + matrix[:3, 3])[faces]
        names = (material.get("name", ""), *names)
        return Piece(tuple(str(name) for name in names if name), points, **fields)

    def _texture(self, index: int) -> np.ndarray:
        texture = self.header["textures"][index]
        variants = (texture, *texture.get("extensions", {}).values())
        source = next(variant["source"] for variant in variants if "source" in variant)
        if source not in self.textures:
            image = self.header["images"][source]
            if "uri" in image:
                content = self.folder.read(image["uri"], WITHOUT_COLOURS)
            else:
                view = self.header["bufferViews"][image["bufferView"]]
                start = view.get("byteOffset", 0)
                content = self.buffers[str(view["buffer"])][start : start + view["byteLength"]]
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
