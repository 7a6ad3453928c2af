"""The rules of one kind of object as a table, with a guess for each touch that is unknown."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_cdt

from oomdp.core.jit import Array, record_type
from oomdp.dynamics.platformer.depths import (
    AIRBORNE,
    CARRYING,
    CELL_DEPTH,
    DEEPER,
    DEPTH_CELLS,
    DUCKING,
    FIRING,
    IN_AIR,
    MIDDLE,
    ON_FOOT,
    POSTURES,
    PRESSING,
    SQUARE_CELLS,
    STANDING_ON,
    UNDERFOOT,
    cells_of,
    condition_holds,
    is_relation,
    pixels_from_safety,
    region,
)
from oomdp.dynamics.rulebook import Rule, Tested
from oomdp.dynamics.rulebook.common import Depths

_EFFECTS = "kills", "sinks", "drops", "blocks", "holds", "costs", "pays"
TOUCH_EFFECTS = record_type(
    **dict.fromkeys(_EFFECTS, np.float32),
    drop_reward=np.float32,
    seat_x=np.float32,
    seat_y=np.float32,
    carries=np.bool_,
    stays=np.bool_,
    known=np.bool_,
    novel=np.bool_,
)
"""What one tick of a touch does, in one posture and at one depth.

Attributes:
    kills: The chance of death.
    sinks: The chance that the floor gives way, and that the player dies of it.
    drops: The chance that the floor gives way, and that the player lives.
    blocks: The chance that the object stops the player.
    holds: The chance that it catches the player in the air, or supports the player's feet.
    costs: The mean reward, if that is negative.
    pays: The reward, if that is positive. The object is then gone, unless it `stays`.
    drop_reward: The reward that comes with a drop, which is 0 or negative.
    seat_x, seat_y: Where the player is from the middle of the object, while it holds the player.
    carries: Whether a player who is caught rides on the object, and does not climb it.
    known: Whether the effects rest on samples, and are no guess.
    novel: Whether this touch is a discovery. It is if it is square, and none has been made with
        what the player carries. After that it is if it is unknown, and the class has no rule.
"""
TABLE_SHAPE = len(POSTURES), DEPTH_CELLS, DEPTH_CELLS

# The guesses for a touch that is unknown.
_SAME_DEPTH_SHARE = 0.9  # As deep as a rule's touch, it has this share of the rule's effect.
_IN_AIR_SHARE = 0.15  # It has only this share if it is in the air, and the rule is for on foot.
_CHANCE_PER_PIXEL = 0.15  # No guess changes faster than this with the distance from what is known.
_MIRRORED_SHARE = 0.1  # A harmless touch from the other side makes harm this much less likely.
_LOWER_FORM_SHARE = 0.7  # Another form of a prize may be lower, so this much of the depth pays.
_LEAST_CATCH_CHANCE = 0.51  # What has held the player anywhere is more likely than not to again.
_UNTRIED_HOLD_CHANCE = 0.75  # The very middle of a harmless object is this likely to hold.
_OFF_CENTRE_PENALTY = 0.06  # Each pixel from that middle takes this much off the chance.

# Plans should keep a margin from what kills, so even a harmless touch has a tiny risk.
_CLOSE_CALL_PIXELS = 4  # The risk begins this far from the unknown.
_CLOSE_CALL_RISK = 3e-4  # It grows by this much for each pixel nearer.


class ContactTable(NamedTuple):
    """The effects of every touch of one kind of object, and a summary of them.

    Attributes:
        cells: `TOUCH_EFFECTS` by posture, cell across and cell down.
        kills, sinks, pays: The most of each effect, in any posture but `STANDING_ON`. What only
            rewards a near miss is no prize, and has no `pays` here.
        has_effect: Whether a touch in any of those postures does anything.
        novel: Whether the player has yet to touch it squarely.
        only_grazed: Whether it has done nothing so far, and might do something if touched deeper.
        stood_on: Whether it is known what happens to a player who stands on its middle.
        supports: Whether it is known to hold such a player up.
    """

    cells: Array
    kills: np.float32
    sinks: np.float32
    pays: float
    has_effect: bool
    novel: bool
    only_grazed: bool
    stood_on: bool
    supports: bool


class _ClassEntries(NamedTuple):
    """A class's entries in the rulebook, and the `form`, `carried` items and case of one table."""

    rules: tuple[Rule, ...]
    tested: tuple[Tested, ...]
    form: str
    carried: frozenset[str]
    holding: frozenset[str]


