import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth import load_config
from synth.config.vocabulary import vocabulary
from synth.core.seeding import generator
from synth.render.pinhole import Pinhole
from synth.world.assets.catalogue import asset, variants_for
from synth.world.build import build_scene
from synth.world.climate import draw_conditions
from synth.world.ground import Ground
from synth.world.layout.plot import Plot
from synth.world.schedule import slot_of, split_of, wants_night
from synth.world.vectors import cross, rotation
from synth.world.viewpoint import Viewpoint

CITY, KINDS = load_config("city"), vocabulary().kinds
angles = st.floats(-7, 7)


def shapes_of(kind):
    """One in each pose, and with each thing that it may wear or carry."""
    traits = [{"pose": pose} for pose in kind.poses] or [{}]
    if kind.name == "person":
        traits = [t | {"coat": coat} for t in [*traits, {"pose": "ride"}] for coat in (False, True)]
    if kind.name == "drone":
        traits = [{"payload": payload} for payload in (False, True)]
    return [asset(kind, number % kind.variants, **own) for number, own in enumerate(traits)]


@pytest.mark.parametrize("name", KINDS)
def test_assets_are_finite_and_their_faces_point_the_way_of_their_normals(name):
    for mesh in (shape.make(0, near) for shape in shapes_of(KINDS[name]) for near in (False, True)):
        assert np.isfinite(mesh.corners).all()
        assert {part.material for part in mesh.parts} <= set(CITY.materials)
        corners = mesh.corners[~mesh.two_sided]
        area = cross(*np.diff(corners[..., :3], axis=1).swapaxes(0, 1))
        agreement = (area * corners[..., 3:6].mean(1)).sum(1)
        assert agreement[agreement > 0].sum() >= 0.98 * np.abs(agreement).sum()


def test_a_car_is_car_sized_has_its_parts_and_its_roof_faces_up():
    for variant in range(20):
        mesh = asset(KINDS["car"], variant).mesh
        assert np.all(np.abs(np.diff(mesh.bounds, axis=0) - (4.5, 2, 1.6)) < (1.2, 0.3, 0.35))
        materials = [part.material for part in mesh.parts]
        assert {"car_body", "car_bonnet", "car_glass", "tyre", "headlamp"} <= set(materials)
        assert mesh.corners[mesh.part == materials.index("car_roof"), :, 5].mean() > 0.8


def test_val_never_uses_a_train_shape():
    for name in (name for name, kind in KINDS.items() if kind.label):
        train, val = (set(variants_for(KINDS[name], split)) for split in ("train", "val"))
        assert train and val and not train & val


@pytest.mark.parametrize("frames", [10, 20, 40, 200, 2000])
def test_splits_and_nights_are_balanced(frames):
    scenes = [slot_of(CITY, index).scene for index in range(frames)]
    assert np.mean([split_of(CITY, s) == "val" for s in scenes]) == pytest.approx(0.2, abs=0.026)
    nights = sum(wants_night(CITY, s) for s in scenes)
    assert nights == pytest.approx(frames / 2, abs=max(1, 0.026 * frames))


@pytest.mark.parametrize("fraction", [0, 0.1, 0.25, 0.5, 0.9, 1])
def test_any_val_fraction_is_met_and_night_is_independent_of_it(fraction):
    config = load_config("city", [f"val_fraction={fraction}"])
    val = np.array([split_of(config, scene) == "val" for scene in range(400)])
    night = np.array([wants_night(config, scene) for scene in range(400)])
    assert val.mean() == pytest.approx(fraction, abs=0.003)
    assert abs(night[val].sum() - val.sum() / 2) <= 1


@given(st.integers(0, 10_000), st.booleans())
def test_night_is_night_at_any_latitude(seed, night):
    config = CITY.model_copy(
        update={"climate": CITY.climate.model_copy(update={"latitude_deg": (-60, 60)})}
    )
    assert draw_conditions(config, generator(seed, 0, "test"), night).night == night


def test_a_range_of_times_may_cross_midnight():
    config = load_config("city", ['time=["23:00", "01:00"]'])
    hours = [draw_conditions(config, generator(0, n, "test"), False).solar_hour for n in range(30)]
    assert all(hour >= 23 or hour <= 1 for hour in hours)
    assert min(hours) < 1 < 23 < max(hours)


@given(angles, angles, angles)
def test_rotations_are_rigid(yaw, pitch, roll):
    matrix = rotation(yaw, pitch, roll)
    assert matrix @ matrix.T == pytest.approx(np.eye(3), abs=1e-9)
    assert np.linalg.det(matrix) == pytest.approx(1)


@given(st.floats(0, 360), st.floats(-60, 90), st.floats(5, 110))
def test_the_edge_of_the_field_of_view_is_the_edge_of_the_image(yaw_deg, pitch_deg, fov_deg):
    view = Viewpoint((3.0, 4.0, 50.0), yaw_deg, pitch_deg, 0, fov_deg, 50)
    eye = Pinhole(view.position_m, view.axes, (640, 512), (view.focal_px(640),) * 2)
    right, _, forward = view.axes
    point = view.position_m + 20 * (forward + right * np.tan(np.radians(fov_deg / 2)))
    x, y, depth = eye.projection()[[0, 1, 3]] @ np.append(point, 1)
    assert (x / depth, y / depth, depth) == pytest.approx((640, 256, 20))


@given(st.floats(-500, 500), st.floats(-500, 500))
def test_terrain_repeats_with_the_tile(x_m, y_m):
    terrain = Ground(100, np.random.default_rng(0).random((4, 4)))
    assert terrain.height_m(x_m, y_m) == pytest.approx(terrain.height_m(x_m + 100, y_m - 300))


@given(st.floats(10, 300), st.floats(10, 300), st.randoms())
def test_dividing_a_plot_keeps_its_area(length_m, width_m, rng):
    plot = Plot(0j, length_m, width_m, 0.3)
    pieces = plot.divided(rng, 60)
    assert sum(piece.hectares for piece in pieces) == pytest.approx(plot.hectares)
    assert max(piece.length_m for piece in pieces) <= 60


def test_densities_of_zero_remove_people_and_vehicles():
    scene = build_scene(load_config("city", ["world.people=0", "world.vehicles=0"]), 0, 0)
    assert set(scene.cast.instances["class_id"]) <= {-1, CITY.classes.index("bicycle")}


@pytest.mark.parametrize("name", KINDS)
def test_every_mesh_of_a_shape_has_its_parts_and_lies_in_its_bounding_sphere(name):
    for shape in shapes_of(KINDS[name]):
        (low, high), step = shape.mesh.bounds, shape.cycle_steps // 4
        for mesh in (shape.make(step, near) for near in (False, True)):
            assert mesh.parts == shape.mesh.parts
            reach = np.linalg.norm(mesh.corners[..., :3] - (low + high) / 2, axis=-1).max()
            assert reach <= 0.56 * np.linalg.norm(high - low)
