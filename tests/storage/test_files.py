import errno
import gzip
import os
import subprocess
import sys
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from wordkin.errors import FormatError, SettingsError
from wordkin.formats.outputs import check_output
from wordkin.storage import files
from wordkin.storage.files import scratch_folder

DATA = b"oak elm fir\n" * 1000


def read(path):
    with files.open_read(path) as stream:
        return stream.read()


def write(path, data=DATA):
    with files.open_write(path) as stream:
        stream.write(data)


def make_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("suffix", [".gz", ".GZ", ".bz2", ".xz", ".lzma", ".zip"])
def test_compression_goes_by_suffix_and_damage_is_named(tmp_path, suffix):
    path = tmp_path / f"a.txt{suffix}"
    write(path)
    packed = path.read_bytes()
    assert read(path) == DATA
    assert len(packed) < len(DATA) / 10
    for damaged in (packed[: len(packed) // 2], DATA):
        path.write_bytes(damaged)
        with pytest.raises(FormatError, match="not whole"):
            read(path)


@pytest.mark.parametrize("name", ["a[1]*.txt", "a::b.txt", "森 林.txt", "x" * 250])
def test_a_local_name_is_taken_literally(tmp_path, name):
    write(tmp_path / name)
    assert files.list_files(tmp_path) == [str(tmp_path / name)]
    assert read(tmp_path / name) == DATA


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.zip"])
def test_remote_files_are_replaced_whole_or_not_at_all(tmp_path, name):
    path = f"memory://{tmp_path.name}/{name}"
    files.check_writable(path)
    write(path)
    with pytest.raises(ZeroDivisionError), files.open_write(path) as stream:
        stream.write(b"half")
        _ = 1 / 0
    assert [read(file) for file in files.list_files(f"memory://{tmp_path.name}")] == [DATA]


def test_an_unknown_protocol_is_named():
    with pytest.raises(FormatError, match="nosuch"):
        read("nosuch://a.txt")


def test_a_folder_lists_its_visible_files_and_zip_members(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("c.txt", "b/a.txt", ".hidden"):
        (tmp_path / name).write_bytes(name.encode())
    members = {"y[1].gz": gzip.compress(b"y"), "x": b"x", "__MACOSX/x": b"", "d/": b""}
    make_zip(tmp_path / "a.zip", members)
    assert [read(file) for file in files.list_files(tmp_path)] == [b"x", b"y", b"b/a.txt", b"c.txt"]


def test_a_zip_of_many_files_names_them(tmp_path):
    with pytest.raises(FormatError, match=r"2 files.*zip://one::"):
        read(make_zip(tmp_path / "a.zip", {"one": b"1", "two": b"2"}))


@pytest.mark.parametrize("action", [read, files.list_files])
def test_a_missing_file_is_named(tmp_path, action):
    with pytest.raises(FileNotFoundError, match=r"absent\.gz"):
        action(tmp_path / "absent.gz")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    write(path)
    with pytest.raises(OSError, match=r"a\.txt'"), files.open_write(path) as stream:
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert read(path) == DATA
    assert list(tmp_path.iterdir()) == [path]


def test_the_next_writer_cleans_up_after_a_killed_one(tmp_path):
    path = tmp_path / "a.txt"
    write(path)
    program = (
        "import os, sys; from wordkin.storage.files import open_write\n"
        "with open_write(sys.argv[1]) as stream: stream.write(b'half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 9
    assert read(path) == DATA
    assert len(list(tmp_path.iterdir())) == 2
    write(path)
    assert list(tmp_path.iterdir()) == [path]


def test_two_writers_do_not_disturb_each_other(tmp_path):
    with files.open_write(tmp_path / "a") as slow:
        write(tmp_path / "a", b"quick")
        slow.write(b"slow")
    assert read(tmp_path / "a") == b"slow"


@pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and named pipes")
def test_links_modes_and_pipes_are_kept(tmp_path):
    real, link, pipe = tmp_path / "real", tmp_path / "link", tmp_path / "pipe"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write(link)
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (1, DATA, 0o600)
    os.mkfifo(pipe)
    files.check_writable(pipe)
    files.check_writable("/dev/stdout")
    threading.Thread(target=write, args=[pipe], daemon=True).start()
    assert read(pipe) == DATA
    assert pipe.is_fifo()


def test_check_writable_names_the_cause_and_leaves_nothing(tmp_path):
    with pytest.raises(IsADirectoryError):
        files.check_writable(tmp_path)
    with pytest.raises(FileNotFoundError, match="Cannot write in the folder"):
        files.check_writable(tmp_path / "absent" / "a.txt")
    files.check_writable(tmp_path / "a.txt")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs file locks")
def test_a_killed_processs_scratch_folder_is_removed_and_a_live_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "wordkin-killed").mkdir()
    (tmp_path / "wordkin-killed" / "in-use").touch()
    with scratch_folder() as first, scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {first, second}
    assert not list(tmp_path.iterdir())


@pytest.fixture
def windows(monkeypatch):
    """An open file can be neither removed, renamed nor replaced."""

    def refusing(action):
        def act(*paths, **options):
            in_use = {Path(file.path) for file in psutil.Process().open_files()}
            if any(Path(path).resolve() in in_use for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied", os.fspath(paths[0]))
            return action(*paths, **options)

        return act

    for name in ("unlink", "rename", "replace"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    for module in ("storage.scratch", "storage.replacing", "formats.outputs"):
        monkeypatch.setattr(f"wordkin.{module}.sys", SimpleNamespace(platform="win32"))


def test_a_file_that_cannot_take_its_place_is_kept_and_named(tmp_path, windows):
    path = tmp_path / "a.txt"
    write(path, b"old")
    with path.open("rb"):
        for data in (b"newer", b"newest"):
            with pytest.raises(PermissionError, match="the new one is kept as") as caught:
                write(path, data)
    assert read(path) == b"old"
    write(path)
    (kept,) = set(tmp_path.iterdir()) - {path}
    assert kept.match("new-*-a.txt")
    assert str(kept) in caught.value.strerror
    assert read(kept) == b"newest"


def test_windows_removes_only_what_the_killed_left(tmp_path, monkeypatch, windows):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "wordkin-killed").mkdir()
    (tmp_path / "wordkin-killed" / "in-use").touch()
    with scratch_folder() as first, scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {first, second}
        assert (first / "in-use").exists()
    test_two_writers_do_not_disturb_each_other(tmp_path)


def test_windows_is_not_told_of_dev_stdout(windows):
    with pytest.raises(SettingsError, match=r"must be a file$"):
        check_output("-", [], kind="model", force=False)
