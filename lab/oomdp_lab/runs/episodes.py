"""Running one episode, and the record that it leaves."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import product
from random import Random
from typing import Any, Literal, NamedTuple

import msgspec

from oomdp import State, Transition
from oomdp.core.model import Learned
from oomdp.core.relations import relation
from oomdp.dynamics.platformer.rooms import name as room_name
from oomdp_agents import Agent, KwikRmax, Planner, episode
from oomdp_lab.recipes import Env, Game, make_agent
from oomdp_roms import AtariEnv, Profile

# A life may be taken away this many ticks after the contact that cost it.
_DYING = 48
MAX_TIMELINE_POINTS = 128
Ending = Literal["whole", "cut", "unknown"]


class Death(msgspec.Struct, frozen=True):
    """Where the player was last seen before a life was lost.

    `screen` is the episode's count of screens crossed, and `x` and `y` are in pixels.
    `on` lists the classes that the player had last touched.
    `room` is the room's name on the agent's map, or None if the agent did not know it.
    """

    screen: int
    x: int
    y: int
    on: tuple[str, ...]
    room: str | None = None


class Point(NamedTuple):
    """An episode's return and screen after `frame` of its frames."""

    frame: int
    score: float
    screen: int


class Episode(msgspec.Struct, frozen=True):
    """`screen` counts the screens crossed in the direction of progress, or else to the right.

    `first_gain` is the frame by which the first positive reward had come. In a small world a
    frame is a step. An episode is `cut` if a budget or a signal stopped it before the game or its
    own time limit did, so its return is not the game's score.

    On a cartridge, `timeline` has a point for each change of return or screen, thinned evenly in
    time to `MAX_TIMELINE_POINTS`, and one for the end. It and `cut` are set at the end.
    """

    score: float = msgspec.field(name="return", default=0.0)
    frames: int = 0
    actions: int = 0
    screen: int = 0
    first_gain: int | None = None
    deaths: tuple[Death, ...] = ()
    cut: bool = False
    timeline: tuple[Point, ...] = ()

    def __repr__(self) -> str:
        shown = (name for name in self.__struct_fields__ if name != "timeline")
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in shown)})"


class Moment(NamedTuple):
    """What an onlooker is shown after each action. `episode` is the record so far."""

    transition: Transition
    info: dict[str, Any]
    agent: Agent
    episode: Episode


Onlooker = Callable[[Moment], None]


def totals(episodes: Sequence[Episode]) -> dict[str, Any]:
    """The JSON that `train` and `play` print. Timelines are left to `episodes.jsonl`."""
    records = msgspec.to_builtins(list(episodes))
    return {
        "frames": sum(e.frames for e in episodes),
        "actions": sum(e.actions for e in episodes),
        "episodes": [{k: v for k, v in record.items() if k != "timeline"} for record in records],
    }


def endings(episodes: Sequence[Episode], game: Game) -> list[Ending]:
    """How each of a run's episodes ended.

    A cartridge's episodes with no timeline were saved before cuts were marked. Training stopped
    in the last of those, so unless that reached the time limit, its ending is unknown.
    """
    found: list[Ending] = ["cut" if episode.cut else "whole" for episode in episodes]
    if isinstance(game, Profile):
        unmarked = [i for i, e in enumerate(episodes) if not (e.timeline or e.cut)]
        if unmarked and episodes[unmarked[-1]].frames < game.frame_limit:
            found[unmarked[-1]] = "unknown"
    return found


def whole_returns(episodes: Sequence[Episode], game: Game) -> list[float]:
    """The returns that are the game's own scores, in order."""
    return [e.score for e, ending in zip(episodes, endings(episodes, game)) if ending == "whole"]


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
    planner: Planner | None = None,
) -> Moment:
    """Play until the episode ends, `frames` run out or `stop` says so. Returns the last moment.

    Without an `agent`, the one that goes with the model plays, with `planner` if one is given.
    """
    agent = agent or make_agent(env, model, planner=planner, rng=rng, frozen=frozen)
    dx, dy = (env.profile.heading if isinstance(env, AtariEnv) else None) or (1, 0)
    player = model.domain.player
    record, in_sight = Episode(), deque[State](maxlen=_DYING)
    timeline: list[Point] = []
    room_last_seen = None
    options = None if frames is None else {"frames": frames}
    for transition, info in episode(env, agent, rng.getrandbits(32), options):
        screen, deaths = record.screen, record.deaths
        room, room_after = _believed_rooms(agent)
        for tick in transition.ticks:
            screen += tick.crossed[0] * dx + tick.crossed[1] * dy
            if any(tick.crossed):
                room = room_after
            if tick.died and in_sight:
                deaths += _death(in_sight, player, screen, room_last_seen)
                in_sight.clear()
            elif tick.state.first(player):
                in_sight.append(tick.state)
                room_last_seen = room
        spent = info.get("frames", record.actions + 1)
        gain = record.first_gain or (spent if transition.reward > 0 else None)
        score = record.score + transition.reward
        if transition.reward or screen != record.screen:
            _extend(timeline, Point(spent, score, screen))
        record = Episode(score, spent, record.actions + 1, screen, gain, deaths)
        moment = Moment(transition, info, agent, record)
        for onlooker in onlookers:
            onlooker(moment)
        if stop():
            break
    if not timeline or timeline[-1].frame < record.frames:
        _extend(timeline, Point(record.frames, record.score, record.screen))
    record = msgspec.structs.replace(
        record,
        cut=_is_cut(env, moment, frames),
        timeline=tuple(timeline) if isinstance(env, AtariEnv) else (),
    )
    return moment._replace(episode=record)


def _is_cut(env: Env, last: Moment, budget_frames: int | None) -> bool:
    if not last.transition.truncated:
        return not last.transition.ended
    if budget_frames is None or last.episode.frames < budget_frames:
        return False
    return budget_frames < (env.profile.frame_limit if isinstance(env, AtariEnv) else env.max_steps)


def _extend(timeline: list[Point], point: Point) -> None:
    """Add `point`. Too long a timeline keeps the last point of each equal span of frames."""
    timeline.append(point)
    if len(timeline) > MAX_TIMELINE_POINTS:
        span_frames = 2 * point.frame // MAX_TIMELINE_POINTS + 1
        timeline[:] = {p.frame // span_frames: p for p in timeline}.values()


def _believed_rooms(agent: Agent) -> tuple[str | None, str | None]:
    """Return the room on the agent's map before its last action, and the room after it."""
    model = agent.model.guidance().simulated if isinstance(agent, KwikRmax) else None
    if not isinstance(agent, KwikRmax) or model is None or model.rulebook.map is None:
        return None, None

    def room_of(state: State | None) -> str | None:
        stance = model.scene(state).stance if state else None
        if stance and stance.whereabouts.room:
            return room_name(stance.whereabouts.room)
        return None

    return room_of(agent.intent[0]), room_of(agent.state)


def _death(states: Sequence[State], cls: str, screen: int, room: str | None) -> tuple[Death, ...]:
    def touched(state: State) -> set[str]:
        pairs = product(state.all(cls), state.objects)
        return {o.cls for player, o in pairs if o is not player and relation(player, o) == "on"}

    on = next(filter(None, map(touched, reversed(states))), ())
    return tuple(Death(screen, p.x, p.y, tuple(sorted(on)), room) for p in states[-1].all(cls)[:1])
