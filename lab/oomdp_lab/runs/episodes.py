"""Running one episode, and recording its statistics."""

from collections.abc import Callable, Sequence
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

import msgspec

from oomdp import State, Transition
from oomdp.core.model import Learned
from oomdp.core.transition import Vector
from oomdp.dynamics.platformer.rooms import key_text
from oomdp_agents import Agent, KwikRmax, Planner, episode
from oomdp_lab.recipes import Env, Game, make_agent
from oomdp_lab.runs.losses import Loss, LossFinder, Whereabouts
from oomdp_roms import AtariEnv, Profile

if TYPE_CHECKING:
    from oomdp.dynamics.model import Dynamics

MAX_TIMELINE_POINTS = 128
RECENT_EPISODES = 5
_UNPRINTED = "timeline", "turns", "follows_on"
Ending = Literal["whole", "cut", "unknown"]


class Turn(NamedTuple):
    """From this `frame` of an episode a `controller` played. It `gained` and `lost` points."""

    frame: int
    controller: str
    gained: float = 0.0
    lost: float = 0.0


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
    `deaths` are the lives lost, and `losses` the points. `turns` say which controller played when.

    `cut` is true if a budget or a signal stopped the episode before it was over.
    Its return is then not the game's score.

    In an Atari game, `timeline` has a point for each change of return or screen, and one for the
    end. It is thinned evenly in time to at most `MAX_TIMELINE_POINTS`.
    `cut` and `timeline` are filled in only when the episode ends.

    An episode that `follows_on` began with no seed, from the emulator as the last one left it.
    """

    score: float = msgspec.field(name="return", default=0.0)
    frames: int = 0
    actions: int = 0
    screen: int = 0
    first_gain: int | None = None
    deaths: tuple[Loss, ...] = ()
    cut: bool = False
    timeline: tuple[Point, ...] = ()
    losses: tuple[Loss, ...] = ()
    turns: tuple[Turn, ...] = ()
    follows_on: bool = False

    def __repr__(self) -> str:
        shown = (name for name in self.__struct_fields__ if name not in _UNPRINTED)
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in shown)})"


class Moment(NamedTuple):
    """What each onlooker receives after an action.

    Attributes:
        transition: The action, with the state and the reward of each of its ticks.
        info: The env's. In an Atari game, "screens" has an RGB picture for each tick.
        agent: It has already observed the transition.
        episode: The statistics of this episode so far.
    """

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
        "episodes": [
            {k: v for k, v in record.items() if k not in _UNPRINTED} for record in records
        ],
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


def final_return(episodes: Sequence[Episode], game: Game) -> float | None:
    """Return the mean of the last `RECENT_EPISODES` whole episodes, or None if there are none."""
    recent = whole_returns(episodes, game)[-RECENT_EPISODES:]
    return fmean(recent) if recent else None


def without_causes(episode: Episode) -> Episode:
    """Return an episode whose losses have no place or cause, for when the player was mistaken."""

    def bare(loss: Loss) -> Loss:
        when = {name: getattr(loss, name) for name in ("frame", "tick", "controller")}
        return Loss(loss.screen, None, None, points=loss.points, **when)

    deaths, losses = (tuple(map(bare, own)) for own in (episode.deaths, episode.losses))
    return msgspec.structs.replace(episode, deaths=deaths, losses=losses)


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
    statistics = _Statistics(env, agent)
    options = None if frames is None else {"frames": frames}
    seed = rng.getrandbits(32)
    for transition, info in episode(env, agent, seed if reseed else None, options):
        statistics.add(transition, info)
        moment = Moment(transition, info, agent, statistics.episode)
        for onlooker in onlookers:
            onlooker(moment)
        if stop():
            break
    finished = msgspec.structs.replace(
        moment.episode,
        cut=_is_cut(env, moment, frames),
        timeline=statistics.final_timeline() if isinstance(env, AtariEnv) else (),
        follows_on=not reseed,
    )
    return moment._replace(episode=finished)


class _Statistics:
    """Accumulates an `Episode` from its transitions."""

    def __init__(self, env: Env, agent: Agent) -> None:
        self.episode = Episode()
        self._agent = agent if isinstance(agent, KwikRmax) else None
        self._heading: Vector = 1, 0
        self._timeline: list[Point] = []
        self._model: Dynamics | None = None
        self._losses: LossFinder | None = None
        if isinstance(env, AtariEnv):
            if self._agent:
                self._model = cast("Dynamics | None", self._agent.model.guidance().simulated)
            self._heading = env.profile.heading or self._heading
            self._losses = LossFinder(env.profile.player, self._model)

    def add(self, transition: Transition, info: dict[str, Any]) -> None:
        before, actions = self.episode, self.episode.actions + 1
        frames, screen, reward = info.get("frames", actions), before.screen, transition.reward
        controller = self._agent.controller if self._agent else None
        room, room_after = self._believed_rooms()
        for tick in transition.ticks:
            if any(tick.crossed):
                screen += tick.crossed[0] * self._heading[0] + tick.crossed[1] * self._heading[1]
                room = room_after
            if self._losses:
                self._losses.add(tick, Whereabouts(screen, room, frames, controller))
        score, first_gain = before.score + reward, before.first_gain
        if not first_gain and reward > 0:
            first_gain = frames
        if reward or screen != before.screen:
            _extend(self._timeline, Point(frames, score, screen))
        self.episode = Episode(
            score,
            frames,
            actions,
            screen,
            first_gain,
            deaths=self._losses.deaths if self._losses else (),
            losses=self._losses.losses if self._losses else (),
            turns=_with_play(before, controller, transition) if controller else (),
        )

    def final_timeline(self) -> tuple[Point, ...]:
        end = Point(self.episode.frames, self.episode.score, self.episode.screen)
        if not self._timeline or self._timeline[-1].frame < end.frame:
            _extend(self._timeline, end)
        return tuple(self._timeline)

    def _believed_rooms(self) -> tuple[str | None, str | None]:
        """Return the room on the agent's map before its last action, and the room after it."""
        agent, model = self._agent, self._model
        if agent is None or model is None or not model.is_platformer:
            return None, None

        def room_of(state: State | None) -> str | None:
            belief = model.platformer_belief(state) if state else None
            if belief and belief.location.room:
                return key_text(belief.location.room)
            return None

        return room_of(agent.intent[0]), room_of(agent.state)


def _with_play(before: Episode, controller: str, transition: Transition) -> tuple[Turn, ...]:
    """Return an episode's turns, with one more transition of this controller's."""
    turns = before.turns
    if not turns or turns[-1].controller != controller:
        turns += (Turn(before.frames, controller),)
    rewards = [tick.reward for tick in transition.ticks if tick.reward]
    if not rewards:
        return turns
    gained = turns[-1].gained + sum(reward for reward in rewards if reward > 0)
    lost = turns[-1].lost - sum(reward for reward in rewards if reward < 0)
    return *turns[:-1], turns[-1]._replace(gained=gained, lost=lost)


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
