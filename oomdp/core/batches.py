"""Lets Gymnasium's frame stacks and async vector envs hold states.

Importing this module registers the functions that they call for a `StateSpace`.
"""

import multiprocessing
import pickle
from collections.abc import Sequence
from typing import Any

from gymnasium.vector import utils
from gymnasium.wrappers.utils import create_zero_array

from oomdp.core.space import StateSpace
from oomdp.core.state import State

# A pickled object takes under 30 bytes, so this holds one object for each pixel of a screen.
_STATE_BYTES = 1 << 20


class _LatestStates(Sequence[State]):
    """A live view of the state that each worker wrote last.

    The vector env asks for the view once, and deep-copies it at every step.
    """

    def __init__(self, buffers: Sequence[Any]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return pickle.loads(self._buffers[index])

    def __deepcopy__(self, memo: object) -> tuple[State, ...]:
        return tuple(self)


@create_zero_array.register(StateSpace)
def _empty(space: StateSpace) -> Any:  # type: ignore[misc]
    return State(())


@utils.create_shared_memory.register(StateSpace)
def _create(space: StateSpace, n: int = 1, ctx: Any = multiprocessing) -> Any:
    buffers = tuple(ctx.RawArray("c", _STATE_BYTES) for _ in range(n))
    for index in range(n):
        _write(space, index, _empty(space), buffers)
    return buffers


@utils.read_from_shared_memory.register(StateSpace)
def _read(space: StateSpace, shared_memory: Any, n: int = 1) -> Any:
    return _LatestStates(shared_memory)


@utils.write_to_shared_memory.register(StateSpace)
def _write(space: StateSpace, index: int, value: State, shared_memory: Any) -> None:
    shared_memory[index].raw = pickle.dumps(value)
