"""The Mountain Climber (Diuk, 6.5.1)."""

import numpy as np
from numpy.typing import NDArray

from oomdp.core.domain import Attribute, Domain, RangeTest, Test
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, merged
from oomdp.worlds.world import World

SUMMIT = 20
ICE = 14  # The lowest altitude that has ice.
RESTED = 15  # Full stamina.
TIRED = 5  # The greatest stamina that counts as low.
_UP, _DOWN, _EAT, _TOGGLE = range(4)
_ALTITUDE, _STAMINA = Attribute("climber", "altitude"), Attribute("climber", "stamina")
DOMAIN = Domain(
    "climber",
    ("ice", "stamina", "climber"),
    ("ClimbUp", "ClimbDown", "EatPowerBar", "ToggleCrampons"),
    (
        Test("climber", "altitude", 0),
        RangeTest("climber", "stamina", 0, TIRED),
        RangeTest("climber", "altitude", ICE, SUMMIT),
        Test("climber", "crampons", True),
    ),
    (_ALTITUDE, _STAMINA, Attribute("climber", "crampons")),
    limits=((_ALTITUDE, (0, SUMMIT)), (_STAMINA, (0, RESTED))),
)


class MountainClimber(World):
    """A climb succeeds 8 times in 10, but only 4 with low stamina or on ice without crampons.

    A failed climb drops one step. An action costs 1, or 1.5 in crampons, and the one that reaches
    the summit costs nothing.
    """

    stochastic = True
    discount = 0.99
    max_steps = 500
    gives_reward = True
    # Crampons matter in one cell of four, and fewer samples do not pay for splitting the rest.
    samples_to_know = 100

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(DOMAIN, (SUMMIT + 1, 2), render_mode)

    def start(self) -> State:
        return _state(0, RESTED, False)

    def outcomes(self, state: State, action: int) -> Outcomes:
        altitude, crampons, stamina = (int(value) for _, value in state.objects[0].attrs)
        if action == _UP:
            hindered = stamina <= TIRED or (altitude >= ICE and not crampons)
            success = 0.4 if hindered else 0.8
            steps = {1: success, -1: 1 - success}
        elif action == _DOWN:
            steps = {-1: 0.8, 0: 0.2}
        else:
            steps = {0: 1.0}
        stamina = RESTED if action == _EAT else max(stamina - 1, 0)
        wearing = not crampons if action == _TOGGLE else bool(crampons)
        outcomes = []
        for step, probability in steps.items():
            after = _state(max(altitude + step, 0), stamina, wearing)
            reward, ended = self.judge(state, action, after)
            outcomes.append(Outcome(after, reward, ended, probability=probability))
        return merged(outcomes)

    def judge(self, state: State, action: int, after: State) -> tuple[float, bool]:
        if after.objects[0].get("altitude") == SUMMIT:
            return 0.0, True
        return (-1.5 if state.objects[0].get("crampons") else -1.0), False

    def picture(self, state: State) -> NDArray[np.uint8]:
        """The mountain on its side, with the ice at the right and a bar of stamina below."""
        altitude, _, stamina = (int(value) for _, value in state.objects[0].attrs)
        shown = [Obj("ice", 0, ICE, 0, SUMMIT + 1 - ICE), Obj("climber", 0, altitude, 0)]
        return super().picture(State.of([*shown, Obj("stamina", 0, 0, 1, max(stamina, 1))]))


def _state(altitude: int, stamina: int, crampons: bool) -> State:
    attrs = ("altitude", altitude), ("crampons", crampons), ("stamina", stamina)
    return State((Obj("climber", 0, 0, 0, 1, 1, attrs),))
