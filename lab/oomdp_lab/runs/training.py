"""Training a run, from nothing or from its last checkpoint."""

import shlex
import time
import warnings
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from oomdp import InputError
from oomdp.core.errors import InputWarning
from oomdp_agents import KwikRmax
from oomdp_lab.recipes import open_env
from oomdp_lab.runs.episodes import Moment, Onlooker, run_episode
from oomdp_lab.runs.opening import open_run
from oomdp_lab.runs.recording import Recorder
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.signals import deferred_stop
from oomdp_lab.views.atlas import Cartographer
from oomdp_lab.views.moments import MomentKeeper
from oomdp_lab.views.sprites import gather
from oomdp_roms import AtariEnv

# An attempt at one screen is given up after this long. It is cheaper to start again than to
# try every unknown move in a dead end.
_ATTEMPT_FRAMES = 600
_STREAK_EPISODES = 20
# Longer than any game's opening sequence.
_UNSEEN_FRAMES = 2_400


def train(
    game: str | Path,
    *,
    out: str | Path | None = None,
    resume: bool = False,
    onlookers: Sequence[Onlooker] = (),
    **options: Any,
) -> Run:
    """Train on `game`, and keep the run in the folder `out`.

    `options` are those of `oomdp train`: task, agent, planner, frames, seed, sticky, noops, mode,
    difficulty, discover, rom and env. `agent` and `planner` may be factories or objects.
    A game with no profile is discovered first, out of the same frames.
    Ctrl-C or SIGTERM saves the run and then raises KeyboardInterrupt.
    """
    with open_run(game, out, resume, options) as run:
        continue_run(run, onlookers)
    return run


def continue_run(run: Run, onlookers: Sequence[Onlooker] = ()) -> None:
    """Train until the task is learned or the frames are spent, with a checkpoint an episode."""
    s, model = run.settings, run.checked
    run.planner()  # asks for a missing one before anything is written
    recorder = Recorder(run)
    env = open_env(run.game, s.task, s.noops, s.console, grow=model.open_classes)
    whole_game = isinstance(env, AtariEnv) and s.task == "score"
    sighting = _PlayerCheck(
        model.domain.player, env.profile.tick if isinstance(env, AtariEnv) else 0
    )
    sprites: list[Onlooker] = [partial(gather, run.sprites, model.domain.player)] * whole_game
    if whole_game and run.simulated:
        sprites += MomentKeeper(run.sprites, run.simulated), Cartographer(run.atlas, run.simulated)
    growing = [partial(_follow_profile, run, env)] if isinstance(env, AtariEnv) else []
    onlookers = [*growing, sighting, recorder, *sprites, *onlookers]
    with closing(env), deferred_stop() as interrupted:
        _checkpoint(run, None)
        saved = time.monotonic()
        while not (run.solved or model.warning or interrupted()) and run.frames < s.frames:
            # Each episode has a generator of its own, so a resumed run repeats an unbroken one.
            rng = Random(f"train {s.seed} {len(run.episodes)}")
            left = s.frames - run.frames
            if s.task == "first-screen":
                left = min(left, s.noops + _ATTEMPT_FRAMES)
            last = run_episode(
                env,
                model,
                rng,
                onlookers,
                frozen=False,
                frames=left,
                stop=interrupted,
                planner=run.planner(),
            )
            run.episodes.append(last.episode)
            run.solved = s.task == "first-screen" and _learned_crossing(run, last)
            # A small world's episodes take less time than saving does.
            if isinstance(env, AtariEnv) or time.monotonic() - saved > 1:
                _checkpoint(run, recorder)
                saved = time.monotonic()
        _checkpoint(run, recorder)
        if whole_game:
            from oomdp_lab.views.report import write_report  # matplotlib takes a second to import

            write_report(run)
    if sighting.frames and not sighting.seen:
        warnings.warn(sighting.message, InputWarning, stacklevel=2)


def _follow_profile(run: Run, env: AtariEnv, _: Moment) -> None:
    """Give the run the classes that perception has added."""
    if env.profile is not run.game:
        run.game = env.profile
        run.model.domain = env.profile.domain


def _checkpoint(run: Run, recorder: Recorder | None) -> None:
    try:
        run.save(recorder.to_bytes() if recorder else None)
    except OSError as error:
        folder = shlex.quote(str(run.folder))
        fix = f"make room, and --resume --out {folder} goes on from the last checkpoint"
        raise OSError(error.errno, f"{error.strerror}; {fix}", error.filename) from None


class _PlayerCheck:
    """An onlooker that stops training if the profile never finds the player."""

    def __init__(self, player: str, tick: int) -> None:
        self.player, self._tick, self.seen, self.frames = player, tick, False, 0

    @property
    def message(self) -> str:
        return (
            f"the player, {self.player}, is never seen in {self.frames:,} frames; check the "
            f"colours and rows of classes.{self.player} in the profile, with `oomdp detect`"
        )

    def __call__(self, moment: Moment) -> None:
        if self.seen:
            return
        ticks = moment.transition.ticks
        self.seen = any(tick.state.first(self.player) for tick in ticks)
        self.frames += len(ticks) * self._tick
        if not self.seen and self.frames >= _UNSEEN_FRAMES:
            raise InputError(self.message)


def _learned_crossing(run: Run, last: Moment) -> bool:
    """Crossed with nothing lost, no surprise, and nothing unknown that was worth a try.

    A stochastic or simulated model learns from every action, so we ask it for a long streak.
    """
    clean = [episode.screen > 0 and episode.score >= 0 for episode in run.episodes]
    assert isinstance(last.agent, KwikRmax)
    guidance = last.agent.model.guidance()
    if guidance.stochastic or guidance.simulated:
        return clean[-_STREAK_EPISODES:] == [True] * _STREAK_EPISODES
    return clean[-1] and not last.agent.updates
