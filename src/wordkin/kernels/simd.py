"""Vector types with operators, for Numba. This is the only LLVM code in wordkin.

    Matrix(width)    float32 rows, padded and aligned   matrix[i] -> Rows(1)
    RowList(width)   the addresses of some rows         row_list[i] -> Rows(1)
    Rows(k, width)   k rows anywhere in memory          rows[column] -> Pack(k, LANES)
    ColumnBlock(n)   a run of n columns                 rows[block] -> Pack(k, n)
    Pack(k, lanes)   k vectors                          + - * / broadcast as in NumPy

The sizes are part of the types, so every loop over them has a constant length and a Pack lives in
registers. LLVM turns the vectors into AVX-512, AVX2, NEON or SSE instructions.
"""

import itertools
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, overload_attribute, register_model

from wordkin.kernels.jit import CPU_FEATURES

# NEON has 32 registers of 4 lanes, so pairs of them act like the 16 registers of AVX2.
LANES = 16 if "+avx512f" in CPU_FEATURES.split(",") else 8
BLOCK = 32 if LANES == 16 else 8  # so many columns of a tile stay in registers
FEW = 8  # lanes of a vector that holds one number for each row of a tile
INTS_PER_LINE = FLOATS_PER_LINE = 16  # of a 64-byte cache line

_F32, _I32, _I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_FLOATS = ir.VectorType(_F32, LANES)
_FEW_FLOATS, _FEW_INTS = ir.VectorType(_F32, FEW), ir.VectorType(_I32, FEW)
_FUSE = ("contract", "nsz")  # multiply-adds fuse, but sums keep their order

Value = Any  # an LLVM value
Builder = Any


class Pack(types.Type):  # type: ignore[misc]
    def __init__(self, count: int, lanes: int = LANES) -> None:
        self.count, self.lanes, self.vector = count, lanes, ir.VectorType(_F32, lanes)
        super().__init__(f"Pack({count}, {lanes})")


class ColumnBlock(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"ColumnBlock({lanes})")


class Rows(types.Type):  # type: ignore[misc]
    def __init__(self, count: int, width: int) -> None:
        self.count, self.width = count, width
        super().__init__(f"Rows({count}, {width})")


class Matrix(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Matrix({width})")


class RowList(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"RowList({width})")


def _represent(kind: type, llvm_type: Callable[[Any], Any]) -> None:
    register_model(kind)(lambda manager, t: models.PrimitiveModel(manager, t, llvm_type(t)))


_represent(Pack, lambda pack: ir.ArrayType(pack.vector, pack.count))
_represent(ColumnBlock, lambda _: _I64)
_represent(Rows, lambda rows: ir.ArrayType(_F32.as_pointer(), rows.count))
_represent(Matrix, lambda _: _F32.as_pointer())
_represent(RowList, lambda _: _F32.as_pointer().as_pointer())


def _primitive(definition: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(definition)


def _emit(result: Any, arguments: Sequence[Any], generate: Callable[..., Any]) -> Any:
    """Declare a primitive. `generate` gets and gives a Pack or Rows as a list of LLVM values."""

    def lower(context: Any, builder: Builder, signature: Any, values: Sequence[Value]) -> Value:
        def unpack(kind: Any, value: Value) -> Any:
            if isinstance(kind, Pack | Rows):
                return cgutils.unpack_tuple(builder, value, kind.count)
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Integer):
                return context.cast(builder, value, kind, types.int64)
            if isinstance(kind, types.Float):
                number = context.cast(builder, value, kind, types.float32)
                return [_splat(builder, number, result.lanes)]
            return value

        value = generate(builder, *map(unpack, signature.args, values))
        if isinstance(result, Pack | Rows):
            return cgutils.pack_array(builder, value)
        return context.get_dummy_value() if result is types.void else value

    return result(*arguments), lower


def _shuffle(b: Builder, x: Value, y: Value, lanes: Sequence[int]) -> Value:
    return b.shuffle_vector(x, y, ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes)))


def _splat(b: Builder, scalar: Value, lanes: int) -> Value:
    one = b.insert_element(ir.Constant(ir.VectorType(scalar.type, lanes), None), scalar, _I32(0))
    return _shuffle(b, one, one, [0] * lanes)


def _at(b: Builder, pointer: Value, offset: Value, vector: Any) -> Value:
    return b.bitcast(b.gep(pointer, [offset], inbounds=True), vector.as_pointer())


