"""Runs on a real cluster of three nodes. test_cluster.py starts this in a network namespace."""

import contextlib
import gzip
import os
import select
import socket
from pathlib import Path

import fsspec
import numpy as np
import psutil
import pytest
import ray
from helpers import assert_same_model, run_wordkin, small, topic_purity
from ray.cluster_utils import Cluster

from wordkin import CallbackAny2Vec, FastText, Word2Vec
from wordkin.corpus.reading import Reader
from wordkin.errors import CorpusError, SettingsError, TrainingError
from wordkin.formats import native
from wordkin.training import checkpoints, trainer
from wordkin.training.backends.ray import backend, group

NODE = {"num_cpus": 1, "object_store_memory": 80 << 20}
SETTINGS = {"replicas": 2, "epochs": 2, "hs": 1, "vector_size": 15, "sample": 0.01, "min_count": 2}


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]


@pytest.fixture(scope="module")
def cluster():
    noticing = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
    head = NODE | {"num_cpus": 0, "include_dashboard": False, "_system_config": noticing}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    try:
        for _ in range(2):
            cluster.add_node(**NODE)
        ray.init(cluster.address, log_to_driver=False)
        yield cluster
    finally:
        ray.shutdown()
        cluster.shutdown()


@pytest.fixture(autouse=True)
def one_round_at_a_time(monkeypatch):
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)


@pytest.fixture
def corpus(topics, tmp_path):
    """Uneven files: one is cut between the readers, and one cannot be."""
    lines = [
        " ".join([*sentence, f"rare{n // 2 if n < 90 else n}"]) for n, sentence in enumerate(topics)
    ]
    (folder := tmp_path / "corpus").mkdir()
    (folder / "a.txt").write_text("\r\n".join(lines[:400]), encoding="utf-8-sig")
    (folder / "b.txt").touch()
    (folder / "c.txt.gz").write_bytes(gzip.compress("\n".join(lines[400:]).encode()))
    return folder


