"""The library's messages name its arguments, as in `header=False`. Here they become flags."""

import re
import shlex

# The arguments whose flag is their name, with hyphens.
_SAME = """adjacency alpha among auc batching checkpoint checkpoint_every column comments dbow_words
device directed documents encoding epochs force freeze group_by header holdout init item label
label_prefix label_separator limit lists loss max_n max_vocab_size min_alpha min_count min_n
negative ns_exponent order_by p phrases q quotes rate_rule ray recent replicas resume sample seed
separator session_gap sheet skip source stopwords target threshold time_format title to tokenizer
topn unicode_errors user_dict vectors_only walk_length walks weight weighted where window
word_ngrams workers"""
_FLAGS = {name: "--" + name.replace("_", "-") for name in _SAME.split()}
_FLAGS |= {"vector_size": "--dim", "bucket": "--buckets", "key": "--title-key", "tags": "--tag"}
_OPPOSITES = {"directed": "--undirected", "weighted": "--unweighted"}
_SWITCHES = ("dbow_words",)  # which take 1 in Python

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"""{_QUOTED}|\[(?:{_QUOTED}|[\w, ])*\]|True|False|[-+]?\d(?:[\d.e-]*\d)?"""
# Quoted text is the user's own, and is passed over.
_ARGUMENT = re.compile(
    rf"(?<!\w)(?:{_QUOTED})|(?<![\w(./-])(?P<name>{'|'.join(_FLAGS)})=(?P<value>{_VALUE}|(?!\w))"
)


def _typed(flag: str, value: str) -> str:
    is_quoted = value[0] in "'\""
    return f"{flag} {shlex.quote(value[1:-1]) if is_quoted else value}"


def _as_flag(found: re.Match[str]) -> str:
    name, value = found["name"], found["value"]
    if name is None:
        return found[0]
    flag = _FLAGS[name]
    if value in ("", "True") or (name in _SWITCHES and value == "1"):
        return flag
    if value == "False":
        return _OPPOSITES.get(name, f"--no-{flag[2:]}")
    if value.startswith("["):
        return " ".join(_typed(flag, each) for each in re.findall(rf"{_QUOTED}|\w+", value))
    return _typed(flag, value)


def with_flags(message: str) -> str:
    """`Add skip=2 or header=False` becomes `Add --skip 2 or --no-header`."""
    return _ARGUMENT.sub(_as_flag, message)
