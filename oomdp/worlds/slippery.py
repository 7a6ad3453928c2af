"""Where a move may slip sideways: Stochastic Taxi and the Maze (Diuk, 6.5.2, 6.2.2)."""

from itertools import permutations

from oomdp.core.domain import Attribute, Domain, Relation
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, Vector, merged
from oomdp.worlds.taxi import PICKUP, SMALL, Taxi
from oomdp.worlds.world import COMPASS, Walls, World, position

_STEPS = list(COMPASS.values())


def slips(action: int) -> dict[Vector, float]:
    """The steps that a move may turn into, and their probabilities."""
    dx, dy = _STEPS[action]
    return {(dx, dy): 0.8, (dy, -dx): 0.1, (-dy, dx): 0.1}


class StochasticTaxi(Taxi):
    """Taxi with moves that may slip sideways. The passenger never starts at the destination."""

    stochastic = True
    discount = 0.99
    max_steps = 2000

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(SMALL, render_mode)
        self.factors = None
        trips = permutations(range(len(self.stops)), 2)
        self.starts = [
            self.state(x, y, *trip) for trip in trips for x in range(5) for y in range(5)
        ]

    def start(self) -> State:
        return self.starts[self.np_random.integers(len(self.starts))]

    def outcomes(self, state: State, action: int) -> Outcomes:
        if action >= PICKUP:
            return super().outcomes(state, action)
        moves = [
            (Taxi.outcomes(self, state, _STEPS.index(s))[0], p) for s, p in slips(action).items()
        ]
        return merged(outcome._replace(probability=p) for outcome, p in moves)


class Maze(World):
    """Walk from the bottom left to the top right. A step costs 0.01, and arriving pays 1.

    The dissertation's layout is lost with its figure, so this is a stand-in.
    """

    stochastic = True
    discount = 0.99
    max_steps = 500
    r_max = 1.0
    gives_reward = True

    def __init__(self, render_mode: str | None = None) -> None:
        terms = tuple(Relation(f"touch_{side}", "wall") for side in "NSEW")
        changing = (Attribute("walker", "x"), Attribute("walker", "y"))
        domain = Domain("walker", ("wall", "goal", "walker"), tuple(COMPASS), terms, changing)
        super().__init__(domain, (5, 5), render_mode)
        self.walls = Walls(self.size, ((1, 1, 4), (2, 0, 2), (3, 2, 4), (4, 0, 1)))

    def start(self) -> State:
        return State.of([Obj("goal", 0, 4, 0), Obj("walker", 0, 0, 4), *self.walls.objects])

    def outcomes(self, state: State, action: int) -> Outcomes:
        (walker,) = state.all("walker")
        moves = [
            (state.swap({walker: self.walls.move(walker, s)}), p) for s, p in slips(action).items()
        ]
        return merged(Outcome(after, *self.judge(state, action, after), 1, p) for after, p in moves)

    def judge(self, state: State, action: int, after: State) -> tuple[float, bool]:
        (walker,), (goal,) = after.all("walker"), after.all("goal")
        arrived = position(walker) == position(goal)
        return (1.0 if arrived else -0.01), arrived
