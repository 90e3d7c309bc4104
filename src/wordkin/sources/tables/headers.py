"""Whether a row is a header, a title or data, where no column's name was given to tell it by."""

import re
from collections.abc import Sequence
from enum import Enum

from wordkin.errors import CorpusError
from wordkin.formats.layout import is_number

_ID_NAME = re.compile(
    r"(.*_)?(ids?|key|code|sku|isbn|asin|no|nr|number|index)(_?[0-9])?|[a-z]{4,}id|(uid|iid|tid)"
    r"|.*(编号|编码|代码|货号|序号|[^\x00-\x7f]id)"
)
_NOUNS = (
    "source src from start head target dst dest to end tail node vertex parent child subject "
    "object relation follower followee user customer item product movie film book song artist "
    "author order basket session weight rating score count value time timestamp date year title "
    "name label description category genre type text 用户 商品 名称 品名 标题 权重 起点 终点"
)
_COLUMN_NAME = re.compile(rf"(({'|'.join(_NOUNS.split())}|id)s?_?)+([0-9]|_[ab])?|.*_(title|name)")
_FEW_ROWS = 10
_DIGITS = re.compile("[0-9]+")


class FirstRow(Enum):
    HEADER = "its cells name columns"
    DATA = "its cells are like those below"
    UNKNOWN = "nothing tells"
    BOTH = "its cells name columns, and come again below"


def plain_name(name: str) -> str:
    """`Book-Title` and `bookTitle` are book_title."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip())
    return re.sub(r"[\s.-]+", "_", parted).casefold()


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(plain_name(name)))


def is_column_name(name: str) -> bool:
    """Whether headers commonly hold this word."""
    plain = plain_name(name)
    return len(plain) < 60 and (is_id_name(name) or bool(_COLUMN_NAME.fullmatch(plain)))


def has_index_column(names: Sequence[str]) -> bool:
    """pandas and R number the rows in a first column that has no name."""
    return len(names) > 1 and names[0] in ("", "Unnamed: 0") and all(names[1:])


def is_title(cells: Sequence[str], width: int) -> bool:
    """Whether a line above a header of so many cells cannot be a row of that table.

    A spreadsheet pads its title with empty cells.
    """
    return len(cells) != width or not cells[-1]


def judge_first_row(first: Sequence[str], below: Sequence[Sequence[str]]) -> FirstRow:
    if has_index_column(first):
        return FirstRow.HEADER
    if len(below) > _FEW_ROWS and list(first) == [str(place) for place in range(len(first))]:
        return FirstRow.UNKNOWN  # pandas calls nameless columns so
    cells = [cell for cell in first if cell]
    below = [row for row in below if list(row) != list(first)]  # joined files repeat the header
    # With the digits left out, node1 is like node3.
    shapes = {_DIGITS.sub("0", cell) for row in below for cell in row}
    again = [cell for cell in cells if _DIGITS.sub("0", cell) in shapes]
    if any(map(is_number, cells)) or any(map(_DIGITS.search, again)):
        return FirstRow.DATA
    names = sum(map(is_column_name, cells))
    if "".join(cells[:2]).casefold() in ("uv", "ij", "xy") and _holds_numbers(below, 0):
        names = len(cells)
    above_numbers = [place for place in range(len(first)) if _holds_numbers(below, place)]
    # Two nodes may be words above numbers, as in "root hub". A weight may not.
    is_named = names >= min(2, len(cells)) or any(names or place > 1 for place in above_numbers)
    if is_named:
        return FirstRow.BOTH if again else FirstRow.HEADER
    return FirstRow.DATA if again else FirstRow.UNKNOWN


def _holds_numbers(rows: Sequence[Sequence[str]], place: int) -> bool:
    cells = [row[place] for row in rows if place < len(row) and row[place]]
    return bool(cells) and all(is_number(cell.replace(",", ".")) for cell in cells)


def header_doubt(place: str, cells: Sequence[str]) -> CorpusError:
    return CorpusError(
        f"{place}: {list(cells)!r:.100} could be a header or data. Add header=True or header=False."
    )
