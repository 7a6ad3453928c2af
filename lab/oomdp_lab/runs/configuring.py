"""From the settings that a user gives, in any of their forms, to a run's `Config`."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from oomdp import InputError
from oomdp.config import Config
from oomdp.config.keys import changed, dotted, flattened, settings

GivenConfig = Config | Mapping[str, Any] | str | Path | None
"""A whole `Config`, some values by key or by section, or the path of a TOML file of those."""

CONFIGURABLE_AGENT = "dynamics"
_MAX_FILE_BYTES = 1 << 20
# The sections that still act when a user's own planner chooses the actions.
_MODEL_SECTIONS = "model", "motion", "steered", "platformer"


def given_values(config: GivenConfig, policy: str | None = None) -> dict[str, Any]:
    """The settings that were given, by key, with their values as they were given."""
    if isinstance(config, Config):
        values: dict[str, Any] = flattened(config)
    elif isinstance(config, str | Path):
        values = _read(Path(config))
    elif isinstance(config, Mapping | None):
        values = dotted(config or {})
    else:
        raise InputError(f"config is {config!r:.40}; give a dict of settings, a Config or a path")
    return values if policy is None else values | {"policy": policy}


def typed_values(
    file: Path | None, assignments: Sequence[str], policy: str | None
) -> dict[str, Any]:
    """`given_values`, from `--config`, `--set` and `--policy`. The last two override the file.

    A value with commas becomes a list.
    """
    typed: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment[:60]!r} has no value; write --set KEY=VALUE")
        ((key, value),) = dotted({key: text.split(",") if "," in text else text}).items()
        if key in typed or (key == "policy" and policy is not None):
            raise InputError(f"the setting {key} is given twice; keep one")
        typed[key] = value
    return given_values(given_values(file) | typed, policy)


def training_config(values: Mapping[str, Any], agent: str, planner: str | None) -> Config:
    """The defaults with these `values`. Raises InputError for a change that would do nothing."""
    config = _changed(Config(), values)
    check_used(differing(Config(), config), agent, planner)
    return config


def evaluation_config(trained: Config, values: Mapping[str, Any]) -> Config:
    """A run's config with these `values`. Raises InputError for one that acts only in training."""
    config = _changed(trained, values)
    for key in differing(trained, config):
        if settings()[key].training_only:
            raise InputError(f"{key} acts only in training; give it to `oomdp train`")
    return config


def check_same(folder: Path, trained: Config, values: Mapping[str, Any]) -> None:
    """Raise InputError unless `values` are those that the run in `folder` was trained with."""
    config = _changed(trained, values)
    for key in differing(trained, config):
        old, new = (str(flattened(each)[key]).lower() for each in (trained, config))
        fix = "resume with the same, or start another run"
        raise InputError(f"{folder} was trained with {key} {old}, not {new}; {fix}")


def check_used(keys: Sequence[str], agent: str, planner: str | None) -> None:
    """Raise InputError if this agent, with this planner, would ignore one of the settings."""
    for key in keys:
        if agent != CONFIGURABLE_AGENT:
            raise InputError(f"{key} is a setting of {CONFIGURABLE_AGENT}, not of {agent}; drop it")
        if planner and key.partition(".")[0] not in _MODEL_SECTIONS:
            raise InputError(f"{key} does nothing with --planner {planner}; drop one of them")


def differing(old: Config, new: Config) -> list[str]:
    """The keys whose values differ."""
    old_values = flattened(old)
    return [key for key, value in flattened(new).items() if value != old_values[key]]


def _changed(config: Config, values: Mapping[str, Any]) -> Config:
    for key, value in values.items():
        if isinstance(value, list | tuple):
            raise InputError(f"{key} has several values, and only `benchmark` sweeps; give one")
    return changed(config, values)


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"--config {path} is not a file; write one with `oomdp config > {path}`")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(
            f"{path} is over {_MAX_FILE_BYTES >> 20} MiB, so it is no file of settings"
        )
    try:
        return dotted(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
