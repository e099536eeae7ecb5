import cv2
import numpy as np
import pytest

import synth
from synth.adapt.fitting.camera import fit_camera
from synth.adapt.fitting.census import Census
from synth.adapt.fitting.findings import Findings
from synth.adapt.fitting.probes import probes
from synth.adapt.fitting.view import fit_view
from synth.config.cameras import Sensor
from synth.sensors.cameras import ThermalCamera
from synth.sensors.thermal import develop_thermal

CLEAN = {"blur_px": 0.5, "netd_mk": 30, "stripes": 0.05, "vignette_k": 0, "codec_quality": 95}
POOR = {"blur_px": 2.2, "netd_mk": 200, "stripes": 1.5, "vignette_k": 4, "denoise": 0.2}
COMPRESSED = {"codec_quality": 25, "max_gain_per_k": 8}
# How near the middle of each fitted range must come to the hidden value.
TOLERANCES = {
    "blur_px": {"rel": 0.35},
    "netd_mk": {"rel": 0.5},
    "stripes": {"rel": 0.4, "abs": 0.15},
    "vignette_k": {"abs": 1, "rel": 0.8},
    "codec_quality": {"abs": 12},
    "max_gain_per_k": {"rel": 0.8},
    "text_chance": {"abs": 0.5},
    "reticle_chance": {"abs": 0.5},
}


@pytest.fixture(scope="module")
def scenes():
    config = synth.load_config("campus", {"size": "256x192", "camera.fov_deg": [10, 16]})
    known, hidden = ([each for each, _ in probes(config, 24, seed)] for seed in (0, 1))
    return (
        config,
        [(e.buffers["ir"], e.rig.thermal) for e in known],
        [e.buffers["ir"] for e in hidden],
    )


@pytest.mark.parametrize(
    "hidden",
    [CLEAN | {"text_chance": 0}, POOR | {"text_chance": 1}, COMPRESSED | {"reticle_chance": 1}],
)
def test_a_hidden_camera_is_recovered_from_other_scenes(scenes, hidden):
    (config, renders, others), rng = scenes, np.random.default_rng(0)
    sensor, findings = Sensor(preset="h20t", **hidden), Findings(config)
    cameras = (ThermalCamera.draw(sensor, config.size, rng) for _ in others)
    pictures = [develop_thermal(*pair, rng).grey for pair in zip(others, cameras, strict=True)]
    fit_camera(findings, pictures, renders, 0)
    for key, value in hidden.items():
        if key == "denoise":  # under heavy noise it cannot be told, and the fit must say so
            assert "denoising" in " ".join(findings.unknown)
            continue
        fitted = getattr(findings.config.thermal.sensor, key)
        assert np.median(fitted) == pytest.approx(value, **TOLERANCES[key]), key
        assert key.endswith("chance") or fitted[0] < fitted[-1]


def census(family, width_px, height_px):
    sizes = np.linspace(0.8, 1.25, 40)[:, None] * (width_px, height_px)
    return Census(np.full(40, family), sizes, 10)


def median_px(config, family):
    labels = (frame.ir.boxes for _, frame in probes(config, 24, 3))
    return np.median(Census.of(labels, config.classes, config.labels).only(family).longer_px)


def test_the_height_follows_the_size_of_objects_and_the_pitch_the_files():
    findings, seen = Findings(synth.load_config("city", {"size": "320x256"})), census("car", 60, 40)
    metas = [{"pitch_deg": 80, "time_local": "2026-03-01T23:10:00+01:00"}]
    fit_view(findings, seen, seen, metas, 0)
    assert median_px(findings.config, "car") == pytest.approx(60, rel=0.3)
    assert np.median(findings.config.camera.pitch_deg) == 80
    assert findings.config.night_fraction > 0.8


def test_large_upright_people_bring_the_camera_down_and_small_ones_take_it_up(quick_fit):
    for env, seen, is_drone in (
        ("city", census("person", 20, 60), False),
        ("street", census("person", 12, 14), True),
    ):
        fit_view(
            findings := Findings(synth.load_config(env, {"size": "320x256"})), seen, seen, [{}], 0
        )
        assert ("drone" in findings.config.camera.mount) == is_drone


