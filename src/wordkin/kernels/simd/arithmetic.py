"""Arithmetic on packs.

In a product of 16-bit integers, one side is a *factor*: a fraction from -1 to 1. A float that
multiplies such a pack must lie in that range. Their sums wrap round, so kernels `watch` them.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types

from wordkin.kernels.simd import integers
from wordkin.kernels.simd.values import (
    FEW,
    FLOAT32,
    FUSE,
    I16,
    I32,
    INT16,
    INT32,
    LANES,
    Builder,
    Pack,
    Value,
    define_operator,
    emit,
    primitive,
    shuffle,
    splat,
    vector_of,
)

Instruction = Callable[[Builder, Value, Value], Value]


def _is_float(x: Value) -> bool:
    return isinstance(x.type.element, ir.FloatType)


def _add(b: Builder, x: Value, y: Value) -> Value:
    return b.fadd(x, y, flags=FUSE) if _is_float(x) else b.add(x, y)


def _subtract(b: Builder, x: Value, y: Value) -> Value:
    """Floats may be regrouped, so that (u + change) - u is the change."""
    return b.fsub(x, y, flags=(*FUSE, "reassoc")) if _is_float(x) else b.sub(x, y)


def _multiply(b: Builder, x: Value, y: Value) -> Value:
    return b.fmul(x, y, flags=FUSE) if _is_float(x) else integers.fraction_product(b, x, y)


def _divide(b: Builder, x: Value, y: Value) -> Value:
    return b.fdiv(x, y, flags=FUSE)


def _elementwise(instruction: Instruction, x: Any, y: Any, element: str | None = None) -> Any:
    """Either side may be a float, or a pack of one vector, which then meets each of the other's."""
    packs = [operand for operand in (x, y) if isinstance(operand, Pack)]
    ((lanes, given),) = {(pack.lanes, pack.element) for pack in packs}
    result = Pack(max(pack.count for pack in packs), lanes, element or given)

    def vectors_of(b: Builder, operand: list[Value] | Value) -> list[Value]:
        if isinstance(operand, list):
            return operand
        floats = splat(b, operand, result.register_lanes)
        return [integers.fractions(b, floats) if given == INT16 else floats]

    def generate(b: Builder, *operands: list[Value] | Value) -> list[Value]:
        xs, ys = (vectors_of(b, operand) for operand in operands)
        registers = range(result.count * result.registers)
        return [instruction(b, xs[k % len(xs)], ys[k % len(ys)]) for k in registers]

    return emit(result, (x, y), generate)


def _define_operators(symbols: Sequence[Any], instruction: Instruction) -> None:
    forms = (Pack, Pack), (Pack, types.Float), (types.Float, Pack)
    for symbol in symbols:
        define_operator(symbol, lambda x, y: _elementwise(instruction, x, y), *forms)


_define_operators([operator.add, operator.iadd], _add)
_define_operators([operator.sub], _subtract)
_define_operators([operator.mul, operator.imul], _multiply)
_define_operators([operator.truediv], _divide)


@primitive
def maximum(_: Any, x: Any, y: Any) -> Any:
    return _elementwise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y), x, y)


@primitive
def minimum(_: Any, x: Any, y: Any) -> Any:
    return _elementwise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y), x, y)


# The next six do for integers what floats do by themselves.


@primitive
def full_product(_: Any, x: Any, y: Any) -> Any:
    """x y in each lane, for a dot product. A lane's two 16-bit products are summed in 32 bits."""
    if x.element == FLOAT32:
        return _elementwise(_multiply, x, y)
    return _elementwise(integers.pair_products, x, y, INT32)


@primitive
def as_floats(_: Any, products: Any, unit: Any) -> Any:
    """What sums of `full_product` stand for, if an integer's 1 is worth `unit`."""
    result = Pack(products.count, products.lanes)

    def generate(b: Builder, vectors: list[Value], unit: Value) -> list[Value]:
        if products.element == FLOAT32:
            return vectors
        units = splat(b, unit, result.register_lanes)
        return [_multiply(b, b.sitofp(x, result.register), units) for x in vectors]

    return emit(result, (products, unit), generate)


@primitive
def as_factors(_: Any, floats: Any, like: Any) -> Any:
    """Floats in the form that multiplies the rows `like`."""

    def generate(b: Builder, vectors: list[Value], _: Any) -> list[Value]:
        if like.element == FLOAT32:
            return vectors
        return [integers.fractions(b, x) for x in vectors]

    return emit(Pack(floats.count, floats.lanes, like.element), (floats, like), generate)


@primitive
def shifted_down(_: Any, pack: Any, bits: Any, dither: Any) -> Any:
    """(x + dither) >> bits, for integers."""

    def generate(b: Builder, vectors: list[Value], *numbers: Value) -> list[Value]:
        if pack.element == FLOAT32:
            return vectors
        bits, dither = (splat(b, b.trunc(number, I16), pack.register.count) for number in numbers)
        return [b.ashr(b.add(x, dither), bits) for x in vectors]

    return emit(pack, (pack, bits, dither), generate)


@primitive
def dithered(_: Any, pack: Any, dither: Any) -> Any:
    """x + dither, for integers. A 0 stays 0, or the padding of rows would come to life."""

    def generate(b: Builder, vectors: list[Value], dither: Value) -> list[Value]:
        if pack.element == FLOAT32:
            return vectors
        dither, zero = splat(b, b.trunc(dither, I16), pack.register.count), pack.register(None)
        return [b.select(b.icmp_signed("==", x, zero), zero, b.add(x, dither)) for x in vectors]

    return emit(pack, (pack, dither), generate)


