"""Evaluating copies of a model while it trains, and timing the training."""

import json
import time
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import msgspec

from oomdp import InputError
from oomdp.core.blame import BreachError
from oomdp_lab.benchmarking.floor import bare_frame_seconds
from oomdp_lab.benchmarking.spec import Evaluation, Protocol, Result
from oomdp_lab.recipes import new_model
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.runs.files import read_json, write_atomically
from oomdp_lab.runs.playing import play
from oomdp_lab.runs.run import Run


def frozen_copy(run: Run) -> Run:
    """A copy of the run to evaluate. It shares no model or planner, so training is unaffected."""
    # A plug-in may be an object and not a factory, or a factory that always gives one object.
    plugins = deepcopy(run.plugins)
    model = new_model(plugins.get("agent", run.settings.agent), run.game, run.config)
    if model is run.model:
        model = deepcopy(model)
    copy = replace(run, model=model, plugins=plugins)
    copy.checked.restore(json.loads(msgspec.json.encode(run.checked.to_json())))
    return copy


class Evaluator:
    """Watches one seed's training, evaluates it on schedule, and fills in its `result`.

    The result so far is saved at `path`, so that a resumed run keeps its earlier evaluations.
    Make it before the run is opened, so that the time of discovery is counted.
    """

    def __init__(self, game: str, protocol: Protocol, seed: int, path: Path) -> None:
        self._protocol = protocol
        self._seed = seed
        self._path = path
        self.result = read_json(path, Result) if path.exists() else Result()
        self._bare_frame_seconds = bare_frame_seconds(protocol.emulator(game))
        self._counted_until = time.process_time()
        self._frames_seen = self._frames_before = 0
        self._episodes_seen = 0

    def begin(self, run: Run, *, drafted: bool) -> None:
        """Start watching `run`, and drop the evaluations that its training will reach again.

        Discovery's frames are part of the cost only if the profile has just been `drafted`.
        """
        self._run = run
        self._frames_seen = run.frames
        self._episodes_seen = len(run.episodes)
        kept = [done for done in self.result.evaluations if done.frames <= run.frames]
        self.result.evaluations = kept if run.episodes else []
        if drafted:
            self.result.cost.frames += run.frames
            self._save()

    def __call__(self, moment: Moment) -> None:
        """Account for one action of training, and evaluate if it passed a scheduled point."""
        if moment.episode.actions == 1:  # Adding up the episodes at every action would be slow.
            self._frames_before = self._run.frames
        frames = self._frames_before + moment.episode.frames
        point = frames - frames % self._protocol.eval_every
        # The evaluation at the end of the budget is left to `finish`.
        due = self._frames_seen < point and frames < self._protocol.frames
        self.result.cost.frames += frames - self._frames_seen
        self._frames_seen = frames
        if due:
            try:
                self._evaluate(point, frames)
            except BreachError:
                raise
            except InputError as error:  # Training would have gone on without this evaluation.
                self.result.warnings.append(f"no evaluation at {frames:,} frames: {error}")
        if due or len(self._run.episodes) != self._episodes_seen:
            self._episodes_seen = len(self._run.episodes)
            self._save()

    def finish(self) -> None:
        """Add the final evaluation, which gives the seed's score."""
        self._save()
        self._evaluate(self._protocol.frames, self._run.frames)

    def count_training_time(self) -> None:
        """Add the CPU time that has not been counted yet to the cost of training."""
        now = time.process_time()
        seconds = now - self._counted_until
        self._counted_until = now
        self.result.cost.training_seconds += seconds
        self.result.cost.bare_frames += seconds / self._bare_frame_seconds

    def _evaluate(self, point: int, frames: int) -> None:
        self.count_training_time()
        started = self._counted_until
        try:
            episodes = play(
                frozen_copy(self._run),
                episodes=self._protocol.episodes,
                seed=self._seed,
                sticky=self._protocol.sticky,
                noops=self._protocol.noops,
            )
        finally:
            self._counted_until = time.process_time()
            self.result.cost.evaluation_seconds += self._counted_until - started
        returns = [episode.score for episode in episodes]
        lengths = [episode.frames for episode in episodes]
        self.result.evaluations.append(Evaluation(point, frames, returns, lengths))

    def _save(self) -> None:
        self.count_training_time()
        write_atomically(self._path, msgspec.json.encode(self.result))
