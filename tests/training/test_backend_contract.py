"""What every back end must do. Nothing here looks inside one, but for its choice of blocks."""

import itertools

import devices
import numpy as np
import pytest
import reference
from helpers import ALL_MODELS, FOUR_MODELS, name_of, paces_of, small, task_of, topic_purity

from wordkin import CallbackAny2Vec, Word2Vec
from wordkin.core.settings import Settings
from wordkin.corpus.encoded import Corpus
from wordkin.errors import CorpusError, TrainingError
from wordkin.layers import sampling
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.training.backends.base import Chunk
from wordkin.training.placement import Placement

pytestmark = devices.IGNORE_EMULATION_WARNING

RATE, TILE, BATCH = 0.01, 6, 16


def steps_on(name):
    """tests/gpu-check picks these tests by their ids, to run them under the sanitizer."""
    return f"{name}-steps"


@pytest.fixture(params=["cpu", *devices.CUDA], ids=steps_on)
def exact_device(request, monkeypatch):
    """For a few steps, which the emulator takes with all 32 lanes."""
    return devices.use(request.param, monkeypatch, lanes=32)


@pytest.fixture(params=["cpu", *devices.CUDA])
def device(request, monkeypatch):
    return devices.use(request.param, monkeypatch, lanes=1)


class Bench:
    """A back end on random weights and some sentences of word numbers."""

    def __init__(self, device, sentences, words, locks=(1,), spread=0.7, **given):
        defaults = {"vector_size": 16, "sample": 0, "shrink_windows": False, "workers": 1}
        self.settings = settings = Settings(**defaults | given)
        self.device, self.sentences = device, sentences
        rng, dimension = np.random.default_rng(words), settings.vector_size
        counts = np.sort(rng.integers(1, 9, words) ** 4)[::-1].copy()
        counts[0] *= 2  # so that a huge ns_exponent makes word 0 the only noise word
        tree = Tree.from_counts(counts) if settings.hs else None
        output = OutputLayer.zeros(range(words), dimension, bool(settings.negative), tree)
        scale = spread / dimension**0.25
        output.matrix[:] = rng.normal(0, scale, output.matrix.shape)
        inputs = rng.normal(0, scale, (words, dimension)).astype(np.float32)
        self.weights = Weights(InputLayer(inputs, np.array(locks, np.float32)), output, counts)
        self.before = inputs.copy(), output.matrix.copy()
        self.ids = np.array([word for words in sentences for word in [*words, -1]], np.int32)
        corpus = Corpus(self.ids, max(map(len, sentences)), len(self.ids), len(sentences))
        task = task_of(settings, corpus.longest_sentence)
        self.paces = paces_of(task, self.weights)
        self.backend = Placement(device).open_backend(task, self.weights, corpus)

    def train(self, *cuts, rates=(RATE, RATE)):
        """Train the chunks between the cuts. Returns the loss, the predictions and the words."""
        pairs = itertools.pairwise(cuts or (0, len(self.ids)))
        self.chunks = [Chunk(*pair, *rates, seed=7) for pair in pairs]
        outcomes = self.backend.train(iter(self.chunks), 60)
        self.backend.store(self.weights)
        return np.sum(outcomes, axis=0)

    def changes(self):
        return self.weights.input.matrix - self.before[0], self.weights.output.matrix - self.before[
            1
        ]

    def steps(self, target, context, noise):
        """A window as the reference's steps. Only skip-gram's order depends on the device."""
        settings, output, chosen = self.settings, self.weights.output, []
        if settings.hs:
            nodes, code = output.tree.paths().of(target)
            chosen += zip(nodes + len(output.word_rows), 1 - code, strict=True)
        if settings.negative:
            chosen += [(target, 1), *(None if word == target else (word, 0) for word in noise)]
        tiles = [list(filter(None, chosen[at : at + TILE])) for at in range(0, len(chosen), TILE)]
        if not settings.sg:
            return [(context, tiles)]
        batches = [context[at : at + BATCH] for at in range(0, len(context), BATCH)]
        if self.device == "cpu":
            return [(batch, tiles) for batch in batches]
        return [([word], [tile]) for batch in batches for tile in tiles for word in batch]

    def assert_equals_reference(self, loss, windows, noise):
        settings, expected = self.settings, 0.0
        inputs, outputs = (matrix.astype(float) for matrix in self.before)
        how = RATE, settings.sg, settings.cbow_mean, self.paces
        if self.device == "cpu" and settings.sg and not settings.hs:
            for chunk in self.chunks:
                how = self.backend, chunk, settings.negative, self.paces
                expected += reference.train_blocks(inputs, outputs, *how)
        else:
            for step in itertools.chain(*(self.steps(*window, noise) for window in windows)):
                expected += reference.update(inputs, outputs, *step, *how)
        assert min(np.abs(change).max() for change in self.changes()) > 1e-3
        np.testing.assert_allclose(self.weights.input.matrix, inputs, atol=1e-4)
        np.testing.assert_allclose(self.weights.output.matrix, outputs, atol=1e-4)
        assert loss == pytest.approx(expected, rel=1e-3)


