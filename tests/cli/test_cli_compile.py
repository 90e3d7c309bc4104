"""`wordkin compile`, and the runs that follow it. Only the first test compiles afresh."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import small

from wordkin import Doc2Vec, KeyedVectors, Phrases, TaggedDocument, TextClassifier
from wordkin.cli.compile import InstructionSetName
from wordkin.compiling import job
from wordkin.kernels import cache
from wordkin.kernels.instruction_sets import INSTRUCTION_SETS

AVX512, AVX2, GENERIC = INSTRUCTION_SETS
# A processor of another name, on a disk that takes no writes. Permissions would not stop root.
ELSEWHERE = """
import errno, os, sys
import llvmlite.binding
llvmlite.binding.get_host_cpu_name = lambda: "generic"
sys.dont_write_bytecode = True

def refuse_writes(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        if arguments[0] != os.devnull:
            raise OSError(errno.EROFS, "Read-only file system")

sys.addaudithook(refuse_writes)
"""
SERVE = """
import wordkin, wordkin.fasttext
for mmap in None, "r":
    classifier = wordkin.TextClassifier.load("labels", mmap)
    assert classifier.predict(["oak1 any2"] * 5000).tolist() == ["oak"] * 5000
    assert classifier.predict(["fir1"], among=["elm", "fir"]) == ["fir"]
drop_in = wordkin.fasttext.load_model("labels")
assert drop_in.predict("elm3", k=-1)[0][0] == "__label__elm"
assert drop_in.get_sentence_vector("elm3").any()

from wordkin.cli.app import main
sys.argv = "wordkin filter labels texts.txt --keep oak -o -".split()
main()
"""
UNFORESEEN = """
from wordkin.kernels.jit import entry_point
assert entry_point(lambda x: 2 * x)(3) == 6
"""


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_a_read_only_run_on_another_processor_compiles_nothing(labelled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TextClassifier(holdout=0).fit(*labelled).save("labels")
    Path("texts.txt").write_text("elm1 any1\noak2 any2\n")
    model = Path("labels").read_bytes()
    # On a processor with AVX-512, this is also the case of an image from a narrower one.
    cpu = "avx2" if AVX2 in job.choose_sets() else "generic"
    kernels = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    said = python("-m", "wordkin", "compile", "labels", "--cpu", cpu, **kernels).stderr
    assert said == f"Compiling for {cpu} processors.\nThe kernels are in {tmp_path / 'kernels'}.\n"
    assert Path("labels").read_bytes() == model

    served = python("-c", ELSEWHERE + SERVE, **kernels)
    assert served.stdout == "oak2 any2\n"
    assert "Compiling" not in served.stderr

    said = python("-c", ELSEWHERE + UNFORESEEN, **kernels).stderr
    assert f"Every run will do so, since they cannot be written to {tmp_path / 'kernels'}" in said
    assert "wordkin compile MODEL" in said
    assert "later runs" not in said


def test_the_warm_up_meets_every_kernel_of_real_use(topics, topics_file, labelled, monkeypatch):
    """With the suite's own kernels. A process looks for each one only when it first needs it."""
    monkeypatch.chdir(topics_file.parent)
    documents = [TaggedDocument(words, [number]) for number, words in enumerate(topics)]
    small(documents, kind=Doc2Vec).save("documents")
    small(topics).save("words")
    Phrases(topics, threshold=0.01).freeze().save("phrases")
    TextClassifier(holdout=0).fit(*labelled).save("labels")
    script = f"""
import wordkin
from wordkin.compiling.warming import warm_up
from wordkin.kernels.cache import KernelCache
from wordkin.training import plan

def meet_no_more_after(*paths, training):
    KernelCache.load_overload = load_overload
    for path in paths:
        warm_up(path, training=training)
    KernelCache.load_overload = None

load_overload = KernelCache.load_overload
meet_no_more_after("documents", "phrases", training=False)
assert wordkin.Doc2Vec.load("documents", "r").infer_vector(["0_1", "0_2"]).any()
assert list(wordkin.FrozenPhrases.load("phrases")[wordkin.LineSentence("topics.txt")])

meet_no_more_after("words", "labels", training=True)
wordkin.TextClassifier.load("labels").partial_fit(*{labelled})
wordkin.Word2Vec.load("words").update("topics.txt")
plan.FEWEST_POSITIONS = plan.POSITIONS_FOR_A_ROW = 0  # as in a long run, with 16-bit rows
model = wordkin.Word2Vec.load("words")
model.workers = 2
model.fit(list(wordkin.LineSentence("topics.txt")) * 20, update=True)
"""
    python("-c", script)


@pytest.mark.parametrize(
    ("features", "marked", "chosen", "has_16_lanes"),
    [
        (AVX512.features, [AVX512, AVX2, GENERIC], AVX512, True),
        (AVX512.features, [AVX2, GENERIC], AVX2, False),
        (AVX512.features, [], None, True),
        (f"{AVX2.features},-avx512f", [AVX512, AVX2, GENERIC], AVX2, False),
        (AVX2.features.replace("+fma", "-fma"), [AVX512, AVX2, GENERIC], GENERIC, False),
        (AVX2.features, [AVX512], None, False),
    ],
)
def test_a_process_takes_the_fastest_set_that_it_can_run(
    tmp_path, monkeypatch, features, marked, chosen, has_16_lanes
):
    monkeypatch.setattr(cache.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache.config, "CPU_NAME", None)
    monkeypatch.setattr(cache.config, "CPU_FEATURES", features)
    for instructions in marked:
        cache.mark_of(instructions, tmp_path).touch()
    monkeypatch.setattr(cache, "MARKED_SET", cache._best_marked_set())
    assert chosen == cache.MARKED_SET
    assert ("+avx512f" in cache.usable_features()) == has_16_lanes


def test_the_flag_offers_every_set():
    assert list(InstructionSetName) == [each.name for each in INSTRUCTION_SETS]


def test_a_failure_has_one_line_and_leaves_no_mark(wordkin, tmp_path, monkeypatch):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["oak"], [[1, 2]])
    vectors.save("vectors")
    monkeypatch.setattr(cache.config, "CACHE_DIR", str(tmp_path / "kernels"))
    monkeypatch.setattr(cache.config, "CPU_FEATURES", "+sse2")

    def refusal(line):
        code, _, said = wordkin(line)
        assert code == 1
        return said.splitlines()[-1]

    assert refusal("compile absent") == "error: absent: No such file or directory"
    assert "cannot run avx2" in refusal("compile vectors --cpu avx2")
    assert refusal("compile vectors --training").endswith("go on training: drop --training")
    assert not Path("kernels").exists()
    monkeypatch.setattr(cache.config, "CACHE_DIR", str(tmp_path / "vectors" / "kernels"))
    assert "set NUMBA_CACHE_DIR to a writable folder" in refusal("compile vectors")


@pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")
def test_a_folder_that_other_users_would_miss_is_named(wordkin, tmp_path, monkeypatch):
    KeyedVectors(2).save("vectors")
    monkeypatch.setattr(cache.config, "CACHE_DIR", "")
    monkeypatch.setattr(cache, "PACKAGE_FOLDER", tmp_path / "vectors" / "cannot be made")
    monkeypatch.setattr(cache, "user_cache_dir", lambda *_, **__: tmp_path / "home")
    code, _, said = wordkin("compile vectors --cpu generic")
    assert not code
    assert f"The kernels are in {tmp_path / 'home'}.\nwarning: only this user" in said
