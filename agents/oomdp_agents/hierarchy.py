"""Taxi's task hierarchy (Diuk, figure 3.4), and DSHP, its model-based learner.

Root -> Get -> Navigate(stop), Pickup
     -> Put -> Navigate(stop), Dropoff
"""

from oomdp import Domain, State
from oomdp.core.transition import Outcome, Outcomes, Vector
from oomdp.learners.factors import Factors, Variables
from oomdp.learners.tabular import Factored
from oomdp.worlds.taxi import DROPOFF, PICKUP

MOVES = tuple(range(PICKUP))
# The indices of Taxi's state variables.
X, Y, PASSENGER, DESTINATION = range(4)


class Dshp(Factored):
    """R-max in each subtask, over only the variables that matter to it.

    Navigate sees x and y. Get tries Pickup, and Put tries Dropoff, only where a Navigate ends. No
    subtask sees a variable change that is not its own. The dissertation gives only an outline;
    here one value iteration over these models stands for planning level by level.
    """

    def __init__(self, domain: Domain, factors: Factors, stops: list[Vector]) -> None:
        super().__init__(domain, factors)
        self._stops = stops

    def predict(self, state: State, action: int) -> Outcomes | None:
        self.domain.check(action)
        x, y, passenger, _ = self._factors.encode(state)
        subtask = DROPOFF if passenger == len(self._stops) else PICKUP
        if action in MOVES or (action == subtask and (x, y) in self._stops):
            return super().predict(state, action)
        # The hierarchy does not offer the action here, so give it the worst possible value.
        return (Outcome(state, ended=True, died=True),)

    def next_values(self, before: Variables, action: int) -> Variables | None:
        variable = self._changed_variable(action)
        value = self._table.get(self._rows(before, action)[variable])
        return None if value is None else (*before[:variable], value, *before[variable + 1 :])

    def _changed_variable(self, action: int) -> int:
        """The one variable that `action` may change."""
        if action not in MOVES:
            return PASSENGER
        return Y if self.domain.actions[action] in ("North", "South") else X
