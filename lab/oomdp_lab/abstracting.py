"""Learning an abstraction from a run's recorded transitions, and printing it."""

import textwrap
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from oomdp import Attribute, InputError, Transition
from oomdp.abstraction import Abstraction
from oomdp.abstraction.language import Vocabulary, Wish
from oomdp.abstraction.outputs import Output
from oomdp.worlds import WORLDS
from oomdp_lab.runs.loading import load_run
from oomdp_lab.runs.recording import recorded
from oomdp_lab.runs.run import Run


def abstract(run: Run | str | Path, output: str, *, terms: object = None) -> Abstraction:
    """Learn the abstraction for an attribute, a term or "reward". Commas separate several.

    `terms` are as for `play`. A run of the task "explore" may be given any.
    """
    if isinstance(run, Run) and terms is not None:
        run = run.folder
    run = run if isinstance(run, Run) else load_run(run, terms=terms)
    transitions, vocabulary = _transitions_and_vocabulary(run)
    return _learn(run, transitions, vocabulary.outputs(output))


def for_goal(run: Run, goal: str) -> tuple[Wish, Abstraction]:
    """Parse `goal`, and learn the abstraction for the player's position and what the goal reads."""
    transitions, vocabulary = _transitions_and_vocabulary(run)
    wish, domain = vocabulary.goal(goal), run.checked.domain
    read = {a for clause in wish.clauses for a in clause.reads}
    read |= {Attribute(domain.player, name) for name in "xy"}
    outputs = [a for a in domain.attributes if a in read]
    outputs += sorted(a for a in read if a not in outputs and a.name not in ("x", "y"))
    return wish, _learn(run, transitions, outputs, {clause.cls for clause in wish.clauses})


def as_json(model: Abstraction) -> dict[str, Any]:
    """Return the JSON of `oomdp abstract`."""
    terms, sources, samples, *_ = model.relevance
    data: dict[str, Any] = {"output": list(map(str, model.outputs)), "samples": samples}
    data["enough"] = not model.warning
    data |= {"terms": terms._asdict(), "sources": sources._asdict()}
    data["trees"] = {tree.title: tree.lines(model.domain) for tree in model.trees}
    if model.warning:
        data["warning"] = model.warning
    return data


def as_text(model: Abstraction) -> str:
    """Return the text of `oomdp abstract`."""
    terms, sources, samples, *_ = model.relevance
    first, *further = model.trees
    lines = [f"What becomes of {first.title}, from {samples:,} samples:", ""]
    lines += [*first.lines(model.domain), ""]
    if further:
        titles = ", ".join(str(output) for tree in further for output in tree.outputs)
        lines += [f"To foresee those answers it also predicts {titles}; --json has the trees.", ""]
    for title, source_names, term_names in (
        ("Matter", sources.direct, terms.direct),
        ("Matter indirectly", sources.indirect, terms.indirect),
        ("Do not matter", sources.irrelevant, terms.irrelevant),
        ("Too few samples to tell", sources.untold, ()),
    ):
        if source_names or term_names:
            named = ", ".join(source_names) or "no further class, but these terms"
            lines.append(f"{title}: {named}")
            # A term's own spaces are hidden from the wrapper, so that none is cut in two.
            listed = ", ".join(name.replace(" ", "\0") for name in term_names)
            wrapped = textwrap.wrap(listed, 96, break_long_words=False, break_on_hyphens=False)
            lines += [f"    {line}".replace("\0", " ") for line in wrapped]
    return "\n".join([*lines, model.warning or ""]).strip()


def _transitions_and_vocabulary(run: Run) -> tuple[list[Transition], Vocabulary]:
    if not (transitions := recorded(run)):
        can_explore = run.settings.game not in WORLDS and run.checked.domain.rooms
        task = " --task explore" if can_explore else ""
        raise InputError(
            f"{run.folder} has no recorded transitions; "
            f"make a run that has, with: oomdp train {run.settings.game}{task}"
        )
    states = (state for t in transitions for state in (t.state, t.next_state))
    return transitions, Vocabulary(run.checked.domain, states)


def _learn(
    run: Run,
    transitions: Sequence[Transition],
    outputs: Sequence[Output],
    keep: Collection[str] = (),
) -> Abstraction:
    model = Abstraction(run.checked.domain, outputs, keep)
    for transition in transitions:
        model.learn(transition)
    return model
