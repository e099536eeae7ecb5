import ast
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from numba.core.dispatcher import Dispatcher

from synth.backends import kernel_cache
from synth.render import compiled

KERNEL = """
from synth.backends.kernel_cache import compile_in_turn
compile_in_turn()
import numba

@numba.njit(cache=True)
def double(value):
    return 2 * value

print("ready", flush=True)
input()
print(double(21), len(double.stats.cache_misses))
"""


def test_processes_that_start_together_compile_once(tmp_path):
    script = tmp_path / "kernel.py"
    script.write_text(KERNEL)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    options["env"] = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    processes = [subprocess.Popen([sys.executable, script], **options) for _ in range(2)]
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    for process in processes:
        process.stdin.write("\n")
    assert sorted(process.communicate()[0] for process in processes) == ["42 0\n", "42 1\n"]


@pytest.mark.skipif(sys.platform != "linux", reason="uses XDG_CACHE_HOME")
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_install_has_somewhere_to_cache(tmp_path, monkeypatch, home_is_writable):
    blocked = tmp_path / "file"  # no one can make a folder below a file, not even root
    blocked.touch()
    monkeypatch.setattr(kernel_cache, "_PACKAGE", blocked)
    home = tmp_path if home_is_writable else blocked
    monkeypatch.setattr(os, "environ", {"XDG_CACHE_HOME": str(home)})
    kernel_cache.ensure_cache_folder()
    if home_is_writable:
        assert "NUMBA_CACHE_DIR" not in os.environ
    else:
        assert os.stat(os.environ["NUMBA_CACHE_DIR"]).st_mode & 0o777 == 0o700


def modules_behind(module, names):
    """The project's modules that these global names of a module take their values from."""
    found, statements = {module}, ast.parse(Path(module.__file__).read_bytes()).body
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("synth"):
            for alias in (a for a in statement.names if (a.asname or a.name) in names):
                value = getattr(module, alias.asname or alias.name)
                is_module = isinstance(value, ModuleType)
                home = value if is_module else import_module(statement.module)
                found |= modules_behind(home, names if is_module else {alias.name})
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            words = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            made = {word.id for word in words if isinstance(word.ctx, ast.Store)}
            used = {getattr(node, "attr", None) for node in ast.walk(statement)}
            if made & names and not (used := used | {w.id for w in words}) <= names:
                return modules_behind(module, names | used)
    return found


def test_the_cache_is_named_for_every_file_that_a_kernel_takes_code_or_constants_from():
    package, kernels = Path(compiled.__file__).parents[1], 0
    for path in package.rglob("*.py"):
        if "synth.render.compiled import" not in path.read_text("utf-8"):
            continue
        module = import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
        for value in vars(module).values():
            if isinstance(value, Dispatcher) and value.__module__ == module.__name__:
                behind = modules_behind(module, set(value.py_func.__code__.co_names))
                is_cached = value.stats.cache_path is not None  # Numba watches its own file
                kernels += is_cached
                files = {Path(each.__file__) for each in behind} - ({path} if is_cached else set())
                assert files <= set(compiled.SOURCES), value
    assert kernels > 10
