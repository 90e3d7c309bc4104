"""Each processor's instructions for 16-bit integers, on LLVM's vectors."""

import platform
from typing import Any

from llvmlite import ir

from wordkin.kernels.simd.values import (
    F32,
    FEATURES,
    I16,
    I32,
    Builder,
    Value,
    call,
    shuffle,
)

IS_ARM = platform.machine().lower() in ("aarch64", "arm64")
HAS_FAST_INTEGERS = IS_ARM or "+avx2" in FEATURES

# As a factor. Cut to a whole number, a half or a quarter of it is odd. So a product never lies just
# between two integers, where it would always be rounded up, and make the rows drift.
ONE = 32767

# The instructions, by the integers that they take.
if IS_ARM:
    _WIDEST = 8
elif "+avx512bw" in FEATURES:
    _WIDEST = 32
else:
    _WIDEST = 16
_X86_FRACTION = {16: "llvm.x86.avx2.pmul.hr.sw", 32: "llvm.x86.avx512.pmul.hr.sw.512"}
_X86_PAIRS = {16: "llvm.x86.avx2.pmadd.wd", 32: "llvm.x86.avx512.pmaddw.d.512"}


def _in_halves(b: Builder, names: dict[int, str], element: Any, x: Value, y: Value) -> Value:
    """Apply an instruction, to each half in turn if the vectors are too long for it."""
    count = x.type.count
    if count <= _WIDEST:
        return call(b, names[count], ir.VectorType(element, 16 * count // element.width), x, y)
    low, high = (
        _in_halves(b, names, element, shuffle(b, x, x, half), shuffle(b, y, y, half))
        for half in (range(count // 2), range(count // 2, count))
    )
    return shuffle(b, low, high, range(2 * low.type.count))


def by_name(b: Builder, name: str, x: Value, *others: Value) -> Value:
    """One of LLVM's operations for vectors of any length, such as `sadd.sat`."""
    return call(b, f"llvm.{name}.v{x.type.count}i{x.type.element.width}", x.type, x, *others)


def fraction_product(b: Builder, x: Value, y: Value) -> Value:
    """x y / 32768, rounded."""
    names = {8: "llvm.aarch64.neon.sqrdmulh.v8i16"} if IS_ARM else _X86_FRACTION
    return _in_halves(b, names, I16, x, y)


def pair_products(b: Builder, x: Value, y: Value) -> Value:
    """x[0] y[0] + x[1] y[1], x[2] y[2] + x[3] y[3] and so on, in 32 bits.

    LLVM fuses this with a sum that follows: into `vpdpwssd` with VNNI, and `smlal` with NEON.
    """
    if not IS_ARM:
        return _in_halves(b, _X86_PAIRS, I32, x, y)
    wide = ir.VectorType(I32, x.type.count // 2)

    def products(first: int) -> Value:
        lanes = range(first, x.type.count, 2)
        return b.mul(b.sext(shuffle(b, x, x, lanes), wide), b.sext(shuffle(b, y, y, lanes), wide))

    return b.add(products(0), products(1))


def fractions(b: Builder, floats: Value) -> Value:
    """Floats from -1 to 1 as factors for `fraction_product`, each in both halves of its lane."""
    lanes = floats.type.count
    scaled = b.fmul(floats, ir.VectorType(F32, lanes)(float(ONE)))
    whole = b.fptosi(scaled, ir.VectorType(I32, lanes))
    halves = b.bitcast(whole, ir.VectorType(I16, 2 * lanes))
    return shuffle(b, halves, halves, [half // 2 * 2 for half in range(2 * lanes)])
