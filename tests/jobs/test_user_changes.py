"""Whatever a user does to an output folder, and wherever a run stops, their work stays."""

import itertools
import os
import random
import shutil
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest
from toy_job import toy_job

import synth
from synth.core.errors import SynthError
from synth.runner import output_folder
from synth.runner.documents import write_document
from synth.runner.ledger import Ledger
from synth.runner.output_folder import add_files, claim
from synth.runner.run import RunOptions, run_job

ITEMS = 9
HISTORIES = int(os.environ.get("SYNTH_TEST_HISTORIES", 30))


class Killed(BaseException):
    pass


@contextmanager
def stopped_after(steps, cleans_up):
    """Stop at a rename or a removal: as a kill does, or with the cleaning up of a Ctrl-C."""
    counter = itertools.count()

    def counted(call):
        def step(*arguments, **options):
            count = next(counter)
            if count == steps or (count > steps and not cleans_up):
                raise Killed
            return call(*arguments, **options)

        return step

    def let_go(_folder, lock):
        lock.release()

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(os, name, counted(getattr(os, name)))
        if not cleans_up:
            patch.setattr(output_folder, "_release", let_go)
        patch.setattr(output_folder, "FileLock", NoLock)
        patch.setattr("synth.runner.ledger.FileLock", NoLock)
        yield


class NoLock:
    """The lock's own files are not among the steps."""

    def __init__(self, path):
        self.lock_file, self.lock = path, self

    def acquire(self, **_):
        return self

    def release(self, *_):
        pass

    __enter__, __exit__ = acquire, release


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".synth" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


class User:
    def __init__(self, folder, rng):
        self.folder, self.rng = folder, rng
        self.kept, self.gone = {}, set()

    def act(self, turn):
        files = contents(self.folder)
        if len(files) < 2:  # an emptied folder starts afresh
            return
        name = self.rng.choice(sorted(files))
        action = self.rng.choice(["edit", "same size", "empty", "move", "delete", "add"])
        if action in ("move", "delete"):
            (self.folder / name).unlink()
            self.kept.pop(name, None)
            self.gone.add(name)
        if action in ("move", "add"):
            self.put(f"{self.rng.choice(['', 'raw/', 'new/'])}mine{turn}.txt", files[name])
        elif action != "delete":
            edits = {"edit": b"edit %d" % turn, "same size": b"#" * len(files[name]), "empty": b""}
            if edits[action] != files[name]:
                self.put(name, edits[action])

    def put(self, name, content):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(content)
        self.kept[name] = content

    def take_away(self):
        for name in self.kept:
            (self.folder / name).unlink()
        self.gone |= self.kept.keys()
        self.kept = {}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folders = {salt: tmp_path_factory.mktemp("clean") for salt in "ab"}
    for salt, folder in folders.items():
        run_job(toy_job(ITEMS, salt), folder, RunOptions(1))
    return {salt: contents(folder) for salt, folder in folders.items()}


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_no_history_loses_a_users_change(tmp_path, clean, seed, monkeypatch):
    rng, out = random.Random(seed), tmp_path / "out"
    user, records, write_run = User(out, rng), [], Ledger.write_run

    def watched(ledger, record):
        """Deleted files may come back from the moment that an overwrite has cleared the folder."""
        write_run(ledger, record)
        records.append(record)
        if not record.clearing:
            assert not user.kept
            user.gone = set()

    def run(salt=None, **options):
        salt = salt or (records[-1].settings["text"]["salt"] if records else "a")
        run_job(toy_job(ITEMS, salt), out, RunOptions(1, **options))
        return salt

    monkeypatch.setattr(Ledger, "write_run", watched)
    for turn in range(10):
        options = {"resume": True, "shard": rng.choice([None, None, "0/2", "1/2"])}
        if overwrite := rng.random() < 0.3:
            options = {"overwrite": True, "salt": rng.choice("ab")}
            if rng.random() < 0.5:
                user.take_away()
        before = contents(out)
        try:
            with stopped_after(rng.choice([rng.randrange(45), 10**9]), rng.random() < 0.5):
                salt = run(**options)
            assert not overwrite or contents(out) == clean[salt]
        except Killed:
            pass
        except SynthError as error:
            assert overwrite or records[-1].clearing
            assert contents(out).items() >= before.items()
            assert any(name in str(error) for name in user.kept)
        assert contents(out).items() >= user.kept.items()
        assert not user.gone & contents(out).keys()
        for number in range(rng.randrange(3)):
            user.act(10 * turn + number)

    if records and records[-1].clearing:
        user.take_away()
    salt = run(resume=True)
    expected = {name: data for name, data in clean[salt].items() if name not in user.gone}
    found, expected = contents(out), expected | user.kept
    assert found.keys() == expected.keys()
    assert {name for name in found if found[name] != expected[name]} <= {"index.txt"}