@lru_cache(512)
def contact_table(
    rules: tuple[Rule, ...],
    tested: tuple[Tested, ...],
    form: str,
    carried: frozenset[str],
    holding: frozenset[str] = frozenset(),
) -> ContactTable:
    """Tabulate one form of a class from all the class's entries, for what the player carries.

    `holding` has the relations that hold in this table's touches.
    """
    entries = _ClassEntries(rules, tested, form, carried, holding)
    buttons_matter = any(PRESSING in term for rule in rules for term in rule.when)
    cells = np.zeros(TABLE_SHAPE, TOUCH_EFFECTS)
    for posture in range(len(POSTURES)):
        if posture in (FIRING, DUCKING) and not buttons_matter:
            cells[posture] = cells[ON_FOOT]
        else:
            _fill_posture(cells[posture], entries, posture)
    is_hazard = _is_hazard([rule for rule in rules if rule.form == form])
    cells["stays"] = is_hazard
    touching, standing = cells[:STANDING_ON], cells[STANDING_ON, MIDDLE, MIDDLE]
    return ContactTable(
        cells=cells,
        kills=touching["kills"].max(),
        sinks=touching["sinks"].max(),
        pays=0.0 if is_hazard else float(touching["pays"].max()),
        has_effect=any(touching[effect].any() for effect in _EFFECTS),
        novel=_is_novel(entries),
        only_grazed=not (rules or touching["known"][:, MIDDLE, MIDDLE].any()),
        stood_on=bool(standing["known"]),
        supports=bool(standing["known"] and standing["holds"] > 0),
    )


def over_cases(tables: list[ContactTable]) -> ContactTable:
    """Summarise the tables of each case of the relations. The `cells` are the first's."""
    return tables[0]._replace(
        kills=max(table.kills for table in tables),
        sinks=max(table.sinks for table in tables),
        pays=max(table.pays for table in tables),
        has_effect=any(table.has_effect for table in tables),
        novel=all(table.novel for table in tables),
    )


def _fill_posture(cells: Array, entries: _ClassEntries, posture: int) -> None:
    """Write what is known of one posture into `cells`, and guess the rest."""
    true_terms = {*POSTURES[posture], *(CARRYING + item for item in entries.carried)}
    true_terms |= entries.holding
    underfoot = posture == STANDING_ON

    def applies(entry: Rule | Tested) -> bool:
        same_kind = entry.form == entries.form and (UNDERFOOT in entry.when) == underfoot
        return same_kind and condition_holds(entry.when, true_terms)

    related = [rule for rule in entries.rules if (UNDERFOOT in rule.when) == underfoot]
    fitting = [rule for rule in related if applies(rule)]
    harmless = _harmless_cells([entry for entry in entries.tested if applies(entry)])
    cells["known"] = harmless
    for rule in reversed(fitting):  # The first rule that fits holds, so it is written last.
        deep_enough = region(_least_depths(rule))
        cells["known"][deep_enough] = True
        for effect, amount in _effects(rule):
            cells[effect][deep_enough] = amount
    if not underfoot:
        analogues = _analogous_rules(related, entries.form, true_terms)
        _guess_effects(cells, harmless, [*fitting, *analogues], in_air=posture == IN_AIR)
        if any(rule.kills and not rule.drops for rule in related):
            _add_close_calls(cells, harmless)
        if _is_novel(entries):
            cells["novel"][MIDDLE - SQUARE_CELLS : MIDDLE + SQUARE_CELLS + 1] = True
        elif not entries.rules:
            cells["novel"] = ~harmless
        cells["blocks"][cells["pays"] > 0] = 0  # What pays is gone, as a door that opens is.
    elif fitting or not any(_is_harmful(rule) for rule in entries.rules):
        _guess_support(cells)
    _fill_details(cells, [*related, *reversed(fitting)])


def _harmless_cells(tested: list[Tested]) -> Array:
    """Mark the cells that are no deeper than some touch that did nothing."""
    harmless = np.zeros((DEPTH_CELLS, DEPTH_CELLS), np.bool_)
    for entry in tested:
        for across, down in map(cells_of, entry.depths):
            harmless |= np.outer(DEEPER[:, across], DEEPER[:, down]) > 0
    return harmless


def _least_depths(rule: Rule) -> Depths:
    return rule.depth or (0, 0, 0, 0)


def _is_harmful(rule: Rule) -> bool:
    return bool(rule.kills or rule.reward < 0 or rule.drops)


def _is_hazard(rules: list[Rule]) -> bool:
    """Say whether a kind kills, and no item makes it pay. Its points are then for a near miss."""
    paid_terms = (term for rule in rules if rule.reward > 0 for term in rule.when)
    has_weapon = any(term.startswith(CARRYING) for term in paid_terms)
    often_kills = any(rule.kills and rule.count > 3 for rule in rules)
    return often_kills and not has_weapon


def _is_novel(entries: _ClassEntries) -> bool:
    """Say whether a square touch is still to be made, at all or with one of the carried items."""
    own = (entry for entry in entries.tested if entry.form == entries.form)
    tried_with = {item for entry in own for item in entry.carrying}
    return not tried_with >= {"", *entries.carried}


