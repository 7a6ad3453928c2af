"""Compiling loops with numba. Importing this takes half a second, so `demo` never does."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    return cast(F, njit(cache=True)(function))


def uncounted(function: F) -> F:
    """For a loop that allocates nothing, half of whose time would go on counting references."""
    options: dict[str, Any] = {"cache": True, "_nrt": False}
    return cast(F, njit(**options)(function))


def inlined(function: F) -> F:
    """For a small `uncounted` function, whose call would cost more than its work."""
    options: dict[str, Any] = {"cache": True, "_nrt": False, "forceinline": True}
    return cast(F, njit(**options, error_model="numpy")(function))
