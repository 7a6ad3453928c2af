"""Blocks World (Wolfe and Barto)."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from oomdp.abstraction.features import Features
from oomdp.core.domain import Attribute, Domain, RangeTest, Relation
from oomdp.core.state import Obj, State, Value
from oomdp.core.transition import Outcomes
from oomdp.worlds.goal_world import GoalWorld, Setting
from oomdp.worlds.world import cell

PILES = 4
BLOCKS = 3
_FAILURE_PROBABILITY = 0.2
COLOURS = {
    "red": (215, 70, 60),
    "green": (70, 170, 90),
    "blue": (60, 120, 220),
    "yellow": (240, 190, 30),
}
_MOVES = tuple(product(range(PILES), repeat=2))
_PLACE = Attribute("focus", "x"), Attribute("focus", "y")
DOMAIN = Domain(
    "focus",
    ("block", "focus"),
    tuple(f"Move{source}To{target}" for source, target in _MOVES),
    (Relation("touch_N", "block"), *(RangeTest("focus", "x", x, x) for x in range(PILES))),
    _PLACE,
)


class BlocksWorld(GoalWorld):
    """A `focus` block and two others. x is the pile, and y is 2 on the table and 0 at the top.

    An action moves the top of one pile to another, and fails one time in five.
    """

    r_max = 100.0
    stage = 3_000
    output = _PLACE
    goals = tuple(product(range(PILES), range(BLOCKS)))

    def __init__(self, goal: Setting = (0, 1), render_mode: str | None = None) -> None:
        super().__init__(DOMAIN, (PILES, BLOCKS), render_mode)
        values: dict[str, Sequence[Value]] = {"x": range(PILES), "y": range(BLOCKS)}
        values["colour"] = tuple(COLOURS)
        self.features = Features(
            {Attribute(cls, name): values[name] for cls in ("focus", "block") for name in values},
            {
                f"{end} pile {pile}": {a for a, move in enumerate(_MOVES) if move[i] == pile}
                for i, end in enumerate(("from", "to"))
                for pile in range(PILES)
            },
            linked=["block"],
        )
        self.aim(goal)

    @property
    def states(self) -> list[State]:
        """Every arrangement, in every colouring."""
        orders, piles = permutations(range(BLOCKS)), product(range(PILES), repeat=BLOCKS)
        layouts = product(orders, piles, product(COLOURS, repeat=BLOCKS))
        return list(dict.fromkeys(_stacked(*layout) for layout in layouts))

    def start(self) -> State:
        order, names = self.np_random.permutation(BLOCKS).tolist(), list(COLOURS)
        piles = self.np_random.integers(PILES, size=BLOCKS).tolist()
        colours = self.np_random.integers(len(names), size=BLOCKS).tolist()
        return _stacked(order, piles, [names[colour] for colour in colours])

    def outcomes(self, state: State, action: int) -> Outcomes:
        source, target = _MOVES[action]
        top = min((o for o in state.objects if o.x == source), key=lambda o: o.y, default=None)
        if top is None or source == target:
            return self._as_outcomes(state, action, [(state, 1.0)])
        y = BLOCKS - 1 - sum(o.x == target for o in state.objects)
        moved = state.swap({top: top._replace(x=target, y=y)})
        next_states = [(moved, 1 - _FAILURE_PROBABILITY), (state, _FAILURE_PROBABILITY)]
        return self._as_outcomes(state, action, next_states)

    def picture(self, state: State) -> NDArray[np.uint8]:
        """The blocks in their colours, with a dot on the focus and a grey cell at the goal."""
        image = super().picture(State(()))
        image[cell(Obj("goal", 0, int(self.goal[0]), int(self.goal[1])), 1)] = 200
        for o in state.objects:
            image[cell(o, 5)] = COLOURS[str(o.get("colour"))]
        image[cell(state.objects[-1], 18)] = 40
        return image


def _stacked(order: Sequence[int], piles: Sequence[int], colours: Sequence[str]) -> State:
    """The blocks put down in this order. Block 0 is the focus."""
    placed: list[Obj] = []
    for i in order:
        y = BLOCKS - 1 - sum(o.x == piles[i] for o in placed)
        cls = "focus" if i == 0 else "block"
        placed.append(Obj(cls, i, piles[i], y, attrs=(("colour", colours[i]),)))
    return State.of(placed)
