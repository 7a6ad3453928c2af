"""The dissertation's `pred(s)`: the truth value of every term, as the bits of an integer.

Such an integer is called a term vector, and in code `bits`.
"""

from collections.abc import Sequence

from oomdp.core.blame import blamed
from oomdp.core.domain import Chain, Domain, Predicate, RangeTest, Relation, Term, Test, Tied
from oomdp.core.drift import drifts_of, is_deflected
from oomdp.core.errors import unknown_name
from oomdp.core.look_ahead import (
    LOOK_AHEAD,
    OF_MOVERS,
    Nearby,
    relations_ahead,
    relations_to_mover,
    within_reach,
)
from oomdp.core.paths import FreePaths, Path
from oomdp.core.relations import RELATIONS, STILL, BoxRelation, Pair, measures_of, relation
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

    A model that learns how other objects move asks for four more, with `movers`:

    - `nears`, `meets` and `hits`: after some tick a moving object's box touches the player's,
      overlaps it, or overlaps it deeply.
    - `deflected`: the player has been pushed off a free path, and has followed none since.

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
        self._bit: dict[object, int] = {t: 1 << i for i, t in enumerate(terms)}
        self._cached: tuple[State | None, int, int] = None, 0, 0
        self._tests = [t for t in terms if isinstance(t, Test | RangeTest)]
        declared = *domain.attributes, *(domain.constants or ())
        self._unconfirmed = [t for t in self._tests if (t.cls, t.attribute) not in declared]
        self._predicates = [t for t in terms if isinstance(t, Predicate)]
        # By class, the relations that `relation` does not find, each with its bit.
        self._measured: dict[str, list[tuple[BoxRelation, int]]] = {}
        for t in domain.terms:
            if isinstance(t, Relation) and t.name not in RELATIONS:
                pair = domain.vocabulary[t.name], self._bit[t]
                self._measured.setdefault(t.cls, []).append(pair)
        self._tied = [t for t in terms if isinstance(t, Tied | Chain)]
        self.all = tuple(terms)
        self.names = tuple(name_of(t, domain.player) for t in terms)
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
        path, others = self.paths.get(action), state.objects
        if path:
            nearby = within_reach(path, player, state, self._domain.reach, self._domain.wrap)
            bits |= self._look_ahead_bits(state, player, path, nearby)
            others = tuple([other for other, _ in nearby])
        bits |= self._relation_bits(state, player, others)
        if self._measured:
            velocities = _velocities(state, player, path, self._domain.tick)
            bits |= self._measured_bits(state, player, velocities)
        return bits

    def _attribute_bits(self, state: State) -> int:
        if self._unconfirmed:
            self._unconfirmed = [t for t in self._unconfirmed if not _is_confirmed(t, state)]
        bits = 0
        for test in self._tests:
            if any(_passes(test, o) for o in state.all(test.cls)):
                bits |= self._bit[test]
        return bits

    def _relation_bits(self, state: State, player: Obj, others: Sequence[Obj]) -> int:
        """`others` has every object that may be touching the player."""
        bits = 0
        reach = self._domain.reach
        for other in others:
            if other is not player:
                bits |= self._bit.get((relation(player, other, reach), other.cls), 0)
        for term in self._predicates:
            failure = f"the predicate {name_of(term, player.cls)} failed"
            if blamed(failure, _holds, term, state, player):
                bits |= self._bit[term]
        if self._tied:
            related = ties(state.objects, player, reach)
            bits |= sum(self._bit[term] for term in self._tied if related.holds(term))
        return bits

    def _measured_bits(self, state: State, player: Obj, velocities: Sequence[Pair]) -> int:
        bits = 0
        for other, velocity in zip(state.objects, velocities):
            if other is not player and other.cls in self._measured:
                measures = measures_of(player, other, velocity)
                for each, bit in self._measured[other.cls]:
                    if each.fits(measures):
                        bits |= bit
        return bits

    def _look_ahead_bits(self, state: State, player: Obj, path: Path, nearby: Nearby) -> int:
        bits = 0
        dx, dy = path[-1]
        if self.paths.leaves(player.x + dx, player.y + dy):
            bits |= self._bit[_LEAVES]
        if is_deflected(state):
            bits |= self._bit.get(_DEFLECTED, 0)
        reach, wrap = self._domain.reach, self._domain.wrap
        for other, (vx, vy) in nearby:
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


def name_of(term: Term, player: str) -> str:
    """The term as it is printed."""
    if isinstance(term, Tied | Chain):
        return term_name(term, player)
    if isinstance(term, Relation | Predicate):
        return f"{term.name}({player}, {term.cls})"
    attribute = f"{term.cls}.{term.attribute}"
    if isinstance(term, RangeTest):
        return f"{attribute} in {term.low}..{term.high}"
    return attribute if term.value is True else f"{attribute} = {term.value}"


def true_terms(domain: Domain, state: State) -> list[str]:
    """The names of the domain's terms that hold in `state`.

    Those that look along an action's path are left out, since only a model knows the path.
    """
    terms = Terms(domain)
    return terms.true(terms.pred(state, 0))


def _velocities(state: State, player: Obj, path: Path | None, tick: int) -> list[Pair]:
    """Each object's velocity less the player's, in a tick.

    A model goes by its drifts and the action's free `path`, which a predicted state has too.
    Without a path, the velocities are those that perception measured, if any.
    """
    if path:
        own = path[-1][0] / len(path), path[-1][1] / len(path)
        drifts = drifts_of(state) or [STILL] * len(state.objects)
        return [(vx - own[0], vy - own[1]) for vx, vy in drifts]
    own = state.velocities.get((player.cls, player.id), STILL)
    seen = (state.velocities.get((o.cls, o.id), STILL) for o in state.objects)
    return [(tick * (vx - own[0]), tick * (vy - own[1])) for vx, vy in seen]


def _holds(predicate: Predicate, state: State, player: Obj) -> bool:
    return any(predicate.holds(player, o) for o in state.all(predicate.cls) if o is not player)


def _passes(test: Test | RangeTest, o: Obj) -> bool:
    try:
        value = o.get(test.attribute)
    except KeyError:
        return False
    if isinstance(test, Test):
        return value == test.value
    return isinstance(value, int) and test.low <= value <= test.high


def _is_confirmed(test: Test | RangeTest, state: State) -> bool:
    """Whether the state shows that the attribute exists. Raises InputError if it shows it not to.

    A domain need not list its `constants`, which are then known from the objects alone.
    """
    objects = state.all(test.cls)
    names = {"x", "y", *(name for o in objects for name, _ in o.attrs)}
    if objects and test.attribute not in names:
        raise unknown_name(f"attribute of {test.cls}", str(test.attribute), names)
    return bool(objects)
