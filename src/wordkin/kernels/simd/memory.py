"""Matrices and rows: finding, reading, writing and prefetching them."""

import itertools
import math
import operator
from collections.abc import Iterable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordkin.kernels.simd.integers import by_name
from wordkin.kernels.simd.values import (
    COLUMNS_PER_LINE,
    F32,
    FEW,
    FLOAT32,
    FUSE,
    I32,
    I64,
    INT32,
    INTS_PER_LINE,
    LANES,
    Builder,
    ColumnBlock,
    Matrix,
    Pack,
    RowList,
    Rows,
    Value,
    call,
    define_operator,
    emit,
    primitive,
    splat,
    vector_of,
)

_FEW_FLOATS, _FEW_INTS = vector_of(FLOAT32, FEW), vector_of(INT32, FEW)


def _at(b: Builder, pointer: Value, offset: Value, vector: Any) -> Value:
    return b.bitcast(b.gep(pointer, [offset], inbounds=True), vector.as_pointer())


# Matrices


@primitive
def as_matrix(_: Any, array: Any, width: Any) -> Any:
    """View a contiguous array of float32 or int16 as rows of a constant number of columns."""
    result = Matrix(width.literal_value, array.dtype.name)
    return emit(result, (array, width), lambda b, data, _: b.bitcast(data, F32.as_pointer()))


@primitive
def align_stack(_: Any) -> Any:
    """Call this in an entry point, or its spilled registers straddle cache lines, even pages."""

    def generate(b: Builder) -> None:
        b.function.attributes.alignstack = 4 * LANES

    return emit(types.void, (), generate)


def _on_stack(b: Builder, columns: int) -> Value:
    room = ir.ArrayType(vector_of(FLOAT32, LANES), math.ceil(columns / LANES))
    return b.bitcast(cgutils.alloca_once(b, room), F32.as_pointer())


@primitive
def local_matrix(_: Any, count: Any, width: Any) -> Any:
    """A small matrix of floats on the stack. No other pointer reaches it, so it can stay in
    registers."""
    columns = count.literal_value * width.literal_value
    result = Matrix(width.literal_value, FLOAT32)
    return emit(result, (count, width), lambda b, *_: _on_stack(b, columns))


@primitive
def local_like(_: Any, like: Any, count: Any, width: Any) -> Any:
    """A `local_matrix` of the same kind of number as the matrix `like`."""
    columns = count.literal_value * width.literal_value
    result = Matrix(width.literal_value, like.element)
    return emit(result, (like, count, width), lambda b, *_: _on_stack(b, columns))


@primitive
def row_list(_: Any, matrix: Any, count: Any) -> Any:
    """Room on the stack for the addresses of some rows like this matrix's."""

    def generate(b: Builder, *_: Value) -> Value:
        return cgutils.alloca_once(b, F32.as_pointer(), count.literal_value)

    return emit(RowList(matrix.width, matrix.element), (matrix, count), generate)


# Rows


def _listed(rows: Any, index: Any) -> Any:
    result = Rows(1, rows.width, rows.element)
    return emit(result, (rows, index), lambda b, at, i: [b.load(b.gep(at, [i]))])


def _enlist(rows: Any, index: Any, row: Any) -> Any:
    return emit(types.void, (rows, index, row), lambda b, at, i, new: b.store(*new, b.gep(at, [i])))


def _row(matrix: Any, index: Any) -> Any:
    def generate(b: Builder, base: Value, i: Value) -> list[Value]:
        return [b.gep(base, [b.mul(i, I64(matrix.width))], inbounds=True)]

    return emit(Rows(1, matrix.width, matrix.element), (matrix, index), generate)


define_operator(operator.getitem, _listed, (RowList, types.Integer))
define_operator(operator.setitem, _enlist, (RowList, types.Integer, Rows))
define_operator(operator.getitem, _row, (Matrix, types.Integer))


@primitive
def row_range(_: Any, rows: Any, first: Any, count: Any) -> Any:
    """A constant number of rows of a matrix or a list, from this one on."""

    def generate(b: Builder, base: Value, start: Value, _: Value) -> list[Value]:
        step = rows.width if isinstance(rows, Matrix) else 1
        base = b.gep(base, [b.mul(start, I64(step))], inbounds=True)
        places = [b.gep(base, [I64(k * step)], inbounds=True) for k in range(count.literal_value)]
        return places if isinstance(rows, Matrix) else list(map(b.load, places))

    return emit(Rows(count.literal_value, rows.width, rows.element), (rows, first, count), generate)


