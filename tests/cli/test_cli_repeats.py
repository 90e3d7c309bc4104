import sys

import pytest
import typer

from wordkin.cli import word2vec
from wordkin.cli.app import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_no_flag_means_its_last_value(name):
    for option in COMMANDS[name].params:
        if option.param_type_name != "option" or option.multiple:
            continue
        flag = option.opts[0]
        if option.secondary_opts:
            twice = f"{flag} {option.secondary_opts[0]}"
        elif not option.is_flag:
            twice = f"{flag} 1 {option.opts[-1]} 2"
        else:
            continue
        with pytest.raises(Exception, match=f"{flag}.* cannot both hold"):
            COMMANDS[name].make_context(name, twice.split())


def test_a_conflict_is_a_mistake_of_usage_and_a_repeat_is_harmless(wordkin, topics_file):
    code, _, error = wordkin("train topics.txt --dim 8 --dim=16 --dry-run")
    assert (code, "--dim 8 and --dim 16 cannot both hold" in error) == (2, True)
    assert wordkin("train topics.txt --dim 16 --dim=16 -q --quiet --dry-run")[0] == 0


@pytest.mark.parametrize(("second", "code"), [("3", 2), ("1", None)])
def test_the_flags_of_word2vec_c(wordkin, topics_file, monkeypatch, capsys, tmp_path, second, code):
    line = f"word2vec -train topics.txt -save-vocab words -min-count 1 -min-count {second}"
    monkeypatch.setattr(sys, "argv", line.split())
    if code is None:
        word2vec.main()
    else:
        with pytest.raises(SystemExit, match=str(code)):
            word2vec.main()
        assert "-min-count 1 and -min-count 3 cannot both hold" in capsys.readouterr().err
    assert (tmp_path / "words").exists() == (code is None)
