"""The command that adds an optional extra to this installation."""

import json
import os
import shlex
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname


def install_command(extra: str) -> str:
    """Names this interpreter, and the folder, wheel or git URL that the package came from."""
    command = [sys.executable, "-m", "pip", "install", *_requirement(extra)]
    return subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)


def _requirement(extra: str) -> list[str]:
    try:
        origin = json.loads(distribution("rgbt-synth").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:  # run straight from a checkout
        return ["-e", f"{Path(__file__).resolve().parents[2]}[{extra}]"]
    url = origin.get("url", "")
    if vcs := origin.get("vcs_info"):
        return [f"rgbt-synth[{extra}] @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    path = url2pathname(urlsplit(url).path)
    if url.startswith("file:") and os.path.exists(path):
        editable = ["-e"] if origin.get("dir_info", {}).get("editable") else []
        return [*editable, f"{path}[{extra}]"]
    return [f"rgbt-synth[{extra}]"]  # pip finds it installed, and adds only the extra
