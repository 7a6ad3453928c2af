"""Running an experiment's seeds, and saving each as it finishes."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from oomdp import InputError
from oomdp.core.errors import unknown_name
from oomdp_lab.experiments.fingerprint import fingerprint
from oomdp_lab.experiments.folder import (
    claimed,
    earlier_folders,
    finished_seeds,
    read_header,
    seed_path,
)
from oomdp_lab.experiments.spec import Experiment, Key, Trial
from oomdp_lab.experiments.summary import summarise, write_outputs
from oomdp_lab.experiments.workers import Failure, Workers
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.loading import FORMER_AGENT
from oomdp_lab.runs.settings import check_range

MAX_SEEDS = 10_000
T = TypeVar("T")


def run_experiment(
    experiment: Experiment | str,
    *,
    agent: str | None = None,
    seeds: int | None = None,
    jobs: int = 1,
    ray: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """Run the seeds that the folder `out` lacks, and return the table of those asked for.

    A stored seed is reused only if the same code and state made it. Other results are moved to a
    subfolder, and listed under "earlier". The folder's table and plot show all its current seeds.
    A seed that raises, or whose process dies, is listed under "failed" and tried again next time.
    `progress` is called with the number of seeds done and the number asked for.
    """
    if isinstance(experiment, str):
        # The catalogue imports every world and agent, which a user's own experiment need not.
        from oomdp_lab.experiments.catalogue import find_experiment

        experiment = find_experiment(experiment)
    wanted = _wanted_seeds(experiment, agent, seeds)
    workers = Workers(jobs, ray)
    folder = Path(out or Path("runs", re.sub(r"[^\w-]+", "-", f"experiment-{experiment.name}")))
    trial_of = {name: arm.trial for name, arm in experiment.arms.items()}
    fingerprints = {name: fingerprint(trial) for name, trial in trial_of.items()}
    with claimed(folder, experiment.name, fingerprints, {}):
        earlier = [_earlier_results(path, experiment) for path in earlier_folders(folder)]
        batch = SeedBatch(trial_of, wanted, folder)
        ((trials, failures),) = run_seeds([batch], Trial, workers, progress)
        failed = [
            {"agent": arm, "seed": seed, "error": cause} for (arm, seed), cause in failures.items()
        ]
        write_outputs(folder, summarise(experiment, trials) | {"failed": failed})
    asked = {key: trials[key] for key in wanted if key in trials}
    return summarise(experiment, asked) | {"failed": failed, "earlier": earlier, "out": str(folder)}


class SeedBatch(NamedTuple):
    """The seeds that are `wanted` in one `folder`. Each of `arms` maps a seed to its result."""

    arms: Mapping[str, Callable[[int], Any]]
    wanted: Sequence[Key]
    folder: Path


def run_seeds(
    batches: Sequence[SeedBatch],
    kind: type[T],
    workers: Workers,
    progress: Callable[[int, int], None],
) -> list[tuple[dict[Key, T], dict[Key, str]]]:
    """Run and save the wanted seeds that each batch's folder lacks. They all share the `workers`.

    Returns, for each batch, all its folder's results for these arms, and the cause of each failure.
    A fatal failure stops the remaining seeds, and is raised as an InputError.
    """
    results = [finished_seeds(batch.folder, batch.arms, kind) for batch in batches]
    failures: list[dict[Key, str]] = [{} for _ in batches]
    missing = [
        (number, key)
        for number, batch in enumerate(batches)
        for key in batch.wanted
        if key not in results[number]
    ]
    total = sum(len(batch.wanted) for batch in batches)
    done = total - len(missing)
    progress(done, total)
    calls = [partial(_run_encoded, batches[n].arms[arm], kind, seed) for n, (arm, seed) in missing]
    with closing(workers.run(calls)) as outcomes:
        for index, outcome in outcomes:
            number, key = missing[index]
            if not isinstance(outcome, Failure):
                write_atomically(seed_path(batches[number].folder, *key), outcome)
                results[number][key] = msgspec.json.decode(outcome, type=kind)
            elif outcome.fatal:
                raise InputError(outcome.cause)
            else:
                failures[number][key] = outcome.cause
            done += 1
            progress(done, total)
    return [(found, dict(sorted(failed.items()))) for found, failed in zip(results, failures)]


def _wanted_seeds(experiment: Experiment, agent: str | None, seeds: int | None) -> list[Key]:
    names = [name for name in experiment.arms if not agent or name.lower() == agent.lower()]
    if not names:
        raise unknown_name("agent", agent or "", experiment.arms)
    if seeds is not None:
        check_range("--seeds", seeds, 1, MAX_SEEDS)
    return [(name, seed) for name in names for seed in range(seeds or experiment.arms[name].seeds)]


def _earlier_results(folder: Path, experiment: Experiment) -> dict[str, Any]:
    """The values of the seeds in a folder that has been set aside, by arm."""
    # A header of format 1 names no arms, and Pitfall's had the agent's former name.
    arms = read_header(folder).fingerprints or [*experiment.arms, FORMER_AGENT]
    runs: dict[str, list[float]] = {}
    for (arm, _), trial in finished_seeds(folder, arms, Trial).items():
        runs.setdefault(arm, []).append(trial.value)
    return {"out": str(folder), "runs": runs}


def _run_encoded(trial: Callable[[int], T], kind: type[T], seed: int) -> bytes:
    """Run one seed, and return its result as JSON that is known to be readable."""
    encoded = msgspec.json.encode(trial(seed))
    msgspec.json.decode(encoded, type=kind)
    return encoded
