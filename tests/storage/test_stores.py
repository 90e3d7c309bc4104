"""Remote stores, against servers on the loopback address."""

import errno
import gzip
import io
import os
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import numpy as np
import pytest
import s3fs
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from helpers import small
from moto.server import ThreadedMotoServer

from wordkin import CallbackAny2Vec, KeyedVectors, WordkinWarning
from wordkin.storage import files
from wordkin.vectors import load_vectors, save_vectors

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


def read(path):
    with files.open_read(path) as stream:
        return stream.read()


def write(path, data):
    with files.open_write(path) as stream:
        stream.write(data)


def vectors_of(count):
    vectors = KeyedVectors(100)
    matrix = np.random.default_rng(0).random((count, 100))
    vectors.add_vectors([f"w{n}" for n in range(count)], matrix)
    return vectors


@pytest.fixture
def s3(monkeypatch):
    """A server with the bucket `trees`. Setting `is_down` makes it drop every connection."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "*")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    server.is_down, serve = False, server._server.app

    def gate(environ, respond):
        if server.is_down:
            environ["werkzeug.socket"].shutdown(2)
            raise ConnectionError
        return serve(environ, respond)

    server._server.app = gate
    options = {
        "key": "fake",
        "secret": "fake",
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "client_kwargs": {"region_name": "eu-west-1"},
        "config_kwargs": {"retries": {"total_max_attempts": 1}},
    }
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    server.client = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    server.client.mkdir("trees")
    yield server
    server.is_down = False
    for key in server.client.find("trees"):
        server.client.call_s3("delete_object", Bucket="trees", Key=key.removeprefix("trees/"))
    server.client.rmdir("trees")
    server.stop()


def test_s3_takes_every_format_and_a_failed_write_changes_nothing(s3):
    vectors = vectors_of(5)
    for name in ("a", "a.bin.gz", "a.zip", "a.txt"):
        files.check_writable(path := f"s3://trees/{name}")
        save_vectors(vectors, path)
        with pytest.raises(ZeroDivisionError), files.open_write(path) as stream:
            stream.write(b"half")
            _ = 1 / 0
        assert np.array_equal(load_vectors(path).vectors, vectors.vectors)
    vectors.save_projector("s3://trees/board")
    assert read("s3://trees/board/metadata.tsv") == b"w0\nw1\nw2\nw3\nw4\n"
    assert len(files.list_files("s3://trees")) == 7
    write("s3://trees/a", b"written after the listing")
    assert read("s3://trees/a") == b"written after the listing"
    for action in (read, files.list_files):
        with pytest.raises(FileNotFoundError, match="s3://trees/absent"):
            action("s3://trees/absent")


def test_s3_folder_markers_are_no_files(s3):
    for key in ("texts/", "texts/a.txt", "texts/texts/", "texts/texts/b.txt", "texts/empty/"):
        s3.client.call_s3("put_object", Bucket="trees", Key=key, Body=b"")
    expected = ["s3://trees/texts/a.txt", "s3://trees/texts/texts/b.txt"]
    assert files.list_files("s3://trees/texts") == files.list_files("s3://trees/texts/") == expected


def test_an_outage_is_an_os_error_and_no_missing_or_damaged_file(s3):
    write(path := "s3://trees/a.gz", b"old")
    with pytest.raises(OSError, match="store failed"), files.open_read(path) as stream:
        s3.is_down = True
        stream.read()
    for action in (read, files.list_files, files.check_writable, lambda path: write(path, b"new")):
        with pytest.raises(OSError, match="store failed") as caught:
            action(path)
        assert (caught.value.errno, caught.value.filename) == (errno.EIO, path)
    s3.is_down = False
    assert read(path) == b"old"


def test_a_run_outlives_an_outage_of_its_checkpoints(s3, topics):
    class Outage(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            s3.is_down = len(model.loss_history) == 1

    saving = {"checkpoint": "s3://trees/run", "checkpoint_every": 0}
    with pytest.warns(WordkinWarning, match="was not renewed"):
        model = small(topics, epochs=3, callbacks=[Outage()], **saving)
    assert np.array_equal(KeyedVectors.load("s3://trees/run").vectors, model.wv.vectors)


class Blob(AbstractBufferedFile):
    """Like adlfs's file: closing it commits it, whatever `autocommit` says."""

    def _initiate_upload(self):
        self.blocks = []

    def _upload_chunk(self, final=False):
        self.blocks.append(self.buffer.getvalue())
        if b"refused" in self.blocks[-1]:
            raise RuntimeError("Failed to upload block")
        if final:
            Blobs.stored[self.path] = b"".join(self.blocks)


