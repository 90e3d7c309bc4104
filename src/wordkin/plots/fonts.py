"""Finding installed fonts for the characters that matplotlib's own font lacks."""

from contextlib import suppress
from typing import Any

from wordkin.errors import import_extra

FONT_ADVICE = (
    "Install a font that has them and draw again. For Chinese, Japanese and Korean that is "
    "Noto Sans CJK (apt install fonts-noto-cjk) or WenQuanYi Micro Hei (fonts-wqy-microhei); "
    "for other scripts, Noto Sans (fonts-noto-core)."
)


def _usable_fonts(fonts: Any) -> list[Any]:
    # Matplotlib lists the fonts once and keeps the list on disk, so it misses newer ones.
    listed = {entry.fname for entry in fonts.fontManager.ttflist}
    for path in sorted(set(fonts.findSystemFonts()) - listed):
        with suppress(OSError, RuntimeError):  # a bitmap font, such as colour emoji
            fonts.fontManager.addfont(path)
    # Last Resort claims every character, and draws a box for each.
    usable = [entry for entry in fonts.fontManager.ttflist if "Last Resort" not in entry.name]
    return sorted(usable, key=lambda entry: ("Sans" not in entry.name, entry.name))


def _drawn_by(fonts: Any, path: str, characters: set[str]) -> set[str]:
    try:
        font = fonts.get_font(path)
    except (OSError, RuntimeError):  # removed since it was listed
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}


def _drawn_by_family(fonts: Any, characters: set[str]) -> dict[str, set[str]]:
    """Which of the characters each installed family has, in the order of preference."""
    upright = [entry for entry in _usable_fonts(fonts) if entry.style == "normal"]
    faces = {entry.name: entry for entry in upright}
    # A family's regular face speaks for it, if it has one.
    faces |= {entry.name: entry for entry in upright if entry.weight in (400, "normal")}
    return {name: _drawn_by(fonts, face.fname, characters) for name, face in faces.items()}


def fallback_families(characters: set[str]) -> tuple[list[str], set[str]]:
    """The font families to add to the default one, and the characters that none of them has."""
    fonts = import_extra("matplotlib.font_manager", "plot")
    missing = characters - _drawn_by(fonts, fonts.findfont(fonts.FontProperties()), characters)
    families: list[str] = []
    if not missing:
        return families, missing
    drawn = _drawn_by_family(fonts, missing)
    while True:  # add the family that has the most of what is still missing
        best = max(drawn, key=lambda name: len(drawn[name] & missing))
        if drawn[best].isdisjoint(missing):
            return families, missing
        families.append(best)
        missing -= drawn[best]
