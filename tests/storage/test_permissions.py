"""A replaced file keeps its readers, and a write-protected one is not replaced."""

import os
import struct
import sys

import pytest

from wordkin import KeyedVectors
from wordkin.storage.files import open_write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs owners and modes")

ACL = "system.posix_acl_access"


def mode_of(path):
    return path.stat().st_mode & 0o7777


def replace(path):
    with open_write(path) as stream:
        stream.write(b"new")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    return tmp_path / "old"


@pytest.mark.parametrize("prefix", ["", "file://"])
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_the_partial_file_is_private_and_the_mode_is_kept(old, prefix, mode):
    old.chmod(mode)
    with open_write(f"{prefix}{old}") as stream:
        stream.write(b"new")
        assert [mode_of(partial) for partial in old.parent.glob(".*.partial")] == [0o600]
    assert (old.read_bytes(), mode_of(old)) == (b"new", mode)


def test_a_new_file_has_the_usual_mode(old):
    replace(old.with_name("new"))
    assert mode_of(old.with_name("new")) == mode_of(old)


def test_the_owner_and_group_are_kept(old):
    # Only root may give a file away. Another user has a second group at most.
    owners = (1234, 5678) if os.getuid() == 0 else (os.getuid(), max(os.getgroups(), default=-1))
    os.chown(old, *owners)
    before = old.stat()
    replace(old)
    assert (old.stat().st_uid, old.stat().st_gid) == (before.st_uid, before.st_gid)


@pytest.mark.parametrize(("before", "after"), [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_a_group_that_cannot_be_kept_gains_nothing(old, monkeypatch, before, after):
    def in_another_group(descriptor, fstat=os.fstat):
        fields = list(fstat(descriptor))
        fields[5] += 1
        return os.stat_result(fields)

    old.chmod(before)
    monkeypatch.setattr(os, "fstat", in_another_group)
    replace(old)
    assert mode_of(old) == after


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's access lists")
def test_an_access_list_is_passed_on(old, monkeypatch):
    """The mode's group bits are then a mask, and alone they would let the whole group in."""
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    given = {}  # not every file system has such lists
    monkeypatch.setattr(os, "getxattr", lambda file, name: {(old, ACL): listed}[file, name])
    monkeypatch.setattr(os, "setxattr", lambda _, name, value: given.update({name: value}))
    replace(old)
    assert given == {ACL: listed}


@pytest.mark.parametrize("mode", [0o444, 0o400, 0o466])
def test_the_library_leaves_a_write_protected_file_alone(old, mode):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["oak"], [[1, 2]])
    vectors.save(old)
    old.chmod(mode)
    (link := old.with_name("link")).symlink_to(old)
    before = old.read_bytes()
    for write in (vectors.save, vectors.save_word2vec_format):
        for name in (old, link, f"file://{old}"):
            with pytest.raises(PermissionError, match="write-protected"):
                write(name)
    with pytest.raises(PermissionError, match="write-protected"):
        KeyedVectors.load(old, mmap="r+")
    assert (old.read_bytes(), set(old.parent.iterdir())) == (before, {old, link})
