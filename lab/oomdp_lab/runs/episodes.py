"""Running one episode, and the record that it leaves."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import product
from random import Random
from typing import Any, NamedTuple

import msgspec

from oomdp import State, Transition
from oomdp.model import Learned
from oomdp.relations import relation
from oomdp_agents import Agent, episode
from oomdp_lab.recipes import Env, new_agent
from oomdp_roms import AtariEnv

# A life may be taken away this many ticks after the contact that cost it.
_DYING = 48


class Death(msgspec.Struct, frozen=True):
    """Where the player was last seen before a life was lost, and what he had last touched."""

    screen: int
    x: int
    y: int
    on: tuple[str, ...]


class Episode(msgspec.Struct, frozen=True):
    """`screen` counts the screens crossed in the direction of progress, or else to the right.

    `first_gain` is the frame by which the first positive reward had come. In a small world a
    frame is a step. An episode is `cut` if a budget or a signal stopped it before the game or its
    own time limit did, so its return is not the game's score.
    """

    score: float = msgspec.field(name="return", default=0.0)
    frames: int = 0
    actions: int = 0
    screen: int = 0
    first_gain: int | None = None
    deaths: tuple[Death, ...] = ()
    cut: bool = False


class Moment(NamedTuple):
    """What an onlooker is shown after each action. `episode` is the record so far."""

    transition: Transition
    info: dict[str, Any]
    agent: Agent
    episode: Episode


Onlooker = Callable[[Moment], None]


def totals(episodes: Sequence[Episode]) -> dict[str, Any]:
    """The JSON that `train` and `play` print."""
    return {
        "frames": sum(e.frames for e in episodes),
        "actions": sum(e.actions for e in episodes),
        "episodes": msgspec.to_builtins(list(episodes)),
    }


def run_episode(
    env: Env,
    model: Learned,
    rng: Random,
    onlookers: Sequence[Onlooker],
    *,
    frozen: bool,
    frames: int | None = None,
    stop: Callable[[], bool] = lambda: False,
    agent: Agent | None = None,
) -> Moment:
    """Play until the episode ends, `frames` run out or `stop` says so. Returns the last moment.

    Without an `agent`, the one that goes with the model plays.
    """
    agent = agent or new_agent(model, env, rng, frozen=frozen)
    dx, dy = (env.profile.heading if isinstance(env, AtariEnv) else None) or (1, 0)
    player = model.domain.player
    record, in_sight = Episode(), deque[State](maxlen=_DYING)
    options = None if frames is None else {"frames": frames}
    for transition, info in episode(env, agent, rng.getrandbits(32), options):
        screen, deaths = record.screen, record.deaths
        for tick in transition.ticks:
            screen += tick.crossed[0] * dx + tick.crossed[1] * dy
            if tick.died and in_sight:
                deaths += _death(in_sight, player, screen)
                in_sight.clear()
            elif tick.state.first(player):
                in_sight.append(tick.state)
        spent = info.get("frames", record.actions + 1)
        gain = record.first_gain or (spent if transition.reward > 0 else None)
        score = record.score + transition.reward
        record = Episode(score, spent, record.actions + 1, screen, gain, deaths)
        moment = Moment(transition, info, agent, record)
        for onlooker in onlookers:
            onlooker(moment)
        if stop():
            break
    return moment


def _death(states: Sequence[State], cls: str, screen: int) -> tuple[Death, ...]:
    def touched(state: State) -> set[str]:
        pairs = product(state.all(cls), state.objects)
        return {o.cls for player, o in pairs if o is not player and relation(player, o) == "on"}

    on = next(filter(None, map(touched, reversed(states))), ())
    return tuple(Death(screen, p.x, p.y, tuple(sorted(on))) for p in states[-1].all(cls)[:1])
