"""A test of one feature, as text and as a range of values."""

import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from oomdp.core.errors import InputError, unknown_name
from oomdp.values.features import is_colour_feature

_NUMBER = r"-?\d{1,9}"
_TERM = re.compile(
    rf"(?P<name>.+?) *(?:(?P<sign><=|>=|=) *(?P<number>{_NUMBER})"
    r"|= *#(?P<colour>[0-9a-f]{6})"
    rf"| in +(?P<low>{_NUMBER}) *\.\. *(?P<high>{_NUMBER}))",
    re.IGNORECASE,
)


class FeatureTest(NamedTuple):
    """The feature in `column` is from `low` to `high`, both included."""

    column: int
    low: float
    high: float

    def text(self, names: Sequence[str]) -> str:
        """As a rules file has it. `names` are those of the columns."""
        name, low, high = names[self.column], self.low, self.high
        if is_colour_feature(name):
            return f"{name} = #{int(low):06X}"
        if low == -inf:
            return f"{name} <= {high:.0f}"
        if high == inf:
            return f"{name} >= {low:.0f}"
        return f"{name} = {low:.0f}" if low == high else f"{name} in {low:.0f}..{high:.0f}"


def split_test(text: str) -> tuple[str, float, float, bool]:
    """A test's feature, its least and greatest value, and whether those are a colour."""
    found = _TERM.fullmatch(" ".join(text.split()))
    if not found:
        forms = '"x >= 20", "x in 20..30" or "terrain(0, 10) = #000000"'
        raise InputError(f"{text[:60]!r} is no term; write one such as {forms}")
    if found["colour"]:
        return found["name"], int(found["colour"], 16), int(found["colour"], 16), True
    if found["low"]:
        return found["name"], int(found["low"]), int(found["high"]), False
    low = -inf if found["sign"] == "<=" else int(found["number"])
    high = inf if found["sign"] == ">=" else int(found["number"])
    return found["name"], low, high, False


def parse_test(text: str, names: Sequence[str]) -> FeatureTest:
    """The inverse of `FeatureTest.text`. Raises InputError for what is no test."""
    name, low, high, is_colour = split_test(text)
    alike = [n for n in names if n == name] or [n for n in names if n.lower() == name.lower()]
    if len(alike) != 1:
        raise unknown_name("feature", name, names)
    column = names.index(alike[0])
    if is_colour_feature(alike[0]) != is_colour:
        fix = "give a number" if is_colour else "write = and a colour, such as #000000"
        raise InputError(f"{text[:60]!r}: {fix}")
    if low > high:
        raise InputError(f"{text[:60]!r} can never hold; put the lesser number first")
    return FeatureTest(column, low, high)
