"""A test of one feature, in words and as a range of values."""

import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from oomdp.core.errors import InputError, unknown_name
from oomdp.values.features import COLOUR, bins_of

_NUMBER = r"-?\d{1,9}"
_TERM = re.compile(
    rf"(.+?) *(?:(<=|>=|=) *({_NUMBER})|= *#([0-9a-f]{{6}})| in +({_NUMBER}) *\.\. *({_NUMBER}))",
    re.IGNORECASE,
)


class Range(NamedTuple):
    """The feature in `column` is from `low` to `high`, both included."""

    column: int
    low: float
    high: float

    def text(self, names: Sequence[str]) -> str:
        name, low, high = names[self.column], self.low, self.high
        if bins_of(self.column) == COLOUR:
            return f"{name} = #{int(low):06X}"
        if low == -inf or high == inf:
            return f"{name} <= {high:.0f}" if low == -inf else f"{name} >= {low:.0f}"
        return f"{name} = {low:.0f}" if low == high else f"{name} in {low:.0f}..{high:.0f}"


def parse_range(text: str, names: Sequence[str]) -> Range:
    """The inverse of `Range.text`. Raises InputError for what is no term."""
    if not (found := _TERM.fullmatch(" ".join(text.split()))):
        forms = '"x >= 20", "x in 20..30" or "terrain(0, 10) = #000000"'
        raise InputError(f"{text[:60]!r} is no term; write one such as {forms}")
    name, sign, number, colour, low, high = found.groups()
    alike = [n for n in names if n == name] or [n for n in names if n.lower() == name.lower()]
    if len(alike) != 1:
        raise unknown_name("feature", name, names)
    column = names.index(alike[0])
    if (bins_of(column) == COLOUR) != bool(colour):
        fix = "give a number" if colour else "write = and a colour, such as #000000"
        raise InputError(f"{text[:60]!r}: {fix}")
    if low and int(low) > int(high):
        raise InputError(f"{text[:60]!r} can never hold; put the lesser number first")
    if low:
        return Range(column, int(low), int(high))
    value = int(colour, 16) if colour else int(number)
    return Range(column, -inf if sign == "<=" else value, inf if sign == ">=" else value)
