"""The protocol that every planner follows, and what it returns."""

from collections.abc import Mapping
from random import Random
from types import MappingProxyType
from typing import NamedTuple, Protocol

from oomdp import Model, State


class Step(NamedTuple):
    """An action, and the state that it should lead to if the planner can say."""

    action: int
    expected: State | None = None


class Plan(NamedTuple):
    """What a planner returns.

    Attributes:
        steps: The actions to take in order. There is at least one.
        complete: Whether the steps are expected to reach the goal.
        policy: The action for other states that a stochastic world may lead to.
        reason: Why the action was not searched for, if it was not. It is a clause for `why`.
    """

    steps: tuple[Step, ...]
    complete: bool = False
    policy: Mapping[State, int] = MappingProxyType({})
    reason: str = ""


class Planner(Protocol):
    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        """What to do from `state`, judged by the model alone.

        If `optimistic`, the planner seeks actions that the model does not know. Otherwise it
        avoids them.
        """
