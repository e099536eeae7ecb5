import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("safetensors")

import synth  # noqa: E402
from cyclegan.crops import Crops, Example, ExampleSource  # noqa: E402
from cyclegan.settings import Settings  # noqa: E402
from cyclegan.trainer import Trainer  # noqa: E402
from cyclegan.translator import Translator  # noqa: E402

TINY = {"steps": 4, "batch": 2, "crop_px": 32, "device": "cpu"}
OFTEN = ["save_every=2", "pool=4"]


def flat(level):
    return ExampleSource(lambda _: Example(np.full((40, 20, 3), level, np.uint8)), 3, weight=level)


def test_sources_mix_by_weight_and_batches_depend_only_on_the_step():
    thermal = ExampleSource(
        lambda n: Example(np.random.default_rng(n).random((50, 60), np.float32)), 40
    )
    arguments = [flat(10), flat(30)], [thermal], Settings(steps=20, batch=32, crop_px=32)
    batches = list(Crops(*arguments).from_step(0, threads=3))
    assert np.mean([batch.source == 30 for batch in batches]) == pytest.approx(0.75, abs=0.05)
    assert np.array_equal(Crops(*arguments)[13].thermal, batches[13].thermal)


def test_the_rate_holds_and_then_falls_to_zero():
    settings = Settings(steps=100, rate=1.0)
    assert [settings.rate_at(step) for step in (0, 50, 75, 100)] == [1, 1, 0.5, 0]


def test_pairs_teach_a_mapping_that_grey_does_not_give():
    def pair(number):
        bright = np.random.default_rng(number).random((3, 3)) > 0.5
        bright = np.kron(bright, np.ones((16, 16), np.float32))
        return Example(
            np.repeat(40 + 160 * bright[..., None], 3, 2).astype("u1"), 0.8 - 0.6 * bright
        )

    settings = Settings(steps=30, batch=2, crop_px=32, rate=1e-3, identity_weight=0, average=0)
    thermal = ExampleSource(lambda number: Example(pair(number + 99).target), 9)
    trainer = Trainer(settings, 3, torch.device("cpu"))
    for batch in Crops([ExampleSource(pair, 9)], [thermal], settings).from_step(0, 1):
        trainer.step(batch)
    out = Translator(trainer.generator_weights(), trainer.architecture).to_unit(pair(50).image)
    assert np.corrcoef(out.ravel(), pair(50).target.ravel())[0, 1] > 0.7
    assert trainer.optimisers[0].param_groups[0]["lr"] == pytest.approx(settings.rate_at(29))


def test_a_resumed_run_ends_on_the_same_bytes(tmp_path, rgb_set, make_ir_set, digest, monkeypatch):
    def train(name, **options):
        synth.train_translator(rgb_set, ir, tmp_path / name, overrides=OFTEN, **TINY | options)

    def stop_at_3(self, batch):
        if self.steps_done == 3:
            raise KeyboardInterrupt
        step(self, batch)

    ir, step = make_ir_set(), Trainer.step
    train("whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "step", stop_at_3)
        train("parts")
    with pytest.raises(synth.SynthError, match="--resume"):
        train("parts")
    with pytest.raises(synth.SynthError, match="steps was 4"):
        train("parts", resume=True, steps=6)
    train("parts", resume=True, workers=1)
    train("parts", resume=True)
    assert digest(tmp_path / "parts") == digest(tmp_path / "whole")
    assert "samples/0000004.jpg" in digest(tmp_path / "whole")


def test_divergence_keeps_the_last_good_checkpoint(tmp_path, rgb_set, make_ir_set, monkeypatch):
    monkeypatch.setattr(Settings, "rate_at", lambda _, step: 1e-4 if step < 2 else 1e6)
    with pytest.raises(synth.SynthError, match=r"diverged by step 4.*keeps step 2"):
        synth.train_translator(rgb_set, make_ir_set(), tmp_path, overrides=OFTEN, **TINY)
    kept = Translator.load(tmp_path, "cpu")
    assert kept.training["steps_done"] == 2
    assert all(np.isfinite(weight).all() for weight in kept.weights.values())


def test_16_bit_thermal_keeps_its_range(tmp_path, rgb_set, make_ir_set):
    ir = make_ir_set(7000, 8000, np.uint16)
    model = synth.train_translator(rgb_set, ir, tmp_path / "model", **TINY | {"steps": 1})
    synth.translate_dataset(rgb_set, tmp_path / "out", model=model, workers=1)
    image = synth.open_dataset(tmp_path / "out")[0].ir.image
    assert image.dtype == np.uint16 and 6900 < image.min() < image.max() < 8100


def test_the_paper_s_generator_trains_and_loads(tmp_path, rgb_set, make_ir_set, make_street):
    options = TINY | {"steps": 1, "batch": 1, "generator": "resnet9"}
    translator = Translator.load(
        synth.train_translator(rgb_set, make_ir_set(), tmp_path, **options)
    )
    weights = sum(weight.size for weight in translator.weights.values())
    assert weights == pytest.approx(11.37e6, rel=0.002)
    assert translator(make_street(0)[0][:37, :41]).shape == (37, 41)


def test_refining_changes_only_the_thermal_pixels(tmp_path, rgb_set, make_ir_set, digest):
    pairs, refined = tmp_path / "pairs", tmp_path / "refined"
    synth.translate_dataset(rgb_set, pairs, workers=1)
    model = synth.train_translator(pairs, make_ir_set(), tmp_path / "model", refine=True, **TINY)
    synth.translate_dataset(pairs, refined, model=model, workers=1)
    for kept in ("rgb/images", "ir/labels"):
        assert digest(pairs / kept) == digest(refined / kept)
    before, after = (synth.open_dataset(root)[0].ir.image for root in (pairs, refined))
    assert 0 < abs(before.astype(int) - after).mean() < 25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, 2]}, "one positive --weight"),
        ({"crop_px": 50}, "multiple of 16"),
        ({"steps": 0}, "steps must be from 1"),
        ({"generator": "unet"}, "fast or resnet9"),
        ({"overrides": ["cycle=3"]}, "Did you mean 'cycle_weight'"),
        ({"device": "tpu"}, "no --device tpu"),
    ],
)
def test_mistakes_are_named_and_write_nothing(tmp_path, rgb_set, make_ir_set, options, message):
    with pytest.raises(synth.SynthError, match=message):
        synth.train_translator(rgb_set, make_ir_set(), tmp_path / "out", **TINY | options)
    assert not (tmp_path / "out").exists()


def test_swapped_sources_are_refused(tmp_path, rgb_set, make_ir_set):
    with pytest.raises(synth.SynthError, match="has no thermal images"):
        synth.train_translator(make_ir_set(), rgb_set, tmp_path / "out", **TINY)


def test_val_frames_are_never_trained_on(tmp_path, rgb_set, make_ir_set):
    val = synth.open_dataset(rgb_set).select("val")
    with pytest.raises(synth.SynthError, match="no train split"):
        synth.train_translator(val, make_ir_set(), tmp_path / "out", **TINY)