def test_an_overwrite_that_was_stopped_goes_on_under_resume(tmp_path, clean):
    run_job(toy_job(ITEMS, "a"), tmp_path, RunOptions(1))
    with pytest.raises(Killed), stopped_after(6, cleans_up=False):
        run_job(toy_job(ITEMS, "a"), tmp_path, RunOptions(1, overwrite=True))
    run_job(toy_job(ITEMS, "a"), tmp_path, RunOptions(1, resume=True))
    assert contents(tmp_path) == clean["a"]


@pytest.mark.parametrize("kind", ["files", "folder", "through a third folder"])
def test_overwrite_spares_a_source_made_of_links(tmp_path, kind, clean):
    out, source = tmp_path / "out", tmp_path / "source"
    run_job(toy_job(ITEMS, "a"), out, RunOptions(1))
    holder = tmp_path / "third" if kind.startswith("through") else source
    (holder / "images").mkdir(parents=True)
    (holder / "images/link").symlink_to(out / ("raw" if kind == "folder" else "raw/1.bin"))
    if holder != source:
        source.mkdir()
        (source / "all").symlink_to(holder)
    with pytest.raises(SynthError, match="is a link into --out"):
        run_job(toy_job(ITEMS, "b", sources=[source]), out, RunOptions(1, overwrite=True))
    assert contents(out) == clean["a"]


def test_overwrite_leaves_a_source_of_hard_links_whole(tmp_path, clean):
    out, source = tmp_path / "out", tmp_path / "source"
    run_job(toy_job(ITEMS, "a"), out, RunOptions(1))
    shutil.copytree(out, source, copy_function=os.link)
    run_job(toy_job(ITEMS, "b", sources=[source]), out, RunOptions(1, overwrite=True))
    assert (contents(source), contents(out)) == (clean["a"], clean["b"])
    assert run_job(toy_job(ITEMS, "a"), source, RunOptions(1, resume=True)).written == 0


def train(out, content="1", **options):
    """A model with a data set inside it."""
    with claim(out, "train", {}, writes=["model.bin", "data"], **options) as folder:
        run_job(toy_job(2), folder.inner("data"), RunOptions(1, resume=True))
        folder.write({"model.bin": content, "checkpoint.bin": content})
        folder.remove(["checkpoint.bin"])


def test_overwrite_clears_inner_runs_and_later_additions_of_ours(tmp_path, digest):
    train(tmp_path / "out")
    add_files(tmp_path / "out", {"model.onnx": "1"})
    (label := tmp_path / "out/data/text/0/0.txt").write_text("corrected")
    with pytest.raises(SynthError, match=r"changed: data/text/0/0\.txt"):
        train(tmp_path / "out", "2", overwrite=True)
    label.unlink()
    train(tmp_path / "out", "2", overwrite=True)
    train(tmp_path / "fresh", "2")
    assert digest(tmp_path / "out") == digest(tmp_path / "fresh")


def test_a_run_of_the_users_inside_ours_is_theirs(tmp_path):
    train(tmp_path)
    run_job(toy_job(1), tmp_path / "predictions", RunOptions(1))
    with pytest.raises(SynthError, match=r"added: predictions/\nNothing"):
        train(tmp_path, overwrite=True)