@primitive
def take(_: Any, matrix: Any, other: Any, codes: Any, start: Any, count: Any) -> Any:
    """`count` rows: for each i in `codes[start:] >> 1`, `matrix[i]`, or `other[~i]` if i < 0."""

    def generate(b: Builder, base: Value, other: Value, data: Value, first: Value, _: Value) -> Any:
        wide = ir.VectorType(I64, FEW)
        code = b.sext(b.load(_at(b, data, first, _FEW_INTS), align=4), wide)
        is_other = b.icmp_signed("<", code, wide(None))
        index = b.xor(b.ashr(code, wide([1] * FEW)), b.sext(is_other, wide))
        index = b.and_(index, wide([2**32 - 1] * FEW))  # a 32-bit product is one instruction
        homes = (splat(b, b.ptrtoint(pointer, I64), FEW) for pointer in (other, base))
        places = b.add(b.select(is_other, *homes), b.mul(index, wide([4 * matrix.width] * FEW)))
        lanes = range(count.literal_value)
        return [b.inttoptr(b.extract_element(places, I32(k)), base.type) for k in lanes]

    result = Rows(count.literal_value, matrix.width, matrix.element)
    return emit(result, (matrix, other, codes, start, count), generate)


@primitive
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two integers or matrices, with no branch for the processor to guess wrong."""

    def generate(b: Builder, *operands: Value) -> Value:
        chosen = b.select(*operands)
        chosen.set_metadata("unpredictable", b.module.add_metadata([]))
        return chosen

    result = if_true if isinstance(if_true, Matrix) else types.int64
    return emit(result, (condition, if_true, if_false), generate)


# Columns


@primitive
def block(_: Any, column: Any, lanes: Any) -> Any:
    """A constant number of columns, from this one on."""
    return emit(ColumnBlock(lanes.literal_value), (column, lanes), lambda b, start, _: start)


@primitive
def last_block(_: Any, rows: Any, size: Any) -> Any:
    """The 1 to `size` columns that end these rows, after whole blocks of that size."""
    lanes = (rows.width - 1) % size.literal_value + 1
    return emit(ColumnBlock(lanes), (rows, size), lambda b, *_: I64(rows.width - lanes))


@primitive
def starts_line(_: Any, columns: Any) -> Any:
    """Whether a block begins a whole number of cache lines into its row."""

    def generate(b: Builder, start: Value) -> Value:
        return b.icmp_unsigned("==", b.urem(start, I64(COLUMNS_PER_LINE)), I64(0))

    return emit(types.boolean, (columns,), generate)


def _places(b: Builder, pointers: list[Value], column: Value, pack: Any) -> list[Value]:
    """Where each register of a pack lies in some rows."""
    columns = [b.add(column, I64(k * LANES)) for k in range(pack.registers)]
    return [_at(b, pointer, at, pack.register) for pointer in pointers for at in columns]


def _load(rows: Any, column: Any) -> Any:
    lanes = column.lanes if isinstance(column, ColumnBlock) else min(LANES, rows.width)
    result = Pack(rows.count, lanes, rows.element)

    def generate(b: Builder, pointers: list[Value], offset: Value) -> list[Value]:
        return [b.load(place, align=4) for place in _places(b, pointers, offset, result)]

    return emit(result, (rows, column), generate)


def _store(rows: Any, column: Any, pack: Any) -> Any:
    assert rows.element == pack.element

    def generate(b: Builder, pointers: list[Value], offset: Value, vectors: list[Value]) -> None:
        for place, vector in zip(_places(b, pointers, offset, pack), vectors, strict=True):
            b.store(vector, place, align=4)

    return emit(types.void, (rows, column, pack), generate)


define_operator(operator.getitem, _load, (Rows, types.Integer), (Rows, ColumnBlock))
define_operator(operator.setitem, _store, (Rows, types.Integer, Pack), (Rows, ColumnBlock, Pack))


@primitive
def add_at(_: Any, rows: Any, column: Any, change: Any) -> Any:
    """`rows[column] += change` one row after another, so that a repeated row gets every change.

    Integers stop at the ends of their range.
    """

    def generate(b: Builder, pointers: list[Value], offset: Value, vectors: list[Value]) -> None:
        for place, vector in zip(_places(b, pointers, offset, change), vectors, strict=True):
            if change.element == FLOAT32:
                total = b.fadd(b.load(place, align=4), vector, flags=FUSE)
            else:
                total = by_name(b, "sadd.sat", b.load(place, align=4), vector)
            b.store(total, place, align=4)

    return emit(types.void, (rows, column, change), generate)


def _in_every_lane(b: Builder, places: Iterable[Value], pack: Any) -> list[Value]:
    vectors = (splat(b, b.load(place), pack.register_lanes) for place in places)
    return [b.bitcast(x, pack.register) for x in vectors for _ in range(pack.registers)]


@primitive
def spread(_: Any, row: Any, first: Any, like: Any) -> Any:
    """A pack of the shape of `like`, whose vector k holds `row[first + k]` in every lane."""
    result = Pack(like.count, like.lanes, row.element)

    def generate(b: Builder, pointers: list[Value], start: Value, _: Any) -> list[Value]:
        places = (b.gep(pointers[0], [b.add(start, I64(k))]) for k in range(like.count))
        return _in_every_lane(b, places, result)

    return emit(result, (row, first, like), generate)


@primitive
def column_of(_: Any, rows: Any, column: Any, like: Any) -> Any:
    """A pack of the shape of `like`, whose vector k holds `rows[k][column]` in every lane."""
    result = Pack(rows.count, like.lanes, rows.element)

    def generate(b: Builder, pointers: list[Value], at: Value, _: Any) -> list[Value]:
        return _in_every_lane(b, (b.gep(pointer, [at]) for pointer in pointers), result)

    return emit(result, (rows, column, like), generate)


# Peaks


@primitive
def watch(_: Any, peak: Any, pack: Any) -> Any:
    """Keep the greatest magnitudes among integers in the row `peak`. Floats need no watching."""

    def generate(b: Builder, pointers: list[Value], vectors: list[Value]) -> None:
        if pack.element == FLOAT32:
            return
        place = _at(b, pointers[0], I64(0), pack.register)
        sizes = [by_name(b, "abs", x, cgutils.false_bit) for x in vectors]
        b.store(reduce(lambda x, y: by_name(b, "umax", x, y), sizes, b.load(place)), place)

    return emit(types.void, (peak, pack), generate)


@primitive
def peak_in(_: Any, peak: Any, bits: Any) -> Any:
    """The most that `watch` has seen of integers of so many bits, as a share of their range."""
    integer = ir.IntType(bits.literal_value)
    register = ir.VectorType(integer, 32 * LANES // integer.width)

    def generate(b: Builder, pointers: list[Value], _: Value) -> Value:
        name = f"llvm.vector.reduce.umax.v{register.count}i{integer.width}"
        most = call(b, name, integer, b.load(_at(b, pointers[0], I64(0), register)))
        return b.fmul(b.uitofp(most, F32), F32(2.0 ** (1 - integer.width)))

    return emit(types.float32, (peak, bits), generate)


# Plain arrays


@primitive
def look_up(_: Any, table: Any, zero: Any, codes: Any, start: Any, count: Any) -> Any:
    """`table[zero + i]` for each of `count` values i of `codes[start:] >> 1`, one in each lane."""

    def generate(b: Builder, values: Value, zero: Value, data: Value, first: Value, _: Any) -> Any:
        found, values = _FEW_FLOATS(None), b.gep(values, [zero])
        for k in range(count.literal_value):
            index = b.ashr(b.load(b.gep(data, [b.add(first, I64(k))])), I32(1))
            found = b.insert_element(found, b.load(b.gep(values, [index])), I32(k))
        return [found]

    return emit(Pack(1, FEW), (table, zero, codes, start, count), generate)


@primitive
def bits_equal(_: Any, array: Any, start: Any, mask: Any, value: Any) -> Any:
    """1 in the lanes where `array[start : start + FEW] & mask == value`, and 0 in the others."""

    def generate(b: Builder, data: Value, i: Value, *scalars: Value) -> list[Value]:
        masks, values = (splat(b, b.trunc(scalar, I32), FEW) for scalar in scalars)
        bits = b.and_(b.load(_at(b, data, i, _FEW_INTS), align=4), masks)
        return [b.uitofp(b.icmp_signed("==", bits, values), _FEW_FLOATS)]

    return emit(Pack(1, FEW), (array, start, mask, value), generate)


@primitive
def copy_ints(_: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Copy INTS_PER_LINE int32 values from `source[start:]` to `target[to:]`."""

    def generate(b: Builder, target: Value, to: Value, source: Value, start: Value) -> None:
        line = vector_of(INT32, INTS_PER_LINE)
        b.store(b.load(_at(b, source, start, line), align=4), _at(b, target, to, line), align=4)

    return emit(types.void, (target, to, source, start), generate)


