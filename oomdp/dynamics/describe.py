"""A rulebook in words, a law or rule a line. `n` is the number of samples behind it."""

from collections.abc import Iterable, Iterator, Sequence

from oomdp.dynamics.platformer import describe as modes
from oomdp.dynamics.rulebook import (
    AXES,
    KNOWN_AFTER_CONTACTS,
    UNTRIED,
    Advantage,
    Entry,
    MeterLaw,
    Motion,
    Move,
    Place,
    Rule,
    Rulebook,
    Shot,
    Side,
    Solid,
)

_LISTED_PLACES, _LISTED_ADVANTAGES = 4, 12


def describe(book: Rulebook, player: str) -> list[str]:
    lines = _under_gravity(book, player) if book.gravity else _steered(book, player)
    if law := book.each_tick:
        lines.append(f"each tick: reward {law.reward:+g} (n={law.count})")
    return lines


def _steered(book: Rulebook, player: str) -> list[str]:
    if not book.body.ticks:
        return [
            f"{player}: no action has been tried often enough to have a law (n={book.body.count})"
        ] * bool(book.body.count)
    entries: list[Entry] = [*book.moves, *book.solids, *book.shots, *book.meters]
    entries += [*book.motions, *book.rules]
    lines = [*_body(book, player), *(sentence(entry, player) for entry in entries)]
    return [*lines, *_without_rules(book, player), *_places(book, player), *_advantages(book)]


def sentence(entry: Entry, player: str) -> str:
    match entry:
        case Move():
            head, parts = ", ".join(entry.actions), _move(entry, player)
        case Solid():
            head = f"terrain {entry.colour}"
            parts = iter([f"stops {player} when his middle is {_pair(entry.clearance)} px from it"])
        case Shot():
            head = ", ".join(entry.actions) + f" when facing {entry.facing}" * bool(entry.facing)
            parts = _shot(entry, player)
        case MeterLaw():
            head, parts = entry.meter, _meter(entry, player)
        case Motion():
            head, parts = entry.cls, _motion(entry, player)
        case Rule():
            head, parts = trigger(entry, player), _effects(entry, player)
        case Place():
            head = f"{player} goes out of ({entry.x}, {entry.y}) by the {entry.side}"
            parts = _stakes(entry)
        case Advantage():
            head = " and ".join(entry.when) or "anywhere"
            parts = iter([f"{_press(entry)} is worth {entry.worth:+g}"])
        case _:
            return modes.sentence(entry, player)
    return f"{head}: {', '.join(parts) or 'nothing happens'} (n={entry.count})"


def trigger(rule: Rule, player: str) -> str:
    if rule.on in ("rises", "falls"):
        return f"{rule.of} {rule.on} to {rule.at:g}"
    if rule.on == "leaves":
        return f"{rule.of} passes {_line(rule.side, rule.at)} at the {rule.side}"
    subject = player if rule.on == "touch" else "shot"
    other = "an untried class" if rule.of == UNTRIED else modes.kind(rule.of, rule.form)
    return " and ".join([f"touch({subject}, {other})", *rule.when])


def _under_gravity(book: Rulebook, player: str) -> list[str]:
    """A trigger's rules share a line. A class with a cycle follows that, and not its motion."""
    cycling = {cycle.cls for cycle in book.cycles}
    lines = [*modes.body_lines(book, player), *modes.world_lines(book, player)]
    lines += [sentence(motion, player) for motion in book.motions if motion.cls not in cycling]
    for rules in modes.grouped(book.rules, lambda rule: trigger(rule, player)):
        effects = "; ".join(", ".join(_effects(rule, player)) for rule in rules)
        lines.append(f"{trigger(rules[0], player)}: {effects} (n={max(r.count for r in rules)})")
    return lines


def _body(book: Rulebook, player: str) -> Iterator[str]:
    body = book.body
    if body.range:
        right, left, bottom, top = body.range
        parts = [f"has been from ({left:g}, {top:g}) to ({right:g}, {bottom:g})"]
        parts += [f"can go no further to the {' or '.join(body.firm)}"] * bool(body.firm)
        cells = sum(digit not in ".0" for row in book.walls for digit in row)
        parts += [f"has met a wall in {cells} cells"] * bool(cells)
        parts += ["is in a maze, where untried ways are taken to be shut"] * body.maze
        parts += ["glides on unless he is turned"] * body.glides
        parts += ["moves along one axis at a time"] * body.four_way
        yield f"{player}: {', '.join(parts)}, his steps vary by {body.error:.0%} (n={body.count})"


def _move(move: Move, player: str) -> Iterator[str]:
    kept = f" + {move.keep:g} of the last step" * bool(move.keep)
    yield f"{player}.{move.axis} += {move.push:g}{kept}"
    yield from [f"and {move.lag:+g} a tick later"] * bool(move.lag)


def _shot(shot: Shot, player: str) -> Iterator[str]:
    yield f"unless one is in flight, a shot ({shot.cls}) starts at {player} + {_pair(shot.offset)}"
    yield f"goes {_pair(shot.velocity)} a tick"
    yield from [_delay(shot.delay)] * bool(shot.delay)


