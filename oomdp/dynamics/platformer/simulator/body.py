"""The simulator's state: the player's position and mode, and the effects that have added up."""

import numpy as np

from oomdp.core.jit import Record, inlined, record_type

# The modes. Their numbers are stored in facts, and the first three index the rulebook's `MODES`.
SUPPORTED = 0  # On a floor, or standing on an object.
CLIMBING = 1  # On a ladder or a rope.
CARRIED = 2  # Hanging from an object that moves.
FLYING = 3  # Following the path of a jump.
FALLING = 4  # Going straight down.
UNCONTROLLED = 5  # Dead, out of sight, or doing what no law accounts for.
ATTACHED_MODES = (SUPPORTED, CLIMBING, CARRIED)
HANGING_MODES = (CLIMBING, CARRIED)
AIRBORNE_MODES = (FLYING, FALLING)

NONE = -1  # This stands in for the index of a primitive, a class or an object.

# A move may end a pixel or two off its law, which is a slip. Each of these cases has its own
# distribution of slips. Their numbers are stored in facts, and index `Gravity.slips`.
AT_REST = 0
STEP_FROM_REST = 1
JUMP_FROM_REST = 2
STOPPING = 3
STEP_IN_MOTION = 4
JUMP_IN_MOTION = STEP_IN_MOTION + 1
LETTING_GO = JUMP_IN_MOTION + 1
SLIP_CASES = LETTING_GO + 1
GUESSED_FLIGHT = -1  # The flight was learned at another place, so it may be far off.
MAX_SLIP_PIXELS = 2

FAR_GUESS_RISK = 0.5  # This is the guessed chance of death where the laws cannot tell.

BODY = record_type(
    x=np.float64,
    y=np.float64,
    mode=np.int64,
    primitive=np.int64,
    phase=np.int64,
    takeoff_y=np.float64,
    holder=np.int64,
    last_dx=np.float64,
    intended_dx=np.float64,
    intended_dy=np.float64,
    slip_case=np.int64,
    slip_direction=np.int64,
    stray_catch=np.float64,
    known_risk=np.float64,
    guessed_risk=np.float64,
    loss=np.float64,
    gain=np.float64,
    place_gain=np.float64,
    collected=np.int64,
    rewarded=np.int64,
    discovered=np.int64,
    pursuer_shift=np.float64,
    exit_side=np.int32,
    exited=np.bool_,
    out_of_range=np.bool_,
    guessed=np.bool_,
)
"""The player in the simulator.

Attributes:
    x, y: The middle of the player's feet.
    mode: One of the modes above.
    primitive: The index of the motion primitive that is under way, or `NONE`.
    phase: The index of that primitive's next step.
    takeoff_y: The height at which the current jump or fall began.
    holder: The class that the player hangs from, or has let go of in this flight; or `NONE`.
    last_dx: The player's own last step along a floor, of which a share may carry over.
    intended_dx, intended_dy: The last tick's step, had nothing been in the way.
    slip_case: Which distribution of slips holds for the current move.
    slip_direction: 1 if a positive slip is to the right, and -1 if it is to the left.
    stray_catch: The chance that this flight has been caught by something not counted on.

The rest are effects, which add up until `clear_effects`:
    known_risk: The chance of death by rules that rest on samples.
    guessed_risk: The greatest chance of death by any guess.
    loss, gain: The points expected to be lost and won. Both are positive.
    place_gain: The part of the gain that an action has brought at a place, with no touch.
    collected: A bit for each of the world's objects that has paid, and so is gone.
    rewarded: A bit for each that has paid, whether it is gone or not.
    discovered: A bit for each object that has had its first square touch.
    pursuer_shift: How far the player has drawn the world's pursuer from its forecast path.
    exited, exit_side: Whether the player has left the screen, and by which side.
    out_of_range: Whether the player has gone further to one side than ever before.
    guessed: Whether any law or rule that has been used was a guess.
"""


def new_body(x: float, y: float, mode: int) -> Record:
    """Return a body with no move under way, which holds on to nothing."""
    body = np.zeros(1, BODY)[0]
    body["x"], body["y"], body["mode"] = x, y, mode
    body["primitive"] = body["holder"] = NONE
    return body


def position(body: Record) -> tuple[float, float]:
    """Return where the middle of the feet is."""
    return float(body["x"]), float(body["y"])


def is_caught(before: Record, after: Record) -> bool:
    """Say whether an object has taken the player out of the air between two bodies."""
    if after["mode"] not in HANGING_MODES or after["holder"] == NONE:
        return False
    return bool(before["mode"] not in ATTACHED_MODES or after["holder"] != before["holder"])


@inlined
def in_control(body: Record) -> bool:
    """Say whether the next action will start a new move."""
    return bool(body.primitive == NONE and body.mode in ATTACHED_MODES)


@inlined
def clear_stakes(body: Record) -> None:
    """Zero the effects that are counted afresh for each action of a plan."""
    body.known_risk = 0.0
    body.guessed_risk = 0.0
    body.loss = 0.0
    body.gain = 0.0
    body.place_gain = 0.0
    body.guessed = False


@inlined
def clear_effects(body: Record) -> None:
    """Zero all the effects, as at the start of a forecast."""
    clear_stakes(body)
    body.collected = 0
    body.rewarded = 0
    body.discovered = 0
    body.pursuer_shift = 0.0
    body.exit_side = 0
    body.exited = False
    body.out_of_range = False


@inlined
def add_risk(body: Record, chance: float, known: bool) -> None:
    """Add a chance of death. After a guessed flight, which may go anywhere, none is `known`."""
    if body.slip_case == GUESSED_FLIGHT:
        body.guessed_risk = max(body.guessed_risk, min(chance, FAR_GUESS_RISK))
    elif known:
        body.known_risk += (1 - body.known_risk) * chance
    else:
        body.guessed_risk = max(body.guessed_risk, chance)


@inlined
def slip_case_of(start_mode: int, flies: bool, last_dx: float, dx: float) -> int:
    """Return the slip case of a move whose first step is `dx`, after a step of `last_dx`."""
    if flies and start_mode != SUPPORTED:
        return LETTING_GO
    if flies:
        return JUMP_IN_MOTION if last_dx else JUMP_FROM_REST
    if dx:
        return STEP_IN_MOTION if last_dx else STEP_FROM_REST
    return STOPPING if last_dx else AT_REST


@inlined
def slip_direction_of(last_dx: float, dx: float) -> int:
    """Return the way in which slips are counted: that of the last step, or else of this one."""
    return 1 if (last_dx or dx) >= 0 else -1
