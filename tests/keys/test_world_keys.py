"""The keys of `climate` and `world`."""

from collections import Counter

import numpy as np
import pytest

from synth.config.vocabulary import vocabulary
from synth.core.seeding import generator
from synth.physics.radiance import ZERO_C_K
from synth.physics.sky import vapour_pressure_hpa
from synth.world.climate import draw_conditions

COUNTRY = ("world.layout=country", "world.lots=meadow")


@pytest.fixture(scope="module")
def days(trial):
    def draw(*overrides):
        config = trial(*overrides).config
        return [draw_conditions(config, generator(0, n, ""), False) for n in range(100)]

    return draw


def cover_of(one):
    """The share of the ground that each material has."""
    scene, names = one.scene(), list(one.config.materials)
    rows = scene.ground_surfaces.rows["material"][scene.ground.cover[::8, ::8].ravel()]
    return Counter({names[row]: count / len(rows) for row, count in enumerate(np.bincount(rows))})


def test_climate__season(days):
    drawn = days("climate.season={winter: 3, summer: 1}")
    winter, summer = ([d.mean_air_k for d in drawn if d.season == s] for s in ("winter", "summer"))
    assert (len(winter), len(summer)) == pytest.approx((75, 25), abs=12)
    assert max(winter) < min(summer)


def test_climate__weather(days):
    clear, fog, rain = (days(f"climate.weather={name}")[0] for name in ("clear", "fog", "rain"))
    assert clear.cloud_cover < 0.2 < 0.8 < rain.cloud_cover
    assert fog.visibility_m < 1000 < clear.visibility_m
    assert (clear.wet, rain.wet) == (False, True)


def test_climate__latitude_deg(days, spans):
    drawn = days("climate.latitude_deg=[-50, -40]", "climate.season=summer", "time=12:00")
    assert spans([day.latitude_deg for day in drawn], -50, -40)
    assert all(day.sun[1] > 0 and day.sun[2] > 0.7 for day in drawn)  # high, and in the north


def test_climate__air_temp_c(days, spans):
    assert spans([d.mean_air_k - ZERO_C_K for d in days("climate.air_temp_c=[-30, -20]")], -30, -20)


def test_climate__humidity(days, spans):
    drawn = days("climate.humidity=[0.1, 0.2]", "climate.weather=clear")
    assert spans([d.vapour_hpa / vapour_pressure_hpa(d.mean_air_k, 1) for d in drawn], 0.1, 0.2)


def test_climate__wind_m_s(days, spans):
    assert spans([day.wind_m_s for day in days("climate.wind_m_s=[10, 20]")], 10, 20)


@pytest.mark.parametrize("env", ["farmland", "wilderness"])
def test_climate__snow_cover(trial, env):
    def snow(share, air_c):
        settings = f"climate={{snow_cover: {share}, air_temp_c: {air_c}}}", "world.relief_m=5"
        return cover_of(trial(*settings, "world.lots=meadow", env=env))["snow"]

    assert snow(0, -10) == snow(1, 15) == 0 < 0.7 < snow(1, -10)


def test_world__layout(trial):
    made = {name: trial(f"world.layout={name}") for name in ("streets", "country", "coast")}
    assert [bool(one.census()["kerb"]) for one in made.values()][:2] == [True, False]
    assert cover_of(made["coast"])["sea"] > 0.4 > cover_of(made["country"])["sea"]


def test_world__size_m(trial):
    scene = trial("world.size_m=150").scene()
    assert scene.ground.size_m == 150
    assert np.quantile(scene.cast.instances["x_m"], 0.98) == pytest.approx(147, abs=8)


@pytest.mark.parametrize("layout", ["streets", "country", "mountain"])
def test_world__relief_m(trial, layout):
    ground = (
        trial(f"world.layout={layout}", "world.lots=clearing", "world.relief_m=20").scene().ground
    )
    assert np.ptp(ground.heights_m) == pytest.approx(20, rel=0.1)