def assert_equals_reference(device, words, lengths=(9, 1, 2, 14), cuts=(), **given):
    rng = np.random.default_rng(1)
    sentences = [rng.integers(0, words, length).tolist() for length in lengths]
    given["negative"] = min(given.get("negative", 1), 1)
    bench = Bench(device, sentences, words, ns_exponent=1000, **given)
    loss, *_ = bench.train(*cuts)
    bench.assert_equals_reference(loss, reference.windows(sentences, bench.settings.window), [0])


@pytest.mark.parametrize("words", [3, 200], ids=["repeated-rows", "distinct-rows"])
@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
@pytest.mark.parametrize("dimension", [16, 100, 300])
def test_update_equals_the_reference(exact_device, dimension, model, words):
    assert_equals_reference(exact_device, words, vector_size=dimension, **model)


@pytest.mark.parametrize("exact_device", devices.CUDA, indirect=True, ids=steps_on)
def test_a_very_long_vector(exact_device):
    """Its tiles hold one output row, which makes no difference to CBOW."""
    assert_equals_reference(exact_device, 20, lengths=[4], vector_size=1056, hs=1)


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_a_wide_window(exact_device, model):
    assert_equals_reference(exact_device, 50, lengths=[80], window=35, spread=0.4, **model)


@pytest.mark.parametrize("sg", [0, 1])
def test_windows_reach_across_the_ends_of_chunks(exact_device, sg):
    assert_equals_reference(exact_device, 30, lengths=[300, 5], cuts=(0, 3, 4, 301, 307), sg=sg)


def test_cbow_by_sum_divides_the_error(exact_device):
    assert_equals_reference(exact_device, 9, cbow_mean=0)


@pytest.mark.parametrize("dimension", [16, 300])
@pytest.mark.parametrize("sg", [0, 1])
def test_lock_factors_scale_the_input_updates(exact_device, sg, dimension):
    assert_equals_reference(exact_device, 4, sg=sg, locks=[0, 1, 0.5, 1], vector_size=dimension)


@pytest.mark.parametrize(("sg", "negative"), [(0, 5), (1, 5), (0, 20)])
def test_a_window_shares_its_noise_words(exact_device, sg, negative):
    bench = Bench(exact_device, [[1, 2, 3, 4, 5]], 20_000, sg=sg, hs=sg, negative=negative)
    loss, *_ = bench.train(2, 3)
    noise = np.setdiff1d(np.flatnonzero(bench.changes()[1][:20_000].any(axis=1)), [3])
    assert len(noise) == negative
    bench.assert_equals_reference(loss, [(3, [1, 2, 4, 5])], noise)


def steady_bench(device, sentences, words, **given):
    """Every sigmoid stays at a half, so an output row's change counts its steps."""
    bench = Bench(device, sentences, words, locks=[0], spread=0, rate_rule="flat", **given)
    bench.weights.input.matrix[:, 0] = 1e-3
    bench.backend.load(bench.weights)
    return bench


