"""Terms with tied variables, and the objects that they bind (Diuk, section 4.3)."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import cycle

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
        """The objects that `term` binds. Those of a chain are in order from the player."""
        found = [self._player]
        if isinstance(term, Tied):
            for link in term.links:
                found = self._follow(found, link)
            return found
        link = Relation(term.name, term.cls)
        for o in found:  # A breadth-first search: the loop also visits what it appends.
            found += [other for other in self._follow([o], link) if other not in found]
        return found[1:]

    def holds(self, term: Tied | Chain) -> bool:
        found = self.bound(term)
        if isinstance(term, Chain) and term.end is not None:
            found = self._follow(found, (term.name, term.end))
        return bool(found)

    def _follow(self, objects: Sequence[Obj], link: tuple[str, str]) -> list[Obj]:
        """The objects to which any of `objects` is related by `link`, a relation and a class."""
        for o in objects:
            if o not in self._related:
                related = self._related[o] = {}
                for other in self._objects:
                    if other != o and (name := relation(o, other, self._reach)):
                        related.setdefault((name, other.cls), []).append(other)
        return list(dict.fromkeys(b for o in objects for b in self._related[o].get(link, ())))


ties = lru_cache(8)(Ties)
"""`Ties`, cached because a state is asked about several times: for its terms and its roles."""


def term_name(term: Tied | Chain, player: str) -> str:
    """The term as it is printed, such as `touch_E(man, box..., wall)`."""
    if isinstance(term, Chain):
        end = f", {term.end}" if term.end else ""
        return f"{term.name}({player}, {term.cls}...{end})"
    variables = [f"{link.cls} {letter}" for link, letter in zip(term.links[:-1], cycle(_LETTERS))]
    links = zip(term.links, [player, *variables], [*variables, term.cls])
    return "[" + " & ".join(f"{link.name}({a}, {b})" for link, a, b in links) + "]"
