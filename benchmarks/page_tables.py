"""The tables of docs/performance.md, and the commands that measure their rows.

In a command, {data} is the data folder, {corpus} the English corpus, and {fifth} every fifth line
of it. The sizes keep a whole run near 70 minutes on two cores, most of which is the peers'.
"""

from typing import NamedTuple

from measure import MODELS


class Table(NamedTuple):
    """Each command prints some of its rows, with wordkin and its peers side by side."""

    commands: list[str]
    files: tuple[str, ...] = ()  # patterns, in the data folder
    modules: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()


CORPUS = "english.txt*"
PAIRS = "pairs/men.txt", "pairs/rare-words.txt"
GRAPH = "graphs/blogcatalog.adjlist.xz", "graphs/blogcatalog.labels"
LABELLED = "cooking", "banking", "ohsumed", "r8"


def in_data(names: tuple[str, ...]) -> str:
    return " ".join(f"{{data}}/{name}" for name in names)


BESIDE_GENSIM = "--repeats 3 --peer-repeats 1 --sides wordkin gensim-file"
SCORED = f"--pairs {in_data(PAIRS)}"

TABLES = {
    "training": Table(
        [f"training.py {{corpus}} --models {model} {BESIDE_GENSIM} {SCORED}" for model in MODELS],
        files=(CORPUS, *PAIRS),
        modules=("gensim",),
    ),
    "first-run": Table(["first_run.py {corpus} {data}/lid.176.ftz"], files=(CORPUS, "lid.176.ftz")),
    "deploying": Table(["deploying.py {corpus} {data}/lid.176.ftz"], files=(CORPUS, "lid.176.ftz")),
    "subwords": Table(
        [
            "training.py {fifth} --models skipgram-neg --subwords --epochs 1 --sample 1e-4 "
            f"--gensim-alpha 0.05 {BESIDE_GENSIM} fasttext {SCORED}"
        ],
        files=(CORPUS, *PAIRS),
        modules=("gensim",),
        programs=("fasttext",),
    ),
    "documents": Table(
        [f"training.py {{fifth}} --models {model} {BESIDE_GENSIM}" for model in ("dbow", "dm")],
        files=(CORPUS,),
        modules=("gensim",),
    ),
    "classifiers": Table(
        [
            f"{script} {{data}}/labelled --sets {name}"
            for name in LABELLED
            for script in ("classifiers.py --defaults-only", "tuning.py")
        ],
        files=tuple(f"labelled/{name}.{part}*" for name in LABELLED for part in ("train", "test")),
        programs=("fasttext",),
    ),
    "predicting": Table(
        ["predicting.py {data}/lid.176.ftz {corpus} --lines 30000 --peers fasttext fasttext_new"],
        files=(CORPUS, "lid.176.ftz"),
        modules=("fasttext", "fasttext_new"),
    ),
    "graphs": Table(
        [f"walks.py vectors {in_data(GRAPH)} --biases 1 --pecanpy pecanpy"],
        files=GRAPH,
        modules=("gensim",),
        programs=("pecanpy",),
    ),
    "other-jobs": Table(
        [
            "vectors.py --only text binary search --rows 200000 --text-rows 20000 --seconds 1",
            "phrases.py {fifth} --jobs files",
            "jobs.py {fifth} --jobs tiny small_calls --models cbow-neg",
            "documents.py inference {data}/labelled/ohsumed --models dbow --epochs 10",
        ],
        files=(CORPUS, "labelled/ohsumed.train*", "labelled/ohsumed.test*"),
        modules=("gensim", "sklearn"),
    ),
    "scale": Table(["scale.py {fifth} --tail 5000000"], files=(CORPUS,)),
}

# The page's words for what the scripts print
WORDING = {
    "cbow-neg": "CBOW, negative sampling",
    "skipgram-neg": "Skip-gram, negative sampling",
    "cbow-hs": "CBOW, hierarchical softmax",
    "skipgram-hs": "Skip-gram, hierarchical softmax",
    "cbow-neg, `train` on 100 words, a vocabulary of 1,000,000": (
        "A small call: CBOW's `train` on 100 words, with a vocabulary of a million"
    ),
    "dbow": "PV-DBOW",
    "dm": "PV-DM",
    "gensim-file": "gensim",
    "gensim-file, alpha 0.05": "gensim",
    "fasttext": "fastText",
    "`fasttext`": "`fasttext-numpy2`",
    "`fasttext_new`": "`fasttext-new`",
    "fastText, tuned": "fastText, set by hand",
    "wordkin --tune": "wordkin, `--tune`",
    "men": "MEN",
    "rare-words": "Rare",
    "cooking": "Cooking",
    "banking": "Banking",
    "ohsumed": "Ohsumed",
    "r8": "R8",
}
