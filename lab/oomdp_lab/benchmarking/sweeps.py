"""A benchmark over several values of some settings: its variants, and the table of them all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from oomdp import InputError
from oomdp.config.keys import SettingValue, changes_of, flattened
from oomdp_lab.benchmarking import tables
from oomdp_lab.runs.configuring import training_config
from oomdp_lab.runs.files import is_vacant, sole_writer, write_atomically

MAX_VARIANTS = 1_000
_MAX_SWEPT_KEYS = 5
_RESULTS = "sweep.json"


class SweepPoint(NamedTuple):
    """One combination: the values of the `swept` settings, and all `changes` from the defaults."""

    swept: dict[str, SettingValue]
    changes: dict[str, SettingValue]

    @property
    def name(self) -> str:
        """That of its folder."""
        return tables.assignments(dict(sorted(self.swept.items())), ",")


def variants(values: Mapping[str, Any], agent: str, planner: str | None) -> list[SweepPoint]:
    """Every combination of the settings that have a list of `values`; just one if none has."""
    lists = {key: value for key, value in values.items() if isinstance(value, list | tuple)}
    if empty := [key for key, value in lists.items() if not value]:
        raise InputError(f"{empty[0]} has no value; give at least one")
    if prod(map(len, lists.values())) > MAX_VARIANTS or len(lists) > _MAX_SWEPT_KEYS:
        limit = f"{_MAX_SWEPT_KEYS} settings and {MAX_VARIANTS:,} combinations"
        raise InputError(f"this sweep is too large; keep it to {limit}")
    found: list[SweepPoint] = []
    for combination in product(*lists.values()):
        config = training_config({**values, **dict(zip(lists, combination))}, agent, planner)
        variant = SweepPoint({key: flattened(config)[key] for key in lists}, changes_of(config))
        if variant not in found:
            found.append(variant)
    return found


@contextmanager
def claimed_for_sweep(folder: Path) -> Iterator[None]:
    """Lock `folder`, which must be vacant or hold a sweep. Each variant has a folder inside it."""
    results = folder / _RESULTS
    if not (results.is_file() or is_vacant(folder)):
        raise InputError(f"{folder} holds other files; choose another --out")
    with sole_writer(folder):
        if not results.is_file():
            write_atomically(results, msgspec.json.encode({"sweep": []}))
        yield


def write_sweep(
    folder: Path, swept: Sequence[SweepPoint], summaries: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Write the table and the JSON of a sweep, and return the JSON."""
    rows = [dict(settings=variant.swept, **summary) for variant, summary in zip(swept, summaries)]
    failed = [{"settings": row["settings"]} | seed for row in rows for seed in row["failed"]]
    found = {"sweep": rows, "failed": failed, "out": str(folder)}
    write_atomically(folder / _RESULTS, msgspec.json.format(msgspec.json.encode(found)))
    page = ["# Sweep", "", *tables.sweep_table(rows), ""]
    write_atomically(folder / "table.md", "\n".join(page).encode())
    return found