def test_ten_labelled_frames_give_the_style_of_boxes(tmp_path, write_footage, quick_fit):
    style = {"labels.padding_px": 5, "flyers.drone_span_px": [10, 30], "flyers.mix": "drone"}
    src = write_footage(tmp_path / "src", "sky", 12, labelled=10, **style)
    synth.fit_environment(src, tmp_path / "mine.yaml", env="sky")
    config = synth.load_config(tmp_path / "mine.yaml")
    assert config.labels.padding_px + 15 * config.labels.padding_share == pytest.approx(
        5.75, abs=1.5
    )
    assert config.flyers.mix["drone"] > 0.7


def test_the_file_renders_and_says_what_is_unknown(tmp_path, drones, quick_fit):
    fit = synth.fit_environment(drones, out := tmp_path / "mine.yaml")
    assert fit.environment == "sky"
    assert "there are no labels" in out.read_text() and len(out.read_text().splitlines()) < 60
    assert next(synth.iter_frames(out, frames=1)).ir.size_px == (256, 192)
    assert cv2.imread(str(tmp_path / "mine.jpg")).shape[0] > 3 * 192


def test_edits_and_strangers_are_never_replaced(tmp_path, drones, quick_fit):
    def fit(name, **options):
        synth.fit_environment(drones, tmp_path / name, env="sky", **options)

    (tmp_path / "photo.jpg").write_bytes(b"mine")
    with pytest.raises(synth.SynthError, match=r"photo\.jpg exists"):
        fit("photo.yaml", overwrite=True)
    fit("a.yaml")
    with pytest.raises(synth.SynthError, match="Add --overwrite"):
        fit("a.yaml")
    fit("a.yaml", overwrite=True, seed=1)
    (tmp_path / "a.yaml").write_text(edited := (tmp_path / "a.yaml").read_text() + "frames: 7\n")
    with pytest.raises(synth.SynthError, match="you have changed it"):
        fit("a.yaml", overwrite=True)
    assert (tmp_path / "a.yaml").read_text() == edited


def test_a_file_is_extended_from_wherever_the_result_is(tmp_path, drones, quick_fit):
    (tmp_path / "odd: name #1.yaml").write_text("extends: sky\nframes: 7")
    synth.fit_environment(drones, tmp_path / "deep/er.yaml", env=tmp_path / "odd: name #1.yaml")
    assert synth.load_config(tmp_path / "deep/er.yaml").frames == 7


@pytest.mark.parametrize(
    ("picture", "env", "message"),
    [
        (np.zeros((96, 96), np.uint8), "sky", "all blank"),
        (np.eye(40, dtype=np.uint8) * 99, "sky", "too small"),
        (np.eye(96, dtype=np.uint8) * 99, "airsim-city", "needs a simulator"),
        (np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8), "sky", "--read-as ir"),
    ],
)
def test_what_cannot_be_fitted_is_named(tmp_path, picture, env, message):
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    with pytest.raises(synth.SynthError, match=message):
        synth.fit_environment(tmp_path / "a.png", tmp_path / "mine.yaml", env=env)
    assert not (tmp_path / "mine.yaml").exists()


def test_translation_takes_the_size_of_objects_from_footage(
    tmp_path, drones, write_footage, quick_fit
):
    settings = {"flyers.drone_span_px": 40, "flyers.mix": "drone", "size": "256x192"}
    synth.render_dataset(
        "sky", tmp_path / "rgb", frames=3, time="day", modality="rgb", overrides=settings
    )
    synth.translate_dataset(tmp_path / "rgb", tmp_path / "ir", like=drones, workers=1)
    sizes_px = [
        frame.ir.boxes.targets.size_px.max(1) for frame in synth.open_dataset(tmp_path / "ir")
    ]
    assert 10 < np.median(np.concatenate(sizes_px)) < 30
