"""What the value policy acts on: the network's values, plus the advantages that hold."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array
from oomdp.dynamics.rulebook import Advantage, Rulebook
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.values.advantages import AdvantageTable
from oomdp.values.function import ValueFunction

# With no network to say otherwise, a choice is held for this many steps.
_ADVANTAGES_HOLD = 3


class ActionValues:
    """The sum of a learned `function` and a `table` of advantages. Either may be None."""

    def __init__(
        self, domain: Domain, function: ValueFunction | None, advantages: Sequence[Advantage]
    ) -> None:
        self.domain, self.function = domain, function
        self.table = AdvantageTable(advantages, domain) if advantages else None
        self.hold = function.hold if function else _ADVANTAGES_HOLD

    @staticmethod
    def of(book: Rulebook, domain: Domain) -> "ActionValues":
        function = ValueFunction.of(book.network, domain) if book.network else None
        return ActionValues(domain, function, book.advantages)

    def values(self, scene: SteeredScene) -> Array:
        """By action, in usual rewards."""
        values = np.zeros(len(self.domain.actions))
        if self.function:
            values += self.function.values(self.domain, scene)
        if self.table:
            values += self.table.values(scene)
        return values
