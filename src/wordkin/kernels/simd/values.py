"""The vector types, and how an operation on them is declared to Numba."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr,
    models,
    register_model,
    type_callable,
)

from wordkin.kernels.jit import CPU_FEATURES

FEATURES = frozenset(CPU_FEATURES.split(","))
# NEON has 32 registers of 4 lanes, so pairs of them act like the 16 registers of AVX2.
LANES = 16 if "+avx512f" in FEATURES else 8
BLOCK = 32 if LANES == 16 else 8  # so many columns of a tile stay in registers
FEW = 8  # lanes of a vector that holds one number for each row of a tile
INTS_PER_LINE = COLUMNS_PER_LINE = 16  # of a 64-byte cache line

# What a lane holds. Products of 16-bit integers are summed in 32 bits.
FLOAT32, INT16, INT32 = "float32", "int16", "int32"
F32, I16, I32, I64 = ir.FloatType(), ir.IntType(16), ir.IntType(32), ir.IntType(64)
FUSE = ("contract", "nsz")  # multiply-adds fuse, but sums keep their order

Value = Any  # an LLVM value
Builder = Any


def vector_of(element: str, lanes: int) -> Any:
    if element == INT16:
        return ir.VectorType(I16, 2 * lanes)
    return ir.VectorType(F32 if element == FLOAT32 else I32, lanes)


class Pack(types.Type):  # type: ignore[misc]
    """A vector that is wider than a register lies in several, one after another."""

    def __init__(self, count: int, lanes: int, element: str = FLOAT32) -> None:
        self.count, self.lanes, self.element = count, lanes, element
        self.register_lanes = min(lanes, LANES)
        self.register = vector_of(element, self.register_lanes)
        self.registers = lanes // self.register_lanes  # of each vector
        super().__init__(f"Pack({count}, {lanes}, {element})")


class ColumnBlock(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"ColumnBlock({lanes})")


class Rows(types.Type):  # type: ignore[misc]
    def __init__(self, count: int, width: int, element: str) -> None:
        self.count, self.width, self.element = count, width, element
        super().__init__(f"Rows({count}, {width}, {element})")


class Matrix(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, element: str) -> None:
        self.width, self.element = width, element
        super().__init__(f"Matrix({width}, {element})")


class RowList(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, element: str) -> None:
        self.width, self.element = width, element
        super().__init__(f"RowList({width}, {element})")


def _represent(kind: type, llvm_type: Callable[[Any], Any]) -> None:
    register_model(kind)(lambda manager, t: models.PrimitiveModel(manager, t, llvm_type(t)))


_represent(Pack, lambda pack: ir.ArrayType(pack.register, pack.count * pack.registers))
_represent(ColumnBlock, lambda _: I64)
_represent(Rows, lambda rows: ir.ArrayType(F32.as_pointer(), rows.count))
_represent(Matrix, lambda _: F32.as_pointer())
_represent(RowList, lambda _: F32.as_pointer().as_pointer())


def _give_width(kind: type) -> None:
    @infer_getattr
    class Attributes(AttributeTemplate):  # type: ignore[misc]
        key = kind

        def resolve_width(self, _: Any) -> Any:
            return types.int64

    lower_getattr(kind, "width")(lambda context, builder, rows, value: I64(rows.width))


_give_width(Matrix)
_give_width(Rows)


def primitive(definition: Callable[..., Any]) -> Any:
    """`definition` gets the types of a call's arguments, and returns what `emit` makes."""
    return intrinsic(prefer_literal=True)(definition)


def define_operator(symbol: Any, definition: Callable[..., Any], *forms: Sequence[type]) -> None:
    """A primitive that is written as an operator. Each form lists the kinds of its operands.

    Numba's `overload` is shorter, but compiles a whole function for each set of types.
    """

    def result_of(*operands: Any) -> Any:
        if any(all(map(isinstance, operands, form)) for form in forms):
            signature, _ = definition(*operands)
            return signature
        return None

    def lower(context: Any, builder: Builder, signature: Any, values: Sequence[Value]) -> Value:
        _, generate = definition(*signature.args)
        return generate(context, builder, signature, values)

    if len(forms[0]) == 2:
        type_callable(symbol)(lambda _: lambda x, y: result_of(x, y))
    else:
        type_callable(symbol)(lambda _: lambda x, y, z: result_of(x, y, z))
    for form in forms:
        lower_builtin(symbol, *form)(lower)


def emit(result: Any, arguments: Sequence[Any], generate: Callable[..., Any]) -> Any:
    """Declare a primitive. To `generate`, a Pack is a list of registers, and Rows are pointers."""

    def lower(context: Any, builder: Builder, signature: Any, values: Sequence[Value]) -> Value:
        def unpack(kind: Any, value: Value) -> Any:
            if isinstance(kind, Pack | Rows):
                return cgutils.unpack_tuple(builder, value)
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Integer):
                return context.cast(builder, value, kind, types.int64)
            if isinstance(kind, types.Float):
                return context.cast(builder, value, kind, types.float32)
            return value

        value = generate(builder, *map(unpack, signature.args, values))
        if isinstance(result, Pack | Rows):
            return cgutils.pack_array(builder, value)
        return context.get_dummy_value() if result is types.void else value

    return result(*arguments), lower


def shuffle(b: Builder, x: Value, y: Value, lanes: Sequence[int]) -> Value:
    return b.shuffle_vector(x, y, ir.Constant(ir.VectorType(I32, len(lanes)), list(lanes)))


def splat(b: Builder, scalar: Value, count: int) -> Value:
    one = b.insert_element(ir.Constant(ir.VectorType(scalar.type, count), None), scalar, I32(0))
    return shuffle(b, one, one, [0] * count)


def call(b: Builder, name: str, result: Any, *arguments: Value) -> Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return b.call(cgutils.get_or_insert_function(b.module, signature, name), arguments)