@primitive
def shifted_up(_: Any, pack: Any, bits: Any) -> Any:
    """x << bits, for integers. It stops at the ends of their range."""

    def generate(b: Builder, vectors: list[Value], bits: Value) -> list[Value]:
        if pack.element == FLOAT32:
            return vectors
        bits = splat(b, b.trunc(bits, I16), pack.register.count)
        return [integers.by_name(b, "sshl.sat", x, bits) for x in vectors]

    return emit(pack, (pack, bits), generate)


@primitive
def zeros(_: Any, rows: Any) -> Any:
    """One register of zeros for each row."""
    result = Pack(rows.count, min(LANES, rows.width), rows.element)
    return emit(result, (rows,), lambda b, _: [result.register(None)] * rows.count)


@primitive
def zeros_like(_: Any, pack: Any) -> Any:
    return emit(pack, (pack,), lambda b, _: [pack.register(None)] * (pack.count * pack.registers))


@primitive
def first_lanes(_: Any, count: Any) -> Any:
    """1 in a constant count of lanes, and 0 in the others."""
    result = Pack(1, FEW)
    lanes = result.register([float(k < count.literal_value) for k in range(FEW)])
    return emit(result, (count,), lambda b, _: [lanes])


@primitive
def transposed(_: Any, square: Any) -> Any:
    """Of 8 vectors of 8 lanes. Interleave lanes, then pairs, then halves: each is one shuffle."""
    lanes, pairs = [0, 8, 1, 9, 4, 12, 5, 13], [0, 1, 8, 9, 4, 5, 12, 13]
    halves = [0, 1, 2, 3, 8, 9, 10, 11]

    def generate(b: Builder, v: list[Value]) -> list[Value]:
        def mixed(x: Value, y: Value, pattern: list[int], shift: int) -> Value:
            return shuffle(b, x, y, [lane + shift for lane in pattern])

        v = [b.bitcast(x, vector_of(FLOAT32, FEW)) for x in v]
        v = [mixed(v[k], v[k + 1], lanes, s) for k in (0, 2, 4, 6) for s in (0, 2)]
        v = [mixed(v[k], v[k + 2], pairs, s) for k in (0, 1, 4, 5) for s in (0, 2)]
        v = [mixed(v[k], v[k + 4], halves, s) for s in (0, 4) for k in range(4)]
        return [b.bitcast(x, square.register) for x in v]

    return emit(square, (square,), generate)


@primitive
def sum_registers(_: Any, pack: Any) -> Any:
    """Add a pack's vectors, lane by lane."""

    def generate(b: Builder, vectors: list[Value]) -> list[Value]:
        step = pack.registers
        return [reduce(partial(_add, b), vectors[k::step]) for k in range(step)]

    return emit(Pack(1, pack.lanes, pack.element), (pack,), generate)


@primitive
def sum_lanes(_: Any, pack: Any) -> Any:
    """Lane k of the result is the sum of vector k's lanes: one shuffle tree for all of them."""

    def generate(b: Builder, registers: list[Value]) -> list[Value]:
        step = pack.registers
        level = [reduce(partial(_add, b), registers[k * step :][:step]) for k in range(pack.count)]
        # The first two levels stay inside groups of four lanes, where shuffles are cheapest.
        group = [g + side + i for g in range(0, LANES, 4) for side in (0, LANES) for i in (0, 2)]
        whole = [g + i for g in range(0, 2 * LANES, 8) for i in range(4)]
        for depth in range(LANES.bit_length() - 1):
            lanes, gap = (group, 1) if depth < 2 else (whole, 4)
            level = level + [pack.register(None)] * (len(level) % 2)
            level = [
                _add(b, shuffle(b, x, y, lanes), shuffle(b, x, y, [i + gap for i in lanes]))
                for x, y in zip(level[::2], level[1::2], strict=True)
            ]
        return [shuffle(b, level[0], level[0], range(FEW))]

    return emit(Pack(1, FEW, pack.element), (pack,), generate)


@primitive
def first_lane(_: Any, pack: Any) -> Any:
    return emit(types.float32, (pack,), lambda b, vectors: b.extract_element(vectors[0], I32(0)))


@primitive
def exponent(_: Any, pack: Any) -> Any:
    """e such that x = m * 2^e with m in [1, 2), for positive x."""

    def generate(b: Builder, vectors: list[Value]) -> list[Value]:
        ints = vector_of(INT32, pack.register_lanes)
        biased = (b.lshr(b.bitcast(x, ints), ints(23)) for x in vectors)
        return [b.sitofp(b.sub(x, ints(127)), pack.register) for x in biased]

    return emit(pack, (pack,), generate)


@primitive
def mantissa(_: Any, pack: Any) -> Any:
    """m such that x = m * 2^e with m in [1, 2), for positive x."""

    def generate(b: Builder, vectors: list[Value]) -> list[Value]:
        ints = vector_of(INT32, pack.register_lanes)
        fractions = (b.and_(b.bitcast(x, ints), ints((1 << 23) - 1)) for x in vectors)
        return [b.bitcast(b.or_(x, ints(127 << 23)), pack.register) for x in fractions]

    return emit(pack, (pack,), generate)
