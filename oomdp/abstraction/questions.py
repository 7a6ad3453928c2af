"""What an effect tree may ask of a recorded sample: a term, or how large an attribute is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oomdp.abstraction.exemplars import Exemplar
from oomdp.abstraction.outputs import reads, source
from oomdp.abstraction.tree import Answers
from oomdp.core.domain import Attribute, Domain, Test
from oomdp.core.roles import values
from oomdp.core.state import Value
from oomdp.core.terms import Terms


class Question(NamedTuple):
    """A term or, given `value`, whether the attribute that it reads has reached that."""

    name: str
    source: str
    reads: Sequence[Attribute]
    value: Value | None = None

    def accepts(self, found: Value | None) -> bool:
        if isinstance(found, int) and type(self.value) is int:
            return found >= self.value
        return found == self.value


class Table(NamedTuple):
    """For each action, its samples and their answers."""

    questions: Sequence[Question]
    samples: Sequence[Sequence[Exemplar]]
    answers: Sequence[Answers]

    @staticmethod
    def of(samples: Sequence[Sequence[Exemplar]], domain: Domain, terms: Terms) -> "Table":
        """With a question for each term."""
        questions = [
            Question(n, source(t), reads(t, domain)) for n, t in zip(terms.names, terms.all)
        ]
        size, answers = len(questions) // 8 + 1, []
        for own in samples:
            packed = b"".join(terms.pred(*s[:2]).to_bytes(size, "little") for s in own)
            rows = np.frombuffer(packed, np.uint8).reshape(-1, size)
            answers.append(np.unpackbits(rows, 1, len(questions), "little").astype(np.bool_))
        return Table(questions, samples, answers)

    def asking(self, attribute: Attribute, domain: Domain) -> "Table":
        """With questions about the values of `attribute` too, unless terms test them already."""
        if any(isinstance(t, Test) and t[:2] == attribute for t in domain.terms):
            return self
        one = replace(domain, attributes=(attribute,))
        found = [[values(one, *s[:2])[0] for s in own] for own in self.samples]
        seen = {value for own in found for value in own if value is not None}
        new = [
            Question(f"{attribute} {'>=' if type(v) is int else '='} {v}", "", [attribute], v)
            for v in sorted(seen, key=lambda v: (isinstance(v, str), v))[1:]
        ]
        rows = {value: [q.accepts(value) for q in new] for value in (*seen, None)}
        answers = [
            np.hstack([x, np.array([rows[v] for v in own], np.bool_).reshape(len(x), len(new))])
            for x, own in zip(self.answers, found)
        ]
        return Table([*self.questions, *new], self.samples, answers)
