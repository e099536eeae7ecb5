import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import toy_job as toys
from hypothesis import given
from hypothesis import strategies as st
from toy_job import toy_job

from synth.core.errors import SynthError
from synth.runner import local_pool
from synth.runner import run as runner
from synth.runner.job import Shard
from synth.runner.run import ItemResult, RunOptions, run_job
from synth.runner.staging import Staging

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def run(job, out, **options):
    return run_job(job, out, RunOptions(**{"workers": 1} | options))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def expected(tmp_path_factory, digest):
    folder = tmp_path_factory.mktemp("expected")
    run(toy_job(), folder)
    return digest(folder)


@pytest.fixture
def slow_run(out):
    """A run in another process that has written its first items."""
    process = subprocess.Popen(
        [sys.executable, toys.__file__, out],
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A test run that a shell put in the background would pass on an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not list(out.glob("raw/*.bin")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    with process:
        yield process
        process.kill()


def test_writes_items_index_and_counts(out):
    summary = run(toy_job(5), out)
    assert (out / "text/1/4.txt").read_text() == "4"
    assert (out / "index.txt").read_text() == "0 1 2 3 4"
    assert (summary.total, summary.done, summary.written) == (5, 5, 5)
    assert summary.counts == {"items": 5, "odd": 2}


@pytest.mark.parametrize("workers", [2, 3])
def test_same_bytes_for_any_workers(out, workers, expected, digest):
    run(toy_job(work=toys.chatter), out, workers=workers)
    assert digest(out) == expected


def test_workers_are_other_processes_with_one_thread(out):
    run(toy_job(2, work=toys.describe_process, group_size=1), out, workers=2)
    pid, threads = map(int, (out / "0.txt").read_text().split())
    assert pid != os.getpid()
    assert threads == 1


def test_a_quick_job_starts_no_workers_and_a_long_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "TRIAL_S", 0)
    for start_s, in_driver in ((1e9, True), (0, False)):
        job = toy_job(6, work=toys.describe_process, slow_start=False, worker_start_s=start_s)
        run(job, tmp_path, workers=2, overwrite=True)
        processes = {int(file.read_text().split()[0]) for file in tmp_path.glob("?.txt")}
        assert os.getpid() in processes
        assert len(processes) == (1 if in_driver else 2)


def test_a_driver_that_works_beside_its_workers_gives_the_same_bytes(
    out, expected, digest, monkeypatch
):
    monkeypatch.setattr(runner, "TRIAL_S", 0)
    run(toy_job(slow_start=False, worker_start_s=0), out, workers=2)
    assert digest(out) == expected


def test_workers_started_ahead_are_used_or_ended(out):
    with local_pool.workers_ahead(3, "toy_job"):
        started = list(local_pool._ahead)
        run(toy_job(2, work=toys.describe_process, group_size=1), out, workers=2)
    assert int((out / "0.txt").read_text().split()[0]) in {process.pid for process in started}
    assert [process.poll() is None for process in started] == [False] * 3


def test_a_script_needs_no_main_guard_under_spawn(out, tmp_path, expected, digest):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, sys; multiprocessing.set_start_method('spawn')\n"
        f"sys.path.insert(0, {str(Path(toys.__file__).parent)!r})\n"
        "from toy_job import *\n"
        f"run_job(toy_job(), {str(out)!r}, RunOptions(workers=2)); print('once')"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "once\n"
    assert digest(out) == expected


def test_a_producer_is_called_in_order_and_its_captures_are_kept(out, expected, digest):
    asked = []

    def capture(number):
        asked.append(number)
        if len(asked) == 10:
            raise SynthError("the simulator went away")
        return number

    job = toy_job(load=capture, load_in_driver=True)
    with pytest.raises(SynthError, match="went away"):
        run(job, out, workers=2)
    run(job, out, resume=True)
    assert asked == [*range(10), *range(9, 24)]
    assert digest(out) == expected


@posix_only
def test_a_killed_worker_is_replaced(out, tmp_path, expected, digest):
    marker = tmp_path / "died"
    run(toy_job(work=partial(toys.die_at_five, marker=marker)), out, workers=2)
    assert marker.exists()
    assert digest(out) == expected


@posix_only
def test_a_worker_that_keeps_dying_ends_the_run(out):
    with pytest.raises(SynthError, match=r"died 3 times.*--resume"):
        run(toy_job(work=toys.die_at_five), out, workers=2)


@pytest.mark.parametrize("error", [SynthError, ZeroDivisionError])
def test_a_workers_error_reaches_the_caller(out, error, expected, digest):
    with pytest.raises(error, match="five is broken"):
        run(toy_job(work=partial(toys.fail_at_five, error=error)), out, workers=2)
    run(toy_job(), out, resume=True)
    assert digest(out) == expected


@posix_only
@pytest.mark.parametrize("interrupt", [False, True], ids=["kill", "ctrl-c"])
def test_resume_after_a_signal(slow_run, out, tmp_path, interrupt, digest):
    if interrupt:
        os.killpg(slow_run.pid, signal.SIGINT)
    else:
        slow_run.kill()
    assert slow_run.stderr.read() == b""  # ends only when the workers have gone too
    assert slow_run.wait() == (130 if interrupt else -signal.SIGKILL)
    assert 0 < run(toy_job(200), out, resume=True).written < 200
    run(toy_job(200), tmp_path / "whole")
    assert digest(out) == digest(tmp_path / "whole")


def test_a_second_run_is_refused_while_the_first_goes_on(slow_run, out):
    for options in ({"resume": True}, {"overwrite": True}, {"shard": "0/2"}, {}):
        with pytest.raises(SynthError, match="Another run"):
            run(toy_job(200), out, **options)


@pytest.mark.parametrize("step", ["stage", "deliver"])
@pytest.mark.parametrize("writes", [0, 1, 17, 24])
def test_resume_after_a_full_disk(out, step, writes, monkeypatch, expected, digest):
    write, allowed = getattr(Staging, step), iter(range(writes))

    def write_until_full(staging, files):
        write(
            staging,
            dict(list(files.items())[:1]) if (full := next(allowed, None) is None) else files,
        )
        if full:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SynthError, match=r"No space.*--resume"):
        patch.setattr(Staging, step, write_until_full)
        run(toy_job(), out)
    run(toy_job(), out, resume=True)
    assert digest(out) == expected


