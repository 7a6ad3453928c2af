"""A steered player's laws and rules in words."""

from collections.abc import Iterator

from oomdp.dynamics.rulebook import MeterLaw, Move, Place, Rule, Rulebook, Shot, Solid
from oomdp.dynamics.rulebook.common import KNOWN_AFTER_CONTACTS, UNTRIED
from oomdp.dynamics.screen import CELL_PIXELS
from oomdp.dynamics.wording.phrases import (
    along,
    boundary,
    counted,
    displacement,
    line,
    listed,
    points,
    relation_words,
    sometimes,
    span,
)

_LISTED_PLACES = 4
_TERMS = {
    "overlapping": "they overlap",
    "not overlapping": "they only graze",
    "motionless": "it is still",
    "not motionless": "it is moving",
    "rising": "it is going up",
    "not rising": "it is not going up",
    "falling": "it is going down",
    "not falling": "it is not going down",
}
# An offset runs from -1 to 1 along the player's longer side: left to right, or top to bottom.
_SIXTHS = {"-2/3": 1, "-1/3": 2, "0": 3, "1/3": 4, "2/3": 5}


def body_lines(book: Rulebook, player: str) -> Iterator[str]:
    body = book.body
    if body.range is None:
        return
    right, left, bottom, top = body.range
    claims = [f"has had its middle at x = {span(left, right)}, y = {span(top, bottom)}"]
    if body.firm:
        claims.append(f"cannot go beyond that at the {listed(body.firm, 'or')}")
    if walls := sum(digit not in ".0" for row in book.walls for digit in row):
        claims.append(f"has met a wall at {counted(walls, 'place')}")
    if body.maze:
        claims.append("is in a maze where untried ways are taken to be shut")
    if body.glides:
        claims.append("keeps going until it is turned")
    if body.four_way:
        claims.append("never moves diagonally")
    claims.append(f"makes steps that are usually {body.error:.0%} off the predicted ones")
    yield line(player, claims, body.count)


def move_line(move: Move, player: str) -> str:
    direction = "horizontal" if move.axis == "x" else "vertical"
    claims = []
    if move.push:
        claims.append(f"moves {along(move.axis, move.push)} each tick")
    if move.keep:
        verb = "adds" if move.keep > 0 else "subtracts"
        claims.append(f"{verb} {abs(move.keep):.0%} of its last {direction} step")
    if move.lag:
        claims.append(f"adds {along(move.axis, move.lag)} to its next step")
    return line(
        ", ".join(move.actions), [f"{player} {listed(claims) or 'stays still'}"], move.count
    )


def solid_line(solid: Solid, player: str) -> str:
    across, down = solid.clearance
    claim = f"is a wall, which {player}'s middle stays {across:g} px from sideways and {down:g} px"
    return line(f"terrain of the colour {solid.colour}", [f"{claim} vertically"], solid.count)


def shot_line(shot: Shot, player: str) -> str:
    subject = ", ".join(shot.actions)
    if shot.facing:
        subject += f" while facing {shot.facing}"
    claims = [
        f"unless a shot is in flight, {player} fires {shot.cls}, which "
        f"starts {displacement(*shot.offset)} of its middle",
        f"goes {displacement(*shot.velocity)} each tick",
    ]
    if shot.delay:
        claims.append(f"shows {counted(shot.delay, 'tick')} after the press")
    return line(subject, claims, shot.count)


def meter_line(law: MeterLaw, player: str) -> str:
    changes = (law.per_tick, "each tick"), (law.per_shot, "with each shot")
    claims = [
        f"{'grows' if pixels > 0 else 'shrinks'} by {abs(pixels):g} px {when}"
        for pixels, when in changes
        if pixels
    ]
    if law.refills:
        claims.append(f"refills while {player} is as far as it can go to the {law.refills}")
    return line(f"the bar {law.meter}", claims or ["stays as it is"], law.count)


def rule_line(rule: Rule, player: str) -> str:
    return line(_trigger(rule, player), _effects(rule, player), rule.count)


def place_line(place: Place, player: str) -> str:
    heading = {"top": "up", "bottom": "down"}.get(place.side, place.side)
    subject = f"{player} goes {heading} from {_cell(place)}"
    return line(subject, _life_and_points(place, player), place.count)