class Blobs(AbstractFileSystem):
    protocol = "blobs"

    def _open(self, path, mode, autocommit=True, **_):
        return Blob(self, path, mode, block_size=4, autocommit=autocommit)


def test_a_store_that_ignores_transactions_keeps_the_old_file():
    fsspec.register_implementation("blobs", Blobs, clobber=True)
    Blobs.stored = {}
    write("blobs://a", b"good model")
    with pytest.raises(KeyboardInterrupt), files.open_write("blobs://a") as stream:
        stream.write(b"half a model")
        raise KeyboardInterrupt
    del stream  # a file that is collected closes itself
    with pytest.raises(OSError, match="Failed to upload"):
        write("blobs://a", b"refused")
    assert Blobs.stored == {"a": b"good model"}


class Site(BaseHTTPRequestHandler):
    """Serves /MANNER/NAME. A number as the manner is the status to answer with."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        _, manner, name = self.path.split("/")
        data, status = self.server.files.get(name, b""), int(manner) if manner.isdigit() else 200
        if manner == "ranges" and "Range" in self.headers:
            first, last = map(int, re.findall("[0-9]+", self.headers["Range"]))
            data, status = data[first : last + 1], 206
        self.send_response(status)
        self.send_header("Connection", "close")
        if manner == "chunked":
            self.send_header("Transfer-Encoding", "chunked")
            chunks = [data[:3], data[3:20], data[20:], b""]
            pieces = [b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks]
        else:
            self.send_header("Content-Length", str(len(data)))
            pieces = [data[: len(data) // 2] if manner == "cut" else data]
        self.end_headers()
        self.wfile.writelines(pieces if self.command == "GET" else [])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


LARGE = vectors_of(14_000)  # more than fsspec fetches at once


@pytest.fixture(scope="module")
def site():
    native, packed = io.BytesIO(), io.BytesIO()
    LARGE.save(native)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a", data := native.getvalue())
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.files = {"a": data, "a.gz": gzip.compress(data, 0), "a.zip": packed.getvalue()}
        server.handle_error = lambda *_: None  # a client may leave early
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("manner", ["ranges", "whole", "chunked"])
@pytest.mark.parametrize("address", ["{}/a", "{}/a.gz", "{}/a.zip", "zip://a::{}/a.zip"])
def test_any_web_server_will_do(site, manner, address):
    vectors = load_vectors(address.format(f"{site}/{manner}"))
    assert np.array_equal(vectors.vectors, LARGE.vectors)


@pytest.mark.parametrize("action", [read, files.list_files])
@pytest.mark.parametrize(
    ("status", "kind"), [(403, PermissionError), (404, FileNotFoundError), (503, OSError)]
)
def test_a_web_servers_refusal_is_told_as_it_is(site, action, status, kind):
    with pytest.raises(OSError, match=f"answered {status}") as caught:
        action(f"{site}/{status}/a")
    assert type(caught.value) is kind


def test_a_broken_download_is_not_a_damaged_file(site):
    with pytest.raises(OSError, match="store failed"):
        read(f"{site}/cut/a.gz")


@pytest.mark.parametrize("action", [files.check_writable, lambda path: write(path, b"")])
def test_a_web_address_is_no_output(site, action):
    with pytest.raises(OSError, match="can only be read"):
        action(f"{site}/whole/b")
