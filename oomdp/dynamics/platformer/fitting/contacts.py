"""Rules of contact, from the counted touches of one kind of object in one posture.

By monotonicity, a touch with an effect is a positive example for every deeper touch, and a touch
without it is a negative example for every shallower one. Their ratio gives each depth a chance, and
DOORmax's ⊕ joins the depths that reach a chance into as few conditions as it can.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from oomdp.core.conditions import Condition, cover
from oomdp.core.jit import Array
from oomdp.dynamics.conditions import relevant_terms
from oomdp.dynamics.platformer.depths import (
    AIRBORNE,
    CARRYING,
    DEEPER,
    DEPTH_CELLS,
    MIDDLE,
    PRESSING,
    SQUARE_CELLS,
    UNDERFOOT,
    depths_of,
    is_relation,
    pixels_from_safety,
    region,
)
from oomdp.dynamics.platformer.facts import Seat, Touch
from oomdp.dynamics.rulebook import Rule, Tested
from oomdp.dynamics.rulebook.common import Depths

NO_EFFECT = ""
_DEADLY_EFFECTS = "kills", "sinks"
_CATCHES = "catches", "carries"

# An effect has a rule for the depths at which its chance reaches each of some thresholds. Where it
# is under the last, the credit is taken to have been assigned wrongly.
_LIKELY = 0.85
_USUAL_THRESHOLDS = _LIKELY, 0.35, 0.03
_THRESHOLDS: dict[str, tuple[float, ...]] = {"blocks": (0.5,), "pays": (0.1,)}
# A miss may cost a life, so a catch that is well tried must not lend its chance to its rule's edge.
_THRESHOLDS |= dict.fromkeys(_CATCHES, (0.995, *_USUAL_THRESHOLDS))
_LEAST_SAMPLES = 3  # A support or a cost is often credited to a bystander, so it needs this many.
_LEAST_FAILED_SUPPORTS = 2  # One fall from an object may have had another cause.
# At a sprite's edge the pose decides, and one death there must not close the only way past.
_PSEUDO_ESCAPES = 1.5  # So this many negative examples are imagined near what is safe.
_EDGE_PIXELS = 2  # This is how near.
_PSEUDO_MISSES = 0.1  # No catch is quite certain, so that plans prefer one that is well tried.
_LEAST_DEATHS = 4  # Fewer deaths, at a sprite's edge, would make any term seem to matter.
_MAX_TERM_SAMPLES = 20  # The ticks of one long touch are not independent samples.


def fit_contacts(cls: str, form: str, posture: str, counts: Counter[Any]) -> list[Rule | Tested]:
    """Fit the rules, and the deepest harmless touches, for each case of the terms that matter."""
    touches = Counter({fact: times for fact, times in counts.items() if isinstance(fact, Touch)})
    seats = {(fact.dx, fact.dy): times for fact, times in counts.items() if isinstance(fact, Seat)}
    seat = max(sorted(seats), key=seats.__getitem__, default=(0, 0))
    cases = _split_by_terms(_with_unseen_sinkings(touches), posture)
    if seats and not cases:
        cases[posture,] = Counter()
    entries: list[Rule | Tested] = []
    for condition, samples in sorted(cases.items()):
        shared: dict[str, Any] = {"of": cls, "form": form, "when": condition}
        for effect in sorted({touch.effect for touch in samples} - {NO_EFFECT}):
            entries += _fit_effect(effect, samples, seat, shared)
        harmless = _cell_counts(samples, [NO_EFFECT])
        least = _LEAST_FAILED_SUPPORTS if posture == UNDERFOOT else 1
        deepest = _extreme_cells(_this_deep_or_more(harmless) >= least, DEEPER)
        items = _items_tried(samples, was_held=bool(seats))
        entries.append(Tested(depths=deepest, carrying=items, count=int(harmless.sum()), **shared))
    return entries


def count_negative_examples(touch: Touch, effect: str, counts: Counter[Any]) -> int:
    """Count the touches at least as deep, with the same items and relations, and no such effect."""
    deeper_across, deeper_down = DEEPER[touch.across], DEEPER[touch.down]
    refuting = _refuting_effects(effect)
    items = [term for term in touch.terms if term.startswith(CARRYING)]
    relations = [*filter(is_relation, touch.terms)]
    return sum(
        times
        for other, times in counts.items()
        if isinstance(other, Touch) and other.effect in refuting
        if deeper_across[other.across] and deeper_down[other.down]
        if all(item in other.terms for item in items)
        if [*filter(is_relation, other.terms)] == relations
    )


def _with_unseen_sinkings(touches: Counter[Touch]) -> Counter[Touch]:
    """Take every death for a sinking, if most were.

    A touch that kills would do so even on a support, and no safe crossing could then refute it.
    """
    if _cell_counts(touches, ["kills"]).sum() >= _cell_counts(touches, ["sinks"]).sum():
        return touches
    merged = Counter[Touch]()
    for touch, times in touches.items():
        merged[touch._replace(effect="sinks") if touch.effect == "kills" else touch] += times
    return merged


def _refuting_effects(effect: str) -> tuple[str, ...]:
    """Return the outcomes that are negative examples. One that only scores was lived through."""
    if effect in (*_DEADLY_EFFECTS, "drops"):
        return NO_EFFECT, "costs", "pays"
    return (NO_EFFECT,)


def _cell_counts(touches: Counter[Touch], effects: Collection[str]) -> Array:
    """Count the touches that had any of some effects, by their cells across and down."""
    counts = np.zeros((DEPTH_CELLS, DEPTH_CELLS))
    for touch, times in touches.items():
        if touch.effect in effects:
            counts[touch.across, touch.down] += times
    return counts


def _this_deep_or_more(counts: Array) -> Array:
    return np.asarray(DEEPER @ counts @ DEEPER.T)


def _this_deep_or_less(counts: Array) -> Array:
    return np.asarray(DEEPER.T @ counts @ DEEPER)


def _items_tried(touches: Counter[Touch], was_held: bool) -> tuple[str, ...]:
    """Return the items carried in any square or effective touch, and "" if there was such a one."""
    square = [t for t in touches if t.effect or abs(t.across - MIDDLE) <= SQUARE_CELLS]
    terms = {term for touch in square for term in touch.terms if term.startswith(CARRYING)}
    items = sorted(term.removeprefix(CARRYING) for term in terms)
    return ("", *items) if square or was_held else ()


def _fit_effect(
    effect: str, touches: Counter[Touch], seat: tuple[float, float], shared: dict[str, Any]
) -> Iterator[Rule]:
    """Yield the rules of one effect, with the likeliest first."""
    rewards = [(touch.reward, times) for touch, times in touches.items() if touch.effect == effect]
    count = sum(times for _, times in rewards)
    if effect in ("supports", "costs") and count < _LEAST_SAMPLES:
        return
    if effect == "blocks" and count < _cell_counts(touches, _CATCHES).sum():
        return  # A catch looks like being stopped, at first.
    if effect == "drops":  # Other costs on the way down only add to its own.
        reward = max(reward for reward, _ in rewards)
    else:
        reward = sum(reward * times for reward, times in rewards) / count
    negatives = _this_deep_or_more(_cell_counts(touches, _refuting_effects(effect)))
    for depths, chance in _regions(effect, _cell_counts(touches, [effect]), negatives):
        fields: dict[str, Any] = {"reward": round(reward)}
        fields["seat"] = seat if effect in (*_CATCHES, "supports") else (0, 0)
        fields |= _rule_fields(effect, chance, reward)
        yield Rule(on="touch", depth=depths, count=count, **fields, **shared)


def _rule_fields(effect: str, chance: float, reward: float) -> dict[str, float]:
    """Return how a rule writes an effect. To sink is to drop and be killed."""
    match effect:
        case "sinks":
            return {"drops": round(chance, 2), "kills": 1}
        case "costs":
            return {"reward": round(reward * chance, 2)}
        case "pays":
            return {"reward": round(reward, 2)}
        case _:
            return {effect: round(chance, 2)}


def _chances(effect: str, credited: Array, negatives: Array, least_chance: float) -> Array:
    """Return the chance of an effect in each cell, without the credit that seems to be wrong."""
    positives = _this_deep_or_less(credited)
    believed = positives >= least_chance * (positives + negatives)
    positives = _this_deep_or_less(np.where(believed, credited, 0))
    total = positives + negatives
    if effect in _DEADLY_EFFECTS:
        total[pixels_from_safety(negatives > 0) <= _EDGE_PIXELS] += _PSEUDO_ESCAPES
    elif effect in _CATCHES:
        total += _PSEUDO_MISSES
    return np.asarray(positives / np.maximum(total, 1))


def _regions(effect: str, credited: Array, negatives: Array) -> Iterator[tuple[Depths, float]]:
    """Yield the least depths of each of an effect's rules with its chance, the likeliest first."""
    thresholds = _THRESHOLDS.get(effect, _USUAL_THRESHOLDS)
    chances = _chances(effect, credited, negatives, thresholds[-1])
    if effect == "pays":
        # A plan goes no deeper than it takes to be paid, so only the surest depth is of use.
        surest = chances[credited > 0].max()
        thresholds = (next((each for each in (1, _LIKELY) if surest >= each), thresholds[-1]),)
    sampled_rows = (credited + negatives).any(axis=0)  # Other rows need no rule of their own.
    covered = np.zeros(chances.shape, np.bool_)
    for threshold in thresholds:
        reaching = (chances >= threshold) & sampled_rows
        for depths in _generalise(reaching, (chances < threshold) & (negatives > 0)):
            inside = np.zeros_like(covered)
            inside[region(depths)] = True
            if (new := inside & reaching & ~covered).any():
                covered |= inside
                yield depths, float(np.median(chances[new]))


