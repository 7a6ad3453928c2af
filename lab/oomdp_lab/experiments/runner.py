"""Running an experiment's seeds, keeping each as it finishes."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from oomdp import InputError
from oomdp.errors import unknown_name
from oomdp_lab.experiments.spec import Experiment, Key, Trial
from oomdp_lab.experiments.summary import summarise, write_outputs
from oomdp_lab.experiments.workers import Failure, Workers
from oomdp_lab.runs.files import Versioned, is_vacant, read_json, sole_writer, write_atomically
from oomdp_lab.runs.settings import check_range

FORMAT = 1
MAX_SEEDS = 10_000


class _Header(Versioned):
    experiment: str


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
    """Run whichever seeds the folder `out` lacks, and return the table of those asked for.

    The table and plot in the folder show every seed that it holds. A seed that raises, or whose
    process dies, is listed under "failed", and is tried again next time.
    """
    if isinstance(experiment, str):
        from oomdp_lab.experiments.catalogue import find_experiment

        experiment = find_experiment(experiment)
    arms = {n: arm for n, arm in experiment.arms.items() if not agent or n.lower() == agent.lower()}
    if not arms:
        raise unknown_name("agent", agent or "", experiment.arms)
    check_range("--seeds", 1 if seeds is None else seeds, 1, MAX_SEEDS)
    pool = Workers(jobs, ray)
    folder = Path(out or Path("runs", re.sub(r"[^\w-]+", "-", f"experiment-{experiment.name}")))
    wanted = [(name, seed) for name, arm in arms.items() for seed in range(seeds or arm.seeds)]
    with claimed(folder, experiment.name):
        trials, failures = run_seeds(experiment, wanted, folder, pool, progress)
        failed = {"failed": [{"agent": a, "seed": s, "error": e} for (a, s), e in failures.items()]}
        write_outputs(folder, summarise(experiment, trials) | failed)
    asked = {key: trials[key] for key in wanted if key in trials}
    return summarise(experiment, asked) | failed | {"out": str(folder)}


def run_seeds(
    experiment: Experiment,
    wanted: Sequence[Key],
    folder: Path,
    pool: Workers,
    progress: Callable[[int, int], None],
) -> tuple[dict[Key, Trial], dict[Key, str]]:
    """Every trial in `folder` once the missing ones are run, and why any of them failed."""
    trials = {
        (arm, seed): read_json(_path(folder, arm, seed), Trial)
        for arm in experiment.arms
        for seed in _finished(folder, arm)
    }
    todo = [key for key in wanted if key not in trials]
    failures: dict[Key, str] = {}
    progress(len(wanted) - len(todo), len(wanted))
    calls = [partial(_encoded, experiment.arms[arm].trial, seed) for arm, seed in todo]
    with closing(pool.run(calls)) as results:
        for done, (number, result) in enumerate(results, 1):
            if isinstance(result, Failure):
                failures[todo[number]] = result.cause
            else:
                write_atomically(_path(folder, *todo[number]), result)
                trials[todo[number]] = msgspec.json.decode(result, type=Trial)
            progress(len(wanted) - len(todo) + done, len(wanted))
    return trials, dict(sorted(failures.items()))


@contextmanager
def claimed(folder: Path, name: str) -> Iterator[None]:
    """Hold `folder` for the experiment `name`. It must be vacant, or that experiment's already."""
    header = folder / "experiment.json"
    if not header.is_file() and not is_vacant(folder):
        raise InputError(f"{folder} holds other files; choose another --out")
    with sole_writer(folder):
        if header.is_file() and (found := read_json(header, _Header, FORMAT).experiment) != name:
            raise InputError(f"{folder} holds the experiment {found}; choose another --out")
        write_atomically(header, msgspec.json.encode(_Header(FORMAT, name)))
        (folder / "seeds").mkdir(exist_ok=True)
        yield


def _encoded(trial: Callable[[int], Trial], seed: int) -> bytes:
    """The trial as JSON, checked so that it can be read back."""
    result = msgspec.json.encode(trial(seed))
    msgspec.json.decode(result, type=Trial)
    return result


def _finished(folder: Path, arm: str) -> list[int]:
    stem = _path(folder, arm, 0).name.split(".")[0]
    seeds = (path.name.split(".")[1] for path in folder.glob(f"seeds/{stem}.*.json"))
    return sorted(int(seed) for seed in seeds if seed.isdecimal())


def _path(folder: Path, arm: str, seed: int) -> Path:
    # An arm's name is the user's text, and need not be fit for a file.
    plain = arm.replace("-", "").isalnum()
    return (
        folder / "seeds" / f"{arm if plain else sha256(arm.encode()).hexdigest()[:12]}.{seed}.json"
    )
