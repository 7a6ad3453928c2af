"""Boxes: what is learned on short rows, tried on long ones."""

from collections.abc import Iterator
from functools import partial
from random import Random

from oomdp import Doormax, Model, State, Tick, Transition
from oomdp.worlds import Boxes
from oomdp.worlds.world import COMPASS
from oomdp_lab.experiments.deterministic import ends_within, shortest
from oomdp_lab.experiments.spec import Arm, Experiment, Trial

_STEPS, _EPISODE_STEPS, _SHORT_ROW = 10_000, 10, 3
_LONGEST_ROW, _LAYOUTS_A_LENGTH, _WALK_STEPS, _SIDE, _STRAYS, _PUZZLES = 8, 8, 5, 14, 2, 5


def has_long_row(state: State) -> bool:
    boxes, row = {o[2:4] for o in state.all("box")}, range(_SHORT_ROW + 1)
    return any(
        all((x + n * dx, y + n * dy) in boxes for n in row)
        for x, y in boxes
        for dx, dy in ((1, 0), (0, 1))
    )


def learned(world: Boxes, rng: Random) -> Doormax:
    """From random actions. An episode ends before any row is longer than a short one."""
    model, steps = Doormax(world.domain), 0
    while steps < _STEPS:
        state, _ = world.reset(seed=rng.getrandbits(32))
        for _ in range(0 if has_long_row(state) else _EPISODE_STEPS):
            after, reward, ended, _, _ = world.step(action := rng.randrange(len(COMPASS)))
            if has_long_row(after):
                break
            model.learn(Transition(state, action, (Tick(after, reward),), ended))
            state, steps = after, steps + 1
            if ended:
                break
    return model


def walk_to_a_row(world: Boxes, length: int, rng: Random) -> Iterator[State]:
    """The man starts at a row that ends up to 2 cells from a wall, and mostly pushes it."""
    push, gap, lane = rng.randrange(len(COMPASS)), rng.randrange(3), rng.randrange(_SIDE)
    dx, dy = list(COMPASS.values())[push]
    along = range(_SIDE)[:: -(dx + dy)]
    line = [(n, lane) if dx else (lane, n) for n in along][: gap + length + 1]
    around = {(x + i, y + j) for x, y in line for i in (-1, 0, 1) for j in (-1, 0, 1)}
    near = sorted(at for at in around - set(line) if min(at) >= 0 and max(at) < _SIDE)
    target, *strays = rng.sample(near, 1 + _STRAYS)
    target = rng.choice([target, *line[:gap]])
    state = world.state(line[-1], [*line[gap:-1], *strays], target)
    for _ in range(_WALK_STEPS):
        yield state
        (outcome,) = world.outcomes(state, rng.choice([push, rng.randrange(len(COMPASS))]))
        if outcome.ended:
            return
        state = outcome.state


def solves(model: Model, world: Boxes, rng: Random) -> bool:
    start, _ = world.reset(seed=rng.getrandbits(32))
    return ends_within(world, model, start, shortest(world, start), rng, optimistic=False)


def trial(depth: int, chains: bool, seed: int) -> Trial:
    rng, make = Random(seed), partial(Boxes, depth=depth, chains=chains)
    model, large = learned(make((6, 6), 9), rng), make((_SIDE, _SIDE))
    lengths = [*range(1, _LONGEST_ROW + 1)] * _LAYOUTS_A_LENGTH
    states = [state for length in lengths for state in walk_to_a_row(large, length, rng)]
    cases = [(state, action) for state in states for action in range(len(COMPASS))]
    answers = [(model.predict(*case), large.outcomes(*case)) for case in cases]
    known = [found == truth for found, truth in answers if found]
    solved = sum(solves(model, make((5, 5)), rng) for _ in range(_PUZZLES))
    extras = {"wrong": known.count(False), "of": len(cases), "optimal %": 100 * solved / _PUZZLES}
    return Trial(100 * len(known) / len(cases), extras)


EXPERIMENTS = (
    Experiment(
        "boxes",
        f"% of transitions known with rows of up to {_LONGEST_ROW}, after rows of {_SHORT_ROW}",
        {
            "chains": Arm(partial(trial, 2, True), 20),
            "depth-4": Arm(partial(trial, 4, False), 20),
            "doormax": Arm(partial(trial, 1, False), 20),
        },
        "All are DOORmax: with chains and ties of depth 2, with ties of depth 4, and with neither. "
        "wrong counts predictions, and optimal is of 5x5 puzzles solved in the fewest steps.",
    ),
)
