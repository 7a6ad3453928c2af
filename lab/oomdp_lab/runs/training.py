"""Training a run, from scratch or from its last checkpoint."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from oomdp import InputError
from oomdp.core.errors import InputWarning
from oomdp.core.model import Episodic
from oomdp.learners.effect_model import EffectModel
from oomdp_agents import KwikRmax
from oomdp_lab.recipes import Env, new_model, open_env
from oomdp_lab.runs.episodes import Moment, Onlooker, run_episode, without_causes
from oomdp_lab.runs.files import resumable
from oomdp_lab.runs.metrics import open_metrics
from oomdp_lab.runs.opening import open_run
from oomdp_lab.runs.recording import Recorder
from oomdp_lab.runs.run import PROFILE_FILE, Run
from oomdp_lab.runs.signals import deferred_stop
from oomdp_lab.views.album import Album
from oomdp_lab.views.atlas import Atlas, AtlasRecorder
from oomdp_lab.views.photographer import Photographer
from oomdp_lab.views.sprites import collect_sprites
from oomdp_roms import AtariEnv, Profile

# An attempt to cross one screen is truncated after this long. Starting again is cheaper than
# trying every unknown action in a dead end.
_ATTEMPT_FRAMES = 600
# A model that never stops learning has learned the crossing after this many clean ones in a row.
_STREAK_EPISODES = 20
# The player must be seen within this time, which is longer than any game's opening sequence.
_UNSEEN_FRAMES = 2_400
# Saving and a seeded reset can each take longer than an episode. So a checkpoint waits until
# training has grown by half, or by this many frames, and only the reset after one need be seeded.
_CHECKPOINT_FRAMES = 30_000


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
    difficulty, discover, rom, env, terms, policy and config. `agent` and `planner` may be factories
    or objects, and `terms` a list of `Predicate`s and other terms.
    `config` is a dict of settings by key, the path of a TOML file of them, or a `Config`.
    A game with no profile is discovered first, and those frames count against the budget.
    Each of the `onlookers` is called after every action, with a `Moment`.
    Ctrl-C or SIGTERM saves the run and then raises KeyboardInterrupt.
    """
    with open_run(game, out, resume, options) as run:
        continue_run(run, onlookers)
    return run


def continue_run(run: Run, onlookers: Sequence[Onlooker] = ()) -> None:
    """Train until the task is learned or the budget is spent, saving between episodes."""
    run.planner()  # A missing plug-in must be reported before anything is written.
    recorder = Recorder(run)
    if _train_one_model(run, recorder, onlookers):
        # The corrected player is confirmed, and only a guess is ever corrected.
        _train_one_model(run, recorder, onlookers)


def _train_one_model(run: Run, recorder: Recorder, onlookers: Sequence[Onlooker]) -> bool:
    """Train the run's model. Return True if it had the wrong player, and a new one must go on."""
    settings, model = run.settings, run.checked
    env = open_env(
        run.game,
        settings.task,
        settings.noops,
        settings.console,
        grow=model.open_classes,
        correct=True,
    )
    is_whole_game = isinstance(env, AtariEnv) and settings.task == "score"
    tick_frames = env.profile.tick if isinstance(env, AtariEnv) else 0
    player_check = _PlayerCheck(model.domain.player, tick_frames)
    built_in: list[Onlooker] = [recorder]
    if not _is_player_estimated(run):  # Evidence mends an estimate, but not a written profile.
        built_in.insert(0, player_check)
    if isinstance(env, AtariEnv):
        built_in.insert(0, partial(_follow_profile, run, env))
    photographer = Photographer(run)
    if is_whole_game:
        built_in += photographer, *_picture_collectors(run)
    with closing(env), deferred_stop() as interrupted, ExitStack() as stack:
        _checkpoint(run, None)
        metrics = stack.enter_context(open_metrics(run))
        unsaved_frames = 0
        while not (run.solved or model.warning or interrupted()) and run.frames < settings.frames:
            # Nothing random outlasts a checkpoint, so a run that crashed resumes as if it had not.
            rng = Random(f"train {settings.seed} {len(run.episodes)}")
            frames_left = settings.frames - run.frames
            if settings.task == "first-screen":
                frames_left = min(frames_left, settings.noops + _ATTEMPT_FRAMES)
            attempts = _Attempts(lambda: interrupted() or bool(_correction(env)), _gives_up(run))
            last = run_episode(
                env,
                model,
                rng,
                [*built_in, metrics, attempts, *onlookers],
                frozen=False,
                frames=frames_left,
                stop=attempts.should_stop,
                planner=run.planner(),
                reseed=unsaved_frames == 0 or not is_whole_game,
            )
            if isinstance(run.model, Episodic):
                run.model.end_episode()
            run.episodes.append(last.episode)
            metrics.end_episode()
            if correction := _correction(env):
                _drop_model(run, recorder, correction)
                return True
            run.solved = settings.task == "first-screen" and _learned_crossing(run, last)
            unsaved_frames += last.episode.frames
            saved_frames = sum(episode.frames for episode in run.episodes) - unsaved_frames
            if unsaved_frames >= min(saved_frames / 2, _CHECKPOINT_FRAMES):
                photographer.develop()
                _checkpoint(run, recorder)
                unsaved_frames = 0
        photographer.develop()
        _checkpoint(run, recorder)
        if is_whole_game:
            from oomdp_lab.views.report import write_report  # matplotlib takes a second to import

            write_report(run)
    if player_check.frames and not player_check.seen:
        warnings.warn(player_check.message, InputWarning, stacklevel=2)
    if run.simulated and (lack := run.simulated.lack):
        warnings.warn(lack, InputWarning, stacklevel=2)
    return False


