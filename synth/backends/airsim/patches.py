"""Cuts a mask into patches, each of one material and on one object, for the heat balance."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from airsim_envs.pose import unproject
from airsim_envs.shot import LevelShot, MaskRegion
from synth.backends.airsim import parts
from synth.backends.airsim.bodies import ANY_SIZE_M, USUAL_SIZES_M, Bodies, fit_bodies, means_by
from synth.backends.airsim.surfaces import Appearance

_NOT_CARS = ("boat", "bicycle", "drone")
_NEAR = np.ones((3, 3), np.uint8)
_HEADROOM_M = 1.5
_LEVEL = 0.9  # the mean of the normal's z, on a material that is ground
_GROUND_M2 = 40.0  # a level material with less than this in view is manholes, not a road


@dataclass(frozen=True, eq=False)
class SeenActors:
    """The labelled actors in view."""

    region: np.ndarray  # of each, in the shot
    regions: list[MaskRegion]
    is_moving: np.ndarray
    bodies: Bodies
    body_at: np.ndarray  # (H, W) into these, or -1

    def made_of(self, *materials: str) -> np.ndarray:
        return np.array([region.material in materials for region in self.regions], bool)

    @property
    def is_person(self) -> np.ndarray:
        return self.made_of(*parts.CLOTHES)

    @property
    def is_passing(self) -> np.ndarray:
        return self.is_moving | self.is_person

    @property
    def is_vehicle(self) -> np.ndarray:
        """A boat or a bicycle may be painted like a car, and still has no bonnet."""
        is_other = np.isin([region.label or "" for region in self.regions], _NOT_CARS)
        return self.made_of(parts.VEHICLE_MATERIAL) & ~is_other


@dataclass(frozen=True, eq=False)
class Patches:
    patch_at: np.ndarray  # (H, W)
    heat: np.ndarray  # (H, W): the share of its patch's inner heat that reaches each pixel
    materials: list[str]  # of each patch
    owner: np.ndarray  # of each patch: an actor's number, or a higher one for a piece of scenery


def without_canopy(shot: LevelShot) -> LevelShot:
    """Where the mask sees through foliage, an actor loses the pixels that are far too high up."""
    if not shot.sees_through_foliage:
        return shot
    ceilings_m = np.full(len(shot.regions), -np.inf)  # downward, as the poses count
    for number, (pose, _) in shot.sightings.items():
        if pose and (sizes_m := USUAL_SIZES_M.get(shot.regions[number].label or "")):
            ceilings_m[number] = pose.position_m[2] - sizes_m[1][2] - _HEADROOM_M
    pixels = np.nonzero(np.isfinite(ceilings_m)[shot.region_at])
    down_m = unproject(shot.camera, shot.fov_deg, shot.depth_m, *pixels)[:, 2]
    region_at = shot.region_at.copy()
    region_at[pixels] *= down_m > ceilings_m[region_at[pixels]]
    return shot.with_regions(region_at)


def find_actors(shot: LevelShot, points_m: np.ndarray, axes: np.ndarray) -> SeenActors:
    """`points_m` are from the camera, and `axes` has its right, down and forward among them."""
    region = np.array(list(shot.sightings), int)
    regions = [shot.regions[number] for number in region]
    body_of_region = np.full(len(shot.regions), -1, np.int32)
    body_of_region[region] = np.arange(len(region))
    body_at = body_of_region[shot.region_at]

    from_ned = shot.camera.rotation @ axes[[2, 0, 1]]
    origins_m, headings = np.full((len(region), 3), np.nan), np.full((len(region), 2), np.nan)
    for number, (pose, _) in enumerate(shot.sightings.values()):
        if pose:
            origins_m[number] = np.subtract(pose.position_m, shot.camera.position_m) @ from_ned
            level = (pose.rotation[:, 0] @ from_ned)[:2]
            if (length := np.hypot(*level)) > 0.3:  # else it points up, and says nothing
                headings[number] = level / length
    sizes_m = np.reshape(
        [USUAL_SIZES_M.get(r.label or "", ANY_SIZE_M) for r in regions], (-1, 2, 3)
    )
    on_body = body_at >= 0
    bodies = fit_bodies(points_m[on_body], body_at[on_body], origins_m, headings, sizes_m)
    is_moving = np.array([sighting.is_moving for sighting in shot.sightings.values()], bool)
    return SeenActors(region, regions, is_moving, bodies, body_at)


class _Cutter:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.patch_at, self.heat = np.zeros(shape, np.intp), np.ones(shape, np.float32)
        self.materials: list[str] = []
        self.owners: list[np.ndarray] = []

    def add(self, where: np.ndarray, owner: np.ndarray, found: parts.PartMap) -> None:
        """`owner` and `found` have a row for each pixel of `where`."""
        if not len(owner):
            return
        names, material = np.unique(found.materials, return_inverse=True)
        keys = owner * len(names) + material[found.part]
        is_used = np.bincount(keys) > 0
        self.patch_at[where] = (len(self.materials) + is_used.cumsum() - 1)[keys]
        self.heat[where] = found.heat
        owners, used = np.divmod(np.flatnonzero(is_used), len(names))
        self.materials += names[used].tolist()
        self.owners.append(owners)


def cut_patches(
    shot: LevelShot, seen: Appearance, actors: SeenActors, coat_chance: float, rng: Generator
) -> Patches:
    cutter = _Cutter(shot.region_at.shape)
    _cut_scenery(cutter, shot, seen, len(actors.region))
    _cut_actors(cutter, seen, actors, coat_chance, rng)
    return Patches(cutter.patch_at, cutter.heat, cutter.materials, np.concatenate(cutter.owners))


def _cut_scenery(cutter: _Cutter, shot: LevelShot, seen: Appearance, first_owner: int) -> None:
    """A material's meshes share an id, but separate things should not share a temperature."""
    up, heights_m = seen.normals[..., 2], seen.points_m[..., 2]
    ground_m = np.percentile(heights_m[::4, ::4], 20)
    for number in np.flatnonzero(np.bincount(shot.region_at.ravel())):
        material, label = shot.regions[number]
        if label:
            continue
        where = shot.region_at == number
        ups = up[where]
        area_m2 = np.square(shot.depth_m[where].clip(max=1e3) / seen.focal_px).sum()
        piece = np.zeros(len(ups), int)
        # Ground is one piece, or each thing that stands on it would cut it in two.
        if ups.mean() < _LEVEL or area_m2 < _GROUND_M2 or material == parts.BUILDING_MATERIAL:
            joined = cv2.dilate(where.view(np.uint8), _NEAR)  # twigs are one tree
            piece = cv2.connectedComponents(joined)[1][where].astype(int) - 1
        if material == parts.BUILDING_MATERIAL:
            log_albedo, is_wall, count = seen.log_albedo[where], ups <= 0.4, piece.max() + 1
            is_wall &= log_albedo >= means_by(piece[is_wall], log_albedo[is_wall], count)[piece]
            usual = means_by(piece[is_wall], log_albedo[is_wall], count)[piece]
            found = parts.building_parts(ups, heights_m[where] - ground_m, usual - log_albedo)
        else:
            found = parts.PartMap((material,), 0 * piece, np.ones(1))
        cutter.add(where, first_owner + piece, found)
        first_owner += piece.max() + 1


