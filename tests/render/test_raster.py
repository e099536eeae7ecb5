import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.render import raster
from synth.render.geometry import PLACED
from synth.render.mesh_pool import MeshPool
from synth.render.pinhole import Pinhole
from synth.render.raster import DRAW, Raster
from synth.world.solids import MeshBuilder
from synth.world.viewpoint import Viewpoint

SIDE = 48
POOL = MeshPool()


def draw(triangles, projection, two_sided=True):
    builder = MeshBuilder()
    builder.triangles(triangles, "soil", two_sided=two_sided)
    draws, placed, target = np.zeros(1, DRAW), np.zeros(1, PLACED), Raster.blank(SIDE, SIDE)
    draws["first_block"], draws["faces"], *_ = POOL.place_of(builder, builder.build)
    placed["matrix"], placed["radius_m"] = np.eye(3), 100
    raster.clear(target, 0.0, 0.0, 0.0, 0.0)
    raster.draw_meshes(projection, draws, placed, POOL.blocks, target)
    return target


def camera(view):
    return Pinhole(
        view.position_m, view.axes, (SIDE, SIDE), (view.focal_px(SIDE),) * 2
    ).projection()


@given(st.integers(0, 10_000))
def test_the_z_buffer_agrees_with_casting_rays_even_for_faces_behind_the_camera(seed):
    triangles = np.random.default_rng(seed).uniform(-8, 8, (6, 3, 3)).astype(np.float32)
    view = Viewpoint((0.0, 0.0, 0.0), seed % 360, 20, 5, 80, 1)
    x, y = (np.mgrid[:SIDE, :SIDE][::-1] + 0.5 - SIDE / 2) / view.focal_px(SIDE)
    rays, expected = np.dstack([x, y, np.ones_like(x)]) @ view.axes, np.zeros((SIDE, SIDE))
    for corners in triangles:
        weights = rays @ np.linalg.inv(corners.astype(float))
        nearness = weights.sum(-1)
        hit = (weights >= 0).all(-1) & (nearness < 1 / raster.NEAR_M)
        expected = np.maximum(expected, nearness * hit)
    assert (np.abs(draw(triangles, camera(view)).nearness - expected) > 1e-3).sum() <= 2


@given(st.floats(1, 47), st.floats(1, 47))
def test_a_fan_of_triangles_leaves_no_cracks(x, y):
    rim = [(0, 0, 1), (SIDE, 0, 1), (SIDE, SIDE, 1), (0, SIDE, 1)]
    fan = [[(x, y, 1), rim[corner - 1], rim[corner]] for corner in range(4)]
    assert (draw(fan, np.eye(4)).hits >= 0).all()


@pytest.mark.parametrize(("order", "seen"), [([0, 1, 2], True), ([2, 1, 0], False)])
def test_only_fronts_are_drawn(order, seen):
    upward = np.array([(-5, -5, 0), (5, -5, 0), (0, 5, 0)])[order]
    target = draw([upward], camera(Viewpoint((0.0, 0.0, 10.0), 0, 90, 0, 60, 10)), two_sided=False)
    assert (target.hits >= 0).any() == seen
