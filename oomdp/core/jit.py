"""Compiling loops with numba. Importing this takes half a second, so `demo` never does."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any
"""One element of a structured array. Compiled code reads `record.x`, and Python `record["x"]`."""
F = TypeVar("F", bound=Callable[..., Any])
# A field that is a pair has x and then y, and an axis is an index into it.
X, Y = 0, 1
PAIR = np.dtype((np.float64, 2))

_IMPORT = re.compile(r"^from (oomdp[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def compiled(function: F) -> F:
    """Compile `function` on its first call, and keep the machine code for later processes."""
    return _jit(function)


def no_refcounts(function: F) -> F:
    """`compiled`, without reference counts, which take half of a small loop's time.

    The function must not allocate an array.
    """
    return _jit(function, _nrt=False)


def inlined(function: F) -> F:
    """For a small `no_refcounts` function, whose call would cost more than its work."""
    return _jit(function, _nrt=False, forceinline=True, error_model="numpy")


def portable(function: F) -> F:
    """A plain Python function that compiled code can call too."""
    return register_jitable(_nrt=False, forceinline=True)(function)


def record_type(**fields: Any) -> np.dtype[np.void]:
    """The type of a structured array with these named fields."""
    return np.dtype(list(fields.items()), align=True)


def _copy_record(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        size = context.get_constant(types.intp, target.size)
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], size, 1)

    return (types.void(target, source), generate) if target == source else None


copy_record = cast(Callable[[Record, Record], None], intrinsic(_copy_record))
"""In compiled code, overwrite the first record with the second. Assigning one is far slower."""


def _count_bits(_: Any, bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return (types.int64(bits), generate) if bits == types.uint64 else None


count_bits = cast(Callable[[Any], int], intrinsic(_count_bits))
"""In compiled code, the number of ones in a `np.uint64`."""


def _jit(function: F, **options: Any) -> F:
    # numba checks only the function's own file, but builds its callees and constants into the
    # cached code. It names the cache file after the function, so the name gets their digest.
    function.__qualname__ += "_" + _digest(function.__module__)
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # No folder can be written, so each process compiles afresh.
        return cast(F, njit(**options)(function))


@cache
def _digest(module: str) -> str:
    """A hash of the source of `module`, and of all our modules that it imports, however deep."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in sources or name not in sys.modules:
            continue
        sources[name] = _source(name)
        for package, names in _IMPORT.findall(sources[name]):
            waiting.append(package)
            waiting += [f"{package}.{word}" for word in re.findall(r"\w+", names)]
    text = "".join(source for _, source in sorted(sources.items()))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def _source(module: str) -> str:
    return Path(inspect.getfile(sys.modules[module])).read_text(encoding="utf-8")
