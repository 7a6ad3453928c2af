"""The Boxes experiment: whether a model learned on short rows of boxes generalises to long ones."""

from collections.abc import Iterator
from functools import partial
from random import Random

from oomdp import Doormax, Model, State, Tick, Transition
from oomdp.worlds import Boxes
from oomdp.worlds.world import COMPASS
from oomdp_lab.experiments.deterministic import ends_within, shortest
from oomdp_lab.experiments.spec import Arm, Experiment, Trial

_TRAINING_STEPS = 10_000
_EPISODE_STEPS = 10
_SHORT_ROW = 3  # The most boxes in a row that training sees.
_LONGEST_ROW = 8  # The most that the test has.
_LAYOUTS_PER_LENGTH = 8
_WALK_STEPS = 5
_TEST_GRID_SIDE = 14
_STRAY_BOXES = 2
_PUZZLES = 5


def has_long_row(state: State) -> bool:
    """Whether any row or column has more adjacent boxes than training may see."""
    boxes = {(box.x, box.y) for box in state.all("box")}
    return any(
        all((x + n * dx, y + n * dy) in boxes for n in range(_SHORT_ROW + 1))
        for x, y in boxes
        for dx, dy in ((1, 0), (0, 1))
    )


def learned(world: Boxes, rng: Random) -> Doormax:
    """DOORmax, trained on random actions. An episode is cut off before it shows a long row."""
    model = Doormax(world.domain)
    steps = 0
    while steps < _TRAINING_STEPS:
        state, _ = world.reset(seed=rng.getrandbits(32))
        if has_long_row(state):
            continue
        for _ in range(_EPISODE_STEPS):
            action = rng.randrange(len(COMPASS))
            next_state, reward, ended, _, _ = world.step(action)
            if has_long_row(next_state):
                break
            model.learn(Transition(state, action, (Tick(next_state, reward),), ended))
            state = next_state
            steps += 1
            if ended:
                break
    return model


def walk_to_a_row(world: Boxes, length: int, rng: Random) -> Iterator[State]:
    """The states of a short walk, in which the player mostly pushes a row of `length` boxes.

    The row ends up to 2 cells from a wall, and has some stray boxes beside it.
    """
    push = rng.randrange(len(COMPASS))
    gap = rng.randrange(3)
    lane = rng.randrange(_TEST_GRID_SIDE)
    dx, dy = list(COMPASS.values())[push]
    # The line runs back from the wall: first the gap, then the boxes, then the player.
    from_wall = range(_TEST_GRID_SIDE)[:: -(dx + dy)]
    line = [(n, lane) if dx else (lane, n) for n in from_wall][: gap + length + 1]
    around = {(x + i, y + j) for x, y in line for i in (-1, 0, 1) for j in (-1, 0, 1)}
    beside = sorted(at for at in around - set(line) if min(at) >= 0 and max(at) < _TEST_GRID_SIDE)
    target, *strays = rng.sample(beside, 1 + _STRAY_BOXES)
    target = rng.choice([target, *line[:gap]])
    state = world.state(line[-1], [*line[gap:-1], *strays], target)
    for _ in range(_WALK_STEPS):
        yield state
        (outcome,) = world.outcomes(state, rng.choice([push, rng.randrange(len(COMPASS))]))
        if outcome.ended:
            return
        state = outcome.state


def solves(model: Model, world: Boxes, rng: Random) -> bool:
    """Whether the model's greedy policy solves a random puzzle in the fewest steps."""
    start, _ = world.reset(seed=rng.getrandbits(32))
    return ends_within(world, model, start, shortest(world, start), rng, optimistic=False)


def trial(depth: int, chains: bool, seed: int) -> Trial:
    """The percentage of test transitions that the model knows. `Boxes` takes the two options."""
    rng = Random(seed)
    make_world = partial(Boxes, depth=depth, chains=chains)
    model = learned(make_world((6, 6), 9), rng)
    test_world = make_world((_TEST_GRID_SIDE, _TEST_GRID_SIDE))
    lengths = [*range(1, _LONGEST_ROW + 1)] * _LAYOUTS_PER_LENGTH
    states = [state for length in lengths for state in walk_to_a_row(test_world, length, rng)]
    cases = [(state, action) for state in states for action in range(len(COMPASS))]
    answers = [(model.predict(*case), test_world.outcomes(*case)) for case in cases]
    known = [(predicted, truth) for predicted, truth in answers if predicted]
    wrong = sum(predicted != truth for predicted, truth in known)
    solved = sum(solves(model, make_world((5, 5)), rng) for _ in range(_PUZZLES))
    extras = {"wrong": wrong, "of": len(cases), "optimal %": 100 * solved / _PUZZLES}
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
