"""Wrappers that check each return value of a user's model or planner before it is used."""

import json
import math
import reprlib
from random import Random
from typing import Any, cast

import numpy as np

from oomdp import Domain, Model, Outcome, State, Transition
from oomdp.core.blame import BreachError, blamed
from oomdp.core.guidance import Guidance
from oomdp.core.paths import Path
from oomdp.core.transition import Outcomes
from oomdp_agents import Plan, Step

_MODEL_METHODS = ("learn", "predict", "rules", "to_json", "restore")


class _Checked:
    """Wraps a user's object. Any error or malformed answer is a BreachError that has its `name`."""

    def __init__(self, name: str, wrapped: object, required: tuple[str, ...]) -> None:
        self._name = name
        self._wrapped = wrapped
        for method in required:
            if not callable(getattr(wrapped, method, None)):
                raise BreachError(
                    f"{name} has no method {method}(); it needs {', '.join(required)}"
                )

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        what = f"{self._name}: {method}() failed"
        return blamed(what, getattr(self._wrapped, method), *arguments, **options)

    def _require(self, holds: bool, method: str, answer: object, wanted: str) -> None:
        """Unless the check `holds`, raise an error that says what `method` should have returned."""
        if not holds:
            cause = f"{self._name}: {method}() returned {reprlib.repr(answer)}"
            raise BreachError(f"{cause}; it must return {wanted}")


class CheckedModel(_Checked, Model):
    """A user's model, checked.

    An optional method that it lacks gets `Model`'s default. Its other attributes are passed on.
    """

    def __init__(self, name: str, model: object, domain: Domain) -> None:
        super().__init__(name, model, _MODEL_METHODS)
        self.domain = domain

    def __getattr__(self, attribute: str) -> Any:
        # Through `__dict__`, because copying calls this before `__init__` has run.
        return getattr(self.__dict__.get("_wrapped"), attribute)

    @property
    def warning(self) -> str | None:
        return cast(str | None, getattr(self._wrapped, "warning", None))

    def learn(self, transition: Transition) -> bool:
        changed = self._call("learn", transition)
        wanted = "True if a prediction may have changed, and else False"
        self._require(isinstance(changed, bool | np.bool_), "learn", changed, wanted)
        return bool(changed)

    def predict(self, state: State, action: int) -> Outcomes | None:
        return self._outcomes("predict", state, action)

    def guess(self, state: State, action: int) -> Outcomes | None:
        return self._outcomes("guess", state, action)

    def trace(self, state: State, action: int) -> Path:
        path = self._call("trace", state, action)
        pairs = isinstance(path, tuple | list) and all(np.shape(point) == (2,) for point in path)
        self._require(pairs, "trace", path, "a tuple of (dx, dy)")
        return tuple(path)

    def believe(self, state: State, after: Transition | None) -> State:
        believed = self._call("believe", state, after)
        self._require(_is_state(believed), "believe", believed, "a hashable State")
        return cast(State, believed)

    def guidance(self) -> Guidance:
        offered = self._call("guidance")
        self._require(isinstance(offered, Guidance), "guidance", offered, "a Guidance")
        return cast(Guidance, offered)

    def rules(self) -> list[str]:
        lines = self._call("rules")
        text = isinstance(lines, list | tuple) and all(isinstance(line, str) for line in lines)
        self._require(text, "rules", lines, "a list of strings")
        return list(lines)

    def to_json(self) -> dict[str, Any]:
        saved = self._call("to_json")
        self._require(isinstance(saved, dict), "to_json", saved, "a dict")
        what = f"{self._name}: to_json() returned what JSON cannot hold"
        return dict(json.loads(blamed(what, json.dumps, saved, allow_nan=False)))

    def restore(self, saved: dict[str, Any]) -> None:
        self._call("restore", saved)

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        if not hasattr(self._wrapped, method):
            return getattr(Model, method)(self, *arguments)
        return super()._call(method, *arguments)

    def _outcomes(self, method: str, state: State, action: int) -> Outcomes | None:
        found = self._call(method, state, action)
        if found is None:
            return None
        well_formed = isinstance(found, tuple | list) and all(map(_is_outcome, found))
        self._require(well_formed, method, found, "None, or a tuple of Outcome(State, reward, ...)")
        total = sum(outcome.probability for outcome in found)
        wanted = f"outcomes whose probabilities sum to 1, and not to {total:g}"
        self._require(math.isclose(total, 1, abs_tol=1e-6), method, found, wanted)
        return tuple(found)


class CheckedPlanner(_Checked):
    """A user's planner, checked: a plan must have a step, and only actions of the domain."""

    def __init__(self, name: str, planner: object) -> None:
        super().__init__(name, planner, ("plan",))

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        plan = self._call("plan", model, state, rng, optimistic=optimistic)
        steps = plan.steps if isinstance(plan, Plan) else None
        well_formed = isinstance(steps, tuple | list) and all(isinstance(s, Step) for s in steps)
        self._require(
            well_formed and bool(steps), "plan", plan, "a Plan with a tuple of 1 or more Steps"
        )
        count = model.domain.action_count
        actions = [*(step.action for step in plan.steps), *plan.policy.values()]
        legal = all(isinstance(a, int | np.integer) and 0 <= a < count for a in actions)
        self._require(legal, "plan", plan, f"actions that are numbers from 0 to {count - 1}")
        return Plan(tuple(Step(int(a), expected) for a, expected in plan.steps), *plan[1:])


def _is_outcome(outcome: object) -> bool:
    if not isinstance(outcome, Outcome):
        return False
    numbers = outcome.reward, outcome.probability, outcome.duration
    finite = all(isinstance(n, int | float | np.number) and math.isfinite(n) for n in numbers)
    return finite and outcome.probability >= 0 and _is_state(outcome.state)


def _is_state(state: object) -> bool:
    try:
        hash(state)
    except TypeError:
        return False
    return isinstance(state, State)
