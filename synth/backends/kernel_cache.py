"""Where Numba keeps compiled kernels, and making one process compile them for all."""

import os
import stat
import sys
import tempfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]


def ensure_cache_folder() -> None:
    """Numba caches beside the source, or else in the home folder, and fails if it can do neither.

    That is the case in a read-only container, so a temporary folder is then named instead.
    """
    if "NUMBA_CACHE_DIR" in os.environ or sys.platform == "win32":
        return
    home_cache = "~/Library/Caches" if sys.platform == "darwin" else os.getenv("XDG_CACHE_HOME")
    home_cache = os.path.expanduser(home_cache or "~/.cache")
    if not any(map(_is_writable, (_PACKAGE / "__pycache__", Path(home_cache, "numba")))):
        os.environ["NUMBA_CACHE_DIR"] = str(_private_folder())


@cache
def compile_in_turn() -> None:
    """From now on, look for a kernel in the cache and compile it under a lock on this machine.

    Workers that start on an empty cache then wait for the first one, and load what it compiled.
    """
    ensure_cache_folder()
    from filelock import FileLock
    from numba.core import event
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()  # slow, and would otherwise happen under the lock
    key = zlib.crc32(os.fsencode(f"{_PACKAGE} {os.getenv('NUMBA_CACHE_DIR')}"))
    path = _private_folder() / f"{key:08x}.lock"
    lock_of_process = cache(lambda pid: FileLock(path))  # a forked child needs its own

    class Turns(event.Listener):
        def on_start(self, event: Any) -> None:
            lock_of_process(os.getpid()).acquire(poll_interval=0.005)

        def on_end(self, event: Any) -> None:
            lock_of_process(os.getpid()).release()

    event.register("numba:compiler_lock", Turns())


def _is_writable(folder: Path) -> bool:
    nearest = next(step for step in (folder, *folder.parents) if os.path.lexists(step))
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK)


def _private_folder() -> Path:
    """Kernels are loaded as code, so no other user may be able to write here."""
    if sys.platform == "win32":
        return Path(tempfile.gettempdir())  # which is the user's own
    folder = Path(tempfile.gettempdir(), f"rgbt-synth-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    is_private = status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode)
    return folder if is_private and not status.st_mode & 0o022 else Path(tempfile.mkdtemp())
