"""The rules of one form of a class in one posture, from the touches that have been counted."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from oomdp.core.conditions import Condition, cover
from oomdp.core.jit import Array
from oomdp.dynamics.conditions import relevant_terms
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer.facts import AIRBORNE, UNDERFOOT, Seat, Touch
from oomdp.dynamics.rulebook import Depths, Rule, Tested

# Each effect has rules for the depths at which its chance reaches these. Under the last, it is
# taken for wrong blame.
_LEVELS, _RARE_EFFECT_LEVELS = (0.85, 0.35, 0.03), (0.5,)
_LEAST_PAYING_SHARE, _LEAST_DEATHS = 0.1, 4
# At a sprite's edge the pose decides, and one death there must not close the only way past. So
# these many escapes are imagined within these pixels of safety.
_ESCAPES, _EDGE_PIXELS = 1.5, 2
_MISSED_CATCHES, _LEAST_FAILURES, _LEAST_TIMES, _MOST_TIMES = 0.01, 2, 3, 20
# He has lived through a touch that has changed the score, so it speaks against these too.
_FALLS_AND_DEATHS, _SCORING = ("kills", "sinks", "drops"), ("costs", "pays")
_FIELDS = {"sinks": "drops", "costs": "reward", "pays": "reward"}


def fit_contacts(cls: str, form: str, posture: str, counts: Counter[Any]) -> list[Rule | Tested]:
    touches = Counter({f: n for f, n in counts.items() if isinstance(f, Touch)})
    seats = Counter({f[3:]: n for f, n in counts.items() if isinstance(f, Seat)})
    seat = max(sorted(seats), key=seats.__getitem__, default=(0, 0))
    relevant, cases = _relevant(touches), dict[tuple[str, ...], Counter[Touch]]()
    for touch, n in touches.items():
        when = tuple(t if t in touch.terms else f"not {t}" for t in relevant)
        cases.setdefault((posture or f"not {AIRBORNE}", *when), Counter())[touch] = n
    if seats and not cases:
        cases[posture,] = Counter()
    entries: list[Rule | Tested] = []
    for when, own in sorted(cases.items()):
        harmless = _table(own, "")
        alibis = d.DEEPER @ harmless @ d.DEEPER.T
        for effect in sorted({touch.effect for touch in own} - {""}):
            rewards = [(t.reward, n) for t, n in own.items() if t.effect == effect]
            count = sum(n for _, n in rewards)
            reward = sum(r * n for r, n in rewards) / count
            if effect == "drops":  # Other costs on the way down only add to its own.
                reward = max(r for r, _ in rewards)
            if effect in ("supports", "costs") and count < _LEAST_TIMES:
                continue
            held = sum(n for t, n in own.items() if t.effect in ("catches", "carries"))
            if effect == "blocks" and count < held:  # To be caught is to be stopped, at first.
                continue
            against = sum(_table(own, other) for other in _excuses(effect))
            regions = _regions(effect, _table(own, effect), d.DEEPER @ against @ d.DEEPER.T)
            for depth, chance in regions:
                values: dict[str, Any] = {"reward": round(reward), "kills": int(effect == "sinks")}
                amount = {"costs": reward * chance, "pays": reward}.get(effect, chance)
                values[_FIELDS.get(effect, effect)] = round(amount, 2)
                values["seat"] = seat if effect in ("catches", "carries", "supports") else (0, 0)
                entries.append(
                    Rule(
                        on="touch", of=cls, form=form, when=when, depth=depth, count=count, **values
                    )
                )
        square = [t for t in own if t.effect or abs(t.across - d.MIDDLE) <= d.SQUARE_CELLS]
        terms = {d.CARRYING} if seats else set()
        terms |= {term for touch in square for term in (d.CARRYING, *touch.terms)}
        items = sorted(t.removeprefix(d.CARRYING) for t in terms if t.startswith(d.CARRYING))
        deepest = _corners(alibis >= (_LEAST_FAILURES if posture == UNDERFOOT else 1), d.DEEPER)
        entries.append(
            Tested(
                of=cls,
                form=form,
                when=when,
                depths=tuple(deepest),
                carrying=tuple(items),
                count=int(harmless.sum()),
            )
        )
    return entries


def _excuses(effect: str) -> tuple[str, ...]:
    """The outcomes of a touch which show that it did not have this effect."""
    return ("", *_SCORING) if effect in _FALLS_AND_DEATHS else ("",)


def alibis_of(touch: Touch, effect: str, counts: Counter[Any]) -> int:
    """How often a touch at least as deep did not have an effect, while he carried the same."""
    across, down, excuses = d.DEEPER[touch.across], d.DEEPER[touch.down], _excuses(effect)
    items = [term for term in touch.terms if term.startswith(d.CARRYING)]
    return sum(
        n
        for t, n in counts.items()
        if isinstance(t, Touch) and t.effect in excuses and across[t.across] and down[t.down]
        if all(item in t.terms for item in items)
    )


def _relevant(touches: Counter[Touch]) -> list[str]:
    """The terms on which, by KOOL's meteorologists, the effects of deep enough touches depend."""
    terms = sorted({term for touch in touches for term in touch.terms})
    effects = Counter[str]()
    for touch, n in touches.items():
        effects.update({touch.effect: n} if touch.effect else {})
    # A death or two at a sprite's edge would make any term seem to matter.
    if not terms or (effects.keys() <= {"kills", "sinks"} and effects.total() < _LEAST_DEATHS):
        return []
    blamed = sum(_table(touches, effect) for effect in {t.effect for t in touches} - {""})
    deep, counts = d.DEEPER.T @ blamed @ d.DEEPER > 0, Counter[tuple[int, str]]()
    for touch, n in touches.items():
        bits = sum(1 << terms.index(term) for term in touch.terms)
        counts[bits, touch.effect] += n * int(deep[touch.across, touch.down])
    capped = frozenset((key, min(n, _MOST_TIMES)) for key, n in counts.items() if n)
    mask = relevant_terms(capped, len(terms))

    def usual(bit: int, value: int) -> str:
        outcomes = Counter[str]()
        for (bits, effect), n in capped:
            outcomes[effect] += n * (bits >> bit & 1 == value)
        return max(sorted(outcomes), key=outcomes.__getitem__)

    # Depths differ with the terms too, so only a change in the usual effect is believed.
    found = {term for i, term in enumerate(terms) if mask >> i & 1 and usual(i, 0) != usual(i, 1)}
    # A reward can show a tick after its touch, whatever he presses then.
    found -= {term for term in found if effects["pays"] and not term.startswith(d.CARRYING)}
    # What pays is used up, so there may be too few samples for that. If it has also stopped or
    # killed him, whatever he carried each time that it paid is taken to matter.
    if effects["pays"] and (effects["blocks"] or effects["kills"]):
        paid = set.intersection(*({*t.terms} for t in touches if t.effect == "pays"))
        found |= {term for term in paid if term.startswith(d.CARRYING)}
    return sorted(found)