@primitive
def copy_but(_: Any, target: Any, to: Any, source: Any, start: Any, old: Any, new: Any) -> Any:
    """Copy FEW int32 values from `source[start:]` to `target[to:]`, with `new` for each `old`."""

    def generate(b: Builder, target: Value, to: Value, source: Value, *scalars: Value) -> None:
        start, old, new = scalars
        olds, news = (splat(b, b.trunc(scalar, I32), FEW) for scalar in (old, new))
        values = b.load(_at(b, source, start, _FEW_INTS), align=4)
        values = b.select(b.icmp_signed("==", values, olds), news, values)
        b.store(values, _at(b, target, to, _FEW_INTS), align=4)

    return emit(types.void, (target, to, source, start, old, new), generate)


# Prefetching


@primitive
def prefetch_item(_: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line that holds `array[index]`."""

    def generate(b: Builder, data: Value, i: Value) -> None:
        line = _at(b, data, i, ir.IntType(8))
        call(b, "llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))

    return emit(types.void, (array, index), generate)


@primitive
def prefetch(_: Any, rows: Any, column: Any) -> Any:
    """Start fetching the cache lines that hold this column, or block, of each row."""
    lines = range(0, getattr(column, "lanes", 1), COLUMNS_PER_LINE)

    def generate(b: Builder, pointers: list[Value], offset: Value) -> None:
        for_writing, keep_close, is_data = I32(1), I32(3), I32(1)
        for pointer, ahead in itertools.product(pointers, lines):
            line = _at(b, pointer, b.add(offset, I64(ahead)), ir.IntType(8))
            call(b, "llvm.prefetch.p0", ir.VoidType(), line, for_writing, keep_close, is_data)

    return emit(types.void, (rows, column), generate)
