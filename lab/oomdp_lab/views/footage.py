"""Play to look through, with every frame of each tick: random play, or a run's own replayed."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from random import Random

from oomdp import InputError, State, Transition
from oomdp_lab.runs.recording import recorded
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import check_range
from oomdp_lab.views.pictures import Frame, packed
from oomdp_perception.overlay import Image
from oomdp_roms import AtariEnv, Profile
from oomdp_roms.console import Console
from oomdp_roms.macros import NOOP, frame_by_frame

# A tick takes over 100 kB, and a recording keeps every one.
MAX_RECORDED = 5_000


class _Filmed:
    """A console that keeps each frame that it has drawn since the last `take`."""

    def __init__(self, console: Console) -> None:
        self._console, self._drawn = console, list[Image]()
        self.screen, self.lives, self.close = console.screen, console.lives, console.close

    def reset(self, seed: int | None) -> None:
        self._console.reset(seed)

    def step(self, joystick: int) -> tuple[float, bool, bool]:
        result = self._console.step(joystick)
        self._drawn.append(self._console.screen())
        return result

    def take(self) -> list[Image]:
        drawn, self._drawn = self._drawn, []
        return drawn


def record(game: str | Path | Profile, ticks: int = 500, seed: int = 0) -> list[Frame]:
    """A frame a tick of random macros, favouring any that has made good progress."""
    check_range("ticks", ticks, 1, MAX_RECORDED)
    rng = Random(seed)
    frames: list[Frame] = []
    with closing(AtariEnv(game)) as env:
        env.console = film = _Filmed(env.console)
        player, (dx, dy) = env.profile.player, env.profile.heading or (0, 0)
        weights, n = [1] * len(env.profile.macros), env.profile.tick
        state, _ = env.reset(seed=seed)
        opening: Frame | None = Frame(film.screen(), state)
        while len(frames) < ticks:
            (action,) = rng.choices(range(len(weights)), weights)
            before = state.first(player)
            state, _, ended, truncated, info = env.step(action)
            drawn = film.take()
            for i, (rgb, tick) in enumerate(zip(info["screens"], info["ticks"])):
                frames.append(_frame(drawn[i * n : (i + 1) * n] or [rgb], tick.state, opening))
                opening = None
            after = state.first(player)
            if before and after and (after.x - before.x) * dx + (after.y - before.y) * dy > 8:
                weights[action] = 6
            if ended or truncated:
                state, _ = env.reset()
                opening = Frame(film.screen(), state)
    return frames[:ticks]


def replay(run: Run, episode: int = -1, start: int = 0, ticks: int = 500) -> list[Frame]:
    """At most `ticks` of a training episode, from tick `start`, with its recorded states."""
    check_range("ticks", ticks, 1, MAX_RECORDED)
    profile, s = run.profile, run.settings
    if s.env is not None:
        fix = "open screenshots from that env instead"
        raise InputError(f"{run.folder} used --env {s.env}, which cannot be replayed; {fix}")
    episode, transitions = _episode(run, episode)
    check_range("start", start, 0, sum(len(t.ticks) for t in transitions) - 1)
    with closing(AtariEnv(profile, task=s.task, noops=s.noops, **asdict(s.console))) as env:
        env.console = film = _Filmed(env.console)
        env.reset(seed=Random(f"train {s.seed} {episode}").getrandbits(32))
        idled = film.take()
        opening = _frame(idled[-profile.tick :] or [film.screen()], transitions[0].state)
        played = _played(run, film, transitions, run.episodes[episode].frames - len(idled))
        return [
            _frame(drawn, state, None if i else opening)
            for i, (drawn, state) in enumerate(islice(played, start + ticks))
            if i >= start
        ]


def _episode(run: Run, number: int) -> tuple[int, list[Transition]]:
    """An episode's number from 0, and its transitions. A run forgets its oldest ones."""
    transitions, kept = recorded(run), {}
    end = len(transitions)
    for i in reversed(range(len(run.episodes))):
        if (first := end - run.episodes[i].actions) < 0:
            break
        kept[i], end = transitions[first:end], first
    if not kept:
        fix = f"open the game, {run.profile.game}, or another run"
        raise InputError(f"{run.folder} has no whole episode recorded; {fix}")
    number += len(run.episodes) if number < 0 else 0
    check_range("episode", number, min(kept), max(kept))
    return number, kept[number]


def _played(
    run: Run, film: _Filmed, transitions: list[Transition], frames_left: int
) -> Iterator[tuple[list[Image], State]]:
    """Each tick's frames. Macros last as long as they did, whatever today's profile would see."""
    n, macros = run.profile.tick, [frame_by_frame(m) for m in run.profile.macros.values()]
    for number, transition in enumerate(transitions):
        for i, tick in enumerate(transition.ticks):
            presses = (macros[transition.action][i * n : (i + 1) * n] or (NOOP,) * n)[:frames_left]
            reward, frames_left = sum(film.step(p)[0] for p in presses), frames_left - len(presses)
            # The first tick is also paid what the idling before it earned.
            if reward != tick.reward and (number or i):
                fix = "use the ROM and the version of ale-py in its run.json"
                raise InputError(f"{run.folder} does not replay as it was recorded; {fix}")
            yield film.take() or [film.screen()], tick.state


def _frame(drawn: list[Image], state: State, opening: Frame | None = None) -> Frame:
    return Frame(drawn[-1], state, earlier=[*map(packed, drawn[:-1])], opening=opening)
