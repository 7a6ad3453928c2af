"""The pieces that sentences about laws and rules are made of."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
NOTHING = "nothing happens"
# A law or rule with fewer samples than this is marked as a guess.
_SURE_SAMPLES = 3


def line(subject: str, claims: Iterable[str], count: int) -> str:
    """One printed line: what it is about, what is claimed, and how many samples are behind that."""
    return f"{subject}: {listed(list(claims)) or NOTHING} ({evidence(count)})"


def evidence(count: int) -> str:
    if not count:
        return "not learned from play"
    times = {1: "once", 2: "twice"}.get(count, f"{count:,} times")
    return f"seen {times}" if count >= _SURE_SAMPLES else f"a guess, seen {times}"


def listed(parts: Sequence[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    if len(parts) <= 1:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}"


def counted(number: float, noun: str) -> str:
    """Such as "1 tick" and "2.5 ticks"."""
    return f"{number:,g} {noun}" if number == 1 else f"{number:,g} {noun}s"


def sometimes(claim: str, chance: float) -> str:
    if chance >= 1:
        return claim
    return f"{claim} {max(chance, 0.01):.0%} of the time"


def points(reward: float) -> str:
    """Such as "gains 10 points"."""
    return f"{'gains' if reward > 0 else 'loses'} {counted(abs(reward), 'point')}"


def relation_words(name: str, player: str, other: str, holds: bool) -> str:
    """Such as "above(harry, log) holds"."""
    return f"{name}({player}, {other}) {'holds' if holds else 'does not hold'}"


def along(axis: str, pixels: float) -> str:
    """Such as "4 px left"."""
    backwards, forwards = ("left", "right") if axis == "x" else ("up", "down")
    return f"{abs(pixels):g} px {backwards if pixels < 0 else forwards}"


def displacement(dx: float, dy: float) -> str:
    """Such as "4 px left and 2 px up"."""
    parts = [along(axis, pixels) for axis, pixels in (("x", dx), ("y", dy)) if pixels]
    return listed(parts) or "0 px"


def span(low: float, high: float) -> str:
    """A range of numbers, either end of which may be infinite."""
    if low == -float("inf"):
        return f"at most {high:g}"
    if high == float("inf"):
        return f"at least {low:g}"
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def signed_span(low: float, high: float, negative: str, positive: str) -> str:
    """A range of offsets, such as "5 to 9 px above". The last two are the words for each sign."""
    if low >= 0:
        return f"{span(low, high)} px {positive}"
    if high <= 0:
        return f"{span(abs(high), abs(low))} px {negative}"
    if low == -float("inf"):
        return f"any distance {negative}, or up to {high:g} px {positive}"
    if high == float("inf"):
        return f"any distance {positive}, or up to {-low:g} px {negative}"
    return f"between {-low:g} px {negative} and {high:g} px {positive}"


def boundary(side: str | None, at: float | None) -> str:
    """The line that is passed on the way to a side, such as "x = 157"."""
    return f"{'y' if side in ('top', 'bottom') else 'x'} = {at:g}"


def grouped(entries: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """`entries` in groups with the same key, in the order in which each key first comes."""
    groups: dict[Hashable, list[T]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return list(groups.values())
