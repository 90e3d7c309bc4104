"""The names of types that more than one folder uses."""

import os
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Key = str | int  # a word, or an item's id
PathLike = str | os.PathLike[str]

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Values = NDArray[np.float32] | NDArray[np.int16]  # rows as the training kernels hold them
Ids = NDArray[np.int32]
Counts = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Cells = NDArray[np.uint64]  # text, eight bytes at a time
Index = NDArray[np.uint32]
RowNumbers = NDArray[np.intp]

Result = TypeVar("Result")
