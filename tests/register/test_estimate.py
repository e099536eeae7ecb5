import json

import numpy as np
import pytest
from typer.testing import CliRunner

from synth import SynthError, iter_frames, open_dataset, register_pairs, registered
from synth.cli.main import app
from synth.core.boxes import Boxes
from synth.register.align import find_alignment
from synth.register.edges import PicturePair
from synth.register.setups import declared_share
from synth.register.stored import read_registration
from synth.register.warp import boxes_on_thermal, distance_px, parse_mapping, resized


def test_it_finds_the_rig_and_says_how_well(card, rig):
    found = read_registration(card[1].file.parent).rigs[0]
    assert distance_px(rig().mapping, found.mapping) < 0.3
    assert (found.pairs_matched, found.pairs_tried, found.pairs) == (2, 2, {})
    assert found.error_px < 0.5
    assert (card[1].file.parent / "overlay.jpg").exists()


def test_a_rendered_mavic_is_registered_whatever_the_guess():
    small = {"rig": "mavic3t", "size": "512x384", "thermal.size": "256x205"}
    (frame,) = iter_frames("city", frames=1, time="day", seed=5, overrides=small)
    pair, truth = PicturePair(frame.rgb.image, frame.ir.image), parse_mapping(frame.meta["mapping"])
    for share in (None, 0.64, 0.25):
        assert distance_px(truth, find_alignment(pair, share=share).mapping) < 0.6  # 1.5 at 640


@pytest.mark.parametrize(
    "mounting", [{"share": 0.35, "shift_px": (20, 12)}, {"share": 1.3, "turn_deg": -5}]
)
def test_other_mountings(rig, mounting):
    own = rig(**mounting)
    assert distance_px(own.mapping, find_alignment(PicturePair(*own.pair(3))).mapping) < 0.7


@pytest.mark.parametrize("case", ["black", "water", "unrelated"])
def test_it_refuses_where_it_cannot_tell(rig, tmp_path, case):
    rng, (rgb, ir) = np.random.default_rng(0), rig().pair(0)
    pair = {
        "black": (rng.poisson(3, rgb.shape).astype(np.uint8), ir),
        "water": tuple(rng.normal(90, 6, each.shape).astype(np.uint8) for each in (rgb, ir)),
        "unrelated": (rig().pair(1)[0], ir),
    }[case]
    with pytest.raises(SynthError, match=r"Cannot register .* by day"):
        register_pairs(rig.write(tmp_path / "src", [pair]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_pairs_of_a_moving_rig_each_get_their_own_mapping(rig, tmp_path):
    rigs = [rig(shift_px=(x, -5)) for x in (3, 7, 12)]
    source = rig.write(tmp_path / "src", [each.pair(n) for n, each in enumerate(rigs)])
    result = register_pairs(source, tmp_path / "out")
    assert distance_px(rigs[1].mapping, result.rigs[0].mapping) < 0.4
    assert result.rigs[0].spread_px > 2
    moved = registered(open_dataset(source), result)
    assert max(distance_px(each.mapping, moved.mapping(n)) for n, each in enumerate(rigs)) < 0.4


def test_the_command_never_replaces_or_enters_anything(card, tmp_path):
    source, result = card
    with pytest.raises(SynthError, match="--overwrite"):
        register_pairs(source, result.file.parent, pairs=1)
    with pytest.raises(SynthError):
        register_pairs(source, source / "mapping", pairs=1)
    assert sorted(path.name for path in source.iterdir()) == ["ir", "rgb"]
    halves = [source / "rgb", "--ir", source / "ir", "--pairs", 1]
    run = CliRunner().invoke(app, ["register", *map(str, halves), "--json", "--out", str(tmp_path)])
    assert json.loads(run.stdout)["rigs"][0]["pairs_matched"] == 1


def test_tags_give_the_start():
    assert declared_share({"hfov_deg": 49.4, "rgb_hfov_deg": 71.5}) == pytest.approx(0.639, 0.01)
    zoomed = {"hfov_deg": 50, "rgb_hfov_deg": 50, "digital_zoom": 2}
    assert (declared_share(zoomed), declared_share({"hfov_deg": 50})) == (0.5, None)


@pytest.mark.parametrize("seed", range(5))
def test_boxes_follow_the_mapping_at_any_size(rig, seed):
    rng = np.random.default_rng(seed)
    own = rig(rng.uniform(0.4, 0.9), rng.uniform(-3, 3), distortion=rng.uniform(-0.1, 0.2))
    mapping, centres = resized(own.mapping, (400, 320), (1200, 900)), rng.uniform(30, 130, (6, 2))
    in_rgb = 3 * own.mapping.to_rgb(centres)
    xyxy = np.vstack([np.hstack([in_rgb - 6, in_rgb + 6]), [-90, -90, -80, -80]])
    moved = boxes_on_thermal(Boxes(xyxy, np.zeros(7, int)), mapping)
    assert (moved.xyxy[:, :2] + moved.xyxy[:, 2:]) / 2 == pytest.approx(2 * centres, abs=0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "holds no mapping"),
        ('{"rigs": []}', "rigs"),
        ('{"rigs": [], "format_version": 2}', "newer release"),
        ('{"ir_to_rgb": [1]}', "3x3"),
    ],
)
def test_bad_mapping_files(tmp_path, text, message):
    (file := tmp_path / "mapping.json").write_text(text)
    with pytest.raises(SynthError, match=message):
        read_registration(file)
