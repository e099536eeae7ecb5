import os
import subprocess
import sys

import pytest

from synth.backends import kernel_cache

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
