import errno
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from helpers import FOUR_MODELS, WORDKIN, assert_same_model, name_of, run_wordkin, small

from wordkin import CallbackAny2Vec, Word2Vec, load_vectors
from wordkin.errors import SettingsError, TrainingError, WordkinWarning
from wordkin.formats import native
from wordkin.training import checkpoints, trainer

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def position_in(path):
    position = native.read_archive(path).metadata["checkpoint"]["position"]
    return position["epoch"], position["offset"]


class Crash(Exception):
    pass


@pytest.fixture
def crash_after(monkeypatch):
    """Checkpoint after every chunk, and crash after so many checkpoints."""
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)
    monkeypatch.setattr("wordkin.training.plan.LONGEST_CHUNK", 2000)

    def arm(count):
        left = iter(range(count - 1, -1, -1))

        def write(path, archive):
            native.write_archive(path, archive)
            if next(left, None) == 0:
                raise Crash

        monkeypatch.setattr(checkpoints, "write_archive", write)

    return arm


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_a_run_broken_at_every_chunk_equals_an_unbroken_one(topics, tmp_path, crash_after, model):
    settings = {"epochs": 2, "sample": 0.01, "vector_size": 15, **model}
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0, "resume": True}
    reached = []
    for _ in range(9):
        crash_after(1)
        with pytest.raises(Crash):
            small(topics, **settings, **saving)
        reached.append(position_in(tmp_path / "run"))
    offsets = 2000, 4000, 6000, 7800
    assert reached == [*((epoch, offset) for epoch in (0, 1) for offset in offsets), (2, 0)]
    crash_after(0)
    resumed, unbroken = small(topics, **settings, **saving), small(topics, **settings)
    assert_same_model(resumed, unbroken)
    assert resumed.get_latest_training_loss() == unbroken.get_latest_training_loss()
    assert resumed.train_count == 1
    assert_same_model(Word2Vec.load(tmp_path / "run"), unbroken)


def test_a_later_train_call_resumes_too(topics, tmp_path, crash_after):
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0, "resume": True}
    unbroken, resumed = small(topics, epochs=1), small(topics, epochs=1)
    crash_after(6)
    with pytest.raises(Crash):
        small(topics, epochs=1).train(topics, epochs=3, **saving)
    assert resumed.train(topics, epochs=3, **saving) == unbroken.train(topics, epochs=3)
    assert_same_model(resumed, unbroken)


def test_what_callbacks_changed_is_resumed_too(topics, tmp_path, crash_after):
    class Slow(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            model.alpha /= 2
            model.wv.vectors_lockf = model.wv.vectors_lockf * 0.9

    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0, "resume": True}
    crash_after(10)
    with pytest.raises(Crash):
        small(topics, callbacks=[Slow()], seed=None, **saving)
    resumed = small(topics, callbacks=[Slow()], seed=None, **saving)
    assert_same_model(resumed, small(topics, callbacks=[Slow()], seed=resumed.seed))


def test_the_interrupted_model_itself_resumes(topics, tmp_path, crash_after):
    model = small()
    model.build_vocab(topics)
    crash_after(6)
    with pytest.raises(Crash):
        model.train(topics, checkpoint=tmp_path / "run", checkpoint_every=0)
    model.train(topics, checkpoint=tmp_path / "run", resume=True)
    assert_same_model(model, small(topics))


@pytest.fixture
def unfinished(topics, tmp_path, crash_after):
    crash_after(5)
    with pytest.raises(Crash):
        small(topics, checkpoint=tmp_path / "run", checkpoint_every=0)
    return tmp_path / "run"


def test_another_run_is_refused_by_name_and_leaves_the_checkpoint(topics, unfinished):
    before, saving = unfinished.read_bytes(), {"checkpoint": unfinished, "resume": True}
    with pytest.raises(SettingsError, match="window=5, not 4"):
        small(topics, window=4, **saving)
    with pytest.raises(SettingsError, match="another corpus"):
        small([*topics[1:], topics[0]], **saving)
    with pytest.raises(SettingsError, match="other starting vectors"):
        small(topics, init=small(topics).wv, **saving)
    with pytest.raises(SettingsError, match=r"unfinished run \(1 of 5 epochs\): add resume=True"):
        small(topics, checkpoint=unfinished)
    assert unfinished.read_bytes() == before
    assert len(small(topics, workers=2, **saving).loss_history) == 5


