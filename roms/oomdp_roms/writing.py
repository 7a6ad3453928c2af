"""Writing a profile's tables as TOML, and adding to a profile without spoiling a user's edits."""

import json
from dataclasses import replace
from typing import Any

import msgspec

from oomdp_perception.appearance import Appearance
from oomdp_roms.profile import FORMAT, Profile, parse_profile

WIDTH = 100
_FIRST_KEYS = "colours", "unmatched"
_COMMENTS = {"flicker": "  # drawn at least once in this many frames"}


def key_lines(table: msgspec.Struct) -> list[str]:
    """A `key = value` for each field that is not at its default. Shapes, being long, come last."""
    fields = msgspec.structs.fields(table)
    ordered = sorted(fields, key=lambda f: (f.name not in _FIRST_KEYS, f.name == "shapes"))
    lines = []
    for field in ordered:
        value = getattr(table, field.name)
        if value != field.default:
            lines.append(_key_line(field.name, value) + _COMMENTS.get(field.name, ""))
    return lines


def listed(key: str, items: list[str]) -> str:
    """A TOML list, on one line if that is short and else on as many as it takes."""
    line = f"{key} = [{', '.join(items)}]"
    if len(line) <= WIDTH // 2:
        return line
    per_line = max(1, (WIDTH - 4) // (max(map(len, items)) + 2))
    rows = (", ".join(items[i : i + per_line]) for i in range(0, len(items), per_line))
    return "\n".join([f"{key} = [", *(f"    {row}," for row in rows), "]"])


def grown(profile: Profile, appearance: Appearance) -> Profile:
    """`profile`, with the classes, colours and shapes that `appearance` has gained.

    Comments and layout are kept. Raises InputError if the result is too large to be read back.
    """
    import tomlkit  # Only growth needs it.

    document = tomlkit.parse(profile.text.removeprefix("\ufeff").replace("\r\n", "\n"))
    document["format"] = FORMAT
    if profile.wait_for_landing:  # Format 1 may have left this to its default.
        document["wait_for_landing"] = True
    classes: Any = document["classes"]
    before = profile.appearance.classes
    for cls, spec in appearance.classes.items():
        if cls in before:
            for key in ("colours", "shapes"):
                known = len(getattr(before[cls], key))  # Growth only ever appends.
                for value in getattr(spec, key)[known:]:
                    classes[cls][key].append(value)
        else:
            classes[cls] = tomlkit.parse("\n".join(key_lines(spec))).unwrap()
    return replace(parse_profile(tomlkit.dumps(document)), terms=profile.terms)


def _key_line(key: str, value: object) -> str:
    if key in ("colours", "shapes") and isinstance(value, tuple):
        return listed(key, [*map(json.dumps, value)])
    return f"{key} = {json.dumps(value)}"