def kill_node_of_an_actor(cluster):
    """Kill all of a node's processes at once, as a power cut would, and add an empty node."""
    node = next(iter(cluster.worker_nodes))  # each has one CPU, and so one actor
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    for process in [raylet, *raylet.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    cluster.remove_node(node, allow_graceful=False)
    cluster.add_node(**NODE, wait=False)


def test_an_address_where_no_cluster_listens_is_reported(corpus):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(TrainingError, match="no Ray cluster answers at 127"):
            small(corpus_file=corpus, ray=f"127.0.0.1:{deaf.getsockname()[1]}", replicas=2)
    for address in ("head", "head:99999", "ray://head:10001"):
        with pytest.raises(SettingsError, match="HOST:PORT"):
            small(corpus_file=corpus, ray=address, replicas=2)


def attempts_on_other_hosts():
    """There is no route to any, and the kernel counts each search for one."""
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


@pytest.fixture
def plain_ray(tmp_path, monkeypatch):
    """Ray as a user has it. Any web request would go to the proxy that is yielded."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER":
        monkeypatch.delenv(name)
    monkeypatch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", True)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in "http_proxy", "https_proxy":
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
        yield proxy
    ray._raylet.AuthenticationTokenLoader.instance().reset_cache()


def test_an_embedded_ray_keeps_to_itself_with_threads_and_callbacks(plain_ray, topics, tmp_path):
    class Pin(CallbackAny2Vec):
        def on_train_begin(self, model):
            assert ray.get(ray.remote(num_cpus=0)(lambda: Path.home()).remote()) == tmp_path

        def on_epoch_begin(self, model):
            if model.loss_history:
                model.window = 3
                model.wv.vectors[3] = model.wv.vectors[3].round(2)
                model.wv.vectors_lockf = (np.arange(len(model.wv)) != 3).astype(np.float32)

    environment, attempts = dict(os.environ), attempts_on_other_hosts()
    corpus = tmp_path / "long.txt"
    corpus.write_text("".join(" ".join(sentence) + "\n" for sentence in topics) * 20)
    model = small(
        corpus_file=corpus, ray="local", replicas=1, workers=2, epochs=2, callbacks=[Pin()]
    )
    assert topic_purity(model.wv) == 1
    assert (model.wv.vectors[3] == model.wv.vectors[3].round(2)).all()
    assert not ray.is_initialized()
    assert environment.items() <= os.environ.items()
    assert (tmp_path / ".ray" / "auth_token").stat().st_mode & 0o777 == 0o600
    assert not select.select([plain_ray], [], [], 0)[0]
    assert attempts_on_other_hosts() == attempts


def test_a_run_that_loses_a_node_and_actors_equals_the_local_one(
    cluster, corpus, monkeypatch, caplog
):
    def kill_in_mid_round(self, method, *arguments):
        calls.append(method)
        moment = method, calls.count(method)
        if moment == ("advance", 3):  # the merged rows of one shard go with the node
            kill_node_of_an_actor(cluster)
        if moment == ("advance", 6):  # one replica is a round ahead when the other is lost
            ray.get(self._group.actors[1].advance.remote(*arguments))
            ray.kill(self._group.actors[0])
            return ray.get([self._group.actors[0].advance.remote(*arguments)])
        if moment == ("train", 12):  # only the driver's copy is left
            for actor in self._group.actors:
                ray.kill(actor)
        return ask_all(self, method, *arguments)

    local = small(corpus_file=corpus, **SETTINGS)
    calls, ask_all = [], backend.ActorReplicas._ask_all
    monkeypatch.setattr(backend.ActorReplicas, "_ask_all", kill_in_mid_round)
    monkeypatch.setattr(Reader, "read", None)  # the driver reads nothing
    remote = small(corpus_file=corpus, ray=cluster.address, **SETTINGS)
    assert_same_model(remote, local)
    assert remote.corpus_count == local.corpus_count
    assert remote.corpus_total_words == local.corpus_total_words
    assert caplog.text.count("was lost") >= 4


def test_subwords_train_as_on_local_replicas(cluster, corpus):
    given = {"corpus_file": corpus, "kind": FastText, "replicas": 2, "epochs": 2}
    remote, local = small(ray=cluster.address, **given), small(**given)
    assert_same_model(remote, local)
    np.testing.assert_array_equal(remote.wv["2_77"], local.wv["2_77"])


def test_the_command_resumes_a_lost_drivers_run(cluster, corpus, tmp_path, monkeypatch):
    class Lost(Exception):
        pass

    def write_and_die(path, archive):
        native.write_archive(path, archive)
        if archive.metadata["checkpoint"]["position"]["epoch"] == 1:
            raise Lost

    local = small(corpus_file=corpus, replicas=2, epochs=2)
    monkeypatch.setattr(checkpoints, "write_archive", write_and_die)
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    with pytest.raises(Lost):
        small(corpus_file=corpus, replicas=2, epochs=2, ray=cluster.address, **saving)
    flags = "--dim 16 --min-count 1 --sample 0 --epochs 2 --replicas 2 --resume --checkpoint run"
    done = run_wordkin(
        "train", "corpus", "-o", "out", "--ray", cluster.address, *flags.split(), cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert "epoch 1/2" not in done.stderr
    assert f"loss {local.fixed_sample_losses[1]:.4f}" in done.stderr
    assert_same_model(Word2Vec.load(tmp_path / "out"), local)


def test_too_few_cpus_are_reported(cluster, corpus, monkeypatch):
    with pytest.raises(TrainingError, match="2 CPUs have room for 0 replicas with workers=2"):
        small(corpus_file=corpus, ray=cluster.address, replicas=1, workers=2)
    monkeypatch.setattr(group, "PATIENCE", 0.5)
    taken = ray.util.placement_group([{"CPU": 1}] * 2)
    assert taken.wait(60)
    try:
        with pytest.raises(TrainingError, match="no room for 2 replicas"):
            small(corpus_file=corpus, ray=cluster.address, replicas=2)
    finally:
        ray.util.remove_placement_group(taken)


def test_a_file_that_only_the_driver_sees_is_reported(cluster):
    with fsspec.open("memory://private.txt", "w") as file:
        file.write("oak elm\n")
    with pytest.raises(CorpusError, match=r"the node .* cannot read memory://private\.txt"):
        small(corpus_file="memory://private.txt", ray=cluster.address, replicas=1)
