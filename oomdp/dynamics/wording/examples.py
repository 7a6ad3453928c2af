"""Which printed line of a rulebook an incident is a typical example of."""

import re
from collections.abc import Sequence

from oomdp.core.domain import Domain
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.platformer.depths import UNDERFOOT
from oomdp.dynamics.rulebook import Place, Rule, Rulebook
from oomdp.dynamics.rulebook.common import CONTACTS
from oomdp.dynamics.screen import CELL_PIXELS, SIDES
from oomdp.dynamics.steered.credit import Cause, similar_delays
from oomdp.dynamics.steered.rules import rule_of
from oomdp.dynamics.wording import sentence
from oomdp.dynamics.wording.phrases import NOTHING
from oomdp.dynamics.wording.steered import contact_words, listed_places


class RuleIndex:
    """Looks up incidents in one rulebook."""

    def __init__(self, book: Rulebook, domain: Domain) -> None:
        self.book, self._domain = book, domain
        self._places = {
            (SIDES.index(place.side), place.x // CELL_PIXELS, place.y // CELL_PIXELS): place
            for place in listed_places(book)
        }

    def typified(self, incident: Incident) -> Rule | Place | None:
        """The entry that applies to an incident, if its main effect came at its usual delay."""
        if incident.on == "drop":
            return None
        if incident.on == "place":
            place = self._places.get(incident.edge) if incident.edge else None
            return place if place and _main_effect(place) == incident.effect else None
        if self.book.gravity:
            return next((rule for rule in self.book.rules if _fits_touch(rule, incident)), None)
        cause = Cause(incident.on, incident.of, incident.detail)
        rule = rule_of(self.book, self._domain, cause, incident.bits)
        if rule is None or _main_effect(rule) != incident.effect:
            return None
        is_delayed = incident.effect in ("kills", "pays", "costs")
        return None if is_delayed and incident.delay not in similar_delays(rule.delay) else rule

    def subject(self, incident: Incident) -> str | None:
        """How the line that an incident typifies begins, such as "harry touches log on foot: "."""
        entry = self.typified(incident)
        if entry is None:
            return None
        return sentence(entry, self._domain.player).rpartition(": ")[0] + ": "

    def line_of(self, incident: Incident, lines: Sequence[str]) -> str | None:
        """The one of the printed `lines` that an incident typifies, if there is one."""
        if subject := self.subject(incident):
            return next((line for line in lines if line.startswith(subject)), None)
        if incident.effect or incident.on not in CONTACTS:
            return None
        # The classes whose contacts have no rule at all share a line.
        opening = f"{contact_words(incident.on, self._domain.player)} "
        for line in lines:
            subject, _, claim = line.rpartition(": ")
            classes = re.split(", | or ", subject.removeprefix(opening))
            if subject.startswith(opening) and claim.startswith(NOTHING) and incident.of in classes:
                return line
        return None


def _main_effect(entry: Rule | Place) -> str:
    if isinstance(entry, Rule):
        if entry.drops:
            return "sinks" if entry.kills else "drops"
        for effect in ("rebounds", "blocks", "catches", "carries", "supports"):
            if getattr(entry, effect):
                return effect
    if entry.kills >= 0.5 or (entry.kills and not entry.reward):
        return "kills"
    if entry.reward:
        return "pays" if entry.reward > 0 else "costs"
    if isinstance(entry, Rule) and (entry.stuns or entry.stops):
        return "stuns" if entry.stuns else "stops"
    return ""


def _fits_touch(rule: Rule, incident: Incident) -> bool:
    """Whether a platformer's rule is of this kind of object, posture, terms and effect."""
    if (rule.of, rule.form, _main_effect(rule)) != (incident.of, incident.form, incident.effect):
        return False
    if (UNDERFOOT in rule.when) != (UNDERFOOT in incident.terms):
        return False
    return all(
        (term.removeprefix("not ") in incident.terms) != term.startswith("not ")
        for term in rule.when
    )