def _generalise(positive: Array, negative: Array) -> Iterator[Depths]:
    """Cover the positive cells with conditions on depth that leave out the negative ones."""
    shallowest = [_depth_bits(depths) for depths in _extreme_cells(positive, DEEPER.T)]
    excluded = [_depth_bits(depths) for depths in _extreme_cells(negative, DEEPER)]
    mask = (1 << MIDDLE) - 1
    for condition in cover((Condition(bits, bits) for bits in shallowest), excluded):
        edges = (condition.bits >> MIDDLE * edge & mask for edge in range(4))
        left, right, top, bottom = (bits.bit_length() for bits in edges)
        yield left, right, top, bottom


def _extreme_cells(chosen: Array, order: Array) -> tuple[Depths, ...]:
    """Return the deepest chosen cells by the order `DEEPER`, or by its transpose the shallowest."""
    alone = chosen & (order @ chosen @ order.T == 1)
    return tuple(depths_of(across, down) for across, down in np.argwhere(alone).tolist())


def _depth_bits(depths: Depths) -> int:
    """Return the truth of the terms "1 px past the left edge", ..., "8 px past the bottom edge"."""
    return sum(((1 << depth) - 1) << MIDDLE * edge for edge, depth in enumerate(depths))


def _split_by_terms(touches: Counter[Touch], posture: str) -> dict[tuple[str, ...], Counter[Touch]]:
    """Sort touches by their condition: the posture, and a literal for each term that matters."""
    terms = _terms_that_matter(touches)
    cases: dict[tuple[str, ...], Counter[Touch]] = {}
    for touch, times in touches.items():
        literals = (term if term in touch.terms else f"not {term}" for term in terms)
        cases.setdefault((posture or f"not {AIRBORNE}", *literals), Counter())[touch] = times
    return cases