def test_noise_follows_the_counts_and_is_never_the_target(device):
    bench = steady_bench(device, [[0, 0]] * 5000, 12)
    bench.train(rates=(1e-3, 1e-3))
    steps = bench.changes()[1][:, 0] / 0.5e-6
    expected = -5 * 10_000 * sampling.noise_probabilities(bench.weights.counts, 0.75)
    assert steps[0] == pytest.approx(10_000, rel=0.01)
    assert (np.abs(steps - expected)[1:] < 4 * np.sqrt(-8 * expected[1:])).all()  # 8 uses a draw


def test_the_rate_falls_along_a_chunk(device):
    words = np.arange(1, 2001)
    bench = steady_bench(device, [words], 2001, negative=1, ns_exponent=1000)
    bench.train(rates=(0.05, 0.01))
    rates = bench.changes()[1][words, 0] / 0.5e-3
    np.testing.assert_allclose(rates, np.linspace(0.05, 0.01, 2000), atol=1e-4)


def test_subsampling_and_shrinking_go_by_their_odds_wherever_the_cuts_are(exact_device):
    words = np.random.default_rng(0).integers(0, 20, 800)

    def counted(*cuts, **given):
        bench = Bench(exact_device, [words], 20, sg=1, negative=1, window=2, sample=0.01, **given)
        return bench, *bench.train(*cuts)[1:]

    bench, pairs, kept = counted()
    keep = sampling.keep_probabilities(bench.weights.counts, 0.01)[words]
    assert keep.sum() < 700
    assert kept == pytest.approx(keep.sum(), abs=4 * np.sqrt(keep @ (1 - keep)))
    assert pairs == 4 * kept - 6
    assert counted(0, 1, 300, 301, 801)[1:] == (pairs, kept)
    assert counted(shrink_windows=True)[1] == pytest.approx(3 * kept, abs=4 * np.sqrt(kept))


def test_looking_for_pairs_trains_nothing(exact_device):
    bench = Bench(exact_device, [[1], [2], [3, 4]], 5)
    assert not bench.backend.has_pairs([Chunk(0, 4, RATE, RATE, 0)])
    assert bench.backend.has_pairs([Chunk(0, 4, RATE, RATE, 0), Chunk(4, 7, RATE, RATE, 0)])
    assert bench.train(0, 4).tolist() == [0, 0, 2]
    assert not any(change.any() for change in bench.changes())


def test_measuring_trains_nothing_and_gives_the_loss_that_a_slow_run_would(exact_device):
    bench = Bench(exact_device, [[1, 2, 3], [3, 4]], 5, hs=1, negative=0)
    measured = bench.backend.measure()
    assert bench.backend.measure() == pytest.approx(measured)
    assert bench.train(rates=(1e-9, 1e-9)) == pytest.approx(measured)
    assert max(np.abs(change).max() for change in bench.changes()) < 1e-6


def test_training_stops_when_the_time_is_up_and_can_be_stored_after_closing(exact_device):
    bench = Bench(exact_device, [[1, 2], [3, 4]], 5)
    chunks = iter([Chunk(0, 3, RATE, RATE, 0), Chunk(3, 6, RATE, RATE, 0)])
    assert len(bench.backend.train(chunks, -1)) == 1
    assert next(chunks).start == 3
    bench.backend.close()
    bench.backend.store(bench.weights)
    assert bench.changes()[0].any(axis=1).tolist() == [False, True, True, False, False]


@pytest.mark.parametrize("value", [-40, np.inf, np.nan])
def test_the_largest_value_is_found(exact_device, value):
    bench = Bench(exact_device, [[1, 2] * 50], 300)
    in_first_rows = max(np.abs(matrix[:299]).max() for matrix in bench.before)
    bench.weights.output.matrix[-1, -1] = value
    bench.backend.load(bench.weights)
    np.testing.assert_equal(bench.backend.largest_value(), abs(value))
    assert bench.backend.largest_value(299) == in_first_rows


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_each_model_finds_the_topics(device, topics, model):
    trained = small(topics, device=device, **model)
    assert topic_purity(trained.wv) == 1
    assert trained.loss_history[-1] < trained.loss_history[0]
    assert trained.fixed_sample_losses[-1] == pytest.approx(
        small(topics, **model).fixed_sample_losses[-1], rel=0.03
    )


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
@pytest.mark.parametrize(
    ("words", "settings"),
    [(34, {}), (34, {"window": 100}), (2, {"window": 100}), (34, {"negative": 100})],
    ids=str,
)
def test_small_vocabularies_stay_stable(device, model, words, settings):
    rng = np.random.default_rng(0)
    walks = [rng.choice(rng.choice(words, 3), 150) for _ in range(20)]
    walks += [rng.choice(words, 30).repeat(8) for _ in range(10)]
    trained = small(walks, epochs=2, device=device, **model | settings)
    assert np.abs(trained.wv.vectors).max() < 20
    decisions = (trained.negative and trained.negative + 1) + trained.hs * np.log2(words)
    assert trained.loss_history[-1] < decisions * np.log(2)  # an untrained model's loss


