"""Reading what a user writes: the outputs of an abstraction, and goals."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from oomdp.abstraction.outputs import REWARD, Output, reads
from oomdp.core.domain import Attribute, Domain, Predicate, Relation
from oomdp.core.errors import InputError
from oomdp.core.relations import RELATIONS, relation
from oomdp.core.state import Obj, State, Value
from oomdp.core.terms import Terms

_SIGNS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_COMPARISON = re.compile(rf"([^<>=!]+)(?:({'|'.join(_SIGNS)})(.+))?")
# In a goal, this stands for every relation.
_TOUCH = "touch"
# The most characters in a goal or a list of outputs.
_MAX_LENGTH = 1_000
# The most terms that an error message lists one by one.
_MAX_LISTED = 24


class Clause(NamedTuple):
    """A test of a state, which is about objects of class `cls` and `reads` these attributes."""

    holds: Callable[[State], bool]
    cls: str
    reads: Sequence[Attribute]


class Wish(NamedTuple):
    """A goal as the user wrote it: clauses that must all hold."""

    clauses: Sequence[Clause]

    def holds(self, state: State) -> bool:
        return all(clause.holds(state) for clause in self.clauses)


class Vocabulary:
    """A domain's attributes and terms, with any further attributes of the objects in `states`.

    Case and spaces make no difference to a name.
    """

    def __init__(self, domain: Domain, states: Iterable[State]) -> None:
        self._domain, self._terms = domain, Terms(domain)
        self._values: dict[Attribute, set[Value]] = {}
        names: dict[str, set[str]] = {}
        for o in {o for state in states for o in state.objects}:
            own = {"x": o.x, "y": o.y, **dict(o.attrs)}
            names[o.cls] = names.get(o.cls, set(own)).intersection(own)
            for name, value in own.items():
                self._values.setdefault(Attribute(o.cls, name), set()).add(value)
        seen = (Attribute(cls, name) for cls, own in names.items() for name in own)
        self._attributes = {_normalise(str(a)): a for a in sorted({*domain.attributes, *seen})}

    def outputs(self, text: str) -> list[Output]:
        """The outputs that `text` lists."""
        known: dict[str, Output] = {_normalise(name): name for name in self._terms.names}
        known |= {**self._attributes, REWARD: REWARD}
        for part in (parts := _parts(text)):
            if _normalise(part) not in known:
                raise InputError(
                    f"there is no output {part!r}; give {REWARD}, an attribute "
                    f"({self._attribute_list()}) or a term ({self._term_list()})"
                )
        return list(dict.fromkeys(known[_normalise(part)] for part in parts))

    def goal(self, text: str) -> Wish:
        """Parse comparisons and relations that are joined by "and", each perhaps after "not"."""
        if re.search(r"(?i)\sor\s", text):
            raise InputError('a goal cannot have "or"; play each alternative as a goal of its own')
        return Wish([self._clause(part) for part in _parts(text)])

    def _clause(self, text: str) -> Clause:
        negated = re.match(r"not\s", text, re.IGNORECASE)
        plain = _normalise(text[4:] if negated else text)
        clause = self._relation(plain) or self._own_term(plain) or self._comparison(plain)
        if clause is None:
            others = ", ".join(c for c in self._domain.classes if c != self._domain.player)
            own = (each.name for each in self._domain.relations)
            raise InputError(
                f"the goal cannot have {text!r}; compare an attribute ({self._attribute_list()}) "
                f"with a value by one of {' '.join(_SIGNS)}, or give "
                f"RELATION({self._domain.player}, CLASS), where RELATION is one of "
                f"{', '.join((_TOUCH, *RELATIONS, *own))} and CLASS one of {others}"
            )
        holds = clause.holds
        return clause._replace(holds=lambda state: not holds(state)) if negated else clause

    def _relation(self, plain: str) -> Clause | None:
        domain = self._domain
        terms = (Relation(name, cls) for name in (_TOUCH, *RELATIONS) for cls in domain.classes)
        term = next(
            (t for t in terms if plain == _normalise(f"{t.name}({domain.player},{t.cls})")), None
        )
        if term is None:
            return None
        wanted = RELATIONS if term.name == _TOUCH else (term.name,)

        def holds(state: State) -> bool:
            pairs = ((a, b) for a in state.all(domain.player) for b in state.all(term.cls))
            return any(a is not b and relation(a, b, domain.reach) in wanted for a, b in pairs)

        return Clause(holds, term.cls, reads(term, domain))

    def _own_term(self, plain: str) -> Clause | None:
        """Any other relation or predicate among the domain's terms."""
        domain = self._domain
        for name, term in zip(self._terms.names, self._terms.all):
            is_pair = isinstance(term, Relation | Predicate) and term in domain.terms
            if is_pair and plain == _normalise(name):
                alone = Terms(replace(domain, terms=(term,), look_ahead=False))
                return Clause(partial(_any_holds, alone), term.cls, reads(term, domain))
        return None

    def _comparison(self, plain: str) -> Clause | None:
        match = _COMPARISON.fullmatch(plain)
        if match is None or match[1] not in self._attributes:
            return None
        attribute = self._attributes[match[1]]
        # An attribute's name alone means that it is true.
        sign, word = match[2] or "=", match[3] or "true"
        value = self._value(attribute, sign, word)

        def fits(o: Obj) -> bool:
            return _SIGNS[sign](o.get(attribute.name), value)

        return Clause(lambda s: any(map(fits, s.all(attribute.cls))), attribute.cls, [attribute])

    def _value(self, attribute: Attribute, sign: str, word: str) -> Value:
        """The value that `word` names. Raises InputError if it cannot be compared by `sign`."""
        seen = self._values.get(attribute, set())
        if all(type(value) is int for value in seen):
            if not re.fullmatch(r"[-+]?[0-9]+", word):
                raise InputError(f"compare {attribute} with a whole number, as in {attribute}>=10")
            return int(word)
        truths = (False, True) if any(isinstance(value, bool) for value in seen) else ()
        words = {_normalise(str(value)): value for value in (*seen, *truths)}
        if word not in words or "<" in sign or ">" in sign:
            raise InputError(f"compare {attribute} by = or != with: {', '.join(sorted(words))}")
        return words[word]

    def _attribute_list(self) -> str:
        return ", ".join(map(str, self._attributes.values()))

    def _term_list(self) -> str:
        """The terms, for an error message. In a long list, a pattern stands for many relations."""
        names, player = self._terms.names, self._domain.player
        pairs = {t for t in self._terms.all if isinstance(t, Relation)}
        classes = [c for c in self._domain.classes if c != player]
        kinds = dict.fromkeys(t[0] for t in self._terms.all if t in pairs)
        common = [kind for kind in kinds if all((kind, c) in pairs for c in classes)]
        if len(names) <= _MAX_LISTED or not common:
            return ", ".join(names)
        rest = [n for n, t in zip(names, self._terms.all) if t not in pairs or t[0] not in common]
        pattern = (
            f"RELATION({player}, CLASS), where RELATION is one of {', '.join(common)} "
            f"and CLASS one of {', '.join(classes)}"
        )
        return ", ".join([*rest, pattern])


def _any_holds(terms: Terms, state: State) -> bool:
    return bool(terms.pred(state, 0))


def _normalise(text: str) -> str:
    return "".join(text.lower().split())


def _parts(text: str) -> list[str]:
    """`text`, cut at each "and" and at each comma outside brackets."""
    if len(text) > _MAX_LENGTH:
        raise InputError(
            f"a goal or output has {len(text):,} characters; give at most {_MAX_LENGTH:,}"
        )
    return [part.strip() for part in re.split(r"(?i)\sand\s|,(?![^()]*\))", text)]
