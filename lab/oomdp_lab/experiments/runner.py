"""Running an experiment's seeds, keeping each as it finishes."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from oomdp import InputError
from oomdp.errors import unknown_name
from oomdp_lab.experiments import workers
from oomdp_lab.experiments.spec import Experiment, Trial
from oomdp_lab.experiments.summary import summarise, write_outputs
from oomdp_lab.runs.run import FORMAT, Versioned, is_vacant, read_json, write_atomically
from oomdp_lab.runs.settings import check_range

MAX_SEEDS, MAX_JOBS = 10_000, 1_024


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
    """Run whichever seeds the folder `out` lacks, write the table and plot, and return the table.

    A seed that raises is listed under "failed", and is tried again next time.
    """
    if isinstance(experiment, str):
        from oomdp_lab.experiments.catalogue import find_experiment

        experiment = find_experiment(experiment)
    arms = {n: arm for n, arm in experiment.arms.items() if not agent or n.lower() == agent.lower()}
    if not arms:
        raise unknown_name("agent", agent or "", experiment.arms)
    check_range("--seeds", 1 if seeds is None else seeds, 1, MAX_SEEDS)
    check_range("--jobs", jobs, 1, MAX_JOBS)
    if ray is not None:
        workers.check_cluster(ray)
    folder = Path(out or Path("runs", f"experiment-{experiment.name}"))
    _claim(folder, experiment.name)

    wanted = [(name, seed) for name, arm in arms.items() for seed in range(seeds or arm.seeds)]
    trials = {
        key: read_json(path, Trial) for key in wanted if (path := _path(folder, *key)).exists()
    }
    todo = [partial(_attempt, arms[key[0]].trial, key) for key in wanted if key not in trials]
    failures: dict[tuple[str, int], str] = {}
    progress(len(trials), len(wanted))
    for key, result in workers.on_ray(todo, ray) if ray else workers.on_cores(todo, jobs):
        if isinstance(result, str):
            failures[key] = result
        else:
            write_atomically(_path(folder, *key), result)
            trials[key] = msgspec.json.decode(result, type=Trial)
        progress(len(trials) + len(failures), len(wanted))

    by_arm = {
        name: {s: trials[n, s] for n, s in wanted if n == name and (n, s) in trials}
        for name in arms
    }
    summary = summarise(experiment, by_arm)
    summary["failed"] = [
        {"agent": a, "seed": s, "error": e} for (a, s), e in sorted(failures.items())
    ]
    write_outputs(folder, summary)
    return summary | {"out": str(folder)}


def _attempt(
    trial: Callable[[int], Trial], key: tuple[str, int]
) -> tuple[tuple[str, int], bytes | str]:
    """The trial as JSON, or what went wrong."""
    try:
        result = msgspec.json.encode(trial(key[1]))
        msgspec.json.decode(result, type=Trial)
    except Exception as error:  # Whatever one seed raises, the others must not be lost.
        return key, f"{type(error).__name__}: {error}"
    return key, result


def _claim(folder: Path, name: str) -> None:
    header = folder / "experiment.json"
    if header.is_file():
        if (found := read_json(header, _Header).experiment) != name:
            raise InputError(f"{folder} holds the experiment {found}; choose another --out")
    elif not is_vacant(folder):
        raise InputError(f"{folder} holds other files; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(header, msgspec.json.encode(_Header(FORMAT, name)))
    (folder / "seeds").mkdir(exist_ok=True)


def _path(folder: Path, arm: str, seed: int) -> Path:
    # An arm's name is the user's text, and need not be fit for a file.
    plain = arm.replace("-", "").isalnum()
    return (
        folder / "seeds" / f"{arm if plain else sha256(arm.encode()).hexdigest()[:12]}.{seed}.json"
    )
