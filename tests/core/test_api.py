import pkgutil

import synth
import synth.cli
from synth.cli.main import _COMMANDS


def test_every_public_name_loads_or_names_its_extra():
    for name in synth.__all__:
        try:
            assert getattr(synth, name).__name__ == name
        except synth.SynthError as error:
            assert "pip install" in str(error)


def test_every_command_module_is_listed():
    modules = {found.name for found in pkgutil.iter_modules(synth.cli.__path__)}
    assert modules - {"main", "options"} == set(_COMMANDS)


def test_the_version_flag(run_synth):
    assert run_synth("--version").stdout.startswith("rgbt-synth 0.")
