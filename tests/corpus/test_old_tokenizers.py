"""A stored tokenizer goes on cutting Chinese as it did when its model was trained."""

import copy
import pickle

import pytest
from helpers import small

from wordkin import Tokenizer, Word2Vec

pytest.importorskip("rjieba")

TEXT, OLD_CUT, NEW_CUT = "贾政听了", ["贾政听", "了"], ["贾政", "听", "了"]
ENTRIES = (("贾政", None), ("小河", None))


def unpickled(*arguments):
    """As from an old pickle, which calls the class at its old path with these arguments."""
    their_pickle = pickle.dumps(arguments, protocol=0).removesuffix(pickle.STOP)
    name = pickle.GLOBAL + b"wordkin.corpus.tokenizers\nTokenizer\n"
    return pickle.loads(name + their_pickle + pickle.REDUCE + pickle.STOP)


@pytest.mark.parametrize(("rules", "cut"), [((), OLD_CUT), ((1,), OLD_CUT), ((2,), NEW_CUT)])
def test_a_pickle_keeps_its_rules(rules, cut):
    tokenizer = unpickled("chinese", frozenset(), ENTRIES, *rules)
    assert isinstance(tokenizer, Tokenizer)
    assert tokenizer(TEXT) == cut
    assert pickle.loads(pickle.dumps(tokenizer))(TEXT) == cut
    assert copy.deepcopy(tokenizer)(TEXT) == cut


class OwnTokenizer(Tokenizer):
    pass


def test_a_pickle_of_a_users_subclass_keeps_its_rules():
    class AsReleased:
        def __reduce__(self):
            return OwnTokenizer, ("chinese", frozenset(), ENTRIES, 1)

    tokenizer = pickle.loads(pickle.dumps(AsReleased()))
    assert (type(tokenizer), tokenizer(TEXT)) == (OwnTokenizer, OLD_CUT)
    assert OwnTokenizer("chinese", user_dict=ENTRIES)(TEXT) == NEW_CUT


def test_a_new_tokenizer_has_the_newest_rules_however_it_is_called():
    assert Tokenizer("chinese", frozenset(), ENTRIES)(TEXT) == NEW_CUT
    with pytest.raises(TypeError, match="rules"):
        Tokenizer("chinese", rules=1)


def test_a_checkpoint_keeps_its_rules(tmp_path):
    texts, run = ["贾政听了小河的话"] * 9, {"checkpoint": tmp_path / "run", "resume": True}
    small(texts, tokenizer=unpickled("chinese", frozenset(), ENTRIES), **run)
    assert "贾政听" in small(texts, tokenizer="chinese", user_dict=["贾政", "小河"], **run).wv

    # A separate build_vocab comes before the checkpoint is named, so it is given the tokenizer.
    model = Word2Vec(tokenizer=Word2Vec.load(tmp_path / "run").tokenizer, min_count=1)
    model.build_vocab(texts)
    assert "贾政听" in model.wv
