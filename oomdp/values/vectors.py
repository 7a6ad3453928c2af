"""Arithmetic on rows of `WIDTH` single-precision numbers, for compiled code.

numba vectorises a sum only if it may reorder it, and the result would then depend on the processor.
These operations fix the order, so that it does not. A `Vector` is a row that is held in registers.
"""

from collections.abc import Callable
from typing import Any, NewType, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from oomdp.core.jit import Array, inlined

WIDTH = 64
Single = float | np.float32
_ROW = ir.VectorType(ir.FloatType(), WIDTH)
_ROW_BYTES = 4 * WIDTH
_MATRIX = types.Array(types.float32, 2, "C")
Vector = NewType("Vector", object)


class _VectorType(types.Type):
    """numba's type of a `Vector`."""


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _ROW))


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


def _load(_: Any, matrix: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _VECTOR(_MATRIX, types.intp), generate


load = cast(Callable[[Array, int], Vector], intrinsic(_load))
"""`load(matrix, i)` is `matrix[i]`."""


def _store(_: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, *arguments[:2]), align=4)

    return types.void(_MATRIX, types.intp, _VECTOR), generate


store = cast(Callable[[Array, int, Vector], None], intrinsic(_store))
"""`store(matrix, i, vector)` overwrites `matrix[i]`."""


def _plus_scaled(_: Any, base: Any, added: Any, scale: Any) -> Any:
    def generate(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first, second, factor = arguments
        one_lane = builder.insert_element(ir.Constant(_ROW, None), factor, cgutils.int32_t(0))
        return builder.fadd(first, builder.fmul(second, _lanes(builder, one_lane, [0] * WIDTH)))

    return _VECTOR(_VECTOR, _VECTOR, types.float32), generate


plus_scaled = cast(Callable[[Vector, Vector, Single], Vector], intrinsic(_plus_scaled))
"""`plus_scaled(base, added, scale)` is `base + scale * added`."""


def _dot(_: Any, first: Any, second: Any) -> Any:
    def generate(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums, count = builder.fmul(*arguments), WIDTH
        while count > 1:
            count //= 2
            low = _lanes(builder, sums, list(range(count)))
            high = _lanes(builder, sums, list(range(count, 2 * count)))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, cgutils.int32_t(0))

    return types.float32(_VECTOR, _VECTOR), generate


dot = cast(Callable[[Vector, Vector], np.float32], intrinsic(_dot))
"""`dot(first, second)` is their dot product."""


@inlined
def add_scaled(matrix: Array, row: int, added: Vector, scale: Single) -> None:
    """Add `scale * added` to `matrix[row]`."""
    store(matrix, row, plus_scaled(load(matrix, row), added, scale))
