"""Giving each printed rule the example in the album that typifies it, with its captions."""

from collections.abc import Sequence
from typing import NamedTuple

from oomdp.dynamics.incidents import Incident
from oomdp_lab.runs.run import Run
from oomdp_lab.views.album import Example
from oomdp_lab.views.wording import counted

_TRIGGERS = {
    "touch": "{player} touches {of}",
    "shot": "the shot hits {of}",
    "leaves": "{of} is about to leave",
    "rises": "the bar {of} rises to that level",
    "falls": "the bar {of} falls to that level",
    "place": "{player} is at that place",
}
_EFFECTS = {
    "": "nothing has happened",
    "kills": "the game takes a life",
    "sinks": "the game takes a life",
    "pays": "the points have been gained",
    "costs": "the points have been lost",
    "drops": "{player} has fallen through",
    "blocks": "{player} has been stopped",
    "catches": "{player} has taken hold",
    "carries": "{player} is being carried",
    "supports": "{player} has been held up",
    "rebounds": "{of} has bounced back",
    "stops": "the shot has stopped",
    "stuns": "{player} is held up",
}


class Captioned(NamedTuple):
    """An `example`, and a caption for each of its stills."""

    example: Example
    captions: tuple[str, str, str]


def examples_by_line(run: Run, lines: Sequence[str]) -> dict[str, list[Captioned]]:
    """For each of the `lines` that has any, the latest typical example of each of its effects."""
    model = run.simulated
    if model is None:
        return {}
    from oomdp.dynamics.wording.examples import RuleIndex  # numba is slow to import

    index, player = RuleIndex(model.rulebook, model.domain), model.domain.player
    found: dict[str, dict[str, Captioned]] = {}
    for example in sorted(run.album.examples.values(), key=lambda each: each.episode):
        if line := index.line_of(example.incident, lines):
            captions = _captions(example, player)
            found.setdefault(line, {})[example.incident.effect] = Captioned(example, captions)
    return {line: list(by_effect.values()) for line, by_effect in found.items()}


def _captions(example: Example, player: str) -> tuple[str, str, str]:
    incident: Incident = example.incident
    before, _, after = example.stills
    trigger = _TRIGGERS[incident.on].format(player=player, of=incident.of)
    if incident.on == "leaves" and incident.of == player:
        trigger = f"{player} reaches that line"
    effect = _EFFECTS[incident.effect].format(player=player, of=incident.of)
    return (
        f"{counted(-before.ticks, 'tick')} before",
        trigger,
        f"{counted(after.ticks, 'tick')} later {effect}",
    )
