"""Vector types with operators, for Numba. This is the only vector code in wordkin.

    Matrix(width)    rows, padded and aligned           matrix[i] -> Rows(1)
    RowList(width)   the addresses of some rows         row_list[i] -> Rows(1)
    Rows(k, width)   k rows anywhere in memory          rows[column] -> Pack(k, LANES)
    ColumnBlock(n)   a run of n columns                 rows[block] -> Pack(k, n)
    Pack(k, lanes)   k vectors                          + - * / broadcast as in NumPy

A column, or a lane, has 32 bits. It holds one float or two 16-bit integers, and which of them is a
part of each type. So one kernel serves both kinds of row, and Numba compiles the kind it is given.

The sizes are part of the types too, so every loop over them has a constant length and a Pack lives
in registers. LLVM turns the vectors into AVX-512, AVX2, NEON or SSE instructions.
"""

from wordkin.kernels.simd.arithmetic import (
    as_factors,
    as_floats,
    dithered,
    exponent,
    first_lane,
    first_lanes,
    full_product,
    mantissa,
    maximum,
    minimum,
    shifted_down,
    shifted_up,
    sum_lanes,
    sum_registers,
    transposed,
    zeros,
    zeros_like,
)
from wordkin.kernels.simd.integers import HAS_FAST_INTEGERS
from wordkin.kernels.simd.memory import (
    add_at,
    align_stack,
    as_matrix,
    bits_equal,
    block,
    choose,
    column_of,
    copy_but,
    copy_ints,
    last_block,
    local_like,
    local_matrix,
    look_up,
    peak_in,
    prefetch,
    prefetch_item,
    row_list,
    row_range,
    spread,
    starts_line,
    take,
    watch,
)
from wordkin.kernels.simd.values import BLOCK, COLUMNS_PER_LINE, FEW, INTS_PER_LINE, LANES

__all__ = [
    "BLOCK",
    "COLUMNS_PER_LINE",
    "FEW",
    "HAS_FAST_INTEGERS",
    "INTS_PER_LINE",
    "LANES",
    "add_at",
    "align_stack",
    "as_factors",
    "as_floats",
    "as_matrix",
    "bits_equal",
    "block",
    "choose",
    "column_of",
    "copy_but",
    "copy_ints",
    "dithered",
    "exponent",
    "first_lane",
    "first_lanes",
    "full_product",
    "last_block",
    "local_like",
    "local_matrix",
    "look_up",
    "mantissa",
    "maximum",
    "minimum",
    "peak_in",
    "prefetch",
    "prefetch_item",
    "row_list",
    "row_range",
    "shifted_down",
    "shifted_up",
    "spread",
    "starts_line",
    "sum_lanes",
    "sum_registers",
    "take",
    "transposed",
    "watch",
    "zeros",
    "zeros_like",
]
