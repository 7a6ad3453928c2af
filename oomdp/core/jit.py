"""Compiling loops with numba. Importing this takes half a second, so `demo` never does."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from (oomdp[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def compiled(function: F) -> F:
    """Compile `function` on its first call, and keep the machine code for later processes."""
    return _jit(function)


def uncounted(function: F) -> F:
    """`compiled`, without reference counts, which take half of a small loop's time.

    The function must not allocate an array.
    """
    return _jit(function, _nrt=False)


def inlined(function: F) -> F:
    """For a small `uncounted` function, whose call would cost more than its work."""
    return _jit(function, _nrt=False, forceinline=True, error_model="numpy")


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
