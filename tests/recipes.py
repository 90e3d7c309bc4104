"""The recipes of docs/deploying.md, on the real spaCy and PyTorch.

`make recipes` runs this file in an environment of its own, since those two are large.
"""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import spacy
import torch

from wordkin import KeyedVectors, Tokenizer, load_vectors

EXAMPLES = Path(__file__).parents[1] / "examples"


def saved(folder, words, tokenizer=None):
    vectors = KeyedVectors(8)
    vectors.add_vectors(words, np.random.default_rng(0).standard_normal((len(words), 8)))
    vectors.tokenizer = tokenizer
    vectors.save(folder / "model.wordkin")
    return folder / "model.wordkin"


def printed_by(name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)


def test_spacy_gives_each_token_its_vector(tmp_path):
    model = saved(tmp_path, ["oak", "rose", "Rose", "café", "橡树"])
    printed_by("spacy_vectors.py", model, "en", tmp_path / "pipeline")
    *known, unknown = spacy.load(tmp_path / "pipeline")("Oak OAK oak Rose rose café 橡树 zzz")
    wanted = load_vectors(model)[["oak", "oak", "oak", "Rose", "rose", "café", "橡树"]]
    np.testing.assert_allclose([token.vector for token in known], wanted, atol=1e-6)
    assert not unknown.has_vector


def test_pytorch_looks_words_up_and_never_trains_the_padding(tmp_path):
    model = saved(tmp_path, ["oak", "elm", "fir"], Tokenizer("words"))
    assert printed_by("torch_embedding.py", model, "oak elm", "fir") == "(2, 2, 8)\n"
    recipe = runpy.run_path(EXAMPLES / "torch_embedding.py")
    vectors = load_vectors(model)
    before = vectors.vectors.copy()
    embedding = recipe["embedding_of"](vectors, freeze=False)
    rows = recipe["rows_of"](vectors, ["Elm, oak!", "zzz", ""])

    batch = embedding(rows)
    zeros = np.zeros(8)
    wanted = [vectors[["elm", "oak"]], [before.mean(axis=0), zeros], [zeros, zeros]]
    np.testing.assert_allclose(batch.detach().numpy(), wanted, atol=1e-6)

    weights = embedding.weight.detach().clone()
    batch.sum().backward()
    torch.optim.SGD(embedding.parameters(), lr=0.1).step()
    has_moved = (embedding.weight != weights).any(dim=1).tolist()
    assert has_moved == [True, True, False, True, False]  # oak, elm, fir, unknown and padding
    assert (vectors.vectors == before).all()
    assert not recipe["embedding_of"](vectors).weight.requires_grad


def test_the_manual_shows_the_code_that_is_run():
    page = (EXAMPLES.parent / "docs" / "deploying.md").read_text("utf-8")
    blocks = page.partition("## spaCy")[2].split("```python\n")[1:]
    shown = [line for block in blocks for line in block.partition("```")[0].splitlines()]
    files = [EXAMPLES / "spacy_vectors.py", EXAMPLES / "torch_embedding.py"]
    run = {line.strip() for file in files for line in file.read_text("utf-8").splitlines()}
    assert len(shown) > 15
    assert [line for line in shown if line.strip() not in run] == []
