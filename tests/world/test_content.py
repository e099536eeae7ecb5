"""What the environments hold, and what a frame's record says of it."""

from collections import Counter

import numpy as np
import pytest

from synth import iter_frames, load_config
from synth.backends.embedded import EmbeddedFrames
from synth.config.vocabulary import vocabulary
from synth.world import framing
from synth.world.build import build_scene

SPECIES = vocabulary().with_role("animal")
ZOO = [("world.animal_mix", SPECIES), "world={size_m: 100, animals: 10, lots: waterhole}"]


def classes_of_kinds(env, *overrides, scenes=2):
    config = load_config(env, overrides)
    names = [*config.classes, None]
    casts = (build_scene(config, 0, number).cast for number in range(scenes))
    return Counter(
        (cast.assets[row["asset"]].kind, names[row["class_id"]])
        for cast in casts
        for row in cast.instances
    )


def test_the_fixed_names():
    assert set(SPECIES) >= {"deer", "boar", "sheep", "cattle", "dog", "antelope", "elephant"}
    assert load_config("savanna").classes == ["person", "animal"]
    for env in ("city", "campus", "forest", "farmland", "street"):
        assert load_config(env).classes == ["person", "car", "van", "truck", "bus", "bicycle"]
    assert load_config("sky").classes == ["bird", "drone"]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (["animal"], dict.fromkeys(SPECIES, "animal")),
        (["sheep", "animal"], dict.fromkeys(SPECIES, "animal") | {"sheep": "sheep"}),
        (["sheep", "deer"], {"sheep": "sheep", "deer": "deer"}),
    ],
)
def test_no_animal_is_unlabelled_in_a_set_that_labels_any(classes, expected):
    found = classes_of_kinds("savanna", *ZOO, ("classes", classes), scenes=3)
    assert {pair for pair in found if pair[0] in SPECIES} == set(expected.items())


def test_the_record_gives_each_objects_species_pose_and_range():
    overrides = [*ZOO, "camera={altitude_m: 90, fov_deg: 60}", "modality=ir"]
    frame = next(iter_frames("savanna", size="320x256", overrides=overrides))
    facts, boxes = {o["instance_id"]: o for o in frame.meta["objects"]}, frame.ir.boxes
    assert set(facts) == set(boxes.instance_id)
    listed = [facts[number] for number in boxes.instance_id]
    assert [o["kind"] in SPECIES for o in listed] == (boxes.class_id == 1).tolist()
    assert len({o["kind"] for o in listed}) > 2
    assert {o["pose"] for o in listed if o["kind"] in SPECIES} == {"stand", "walk", "graze", "lie"}
    assert [o["range_m"] for o in listed] == pytest.approx(boxes.range_m, abs=3)


def test_winter_woods_are_bare_but_for_conifers():
    def trees(season):
        found = classes_of_kinds("forest", f"climate.season={season}", "world.size_m=100")
        counts = {k: n for (k, _), n in found.items() if vocabulary().kinds[k].role == "tree"}
        return Counter(counts)

    winter, summer = trees("winter"), trees("summer")
    assert set(winter) == {"bare_tree", "conifer"}
    assert summer["broadleaf"] > 10 * summer["bare_tree"]


def test_balance_sets_the_shares_of_the_labels():
    overrides = ["world.balance={person: 1, car: 1}", "classes=[person, car]", "modality=ir"]
    overrides += ["world.size_m=100", "camera={altitude_m: 120, fov_deg: 45, pitch_deg: 80}"]
    frames = iter_frames("campus", frames=4, overrides=overrides)
    ids = np.concatenate([frame.ir.boxes.targets.class_id for frame in frames])
    assert ids.mean() == pytest.approx(0.5, abs=0.12)


def test_a_view_that_a_building_would_fill_is_drawn_again(monkeypatch):
    overrides = ["camera={altitude_m: 8, pitch_deg: 20, fov_deg: 20}", "frames_per_scene=100"]
    overrides += ["world={size_m: 100, lots: offices}", "size=32x32", "modality=ir"]

    def blocked_views():
        frames = EmbeddedFrames(load_config("city", overrides), 0)
        exposures = map(frames.exposure, range(100, 160))
        return sum(np.median(e.buffers["ir"].depth_m) < 0.4 * e.view.focus_m for e in exposures)

    assert blocked_views() <= 1
    monkeypatch.setattr(framing, "_TRIES", 1)
    assert blocked_views() > 2
