"""Terms with tied variables, and the objects that they bind (Diuk, section 4.3)."""

from collections.abc import Sequence
from functools import lru_cache

from oomdp.core.domain import Chain, Relation, Tied
from oomdp.core.relations import relation
from oomdp.core.state import Obj

_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Ties:
    """The relations among some objects, as seen from the `player`."""

    def __init__(self, objects: tuple[Obj, ...], player: Obj, reach: int) -> None:
        self._objects, self._player, self._reach = objects, player, reach
        self._related: dict[Obj, dict[tuple[str | None, str], list[Obj]]] = {}

    def bound(self, term: Tied | Chain) -> list[Obj]:
        """Those of a chain are in order from the player."""
        found = [self._player]
        if isinstance(term, Tied):
            for link in term.links:
                found = self._beyond(found, link)
            return found
        for o in found:  # It grows as it goes.
            found += [each for each in self._beyond([o], term[:2]) if each not in found]
        return found[1:]

    def holds(self, term: Tied | Chain) -> bool:
        found = self.bound(term)
        if isinstance(term, Chain) and term.end is not None:
            found = self._beyond(found, (term.name, term.end))
        return bool(found)

    def _beyond(self, objects: Sequence[Obj], link: tuple[str, str]) -> list[Obj]:
        for o in objects:
            if o not in self._related:
                related = self._related[o] = {}
                for other in self._objects:
                    if other != o and (name := relation(o, other, self._reach)):
                        related.setdefault((name, other.cls), []).append(other)
        return list(dict.fromkeys(b for o in objects for b in self._related[o].get(link, ())))


ties = lru_cache(8)(Ties)
"""A state is asked about several times in a row, for its terms and for its roles."""


def name_of(term: Tied | Chain, player: str) -> str:
    if isinstance(term, Chain):
        return f"{term.name}({player}, {term.cls}..." + (f", {term.end})" if term.end else ")")
    links: Sequence[Relation] = term.links
    variables = [f"{link.cls} {_LETTERS[i % 26]}" for i, link in enumerate(links[:-1])]
    pairs = zip(links, [player, *variables], [*variables, term.cls])
    return "[" + " & ".join(f"{link.name}({a}, {b})" for link, a, b in pairs) + "]"
