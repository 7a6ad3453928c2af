"""What chooses a run's actions, and which of its printed rules take part in that."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from oomdp_lab.runs.run import Run

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics
    from oomdp.dynamics.rulebook import Rulebook
    from oomdp.dynamics.rulebook.common import BookEntry

Controller = Literal["rules", "network", "advantages", "planner", "values"]
UNUSED_HEADING = "Learned, but not used to choose actions"
NETWORK_HEADING = "The terms that sway the network most"
_NETWORK_LEGEND = (
    "The network's lines are a summary: each is a term's mean effect in the stored play, "
    "where 1 is the game's usual reward. The command `why` gives the terms behind one decision."
)
_BY_VALUES = {
    "network": "This run plays by a value network: it favours the action that a small network "
    "values most, given the terms that hold, and makes no plan.",
    "advantages": "This run plays by advantages: it favours the action whose advantages have the "
    "highest sum, and makes no plan.",
}
_TRACKING = "Its laws serve only to track the player and its shots."


Sections = list[tuple[str, list[str]]]
"""Lines under headings. A model that has no headings has one section, whose heading is empty."""


class RuleUsage(NamedTuple):
    """`plays_by` names what chooses the actions, and `summary` says so in a sentence.

    `used` and `unused` divide the model's printed rules by whether play depends on them.
    `legend` says how to read them.
    """

    plays_by: Controller
    summary: str
    used: Sections
    unused: Sections
    legend: tuple[str, ...] = ()

    def as_text(self) -> str:
        """Return the text of `oomdp rules`."""
        lines = [self.summary]
        if not self.used:
            return "\n".join([*lines, "", "Nothing has been learned yet."])
        lines += self.legend
        for prefix, sections in (("", self.used), (f"{UNUSED_HEADING}: ", self.unused)):
            for heading, rules in sections:
                if heading:
                    lines += ["", prefix + heading, *(f"  {rule}" for rule in rules)]
                else:
                    lines += ["", *rules]
        return "\n".join(lines)


def lines_of(sections: Sections) -> list[str]:
    return [line for _, lines in sections for line in lines]


def rule_usage(run: Run) -> RuleUsage:
    """Describe how `play` chooses the actions of `run`."""
    laws, values, legend = _printed_parts(run)
    if not run.has_model:
        summary = "This run plays by learned values, and has no model to plan in."
        return RuleUsage("values", summary, laws, [])
    if planner := run.settings.planner:
        summary = f"This run plays by your planner, {planner}, which is given the learned model."
        return RuleUsage("planner", summary, laws, values, legend)
    if run.simulated and run.simulated.rulebook.has_values:
        plays_by: Controller = "network" if run.simulated.rulebook.network else "advantages"
        tracking, unused = _split_laws(laws, run.simulated)
        summary = f"{_BY_VALUES[plays_by]} {_TRACKING}" if tracking else _BY_VALUES[plays_by]
        return RuleUsage(plays_by, summary, values + tracking, unused, legend)
    summary = "This run plays by planning with its learned rules."
    return RuleUsage("rules", summary, laws, [], legend)


def tracking_entries(book: "Rulebook") -> list["BookEntry"]:
    """Return the entries that matter even when values play, since objects are tracked by them."""
    if book.network is None:
        return [*book.moves]
    # The network has terms about the player's shots, and what rebounds is no shot.
    return [*book.moves, *book.shots, *(rule for rule in book.rules if rule.rebounds)]


def _split_laws(laws: Sections, model: "Dynamics") -> tuple[Sections, Sections]:
    """Divide the laws of a model that plays by values into those that track, and the rest."""
    from oomdp.dynamics.wording import sentence  # numba is slow to import

    book, player = model.rulebook, model.domain.player
    if not book.moves:
        return [], laws
    (moves, *others), needed = laws, {sentence(e, player) for e in tracking_entries(book)}
    used = [(head, [line for line in lines if line in needed]) for head, lines in others]
    unused = [(head, [line for line in lines if line not in needed]) for head, lines in others]
    return [moves, *(each for each in used if each[1])], [each for each in unused if each[1]]


def _printed_parts(run: Run) -> tuple[Sections, Sections, tuple[str, ...]]:
    """Return the laws, with the player's moves first; the values; and the legend."""
    model = run.simulated
    if model is not run.model or model is None or not (model.rules() or model.rulebook.network):
        lines = run.checked.rules()
        return [("", lines)] if lines else [], [], ()
    from oomdp.dynamics import wording  # numba is slow to import
    from oomdp.values.explanation import weightiest_terms
    from oomdp_agents.learned import DynamicsAndValues

    book, legend = model.rulebook, [*wording.LEGEND]
    topics: Sections = [*wording.topics(book, model.domain.player)]
    if not (topics or book.network):
        topics = [("", model.rules())]
    laws: Sections = [(head, lines) for head, lines in topics if head != wording.ADVANTAGES_HEADING]
    values: Sections = []
    if book.network and isinstance(model, DynamicsAndValues):
        values.append((NETWORK_HEADING, weightiest_terms(model.values, model.domain)))
        legend.append(_NETWORK_LEGEND)
    if book.advantages:
        values.append(topics[-1])
        legend.append(wording.ADVANTAGES_LEGEND)
    return laws, values, tuple(legend)
