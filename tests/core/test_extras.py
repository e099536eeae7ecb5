import json
import shlex
import sys
from types import SimpleNamespace

import pytest

from synth.core import extras


@pytest.mark.skipif(sys.platform == "win32", reason="quotes for a POSIX shell")
@pytest.mark.parametrize(
    ("origin", "requirement"),
    [
        ({"url": "file://HERE", "dir_info": {"editable": True}}, ["-e", "HERE[gan]"]),
        ({"url": "file://HERE", "dir_info": {}}, ["HERE[gan]"]),
        ({"url": "file://HERE/deleted.whl", "archive_info": {}}, ["rgbt-synth[gan]"]),
        (
            {"url": "https://example.org/r.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            ["rgbt-synth[gan] @ git+https://example.org/r.git@abc"],
        ),
    ],
)
def test_the_command_names_where_the_package_came_from(origin, requirement, tmp_path, monkeypatch):
    text = json.dumps(origin).replace("HERE", str(tmp_path))
    monkeypatch.setattr(extras, "distribution", lambda _: SimpleNamespace(read_text=lambda _: text))
    words = shlex.split(extras.install_command("gan").replace(str(tmp_path), "HERE"))
    assert words == [sys.executable, "-m", "pip", "install", *requirement]
