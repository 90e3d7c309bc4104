"""Lists that were printed into text cells, as pandas and NumPy write them to CSV."""

import ast
import re
from collections.abc import Sequence

from wordkin.errors import CorpusError

WATCHED_ROWS = 20  # filled cells, by which a column is judged

_ELEMENT = r"""u?'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[0-9][0-9.]*+|\.\.\.|nan|None|null"""
_WRAPPED = rf"(?:np\.\w+\((?:{_ELEMENT})\)|{_ELEMENT})"  # NumPy 2 prints np.str_('oak')
_LIST = re.compile(rf"[\[({{]\s*(?:{_WRAPPED}\s*,?\s*)*+[\])}}]", re.DOTALL)
_ELEMENTS = re.compile(rf"(?:np\.\w+\()?({_ELEMENT})", re.DOTALL)


def is_printed_list(text: str) -> bool:
    return bool(_LIST.fullmatch(text))


def is_plainly_list(text: str) -> bool:
    """A text may well be "(1)" or "[2]"."""
    return is_printed_list(text) and (text.startswith(("['", '["')) or "," in text or " " in text)


def is_meant_as_list(text: str) -> bool:
    return text.startswith(("['", '["')) or text[0] + text[-1] == "[]" or is_printed_list(text)


def elements_of(text: str) -> list[str]:
    """Raises ValueError with the cause if the list is not whole."""
    if not is_printed_list(text):
        raise ValueError("is broken, or has no quotes around its strings")
    elements = []
    for element in (found.removeprefix("u") for found in _ELEMENTS.findall(text)):
        if element in ("...", "nan", "None", "null"):
            raise ValueError(
                "was cut short with ..." if element == "..." else "has a missing value"
            )
        if element[0] not in "'\"":
            elements.append(element.removesuffix(".0").removesuffix("."))
        elif "\\" in element:
            try:
                text = ast.literal_eval(element.replace("\\/", "/"))
            except SyntaxError as error:
                raise ValueError("has a broken escape") from error
            # JSON spells a rare character as two halves.
            elements.append(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        else:
            elements.append(element[1:-1])
    return [*filter(None, map(str.strip, elements))]


def are_lists(cells: Sequence[str], origin: str) -> bool:
    """Whether a column holds printed lists, judged by some of its cells."""
    if not any(map(is_plainly_list, cells)):
        return False
    texts = [cell for cell in cells if not is_meant_as_list(cell)]
    if texts:
        example = next(filter(is_plainly_list, cells))
        raise CorpusError(
            f"{origin} holds lists, such as {example[:60]!r}, and text, such as "
            f"{texts[0][:60]!r}. Add lists=True to read those as lists, or lists=False."
        )
    return True
