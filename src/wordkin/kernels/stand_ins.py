"""What `min`, `max`, `np.empty` and `np.zeros` mean in a kernel.

Numba writes these in Python, and compiles each as a function of its own for every set of argument
types. These give the same results, but put their few instructions straight into the caller.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.npydecl import parse_dtype, parse_shape
from numba.extending import intrinsic


def _extreme(beats: Callable[[Any, Any], Any]) -> Any:
    """The second of two numbers if it beats the first, and else the first."""

    def definition(typing_context: Any, first: Any, second: Any) -> Any:
        number = types.unliteral(typing_context.unify_types(first, second))

        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            first, second = values
            compare = context.get_function(beats, types.boolean(number, number))
            return builder.select(compare(builder, (second, first)), second, first)

        return number(number, number), lower

    return intrinsic(definition)


def _new_array(*, zeroed: bool) -> Any:
    def definition(_: Any, shape: Any, dtype: Any) -> Any:
        from numba.np import arrayobj  # slow to import, and a cached kernel does not need it

        array_type = types.Array(parse_dtype(dtype), parse_shape(shape), "C")

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            lengths = arrayobj._parse_shape(context, builder, signature.args[0], values[0])
            array = arrayobj._empty_nd_impl(context, builder, array_type, lengths)
            if zeroed:
                cgutils.memset(builder, array.data, builder.mul(array.itemsize, array.nitems), 0)
            return array._getvalue()

        return array_type(shape, dtype), lower

    return intrinsic(definition)


# By the function, and the number of arguments in its call.
STAND_INS = {
    (min, 2): _extreme(operator.lt),
    (max, 2): _extreme(operator.gt),
    (np.empty, 2): _new_array(zeroed=False),
    (np.zeros, 2): _new_array(zeroed=True),
}