def test_world__lots(trial):
    houses, woods = (trial(f"world.lots={name}").census() for name in ("houses", "woods"))
    assert houses["house"] > 0 == woods["house"] == houses["office"]


def test_world__backdrop(trial):
    (shot,) = trial("world.backdrop=power_line").shots(1)
    assert {asset.kind for asset in shot.extras.assets} == {"pylon"}


def test_world__lane_surface(trial):
    covers = [cover_of(trial(*COUNTRY, f"world.lane_surface={s}")) for s in ("asphalt", "gravel")]
    assert covers[0]["asphalt"] > 0.01 > covers[1]["asphalt"]
    assert covers[1]["gravel"] > 0.01 > covers[0]["gravel"]


def test_world__hedges(trial):
    none, every = (trial(*COUNTRY, f"world.hedges={share}").census()["hedge"] for share in (0, 1))
    assert none == 0 < every


@pytest.mark.parametrize("kind", vocabulary().with_role("vehicle"))
def test_world__vehicle_mix(trial, kind):
    lots = "world.lots=[car_park, houses, farmyard, plaza, clearing]"
    census = trial(f"world.vehicle_mix={kind}", lots).census(2)
    assert {name for name in vocabulary().with_role("vehicle") if census[name]} == {kind}


def test_world__animal_mix(trial):
    census = trial(*COUNTRY, "world.animal_mix=[elephant, boar]", "world.animals=10").census()
    assert {name for name in vocabulary().with_role("animal") if census[name]} == {
        "elephant",
        "boar",
    }


@pytest.mark.parametrize("env", ["street", "forest"])
def test_world__poses(trial, env):
    things = trial("world.poses=[lie, curl]", env=env).things()
    poses = {thing.traits["pose"] for thing in things if thing.kind == "person"}
    assert poses - {"ride"} == {"lie", "curl"}


def test_world__animal_poses(trial):
    things = trial(*COUNTRY, "world.animal_poses=graze", "world.animals=5").things()
    assert {thing.traits["pose"] for thing in things if thing.label == "animal"} == {"graze"}


def test_world__balance(trial):
    census = trial("world.balance={person: 1, car: 3}", "world.lots=car_park").census(2)
    assert census["car"] / census["person"] == pytest.approx(3, rel=0.15)


def test_world__populations(trial):
    census = trial(*COUNTRY, "world.populations={termite_mound: {meadow: 60}, person: {meadow: 0}}")
    counts, usual = census.census(), trial(*COUNTRY).census()
    assert usual["termite_mound"] == 0
    assert counts["termite_mound"] == pytest.approx(60, rel=0.5)
    assert counts["person"] < usual["person"]


CHECKED = {
    "world.people": ("city", {"person"}),
    "world.vehicles": ("city", {"vehicle"}),
    "world.animals": ("farmland", {"animal"}),
    "world.boats": ("coast", {"boat"}),
    "world.trees": ("forest", {"tree"}),
    "world.clutter": ("forest", {"prop"}),
}


@pytest.mark.parametrize("key", CHECKED)
def test_densities_multiply_numbers(trial, key):
    (env, roles), kinds = CHECKED[key], vocabulary().kinds
    lots = {"farmland": "meadow", "forest": "clearing"}.get(env, "car_park")
    trials = (
        trial(f"{key}={n}", f"world.lots={lots}", "world.size_m=160", env=env) for n in (0, 0.4, 4)
    )
    none, few, many = (sum(kinds[t.kind].role in roles for t in one.things()) for one in trials)
    assert none == 0
    assert many > max(2 * few, 5)


def test_a_mountain_has_its_share_of_snow(trial):
    settings = "climate={snow_cover: 0.5, air_temp_c: -10}", "world.relief_m=5"
    assert cover_of(trial(*settings, env="wilderness"))["snow"] == pytest.approx(0.5, abs=0.1)
