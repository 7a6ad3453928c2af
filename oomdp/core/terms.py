"""The dissertation's `pred(s)`: the truth value of every term, as the bits of an integer.

Such an integer is called a term vector, and in code `bits`.
"""

from oomdp.core.domain import Chain, Domain, RangeTest, Relation, Term, Test, Tied
from oomdp.core.drift import Drifts, drifts_of, is_deflected
from oomdp.core.look_ahead import LOOK_AHEAD, OF_MOVERS, relations_ahead, relations_to_mover
from oomdp.core.paths import FreePaths, Path, vertical_extent
from oomdp.core.relations import relation
from oomdp.core.state import Obj, State
from oomdp.core.ties import term_name, ties
from oomdp.core.transition import Transition

_LEAVES = Relation("leaves", "screen")
_DEFLECTED = Relation("deflected", "path")


class Terms:
    """A domain's terms in a fixed order: term i is bit i of `pred`.

    Touch alone cannot tell a jump that clears a hole from one that ends in it, so a domain may
    ask for terms that look along the action's learned free path:

    - `lands_on`: the player's centre is over the object during the last tick.
    - `stands_on`: it is over the object already.
    - `bumps`: their boxes overlap at the end.
    - `passes`: the object lies somewhere between the start and the end.
    - `leaves`: the path ends off the screen.

    A model that learns how other objects move asks for three more, with `movers`:

    - `nears` and `meets`: a moving object's box touches or overlaps the player's after some tick.
    - `deflected`: the last action was seen to be pushed off its free path.

    Attributes:
        all: The terms, with those that look ahead first.
        names: Each term as it is printed.
        by_class: For each class, the mask of the terms that are about it.
        paths: The free paths learned so far.
    """

    def __init__(self, domain: Domain, movers: bool = False) -> None:
        self._domain = domain
        self.paths = FreePaths(domain.player, one_screen=movers and not domain.rooms)
        terms = list(domain.terms)
        if domain.look_ahead:
            others = [c for c in domain.classes if c != domain.player]
            terms[:0] = [_LEAVES, *(Relation(name, c) for name in LOOK_AHEAD for c in others)]
            if movers:
                terms += [*(Relation(name, c) for name in OF_MOVERS for c in others), _DEFLECTED]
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
        # A player who has been knocked aside may be so still, and then shows no free path.
        is_free = not is_deflected(transition.state)
        return self._domain.look_ahead and self.paths.learn(transition, is_free)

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
        belief = state.belief
        # A predicted deflection does not count. By its likeliest outcomes it would never end.
        if isinstance(belief, Drifts) and belief.deflected and not belief.ticks:
            bits |= self._bit.get(_DEFLECTED, 0)
        drifts, reach, wrap = drifts_of(state), self._domain.reach, self._domain.wrap
        rise, drop = vertical_extent(path)
        top, bottom = player.y + rise - reach, player.y + player.h + drop + reach
        for i, other in enumerate(state.objects):
            vx, vy = drifts[i] if drifts else (0, 0)
            if other is player or not (vy or (top < other.y + other.h and other.y < bottom)):
                continue
            if vx or vy:
                names = relations_to_mover(path, player, other, (vx, vy), reach, wrap)
            else:
                names = relations_ahead(path, player, other)
            for name in names:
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
