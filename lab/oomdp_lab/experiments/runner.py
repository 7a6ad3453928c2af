"""Running an experiment's seeds, keeping each as it finishes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from oomdp import InputError
from oomdp.core.errors import unknown_name
from oomdp_lab.experiments.spec import Experiment, Key, Trial
from oomdp_lab.experiments.summary import summarise, write_outputs
from oomdp_lab.experiments.workers import Failure, Workers
from oomdp_lab.runs.files import Versioned, is_vacant, read_json, sole_writer, write_atomically
from oomdp_lab.runs.settings import check_range

FORMAT = 1
MAX_SEEDS = 10_000
T = TypeVar("T")


class _Header(Versioned):
    experiment: str
    terms: dict[str, Any] = msgspec.field(default_factory=dict)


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
        calls = {name: arm.trial for name, arm in experiment.arms.items()}
        trials, failures = run_seeds(calls, Trial, wanted, folder, pool, progress)
        failed = {"failed": [{"agent": a, "seed": s, "error": e} for (a, s), e in failures.items()]}
        write_outputs(folder, summarise(experiment, trials) | failed)
    asked = {key: trials[key] for key in wanted if key in trials}
    return summarise(experiment, asked) | failed | {"out": str(folder)}


def run_seeds(
    arms: Mapping[str, Callable[[int], T]],
    kind: type[T],
    wanted: Sequence[Key],
    folder: Path,
    pool: Workers,
    progress: Callable[[int, int], None],
) -> tuple[dict[Key, T], dict[Key, str]]:
    """Every trial of `arms` in `folder` once the missing ones are run, and why any of them failed.

    An arm takes a seed and returns a `kind`. A fatal failure stops the rest, as an InputError.
    """
    trials = finished_seeds(folder, arms, kind)
    todo = [key for key in wanted if key not in trials]
    failures: dict[Key, str] = {}
    progress(len(wanted) - len(todo), len(wanted))
    calls = [partial(_encoded, arms[arm], kind, seed) for arm, seed in todo]
    with closing(pool.run(calls)) as results:
        for done, (number, result) in enumerate(results, 1):
            if isinstance(result, Failure):
                if result.fatal:
                    raise InputError(result.cause)
                failures[todo[number]] = result.cause
            else:
                write_atomically(_path(folder, *todo[number]), result)
                trials[todo[number]] = msgspec.json.decode(result, type=kind)
            progress(len(wanted) - len(todo) + done, len(wanted))
    return trials, dict(sorted(failures.items()))


def finished_seeds(folder: Path, arms: Iterable[str], kind: type[T]) -> dict[Key, T]:
    """The results that `folder` holds for these arms."""
    keys = [(arm, seed) for arm in arms for seed in _finished(folder, arm)]
    return {key: read_json(_path(folder, *key), kind) for key in keys}


@contextmanager
def claimed(
    folder: Path, name: str, terms: Mapping[str, Any] | None = None
) -> Iterator[dict[str, Any]]:
    """Hold `folder` for the experiment `name`. It must be vacant, or that experiment's already.

    `terms` are what the results depend on, as JSON values by name. One that the folder has with
    another value is refused, and a new one is added. Yields all that the folder then has.
    If bad input shows before anything is stored, the folder is left vacant.
    """
    header, terms = folder / "experiment.json", terms or {}
    if not header.is_file() and not is_vacant(folder):
        raise InputError(f"{folder} holds other files; choose another --out")
    with sole_writer(folder):
        held = read_json(header, _Header, FORMAT) if header.is_file() else _Header(FORMAT, name)
        if held.experiment != name:
            found = held.experiment
            raise InputError(f"{folder} holds the experiment {found}; choose another --out")
        if other := [key for key, value in terms.items() if held.terms.get(key, value) != value]:
            listed = "; ".join(
                f"{k} {_shown(held.terms[k])}, not {_shown(terms[k])}" for k in other
            )
            raise InputError(f"{folder} holds results with {listed}; choose another --out")
        held.terms |= terms
        write_atomically(header, msgspec.json.encode(held))
        (folder / "seeds").mkdir(exist_ok=True)
        try:
            yield held.terms
        except InputError:
            if [path for path in folder.rglob("[!.]*") if path.is_file()] == [header]:
                header.unlink()
                with suppress(OSError):
                    for path in folder.glob("[!.]*"):
                        path.rmdir()
            raise


def _shown(term: object) -> str:
    return "unset" if term is None else str(term)


def _encoded(trial: Callable[[int], T], kind: type[T], seed: int) -> bytes:
    """The trial as JSON, checked so that it can be read back."""
    result = msgspec.json.encode(trial(seed))
    msgspec.json.decode(result, type=kind)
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
