"""The dissertation's `pred(s)`: the truth value of every term, as the bits of an integer.

Such an integer is called a term vector, and in code `bits`.
"""

from collections.abc import Iterator

from oomdp.core.domain import Chain, Domain, RangeTest, Relation, Term, Test, Tied
from oomdp.core.paths import FreePaths, Path
from oomdp.core.relations import relation
from oomdp.core.state import Obj, State
from oomdp.core.ties import term_name, ties
from oomdp.core.transition import Transition

LOOK_AHEAD = ("lands_on", "stands_on", "bumps", "passes")
_LEAVES = Relation("leaves", "screen")


class Terms:
    """A domain's terms in a fixed order: term i is bit i of `pred`.

    Touch alone cannot tell a jump that clears a hole from one that ends in it, so a domain may
    ask for terms that look along the action's learned free path:

    - `lands_on`: the player's centre is over the object during the last tick.
    - `stands_on`: it is over the object already.
    - `bumps`: their boxes overlap at the end.
    - `passes`: the object lies somewhere between the start and the end.
    - `leaves`: the path ends off the screen.

    Attributes:
        all: The terms, with those that look ahead first.
        names: Each term as it is printed.
        by_class: For each class, the mask of the terms that are about it.
        paths: The free paths learned so far.
    """

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self.paths = FreePaths(domain.player)
        terms = list(domain.terms)
        if domain.look_ahead:
            others = [c for c in domain.classes if c != domain.player]
            terms[:0] = [_LEAVES, *(Relation(name, c) for name in LOOK_AHEAD for c in others)]
        self._bit: dict[tuple[object, ...], int] = {t: 1 << i for i, t in enumerate(terms)}
        self._cached: tuple[State | None, int, int] = None, 0, 0
        self._tests = [t for t in terms if isinstance(t, Test)]
        self._ranges = [t for t in terms if isinstance(t, RangeTest)]
        self._tied = [t for t in terms if isinstance(t, Tied | Chain)]
        self.all = tuple(terms)
        self.names = tuple(self._name(t) for t in terms)
        self.by_class = tuple(
            sum(self._bit[t] for t in terms if t.cls == cls)
            for cls in dict.fromkeys(t.cls for t in terms)
        )

    def learn(self, transition: Transition) -> bool:
        """Update the free paths. Returns True if earlier term vectors may now be out of date."""
        return self._domain.look_ahead and self.paths.learn(transition)

    def can_judge(self, action: int) -> bool:
        """False while the terms that look ahead have no path to look along."""
        return not self._domain.look_ahead or self.paths.get(action) is not None

    def pred(self, state: State, action: int) -> int:
        """The term vector of `state`, for the subject and the free path of `action`."""
        if self._domain.look_ahead:
            return self._evaluate(state, action)
        # All of a subject's actions then share one vector, and planners ask for them in a row.
        subject = action // len(self._domain.actions)
        cached_state, cached_subject, bits = self._cached
        if cached_state is not state or cached_subject != subject:
            bits = self._evaluate(state, action)
            self._cached = state, subject, bits
        return bits

    def _evaluate(self, state: State, action: int) -> int:
        bits = self._attribute_bits(state)
        player = self._domain.subject(state, action)
        if player is None:
            return bits
        bits |= self._relation_bits(state, player)
        if path := self.paths.get(action):
            bits |= self._look_ahead_bits(state, player, path)
        return bits

    def _attribute_bits(self, state: State) -> int:
        bits = 0
        for test in self._tests:
            if any((test.attribute, test.value) in o.attrs for o in state.all(test.cls)):
                bits |= self._bit[test]
        for span in self._ranges:
            values = (int(o.get(span.attribute)) for o in state.all(span.cls))
            if any(span.low <= value <= span.high for value in values):
                bits |= self._bit[span]
        return bits

    def _relation_bits(self, state: State, player: Obj) -> int:
        bits = 0
        reach = self._domain.reach
        for other in state.objects:
            if other is not player:
                bits |= self._bit.get((relation(player, other, reach), other.cls), 0)
        if self._tied:
            related = ties(state.objects, player, reach)
            bits |= sum(self._bit[term] for term in self._tied if related.holds(term))
        return bits

    def _look_ahead_bits(self, state: State, player: Obj, path: Path) -> int:
        bits = 0
        dx, dy = path[-1]
        if self.paths.leaves(player.x + dx, player.y + dy):
            bits |= self._bit[_LEAVES]
        for other in state.objects:
            if other is not player:
                for name in _look_ahead_relations(path, player, other):
                    bits |= self._bit.get((name, other.cls), 0)
        return bits

    def true(self, bits: int) -> list[str]:
        """The names of the terms that hold in `bits`."""
        return [name for i, name in enumerate(self.names) if bits >> i & 1]

    def _name(self, term: Term) -> str:
        if isinstance(term, Tied | Chain):
            return term_name(term, self._domain.player)
        if isinstance(term, Relation):
            return f"{term.name}({self._domain.player}, {term.cls})"
        attribute = f"{term.cls}.{term.attribute}"
        if isinstance(term, RangeTest):
            return f"{attribute} in {term.low}..{term.high}"
        return attribute if term.value is True else f"{attribute} = {term.value}"


def _look_ahead_relations(path: Path, player: Obj, other: Obj) -> Iterator[str]:
    """The look-ahead relations that hold between the player's free path and `other`."""
    dx, dy = path[-1]
    dx_before_last_tick = path[-2][0] if len(path) > 1 else 0
    to_centre = player.w / 2

    def shares_rows(shift: int) -> bool:
        return player.y + shift < other.y + other.h and other.y < player.y + shift + player.h

    def sweeps(start: int, end: int, inset: float) -> bool:
        """Whether the player, narrowed by `inset` on each side, meets `other` between shifts."""
        left = player.x + min(start, end) + inset
        right = player.x + player.w + max(start, end) - inset
        return left < other.x + other.w and other.x < right

    if shares_rows(0):
        if sweeps(0, 0, to_centre):
            yield "stands_on"
        if sweeps(0, dx, to_centre):
            yield "passes"
    if shares_rows(dy):
        if sweeps(dx_before_last_tick, dx, to_centre):
            yield "lands_on"
        if sweeps(dx, dx, 0):
            yield "bumps"