def _is_player_estimated(run: Run) -> bool:
    game = run.game
    return isinstance(game, Profile) and bool(game.appearance.classes[game.player].estimate)


def _correction(env: Env) -> str | None:
    return env.correction if isinstance(env, AtariEnv) else None


def _drop_model(run: Run, recorder: Recorder, correction: str) -> None:
    """Forget all that was learned while another object was taken for the player, and say so."""
    agent, task = run.plugins.get("agent", run.settings.agent), run.settings.task
    wrong, run.model = run.model, new_model(agent, run.game, run.config, task)
    outcome = f"what was learned in the first {run.frames:,} frames is dropped"
    if run.model is wrong:  # It was given as an object, and there is no way to make another.
        run.model.domain = run.profile.domain
        outcome = "your model keeps what it has learned, so train a new one with that profile"
    run.sprites, run.atlas, run.album = {}, Atlas(), Album()
    run.episodes[:] = map(without_causes, run.episodes)
    recorder.clear()
    _checkpoint(run, recorder)
    warnings.warn(
        f"the draft was wrong about the player: what it called {correction} answers the joystick. "
        f"{run.folder / PROFILE_FILE} is corrected, and {outcome}",
        InputWarning,
        stacklevel=2,
    )


def _picture_collectors(run: Run) -> list[Onlooker]:
    """Return the onlookers that keep pictures in `run`, for its report."""
    collectors: list[Onlooker] = [partial(collect_sprites, run.sprites, run.checked.domain.player)]
    if model := run.simulated:
        collectors.append(AtlasRecorder(run.atlas, model))
    return collectors


def _follow_profile(run: Run, env: AtariEnv, _: Moment) -> None:
    """Give the run the classes that perception has added."""
    if env.profile is not run.game:
        run.game = env.profile
        if not env.correction:
            run.model.domain = env.profile.domain


def _checkpoint(run: Run, recorder: Recorder | None) -> None:
    with resumable(run.folder):
        run.save(recorder.to_bytes() if recorder else None)


def _gives_up(run: Run) -> bool:
    """Whether training on a whole game starts again once an attempt at a screen has failed.

    The published learners' terms cannot tell how to get out of every dead end.
    """
    has_direction = isinstance(run.game, Profile) and run.game.heading is not None
    is_published = isinstance(run.model, EffectModel)
    return is_published and has_direction and run.settings.task == "score"


class _Attempts:
    """An onlooker that times the attempt at each screen. Only a new screen starts a new one."""

    def __init__(self, interrupted: Callable[[], bool], is_limited: bool) -> None:
        self._interrupted, self._is_limited = interrupted, is_limited
        self._screens: set[int] = set()
        self._began = self._frames = 0

    def __call__(self, moment: Moment) -> None:
        self._frames = moment.episode.frames
        if moment.episode.screen not in self._screens:
            self._screens.add(moment.episode.screen)
            self._began = self._frames

    def should_stop(self) -> bool:
        has_failed = self._is_limited and self._frames - self._began > _ATTEMPT_FRAMES
        return has_failed or self._interrupted()


class _PlayerCheck:
    """An onlooker that stops training if the profile never finds the player."""

    def __init__(self, player: str, tick_frames: int) -> None:
        self.player, self._tick_frames = player, tick_frames
        self.seen = False
        self.frames = 0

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
        self.frames += len(ticks) * self._tick_frames
        if not self.seen and self.frames >= _UNSEEN_FRAMES:
            raise InputError(self.message)


def _learned_crossing(run: Run, last: Moment) -> bool:
    """Return whether the last episode crossed the screen with no loss and no model update.

    A stochastic or simulated model is updated by every action, so it needs a streak instead.
    """
    clean = [episode.screen > 0 and episode.score >= 0 for episode in run.episodes]
    assert isinstance(last.agent, KwikRmax)
    guidance = last.agent.model.guidance()
    if guidance.stochastic or guidance.simulated:
        return len(clean) >= _STREAK_EPISODES and all(clean[-_STREAK_EPISODES:])
    return clean[-1] and not last.agent.updates
