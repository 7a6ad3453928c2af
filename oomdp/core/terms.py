"""`pred(s)`: the truth of every term, as the bits of an integer."""

from collections.abc import Iterator

from oomdp.core.domain import Chain, Domain, Range, Relation, Term, Test, Tied
from oomdp.core.paths import FreePaths, Path
from oomdp.core.relations import relation
from oomdp.core.state import Obj, State
from oomdp.core.ties import name_of, ties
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
    """

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self.paths = FreePaths(domain.player)
        terms = list(domain.terms)
        if domain.look_ahead:
            others = [c for c in domain.classes if c != domain.player]
            terms[:0] = [_LEAVES, *(Relation(name, c) for name in LOOK_AHEAD for c in others)]
        self._bit: dict[tuple[object, ...], int] = {t: 1 << i for i, t in enumerate(terms)}
        self._last: tuple[State | None, int, int] = None, 0, 0
        self._tests = [t for t in terms if isinstance(t, Test)]
        self._ranges = [t for t in terms if isinstance(t, Range)]
        self._tied = [t for t in terms if isinstance(t, Tied | Chain)]
        self.all, self.names = tuple(terms), tuple(self._name(t) for t in terms)
        self.by_class = tuple(
            sum(self._bit[t] for t in terms if t.cls == cls)
            for cls in dict.fromkeys(t.cls for t in terms)
        )

    def learn(self, transition: Transition) -> bool:
        """True if the terms now mean something else, because a free path has changed."""
        return self._domain.look_ahead and self.paths.learn(transition)

    def can_judge(self, action: int) -> bool:
        """False while the terms that look ahead have no path to look along."""
        return not self._domain.look_ahead or self.paths.get(action) is not None

    def pred(self, state: State, action: int) -> int:
        if self._domain.look_ahead:
            return self._pred(state, action)
        # The terms are then the same for all of a subject's actions, which are asked in a row.
        subject = action // len(self._domain.actions)
        if self._last[0] is not state or self._last[1] != subject:
            self._last = state, subject, self._pred(state, action)
        return self._last[2]

    def _pred(self, state: State, action: int) -> int:
        bits = 0
        for test in self._tests:
            if any((test.attribute, test.value) in o.attrs for o in state.all(test.cls)):
                bits |= self._bit[test]
        for span in self._ranges:
            if any(
                span.low <= int(o.get(span.attribute)) <= span.high for o in state.all(span.cls)
            ):
                bits |= self._bit[span]
        player = self._domain.subject(state, action)
        if player is None:
            return bits
        path, reach = self.paths.get(action), self._domain.reach
        if path and self.paths.leaves(player.x + path[-1][0], player.y + path[-1][1]):
            bits |= self._bit[_LEAVES]
        for other in state.objects:
            if other is not player:
                bits |= self._bit.get((relation(player, other, reach), other.cls), 0)
                for name in _along(path, player, other) if path else ():
                    bits |= self._bit.get((name, other.cls), 0)
        if self._tied:
            related = ties(state.objects, player, reach)
            bits |= sum(self._bit[term] for term in self._tied if related.holds(term))
        return bits

    def true(self, bits: int) -> list[str]:
        """The names of the terms that hold in `bits`."""
        return [name for i, name in enumerate(self.names) if bits >> i & 1]

    def _name(self, term: Term) -> str:
        if isinstance(term, Tied | Chain):
            return name_of(term, self._domain.player)
        if isinstance(term, Relation):
            return f"{term.name}({self._domain.player}, {term.cls})"
        attribute = f"{term.cls}.{term.attribute}"
        if isinstance(term, Range):
            return f"{attribute} in {term.low}..{term.high}"
        return attribute if term.value is True else f"{attribute} = {term.value}"


def _along(path: Path, player: Obj, other: Obj) -> Iterator[str]:
    """The look-ahead relations that hold between the player's free path and `other`."""
    dx, dy = path[-1]
    last = path[-2][0] if len(path) > 1 else 0

    def level(rise: int) -> bool:
        return player.y + rise < other.y + other.h and other.y < player.y + rise + player.h

    def sweeps(start: int, end: int, inset: float) -> bool:
        left = player.x + min(start, end) + inset
        right = player.x + player.w + max(start, end) - inset
        return left < other.x + other.w and other.x < right

    if level(0):
        if sweeps(0, 0, player.w / 2):
            yield "stands_on"
        if sweeps(0, dx, player.w / 2):
            yield "passes"
    if level(dy):
        if sweeps(last, dx, player.w / 2):
            yield "lands_on"
        if sweeps(dx, dx, 0):
            yield "bumps"