def _meter(law: MeterLaw, player: str) -> Iterator[str]:
    yield f"{law.per_tick:+g} a tick"
    yield from [f"{law.per_shot:+g} a shot"] * bool(law.per_shot)
    yield from [f"refills while {player} is at the {law.refills}"] * bool(law.refills)


def _motion(motion: Motion, player: str) -> Iterator[str]:
    if any(motion.pace):
        yield f"keeps to the ways at {_pair(motion.pace)} a tick, and takes any turn but back"
        return
    laws = [
        f"pursues {player} at {motion.speed:g}"
        if axis in motion.pursues
        else "goes straight"
        if keep == 1
        else f"wanders, keeping {keep:.0%} of its speed a tick"
        if keep
        else "has no steady course"
        for axis, keep in zip(AXES, motion.keep)
    ]
    yield from laws[:1] if laws[0] == laws[1] else (f"{a} {law}" for a, law in zip(AXES, laws))
    yield from [f"sets off at {_pair(motion.launch)}"] * any(motion.launch)
    for side, at in motion.bounces.items():
        yield f"bounces at {_line(side, at)}"
    yield f"strays from that by {_pair(motion.spread)} px"


def _effects(rule: Rule, player: str) -> Iterator[str]:
    if rule.depth:
        yield f"{_touch_effect(rule, player)} from {modes.depth(rule.depth)}"
        return
    yield from _stakes(rule)
    yield from [_delay(rule.delay)] * bool(rule.delay and (rule.kills or rule.reward))
    chances = {"it vanishes": rule.vanishes, "the shot stops": rule.stops}
    chances["it rebounds"] = rule.rebounds
    yield from (f"{words}{_chance(chance)}" for words, chance in chances.items() if chance)
    yield from [f"{player} loses {rule.stuns:g} ticks"] * bool(rule.stuns)
    yield from [f"reward {rule.later:+g} before the next touch"] * bool(rule.later)


def _touch_effect(rule: Rule, player: str) -> str:
    chances = {f"{player} sinks and dies" if rule.kills else f"{player} falls": rule.drops}
    chances |= {"blocks": rule.blocks, "catches": rule.catches}
    chances |= {"carries": rule.carries, "supports": rule.supports}
    parts = [f"{words}{_chance(chance)}" for words, chance in chances.items() if chance]
    parts += [part for part in _stakes(rule) if not (rule.drops and part == "kills")]
    return " and ".join(parts) or "nothing happens"


def _stakes(entry: Rule | Place) -> Iterator[str]:
    yield from [f"kills{_chance(entry.kills)}"] * bool(entry.kills)
    yield from [f"reward {entry.reward:+g}"] * bool(entry.reward)


def _without_rules(book: Rulebook, player: str) -> Iterator[str]:
    for on, tried in book.tried.items():
        ruled = {rule.of for rule in book.rules if rule.on == on}
        known = [c for c, n in tried.items() if n >= KNOWN_AFTER_CONTACTS and c not in ruled]
        if known:
            head = f"touch({player if on == 'touch' else 'shot'}, {_either(known)})"
            yield f"{head}: nothing happens (n={', '.join(str(tried[c]) for c in known)})"


def _places(book: Rulebook, player: str) -> Iterator[str]:
    for places in ([p for p in book.places if p.reward], [p for p in book.places if not p.reward]):
        yield from (sentence(place, player) for place in _surest(places)[:_LISTED_PLACES])
        if rest := places[_LISTED_PLACES:]:
            what = "pay or cost" if rest[0].reward else "kill"
            yield f"{len(rest)} more places: {what}; `rules --out` lists them"
    if book.unexplained:
        yield f"unexplained deaths: no contact, exit or meter accounts for {book.unexplained}"


def _advantages(book: Rulebook) -> Iterator[str]:
    if book.advantages:
        yield "the agent acts on these advantages, which played better than a search of the above:"
        yield from (sentence(advantage, "") for advantage in book.advantages[:_LISTED_ADVANTAGES])
    if rest := book.advantages[_LISTED_ADVANTAGES:]:
        yield f"{len(rest)} more advantages, of less use; `rules --out` lists them"


def _press(advantage: Advantage) -> str:
    if advantage.press:
        return "+".join(advantage.press) + " with no other direction" * advantage.alone
    return "no direction" if advantage.alone else "any action"


def _surest(places: Iterable[Place]) -> list[Place]:
    return sorted(places, key=lambda place: -place.count * (place.kills + abs(place.reward)))


def _line(side: Side | None, at: float | None) -> str:
    return f"{'y' if side in ('top', 'bottom') else 'x'} = {at:g}"


def _either(names: Sequence[str]) -> str:
    return " or ".join(names)


def _pair(pair: tuple[float, float]) -> str:
    return f"({pair[0]:g}, {pair[1]:g})"


def _chance(chance: float) -> str:
    return f" {chance:.0%}" * (chance < 1)


def _delay(ticks: int) -> str:
    return f"{ticks} tick{'s' * (ticks != 1)} later"