def _terms_that_matter(touches: Counter[Touch]) -> list[str]:
    """Return the terms, other than the posture, on which the effects depend."""
    terms = sorted({term for touch in touches for term in touch.terms})
    effects = Counter[str]()
    for touch, times in touches.items():
        if touch.effect:
            effects[touch.effect] += times
    only_deaths = all(effect in _DEADLY_EFFECTS for effect in effects)
    if not terms or (only_deaths and effects.total() < _LEAST_DEATHS):
        return []
    found = _predictive_terms(touches, terms, effects.keys())
    if effects["pays"]:  # A reward can show a tick after its touch, whatever is pressed by then.
        found = {term for term in found if not term.startswith(PRESSING)}
    # What pays is used up, so it has few samples. If it has also blocked or killed, then whatever
    # was carried each time that it paid is taken to matter.
    if effects["pays"] and (effects["blocks"] or effects["kills"]):
        always = set.intersection(*({*touch.terms} for touch in touches if touch.effect == "pays"))
        found |= {term for term in always if term.startswith(CARRYING)}
    return sorted(found)


def _predictive_terms(
    touches: Counter[Touch], terms: list[str], effects: Collection[str]
) -> set[str]:
    """Return the terms that KOOL's meteorologists pick, among touches deep enough for an effect."""
    deep_enough = _this_deep_or_less(_cell_counts(touches, effects)) > 0
    counts = Counter[tuple[int, str]]()
    for touch, times in touches.items():
        if deep_enough[touch.across, touch.down]:
            counts[sum(1 << terms.index(term) for term in touch.terms), touch.effect] += times
    samples = frozenset((case, min(times, _MAX_TERM_SAMPLES)) for case, times in counts.items())
    picked = relevant_terms(samples, len(terms))

    def usual_effect(bit: int, truth: int) -> str:
        outcomes = dict.fromkeys(sorted(effect for _, effect in counts), 0)
        for (bits, effect), times in samples:
            if bits >> bit & 1 == truth:
                outcomes[effect] += times
        return max(outcomes, key=outcomes.__getitem__)

    # Depths differ with the terms too, so only a change in the usual effect is believed.
    return {
        term
        for bit, term in enumerate(terms)
        if picked >> bit & 1 and usual_effect(bit, 0) != usual_effect(bit, 1)
    }
