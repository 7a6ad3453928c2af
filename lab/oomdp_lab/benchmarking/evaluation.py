"""Scoring frozen copies of a model while it trains, and timing the training."""

import json
import time
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import msgspec

from oomdp import InputError
from oomdp_lab.benchmarking.floor import bare_frame_seconds
from oomdp_lab.benchmarking.spec import Evaluation, Protocol, Result
from oomdp_lab.plugins.loading import BreachError
from oomdp_lab.recipes import new_model
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.runs.files import read_json, write_atomically
from oomdp_lab.runs.playing import play
from oomdp_lab.runs.run import Run


def frozen_copy(run: Run) -> Run:
    """The run as it is now, sharing no model or planner with it."""
    # A plug-in may be an object and not a factory, or a factory that always gives one object.
    plugins = deepcopy(run.plugins)
    model = new_model(plugins.get("agent", run.settings.agent), run.game)
    copy = replace(run, model=deepcopy(model) if model is run.model else model, plugins=plugins)
    copy.checked.restore(json.loads(msgspec.json.encode(run.checked.to_json())))
    return copy


class Evaluator:
    """Fills in a seed's `result`, and keeps it in `path` so that a resumed run has it too.

    It is made before the run is opened, so that discovery is timed.
    """

    def __init__(self, game: str, protocol: Protocol, seed: int, path: Path) -> None:
        self._protocol, self._seed, self._path = protocol, seed, path
        self.result = read_json(path, Result) if path.exists() else Result()
        self._bare_seconds = bare_frame_seconds(protocol.emulator(game))
        self._clock = time.process_time()
        self._frames = self._episodes = 0

    def begin(self, run: Run, *, drafted: bool) -> None:
        """Forget what came after the run's checkpoint, which training will come to again.

        Discovery's frames are part of the cost only if the profile has just been `drafted`.
        """
        self._run, self._episodes, self._frames = run, len(run.episodes), run.frames
        kept = [e for e in self.result.evaluations if e.frames <= run.frames]
        self.result.evaluations = kept if run.episodes else []
        if drafted:
            self.result.cost.frames += run.frames
            self.charge()
            self._save()

    def __call__(self, moment: Moment) -> None:
        """The onlooker of training."""
        run, every = self._run, self._protocol.eval_every
        before, frames = self._frames, run.frames + moment.episode.frames
        self.charge(frames)
        due = frames // every > before // every and frames < self._protocol.frames
        if due:
            try:
                self._evaluate(frames // every * every, frames)
            except BreachError:
                raise
            except InputError as error:  # Training would have gone on without this evaluation.
                self.result.warnings.append(f"no evaluation at {frames:,} frames: {error}")
        if due or len(run.episodes) != self._episodes:
            self._episodes = len(run.episodes)
            self._save()

    def finish(self) -> None:
        """Add the last evaluation."""
        self._save()
        self._evaluate(self._protocol.frames, self._run.frames)

    def charge(self, frames: int | None = None) -> None:
        """Count the CPU time since the last charge as training, which has now reached `frames`."""
        cost, now = self.result.cost, time.process_time()
        cost.training_seconds += now - self._clock
        cost.bare_frames += (now - self._clock) / self._bare_seconds
        self._clock = now
        if frames is not None:
            cost.frames, self._frames = cost.frames + frames - self._frames, frames

    def _evaluate(self, point: int, frames: int) -> None:
        p, started = self._protocol, time.process_time()
        try:
            copy = frozen_copy(self._run)
            played = play(
                copy, episodes=p.episodes, seed=self._seed, sticky=p.sticky, noops=p.noops
            )
        finally:
            self._clock = time.process_time()
            self.result.cost.evaluation_seconds += self._clock - started
        returns, lengths = [e.score for e in played], [e.frames for e in played]
        self.result.evaluations.append(Evaluation(point, frames, returns, lengths))

    def _save(self) -> None:
        write_atomically(self._path, msgspec.json.encode(self.result))