def test_resume_mends_what_a_power_cut_leaves(out, expected, digest):
    """The last files are empty, and the journal's last line is cut short."""
    with pytest.raises(SynthError):
        run(toy_job(work=toys.fail_at_five), out)
    (started := out / ".synth/staged-0-of-1/started").parent.mkdir()
    started.touch()
    os.utime(started, (time.time() - 9,) * 2)
    journal = out / ".synth/journal-0-of-1.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])
    for name in ("raw/3.bin", "text/0/3.txt", "text/1/4.txt"):
        (out / name).write_bytes(b"")
    os.utime(started.parent, (time.time() + 1,) * 2)
    assert run(toy_job(), out, resume=True).written == 21
    assert digest(out) == expected


def test_resume_leaves_deleted_and_emptied_files(out, digest, caplog):
    with pytest.raises(SynthError):
        run(toy_job(work=toys.fail_at_five), out)
    (out / "raw/3.bin").unlink()
    (out / "raw/2.bin").write_bytes(b"")
    summary = run(toy_job(), out, resume=True)
    assert (summary.written, summary.done, summary.removed) == (19, 24, 1)
    assert not (out / "raw/3.bin").exists()
    assert (out / "raw/2.bin").read_bytes() == b""
    assert "3" not in (out / "index.txt").read_text().split()
    assert "1 frame in" in caplog.text


def test_resume_keeps_labels_that_were_edited(out):
    run(toy_job(), out)
    (out / "text/0/3.txt").write_text("corrected")
    assert run(toy_job(), out, resume=True).written == 0
    assert (out / "text/0/3.txt").read_text() == "corrected"


def test_a_folder_emptied_but_for_hidden_files_counts_as_empty(out, expected, digest):
    run(toy_job(salt="old"), out)
    shutil.rmtree(out / "text")
    shutil.rmtree(out / "raw")
    (out / "index.txt").unlink()
    run(toy_job(), out)
    assert digest(out) == expected


@pytest.mark.parametrize(
    ("job", "options", "message"),
    [
        (toy_job(), {}, "--resume to finish it or --overwrite"),
        (toy_job(salt="b"), {"resume": True}, 'text.salt was "" and is now "b"'),
        (toy_job(30), {"resume": True}, "items was 24 and is now 30"),
        (toy_job(salt="b"), {"shard": "0/2"}, "earlier run"),
        (toy_job(), {"shard": "0/2"}, "earlier run"),
        (toy_job(), {"resume": True, "overwrite": True}, "not both"),
        (toy_job(), {"overwrite": True, "shard": "2/2"}, "from 0 to N-1"),
    ],
)
def test_a_refusal_changes_nothing(out, job, options, message, expected, digest):
    run(toy_job(), out)
    with pytest.raises(SynthError, match=message):
        run(job, out, **options)
    assert digest(out) == expected


@pytest.mark.parametrize("resume", [False, True])
def test_someone_elses_folder_is_not_touched(tmp_path, resume):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(SynthError, match="not empty"):
        run(toy_job(), tmp_path, resume=resume)
    assert os.listdir(tmp_path) == ["thesis.tex"]