def _cut_actors(
    cutter: _Cutter, seen: Appearance, actors: SeenActors, coat_chance: float, rng: Generator
) -> None:
    bodies, count = actors.bodies, len(actors.region)

    def pixels_of(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Where they are; and each pixel's body, and its place and normal on that."""
        where = np.append(chosen, False)[actors.body_at]
        body = actors.body_at[where].astype(int)
        local_m = bodies.local_m(seen.points_m[where], body)
        return where, body, local_m, bodies.turned(seen.normals[where], body)

    where, body, local_m, normals = pixels_of(actors.is_vehicle)
    albedo, lining = np.exp(seen.log_albedo[where]), rng.uniform(0, 0.85, count)
    is_truck = np.array([region.label == "truck" for region in actors.regions], bool)
    each = bodies.size_m[body], is_truck[body], lining[body]
    cutter.add(where, body, parts.vehicle_parts(body, local_m, normals, albedo, *each))

    where, body, local_m, normals = pixels_of(actors.is_person)
    wears_coat = actors.made_of("coat") | (rng.random(count) < coat_chance)
    off_head_m = local_m - parts.head_centres(body, local_m, bodies.top_m)[body]
    each = bodies.top_m[body], np.linalg.norm(off_head_m, axis=1), wears_coat[body]
    cutter.add(where, body, parts.person_parts(local_m, normals, seen.colours[where], *each))

    where, body, _, _ = pixels_of(~actors.is_vehicle & ~actors.is_person)
    own = tuple(region.material for region in actors.regions)
    cutter.add(where, body, parts.PartMap(own, body, np.ones(1)))
