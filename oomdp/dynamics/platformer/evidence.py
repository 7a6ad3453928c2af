"""All that has been observed under gravity, and the rulebook that follows from it."""

from collections import Counter
from itertools import chain
from typing import Any

from msgspec.structs import replace

from oomdp.core.domain import Domain
from oomdp.dynamics.platformer.directions import stick_x
from oomdp.dynamics.platformer.facts import (
    FactCounts,
    FactGroup,
    PlaceAttempt,
    PlatformerFact,
    decode_facts,
)
from oomdp.dynamics.platformer.fitting.contacts import fit_contacts
from oomdp.dynamics.platformer.fitting.cycles import FittedCycles, fit_cycles
from oomdp.dynamics.platformer.fitting.floors import fit_floors, fit_walls, pool_floors
from oomdp.dynamics.platformer.fitting.gravity import (
    Measurements,
    by_case,
    fit_body,
    fit_gravity,
    with_depth,
)
from oomdp.dynamics.platformer.fitting.primitives import (
    fit_default_primitive,
    fit_place_primitives,
    without_false_climbs,
)
from oomdp.dynamics.platformer.mapping import with_class_roles
from oomdp.dynamics.platformer.rooms import RoomMap
from oomdp.dynamics.platformer.simulator.body import NONE, SUPPORTED
from oomdp.dynamics.platformer.tracked import has_exact_law
from oomdp.dynamics.platformer.trails import fit_trail
from oomdp.dynamics.platformer.tries import ENOUGH_TRIES, new_try_counts, rung_slot, try_slot
from oomdp.dynamics.rulebook import Layout, Rule, Rulebook, Tested