def _table(touches: Counter[Touch], effect: str) -> Array:
    table = np.zeros((d.SIZE, d.SIZE))
    for touch, n in touches.items():
        table[touch.across, touch.down] += n * (touch.effect == effect)
    return table


def _regions(effect: str, blamed: Array, alibis: Array) -> Iterator[tuple[Depths, float]]:
    """Least depths with their chances, the likeliest first. DOORmax's ⊕ joins those of a level."""
    levels = _RARE_EFFECT_LEVELS if effect == "blocks" else _LEVELS
    levels = (_LEAST_PAYING_SHARE,) if effect == "pays" else levels
    times = d.DEEPER.T @ blamed @ d.DEEPER
    times = d.DEEPER.T @ (blamed * (times >= levels[-1] * (times + alibis))) @ d.DEEPER
    unseen: Any = _MISSED_CATCHES * (effect in ("catches", "carries"))
    if effect in ("kills", "sinks"):
        unseen = _ESCAPES * (d.from_safety(alibis > 0) <= _EDGE_PIXELS)
    chances = times / np.maximum(times + alibis + unseen, 1)
    # He goes no deeper than it takes to be paid, so a depth that pays only at times will not do.
    if effect == "pays":
        reached = (level for level in (1, _LEVELS[0]) if (chances[blamed > 0] >= level).any())
        levels = (next(reached, *levels),)
    # A row in which nothing has been seen needs no rule of its own.
    seen, covered = (blamed + alibis).any(axis=0), np.zeros_like(times, np.bool_)
    for level in levels:
        negatives = [_bits(depth) for depth in _corners((chances < level) & (alibis > 0), d.DEEPER)]
        corners = map(_bits, _corners((chances >= level) & seen, d.DEEPER.T))
        for condition in cover((Condition(bits, bits) for bits in corners), negatives):
            a, b, c, e = ((condition.bits >> d.MIDDLE * i & 255).bit_length() for i in range(4))
            inside = np.zeros_like(covered)
            inside[d.region((a, b, c, e))] = True
            if (new := inside & ~covered & (chances >= level) & seen).any():
                covered |= inside
                yield (a, b, c, e), float(np.median(chances[new]))


def _corners(chosen: Array, order: Array) -> list[Depths]:
    """The chosen cells that no other one follows in this order of cells."""
    alone = chosen & (order @ chosen @ order.T == 1)
    return [d.depths_of(*at) for at in np.argwhere(alone).tolist()]


def _bits(depth: Depths) -> int:
    """The truth of the terms "1 px past the left edge", ..., "8 px past the bottom edge"."""
    return sum(((1 << n) - 1) << d.MIDDLE * i for i, n in enumerate(depth))
