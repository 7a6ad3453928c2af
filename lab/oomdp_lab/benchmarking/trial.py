"""Training and evaluating one seed of one game, in a worker process."""

import errno
import os
import warnings
from pathlib import Path

from oomdp import InputError
from oomdp.core.blame import BreachError
from oomdp.core.errors import InputWarning
from oomdp_lab.benchmarking.evaluation import Evaluator
from oomdp_lab.benchmarking.floor import random_result
from oomdp_lab.benchmarking.spec import BY_GAME, RANDOM, Entry, Protocol, Result
from oomdp_lab.experiments.workers import FatalError
from oomdp_lab.plugins.loading import Plugin
from oomdp_lab.runs.opening import open_run
from oomdp_lab.runs.recording import Recorder
from oomdp_lab.runs.run import has_checkpoint
from oomdp_lab.runs.training import continue_run
from oomdp_roms.profile import parse_profile

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TRAINING_OPTIONS = ("agent", "frames", "discover", "sticky", "noops", "mode", "difficulty")


class _PerceptionError(InputError):
    """Perception cannot handle the game, as when it never finds the player."""


def run_trial(
    entry: Entry, protocol: Protocol, plugins: dict[str, Plugin], folder: Path, seed: int
) -> Result:
    """Train from the last checkpoint in `folder`, if there is one, and evaluate.

    A game that perception cannot handle gives a result that is `refused`.
    Bad input and a full disk raise FatalError, so that neither is taken for the game's result.
    """
    run_folder = folder / "runs" / f"{entry.game}-{seed}"
    try:
        if protocol.agent == RANDOM:
            return random_result(entry.game, protocol, seed)
        return _train_and_evaluate(entry, protocol, plugins, run_folder, seed)
    except InputError as error:
        raise FatalError(str(error)) from None
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        cause = f"{error.filename or folder}: {os.strerror(error.errno)}"
        raise FatalError(f"{cause}; make room, and the same command goes on") from None


def _train_and_evaluate(
    entry: Entry, protocol: Protocol, plugins: dict[str, Plugin], out: Path, seed: int
) -> Result:
    evaluator = Evaluator(entry.game, protocol, seed, out.with_suffix(".evaluations.json"))
    options = {name: getattr(protocol, name) for name in _TRAINING_OPTIONS}
    options |= {"seed": seed, "config": protocol.config, **plugins}
    if protocol.agent == BY_GAME:
        del options["agent"]
    game = entry.game if entry.profile is None else parse_profile(entry.profile)
    result = evaluator.result
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        try:
            with open_run(game, out, out.is_dir(), options) as run:
                Recorder(run)  # A damaged recording must fail here, where it is no refusal.
                evaluator.begin(run, drafted=entry.profile is None and not has_checkpoint(out))
                try:
                    continue_run(run, [evaluator])
                    evaluator.finish()
                except BreachError:
                    raise
                except InputError as error:
                    raise _PerceptionError(str(error)) from error
                if run.checked.warning:
                    result.warnings.append(run.checked.warning)
        except _PerceptionError as error:
            evaluator.count_training_time()
            result.refused = str(error)
    issued = [str(w.message) for w in caught if issubclass(w.category, InputWarning)]
    result.warnings = list(dict.fromkeys(result.warnings + issued))
    return result