def _effects(rule: Rule) -> list[tuple[str, float]]:
    """Return the fields that a rule sets, with their values. Its main effect comes first."""
    if rule.drops:
        return [("sinks", rule.drops * rule.kills) if rule.kills else ("drops", rule.drops)]
    reward = "pays" if rule.reward > 0 else "costs", rule.reward
    holds = rule.catches or rule.carries or rule.supports
    effects = [("kills", rule.kills), ("blocks", rule.blocks), ("holds", holds), reward]
    return [(effect, amount) for effect, amount in effects if amount] or [reward]


def _analogous_rules(rules: list[Rule], form: str, true_terms: set[str]) -> list[Rule]:
    """Choose the rules to guess from: this form's if it has any, and for these items and relations.

    If none is for those, their harms are still feared, and their rewards not hoped for.
    """
    rules = [rule for rule in rules if rule.form == form] or rules
    with_same_items = [
        rule
        for rule in rules
        if condition_holds((t for t in rule.when if CARRYING in t or is_relation(t)), true_terms)
    ]
    return with_same_items or [rule for rule in rules if rule.reward <= 0]


def _guess_effects(cells: Array, harmless: Array, rules: list[Rule], in_air: bool) -> None:
    """Guess each effect in the unknown cells, by how near they come to its rules' depths."""
    by_effect: dict[str, list[Rule]] = {}
    for rule in rules:
        main_effect, _ = _effects(rule)[0]
        by_effect.setdefault(main_effect, []).append(rule)
    unknown = ~cells["known"]
    ceiling = _CHANCE_PER_PIXEL * pixels_from_safety(harmless)
    for effect, alike in by_effect.items():
        learned_in_air = AIRBORNE in alike[0].when
        if effect in ("sinks", "drops", "holds") and learned_in_air != in_air:
            continue  # A pit does nothing to a jumper, nor a vine to a walker.
        across, down = _depth_shares([r for r in alike if (AIRBORNE in r.when) == learned_in_air])
        nearness = np.outer(np.minimum(across, 1), np.minimum(down, 1)) ** 2
        amount = max((_effects(rule)[0][1] for rule in alike), key=abs)
        if effect == "holds":
            guess = _LEAST_CATCH_CHANCE + (_UNTRIED_HOLD_CHANCE - _LEAST_CATCH_CHANCE) * nearness
        elif effect in ("pays", "blocks"):
            least_down = _LOWER_FORM_SHARE if effect == "pays" else 1
            guess = np.where(np.outer(across >= 1, down >= least_down), amount, 0)
        else:
            share = _IN_AIR_SHARE if in_air and not learned_in_air else _SAME_DEPTH_SHARE
            mirrored = np.where(harmless[::-1], _MIRRORED_SHARE, 1)
            guess = amount * np.minimum(share * nearness, ceiling) * mirrored
        cells[effect][unknown] = guess[unknown]


def _depth_shares(rules: list[Rule]) -> tuple[Array, Array]:
    """Return each cell's depth, across and down, as a share of the least that the rules need."""
    lefts, rights, tops, bottoms = zip(*map(_least_depths, rules))
    across = (CELL_DEPTH + 1) / (min(lefts + rights) + 1)
    down = (CELL_DEPTH + 1) / (min(tops + bottoms) + 1)
    return across, down


def _add_close_calls(cells: Array, harmless: Array) -> None:
    """Give a tiny risk to the harmless cells that are near others."""
    margin = 0 if harmless.all() else distance_transform_cdt(harmless, "taxicab")
    risk = _CLOSE_CALL_RISK * np.maximum(_CLOSE_CALL_PIXELS - margin, 0)
    cells["kills"] += np.where(harmless, risk, 0)


def _guess_support(cells: Array) -> None:
    """Guess that an object holds the feet near where it has before, or else near its middle."""
    held, unknown = cells["holds"] > 0.5, ~cells["known"]
    if held.any():
        guess = 1 - _CHANCE_PER_PIXEL * distance_transform_cdt(~held, "taxicab")
    else:
        across = _UNTRIED_HOLD_CHANCE - _OFF_CENTRE_PENALTY * (MIDDLE - CELL_DEPTH)
        guess = np.broadcast_to(across[:, None], held.shape)
    cells["holds"][unknown] = np.maximum(guess, 0)[unknown]


def _fill_details(cells: Array, rules: list[Rule]) -> None:
    """Write the fields that do not depend on depth. A later rule overwrites an earlier one."""
    for rule in rules:
        if rule.drops and not rule.kills:
            cells["drop_reward"] = min(rule.reward, 0)
        if rule.catches or rule.carries or rule.supports:
            cells["carries"] = bool(rule.carries)
            cells["seat_x"], cells["seat_y"] = rule.seat
