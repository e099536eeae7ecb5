import os
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import toy_job as toys
from toy_job import toy_job

from synth.core.errors import SynthError
from synth.runner.ray_pool import ray_session
from synth.runner.run import RunOptions, run_job

ON_RAY = RunOptions(ray="local")


@pytest.fixture(scope="module")
def cluster():
    pytest.importorskip("ray")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(toys.__file__).parent), prepend=os.pathsep)
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # other drivers keep to loopback
        with ray_session("local", workers=2) as ray:
            yield ray


@pytest.fixture
def expected(tmp_path, digest):
    run_job(toy_job(), tmp_path / "local", RunOptions(workers=1))
    return digest(tmp_path / "local")


def test_a_local_cluster_keeps_to_loopback_and_reports_nothing(cluster):
    assert [node["NodeManagerAddress"] for node in cluster.nodes()] == ["127.0.0.1"]
    assert "dashboard" not in cluster._private.worker._global_node.all_processes
    setting = cluster.remote(lambda: os.environ["RAY_USAGE_STATS_ENABLED"]).remote()
    assert cluster.get(setting) == "0"


def test_sources_are_read_by_the_driver(cluster, tmp_path, expected, digest):
    asked = []
    run_job(toy_job(load=lambda number: asked.append(number) or number), tmp_path / "ray", ON_RAY)
    assert asked == list(range(24))
    assert digest(tmp_path / "ray") == expected


def test_a_worker_killed_mid_run(cluster, tmp_path, expected, digest):
    marker = tmp_path / "died"
    run_job(toy_job(work=partial(toys.die_at_five, marker=marker)), tmp_path / "ray", ON_RAY)
    assert marker.exists()
    assert digest(tmp_path / "ray") == expected


def test_a_users_mistake_stays_one_plain_message(cluster, tmp_path):
    with pytest.raises(SynthError, match=r"^five is broken$"):
        run_job(toy_job(work=toys.fail_at_five), tmp_path, ON_RAY)


def test_a_cluster_by_its_address(cluster, tmp_path, expected, digest):
    options = f"RunOptions(ray={cluster.get_runtime_context().gcs_address!r})"
    script = f"from toy_job import *; run_job(toy_job(), {str(tmp_path / 'ray')!r}, {options})"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert digest(tmp_path / "ray") == expected


def test_a_wrong_address_removes_nothing(cluster, tmp_path, expected, digest, monkeypatch):
    monkeypatch.setattr(cluster, "is_initialized", lambda: False)
    monkeypatch.setattr(cluster, "shutdown", lambda: None)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{not_listening.getsockname()[1]}", "no-port"):
            with pytest.raises(SynthError, match="Cannot reach Ray"):
                run_job(toy_job(), tmp_path / "local", RunOptions(ray=address, overwrite=True))
    assert digest(tmp_path / "local") == expected


def test_without_ray_the_message_has_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(SynthError, match=r"pip install .*\[ray\]"):
        run_job(toy_job(), tmp_path / "out", ON_RAY)
    assert not (tmp_path / "out").exists()
