import pytest

from wordkin import TextClassifier


@pytest.fixture(scope="session")
def trees(labelled, tmp_path_factory):
    """A classifier's file. The text "oak1 oak2" gets the label oak; so for ash, elm and fir."""
    path = tmp_path_factory.mktemp("filtering") / "trees.wordkin"
    TextClassifier(holdout=0, verbose=0).fit(*labelled).save(path)
    return path


@pytest.fixture
def keep_oak(wordkin, trees):
    """Runs `filter`, and gives its messages. `fails` says whether it must end with an error."""

    def run(arguments, fails=False):
        code, _, messages = wordkin(f"filter {trees} --keep oak {arguments}")
        assert code == int(fails), messages
        return messages

    return run
