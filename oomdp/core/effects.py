"""The two types of effect that an action can have on an attribute."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Add:
    """The effect that adds `amount` to a number."""

    amount: int

    def apply(self, value: Any) -> Any:
        return value + self.amount

    def describe(self, attribute: object) -> str:
        operator = "-=" if self.amount < 0 else "+="
        return f"{attribute} {operator} {abs(self.amount)}"


@dataclass(frozen=True, slots=True)
class SetTo:
    """The effect that gives an attribute this `value`, whatever it had before."""

    value: Any

    def apply(self, value: Any) -> Any:
        return self.value

    def describe(self, attribute: object) -> str:
        return f"{attribute} = {self.value}"


Effect = Add | SetTo


def effects(before: Any, after: Any) -> tuple[Effect, ...]:
    """The effect of each type that explains a change, add first: the dissertation's eff_att."""
    if type(before) is int and type(after) is int:
        return Add(after - before), SetTo(after)
    return (SetTo(after),)