def _call(b: Builder, name: str, result: Any, *arguments: Value) -> Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return b.call(cgutils.get_or_insert_function(b.module, signature, name), arguments)


def _unpredictable_select(b: Builder, condition: Value, if_true: Value, if_false: Value) -> Value:
    chosen = b.select(condition, if_true, if_false)
    chosen.set_metadata("unpredictable", b.module.add_metadata([]))
    return chosen


# Memory


@_primitive
def as_matrix(_: Any, array: Any, width: Any) -> Any:
    """View a contiguous float32 array as rows of a constant width."""
    return _emit(Matrix(width.literal_value), (array, width), lambda b, data, _: data)


@_primitive
def align_stack(_: Any) -> Any:
    """Call this in an entry point, or its spilled registers straddle cache lines, even pages."""

    def generate(b: Builder) -> None:
        b.function.attributes.add("noinline")  # into the wrapper that Python calls
        b.function.attributes.alignstack = 4 * LANES

    return _emit(types.void, (), generate)


@_primitive
def local_matrix(_: Any, count: Any, width: Any) -> Any:
    """A small matrix on the stack. No other pointer reaches it, so it can stay in registers."""

    def generate(b: Builder, *_: Value) -> Value:
        vectors = -(-count.literal_value * width.literal_value // LANES)
        return b.bitcast(cgutils.alloca_once(b, ir.ArrayType(_FLOATS, vectors)), _F32.as_pointer())

    return _emit(Matrix(width.literal_value), (count, width), generate)


@_primitive
def row_list(_: Any, count: Any, width: Any) -> Any:
    """Room on the stack for the addresses of some rows."""

    def generate(b: Builder, *_: Value) -> Value:
        return cgutils.alloca_once(b, _F32.as_pointer(), count.literal_value)

    return _emit(RowList(width.literal_value), (count, width), generate)


@_primitive
def _listed(_: Any, rows: Any, index: Any) -> Any:
    return _emit(Rows(1, rows.width), (rows, index), lambda b, at, i: [b.load(b.gep(at, [i]))])


@_primitive
def _enlist(_: Any, rows: Any, index: Any, row: Any) -> Any:
    return _emit(
        types.void, (rows, index, row), lambda b, at, i, new: b.store(*new, b.gep(at, [i]))
    )


@_primitive
def _row(_: Any, matrix: Any, index: Any) -> Any:
    def generate(b: Builder, base: Value, i: Value) -> list[Value]:
        return [b.gep(base, [b.mul(i, _I64(matrix.width))], inbounds=True)]

    return _emit(Rows(1, matrix.width), (matrix, index), generate)


@_primitive
def row_range(_: Any, rows: Any, first: Any, count: Any) -> Any:
    """A constant number of rows of a matrix or a list, from this one on."""

    def generate(b: Builder, base: Value, start: Value, _: Value) -> list[Value]:
        step = rows.width if isinstance(rows, Matrix) else 1
        base = b.gep(base, [b.mul(start, _I64(step))], inbounds=True)
        places = [b.gep(base, [_I64(k * step)], inbounds=True) for k in range(count.literal_value)]
        return places if isinstance(rows, Matrix) else list(map(b.load, places))

    return _emit(Rows(count.literal_value, rows.width), (rows, first, count), generate)


@_primitive
def take(_: Any, matrix: Any, other: Any, codes: Any, start: Any, count: Any) -> Any:
    """`count` rows: for each i in `codes[start:] >> 1`, `matrix[i]`, or `other[~i]` if i < 0."""

    def generate(b: Builder, base: Value, other: Value, data: Value, first: Value, _: Value) -> Any:
        wide = ir.VectorType(_I64, FEW)
        code = b.sext(b.load(_at(b, data, first, _FEW_INTS), align=4), wide)
        is_other = b.icmp_signed("<", code, wide(None))
        index = b.xor(b.ashr(code, wide([1] * FEW)), b.sext(is_other, wide))
        index = b.and_(index, wide([2**32 - 1] * FEW))  # a 32-bit product is one instruction
        homes = (_splat(b, b.ptrtoint(pointer, _I64), FEW) for pointer in (other, base))
        places = b.add(b.select(is_other, *homes), b.mul(index, wide([4 * matrix.width] * FEW)))
        lanes = range(count.literal_value)
        return [b.inttoptr(b.extract_element(places, _I32(k)), base.type) for k in lanes]

    result = Rows(count.literal_value, matrix.width)
    return _emit(result, (matrix, other, codes, start, count), generate)


@_primitive
def block(_: Any, column: Any, lanes: Any) -> Any:
    """A constant number of columns, from this one on."""
    return _emit(ColumnBlock(lanes.literal_value), (column, lanes), lambda b, start, _: start)


@_primitive
def last_block(_: Any, rows: Any, size: Any) -> Any:
    """The 1 to `size` columns that end these rows, after whole blocks of that size."""
    lanes = (rows.width - 1) % size.literal_value + 1
    return _emit(ColumnBlock(lanes), (rows, size), lambda b, *_: _I64(rows.width - lanes))


@_primitive
def starts_line(_: Any, columns: Any) -> Any:
    """Whether a block begins a whole number of cache lines into its row."""

    def generate(b: Builder, start: Value) -> Value:
        return b.icmp_unsigned("==", b.urem(start, _I64(FLOATS_PER_LINE)), _I64(0))

    return _emit(types.boolean, (columns,), generate)


@_primitive
def _load(_: Any, rows: Any, column: Any) -> Any:
    result = Pack(rows.count, getattr(column, "lanes", min(LANES, rows.width)))

    def generate(b: Builder, pointers: list[Value], offset: Value) -> list[Value]:
        return [b.load(_at(b, pointer, offset, result.vector), align=4) for pointer in pointers]

    return _emit(result, (rows, column), generate)


@_primitive
def _store(_: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(b: Builder, pointers: list[Value], offset: Value, vectors: list[Value]) -> None:
        for pointer, vector in zip(pointers, vectors, strict=True):
            b.store(vector, _at(b, pointer, offset, vector.type), align=4)

    return _emit(types.void, (row, column, value), generate)


@_primitive
def add_at(_: Any, rows: Any, column: Any, change: Any) -> Any:
    """`rows[column] += change` one row after another, so that a repeated row gets every change."""

    def generate(b: Builder, pointers: list[Value], offset: Value, vectors: list[Value]) -> None:
        for pointer, vector in zip(pointers, vectors, strict=True):
            place = _at(b, pointer, offset, vector.type)
            b.store(b.fadd(b.load(place, align=4), vector, flags=_FUSE), place, align=4)

    return _emit(types.void, (rows, column, change), generate)


@_primitive
def look_up(_: Any, table: Any, zero: Any, codes: Any, start: Any, count: Any) -> Any:
    """`table[zero + i]` for each of `count` values i of `codes[start:] >> 1`, one in each lane."""

    def generate(b: Builder, values: Value, zero: Value, data: Value, first: Value, _: Any) -> Any:
        found, values = _FEW_FLOATS(None), b.gep(values, [zero])
        for k in range(count.literal_value):
            index = b.ashr(b.load(b.gep(data, [b.add(first, _I64(k))])), _I32(1))
            found = b.insert_element(found, b.load(b.gep(values, [index])), _I32(k))
        return [found]

    return _emit(Pack(1, FEW), (table, zero, codes, start, count), generate)


@_primitive
def bits_equal(_: Any, array: Any, start: Any, mask: Any, value: Any) -> Any:
    """1 in the lanes where `array[start : start + FEW] & mask == value`, and 0 in the others."""

    def generate(b: Builder, data: Value, i: Value, *scalars: Value) -> list[Value]:
        masks, values = (_splat(b, b.trunc(scalar, _I32), FEW) for scalar in scalars)
        bits = b.and_(b.load(_at(b, data, i, _FEW_INTS), align=4), masks)
        return [b.uitofp(b.icmp_signed("==", bits, values), _FEW_FLOATS)]

    return _emit(Pack(1, FEW), (array, start, mask, value), generate)


@_primitive
def copy_ints(_: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Copy INTS_PER_LINE int32 values from `source[start:]` to `target[to:]`."""

    def generate(b: Builder, target: Value, to: Value, source: Value, start: Value) -> None:
        line = ir.VectorType(_I32, INTS_PER_LINE)
        b.store(b.load(_at(b, source, start, line), align=4), _at(b, target, to, line), align=4)

    return _emit(types.void, (target, to, source, start), generate)


@_primitive
def prefetch_item(_: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line that holds `array[index]`."""

    def generate(b: Builder, data: Value, i: Value) -> None:
        line = _at(b, data, i, ir.IntType(8))
        _call(b, "llvm.prefetch.p0", ir.VoidType(), line, _I32(0), _I32(3), _I32(1))

    return _emit(types.void, (array, index), generate)


@_primitive
def prefetch(_: Any, rows: Any, column: Any) -> Any:
    """Start fetching the cache lines that hold this column, or block, of each row."""
    lines = range(0, getattr(column, "lanes", 1), FLOATS_PER_LINE)

    def generate(b: Builder, pointers: list[Value], offset: Value) -> None:
        for_writing, keep_close, is_data = _I32(1), _I32(3), _I32(1)
        for pointer, ahead in itertools.product(pointers, lines):
            line = _at(b, pointer, b.add(offset, _I64(ahead)), ir.IntType(8))
            _call(b, "llvm.prefetch.p0", ir.VoidType(), line, for_writing, keep_close, is_data)

    return _emit(types.void, (rows, column), generate)


def _overload_getitem(container: Any, index: Any) -> Any:
    if isinstance(container, Matrix):
        return lambda container, index: _row(container, index)
    if isinstance(container, RowList):
        return lambda container, index: _listed(container, index)
    if isinstance(container, Rows):
        return lambda container, index: _load(container, index)
    return None


def _overload_setitem(container: Any, index: Any, value: Any) -> Any:
    if isinstance(container, RowList):
        return lambda container, index, value: _enlist(container, index, value)
    if isinstance(container, Rows):
        return lambda container, index, value: _store(container, index, value)
    return None


def _overload_width(container: Any) -> Any:
    width = container.width
    return lambda container: width


overload(operator.getitem, strict=False)(_overload_getitem)
overload(operator.setitem, strict=False)(_overload_setitem)
overload_attribute(Matrix, "width", strict=False)(_overload_width)
overload_attribute(Rows, "width", strict=False)(_overload_width)


# Arithmetic


def _elementwise(instruction: Callable[[Builder, Value, Value], Value]) -> Any:
    def definition(_: Any, x: Any, y: Any) -> Any:
        count = max(getattr(x, "count", 1), getattr(y, "count", 1))
        (lanes,) = {pack.lanes for pack in (x, y) if isinstance(pack, Pack)}

        def generate(b: Builder, xs: list[Value], ys: list[Value]) -> list[Value]:
            return [instruction(b, xs[k % len(xs)], ys[k % len(ys)]) for k in range(count)]

        return _emit(Pack(count, lanes), (x, y), generate)

    return _primitive(definition)


def _define_operators(symbols: Sequence[Any], instruction: str, *flags: str) -> None:
    apply = _elementwise(lambda b, x, y: getattr(b, instruction)(x, y, flags=_FUSE + flags))

    def implementation(x: Any, y: Any) -> Any:
        if isinstance(x, Pack) or isinstance(y, Pack):
            return lambda x, y: apply(x, y)
        return None

    for symbol in symbols:
        overload(symbol, strict=False)(implementation)


_define_operators([operator.add, operator.iadd], "fadd")
_define_operators([operator.sub], "fsub", "reassoc")  # so that (u + change) - u is the change
_define_operators([operator.mul, operator.imul], "fmul")
_define_operators([operator.truediv], "fdiv")
maximum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
minimum = _elementwise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))


@_primitive
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two integers or matrices, with no branch for the processor to guess wrong."""
    result = if_true if isinstance(if_true, Matrix) else types.int64
    return _emit(result, (condition, if_true, if_false), _unpredictable_select)


@_primitive
def zeros(_: Any, rows: Any) -> Any:
    """One register of zeros for each row."""
    result = Pack(rows.count, min(LANES, rows.width))
    return _emit(result, (rows,), lambda b, _: [result.vector(None)] * rows.count)


@_primitive
def first_lanes(_: Any, count: Any) -> Any:
    """1 in a constant count of lanes, and 0 in the others."""
    lanes = _FEW_FLOATS([float(k < count.literal_value) for k in range(FEW)])
    return _emit(Pack(1, FEW), (count,), lambda b, _: [lanes])


@_primitive
def zeros_like(_: Any, pack: Any) -> Any:
    return _emit(pack, (pack,), lambda b, _: [pack.vector(None)] * pack.count)


@_primitive
def spread(_: Any, row: Any, first: Any, like: Any) -> Any:
    """A pack of the shape of `like`, whose vector k holds `row[first + k]` in every lane."""

    def generate(b: Builder, pointers: list[Value], start: Value, _: Any) -> list[Value]:
        places = (b.gep(pointers[0], [b.add(start, _I64(k))]) for k in range(like.count))
        return [_splat(b, b.load(place), like.lanes) for place in places]

    return _emit(like, (row, first, like), generate)


@_primitive
def column_of(_: Any, rows: Any, column: Any, like: Any) -> Any:
    """A pack of the shape of `like`, whose vector k holds `rows[k][column]` in every lane."""

    def generate(b: Builder, pointers: list[Value], at: Value, _: Any) -> list[Value]:
        return [_splat(b, b.load(b.gep(pointer, [at])), like.lanes) for pointer in pointers]

    return _emit(like, (rows, column, like), generate)


@_primitive
def transposed(_: Any, square: Any) -> Any:
    """Of 8 vectors of 8 lanes. Interleave lanes, then pairs, then halves: each is one shuffle."""

    def generate(b: Builder, v: list[Value]) -> list[Value]:
        lanes, pairs = [0, 8, 1, 9, 4, 12, 5, 13], [0, 1, 8, 9, 4, 5, 12, 13]
        v = [
            _shuffle(b, v[k], v[k + 1], [i + s for i in lanes])
            for k in (0, 2, 4, 6)
            for s in (0, 2)
        ]
        v = [
            _shuffle(b, v[k], v[k + 2], [i + s for i in pairs])
            for k in (0, 1, 4, 5)
            for s in (0, 2)
        ]
        halves = [0, 1, 2, 3, 8, 9, 10, 11]
        return [
            _shuffle(b, v[k], v[k + 4], [i + s for i in halves]) for s in (0, 4) for k in range(4)
        ]

    return _emit(square, (square,), generate)


@_primitive
def sum_registers(_: Any, pack: Any) -> Any:
    """Add a pack's registers, lane by lane."""

    def generate(b: Builder, vectors: list[Value]) -> list[Value]:
        return [reduce(lambda x, y: b.fadd(x, y, flags=_FUSE), vectors)]

    return _emit(Pack(1, pack.lanes), (pack,), generate)


@_primitive
def sum_lanes(_: Any, pack: Any) -> Any:
    """Lane k of the result is the sum of register k's lanes: one shuffle tree for all of them."""

    def generate(b: Builder, level: list[Value]) -> list[Value]:
        # The first two levels stay inside groups of four lanes, where shuffles are cheapest.
        group = [g + side + i for g in range(0, LANES, 4) for side in (0, LANES) for i in (0, 2)]
        whole = [g + i for g in range(0, 2 * LANES, 8) for i in range(4)]
        for depth in range(LANES.bit_length() - 1):
            lanes, gap = (group, 1) if depth < 2 else (whole, 4)
            level = level + [_FLOATS(None)] * (len(level) % 2)
            level = [
                b.fadd(_shuffle(b, x, y, lanes), _shuffle(b, x, y, [i + gap for i in lanes]))
                for x, y in zip(level[::2], level[1::2], strict=True)
            ]
        return [_shuffle(b, level[0], level[0], range(FEW))]

    return _emit(Pack(1, FEW), (pack,), generate)


@_primitive
def first_lane(_: Any, pack: Any) -> Any:
    return _emit(types.float32, (pack,), lambda b, vectors: b.extract_element(vectors[0], _I32(0)))


@_primitive
def exponent(_: Any, pack: Any) -> Any:
    """e such that x = m * 2^e with m in [1, 2), for positive x."""

    def generate(b: Builder, vectors: list[Value]) -> list[Value]:
        ints = ir.VectorType(_I32, pack.lanes)
        biased = (b.lshr(b.bitcast(x, ints), ints(23)) for x in vectors)
        return [b.sitofp(b.sub(x, ints(127)), pack.vector) for x in biased]

    return _emit(pack, (pack,), generate)


@_primitive
def mantissa(_: Any, pack: Any) -> Any:
    """m such that x = m * 2^e with m in [1, 2), for positive x."""

    def generate(b: Builder, vectors: list[Value]) -> list[Value]:
        ints = ir.VectorType(_I32, pack.lanes)
        fractions = (b.and_(b.bitcast(x, ints), ints((1 << 23) - 1)) for x in vectors)
        return [b.bitcast(b.or_(x, ints(127 << 23)), pack.vector) for x in fractions]

    return _emit(pack, (pack,), generate)