class PlatformerEvidence:
    """What the platformer keeps from one episode to the next.

    Attributes:
        facts: The counts of all that has been observed.
        layout_signatures: The signature of each layout. A layout's number is its index here.
        room_map: The current map, which is replaced as it grows. It is saved in the rulebook.
        try_counts: How often each action has been tried in each area, by `try_slot`.
    """

    def __init__(self) -> None:
        self.facts = FactCounts()
        self.layout_signatures: list[str] = []
        self.room_map = RoomMap()
        self.try_counts = new_try_counts()
        self._fits: dict[FactGroup, Any] = {}  # What was last fitted to each group of facts.

    @property
    def steering_ticks(self) -> int:
        """How many ticks of flight have shown whether the stick steers the player."""
        return self.facts.in_group("measure", "steers").total()

    def add(self, fact: PlatformerFact, domain: Domain, times: int = 1) -> None:
        """Count a fact. A negative number of `times` retracts it."""
        self.facts.add(fact, times)
        if isinstance(fact, PlaceAttempt):
            anchor = NONE if fact.anchor is None else domain.classes.index(fact.anchor)
            x, y = float(fact.x), float(fact.y)
            slot = try_slot(fact.mode, anchor, fact.layout or 0, fact.action, x, y)
            may_be_slow = fact.outcome == "climbs" and not any(dy for _, dy in fact.steps)
            is_unclear = may_be_slow or fact.outcome == "falls"
            self.try_counts[slot] += times if is_unclear else times * ENOUGH_TRIES
            if fact.mode == SUPPORTED and fact.layout is not None:
                self.try_counts[rung_slot(fact.layout, fact.action, x, y)] += times

    def to_json(self) -> dict[str, Any]:
        """Return the facts and the layouts, for `restore`."""
        return {"facts": self.facts.to_json(), "looks": self.layout_signatures}

    def restore(self, saved: dict[str, Any], domain: Domain) -> None:
        """Add what `to_json` saved. Raises ValueError if any of it would be lost."""
        if unknown := sorted(saved.keys() - {"facts", "looks"}):
            raise ValueError(f"the knowledge has the unknown key {unknown[0][:40]!r}")
        for fact, times in decode_facts(saved["facts"]):
            self.add(fact, domain, times)
        self.layout_signatures = list(saved["looks"])

    def fit(self, domain: Domain, book: Rulebook, in_haste: bool = False) -> Rulebook:
        """Return `book` with the platformer's laws, rules and map in place of its own.

        Only the groups of facts that have changed are fitted again. The map is told which classes
        the new rules make transient, mobile or structural. `in_haste`, trails are left as they
        were, since they change at every tick.
        """
        self._refit_groups(domain, self.facts.pop_changed(keep="trail" if in_haste else None))
        fits: dict[str, list[Any]] = {}
        for group in sorted(self._fits, key=str):
            fits.setdefault(group[0], []).append(self._fits[group])
        contacts = list(chain(*fits.get("touch", ())))
        default_primitives = filter(None, fits.get("free", ()))
        place_primitives = without_false_climbs(list(chain(*fits.get("attempt", ()))))
        periodic = self._fits.get(("watch",), FittedCycles())
        measurements = Measurements(lambda name: self._fits.get(("measure", name), {}))
        floors = pool_floors(chain(*fits.get("floor", ())))
        # Steps may have been counted before their class's law was known.
        explained = {motion.cls for motion in book.motions if has_exact_law(motion)}
        book = replace(
            book,
            body=fit_body(measurements, domain, book.body.count),
            gravity=fit_gravity(measurements),
            primitives=(*default_primitives, *place_primitives),
            floors=tuple(with_depth(floor, measurements) for floor in floors),
            rules=tuple(entry for entry in contacts if isinstance(entry, Rule)),
            tested=tuple(entry for entry in contacts if isinstance(entry, Tested)),
            cycles=periodic.cycles,
            trails=tuple(trail for trail in fits.get("trail", ()) if trail.cls not in explained),
            layouts=self._layouts(periodic),
        )
        self.room_map = with_class_roles(self.room_map, book)
        return replace(book, map=self.room_map if domain.rooms else None)

    def _layouts(self, periodic: FittedCycles) -> tuple[Layout, ...]:
        return tuple(
            Layout(
                look=signature,
                walls=self._fits.get(("wall", index), ()),
                steady=tuple(cls for cls, layout in periodic.aperiodic if layout == index),
            )
            for index, signature in enumerate(self.layout_signatures)
        )

    def _refit_groups(self, domain: Domain, changed: set[FactGroup]) -> None:
        """An action's primitives at places depend on whether it usually flies, so that is first."""
        groups = self.facts.groups
        for group in [group for group in changed if group[0] == "free"]:
            _, action = group
            flew = self._usually_flies(action)
            self._fits[group] = self._fit_group(domain, group, groups[group])
            changed.remove(group)
            if self._usually_flies(action) != flew:
                changed |= {each for each in groups if each[0] == "attempt" and each[-1] == action}
        for group in changed:
            self._fits[group] = self._fit_group(domain, group, groups[group])

    def _usually_flies(self, action: int) -> bool:
        default = self._fits.get(("free", action))
        return default is not None and default.kind == "flies"

    def _fit_group(self, domain: Domain, group: FactGroup, counts: Counter[Any]) -> Any:
        match group:
            case "touch", cls, form, posture:
                return fit_contacts(cls, form, posture, counts)
            case "free", action:
                name, direction = domain.actions[action], stick_x(domain.pressed(action))
                return fit_default_primitive(name, direction, counts)
            case "attempt", _, _, _, action:
                name, flies = domain.actions[action], self._usually_flies(action)
                vertical = not domain.pressed(action).isdisjoint(("up", "down"))
                return fit_place_primitives(name, counts, flies, vertical)
            case "floor", _:
                return fit_floors(counts)
            case "wall", _:
                return fit_walls(counts)
            case "trail", cls, layout:
                return fit_trail(cls, layout, counts)
            case ("watch",):
                return fit_cycles(counts)
            case _:
                return by_case(counts)
