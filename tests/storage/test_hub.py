"""hf:// addresses, with the real huggingface_hub and a stand-in for the Hub on loopback.

The client reads its settings when it is imported, so each case runs in a process of its own. That
process may connect to the stand-in and to nothing else.
"""

import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from helpers import small

from wordkin import KeyedVectors, TextClassifier
from wordkin.errors import MissingExtraError

# Python runs this at the start of every process, and so in workers too.
GUARD = """
import os, sys

def guard(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host, port = arguments[1][:2] if event == "socket.connect" else arguments[:2]
        if f"http://{host}:{port}" != os.environ["HF_ENDPOINT"]:
            os._exit(99)

sys.addaudithook(guard)
"""
PRELUDE = """
import shlex, sys, time
import numpy as np, pytest, wordkin
from wordkin.cli.app import main

def command(line):
    sys.argv = ["wordkin", *shlex.split(line)]
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code
"""
_RESOLVE = re.compile(r"/((?:datasets/)?[^/]+/[^/]+)/resolve/([^/]+)/(.+)")
_API = re.compile(
    r"/api/(?:models/|(?=datasets/))((?:datasets/)?[^/]+/[^/]+)(?:/(tree|paths-info|commits))?"
)


class Handler(BaseHTTPRequestHandler):
    """`server.repos` has each repository's revisions, and each revision's files."""

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def refuse(self, status, code):
        self.reply(status, headers=[("X-Error-Code", code)])

    def do_GET(self):
        if self.server.is_down:
            return  # the connection ends with no answer
        path = urlsplit(self.path).path
        if found := _RESOLVE.fullmatch(path):
            self.server.requests.append((self.command, unquote(found[3])))
            self.send_file(*map(unquote, found.groups()))
        elif (found := _API.match(path)) and found[1] in self.server.repos:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_listing(*found.groups())
        else:
            self.refuse(404, "RepoNotFound")

    do_HEAD = do_POST = do_GET

    def send_file(self, repo, revision, name):
        if repo == "acme/gated":
            return self.refuse(403, "GatedRepo")
        if repo not in self.server.repos:
            return self.refuse(401, "RepoNotFound")
        files = self.server.repos[repo].get(revision)
        if files is None:
            return self.refuse(404, "RevisionNotFound")
        if name not in files:
            return self.refuse(404, "EntryNotFound")
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        marks = [("ETag", hashlib.sha256(files[name]).hexdigest()), ("X-Repo-Commit", commit)]
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            return self.reply(206, files[name][int(span[1]) : int(span[2]) + 1], marks)
        return self.reply(200, files[name], marks)

    def send_listing(self, repo, question):
        files = self.server.repos[repo]["main"]
        listing = [
            {"type": "file", "path": name, "size": len(content), "oid": "0" * 40}
            for name, content in files.items()
        ]
        if question == "commits":  # older clients ask for these when they look at a folder
            commit = {"id": "0" * 40, "authors": [], "title": "", "message": ""}
            listing = [commit | {"date": "2020-01-01T00:00:00.000Z"}]
        self.reply(200, json.dumps(listing if question else {"id": repo}).encode())


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.repos, self.requests, self.is_down = folder, {}, [], False
        (folder / "guard").mkdir()
        (folder / "guard" / "sitecustomize.py").write_text(GUARD)

    def publish(self, repo, *files, revision="main"):
        contents = {name: Path(name).read_bytes() for name in files}
        self.repos.setdefault(repo, {})[revision] = contents

    def run(self, script, **variables):
        settings = re.compile(r"HF_|HUGGING|TRANSFORMERS_|.*_PROXY$", re.IGNORECASE)
        environment = {
            name: value for name, value in os.environ.items() if not settings.match(name)
        }
        paths = filter(None, [str(self.folder / "guard"), os.environ.get("PYTHONPATH")])
        environment |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(self.folder / "home"),
            "HF_HUB_DISABLE_XET": "1",  # its downloader is not Python, so the guard would miss it
            "PYTHONPATH": os.pathsep.join(paths),
        }
        command = [sys.executable, "-c", PRELUDE + script]
        done = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Hub(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def save_vectors(name, *words):
    vectors = KeyedVectors(2)
    vectors.add_vectors(list(words), [[1, n] for n in range(len(words))])
    vectors.save(name)


def test_every_loader_and_command_takes_one_download(hub, topics, labelled):
    model = small(topics)
    model.save("words.wordkin")
    model.wv.save_word2vec_format("words.txt")
    Path("words.txt.gz").write_bytes(gzip.compress(Path("words.txt").read_bytes()))
    classifier = TextClassifier(holdout=0, tokenizer=None).fit(*labelled)
    classifier.save("labels.wordkin")
    classifier.save_facebook("labels.bin")
    files = ["words.wordkin", "words.txt.gz", "labels.wordkin", "labels.bin"]
    hub.publish("acme/trees", *files)
    Path("shards").mkdir()
    for shard in 0, 1:
        Path(f"shards/{shard}.txt").write_text("\n".join(labelled[0][shard::2]) + "\n")

    hub.run("""
import mmap, pickle
from multiprocessing.reduction import ForkingPickler
import wordkin.fasttext, wordkin.filtering.job, wordkin.storage.mapping
at = "hf://acme/trees/"

wanted = wordkin.load_vectors("words.wordkin").vectors
assert (wordkin.Word2Vec.load(at + "words.wordkin").wv.vectors == wanted).all()
assert np.allclose(wordkin.load_vectors(at + "words.txt.gz").vectors, wanted, atol=1e-5)
mapped = wordkin.KeyedVectors.load(at + "words.wordkin", mmap="r").vectors
assert (mapped == wanted).all() and not mapped.flags.writeable
with pytest.raises(ValueError, match="needs an uncompressed local file"):
    wordkin.KeyedVectors.load(at + "words.wordkin", mmap="r+")

wordkin.storage.mapping.SMALL = 16  # so that even this file of fastText's is mapped
assert isinstance(wordkin.storage.mapping.content_of(at + "labels.bin"), mmap.mmap)
assert wordkin.fasttext.load_model(at + "labels.bin").predict("oak1")[0] == ("__label__oak",)
shared = ForkingPickler.dumps(wordkin.TextClassifier.load(at + "labels.wordkin", mmap="r"))
assert len(shared) < 2000  # the file's name
assert pickle.loads(shared).predict(["oak1"]) == ["oak"]

wordkin.filtering.job.SMALL_JOB_BYTES = 0
assert not command(f"filter {at}labels.wordkin shards --keep oak -o kept --workers 2")
assert not command(f"predict {at}labels.bin shards/0.txt")
assert not command(f"similar {at}words.wordkin 0_1")
assert not command(f"info {at}words.wordkin --verify")
assert not command(f"convert {at}words.wordkin copy.wordkin")
assert not command(f"train words.txt --continue {at}words.wordkin -o more.wordkin --epochs 1")
""")
    assert sorted(hub.requests) == sorted(
        (verb, name) for verb in ("GET", "HEAD") for name in files
    )
    kept = "".join(file.read_text() for file in Path("kept").glob("*.txt")).splitlines()
    assert sorted(kept) == sorted(labelled[0][300:])
    assert KeyedVectors.load("copy.wordkin").index_to_key == model.wv.index_to_key


def test_revisions_and_the_cache_without_a_network(hub):
    Path("in").mkdir()
    for revision in "main", "v1", "refs/pr/3", "fix/a":
        save_vectors("in/v.wordkin", revision)
        hub.publish("acme/trees", "in/v.wordkin", revision=revision)
    script = """
revisions = {"": "main", "@v1": "v1", "@refs/pr/3": "refs/pr/3", "@fix%2Fa": "fix/a"}
for spelt, word in revisions.items():
    assert wordkin.load_vectors(f"hf://acme/trees{spelt}/in/v.wordkin").index_to_key == [word]
"""
    hub.run(script)
    absent = """
time.sleep = lambda _: None  # the client tries again for half a minute
assert command("info hf://acme/trees/other.wordkin") == 1
"""
    hub.requests.clear()
    said = hub.run(script + absent, HF_HUB_OFFLINE="1").stderr
    assert "other.wordkin: It is not in the cache, and HF_HUB_OFFLINE forbids" in said
    assert hub.requests == []
    hub.is_down = True
    said = hub.run(script + absent).stderr
    assert "other.wordkin: It is not in the cache, and the Hub could not be asked" in said


def test_a_later_load_gets_a_newer_model(hub):
    for revision in "main", "next":
        save_vectors("v.wordkin", revision)
        hub.publish("acme/trees", "v.wordkin", revision=revision)

    class Moving(dict):
        """Its branch moves once the file has been fetched."""

        def get(self, revision):
            return self["next" if ("GET", "v.wordkin") in hub.requests[:-1] else "main"]

    hub.repos["acme/trees"] = Moving(hub.repos["acme/trees"])
    hub.run("""
def words():
    return wordkin.load_vectors("hf://acme/trees/v.wordkin").index_to_key

assert words() == words() == ["main"]
time.monotonic = lambda now=time.monotonic: now() + 61
assert words() == ["next"]
""")


def test_each_mistake_has_one_line(hub):
    save_vectors("v.wordkin", "oak")
    hub.publish("acme/trees", "v.wordkin")
    Path("texts.txt").write_text("oak elm\n")
    mistakes = {
        "info hf://acme/trees": "This names no file: write hf://OWNER/REPO/FILE",
        "info hf://acme/tree/v.wordkin": "There is no repository acme/tree. If it is private",
        "info hf://acme/gated/v.wordkin": "acme/gated is gated",
        "info hf://acme/trees@v9/v.wordkin": "acme/trees has no branch, tag or commit v9",
        "info hf://acme/trees/w.wordkin": "acme/trees has no such file at main",
        "info hf://acme/tr--ees/w.wordkin": "The download failed (Cannot have --",
        "convert v.wordkin hf://acme/trees/new.wordkin --force": "can only be read",
        "train texts.txt -o hf://acme/trees/new.wordkin": "can only be read",
        "filter v.wordkin texts.txt --keep oak -o hf://acme/trees/new/": "can only be read",
    }
    done = hub.run(f"""
for line in {list(mistakes)}:
    assert command(line) == 1
with pytest.raises(wordkin.WordkinError, match="can only be read"):
    wordkin.load_vectors("v.wordkin").save("hf://acme/trees/new.wordkin")
""")
    for line, cause in zip(done.stderr.splitlines(), mistakes.values(), strict=True):
        assert line.startswith("error: hf://acme/")
        assert cause in line
    assert not any("new" in name for _, name in hub.requests)


def test_a_corpus_in_a_dataset_is_streamed_and_not_cached(hub):
    Path("texts.txt").write_text("oak elm\nfir\n")
    hub.publish("datasets/acme/texts", "texts.txt")
    hub.run("""
for address in "hf://datasets/acme/texts/texts.txt", "hf://datasets/acme/texts":
    assert list(wordkin.PathLineSentences(address)) == [["oak", "elm"], ["fir"]]
""")
    assert not list(Path("home").rglob("texts.txt"))


def test_a_folder_in_a_repository_of_models_is_listed(hub):
    Path("texts.txt").write_text("oak elm\n")
    hub.publish("acme/trees", "texts.txt")
    hub.run('assert list(wordkin.PathLineSentences("hf://acme/trees")) == [["oak", "elm"]]')


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(MissingExtraError, match="'hub' extra"):
        KeyedVectors.load("hf://acme/trees/v.wordkin")
