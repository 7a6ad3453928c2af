"""A world with an output, and a task for each value of it (Wolfe and Barto)."""

from collections.abc import Iterable, Sequence

from oomdp.abstraction.features import Features
from oomdp.core.domain import Attribute
from oomdp.core.errors import InputError
from oomdp.core.state import State, Value
from oomdp.core.transition import Outcome, Outcomes
from oomdp.worlds.world import World

Setting = tuple[Value, ...]
"""A value for each attribute of the output."""


class GoalWorld(World):
    """A step that ends with the output at `goal` pays `r_max` and ends the episode. Others cost 1.

    An episode may start anywhere, even at the goal.

    Attributes:
        output: The attributes of the player that make up the paper's output, y.
        goals: Every value of the output. Each is one task.
        goal: The value that the current task asks for.
        features: The features on which a tree may split.
        stage: The number of steps from one growth of a tree to the next.
    """

    stochastic = True
    gives_reward = True
    output: tuple[Attribute, ...]
    goals: Sequence[Setting]
    goal: Setting
    features: Features
    stage: int

    def aim(self, goal: Sequence[Value]) -> None:
        """Set the task."""
        if tuple(goal) not in self.goals:
            raise InputError(f"the goal is {goal}; give one of {', '.join(map(str, self.goals))}")
        self.goal = tuple(goal)

    def y(self, state: State) -> Setting:
        """The output in `state`. It describes the player, whose class must sort last."""
        player = state.objects[-1]
        return tuple([player.get(name) for _, name in self.output])

    def judge(self, state: State, action: int, after: State) -> tuple[float, bool]:
        return (self.r_max, True) if self.y(after) == self.goal else (-1.0, False)

    def _as_outcomes(
        self, state: State, action: int, next_states: Iterable[tuple[State, float]]
    ) -> Outcomes:
        return tuple(Outcome(s, *self.judge(state, action, s), 1, p) for s, p in next_states)
