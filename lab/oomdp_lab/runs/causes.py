"""Finding what led to a loss, from the latest states and from what the model has learned."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oomdp import Obj, State
from oomdp.core.relations import relation
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.rulebook import Rule, Rulebook
from oomdp.dynamics.screen import SIDES, main_side

# Boxes touch if their gap is under this. A fast object may be gone before they are seen to.
_REACH_PIXELS = 3
_VANISHING_REACH_PIXELS = 8
# An object that vanishes has left if it was heading for a side of the screen within this distance.
_EDGE_PIXELS = 24
# A rule explains a loss whose delay is within this many ticks of its own, and a share of that.
_SLACK_TICKS, _SLACK_SHARE = 4, 0.2
# With no rule to go by, an event is the likely cause of a death, or of lost points, for this long.
_DEATH_TICKS, _POINT_TICKS = 64, 8


class Cause(NamedTuple):
    """An event in `words`, which began `delay` ticks before a loss.

    `of` is the class that took part, other than the player's. It is `explained` if the model has
    a rule for such an event and such a loss. `at` is where it happened, in pixels.
    """

    words: str
    delay: int = 0
    of: str | None = None
    explained: bool = False
    at: tuple[int, int] | None = None


class _Event(NamedTuple):
    """A touch, or an exit by a `side`, that was under way `ago` ticks before the last state."""

    other: Obj
    ago: int
    side: str | None = None


def cause_in(history: Sequence[State], player: str, book: Rulebook | None, died: bool) -> Cause:
    """The latest event that a rule blames for such a loss, or else the latest event of all.

    `history` has a state for each tick, up to that of the loss.
    """
    rules = [rule for rule in book.rules if _brings_loss(rule, died)] if book else []
    unruled_ticks = _DEATH_TICKS if died else _POINT_TICKS
    longest = max([unruled_ticks, *(rule.delay + _slack(rule) for rule in rules)])
    latest = latest_exit = None
    for event in _events(history, player, longest):
        if any(_explains(rule, event, unruled_ticks) for rule in rules):
            return _cause_of(event, history, player)._replace(explained=True)
        if event.ago > unruled_ticks:
            continue
        if died and event.side:  # Objects leave all the time, and that seldom kills.
            latest_exit = latest_exit or event
        elif latest is None:
            latest = event
            if not rules:
                break
    if meter := next((rule for rule in rules if _has_reached(rule, history)), None):
        return Cause(f"the bar {meter.of} {meter.on} to {meter.at:g} px", meter.delay, None, True)
    latest = latest or latest_exit
    return _cause_of(latest, history, player) if latest else Cause("")


def credited_cause(
    incidents: Sequence[Incident], tick: int, player: str, died: bool
) -> Cause | None:
    """The cause that the platformer's credit assignment has given a loss at this `tick`, if any."""
    effects = ("kills", "sinks") if died else ("costs", "drops")
    for incident in incidents:
        if incident.effect in effects:
            delay = max(tick - incident.tick, 0)
            if incident.on == "drop":
                return Cause(f"{player} falls too far", delay, None, True)
            verb = "touches" if incident.effect in ("kills", "costs") else "falls into"
            return Cause(f"{player} {verb} {incident.of}", delay, incident.of, True)
    return None


def middle(o: Obj) -> tuple[int, int]:
    return o.x + o.w // 2, o.y + o.h // 2


def _brings_loss(rule: Rule, died: bool) -> bool:
    return bool(rule.kills) if died else rule.reward < 0


def _slack(rule: Rule) -> int:
    return _SLACK_TICKS + round(_SLACK_SHARE * rule.delay)


def _explains(rule: Rule, event: _Event, unruled_ticks: int) -> bool:
    if (rule.on, rule.of, rule.side) != (
        "leaves" if event.side else "touch",
        event.other.cls,
        event.side,
    ):
        return False
    if rule.depth:  # A platformer's rule has no delay.
        return event.ago <= unruled_ticks
    return abs(event.ago - rule.delay) <= _slack(rule)


def _has_reached(rule: Rule, history: Sequence[State]) -> bool:
    """Whether a rule's bar was at its level, at the rule's delay before the last state."""
    if rule.on not in ("rises", "falls") or rule.at is None or rule.delay >= len(history):
        return False
    level = history[-1 - rule.delay].meters.get(rule.of)
    return level is not None and abs(level - rule.at) <= _REACH_PIXELS


def _events(history: Sequence[State], player: str, ticks: int) -> Iterator[_Event]:
    """The touches and exits of the last so many ticks, the latest first."""
    for ago in range(min(ticks + 1, len(history) - 1)):
        state, own = history[-1 - ago], history[-1 - ago].first(player)
        later = {o[:2] for o in (history[-ago] if ago else state).objects}
        for other in state.objects:
            if other.cls == player:
                continue
            vanishes = other[:2] not in later
            reach = _VANISHING_REACH_PIXELS if vanishes else _REACH_PIXELS
            if own and relation(own, other, reach):
                yield _Event(other, ago)
            # A game may charge for an exit just before the object has gone.
            if not (vanishes or ago == 0):
                continue
            within = _EDGE_PIXELS if vanishes else _VANISHING_REACH_PIXELS
            if side := _exit_side(other, history[-2 - ago], within):
                yield _Event(other, ago, side)


def _exit_side(last: Obj, earlier: State, within: int) -> str | None:
    """The side of the screen that an object is heading for, if it is `within` so many pixels."""
    before = next((o for o in earlier.objects if o[:2] == last[:2]), None)
    if before is None or middle(before) == middle(last):
        return None
    (x, y), (x0, y0) = middle(last), middle(before)
    # Every Atari screen is 160 pixels wide, and at least 210 high.
    distances = 160 - x, x, 210 - y, y
    sides = [main_side(x - x0, 0)] if x != x0 else []
    sides += [main_side(0, y - y0)] if y != y0 else []
    side = min(sides, key=distances.__getitem__)
    return SIDES[side] if distances[side] <= within else None


def _cause_of(event: _Event, history: Sequence[State], player: str) -> Cause:
    other, ago, side = event
    if side:
        return Cause(f"{other.cls} leaves at the {side}", ago, other.cls, at=middle(other))
    own = history[-1 - ago].first(player)
    assert own
    # Objects often stay together while a death is played out.
    while ago + 2 <= len(history) and _is_touching(history[-2 - ago], player, other):
        ago += 1
    return Cause(f"{player} touches {other.cls}", ago, other.cls, at=middle(own))


def _is_touching(state: State, player: str, other: Obj) -> bool:
    own = state.first(player)
    same = (o for o in state.objects if o[:2] == other[:2])
    return own is not None and any(relation(own, o, _REACH_PIXELS) for o in same)
