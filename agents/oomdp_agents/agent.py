"""The agent protocol, and the loop that runs an agent in any Gymnasium env of objects."""

from collections.abc import Iterator
from random import Random
from typing import Any, Protocol, runtime_checkable

from gymnasium import Env

from oomdp import State, Tick, Transition


class Agent(Protocol):
    def choose(self, state: State) -> int:
        """The action to take. Choosing teaches the agent nothing."""

    def observe(self, transition: Transition) -> None:
        """Receive the transition that followed the last choice."""


@runtime_checkable
class ModelFree(Protocol):
    """Learned values with no model to plan in. They make their own agent.

    Here and elsewhere, `frozen=True` means evaluation: the agent neither learns nor explores.
    """

    def agent(self, rng: Random, *, frozen: bool) -> Agent: ...


def episode(
    env: Env[State, int],
    agent: Agent,
    seed: int | None = None,
    options: dict[str, Any] | None = None,
) -> Iterator[tuple[Transition, dict[str, Any]]]:
    """Play one episode, yielding each transition with the env's `info` once it is observed."""
    state, _ = env.reset(seed=seed, options=options)
    ended = truncated = False
    while not (ended or truncated):
        action = agent.choose(state)
        after, reward, ended, truncated, info = env.step(action)
        ticks = info.get("ticks") or (Tick(after, float(reward)),)
        transition = Transition(state, action, ticks, ended, truncated, info.get("whole", True))
        agent.observe(transition)
        yield transition, info
        state = after
