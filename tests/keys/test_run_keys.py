"""The keys of the run, its labels and its files."""

from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest

import synth
from synth.cli.envs import envs
from synth.core.seeding import generator
from synth.world.climate import draw_conditions
from synth.world.schedule import slot_of, split_of, wants_night

NEAR = ("camera={altitude_m: 80, pitch_deg: 70, fov_deg: 40}", "size=192x160", "time=12:00")
TIGHT = (
    *NEAR,
    "world.lots=car_park",
    "world.vehicles=2",
    "labels={padding_px: 0, padding_share: 0}",
    "modality=ir",
)


def test_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = synth.render_dataset("sky", frames=1, size="32x32", overrides=["name=mine"])
    assert summary.out.resolve() == tmp_path / "out/mine"


def test_description(capsys):
    envs(None, None)
    assert synth.load_config("coast").description in capsys.readouterr().out


@pytest.mark.skipif(find_spec("numba_cuda") is not None, reason="has the 'cuda' extra")
def test_device(trial):
    with pytest.raises(synth.SynthError, match="cuda"):
        trial("device=cuda").frame()


def test_modality(trial):
    for name, cameras in (("rgb", ["rgb"]), ("ir", ["ir"]), ("rgbt", ["rgb", "ir"])):
        assert list(trial(f"modality={name}").frame().views) == cameras


def test_frames():
    assert len(list(synth.iter_frames("sky", frames=2, size="32x32"))) == 2


def test_frames_per_scene(trial):
    config = trial("frames_per_scene=7").config
    lengths = list(Counter(slot_of(config, index).scene for index in range(500)).values())
    assert set(lengths[-40:-1]) == {max(lengths)} == {7}


def test_size(trial):
    assert {view.size_px for view in trial("size=67x41").frame().views.values()} == {(67, 41)}


def test_samples(trial):
    for samples in (1, 3, 4):
        buffers = trial(f"samples={samples}").exposure().buffers["ir"]
        assert buffers.object_map.shape == (80 * samples, 96 * samples)


def test_time(trial):
    def draws(time):
        config = trial(f"time={time}", "climate.latitude_deg=[-60, 60]").config
        drawn = [draw_conditions(config, generator(0, n, ""), time == "night") for n in range(30)]
        return np.array([(each.solar_hour, np.degrees(each.sun[2])) for each in drawn]).T

    assert draws("14:30")[0] == pytest.approx(14.5)
    assert draws("night")[1].max() < 0 < draws("day")[1].min()
    for time, is_morning in (("dawn", True), ("dusk", False)):
        hours, elevations_deg = draws(time)
        assert ((hours < 12) == is_morning).all()
        assert -8 < elevations_deg.min() < 0 < elevations_deg.max() < 8


def test_night_fraction(trial):
    config = trial("night_fraction=0.3").config
    assert sum(wants_night(config, scene) for scene in range(100)) == pytest.approx(30, abs=1)


def test_val_fraction(trial):
    config = trial("val_fraction=0.3").config
    assert sum(split_of(config, n) == "val" for n in range(100)) == pytest.approx(30, abs=1)


def test_classes(trial):
    cast = trial("classes=[car, person]").scene().cast
    pairs = {(cast.assets[row["asset"]].kind, row["class_id"]) for row in cast.instances}
    assert {pair for pair in pairs if pair[1] >= 0} == {("car", 0), ("person", 1)}


@pytest.fixture(scope="module")
def boxes(trial):
    def label(*overrides):
        return trial(*TIGHT, *overrides).frame().ir.boxes

    tight = label()
    label.tight, label.clear_of_the_edge = tight, (abs(tight.xyxy - (96, 80) * 2) < 65).all(1)
    assert label.clear_of_the_edge.sum() >= 3
    return label


def test_labels__padding_px(boxes):
    growth_px = boxes("labels.padding_px=2").size_px - boxes.tight.size_px
    assert growth_px[boxes.clear_of_the_edge] == pytest.approx(4)


def test_labels__padding_share(boxes):
    growth = boxes("labels.padding_share=0.1").size_px / boxes.tight.size_px
    assert growth[boxes.clear_of_the_edge] == pytest.approx(1.2)


def test_labels__looseness_px(boxes):
    growth_px = boxes("labels.looseness_px=2").size_px - boxes.tight.size_px
    assert growth_px.min() >= 0
    assert 0.5 < growth_px.std() < 4


def test_labels__min_box_px(boxes):
    rows = boxes.clear_of_the_edge
    assert boxes("labels.min_box_px=25").size_px[rows] == pytest.approx(
        boxes.tight.size_px[rows].clip(25)
    )


@pytest.mark.parametrize(
    ("setting", "falls_short"),
    (
        CHECKED := {
            "labels.min_size_px": (18, lambda boxes: boxes.size_px.max(1) < 18),
            "labels.min_visible": (0.98, lambda boxes: boxes.visible_fraction < 0.98),
            "labels.max_truncation": (0.01, lambda boxes: boxes.truncation > 0.01),
            "labels.min_contrast": (255, lambda boxes: np.ones(len(boxes), bool)),
        }
    ).items(),
)
def test_limits_make_ignore_regions(boxes, setting, falls_short):
    value, expected = falls_short[0], falls_short[1](boxes.tight) | boxes.tight.ignore
    assert expected.sum() > boxes.tight.ignore.sum()
    assert boxes(f"{setting}={value}").ignore.tolist() == expected.tolist()


def test_output__image_format(trial, tmp_path):
    for suffix in ("jpg", "png"):
        config = trial(f"output.image_format={suffix}", env="sky").config
        synth.render_dataset(config, tmp_path / suffix, frames=1)
        assert {path.suffix for path in tmp_path.glob(f"{suffix}/*/images/*/*")} == {f".{suffix}"}


def test_output__masks(trial):
    view = trial(*TIGHT, "output.masks=true").frame().ir
    assert {0} < set(np.unique(view.mask)) <= {0, *view.boxes.instance_id}
    assert trial().frame().ir.mask is None


def test_output__depth(trial):
    frame = trial(*TIGHT, "camera.pitch_deg=90", "output.depth=true").frame()
    assert frame.depth_m.max() == pytest.approx(80, abs=0.01)


def test_output__temperature(trial):
    frame = trial("output.temperature=true", "time=03:00", "climate.air_temp_c=30").frame()
    assert np.median(frame.temperature_k) == pytest.approx(303, abs=12)


def test_labels__hidden_parts(trial):
    crowded = "size=320x256", "world.people=4", "world.lots=plaza", "camera.mount=ground"
    seen, whole = (
        trial(f"labels.hidden_parts={choice}", *crowded, env="street").frame().ir.boxes
        for choice in ("false", "true")
    )
    growth_px, hidden = (whole.size_px - seen.size_px).sum(1), seen.visible_fraction < 0.97
    assert (growth_px[~hidden] == 0).all()
    assert growth_px[hidden].min() >= 0 < growth_px[hidden].max()
