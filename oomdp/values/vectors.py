"""Arithmetic on rows of `WIDTH` single-precision numbers, for compiled code.

numba vectorises a sum only if it may reorder it, and the result would then depend on the processor.
These operations fix the order, so that it does not.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from oomdp.core.jit import Array

WIDTH = 64
Single = float | np.float32
_ROW = ir.VectorType(ir.FloatType(), WIDTH)
_ROW_BYTES = 4 * WIDTH
_MATRIX = types.Array(types.float32, 2, "C")


def zero_rows(count: int) -> Array:
    """(count, WIDTH) zeros. Each row starts a line of the cache, which makes it faster to load."""
    space = np.zeros((count + 1) * _ROW_BYTES, np.uint8)
    start = -space.ctypes.data % _ROW_BYTES
    return space[start : start + count * _ROW_BYTES].view(np.float32).reshape(count, WIDTH)


def _address(context: Any, builder: Any, matrix: Any, row: Any) -> Any:
    data = context.make_array(_MATRIX)(context, builder, matrix).data
    return builder.gep(builder.bitcast(data, _ROW.as_pointer()), [row])


def _lanes(builder: Any, vector: Any, indices: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), indices)
    return builder.shuffle_vector(vector, vector, mask)


def _add_scaled(_: Any, target: Any, i: Any, source: Any, j: Any, scale: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        to, to_row, of, of_row, factor = arguments
        address = _address(context, builder, to, to_row)
        added = builder.load(_address(context, builder, of, of_row), align=4)
        one_lane = builder.insert_element(ir.Constant(_ROW, None), factor, cgutils.int32_t(0))
        scaled = builder.fmul(added, _lanes(builder, one_lane, [0] * WIDTH))
        builder.store(builder.fadd(builder.load(address, align=4), scaled), address, align=4)

    return types.void(_MATRIX, types.intp, _MATRIX, types.intp, types.float32), generate


add_scaled = cast(Callable[[Array, int, Array, int, Single], None], intrinsic(_add_scaled))
"""`add_scaled(target, i, source, j, scale)` adds `scale * source[j]` to `target[i]`."""


def _dot(_: Any, first: Any, i: Any, second: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        a = builder.load(_address(context, builder, *arguments[:2]), align=4)
        b = builder.load(_address(context, builder, *arguments[2:]), align=4)
        sums, count = builder.fmul(a, b), WIDTH
        while count > 1:
            count //= 2
            low = _lanes(builder, sums, list(range(count)))
            high = _lanes(builder, sums, list(range(count, 2 * count)))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(_MATRIX, types.intp, _MATRIX, types.intp), generate


dot = cast(Callable[[Array, int, Array, int], np.float32], intrinsic(_dot))
"""`dot(first, i, second, j)` is the dot product of `first[i]` and `second[j]`."""
