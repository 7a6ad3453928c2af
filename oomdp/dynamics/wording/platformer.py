"""A platformer's laws and rules in words. Entries that differ only by place share a line."""

from collections.abc import Iterator, Sequence

from oomdp.dynamics.platformer.depths import is_relation
from oomdp.dynamics.rulebook import Cycle, Floor, Gravity, Primitive, Rule, Rulebook, Tested, Trail
from oomdp.dynamics.rulebook.common import Depths
from oomdp.dynamics.wording.phrases import (
    along,
    counted,
    displacement,
    grouped,
    line,
    listed,
    points,
    relation_words,
    signed_span,
    sometimes,
    span,
)

# The depth that stands for an object's middle.
_MIDDLE = 8
_LISTED_FLOORS = 3
_POSTURES = {"not airborne": "on foot", "airborne": "in the air"}


def movement_lines(book: Rulebook, gravity: Gravity, player: str) -> Iterator[str]:
    yield _gravity_line(gravity, player)
    for alike in grouped((p for p in book.primitives if not p.where), lambda p: p.steps):
        actions = ", ".join(primitive.action for primitive in alike)
        yield line(actions, [_movement(alike[0], player)], sum(p.count for p in alike))
    local = [primitive for primitive in book.primitives if primitive.where]
    for alike in grouped(local, lambda p: (p.mode, p.kind, p.of, p.reward > 0, _heading(p))):
        usual = max(alike, key=lambda primitive: primitive.count)
        # Only actions that do just this, at just this place, can share its claim.
        same = [p for p in alike if (p.where, p.steps) == (usual.where, usual.steps)]
        actions = ", ".join(dict.fromkeys(primitive.action for primitive in same))
        claim = f"{_movement(usual, player)}, {_where(usual)}"
        if others := len(alike) - len(same):
            claim += f"; the rules file has {others} more like this, for other places or actions"
        yield line(actions + _mode(usual), [claim], sum(p.count for p in same))


def primitive_line(primitive: Primitive, player: str) -> str:
    claim = _movement(primitive, player)
    if primitive.where:
        claim += f", {_where(primitive)}"
    return line(primitive.action + _mode(primitive), [claim], primitive.count)


def terrain_lines(book: Rulebook, player: str) -> Iterator[str]:
    for alike in grouped(book.floors, lambda floor: (floor.layout, floor.drift)):
        layout = alike[0].layout
        subject = "floors" if layout is None else f"floors of layout {layout}"
        yield line(subject, _floor_claims(alike, player), sum(floor.count for floor in alike))
    if walls := sum(len(layout.walls) for layout in book.layouts):
        yield f"walls: {player} is stopped at {counted(walls, 'place')}"
    if world := book.map:
        claims = [f"has {counted(len(world.rooms), 'room')}"]
        if world.links:
            claims.append("closes into a ring")
        for level in world.strides:
            if stride := world.stride((0, int(level))):
                claims.append(f"an exit at y = {level} leads {counted(stride, 'room')} on")
        yield f"the map: {'; '.join(claims)}"


def floor_line(floor: Floor, player: str) -> str:
    claim = f"{player} {'can' if floor.holds else 'cannot'} stand {_floor(floor)}"
    return line("a floor" if floor.holds else "a gap", [claim], floor.count)


def cycle_line(cycle: Cycle) -> str:
    claims = [f"repeats itself every {counted(cycle.period, 'tick')}"]
    if absent := sum(times for times, boxes in cycle.frames if not boxes):
        share = absent / sum(times for times, _ in cycle.frames)
        claims.append(f"is gone for {share * cycle.period:.0f} of them")
    subject = f"{cycle.cls} in layout {cycle.layout}" if cycle.layout else cycle.cls
    return line(subject, claims, cycle.count)


def trail_line(trail: Trail) -> str:
    places = len({(column, row) for column, row, *_ in trail.steps})
    claim = f"goes on from each of {counted(places, 'place')} as it usually has from there"
    subject = f"{trail.cls} in layout {trail.layout}" if trail.layout else trail.cls
    return line(subject, [claim], trail.count)


def contact_lines(book: Rulebook, player: str) -> Iterator[str]:
    """The rules of one touch share a line. The classes that have none share the last."""
    if book.gravity and book.gravity.setbacks:
        claim = f"{player} is sent back with no life lost, which these rules count as losing one"
        yield line("a setback", [claim], book.gravity.setbacks)
    touches = [rule for rule in book.rules if rule.depth]
    for rules in grouped(touches, lambda rule: _touch(rule, player)):
        claims = "; ".join(_effect(rule, player) for rule in rules)
        yield line(_touch(rules[0], player), [claims], max(rule.count for rule in rules))
    ruled = {rule.of for rule in touches}
    if harmless := [entry for entry in book.tested if entry.of not in ruled]:
        classes = listed(list(dict.fromkeys(entry.of for entry in harmless)), "or")
        yield line(f"{player} touches {classes}", [], sum(entry.count for entry in harmless))


def depth_rule_line(rule: Rule, player: str) -> str:
    return line(_touch(rule, player), [_effect(rule, player)], rule.count)


def tested_line(entry: Tested, player: str) -> str:
    claim = "no touch has been harmless so far"
    if entry.depths:
        overlaps = "; or ".join(_horizontal_overlap(depths) for depths in entry.depths)
        claim = f"nothing has happened, even when they overlapped {overlaps}"
    return line(_touch(entry, player), [claim], entry.count)


def _gravity_line(gravity: Gravity, player: str) -> str:
    claims = [f"falls {gravity.falls:g} px each tick"]
    if gravity.safe:
        claims.append(f"has survived a drop of {gravity.safe:g} px")
    if gravity.deadly:
        claims.append(f"loses a life in a drop of {gravity.deadly:g} px")
    if gravity.steers:
        claims.append(f"can be steered {gravity.steers:g} px a tick in the air")
    if gravity.lag:
        claims.append(f"keeps {gravity.lag:.0%} of its last step")
    return line(f"{player} with no floor", claims, gravity.count)


