"""A whole model to and from the content of fastText's files."""

import numpy as np

from wordkin.core.settings import Settings
from wordkin.errors import FormatError, SettingsError, warn
from wordkin.formats import facebook
from wordkin.formats.facebook import Facebook, encode_words
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import OutputLayer
from wordkin.models.state import ModelState
from wordkin.storage.decoding import checked_encoding
from wordkin.vectors.facebook import from_facebook, to_facebook

_LARGEST = 2**31 - 1  # of the header's numbers
_RATE, _NOISE_EXPONENT = 0.05, 0.5  # fastText's, which its files do not store


def sample_for(t: float) -> float:
    """fastText keeps every word at a `t` of 1 or more, where `sample` would be a count."""
    return 0 if t >= 1 else t


def unpack_model(file: Facebook, model: ModelState) -> None:
    arguments, is_hs = file.arguments, file.arguments.loss == facebook.HS
    if not arguments.is_of_words:
        kind = "is a classifier" if arguments.model == facebook.SUPERVISED else "has a full softmax"
        raise FormatError(
            f"{file.path}: this fastText model {kind}, and cannot go on as a model of words. "
            "load_facebook_vectors opens its vectors, and TextClassifier.load a classifier."
        )
    try:
        settings = Settings(
            vector_size=arguments.dim,
            sg=int(arguments.model == facebook.SKIPGRAM),
            hs=int(is_hs),
            negative=0 if is_hs else arguments.neg,
            ns_exponent=_NOISE_EXPONENT,
            window=arguments.ws,
            sample=sample_for(arguments.t),
            min_count=arguments.min_count,
            alpha=None if is_hs else _RATE,  # type: ignore[arg-type]
            epochs=max(arguments.epoch, 1),
        )
    except SettingsError as error:
        raise facebook.damaged(file.path, str(error)) from error
    if len(file.words) < 2 or file.outputs is None:
        raise FormatError(f"{file.path}: this fastText model has fewer than two words")
    model.apply_settings(settings)
    model.left_out = frozenset()  # the file gives them, even where they equal the defaults
    model.wv = from_facebook(file)
    tree = model.build_tree(file.counts) if is_hs else None
    model.set_output_layer(OutputLayer(list(file.words), file.outputs, not is_hs, tree))
    model.training_history.train_count, model.training_history.passes_trained = 1, arguments.epoch
    model.training_history.corpus_total_words, model.training_history.effective_min_count = (
        file.tokens,
        arguments.min_count,
    )


def pack_model(model: ModelState, encoding: str | None = None) -> Facebook:
    settings, output, content = model.settings, model.get_output_layer(), to_facebook(model.wv)
    words, hashed = content.words, content.encoding
    if encoding and encode_words(words, checked_encoding(encoding)) != encode_words(words, hashed):
        raise SettingsError(
            f"the n-grams were hashed as {hashed}, so in {encoding} the words would get other "
            "vectors: leave out encoding="
        )
    outputs = output.word_rows if output.has_negative else output.node_rows
    if not output.has_negative and output.tree is not None:
        order = np.argsort(-content.counts, kind="stable")
        theirs = Tree.from_counts(np.maximum(content.counts[order], 1), as_fasttext=True)
        if not np.array_equal(theirs.relabelled(order).children, output.tree.children):
            warn("fastText would build another Huffman tree, so the output vectors are left out")
            outputs = np.broadcast_to(np.float32(0), outputs.shape)
    arguments = content.arguments._replace(
        ws=_LARGEST if settings.window == "all" else min(settings.window, _LARGEST),
        epoch=min(settings.epochs, _LARGEST),
        min_count=min(int(settings.min_count), _LARGEST),
        neg=settings.negative,
        loss=facebook.NS if output.has_negative else facebook.HS,
        model=facebook.SKIPGRAM if settings.sg else facebook.CBOW,
        t=settings.sample,
    )
    tokens = max(model.training_history.corpus_total_words, content.tokens)
    return content._replace(arguments=arguments, outputs=outputs, tokens=tokens)
