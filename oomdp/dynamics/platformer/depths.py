"""How deep a touch is, and what a class's rules say of each depth.

Along an axis, a touch falls in one of 17 cells: 0 to 7 px past the object's first edge, its middle,
and then 7 to 0 px from its last edge. Going deeper is taken never to lessen an effect.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np
from scipy.ndimage import distance_transform_cdt

from oomdp.core.jit import Array, inlined
from oomdp.dynamics.platformer.facts import AIRBORNE, UNDERFOOT
from oomdp.dynamics.rulebook import Depths, Rule, Tested

MIDDLE, SIZE = 8, 17
# A square touch is this near the middle.
SQUARE_CELLS = 3
POSTURES = (), (AIRBORNE,), ("pressing fire",), ("pressing down",), (UNDERFOOT,)
ON_FOOT, IN_AIR, FIRING, DUCKING, STANDING_ON = range(5)
CARRYING = "carrying "
# A cell's columns. The chances come first. SINKS is a drop that kills, and HOLDS is to catch, carry
# or support. NEW marks a square touch of a kind that he has never touched so.
KILLS, SINKS, DROPS, BLOCKS, HOLDS, COSTS, PAYS, KNOWN, NEW, DROP_COST, CARRIES, SEAT = range(12)
COLUMNS = SEAT + 2
# DEEPER[a, b] is 1 if cell b is at least as deep as cell a.
_CELLS = np.arange(SIZE)
DEEPER = ((_CELLS[None] - _CELLS[:, None]) * (MIDDLE - _CELLS[None]) >= 0).astype(float)
DEEPER[:, MIDDLE], DEEPER[MIDDLE] = 1, _CELLS == MIDDLE
_DEPTH = MIDDLE - np.abs(_CELLS - MIDDLE)
# Guesses for a touch that is not known: as deep as one that had an effect, the same in mid-air if
# that was on foot, at most so much for each pixel beyond safety, and if its mirror image was safe.
_LIKELY, _IN_AIR, _A_PIXEL, _MIRRORED = 0.9, 0.15, 0.15, 0.1
# Even a harmless touch of what kills is given this chance, for each pixel that it is within the
# margin of what may not be.
_CLOSE_CALL, _MARGIN_PIXELS = 3e-4, 4
_LOWER_SHARE = 0.7
# That an object holds him: if it has elsewhere, if it has never been stood on, and less a pixel.
_MAY_HOLD, _MAY_SUPPORT, _OFF_CENTRE = 0.51, 0.75, 0.06


@inlined
def cell_along(first: float, last: float, reach: float) -> int:
    """From the depths past both edges, and the sum of both sizes; -1 for no touch."""
    a, b, middle = round(first), round(last), min(MIDDLE, int(reach / 2))
    if a < 0 or b < 0:
        return -1
    return a if a < middle and a <= b else 2 * MIDDLE - b if b < middle else MIDDLE


def depths_of(across: int, down: int) -> Depths:
    ends = across, 2 * MIDDLE - across, down, 2 * MIDDLE - down
    left, right, top, bottom = (min(int(end), MIDDLE) for end in ends)
    return left, right, top, bottom


def region(depth: Depths) -> tuple[slice, slice]:
    """The cells that are at least so deep."""
    return slice(depth[0], SIZE - depth[1]), slice(depth[2], SIZE - depth[3])


def from_safety(harmless: Array) -> Array:
    """How many pixels each cell is from a harmless one, or from no touch at all."""
    return np.asarray(distance_transform_cdt(np.pad(~harmless, 1), "taxicab")[1:-1, 1:-1])


def holds(when: Iterable[str], true: Collection[str]) -> bool:
    return all((term.removeprefix("not ") in true) != term.startswith("not ") for term in when)


@lru_cache(512)
def cells(
    rules: tuple[Rule, ...], tested: tuple[Tested, ...], form: str, carried: frozenset[str]
) -> Array:
    """(posture, across, down, column) for one form, from all the entries of its class."""
    table = np.zeros((len(POSTURES), SIZE, SIZE, COLUMNS), np.float32)
    tried = {item for entry in tested if entry.form == form for item in entry.carrying}
    pressing = any("pressing" in term for rule in rules for term in rule.when)
    for posture, terms in enumerate(POSTURES):
        true, found = {*terms, *(CARRYING + item for item in carried)}, table[posture]
        if posture in (FIRING, DUCKING) and not pressing:
            found[:] = table[ON_FOOT]
            continue
        usable = [r for r in rules if (UNDERFOOT in r.when) == (posture == STANDING_ON)]
        own = [r for r in usable if r.form == form and holds(r.when, true)]
        harmless = np.zeros((SIZE, SIZE), np.bool_)
        for entry in tested:
            alike = (UNDERFOOT in entry.when) == (posture == STANDING_ON)
            for a, b, c, d in entry.depths * (
                alike and entry.form == form and holds(entry.when, true)
            ):
                harmless |= np.outer(DEEPER[:, a - b + MIDDLE], DEEPER[:, c - d + MIDDLE]) > 0
        known = harmless.copy()
        for rule in reversed(own):
            known[at := region(rule.depth or (0, 0, 0, 0))] = True
            for column, value in _effects(rule):
                found[(*at, column)] = value
        if posture == STANDING_ON:
            if own or not any(rule.kills or rule.reward < 0 or rule.drops for rule in rules):
                _guess_support(found, known, own)
        else:
            others = [r for r in usable if r.form == form] or usable
            met = [r for r in others if holds(_needs(r), true)]
            others = met or [r for r in others if r.reward <= 0]
            _guess(found, known, harmless, [*own, *others], posture == IN_AIR)
            if any(rule.kills and not rule.drops for rule in usable):
                inside = distance_transform_cdt(harmless, "taxicab") if not harmless.all() else 0
                found[..., KILLS] += harmless * _CLOSE_CALL * np.maximum(_MARGIN_PIXELS - inside, 0)
            found[MIDDLE - SQUARE_CELLS : MIDDLE + SQUARE_CELLS + 1, :, NEW] = not (
                tried >= {"", *carried}
            )
            found[..., BLOCKS] *= found[..., PAYS] <= 0  # What pays is gone.
        for rule in [*usable, *own[::-1]]:
            if rule.drops and not rule.kills:
                found[..., DROP_COST] = min(rule.reward, 0)
            if rule.catches or rule.carries or rule.supports:
                found[..., CARRIES], found[..., SEAT : SEAT + 2] = bool(rule.carries), rule.seat
        found[..., KNOWN] = known
    return table


def _needs(rule: Rule) -> list[str]:
    """Its terms on what he carries."""
    return [term for term in rule.when if CARRYING in term]


def _effects(rule: Rule) -> list[tuple[int, float]]:
    """Columns with their values. A guess goes by the first."""
    if rule.drops:
        return [(SINKS, rule.drops * rule.kills) if rule.kills else (DROPS, rule.drops)]
    holding = rule.catches or rule.carries or rule.supports
    reward = PAYS if rule.reward > 0 else COSTS, rule.reward
    pairs = (KILLS, rule.kills), (BLOCKS, rule.blocks), (HOLDS, holding), reward
    return [pair for pair in pairs if pair[1]] or [reward]


def _guess(found: Array, known: Array, harmless: Array, rules: list[Rule], air: bool) -> None:
    """Fill in the unknown cells from each effect's first rules, by how near they come to them."""
    caution = _A_PIXEL * from_safety(harmless)
    for column in {_effects(rule)[0][0] for rule in rules}:
        alike = [rule for rule in rules if _effects(rule)[0][0] == column]
        aloft = AIRBORNE in alike[0].when
        if column in (SINKS, DROPS, HOLDS) and aloft != air:
            continue
        depths = np.array([r.depth or (0, 0, 0, 0) for r in alike if (AIRBORNE in r.when) == aloft])
        across, down = ((_DEPTH + 1) / (depths[:, i : i + 2].min() + 1) for i in (0, 2))
        near = np.outer(np.minimum(across, 1), np.minimum(down, 1))
        value = max((_effects(rule)[0][1] for rule in alike), key=abs)
        if column == HOLDS:
            guess = _MAY_HOLD + (_MAY_SUPPORT - _MAY_HOLD) * near**2
        elif column in (PAYS, BLOCKS):  # Another form may be lower.
            guess = np.outer(across >= 1, down >= (_LOWER_SHARE if column == PAYS else 1)) * value
        else:
            chance = np.minimum((_IN_AIR if air and not aloft else _LIKELY) * near**2, caution)
            guess = value * chance * np.where(harmless[::-1], _MIRRORED, 1)
        found[~known, column] = guess[~known]


def _guess_support(found: Array, known: Array, own: list[Rule]) -> None:
    held = found[..., HOLDS] > 0.5
    if held.any():
        guess = 1 - _A_PIXEL * distance_transform_cdt(~held, "taxicab")
    else:
        guess = np.broadcast_to(
            (_MAY_SUPPORT - _OFF_CENTRE * (MIDDLE - _DEPTH))[:, None], held.shape
        )
    found[~known, HOLDS] = np.maximum(guess, 0)[~known]
