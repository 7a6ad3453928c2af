"""What an effect tree may ask of a recorded sample: a term, or how large an attribute is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oomdp.abstraction.exemplars import Exemplar
from oomdp.abstraction.outputs import reads, source
from oomdp.abstraction.tree import Answers
from oomdp.core.domain import Attribute, Domain, Test
from oomdp.core.roles import attribute_values
from oomdp.core.state import Value
from oomdp.core.terms import Terms


class Question(NamedTuple):
    """A test that a split can make: whether a term holds, or how large an attribute is.

    Attributes:
        name: The test as it is printed.
        source: The class or attribute that a term is about. It is empty if this is not a term.
        reads: The attributes on which the answer depends.
        value: For a test of an attribute, the least number or the one other value that passes.
    """

    name: str
    source: str
    reads: Sequence[Attribute]
    value: Value | None = None

    def accepts(self, found: Value | None) -> bool:
        """Whether an attribute whose value is `found` passes this test."""
        if isinstance(found, int) and type(self.value) is int:
            return found >= self.value
        return found == self.value


class Table(NamedTuple):
    """The questions and, for each action, its samples and their answers."""

    questions: Sequence[Question]
    samples: Sequence[Sequence[Exemplar]]
    answers: Sequence[Answers]

    @staticmethod
    def of(samples: Sequence[Sequence[Exemplar]], domain: Domain, terms: Terms) -> "Table":
        """A table with one question for each term."""
        questions = [
            Question(n, source(t), reads(t, domain)) for n, t in zip(terms.names, terms.all)
        ]
        size = len(questions) // 8 + 1  # The bytes in a term vector.
        answers = []
        for of_action in samples:
            packed = b"".join(
                terms.pred(s.state, s.action).to_bytes(size, "little") for s in of_action
            )
            rows = np.frombuffer(packed, np.uint8).reshape(-1, size)
            answers.append(np.unpackbits(rows, 1, len(questions), "little").astype(np.bool_))
        return Table(questions, samples, answers)

    def asking(self, attribute: Attribute, domain: Domain) -> "Table":
        """A copy that also asks about the values of `attribute`, unless terms test it already."""
        if any(isinstance(t, Test) and (t.cls, t.attribute) == attribute for t in domain.terms):
            return self
        alone = replace(domain, attributes=(attribute,))
        found = [
            [attribute_values(alone, s.state, s.action)[0] for s in of_action]
            for of_action in self.samples
        ]
        seen = {value for of_action in found for value in of_action if value is not None}
        new = []
        # The least value needs no question: it is what remains when all the others fail.
        for value in sorted(seen, key=lambda v: (isinstance(v, str), v))[1:]:
            sign = ">=" if type(value) is int else "="
            new.append(Question(f"{attribute} {sign} {value}", "", [attribute], value))
        rows = {value: [q.accepts(value) for q in new] for value in (*seen, None)}
        answers = [
            np.hstack(
                [x, np.array([rows[v] for v in of_action], np.bool_).reshape(len(x), len(new))]
            )
            for x, of_action in zip(self.answers, found)
        ]
        return Table([*self.questions, *new], self.samples, answers)
