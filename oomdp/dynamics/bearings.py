"""What release 0.1's model of a game with rooms told `Direction`, from today's rulebook."""

from oomdp.core.domain import Domain
from oomdp.core.state import State
from oomdp.core.transition import Vector
from oomdp.dynamics.modes.cycles import form_of
from oomdp.dynamics.rulebook import Rulebook


class Bearings:
    """A pace and an `Outlook`, for a forward search that a user gives a direction."""

    domain: Domain
    rulebook: Rulebook

    def pace(self, heading: Vector) -> float:
        """The best speed on a floor in this direction, in pixels a tick; at least 1."""
        usual = (p.steps for p in self.rulebook.primitives if p.steps and not p.where)
        speeds = (sum(x * heading[0] + y * heading[1] for x, y in s) / len(s) for s in usual)
        return max([1.0, *speeds])

    def bearing(self, state: State, preferred: Vector | None) -> Vector | None:
        return preferred

    def prizes(self, state: State, optimistic: bool) -> dict[Vector, float]:
        """What a touch of each object on the screen is known to pay, by its place."""
        paying = {(r.of, r.form): r.reward for r in self.rulebook.rules if r.on == "touch"}
        worths = {(o.x, o.y): paying.get((o.cls, form_of(o.attrs)), 0) for o in state.objects}
        return {at: worth for at, worth in worths.items() if worth > 0}

    def promise(self, state: State, prizes: dict[Vector, float]) -> float:
        """What of `prizes` is still to be had."""
        return sum(prizes.get(at, 0) for at in self.prizes(state, False))

    def impatience(self, state: State) -> float:
        """Waiting costs no more than its ticks."""
        return 0.0