def test_an_unfinished_checkpoint_opens_as_a_model_and_says_so(unfinished):
    with pytest.warns(WordkinWarning, match="unfinished run"):
        load_vectors(unfinished)
    with pytest.warns(WordkinWarning, match="unfinished run: 1 of 5 epochs"):
        assert len(Word2Vec.load(unfinished).wv) == 40


def test_a_file_that_is_no_checkpoint_is_never_overwritten(topics, tmp_path):
    small(topics, epochs=1).save(tmp_path / "model")
    with pytest.raises(FileExistsError):
        small(topics, checkpoint=tmp_path / "model", resume=True)
    with pytest.raises(SettingsError, match="checkpoint="):
        small(topics, resume=True)


def test_diverged_weights_never_replace_a_good_checkpoint(topics, tmp_path):
    class Spoil(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.wv.vectors[-1] = np.inf

    with pytest.raises(TrainingError, match="diverged"):
        small(topics, checkpoint=tmp_path / "run", checkpoint_every=0, callbacks=[Spoil()])
    assert np.isfinite(native.read_archive(tmp_path / "run").tensors["vectors"]).all()


@posix_only
def test_a_full_disk_keeps_the_last_checkpoint_and_the_run(topics, tmp_path):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)

    class FillDisk(CallbackAny2Vec):
        def on_epoch_end(self, model):
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))

    unbroken = small(topics)
    try:
        with pytest.warns(WordkinWarning, match=os.strerror(errno.EFBIG)):
            model = small(
                topics, checkpoint=tmp_path / "run", checkpoint_every=0, callbacks=[FillDisk()]
            )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert_same_model(model, unbroken)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert_same_model(small(topics, checkpoint=tmp_path / "run", resume=True), unbroken)


@pytest.fixture
def long_run(tmp_path):
    """A command of some seconds that spends much of them writing checkpoints."""
    words = np.random.default_rng(0).integers(0, 30_000, (15_000, 20))
    (tmp_path / "ids.txt").write_text("\n".join(" ".join(map(str, row)) for row in words))
    flags = "--model skipgram --dim 100 --epochs 10 --workers 1 --quiet"
    return ["train", tmp_path / "ids.txt", "-o", tmp_path / "out", *flags.split()]


def wait_for(condition, process):
    deadline = time.monotonic() + 200
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.001)


@posix_only
def test_kill_9_at_many_moments_loses_nothing_and_leaves_nothing(long_run, tmp_path):
    path, scratch = tmp_path / "run", tmp_path / "scratch"
    scratch.mkdir()
    command = [*long_run, "--checkpoint", path, "--checkpoint-every", "0", "--resume"]
    half_written, reached = 0, []
    for delay in (0, 0.003, 0.01, 0.02, 0.04, 0.15, 0.3, 0, 0.005):
        known = set(tmp_path.glob("*.partial"))
        process = subprocess.Popen([*WORDKIN, *command], env=os.environ | {"TMPDIR": str(scratch)})
        wait_for(
            lambda known=known: set(tmp_path.glob("*.partial")) - known and path.exists(), process
        )
        time.sleep(delay)
        process.kill()
        process.wait()
        reached.append(position_in(path))
        half_written += len(list(tmp_path.glob("*.partial")))
    assert half_written
    assert reached == sorted(reached)
    assert run_wordkin(*command).returncode == 0
    assert {file.name for file in tmp_path.rglob("*")} == {"ids.txt", "out", "run", "scratch"}
    resumed = Word2Vec.load(tmp_path / "out")
    assert run_wordkin(*long_run).returncode == 0
    assert_same_model(resumed, Word2Vec.load(tmp_path / "out"))


@posix_only
@pytest.mark.parametrize("saves", [True, False])
@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_and_writes_the_checkpoint(long_run, tmp_path, kind, saves):
    command = [
        *WORDKIN,
        *long_run[: long_run.index("--epochs")],
        "--epochs",
        "100000",
        "--workers",
        "2",
    ]
    command += ["--checkpoint", tmp_path / "run"] * saves
    # A test runner in the background has Ctrl-C ignored, which a child would inherit.
    listen = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **listen) as process:
        next(line for line in process.stderr if line.startswith("epoch 1/"))
        process.send_signal(kind)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + kind
    assert {file.name for file in tmp_path.iterdir()} == {"ids.txt", *["run"] * saves}
    if saves:
        assert (
            native.read_archive(tmp_path / "run").metadata["checkpoint"]["position"]["epoch"] >= 1
        )