def test_overwrite_names_the_users_files_and_then_leaves_nothing_stale(out, tmp_path, digest):
    run(toy_job(), out)
    mine = ["notes.txt", "raw/mine.bin", "text/0/3.txt"]
    for name in mine:
        (out / name).write_text("4")
    before = digest(out)
    with pytest.raises(SynthError, match=r"changed: text/0/3.txt\s+added: notes.txt\s+added: raw"):
        run(toy_job(1, salt="b"), out, overwrite=True)
    assert digest(out) == before
    for name in mine:
        (out / name).unlink()
    (out / "text/labels.cache").touch()
    run(toy_job(1, salt="b"), out, overwrite=True)
    run(toy_job(1, salt="b"), tmp_path / "fresh")
    assert digest(out) == digest(tmp_path / "fresh")
    assert not (out / "text/1").exists()


def test_files_that_were_there_first_stay_beside_every_run(out):
    out.mkdir()
    (out / "log.txt").write_text("mine")
    for salt in "ab":
        run(toy_job(salt=salt), out, overwrite=True)
    assert (out / "log.txt").read_text() == "mine"
    assert (out / "text/0/0.txt").read_text() == "b0"


@pytest.mark.parametrize("name", ["raw/2.bin", "index.txt"])
def test_overwrite_never_replaces_someone_elses_file(out, name):
    (out / "raw").mkdir(parents=True)
    (out / name).write_text("mine")
    for _ in range(2):
        with pytest.raises(SynthError, match="in the way"):
            run(toy_job(), out, overwrite=True)
    assert (out / name).read_text() == "mine"


def test_nothing_outside_the_folder_is_written_or_removed(out, tmp_path):
    (tmp_path / "keep.txt").touch()
    with pytest.raises(SynthError, match="outside"):
        run(replace(toy_job(), work=lambda _: ItemResult({"../new.txt": ""})), out)
    run(toy_job(), out)
    (out / ".synth/journal.jsonl").write_text('[0,{"../keep.txt":0},{},null]\n')
    with pytest.raises(SynthError, match="added"):
        run(toy_job(), out, overwrite=True)
    assert sorted(os.listdir(tmp_path)) == ["keep.txt", "out"]


@pytest.mark.parametrize("target", ["data/source", "data/source/new", "data", "link/new"])
def test_the_output_may_not_overlap_a_source(tmp_path, target):
    source = tmp_path / "data/source"
    source.mkdir(parents=True)
    (tmp_path / "link").symlink_to(source)
    with pytest.raises(SynthError, match="overlaps the source"):
        run(toy_job(sources=[source]), tmp_path / target, overwrite=True)
    assert not os.listdir(source)


def test_a_newer_format_is_refused(out):
    run(toy_job(), out)
    (out / ".synth/run.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(SynthError, match="newer release"):
        run(toy_job(), out, overwrite=True)


@pytest.mark.parametrize("parts", [2, 4, 9])
def test_shards_in_one_folder_at_once(out, parts, expected, digest):
    with ThreadPoolExecutor(parts) as threads:
        runs = threads.map(lambda part: run(toy_job(), out, shard=f"{part}/{parts}"), range(parts))
    assert sum(summary.written for summary in runs) == 24
    assert digest(out) == expected


def test_shards_copied_together(out, tmp_path, expected, digest):
    for part in range(3):
        assert run(toy_job(), tmp_path / str(part), shard=f"{part}/3").done == 8
        shutil.copytree(tmp_path / str(part), out, dirs_exist_ok=True)
    assert run(toy_job(), out, resume=True).written == 0
    assert digest(out) == expected


@pytest.mark.parametrize("earlier_salt", ["", "old"])
def test_a_shards_overwrite_spares_the_other_shards(out, earlier_salt, expected, digest):
    run(toy_job(salt=earlier_salt), out)
    assert [run(toy_job(), out, shard=f"{n}/2", overwrite=True).written for n in (0, 1)] == [12, 12]
    assert digest(out) == expected


@given(st.integers(0, 200), st.integers(1, 20), st.integers(1, 20), st.integers(1, 9))
def test_batches_and_shards_hold_each_item_once(count, size, group_size, parts):
    seen = []
    for part in range(parts):
        numbers = [n for n in range(count) if Shard(part, parts).holds(n, group_size)]
        for batch in runner._batches(iter(numbers), len(numbers), size, group_size, 3):
            assert len(batch) <= size
            assert group_size == 1 or len({number // group_size for number in batch}) == 1
            seen += batch
    assert sorted(seen) == list(range(count))
