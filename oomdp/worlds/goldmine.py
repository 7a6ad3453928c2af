"""Goldmine (Diuk, 4.4.3): several objects of a class, and actions that name one of them."""

from oomdp.core.domain import Attribute, Domain, Relation, Test
from oomdp.core.errors import InputError
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes
from oomdp.worlds.taxi import SMALL
from oomdp.worlds.world import COMPASS, Walls, World, position

ACTIONS = (*COMPASS, "GetGold")
# The x and y of the mine, and of gold that has been taken.
_OFF_GRID = -9


class Goldmine(World):
    """One miner acts at each step, which costs 1. A piece of gold pays 5, and goes off the grid.

    The `mine` counts the gold that is `left`, so that the episode's end has a term to depend on.
    """

    r_max = 4.0

    def __init__(self, miners: int = 2, gold: int = 3, render_mode: str | None = None) -> None:
        cells = SMALL.side**2
        if not (1 <= miners <= cells and 1 <= gold <= cells):
            raise InputError(
                f"{miners} miners and {gold} gold do not fit; give 1 to {cells} of each"
            )
        walls = (Relation(f"touch_{side}", "wall") for side in "NSEW")
        changing = [Attribute(cls, axis) for cls in ("miner", "gold") for axis in "xy"]
        domain = Domain(
            "miner",
            ("wall", "mine", "miner", "gold"),
            ACTIONS,
            (*walls, Relation("on", "gold"), Test("mine", "left", 1)),
            (*changing, Attribute("mine", "left")),
            subjects=miners,
        )
        super().__init__(domain, (SMALL.side, SMALL.side), render_mode)
        self._gold, self._walls = gold, Walls(self.size, SMALL.walls)

    def start(self) -> State:
        objects = [
            *self._walls.objects,
            Obj("mine", 0, _OFF_GRID, _OFF_GRID, 1, 1, (("left", self._gold),)),
        ]
        for cls, count in (("miner", self.domain.subjects), ("gold", self._gold)):
            cells = self.np_random.permutation(SMALL.side**2)[:count].tolist()
            objects += [Obj(cls, i, *divmod(cell, SMALL.side)) for i, cell in enumerate(cells)]
        return State.of(objects)

    def outcomes(self, state: State, action: int) -> Outcomes:
        miner, verb = self.domain.subject(state, action), ACTIONS[self.domain.verb(action)]
        assert miner is not None
        if verb in COMPASS:
            return (Outcome(state.swap({miner: self._walls.move(miner, COMPASS[verb])}), -1.0),)
        gold = next((g for g in state.all("gold") if position(g) == position(miner)), None)
        if gold is None:
            return (Outcome(state, -1.0),)
        (mine,) = state.all("mine")
        left = int(mine.get("left")) - 1
        after = state.swap(
            {gold: gold._replace(x=_OFF_GRID, y=_OFF_GRID), mine: mine.set("left", left)}
        )
        return (Outcome(after, 4.0, ended=left == 0),)
