"""KWIK-Rmax (Diuk, Algorithm 1): one agent for every model and every planner."""

from collections.abc import Mapping
from random import Random

from oomdp import Model, State, Transition
from oomdp.core.drift import is_as_predicted
from oomdp_agents.planner import Planner, Step


class KwikRmax:
    """Plans with optimism about what its model does not know, and learns from what follows.

    In evaluation (`frozen=True`) it learns nothing. By default it then plans without optimism,
    which would keep taking it back to the same unknown action.

    Attributes:
        state: The current state, with the model's belief in it. It is None between episodes.
        steps: The rest of the current plan.
        intent: `state` and `steps` as they were at the last choice, for display.
        reason: That of the current plan.
        updates: How many transitions have changed the model.
        controller: Which of its controllers made the current plan, if it has several.
    """

    controller: str | None = None

    def __init__(
        self,
        model: Model,
        planner: Planner,
        rng: Random,
        *,
        frozen: bool = False,
        optimistic: bool | None = None,
    ) -> None:
        self.model = model
        self.steps: tuple[Step, ...] = ()
        self.intent: tuple[State | None, tuple[Step, ...]] = None, ()
        self.reason = ""
        self.updates = 0
        self._policy: Mapping[State, int] = {}
        self._planner, self._rng, self._frozen = planner, rng, frozen
        self._optimistic = not frozen if optimistic is None else optimistic
        self.state: State | None = None

    def choose(self, state: State) -> int:
        if self.state is None:
            self.state = self.model.believe(state, None)
        if not self.steps and self.state in self._policy:
            self.steps = (Step(self._policy[self.state]),)
        if not self.steps:
            plan = self._planner.plan(
                self.model, self.state, self._rng, optimistic=self._optimistic
            )
            self.steps, self._policy, self.reason = plan.steps, plan.policy, plan.reason
        self.intent = self.state, self.steps
        return self.steps[0].action

    def observe(self, transition: Transition) -> None:
        if self.state is not None:
            transition = transition._replace(state=self.state)
        if not self._frozen and transition.whole and self.learn(transition):
            self.updates += 1
            self.steps, self._policy = (), {}
        if transition.ended or transition.truncated:
            self.state, self.steps, self._policy = None, (), {}
            return
        self.state = self.model.believe(transition.next_state, transition)
        self.steps = self._remaining_steps()

    def learn(self, transition: Transition) -> bool:
        """Take in a whole transition of training. True if any prediction may have changed."""
        return self.model.learn(transition)

    def _remaining_steps(self) -> tuple[Step, ...]:
        """The steps after the first one that expected this state; none if the plan has failed."""
        # One action can run on past several steps of the plan.
        for index, step in enumerate(self.steps):
            if is_as_predicted(step.expected, self.state):
                return self.steps[index + 1 :]
        return ()
