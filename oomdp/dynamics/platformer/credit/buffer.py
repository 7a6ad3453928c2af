"""The evidence buffer: an episode's latest ticks, each with the facts that were drawn from it.

A fact counts at once, so that the agent moves on. But a game may show a death long after its cause,
and the ticks between then look like harmless touches. The buffer lets those facts be retracted.
"""

from collections import deque
from collections.abc import Iterable, Sequence

from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.platformer.credit.causes import likeliest_cause
from oomdp.dynamics.platformer.credit.records import TickRecord, TouchedObject
from oomdp.dynamics.platformer.depths import DEEPER, MIDDLE
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.facts import FATAL, Measure, PlatformerFact, Touch
from oomdp.dynamics.platformer.simulator.laws import Laws

_KEPT_TICKS = 200  # This is longer than any game takes to show a death.
# These have no other likely cause than a touch, however often that has seemed harmless.
_ALWAYS_BY_TOUCH = "pays", "costs", "sinks"


class EvidenceBuffer:
    """Adds facts to the `evidence`. `records` are the latest ticks, and `laws` the current ones.

    Each touch that is counted is also appended to `incidents`.
    """

    def __init__(self, evidence: PlatformerEvidence, laws: Laws, incidents: list[Incident]) -> None:
        self.evidence, self.laws, self._incidents = evidence, laws, incidents
        self.records: deque[TickRecord] = deque(maxlen=_KEPT_TICKS)

    @property
    def previous(self) -> TickRecord | None:
        """The record before the latest, if there is one."""
        return self.records[-2] if len(self.records) > 1 else None

    def add(self, fact: PlatformerFact, owner: TickRecord | None, tick: int = 0) -> None:
        """Count a fact. It is retracted with its `owner`, and with none it stays for good.

        A touch happened at this `tick` of the episode, if that is given, and else at its owner's.
        """
        self.evidence.add(fact, self.laws.domain)
        if owner:
            owner.facts.append(fact)
            tick = tick or owner.after.scene.tick
        if tick and isinstance(fact, Touch):
            self._report(fact, tick)

    def add_fatal_drop(self, pixels: float, start: TickRecord) -> None:
        """Count a drop that has cost a life. It began in the tick `start`."""
        self.add(Measure("drop", FATAL, pixels), None)
        tick, player = start.after.scene.tick, self.laws.domain.player
        self._incidents.append(
            Incident(on="drop", of=player, tick=tick, effect="kills", delay=self._since(tick))
        )

    def _report(self, touch: Touch, tick: int) -> None:
        incident = Incident(
            on="touch",
            of=touch.cls,
            tick=tick,
            effect=touch.effect,
            delay=self._since(tick),
            form=touch.form,
            terms=(touch.posture, *touch.terms),
        )
        self._incidents.append(incident)

    def _since(self, tick: int) -> int:
        return self.records[-1].after.scene.tick - tick

    def retract(self, records: Iterable[TickRecord], cls: str | None = None) -> None:
        """Take back all the facts of some records, or only those of touching a class."""
        for record in records:
            for fact in list(record.facts):
                if cls is None or (isinstance(fact, Touch) and fact.cls == cls):
                    self.evidence.add(fact, self.laws.domain, -1)
                    record.facts.remove(fact)

    def forget(self, fact: PlatformerFact) -> None:
        """Take back every sample of a fact, however old."""
        self.evidence.add(fact, self.laws.domain, -self.evidence.facts.like(fact)[fact])

    def assign_credit(
        self,
        effect: str,
        candidates: Sequence[TouchedObject],
        owner: TickRecord | None,
        reward: float = 0.0,
        *,
        skip_bystanders: bool = True,
    ) -> bool:
        """Count an effect for its likeliest cause. Return whether any candidate could be that."""
        cause = likeliest_cause(
            self.evidence.facts,
            [candidate.touch for candidate in candidates],
            effect,
            skip_bystanders=skip_bystanders and effect not in _ALWAYS_BY_TOUCH,
        )
        if cause is None:
            return False
        tick = next(each.tick for each in candidates if each.touch.kind == cause.kind)
        self.add(cause._replace(reward=reward), owner, tick)
        if effect == "sinks":
            self._forget_standing_in(cause)
        return True

    def _forget_standing_in(self, pit: Touch) -> None:
        """A player who once seemed to stand in the very middle of a pit was sinking then too."""
        for fact in list(self.evidence.facts.like(pit)):
            harmless = isinstance(fact, Touch) and not fact.effect
            if harmless and fact.across == MIDDLE and DEEPER[pit.down, fact.down]:
                self.forget(fact)