def test_an_edited_file_stays_and_its_new_version_goes_aside(tmp_path, caplog):
    train(tmp_path)
    (tmp_path / "model.bin").write_text("mine")
    train(tmp_path, "2", resume=True)
    assert (tmp_path / "model.bin").read_text() == "mine"
    assert Path(caplog.records[0].args[1]).read_text() == "2"


def test_a_name_that_the_run_needs_is_refused_before_the_work(tmp_path):
    (tmp_path / "model.bin").write_text("mine")
    with pytest.raises(SynthError, match="in the way"):
        train(tmp_path, overwrite=True)
    assert os.listdir(tmp_path) == ["model.bin"]


def test_a_streamed_file_is_recorded_only_if_it_is_finished(tmp_path):
    with pytest.raises(Killed), claim(tmp_path, "predict", {}) as folder:
        with folder.streamed("videos/a.mp4") as path:
            assert path.suffix == ".mp4"
            path.write_text("whole")
        with folder.streamed("videos/b.mp4") as path:
            path.write_text("half")
            raise Killed
    assert contents(tmp_path) == {"videos/a.mp4": b"whole"}
    with claim(tmp_path, "predict", {}, overwrite=True):
        assert contents(tmp_path) == {}


def test_added_files_replace_only_their_own_unchanged_kind(tmp_path):
    (tmp_path / "sheet-9.jpg").write_text("mine")
    add_files(tmp_path, {"sheet-1.jpg": "a", "sheet-2.jpg": "a"})
    with pytest.raises(SynthError, match="Add --overwrite"):
        add_files(tmp_path, {"sheet-1.jpg": "b"})
    with pytest.raises(SynthError, match="in the way"):
        add_files(tmp_path, {"sheet-9.jpg": "b"}, overwrite=True)
    add_files(tmp_path, {"sheet-1.jpg": "b"}, overwrite=True, replaces=["sheet-*.jpg"])
    assert contents(tmp_path) == {"sheet-1.jpg": b"b", "sheet-9.jpg": b"mine"}
    (tmp_path / "sheet-1.jpg").write_text("drawn on")
    with pytest.raises(SynthError, match=r"changed: sheet-1\.jpg"):
        add_files(tmp_path, {"sheet-1.jpg": "c"}, overwrite=True)


def test_a_document_is_replaced_only_while_it_is_ours(tmp_path):
    write_document(file := tmp_path / "fit.yaml", "a: 1")
    with pytest.raises(SynthError, match="Add --overwrite"):
        write_document(file, "a: 2")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    write_document(file, "a: 2", overwrite=True)
    for text in (file.read_text().replace("a: 2", "a: 3"), file.read_text() + "b: 1\n", "a: 1"):
        file.write_text(text)
        with pytest.raises(SynthError, match="Move it"):
            write_document(file, "a: 4", overwrite=True)
        assert file.read_text() == text


def test_an_output_may_not_lie_among_another_sets_frames(tmp_path):
    run_job(toy_job(2), tmp_path, RunOptions(1))
    for inside in ("text", "raw/new"):
        with pytest.raises(SynthError, match="part of the data set"):
            run_job(toy_job(2), tmp_path / inside, RunOptions(1, overwrite=True))


COMMANDS = {
    "distort": partial(synth.distort_dataset, only="gaussian_blur:1"),
    "coco": partial(synth.export_dataset, format="coco"),
    "voc": partial(synth.export_dataset, format="voc"),
    "yolo": synth.export_dataset,
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("seed", range(HISTORIES // 10))
def test_real_commands_resume_around_a_users_changes(tmp_path, command, seed):
    """A file that is now broken may stop the run, with a plain error."""
    rng, source = random.Random(seed), Path(__file__).parents[1] / "released/files/clip"
    user = User(tmp_path, rng)
    for turn in range(4):
        steps = rng.randrange(40) if turn < 3 else 10**9
        with suppress(Killed), stopped_after(steps, rng.random() < 0.5):
            try:
                COMMANDS[command](source, tmp_path, resume=True, workers=1)
            except SynthError as error:
                assert any(Path(name).name in str(error) for name in user.kept)
        assert contents(tmp_path).items() >= user.kept.items()
        assert not user.gone & contents(tmp_path).keys()
        user.act(turn)