def test_frozen_words_keep_their_bits(device, topics):
    start = small([sentence for sentence in topics if sentence[0][0] != "3"]).wv
    trained = small(topics, init=start, freeze=True, device=device).wv
    np.testing.assert_array_equal(trained[start.index_to_key], start.vectors)
    assert (len(start), len(trained), topic_purity(trained)) == (30, 40, 1)


def test_a_saved_model_goes_on_training_on_another_device(device, topics, tmp_path):
    model = small(topics, epochs=1, hs=1, alpha=0.01, device=device)
    for next_device in ("cpu", device):
        model.save(tmp_path / f"{model.train_count}.wordkin")
        model = Word2Vec.load(tmp_path / f"{model.train_count}.wordkin", mmap="r")
        assert model.device == "cpu"
        model.device = next_device
        model.train(topics)
    assert (np.diff(model.loss_history) < -0.01).all()
    assert len(model.loss_history) == 3


@pytest.mark.parametrize("first_on_cpu", [False, True])
def test_a_checkpoint_resumes_on_another_device(device, first_on_cpu, topics, tmp_path):
    class Interrupt(CallbackAny2Vec):
        def on_epoch_end(self, model):
            if len(model.loss_history) == 2:
                raise KeyboardInterrupt

    class Count(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            begun.append(len(model.loss_history))

    begun = []
    first, second = ("cpu", device) if first_on_cpu else (device, "cpu")
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    with pytest.raises(KeyboardInterrupt):
        small(topics, device=first, callbacks=[Interrupt()], **saving)
    resumed = small(topics, device=second, resume=True, callbacks=[Count()], **saving)
    unbroken = small(topics, device=first)
    assert begun == [2, 3, 4]
    assert resumed.loss_history == pytest.approx(unbroken.loss_history, rel=0.05)


def test_callbacks_see_the_weights_and_change_them(device, topics):
    class Meddle(CallbackAny2Vec):
        def on_epoch_end(self, model):
            if len(model.loss_history) == 1:
                assert np.abs(model.syn1neg).max() > 0.1
                model.wv.vectors[0] = 0.5
                model.wv.vectors_lockf = np.arange(len(model.wv)) > 0
            if len(model.loss_history) == 2:
                model.alpha = model.min_alpha = 1e-9
                self.vectors = model.wv.vectors.copy()

    model = small(topics, epochs=3, device=device, callbacks=[meddle := Meddle()])
    assert (model.wv.vectors[0] == 0.5).all()
    np.testing.assert_allclose(model.wv.vectors, meddle.vectors, atol=1e-5)


@pytest.mark.parametrize("alpha", [5, 1e30])
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_divergence_is_an_error(device, topics, model, alpha):
    with pytest.raises(TrainingError, match=r"diverged.*alpha"):
        small(topics, alpha=alpha, device=device, **model)


def test_a_corpus_that_subsampling_empties_is_an_error(device):
    with pytest.raises(CorpusError, match="leaves no word pairs"):
        small([["a", "b"]], sample=1e-12, device=device)


def test_window_all_pairs_every_item_of_a_basket(device):
    model = small([list(range(400)), [0, 1]], window="all", sg=1, epochs=1, device=device)
    pairs = model.get_latest_training_loss() / model.loss_history[0]
    assert pairs == pytest.approx(400 * 399 + 2)
