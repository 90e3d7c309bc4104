import warnings
from xml.etree import ElementTree

import pytest
from matplotlib import font_manager

from wordkin.errors import SettingsError, WordkinWarning
from wordkin.plots.figures import add_legend, make_labels_plain, new_figure, save_figure

BAD_FORMULA = r"$\nosuch{$"


def labelled(label):
    figure = new_figure(2, 2)
    axes = figure.subplots()
    add_legend(axes, axes.plot([0, 1]), [label])
    axes.set_xticks([0], [label])
    axes.set_title(label)
    return figure


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.jpg", b"\xff\xd8")]
)
def test_the_suffix_chooses_the_format(tmp_path, name, start):
    save_figure(labelled(BAD_FORMULA), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_labels_stay_text(tmp_path):
    figure = labelled("_<x>\x1b\udc80")
    save_figure(figure, tmp_path / "a.svg")
    ElementTree.parse(tmp_path / "a.svg")
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == r"_<x>\x1b\udc80"


def test_an_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(SettingsError, match=r"\.png, \.svg"):
        save_figure(labelled("a"), tmp_path / "a.txt")
    assert not list(tmp_path.iterdir())


def hide_system_fonts(monkeypatch):
    own = [entry for entry in font_manager.fontManager.ttflist if "mpl-data" in entry.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)


def test_chinese_finds_a_font_installed_after_matplotlib_listed_them(monkeypatch):
    if not any("wqy" in path or "CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("no Chinese font is installed")
    hide_system_fonts(monkeypatch)
    figure = labelled("北京")
    make_labels_plain(figure)
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph
        figure.canvas.draw()


def test_a_missing_font_is_named_once(monkeypatch, tmp_path):
    hide_system_fonts(monkeypatch)
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    figure = labelled("北京")
    with pytest.warns(WordkinWarning, match="京 北.*fonts-noto-cjk") as caught:
        make_labels_plain(figure)
        save_figure(figure, tmp_path / "a.png")
    assert len(caught) == 1
    assert (tmp_path / "a.png").exists()
