"""The one owner of a set of vectors' matrix, and of the rows' lengths that queries divide by."""

import sys
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.formats.tiered import CodedRows, rows_at, with_edits
from wordkin.vectors import search
from wordkin.vectors.search import Reals

_UNPACKING = threading.Lock()


class VectorMatrix:
    """An array that anyone may edit in place, with lengths that are never out of date.

    Measuring the rows takes longer than a query, so their lengths are kept for the next one. But
    NumPy tells nobody of an edit. So they are kept only while no edit is possible:

    - `for_editing` forgets them, since the caller is about to hold the array.
    - They are not kept again until that caller has let go of it, and of every view of it.

    Python's reference count tells when that is. Weak references to views would not do: after
    `wv.vectors = mine`, the user holds an array that was never handed out. Holding the array is
    always safe. It only makes each query measure the rows again.

    The rows of a compressed model stay coded until `for_editing` unpacks them.
    """

    def __init__(self, array: Any, codes: CodedRows | None = None) -> None:
        self._array = array
        self.codes = codes  # after unpacking: what the array was unpacked from
        self._lengths: Reals | None = None
        self._derived: dict[str, Any] = {}
        self._held_once = object()  # the count of a single holder differs between Pythons
        # After `stack`: the larger array that this one lies in, and its first row there.
        self._whole: Floats | None = None
        self._first_row = 0

    def for_reading(self) -> NDArray[Any]:
        """The array, for a caller that will not edit it. If it is coded, index it only by rows."""
        return self._array

    @property
    def is_coded(self) -> bool:
        return isinstance(self._array, CodedRows)

    def for_editing(self) -> NDArray[Any]:
        if self.is_coded:
            with _UNPACKING:  # or two threads could each get a copy, and one's edits be lost
                self.replace(np.asarray(self._array))
        self.forget_lengths()
        return self._array

    def for_saving(self) -> NDArray[Any]:
        """Rows that were unpacked and not changed since have their codes again."""
        if self.codes is None or self.is_coded:
            return self._array
        return with_edits(self.codes, self._array)

    def replace(self, array: Any) -> None:
        if array is not self._array:
            if isinstance(array, CodedRows):
                self.codes = None
            elif self.is_coded:
                self.codes = self._array
            self._array = array
            self._whole = None
        self.forget_lengths()

    def forget_lengths(self) -> None:
        self._lengths = None
        self._derived = {}

    def derived(self) -> dict[str, Any]:
        """A place for other things worked out from the rows. They last as long as the lengths."""
        return {} if self._has_other_holders() else self._derived

    def lengths(self) -> Reals:
        """Of each row, read-only."""
        lengths = self._lengths
        if lengths is None:
            may_keep = not self._has_other_holders()
            lengths = search.lengths(self._array)
            lengths.flags.writeable = False
            if may_keep:
                self._lengths = lengths
        return lengths

    def rows_and_lengths(self, span: slice) -> tuple[NDArray[Any], Reals | None]:
        """Coded rows are not measured for this: a query finds their lengths on its way."""
        if self.is_coded:
            return rows_at(self._array, span), None
        lengths = self.lengths()  # first, since the slice is one more holder
        return self._array[span], lengths[span]

    def _has_other_holders(self) -> bool:
        if self.is_coded:  # nobody can edit it
            return False
        once = sys.getrefcount(self._held_once)
        if sys.getrefcount(self._array) > once:
            return True
        # If the array is itself a view, then views of it refer to its base, and not to it.
        is_view = isinstance(self._array.base, np.ndarray)
        return is_view and sys.getrefcount(self._array.base) > once

    def stack(self, below: "VectorMatrix") -> Floats:
        """One array to train in place: these rows, and then those of `below`.

        Both become parts of it, so it is copied together only once. Its holders are not counted:
        whoever edits it must then have both parts forget their lengths.
        """
        rows, whole = len(self._array), self._whole
        in_order = (self._first_row, below._first_row) == (0, rows)
        if whole is None or whole is not below._whole or not in_order:
            whole = np.concatenate([self._array, below._array], dtype=np.float32)
            self._become_part(whole, 0, rows)
            below._become_part(whole, rows, len(whole))
        self.forget_lengths()
        below.forget_lengths()
        return whole

    def _become_part(self, whole: Floats, start: int, stop: int) -> None:
        # By way of a buffer, the part is no view to NumPy, and its holders are counted apart.
        self._array = np.asarray(whole[start:stop].data)
        self._whole = whole
        self._first_row = start
