"""Boxes (Diuk, 4.3): a man pushes rows of any length, unless they are stuck against a wall."""

from collections.abc import Iterable

from oomdp.core.domain import Attribute, Chain, Domain, Relation, Term, Tied
from oomdp.core.errors import InputError
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, Vector
from oomdp.worlds.world import COMPASS, Walls, World, position

_TOUCHES = {side: f"touch_{side}" for side in "NSEW"}
_OTHERS = "wall", "box", "target"
_MAX_SIDE = 64
_MAX_DEPTH = 12
# A start is made by taking this many steps backwards from a solved position.
_BACKWARD_STEPS = 8


def vocabulary(depth: int = 2, chains: bool = True) -> Domain:
    """A domain with tied terms up to `depth`, and with the recursive terms if `chains`.

    Depth 1 is propositional.
    """
    if not 1 <= depth <= _MAX_DEPTH:
        raise InputError(f"depth is {depth}; give 1 to {_MAX_DEPTH}")
    terms: list[Term] = []
    roles: dict[str, Tied | Chain] = {}
    for side, touch in _TOUCHES.items():
        box = Relation(touch, "box")
        terms += [Relation(touch, "wall"), box]
        terms += [Tied((*[box] * n, Relation(touch, c))) for n in range(1, depth) for c in _OTHERS]
        if chains:
            terms += [Chain(touch, "box", end) for end in ("wall", "target")]
            roles[f"row_{side}"] = Chain(touch, "box")
        else:
            roles |= {f"box_{side}{n}": Tied((box,) * n) for n in range(1, depth)}
    changing = [Attribute(who, axis) for who in ("man", *(roles or ["box"])) for axis in "xy"]
    classes = "wall", "target", "box", "man"
    return Domain(
        "man", classes, tuple(COMPASS), tuple(terms), tuple(changing), roles=tuple(roles.items())
    )


class Boxes(World):
    """Push any box onto the target, which ends the episode. Each other step costs 1.

    Every start can be solved, but a careless push may make it unsolvable.
    """

    max_steps = 30
    max_states = 4_096

    def __init__(
        self,
        size: Vector = (4, 4),
        boxes: int = 3,
        depth: int = 2,
        chains: bool = True,
        render_mode: str | None = None,
    ) -> None:
        if not all(3 <= side <= _MAX_SIDE for side in size):
            raise InputError(f"size is {size}; give sides of 3 to {_MAX_SIDE}")
        if not 1 <= boxes <= (most := size[0] * size[1] // 2):
            raise InputError(f"{boxes} boxes do not fit; give 1 to {most}")
        super().__init__(vocabulary(depth, chains), size, render_mode)
        self._boxes, self._walls = boxes, Walls(size, ())

    def state(self, man: Vector, boxes: Iterable[Vector], target: Vector) -> State:
        things = [Obj("box", i, *at) for i, at in enumerate(boxes)]
        things += Obj("man", 0, *man), Obj("target", 0, *target)
        return State.of([*things, *self._walls.objects])

    def start(self) -> State:
        """A solvable start: one push from the goal, then steps backwards that may pull boxes."""
        rng, steps = self.np_random, list(COMPASS.values())
        cells = [(x, y) for x in range(self.size[0]) for y in range(self.size[1])]
        while True:
            (x, y), (dx, dy) = cells[rng.integers(len(cells))], steps[rng.integers(4)]
            target, first, man = ((x - n * dx, y - n * dy) for n in range(3))
            if man in cells:
                break
        free = [cell for cell in cells if cell not in (target, first, man)]
        boxes = [first, *(free[i] for i in rng.permutation(len(free))[: self._boxes - 1])]
        for dx, dy in (steps[i] for i in rng.integers(4, size=_BACKWARD_STEPS)):
            back, ahead = (man[0] - dx, man[1] - dy), (man[0] + dx, man[1] + dy)
            if back in cells and back not in boxes:
                if ahead in boxes and man != target and rng.random() < 0.5:
                    boxes[boxes.index(ahead)] = man
                man = back
        return self.state(man, boxes, target)

    def outcomes(self, state: State, action: int) -> Outcomes:
        (man,), (target,) = state.all("man"), state.all("target")
        step = COMPASS[self.domain.actions[action]]
        boxes = {position(box): box for box in state.all("box")}
        moves: dict[Obj, Obj] = {}
        pushed = man
        # Follow the row from the player until it ends at a free cell, or a wall stops all of it.
        while (moved := self._walls.move(pushed, step)) is not pushed:
            moves[pushed] = moved
            if position(moved) not in boxes:
                ended = pushed is not man and position(moved) == position(target)
                return (Outcome(state.swap(moves), 0.0 if ended else -1.0, ended),)
            pushed = boxes[position(moved)]
        return (Outcome(state, -1.0),)
