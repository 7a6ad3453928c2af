"""The laws of a player under gravity in words. Entries that differ only by place share a line."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from oomdp.dynamics.platformer.depths import MIDDLE
from oomdp.dynamics.rulebook import Cycle, Depths, Floor, Primitive, Rulebook, Tested

T = TypeVar("T")
_MODES = {"supported": "", "climbing": " while climbing", "carried": " while carried"}
_LISTED_PLACES = 3


def grouped(entries: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return list(groups.values())


def body_lines(book: Rulebook, player: str) -> Iterator[str]:
    g = book.gravity
    assert g
    parts = [f"with no floor, falls {g.falls:g} a tick", f"has survived a drop of {g.safe:g}"]
    parts += [f"dies of one of {g.deadly:g}"] if g.deadly else []
    parts += [f"is steered {g.steers:g} a tick in the air"] * bool(g.steers)
    parts += [f"{g.lag:.0%} of a step is the last one's"] * bool(g.lag)
    yield f"{player}: {', '.join(parts)} (n={g.count})"
    for alike in grouped((p for p in book.primitives if not p.where), lambda p: p.steps):
        words = f"{player} {_moves(alike[0])} (n={sum(p.count for p in alike)})"
        yield f"{', '.join(p.action for p in alike)}: {words}"
    bound = [p for p in book.primitives if p.where]
    for alike in grouped(bound, lambda p: (p.mode, p.kind, p.of, p.reward > 0, _way(p))):
        usual = max(alike, key=lambda p: p.count)
        actions = ", ".join(dict.fromkeys(p.action for p in alike))
        more = len(alike) - 1
        others = f", or much so at {more} more place{'s' * (more > 1)}" * bool(more)
        words = f"{player} {_moves(usual)} {_where(usual)}{others}"
        yield f"{actions}{_MODES[usual.mode]}: {words} (n={sum(p.count for p in alike)})"


def world_lines(book: Rulebook, player: str) -> Iterator[str]:
    for alike in grouped(book.floors, lambda f: (f.layout, f.drift)):
        name = "floors" if alike[0].layout is None else f"floors of layout {alike[0].layout}"
        holding = [floor for floor in alike if floor.holds]
        parts = [_floor(floor) for floor in sorted(holding, key=lambda f: -f.count)]
        if rest := parts[_LISTED_PLACES:]:
            parts[_LISTED_PLACES:] = [f"{len(rest)} more"]
        parts += [f"{len(alike) - len(holding)} gaps"] * (len(alike) > len(holding))
        yield f"{name}: {'; '.join(parts)} (n={sum(floor.count for floor in alike)})"
    if walls := [len(layout.walls) for layout in book.layouts if layout.walls]:
        yield f"walls: {player} is stopped in {sum(walls)} cells, in {len(walls)} of the layouts"
    yield from (sentence(cycle, player) for cycle in book.cycles)
    ruled = {rule.of for rule in book.rules if rule.on == "touch"}
    harmless = grouped((e for e in book.tested if e.of not in ruled), lambda entry: entry.of)
    if harmless:
        counts = ", ".join(str(sum(entry.count for entry in alike)) for alike in harmless)
        classes = " or ".join(alike[0].of for alike in harmless)
        yield f"touch({player}, {classes}): nothing happens (n={counts})"
    if world := book.map:
        parts = [f"{len(world.rooms)} rooms"] + ["they close into a ring"] * bool(world.links)
        strides = {level: world.stride((0, int(level))) for level in world.strides}
        parts += [f"an exit at y = {y} leads {n} rooms on" for y, n in strides.items() if n]
        yield f"map: {', '.join(parts)}"


def sentence(entry: Primitive | Floor | Tested | Cycle, player: str) -> str:
    match entry:
        case Primitive():
            head = entry.action + _MODES[entry.mode]
            words = f"{player} {_moves(entry)} {_where(entry)}".strip()
        case Floor():
            head, words = "floor" if entry.holds else "no floor", _floor(entry)
        case Tested():
            head = " and ".join([f"touch({player}, {kind(entry.of, entry.form)})", *entry.when])
            depths = " or ".join(depth(each) for each in entry.depths)
            words = f"nothing has happened at {depths}" if depths else "never harmless so far"
        case Cycle():
            head = entry.cls + f" in layout {entry.layout}" * bool(entry.layout)
            looks = len({boxes for _, boxes in entry.frames})
            words = f"goes through {looks} looks every {entry.period:g} ticks"
            absent = sum(times for times, boxes in entry.frames if not boxes)
            share = absent / sum(times for times, _ in entry.frames)
            words += f", and is gone for {share * entry.period:.0f} of them" * bool(absent)
    return f"{head}: {words} (n={entry.count})"


def kind(cls: str, form: str) -> str:
    return f"{cls} [{form}]" if form else cls


def depth(depths: Depths) -> str:
    return f"depth ({', '.join('mid' if n == MIDDLE else str(n) for n in depths)})"


def _way(p: Primitive) -> tuple[bool, ...]:
    dx, dy = _total(p.steps)
    return (dx > 0, dx < 0) if p.kind == "flies" else (dy > 0, dy < 0)


def _total(steps: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return sum(dx for dx, _ in steps), sum(dy for _, dy in steps)


def _moves(p: Primitive) -> str:
    if p.kind == "brings":
        return f"gets {p.reward:+g}" if p.reward else f"dies {p.kills:.0%} of the time"
    (dx, dy), ticks = _total(p.steps), len(p.steps)
    if not any(map(any, p.steps)):
        return "stays put"
    top = min(_total(p.steps[:n])[1] for n in range(ticks + 1))
    rises = f", rising {-top:g} on the way" * (p.kind == "flies" and top < min(dy, 0))
    return f"{p.kind} ({dx:g}, {dy:g}) in {ticks} tick{'s' * (ticks != 1)}{rises}"


def _where(p: Primitive) -> str:
    if not p.where:
        return ""
    left, right, top, bottom = p.where
    origin = f"from {p.of}" if p.of else f"in layout {p.layout}"
    if p.mode == "carried":
        return f"off {p.of} at x = {_span(left, right)}"
    return f"at x = {_span(left, right)}, y = {_span(top, bottom)} {origin}"


def _floor(floor: Floor) -> str:
    parts = [f"y = {floor.y}"] + [f"on {floor.colour}"] * bool(floor.colour)
    parts += [f"at x = {_span(*floor.span)}"] if floor.span else []
    return " ".join(parts + [f"moves him {floor.drift:+g} a tick"] * bool(floor.drift))


def _span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
