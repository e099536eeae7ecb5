"""The keys of `models`. tests/world/test_user_models.py goes deeper into the files."""

import numpy as np
import pytest
import trimesh

from synth.config.world import UserModel
from synth.world.user_models import read_user_model

# 2 wide (x), 1 high (y) and 4 long (z), with a red slope named Roof.
WEDGE = "".join(f"v {point} 1 0 0\n" for point in ("0 0 0", "2 0 0", "0 0 4", "0 1 0"))
WEDGE += "f 1 2 4\nf 3 1 4\no Roof\nf 2 3 4\n"
BARE = ("world.layout=country", "world.lots=meadow", "world.trees=0")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("models") / "wedge.obj").write_text(WEDGE)
    return path


@pytest.fixture(scope="module")
def mesh(path):
    return lambda **keys: read_user_model(UserModel(path=path, size_m=1, **keys))


@pytest.fixture(scope="module")
def placed(trial, path):
    """A scene, and the rows of the model's instances in it."""

    def place(*overrides, env="city", number=0, **keys):
        model = {"path": path, "size_m": 2, "label": "wedge"} | keys
        scene = trial(("models", [model]), *overrides, env=env).scene(number)
        is_ours = np.array([asset.kind in ("wedge", "model") for asset in scene.cast.assets])
        return scene, scene.cast.instances[is_ours[scene.cast.instances["asset"]]]

    return place


def test_models__path(mesh):
    assert len(mesh().part) == 3


def test_models__label(placed):
    assert set(placed(*BARE)[1]["class_id"]) == {6}
    assert set(placed(*BARE, label=None)[1]["class_id"]) == {-1}


def test_models__size_m(placed, spans):
    assert spans(placed(*BARE, size_m=[1, 3], per_hectare=30)[1]["scale"], 1, 3)


def test_models__place(placed, trial, path):
    scene, afloat = placed(place="water", per_hectare=60, env="coast")
    assert len(afloat) > 10
    assert scene.ground.height_m(afloat["x_m"], afloat["y_m"]) == pytest.approx(0, abs=0.05)
    assert placed("world.vehicles=4", place="road", share=1)[1]["speed_m_s"].max() > 0
    model = {"path": path, "size_m": 1, "place": "air", "share": 1}
    (shot,) = trial(("models", [model]), "world.backdrop=open_land", env="sky").shots(1)
    assert {asset.kind for asset in shot.extras.assets} == {"model"}


def test_models__share(placed):
    scene, ours = placed("world.lots=car_park", place="road", share=0.6, size_m=4)
    built_in = np.isin(scene.cast.instances["class_id"], (1, 2, 3, 4)).sum()
    assert len(ours) / (len(ours) + built_in) == pytest.approx(0.6, abs=0.15)


def test_a_road_model_that_is_longer_than_a_bay_only_drives(placed):
    scene, ours = placed("world.lots=car_park", place="road", share=0.9, size_m=12)
    assert len(ours) > 0
    lanes, at = scene.lanes, ours["x_m"] + 1j * ours["y_m"]
    offsets = (at[:, None] - (lanes["x_m"] + 1j * lanes["y_m"])) / np.exp(1j * lanes["yaw"])
    assert (np.abs(offsets.imag).min(1) < 0.5).all()
    assert (scene.cast.instances["class_id"] == 1).sum() > 20  # cars take the bays


def test_models__per_hectare(placed):
    assert len(placed(*BARE, per_hectare=25)[1]) == 25


def test_models__submerged(mesh):
    assert mesh(place="water", submerged=0.6).bounds[:, 2] == pytest.approx([0, 0.1], abs=1e-6)


def test_models__up(mesh):
    assert [mesh(up=axis).bounds[1, 2] for axis in "xyz"] == pytest.approx([0.5, 0.25, 1])


def test_models__heading_deg(mesh):
    assert np.ptp(mesh(heading_deg=90).bounds, axis=0) == pytest.approx([0.5, 1, 0.25])


def test_models__material(mesh):
    assert {part.material for part in mesh(material="wood").parts} == {"wood"}


def test_models__materials(mesh):
    assert [p.material for p in mesh(material="wood", materials={"roof": "snow"}).parts] == [
        "wood",
        "snow",
    ]


def test_models__own_colours(mesh):
    assert [mesh(own_colours=own).parts[0].colour for own in (True, False)] == [(1, 0, 0), None]


def test_models__max_triangles(tmp_path):
    trimesh.creation.icosphere(3).export(tmp_path / "ball.obj")
    model = UserModel(path=tmp_path / "ball.obj", size_m=1, max_triangles=400)
    assert 150 < len(read_user_model(model).part) <= 400


def test_models__split(placed):
    for split, expected in (("train", [True, False]), ("val", [False, True])):
        assert [len(placed(*BARE, number=n, split=split)[1]) > 0 for n in (0, 1)] == expected
