"""The model's format 2, whose values were a sum of boosted rules over binned features."""

from math import inf
from typing import Any, Literal

import msgspec

from oomdp.core.domain import Domain
from oomdp.values.feature_tests import FeatureTest
from oomdp.values.features import feature_names

_DISTANCES = 2, 4, 6, 8, 10, 12, 14, 16, 19, 22, 25, 28, 32, 36, 42, 48, 56, 64, 80, 100
_FEW = tuple(range(1, 13))
_TICKS = *_FEW, 16, 20, 26, 32, 40, 50, 64, 80, 100, 130, 170, 220, 300, 400
_JOYSTICK = (f"{when} {part}" for when in ("last", "earlier") for part in ("x", "y", "fire"))
# By feature, the least value of every bin but the first. Any other had a bin for 0 and one for 1.
_EDGES = {
    "x": tuple(range(3, 160, 3)),
    "y": tuple(range(4, 250, 4)),
    "meter": tuple(range(4, 160, 4)),
    "across": _DISTANCES,
    **dict.fromkeys(("dx", "dy"), (*(-d for d in reversed(_DISTANCES)), 0, *_DISTANCES)),
    **dict.fromkeys(("step x", "step y", "scroll", "vx", "vy"), tuple(range(-5, 7))),
    **dict.fromkeys(("unseen", "unpaid"), _TICKS),
    **dict.fromkeys(("held", "stayed", "count"), _FEW),
    **dict.fromkeys(("facing", *_JOYSTICK), (0, 1)),
}
_ACROSS, _DOWN = ((), ("left",), ("right",)), ((), ("up",), ("down",))
_DIRECTIONS = (*_ACROSS[1:], *_DOWN[1:])
# A rule's group was 1 + its index here. Each has an advantage's `press` and `alone`.
_GROUPS = (
    *((direction, False) for direction in _DIRECTIONS),
    (("fire",), False),
    *(((*down, *across), True) for across in _ACROSS for down in _DOWN),
    *(((*direction, "fire"), False) for direction in _DIRECTIONS),
)
_BinTest = tuple[int, int, int]


class _Values(msgspec.Struct, forbid_unknown_fields=True):
    """Each of the `parts` is a rule's tests, group, two weights and number of steps."""

    experience: dict[Literal["blocks", "palette"], list[Any]] = {}
    parts: list[tuple[list[_BinTest], int, float, float, int]] = []
    fitted: int = 0
    classes: tuple[str, ...] = ()


def from_format_2(saved: dict[str, Any], domain: Domain) -> dict[str, Any]:
    """Format 3. The rules become advantages, to which the network adds if training goes on.

    The replay buffer had only the nearest object of each class, so the network cannot use it.
    """
    model: dict[str, Any] = saved | {"format": 3}
    selector = model.pop("selector", None)
    if "values" not in model:
        return model
    values = msgspec.convert(model.pop("values"), _Values)
    playing = dict(model["rulebook"]).get("advantages")
    model["advantages"] = playing or _advantages(values, domain)
    ticks = dict(selector or {}).get("ticks", 0)
    model["selector"] = {"search": {"ticks": ticks}, "values_lead": bool(playing)}
    return model


def _advantages(values: _Values, domain: Domain) -> list[dict[str, Any]]:
    """The rules that tell actions apart. Equal ones are added up."""
    names = feature_names(values.classes, domain.relations)
    palette = values.experience.get("palette", [])
    merged: dict[object, dict[str, Any]] = {}
    for tests, group, _, worth, count in values.parts:
        if not group:
            continue
        by_column: dict[int, FeatureTest] = {}
        for test in tests:
            new = _feature_test(test, names, palette)
            old = by_column.get(new.column, new)
            by_column[new.column] = new._replace(
                low=max(old.low, new.low), high=min(old.high, new.high)
            )
        press, alone = _GROUPS[group - 1]
        when = [test.text(names) for test in sorted(by_column.values())]
        key = group, *when
        worth = round(worth + merged.get(key, {}).get("worth", 0), 3)
        merged[key] = {"press": press, "alone": alone, "when": when, "worth": worth, "count": count}
    return [advantage for advantage in merged.values() if advantage["worth"]]


def _feature_test(test: _BinTest, names: list[str], palette: list[float]) -> FeatureTest:
    """The test that a feature is in the bins from the first to the last, which count from 1."""
    column, first, last = test
    feature = names[column].partition("(")[0]
    if feature in ("colour", "terrain"):
        return FeatureTest(column, palette[first - 1], palette[first - 1])
    if feature == "pose":
        return FeatureTest(column, first - 1, first - 1)
    edges = -inf, *_EDGES.get(feature, (1,))
    return FeatureTest(column, edges[first - 1], edges[last] - 1 if last < len(edges) else inf)
