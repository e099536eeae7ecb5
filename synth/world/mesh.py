"""Triangle meshes. Metres, with x forward, y left and z up; an asset stands on z = 0."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

# Columns of `Mesh.corners`.
POINT, NORMAL = slice(0, 3), slice(3, 6)
HEAT = 6  # multiplies the heat that comes from inside the part: an engine's, or a body's
OPENNESS = 7  # share of the sky and sun that the rest of the mesh leaves
CORNER_COLUMNS = 8


@dataclass(frozen=True, eq=False)
class Texture:
    """A repeating picture that gives a part its visible colour. Its own then only sets its heat."""

    srgb: np.ndarray  # (H, W, 3) uint8


class MeshPart(NamedTuple):
    material: str
    colour: tuple[float, float, float] | None = None  # linear RGB; None draws the material's
    texture: Texture | None = None


class Outline(NamedTuple):
    """A plain solid that stands in for a mesh where it covers a few samples."""

    solid: Literal["box", "ball"]
    share: float  # of the bounding box's sides


@dataclass(frozen=True, eq=False)
class Mesh:
    """Unshared triangles, counter-clockwise from outside."""

    corners: np.ndarray  # (faces, 3, CORNER_COLUMNS) float32
    part: np.ndarray  # (faces,) index into `parts`
    two_sided: np.ndarray  # (faces,) bool
    parts: tuple[MeshPart, ...]
    essential_faces: int  # the faces after these are detail that thins out with distance
    detail_m: float = 0.0  # the size of that detail
    outline: Outline | None = None
    uv: np.ndarray | None = None  # (faces, 3, 2) from a texture's top left, for parts with one

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and highest corner of the bounding box."""
        by_axis = np.ascontiguousarray(self.corners.reshape(-1, CORNER_COLUMNS)[:, POINT].T)
        return np.stack([by_axis.min(1), by_axis.max(1)])

    def checksum(self) -> int:
        """Changes with anything that a picture of it could show."""
        pictures = [part.texture.srgb.tobytes() for part in self.parts if part.texture]
        names = ascii([(part.material, part.colour) for part in self.parts]).encode()
        arrays = [a.tobytes() for a in (self.corners, self.part, self.uv) if a is not None]
        return zlib.crc32(b"".join([*arrays, names, *pictures]))

    def turn(self, matrix: np.ndarray) -> None:
        """Rotate a mesh that is still being made."""
        for columns in (POINT, NORMAL):
            self.corners[..., columns] = self.corners[..., columns] @ matrix.T.astype(np.float32)

    def above_water(self) -> "Mesh":
        """Without what lies under z = 0, which would otherwise count as hidden."""
        kept = self.corners[..., POINT][..., 2].max(1) > 0
        corners = self.corners[kept]
        corners[..., POINT][..., 2].clip(-0.02, out=corners[..., POINT][..., 2])
        return replace(
            self,
            corners=corners,
            part=self.part[kept],
            two_sided=self.two_sided[kept],
            essential_faces=int(kept[: self.essential_faces].sum()),
            uv=None if self.uv is None else self.uv[kept],
        )