def _total(steps: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return round(sum(dx for dx, _ in steps), 2), round(sum(dy for _, dy in steps), 2)


def _heading(primitive: Primitive) -> tuple[bool, bool]:
    dx, dy = _total(primitive.steps)
    return (dx > 0, dx < 0) if primitive.kind == "flies" else (dy > 0, dy < 0)


def _mode(primitive: Primitive) -> str:
    if primitive.mode == "carried":
        return f" while carried by {primitive.of}"
    return " while climbing" if primitive.mode == "climbing" else ""


def _movement(primitive: Primitive, player: str) -> str:
    steps = primitive.steps
    if primitive.kind == "brings":
        if primitive.reward:
            return f"{player} {points(primitive.reward)}"
        return sometimes(f"{player} loses a life", primitive.kills)
    if not any(map(any, steps)):
        return f"{player} {'stays still' if primitive.mode == 'supported' else 'holds on'}"
    (dx, dy), duration = _total(steps), counted(len(steps), "tick")
    if primitive.kind != "flies":
        return f"{player} {primitive.kind} {displacement(dx, dy)} in {duration}"
    verb = "jumps" if primitive.mode == "supported" else "lets go and flies"
    distance = displacement(dx, dy) if dx or dy else "straight up and down"
    top = min(_total(steps[:ticks])[1] for ticks in range(len(steps) + 1))
    rise = f", rising {-top:g} px on the way" if top < min(dy, 0) else ""
    return f"{player} {verb} {distance} in {duration}{rise}"


def _where(primitive: Primitive) -> str:
    assert primitive.where
    left, right, top, bottom = primitive.where
    if primitive.mode == "carried":
        return f"as seen from x = {span(left, right)} and guessed elsewhere"
    if primitive.of is None:
        place = f"x = {span(left, right)}, y = {span(top, bottom)}"
        return f"if its feet are at {place} in layout {primitive.layout}"
    down = signed_span(top, bottom, "above", "below")
    words = f"if its feet are {down} the middle of {primitive.of}"
    if left or right:
        words += f", and {signed_span(left, right, 'left of', 'right of')} it"
    return words


def _floor(floor: Floor) -> str:
    words = f"at y = {floor.y}"
    if floor.span:
        words += f", x = {span(*floor.span)}"
    if floor.colour:
        words += f" on the colour {floor.colour}"
    if floor.drift:
        words += f", which moves it {along('x', floor.drift)} each tick"
    return words


def _floor_claims(floors: Sequence[Floor], player: str) -> list[str]:
    holding = sorted((floor for floor in floors if floor.holds), key=lambda floor: -floor.count)
    places = [_floor(floor) for floor in holding[:_LISTED_FLOORS]]
    if rest := holding[_LISTED_FLOORS:]:
        places.append(f"at {counted(len(rest), 'more place')}")
    claims = [f"{player} can stand {listed(places, 'or')}"] if places else []
    if gaps := len(floors) - len(holding):
        claims.append(f"{player} falls through at {counted(gaps, 'place')}")
    return claims


def _touch(entry: Rule | Tested, player: str) -> str:
    """The trigger of a touch, such as "harry touches door without key"."""
    verb = "stands on" if "underfoot" in entry.when else "touches"
    words = [player, verb, f"{entry.of} ({entry.form})" if entry.form else entry.of]
    for term in entry.when:
        if term.startswith("not carrying "):
            words.append(f"without {term.removeprefix('not carrying ')}")
        elif is_relation(term):
            name = term.removeprefix("not ")
            words.append(f"while {relation_words(name, player, entry.of, name == term)}")
        elif term != "underfoot":
            words.append(_POSTURES.get(term, f"while {term}"))
    return " ".join(words)


def _effect(rule: Rule, player: str) -> str:
    assert rule.depth
    chances = {
        "sinks and loses a life" if rule.kills else "falls through the floor": rule.drops,
        "loses a life": 0 if rule.drops else rule.kills,
        "is stopped": rule.blocks,
        "takes hold of it": rule.catches,
        "is carried by it": rule.carries,
        "is held up by it": rule.supports,
    }
    claims = [_estimated(claim, chance) for claim, chance in chances.items() if chance]
    if rule.reward < 0 and not claims:
        claims.append(f"{points(rule.reward)} each tick")
    elif rule.reward:
        claims.append(points(rule.reward))
    overlap = _horizontal_overlap(rule.depth)
    if "airborne" in rule.when:
        overlap += _vertical_overlap(rule.depth)
    return f"{player} {listed(claims) or 'is not affected'} once they overlap {overlap}"


def _estimated(claim: str, chance: float) -> str:
    """A touch's chance has a prior, so it is no plain frequency."""
    return claim if chance >= 1 else f"{claim} with an estimated chance of {max(chance, 0.01):.0%}"


def _horizontal_overlap(depths: Depths) -> str:
    left, right, _, _ = depths
    if left == right:
        return _depth(left)
    return f"{_depth(left)} from the left or {_depth(right)} from the right"


def _depth(pixels: int) -> str:
    if pixels == _MIDDLE:
        return "fully"
    return f"by {pixels} px" if pixels else "at all"


def _vertical_overlap(depths: Depths) -> str:
    _, _, top, bottom = depths
    if 0 < top < _MIDDLE:
        return f", with the player's feet {top} px below the object's top"
    if 0 < bottom < _MIDDLE:
        return f", with the player's head {bottom} px above the object's bottom"
    return ", and fully in height" if top == bottom == _MIDDLE else ""
