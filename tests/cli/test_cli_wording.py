"""Arguments in the library's messages become flags."""

import pytest

from wordkin.cli.wording import with_flags


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("Add skip=2, or header=False.", "Add --skip 2, or --no-header."),
        ("Add header=True or directed=False.", "Add --header or --undirected."),
        ("Name it with separator=.", "Name it with --separator."),
        ("The model's own is vector_size=100.", "The model's own is --dim 100."),
        ("Add tokenizer=\"words\" or separator='|'", "Add --tokenizer words or --separator '|'"),
        ("Add sheet=['May', 'June 1'].", "Add --sheet May --sheet 'June 1'."),
        ("Add source=1 target=3, dbow_words=1.", "Add --source 1 --target 3, --dbow-words."),
        ("The cell 'a header=False' is odd", "The cell 'a header=False' is odd"),
        ("See fit(x, update=True) or logs/p=1/a.csv", "See fit(x, update=True) or logs/p=1/a.csv"),
    ],
)
def test_arguments_become_flags_and_users_text_stays(wordkin, message, worded):
    wordkin("train")
    assert with_flags(message) == worded
