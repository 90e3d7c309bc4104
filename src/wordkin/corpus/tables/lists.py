"""Lists that were printed into text cells, as pandas and NumPy write them to CSV."""

import ast
import re

_ELEMENT = r"""u?'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[0-9][0-9.]*+|\.\.\.|nan|None|null"""
_WRAPPED = rf"(?:np\.\w+\((?:{_ELEMENT})\)|{_ELEMENT})"  # NumPy 2 prints np.str_('oak')
_LIST = re.compile(rf"[\[({{]\s*(?:{_WRAPPED}\s*,?\s*)*+[\])}}]", re.DOTALL)
_ELEMENTS = re.compile(rf"(?:np\.\w+\()?({_ELEMENT})", re.DOTALL)


def is_printed_list(text: str) -> bool:
    return bool(_LIST.fullmatch(text))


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
