"""What is known of a game on one screen, as a page of rules that claim only what was seen."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from oomdp.arena.ground import CELL
from oomdp.arena.knowledge import Knowledge
from oomdp.arena.ledger import Cause, touching
from oomdp.arena.rebounds import Meetings

_WAYS = ("right", "left", "down", "up")
_BAND = 4


def describe(k: Knowledge, classes: tuple[str, ...]) -> list[str]:
    rules = [*_actions(k), *_motions(k), *_contacts(k), *_places(k)]
    return [*rules, *_unknowns(k, classes)] if rules else []


def _unknowns(k: Knowledge, classes: tuple[str, ...]) -> Iterator[str]:
    """The actions, and the player's contacts, of which the rules say nothing."""
    domain, effects = k.domain, _effects(k)
    if untried := [domain.name(a) for a in range(domain.action_count) if a not in k.known]:
        yield f"{', '.join(untried)}: tried too seldom to be known"
    untouched = []
    for cls in classes:
        name = touching(domain.player, cls)
        if cls == domain.player or name in effects or touching(cls, domain.player) in effects:
            continue
        if cause := k.ledger.causes.get(name):
            yield f"{name}: no effect is known after {_times(cause.count, 'recent contact')}"
        else:
            untouched.append(cls)
    if untouched:
        yield f"{', '.join(untouched)}: what a touch by {domain.player} does is not known yet"


def _times(count: float, noun: str) -> str:
    return f"{round(count):,} {noun}{'s' * (round(count) != 1)}"


def _actions(k: Knowledge) -> Iterator[str]:
    player, steering = k.domain.player, k.steering
    for action in sorted(k.known):
        stroke = steering.strokes[action]
        moves = [f"{player}.{a} += {v:.1f}" for a, v in zip("xy", stroke.speed) if v]
        kept = max((share for share, on in zip(stroke.keep, steering.axes) if on), default=0)
        inertia = f"; keeps {min(kept, 1):.0%} of the last step" * (kept > 0.15)
        push = f"{', '.join(moves)} a tick" if moves else "no push seen"
        yield f"{k.domain.name(action)}: {push}{inertia}"


def _motions(k: Knowledge) -> Iterator[str]:
    for cls, motion in sorted(k.motions.items()):
        if motion.checks >= 10:
            how = "wanders" if motion.drift > 0.3 + 0.3 * motion.speed else "goes straight"
            walls = [
                f"{'xy'[i // 2]} = {w:.0f}" for i, w in enumerate(k.walls(cls)) if w is not None
            ]
            bounces = f"; bounces at {', '.join(walls)}" * bool(walls)
            yield f"{cls}: {how}, at about {motion.speed:.1f} pixels a tick{bounces}"


def _effects(k: Knowledge) -> dict[str, list[str]]:
    player, effects = k.domain.player, defaultdict(list)
    for cls, bumps in k.bumps.items():
        for other, bump in bumps.items():
            name = touching(cls, other)
            name = name if name in k.ledger.causes else touching(other, cls)
            if bump.axis is not None:
                effects[name].append(f"{cls} rebounds along {'xy'[bump.axis]}")
            if cls == player and bump.setback:
                effects[name].append(f"{player} loses {bump.setback:.0f} ticks")
    for name, cause in k.ledger.causes.items():
        # Among many things that move, some pair is always touching when a reward comes.
        own = name.startswith(f"touch({player},")
        if cause.is_real and cause.credited > (1 if own else max(2, 0.4 * cause.count)):
            effects[name].append(_effect(cause, k.ledger.unit))
    return effects


def _contacts(k: Knowledge) -> Iterator[str]:
    player = k.domain.player
    yield from (f"{name}: {'; '.join(found)}" for name, found in sorted(_effects(k).items()))
    for cls, meetings in sorted(k.meetings.items()):
        if bands := _bands(meetings, k.ledger.worth(k.ledger.unit) or 1.0):
            yield f"meeting {cls}, by its offset from {player}'s middle, is worth: {bands}"


def _effect(cause: Cause, unit: float) -> str:
    paid = cause.credited - cause.deaths
    what = "a life is lost" if cause.deaths >= paid else f"reward {cause.reward / paid:+.3g}"
    if cause.deaths < paid and abs(cause.reward / paid) < unit / 2:
        what = "a gain or a loss"
    delay = round(cause.delay / cause.credited) - 1
    share = min(cause.credited / cause.count, 1)
    odds = f"{share:.0%} of {_times(cause.count, 'recent case')}"
    return f"{what}{f' {delay} ticks later' * (delay > 1)} ({odds})"


def _bands(meetings: Meetings, unit: float) -> str:
    bands = defaultdict(list)
    for offset, _, worth in meetings.seen:
        bands[min(max(round(offset / _BAND), -4), 4) * _BAND].append(worth / unit)
    return ", ".join(f"{at:+} px {fmean(w):+.1f}" for at, w in sorted(bands.items()) if len(w) > 2)


def _places(k: Knowledge) -> Iterator[str]:
    edges, player = k.ground.edges, k.domain.player
    paying = sorted(
        (e for e, c in edges.items() if c.pays and c.paid > 1), key=lambda e: -edges[e].paid
    )
    for edge in sorted(paying[:8]):
        c = edges[edge]
        what = "a life is lost" if c.deaths else f"reward {c.reward / c.paid:+.3g}"
        where = f"{player} going {_WAYS[edge.side]} from ({edge.column * CELL}, {edge.row * CELL})"
        yield f"{where}: {what} ({c.paid / c.tries:.0%} of {_times(c.tries, 'attempt')})"
    if k.known and k.ground.bounds:
        (left, top), (right, bottom) = k.ground.bounds
        shut = sum(c.trust < 0 for c in edges.values())
        yield (
            f"{player}: seen so far within x = {left} to {right} and y = {top} to {bottom}; "
            f"{shut:,} of the {len(edges):,} ways tried seem shut"
        )
