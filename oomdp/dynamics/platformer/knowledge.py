"""All that has been observed under gravity, and the laws and rules that follow from it."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, uncounted
from oomdp.dynamics.platformer.contacts import fit_contacts
from oomdp.dynamics.platformer.facts import Attempt, Fact, Facts, Group, way_of
from oomdp.dynamics.platformer.floors import fit_floors, fit_walls, pool_floors
from oomdp.dynamics.platformer.primitives import STALLED_TRIES, fit_free, fit_places, of_real_climbs
from oomdp.dynamics.platformer.rooms import Map
from oomdp.dynamics.platformer.world import CARRIED, NEAR_PIXELS, SLIP_CASES
from oomdp.dynamics.rulebook import (
    SIDES,
    Body,
    Cycle,
    Gravity,
    Layout,
    Primitive,
    Rule,
    Rulebook,
    Tested,
)

TRIED_SLOTS = 1 << 18
# A class has no cycle if one whole watch shows none, or if this many have been cut short.
VAIN_WATCHES = 8
LEAST_STEERING_TICKS, _LEAST_STEERING_PIXELS, _LEAST_LAGS = 12, 0.5, 8
# Counted as seen beside the real slips, so that a margin is kept even where none has been needed.
_IMAGINED_SLIPS, _LEAST_SLIPS = (0, 0.05, 20, 0.05, 0), (2e-4, 2e-3, 0, 2e-3, 2e-4)


@uncounted
def slot(mode: int, of: int, layout: int, action: int, x: float, y: float) -> int:
    """Where `tried` counts an action in a small area. `of` is the number of a class, or -1."""
    area = int((x + 400) // (8 if mode == CARRIED else 4)) * 131 + int((y + 400) // 8)
    frame = of + 200 if of >= 0 else layout
    return ((((area * 331 + frame) * 37 + action) * 3 + mode) * 2654435761 >> 12) % TRIED_SLOTS


class Knowledge:
    """`looks` are those of the layouts, and `tried` counts the attempts by their `slot`."""

    def __init__(self) -> None:
        self.facts, self.looks = Facts(), list[str]()
        self.map = Map()
        self.tried: Array = np.zeros(TRIED_SLOTS, np.int32)
        self._fitted: dict[Group, Any] = {}

    def add(self, fact: Fact, domain: Domain, times: int = 1) -> None:
        self.facts.add(fact, times)
        if isinstance(fact, Attempt):
            self._count(fact, domain, times)

    def to_json(self) -> dict[str, Any]:
        return {"facts": self.facts.to_json(), "looks": self.looks}

    def restore(self, saved: dict[str, Any], domain: Domain) -> None:
        if unknown := sorted(saved.keys() - {"facts", "looks"}):
            raise ValueError(f"the knowledge has the unknown key {unknown[0][:40]!r}")
        self.facts.restore(saved["facts"])
        self.looks = list(saved["looks"])
        for group, counts in self.facts.groups.items():
            for fact, times in counts.items() if group[0] == "attempt" else ():
                self._count(fact, domain, times)

    def fit(self, domain: Domain, book: Rulebook) -> Rulebook:
        """`book` with the player's laws and rules. Only what has changed is fitted again."""
        changed, groups = self.facts.changed, self.facts.groups
        for group in [group for group in changed if group[0] == "free"]:
            was = self._flies(group[1])
            self._fitted[group] = fit_free(
                domain.actions[group[1]], way_of(domain.pressed(group[1])), groups[group]
            )
            if self._flies(group[1]) != was:
                changed |= {g for g in groups if g[0] == "attempt" and g[4] == group[1]}
        for group in (group for group in changed if group[0] != "free"):
            self._fitted[group] = self._fit(domain, group, groups[group])
        changed.clear()
        parts: dict[str, list[Any]] = {}
        for group in sorted(self._fitted, key=str):
            parts.setdefault(group[0], []).append(self._fitted[group])
        contacts = list(chain(*parts.get("touch", ())))
        cycles, steady = self._fitted.get(("watch",), ((), ()))
        places = of_real_climbs(list(chain(*parts.get("attempt", ()))))
        self._classify(book, contacts, cycles, places)
        return replace(
            book,
            map=self.map if domain.rooms else None,
            body=self._body(domain, book.body.count),
            gravity=self._gravity(),
            primitives=(*filter(None, parts.get("free", ())), *places),
            floors=tuple(pool_floors(chain(*parts.get("floor", ())))),
            rules=tuple(entry for entry in contacts if isinstance(entry, Rule)),
            tested=tuple(entry for entry in contacts if isinstance(entry, Tested)),
            cycles=cycles,
            layouts=tuple(
                Layout(
                    look=look,
                    walls=self._fitted.get(("wall", n), ()),
                    steady=tuple(cls for cls, layout in steady if layout == n),
                )
                for n, look in enumerate(self.looks)
            ),
        )

    def _classify(
        self,
        book: Rulebook,
        contacts: list[Any],
        cycles: tuple[Cycle, ...],
        places: list[Primitive],
    ) -> None:
        """Tell the map what the laws and rules say of each class."""
        rules, world = [rule for rule in contacts if isinstance(rule, Rule)], self.map
        vanishing = {cycle.cls for cycle in cycles if not all(boxes for _, boxes in cycle.frames)}
        world.transient |= vanishing | {rule.of for rule in rules if rule.reward > 0}
        world.mobile |= {motion.cls for motion in book.motions} | {cycle.cls for cycle in cycles}
        barring = {rule.of for rule in rules if rule.blocks or (rule.drops and not rule.kills)}
        climbed = {p.of for p in places if p.of and p.mode == "climbing"}
        world.structural = frozenset(barring | climbed) - world.mobile

    def _count(self, a: Attempt, domain: Domain, times: int) -> None:
        of = -1 if a.of is None else domain.classes.index(a.of)
        times *= 1 if a.kind == "climbs" else STALLED_TRIES  # Only a climb needs more than one try.
        self.tried[slot(a.mode, of, a.layout or 0, a.action, float(a.x), float(a.y))] += times

    def _flies(self, action: int) -> bool:
        usual = self._fitted.get(("free", action))
        return usual is not None and usual.kind == "flies"

    def _fit(self, domain: Domain, group: Group, counts: Counter[Any]) -> Any:
        match group:
            case "touch", cls, form, posture:
                return fit_contacts(cls, form, posture, counts)
            case "attempt", _, _, _, action:
                vertical = not domain.pressed(action).isdisjoint(("up", "down"))
                return fit_places(domain.actions[action], counts, self._flies(action), vertical)
            case "floor", _:
                return fit_floors(counts)
            case "wall", _:
                return fit_walls(counts)
            case ("watch",):
                found = {watch[:2]: watch for watch in sorted(counts) if watch.period}.values()
                cycles = tuple(Cycle(**watch._asdict(), count=counts[watch]) for watch in found)
                vain = Counter(watch[:2] for watch in counts.elements() if not watch.period)
                return cycles, tuple(sorted(key for key, n in vain.items() if n >= VAIN_WATCHES))
        cases: dict[int, Counter[float]] = {}
        for measure, n in counts.items():
            cases.setdefault(measure.case, Counter())[measure.value] = n
        return cases

    def _measured(self, name: str, case: int = 0) -> Counter[float]:
        found: Counter[float] = self._fitted.get(("measure", name), {}).get(case, Counter())
        return found

    def _body(self, domain: Domain, count: int) -> Body:
        lengths = {name: self._measured("ticks", a) for a, name in enumerate(domain.actions)}
        ends = [
            (max, min)[side % 2](self._measured("reach", side), default=999 * (-1) ** side)
            for side in range(4)
        ]
        return Body(
            ticks={name: int(min(seen)) for name, seen in lengths.items() if seen},
            range=(ends[0], ends[1], ends[2], ends[3]),
            count=count,
        )

    def _gravity(self) -> Gravity:
        safe = max(self._measured("drop"), default=0)
        steers, lags = self._measured("steers"), self._measured("lag")
        steering = sum(dx * n for dx, n in steers.items()) / max(steers.total(), 1)
        steering *= steers.total() >= LEAST_STEERING_TICKS and steering >= _LEAST_STEERING_PIXELS
        slips = []
        for case in range(SLIP_CASES):
            counts = np.add(
                _IMAGINED_SLIPS, [self._measured("slip", case)[n] for n in range(-2, 3)]
            )
            chances = np.maximum(counts / counts.sum(), _LEAST_SLIPS).round(4) * bool(case)
            chances[2] = round(1 - chances.sum() + chances[2], 4)
            slips.append(tuple(chances.tolist()))
        lengths = self._fitted.get(("measure", "ticks"), {})
        return Gravity(
            falls=_median(self._measured("falls"), 4),
            safe=safe,
            deadly=min(
                (d for d in self._measured("drop", 1) if d > safe + NEAR_PIXELS), default=None
            ),
            steers=round(steering, 2) or 0,
            lag=min(max(_median(lags, 0), 0), 1) * (lags.total() >= _LEAST_LAGS),
            slips=tuple(slips),
            runs_on=any(len(seen) > 1 for seen in lengths.values()),
            exits=tuple(SIDES[int(side)] for side in sorted(self._measured("exit"))),
            count=self._measured("drop").total() + self._measured("drop", 1).total(),
        )


def _median(counts: Counter[float], default: float) -> float:
    below = 0
    for value, n in sorted(counts.items()):
        if 2 * (below := below + n) >= counts.total():
            return value
    return default
