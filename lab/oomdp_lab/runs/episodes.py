"""Running one episode, and recording its statistics."""

from collections import deque
from collections.abc import Callable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

import msgspec

from oomdp import State, Transition
from oomdp.core.model import Learned
from oomdp.core.relations import relation
from oomdp.core.transition import Vector
from oomdp_agents import Agent, KwikRmax, Planner, episode
from oomdp_lab.recipes import Env, Game, make_agent
from oomdp_roms import AtariEnv, Profile

if TYPE_CHECKING:
    from oomdp.dynamics.model import Dynamics

# A game may take a life up to this many ticks after the contact that caused it.
_DEATH_DELAY_TICKS = 48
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
    """An episode's return and count of screens crossed, after `frame` frames."""

    frame: int
    score: float
    screen: int


class Episode(msgspec.Struct, frozen=True):
    """The statistics of one episode.

    `score` is the return. `frames` counts emulator frames, or steps in a small world.
    `screen` counts the screens crossed in the profile's direction of progress, or else rightwards.
    `first_gain` is the frame by which the first positive reward had come.

    `cut` is true if a budget or a signal stopped the episode before it was over.
    Its return is then not the game's score.

    In an Atari game, `timeline` has a point for each change of return or screen, and one for the
    end. It is thinned evenly in time to at most `MAX_TIMELINE_POINTS`.
    `cut` and `timeline` are filled in only when the episode ends.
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
    """What each onlooker receives after an action. `episode` holds the statistics so far."""

    transition: Transition
    info: dict[str, Any]
    agent: Agent
    episode: Episode


Onlooker = Callable[[Moment], None]
"""A callback that is called after every action of an episode."""


def totals(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Return the JSON that `train` and `play` print. It leaves out the timelines."""
    records = msgspec.to_builtins(list(episodes))
    return {
        "frames": sum(e.frames for e in episodes),
        "actions": sum(e.actions for e in episodes),
        "episodes": [{k: v for k, v in record.items() if k != "timeline"} for record in records],
    }


def endings(episodes: Sequence[Episode], game: Game) -> list[Ending]:
    """Return how each of a run's episodes ended.

    The earliest runs saved neither timelines nor cuts. Training stopped during the last such
    episode, so its ending is unknown unless it reached the time limit.
    """
    found: list[Ending] = ["cut" if episode.cut else "whole" for episode in episodes]
    if isinstance(game, Profile):
        unmarked = [i for i, e in enumerate(episodes) if not (e.timeline or e.cut)]
        if unmarked and episodes[unmarked[-1]].frames < game.frame_limit:
            found[unmarked[-1]] = "unknown"
    return found


def whole_returns(episodes: Sequence[Episode], game: Game) -> list[float]:
    """Return the returns of the episodes that were played to their end, in order."""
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
    reseed: bool = True,
) -> Moment:
    """Play until the episode ends, `frames` run out or `stop()` is true. Return the last moment.

    Unless it is `frozen`, the agent updates `model` as it plays.
    `agent` defaults to the one that suits the model, with `planner` if that is given.
    Without `reseed` the env goes on with its own generator, which spares it loading the ROM again.
    """
    agent = agent or make_agent(env, model, planner=planner, rng=rng, frozen=frozen)
    heading = env.profile.heading if isinstance(env, AtariEnv) else None
    statistics = _Statistics(model.domain.player, heading or (1, 0))
    options = None if frames is None else {"frames": frames}
    seed = rng.getrandbits(32)
    for transition, info in episode(env, agent, seed if reseed else None, options):
        statistics.add(transition, info, agent)
        moment = Moment(transition, info, agent, statistics.episode)
        for onlooker in onlookers:
            onlooker(moment)
        if stop():
            break
    finished = msgspec.structs.replace(
        moment.episode,
        cut=_is_cut(env, moment, frames),
        timeline=statistics.final_timeline() if isinstance(env, AtariEnv) else (),
    )
    return moment._replace(episode=finished)


class _Statistics:
    """Accumulates an `Episode` from its transitions."""

    def __init__(self, player: str, heading: Vector) -> None:
        self.episode = Episode()
        self._player, self._heading = player, heading
        self._timeline: list[Point] = []
        # The latest states in which the player was visible, and the room of the last of them.
        self._sightings: deque[State] = deque(maxlen=_DEATH_DELAY_TICKS)
        self._room: str | None = None

    def add(self, transition: Transition, info: dict[str, Any], agent: Agent) -> None:
        before = self.episode
        screen, deaths = before.screen, before.deaths
        room, room_after = _believed_rooms(agent)
        for tick in transition.ticks:
            if any(tick.crossed):
                screen += tick.crossed[0] * self._heading[0] + tick.crossed[1] * self._heading[1]
                room = room_after
            if tick.died and self._sightings:
                deaths += (self._death(screen),)
                self._sightings.clear()
            elif tick.state.first(self._player):
                self._sightings.append(tick.state)
                self._room = room
        actions = before.actions + 1
        frames = info.get("frames", actions)
        score = before.score + transition.reward
        first_gain = before.first_gain
        if not first_gain and transition.reward > 0:
            first_gain = frames
        if transition.reward or screen != before.screen:
            _extend(self._timeline, Point(frames, score, screen))
        self.episode = Episode(score, frames, actions, screen, first_gain, deaths)

    def final_timeline(self) -> tuple[Point, ...]:
        end = Point(self.episode.frames, self.episode.score, self.episode.screen)
        if not self._timeline or self._timeline[-1].frame < end.frame:
            _extend(self._timeline, end)
        return tuple(self._timeline)

    def _death(self, screen: int) -> Death:
        touched: set[str] = set()
        for state in reversed(self._sightings):
            if touched := _touched_classes(state, self._player):
                break
        player = self._sightings[-1].all(self._player)[0]
        return Death(screen, player.x, player.y, tuple(sorted(touched)), self._room)


def _touched_classes(state: State, player_class: str) -> set[str]:
    return {
        other.cls
        for player in state.all(player_class)
        for other in state.objects
        if other is not player and relation(player, other) == "on"
    }


def _is_cut(env: Env, last: Moment, budget_frames: int | None) -> bool:
    if not last.transition.truncated:
        return not last.transition.ended
    if budget_frames is None or last.episode.frames < budget_frames:
        return False
    time_limit = env.profile.frame_limit if isinstance(env, AtariEnv) else env.max_steps
    return budget_frames < time_limit


def _extend(timeline: list[Point], point: Point) -> None:
    """Append `point`. If that makes too many, keep the last point of each equal span of frames."""
    timeline.append(point)
    if len(timeline) > MAX_TIMELINE_POINTS:
        span_frames = 2 * point.frame // MAX_TIMELINE_POINTS + 1
        timeline[:] = {p.frame // span_frames: p for p in timeline}.values()


def _believed_rooms(agent: Agent) -> tuple[str | None, str | None]:
    """Return the room on the agent's map before its last action, and the room after it."""
    if not isinstance(agent, KwikRmax):
        return None, None
    model = cast("Dynamics | None", agent.model.guidance().simulated)
    if model is None or not model.is_platformer:
        return None, None

    from oomdp.dynamics.platformer.rooms import key_text

    def room_of(state: State | None) -> str | None:
        belief = model.platformer_belief(state) if state else None
        if belief and belief.location.room:
            return key_text(belief.location.room)
        return None

    return room_of(agent.intent[0]), room_of(agent.state)
