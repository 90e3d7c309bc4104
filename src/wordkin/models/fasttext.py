"""FastText: Word2Vec, with each word standing for its own row and its character n-grams' rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from wordkin.core.settings import Settings
from wordkin.core.types import Key, PathLike
from wordkin.corpus.vocabulary import TrimRule
from wordkin.errors import FormatError, SettingsError
from wordkin.formats.fasttext_codec import read_fasttext, write_fasttext
from wordkin.formats.native import Archive
from wordkin.layers.ngrams import NGrams
from wordkin.layers.subwords import Subwords
from wordkin.models import defaults
from wordkin.models.bagged import BaggedModel
from wordkin.models.defaults import AUTO, Auto
from wordkin.models.word2vec import Word2Vec
from wordkin.training.checkpoints import Checkpoints
from wordkin.training.placement import Placement
from wordkin.vectors import FastTextKeyedVectors
from wordkin.vectors.fasttext_adapter import file_from_model, fill_model, vectors_from_file

# What `gensim.models.fasttext` offers too.
__all__ = [
    "FastText",
    "FastTextKeyedVectors",
    "ft_ngram_hashes",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]


def _refuse_gpu(device: object) -> None:
    if device == "cuda":
        raise SettingsError("subwords do not train with device='cuda' yet: use device='cpu'")


class FastText(BaggedModel, Word2Vec):
    """Train word vectors with subwords, so that misspelt and unseen words have one too.

    >>> model = FastText(corpus_file="corpus.txt", sg=1)
    >>> model.wv.most_similar("unoakable")

    The n-grams have `min_n` to `max_n` characters, and are hashed into so many buckets. Unless
    given, the lengths suit the script: 3 to 6 for English, and 1 to 2 for Chinese. The other
    arguments, and the further `options`, are those of [Word2Vec][wordkin.Word2Vec].
    """

    word_ngrams = 1

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | Sequence[PathLike] | None = None,
        sg: int = Settings.sg,
        hs: int = Settings.hs,
        vector_size: int = Settings.vector_size,
        alpha: float | None = None,
        window: int | Literal["all"] = Settings.window,
        min_count: float = Settings.min_count,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float | Auto = AUTO,
        seed: int | None = Settings.seed,
        workers: int | None = None,
        min_alpha: float = Settings.min_alpha,
        negative: int = Settings.negative,
        ns_exponent: float = Settings.ns_exponent,
        cbow_mean: int = Settings.cbow_mean,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int | Auto = AUTO,
        null_word: int = 0,
        min_n: int | Auto = AUTO,
        max_n: int | Auto = AUTO,
        sorted_vocab: int = Settings.sorted_vocab,
        bucket: int = NGrams.bucket,
        trim_rule: TrimRule | None = None,
        batch_words: int = 10_000,
        callbacks: Sequence[Any] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = Settings.shrink_windows,
        **options: Any,
    ) -> None:
        if word_ngrams != 1:
            raise SettingsError("word_ngrams must be 1: to have no n-grams, set max_n=0")
        if options.get("freeze"):
            raise SettingsError(
                "freeze cannot hold words still that share n-grams with others: leave it out, or "
                "set wv.vectors_vocab_lockf and wv.vectors_ngrams_lockf"
            )
        _refuse_gpu(options.get("device"))
        lengths = {"min_n": min_n, "max_n": max_n}
        given_lengths: dict[str, Any] = {name: n for name, n in lengths.items() if n != AUTO}
        ngrams = NGrams(**given_lengths, bucket=bucket)
        if not ngrams.lengths:  # as in gensim, max_n below min_n means none
            bucket = 0
        super().__init__(
            sg=sg,
            hs=hs,
            vector_size=vector_size,
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers,
            min_alpha=min_alpha,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            sorted_vocab=sorted_vocab,
            trim_rule=trim_rule,
            batch_words=batch_words,
            callbacks=callbacks,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
            **options,
        )
        pipeline = self.text_pipeline
        self.wv = FastTextKeyedVectors(self.vector_size, ngrams.min_n, ngrams.max_n, bucket)
        if bucket:
            self.left_out |= lengths.keys() - given_lengths.keys()
        self.text_pipeline = pipeline
        self._train_at_once(sentences, corpus_file)

    def ngrams_for(self, words: Sequence[Key]) -> NGrams:
        """The model's n-grams, with the lengths that were left out chosen for these words."""
        own = self.wv.subwords.ngrams
        lengths = defaults.choose_ngrams(words)
        chosen = replace(own, **{name: lengths[name] for name in self.left_out & lengths.keys()})
        return chosen if chosen.lengths else own  # a given min_n may exceed the chosen max_n

    def prepare_for(self, words: Sequence[Key]) -> None:
        self.wv.subwords = Subwords.untrained(self.ngrams_for(words), self.vector_size)

    def follow_checkpoint(self, checkpoints: Checkpoints | None) -> None:
        super().follow_checkpoint(checkpoints)
        saved = checkpoints.saved_metadata() if checkpoints else {}
        if "unfinished" in saved and "subwords" in saved and not len(self.wv):
            lengths = {name: saved["subwords"][name] for name in self.left_out & {"min_n", "max_n"}}
            ngrams = replace(self.wv.subwords.ngrams, **lengths)
            self.wv.subwords = Subwords.untrained(ngrams, self.vector_size)
            self.left_out -= lengths.keys()

    def get_placement(self) -> Placement:
        _refuse_gpu(self.device)
        return super().get_placement()

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        if archive.metadata.get("kind") == "model" and "subwords" not in archive.metadata:
            raise FormatError("it holds a model without subwords: open it with Word2Vec.load")
        return super().from_archive(archive)


def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]:
    """The buckets of a word's n-grams, which are their rows in `wv.vectors_ngrams`."""
    return NGrams(minn, maxn, num_buckets).buckets_of([word]).rows.tolist()


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8") -> FastTextKeyedVectors:
    """The vectors in a `.bin` or `.ftz` file of fastText's. A large file stays on disk.

    >>> load_facebook_vectors("cc.en.300.bin").most_similar("unoakable")
    """
    return vectors_from_file(read_fasttext(path, encoding))


def load_facebook_model(path: PathLike, encoding: str = "utf-8") -> FastText:
    """The model in a `.bin` file of fastText's, which can go on training."""
    model = FastText()
    fill_model(read_fasttext(path, encoding), model)
    return model


def save_facebook_model(
    model: FastText,
    path: PathLike,
    encoding: str | None = None,
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Write a `.bin` file that fastText and gensim load. `encoding` is by default the model's."""
    content = file_from_model(model, encoding)
    arguments = content.arguments._replace(lr_update_rate=lr_update_rate, word_ngrams=word_ngrams)
    write_fasttext(path, content._replace(arguments=arguments))
