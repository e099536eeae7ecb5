import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from synth.config.environments import as_yaml, list_environments, load_config, shipped_environments
from synth.config.yaml_files import load_yaml, parse_yaml
from synth.core.errors import SynthError

TEXT = "extends: city\ntime: 14:30\ncamera:\n  altitude_m: [50, 6e1,]\n\nworld:\n"


@pytest.fixture
def write(tmp_path):
    def save(content, name="mine.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("name", shipped_environments())
def test_each_shipped_environment_loads_and_prints_as_itself(name, write):
    config = load_config(name)
    assert config.name == name
    assert config.description
    assert load_config(write(as_yaml(config))) == config == load_config(config)


def test_environments_that_need_no_simulator_come_first():
    backends = [config.backend for config in list_environments().values()]
    assert backends == sorted(backends, reverse=True)


@pytest.mark.parametrize(
    "content",
    [TEXT, TEXT.replace("\n", "\r\n"), TEXT.encode("utf-8-sig"), TEXT.encode("utf-16")],
    ids=["plain", "crlf", "bom", "utf-16"],
)
def test_layers_apply_in_order(write, content):
    config = load_config(write(content), ["camera.pitch_deg=90", "frames=3", "frames=010"])
    assert (config.name, config.time, config.frames) == ("mine", "14:30", 10)
    assert (config.camera.altitude_m, config.camera.pitch_deg) == ((50, 60), (90, 90))
    assert config.world == load_config("CITY").world


def test_overrides_as_text_dotted_keys_or_nested_mappings():
    assert (
        load_config("city", ["time=9:05", "camera.altitude_m=[50, 60]"])
        == load_config("city", {"time": "9:05", "camera.altitude_m": (50, 60)})
        == load_config("city", {"time": "9:05", "camera": {"altitude_m": [50, 60]}})
    )


def test_whole_weights_replace_and_one_weight_changes_alone(write):
    city = load_config("city")
    assert load_config(write("extends: city\nworld: {lots: {park: 1}}")).world.lots == {"park": 1}
    assert load_config("city", "world.lots={pond: 2}").world.lots == {"pond": 2}
    assert load_config("city", "climate.weather=fog").climate.weather == {"fog": 1}
    changed = load_config("city", "climate.weather.fog=50").climate.weather
    assert changed == city.climate.weather | {"fog": 50}


def test_a_sensor_starts_from_its_preset_and_keeps_later_changes():
    xt2 = load_config("city", "thermal.sensor=xt2")
    assert load_config(load_config("sky"), "thermal.sensor=xt2").thermal == xt2.thermal
    changes = ["thermal.sensor=xt2", "thermal.sensor.netd_mk=5"]
    for order in (changes, changes[::-1]):
        sensor = load_config("city", order).thermal.sensor
        assert sensor == xt2.thermal.sensor.model_copy(update={"netd_mk": (5, 5)})


def test_paths_are_relative_to_the_file_that_gives_them(write, tmp_path):
    write("models: [{path: boat.glb, size_m: 4}]", "base/boats.yaml")
    (model,) = load_config(write("extends: base/boats.yaml"), "models.0.size_m=6").models
    assert (model.path, model.size_m) == (tmp_path / "base/boat.glb", (6, 6))


@pytest.mark.parametrize(
    ("env", "override", "message"),
    [
        ("citty", None, "no environment 'citty'. Did you mean 'city'"),
        ("gone.yaml", None, "no file gone.yaml"),
        ("city", "camera.altitude=5", "unknown key 'camera.altitude'. Did you mean 'altitude_m'"),
        ("city", "camra.altitude_m=5", "unknown key 'camra'. Did you mean 'camera'"),
        ("city", "altitude_m=5", "Did you mean 'camera.altitude_m'"),
        ("city", "thermal.sensor.netd=5", "Did you mean 'netd_mk'"),
        ("city", "camera.altitude_m=[9, 1]", r"camera.altitude_m = \[9, 1\]: write a range"),
        ("city", "camera.altitude_m=high", "camera.altitude_m = 'high'.*number"),
        ("city", "world.lots.prak=1", "world.lots.*'prak'.*'park'"),
        ("city", "models=[{size_m: 1}]", "'models.0.path' is required"),
        ("city", "camera=5", "keys of its own"),
        ("city", "time=25:00", "HH:MM"),
        ("city", "frames", "KEY=VALUE"),
        ("city", "frames=[", "--set frames.*not valid YAML"),
    ],
)
def test_mistakes_get_one_plain_message(env, override, message):
    with pytest.raises(SynthError, match=message):
        load_config(env, override)


def test_a_file_may_not_extend_itself(write):
    write("extends: mine.yaml", "other.yaml")
    with pytest.raises(SynthError, match="loop"):
        load_config(write("extends: other.yaml"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3.*'a' is given twice"),
        ("a:\n\tb: 1", "line 2.*not tabs"),
        ("- a", "key: value"),
        ("a: café".encode("latin-1"), "UTF-8"),
        ("a: !!python/name:os.getcwd", "not valid YAML"),
        ("a: " + "[" * 5000, "levels deep"),
        ("a: &a [*a]", "refers to itself"),
        (
            "0: &0 [1]\n" + "".join(f"{n + 1}: &{n + 1} [*{n}, *{n}]\n" for n in range(25)),
            "expands",
        ),
        ("#" * 2**21, "larger than 1 MiB"),
    ],
    ids=range(9),
)
def test_bad_yaml_is_refused(write, content, message):
    with pytest.raises(SynthError, match=message):
        load_yaml(write(content))


def test_times_dates_and_words_stay_text():
    assert parse_yaml("[14:30, 2021-01-15, no, on]", "") == ["14:30", "2021-01-15", "no", "on"]


_WORDS = st.text("abno:-_ #é", max_size=5)
_SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _WORDS


@given(st.recursive(_SCALARS, lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner)))
def test_what_pyyaml_writes_reads_back(value):
    assert parse_yaml(yaml.safe_dump(value), "") == value


@given(st.text("ab1:,-[]{}&*!<?|'\n ", max_size=20))
def test_any_override_works_or_gets_a_message(value):
    try:
        assert load_config("city", f"models={value}").models == []
    except SynthError as error:
        assert "models" in str(error)
