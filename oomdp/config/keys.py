"""Settings by their dotted keys: listing them, changing them, and writing them as TOML."""

import json
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache, reduce
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import inspect

from oomdp.config import Config
from oomdp.core.errors import InputError

SettingValue = bool | int | float | str


class Setting(NamedTuple):
    """One setting's description.

    Attributes:
        key: Such as "beam.life_cost".
        allowed: Its range or its choices, in words.
        training_only: Whether it does nothing in evaluation.
    """

    key: str
    default: SettingValue
    meaning: str
    unit: str
    allowed: str
    training_only: bool


@cache
def settings() -> Mapping[str, Setting]:
    """Every setting, by its key."""
    return {setting.key: setting for setting in _settings_in(inspect.type_info(Config), "", False)}


def flattened(config: Config) -> dict[str, SettingValue]:
    """The value of every setting, by its key."""
    return {key: _value(config, key) for key in settings()}


def changes_of(config: Config) -> dict[str, SettingValue]:
    """The settings that differ from their defaults."""
    return {
        key: value for key, value in flattened(config).items() if value != settings()[key].default
    }


def dotted(values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` by their full keys, as they are spelt in `settings`. A value may be a section.

    Raises InputError for an unknown key, or for one that is given twice.
    """
    found: dict[str, Any] = {}
    for typed, value in _leaves(values, ""):
        key = typed.strip().lower().replace("-", "_")
        if key not in settings():
            raise _unknown_key(typed, key)
        if key in found:
            raise InputError(f"the setting {key} is given twice; keep one")
        found[key] = value
    return found


def changed(config: Config, values: Mapping[str, Any]) -> Config:
    """`config` with these `values`, which may be text as a user typed it.

    Raises InputError with the nearest key, or with the range of the value.
    """
    for key, value in dotted(values).items():
        data = msgspec.to_builtins(config)
        *sections, name = key.split(".")
        reduce(dict.__getitem__, sections, data)[name] = _parsed(value)
        try:
            config = msgspec.convert(data, Config)
        except msgspec.ValidationError:
            raise InputError(f"{key} is {value!r:.40}; give {settings()[key].allowed}") from None
    return config


def as_toml(config: Config) -> str:
    """Every setting, under a comment with its meaning, unit and range. `changed` takes it back."""
    lines, last_section = [], ""
    for key, value in flattened(config).items():
        setting, (section, _, name) = settings()[key], key.rpartition(".")
        if section != last_section:
            lines += ["", f"[{section}]"]
            last_section = section
        notes = [f"Unit: {setting.unit}."] if setting.unit else []
        if not isinstance(value, bool):
            notes.append(f"Give {setting.allowed}.")
        if setting.training_only:
            notes.append("Training only.")
        lines += [" ".join(["#", setting.meaning, *notes]), f"{name} = {json.dumps(value)}"]
    return "\n".join(lines)


def _value(config: Config, key: str) -> Any:
    return reduce(getattr, key.split("."), config)


def _leaves(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _unknown_key(typed: str, key: str) -> InputError:
    if same_name := [known for known in settings() if known.endswith(f".{key}")]:
        return InputError(f"unknown setting {typed!r}; did you mean {' or '.join(same_name)}?")
    nearest = get_close_matches(key, settings(), n=1)
    hint = f"did you mean {nearest[0]}?" if nearest else "`oomdp config` lists them"
    return InputError(f"unknown setting {typed[:60]!r}; {hint}")


def _parsed(value: Any) -> Any:
    """A number or a boolean that was typed as text; any other text in lower case."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        text = value.strip().lower()
        if text in ("true", "false"):
            return text == "true"
        try:
            value = float(text)
        except ValueError:
            return text
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _settings_in(section: inspect.Type, prefix: str, training_only: bool) -> Iterator[Setting]:
    assert isinstance(section, inspect.StructType)
    for field in section.fields:
        kind, notes, extra = field.type, dict[str, Any](), dict[str, Any]()
        if isinstance(kind, inspect.Metadata):
            notes, extra = kind.extra_json_schema or {}, kind.extra or {}
            kind = kind.type
        is_training_only = training_only or extra.get("training", False)
        if isinstance(kind, inspect.StructType):
            yield from _settings_in(kind, f"{prefix}{field.name}.", is_training_only)
            continue
        yield Setting(
            key=prefix + field.name,
            default=field.default,
            meaning=notes["description"],
            unit=extra.get("unit", ""),
            allowed=_allowed(kind),
            training_only=is_training_only,
        )


def _allowed(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.IntType):
        return f"a whole number from {kind.ge} to {kind.le}"
    if isinstance(kind, inspect.FloatType):
        return f"a number from {kind.ge:g} to {kind.le:g}"
    if isinstance(kind, inspect.LiteralType):
        return f"one of {', '.join(map(str, kind.values))}"
    return "true or false"
