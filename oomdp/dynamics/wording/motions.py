"""A class's law of motion in words."""

from collections.abc import Iterator

from oomdp.dynamics.paths import SPREAD_TICKS
from oomdp.dynamics.rulebook import Motion
from oomdp.dynamics.screen import AXES
from oomdp.dynamics.wording.phrases import boundary, displacement, line, listed


def motion_line(motion: Motion, player: str) -> str:
    return line(motion.cls, _claims(motion, player), motion.count)


def _claims(motion: Motion, player: str) -> Iterator[str]:
    if any(motion.pace):
        across, down = motion.pace
        yield f"follows the maze's corridors at {across:g} px a tick across and {down:g} up or down"
        yield "never turns back"
        return
    across_law, down_law = (_law(motion, axis, player) for axis in range(len(AXES)))
    if across_law == down_law:
        yield across_law
    else:
        yield f"{across_law} horizontally"
        yield f"{down_law} vertically"
    if any(motion.launch):
        yield f"usually goes {displacement(*motion.launch)} each tick"
    if motion.bounces:
        yield f"bounces at {listed([boundary(side, at) for side, at in motion.bounces.items()])}"
    if error := max(motion.spread):
        yield f"is usually within {error:g} px of this forecast {SPREAD_TICKS} ticks later"


def _law(motion: Motion, axis: int, player: str) -> str:
    if AXES[axis] in motion.pursues:
        return f"chases {player} at {motion.speed:g} px a tick"
    if motion.keep[axis] == 1:
        return "keeps its velocity"
    if motion.keep[axis]:
        return f"keeps {motion.keep[axis]:.0%} of a change in velocity each tick"
    return "has no inertia"