def _cell(place: Place) -> str:
    last = CELL_PIXELS - 1
    return f"x = {span(place.x, place.x + last)}, y = {span(place.y, place.y + last)}"


def harmless_lines(book: Rulebook, player: str) -> Iterator[str]:
    """The contacts that are known, and have no rule."""
    for on, tried in book.tried.items():
        ruled = {rule.of for rule in book.rules if rule.on == on}
        known = {c: n for c, n in tried.items() if n >= KNOWN_AFTER_CONTACTS and c not in ruled}
        if known:
            subject = f"{contact_words(on, player)} {listed(list(known), 'or')}"
            yield line(subject, [], sum(known.values()))


def listed_places(book: Rulebook) -> list[Place]:
    """The places that have a line of their own."""
    return [place for places in _ranked_places(book) for place in places[:_LISTED_PLACES]]


def _ranked_places(book: Rulebook) -> tuple[list[Place], list[Place]]:
    """The places that pay, and those that only kill, with those that matter most first."""
    places = sorted(book.places, key=lambda p: -p.count * (p.kills + abs(p.reward)))
    return [p for p in places if p.reward], [p for p in places if not p.reward]


def place_lines(book: Rulebook, player: str) -> Iterator[str]:
    """The few places that matter most, of those that pay and of those that only kill."""
    for places, effect in zip(_ranked_places(book), ("change the score", "have cost a life")):
        yield from (place_line(place, player) for place in places[:_LISTED_PLACES])
        if rest := places[_LISTED_PLACES:]:
            yield f"{counted(len(rest), 'more place')}: {effect}; the rules file lists them"
    if book.unexplained:
        deaths = counted(book.unexplained, "death")
        yield f"unexplained: no contact, exit or bar accounts for {deaths}, so places are charged"


def contact_words(on: str, player: str) -> str:
    return f"{player} touches" if on == "touch" else "a shot hits"


def _trigger(rule: Rule, player: str) -> str:
    if rule.on in ("rises", "falls"):
        return f"the bar {rule.of} {rule.on} to {rule.at:g} px"
    if rule.on == "leaves":
        return f"{rule.of} leaves past {boundary(rule.side, rule.at)} at the {rule.side}"
    other = (
        "an object of an untried class (guessed from all classes)"
        if rule.of == UNTRIED
        else rule.of
    )
    trigger = f"{contact_words(rule.on, player)} {other}"
    terms = [_term(" ".join(text.split()), player, other) for text in rule.when]
    return f"{trigger} while {listed(terms)}" if terms else trigger


def _term(spelt: str, player: str, other: str) -> str:
    literal = spelt.lower()
    if literal in _TERMS:
        return _TERMS[literal]
    if literal.split()[-1] not in _SIXTHS:
        return relation_words(spelt.split()[-1], player, other, not literal.startswith("not "))
    sixths = _SIXTHS[literal.split()[-1]]
    if literal.startswith("not "):
        return f"it is within the first {sixths}/6 of {player}'s length"
    return f"it is past the first {sixths}/6 of {player}'s length"


def _life_and_points(entry: Rule | Place, player: str) -> list[str]:
    claims = []
    if entry.kills:
        claims.append(sometimes("loses a life", entry.kills))
    if entry.reward:
        claims.append(points(entry.reward))
    return [f"{player} {listed(claims)}"] if claims else []


def _effects(rule: Rule, player: str) -> list[str]:
    claims = _life_and_points(rule, player)
    if claims and rule.delay:
        claims = [f"{counted(rule.delay, 'tick')} later {claims[0]}"]
    other = "the object" if rule.of == UNTRIED else rule.of
    chances = {
        f"{other} vanishes": rule.vanishes,
        "the shot stops": rule.stops,
        f"{other} bounces back": rule.rebounds,
    }
    claims += [sometimes(claim, chance) for claim, chance in chances.items() if chance]
    if rule.stuns:
        claims.append(f"{player} is held up for {counted(rule.stuns, 'tick')}")
    if rule.later:
        claims.append(f"{player} {points(rule.later)} on average before their next touch")
    return claims
