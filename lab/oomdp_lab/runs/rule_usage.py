"""What chooses a run's actions, and which of its printed rules take part in that."""

from typing import Literal, NamedTuple

import msgspec

from oomdp_lab.runs.run import Run

Controller = Literal["rules", "advantages", "planner", "values"]
UNUSED_HEADING = "Learned, but not used to choose actions"


class RuleUsage(NamedTuple):
    """`plays_by` names what chooses the actions, and `summary` says so in a sentence.

    `used` and `unused` divide the model's printed rules by whether play depends on them.
    """

    plays_by: Controller
    summary: str
    used: list[str]
    unused: list[str]


def rule_usage(run: Run) -> RuleUsage:
    """Describe how `play` chooses the actions of `run`."""
    if not run.has_model:
        summary = "This run plays by learned values, and has no model to plan in."
        return RuleUsage("values", summary, run.checked.rules(), [])
    laws, advantages, moves = _printed_parts(run)
    if planner := run.settings.planner:
        summary = f"This run plays by your planner, {planner}, which is given the learned model."
        return RuleUsage("planner", summary, laws, advantages)
    if advantages:
        summary = (
            "This run plays by advantages: it favours the action whose advantages have the "
            "highest sum, and makes no plan. Of its laws it uses only the player's moves, to "
            "track the player while out of sight."
        )
        unused = [line for line in laws if line not in moves]
        return RuleUsage("advantages", summary, advantages + moves, unused)
    return RuleUsage("rules", "This run plays by planning with its learned rules.", laws, [])


def _printed_parts(run: Run) -> tuple[list[str], list[str], list[str]]:
    """Return the lines of all the laws, of the advantages, and of the laws of the moves."""
    model = run.simulated
    if model is None or not model.rulebook.advantages:
        return run.checked.rules(), [], []
    from oomdp.dynamics.describe import describe, sentence  # numba is slow to import

    book, player = model.rulebook, model.domain.player
    return (
        describe(msgspec.structs.replace(book, advantages=()), player),
        [sentence(advantage, player) for advantage in book.advantages],
        [sentence(move, player) for move in book.moves],
    )
