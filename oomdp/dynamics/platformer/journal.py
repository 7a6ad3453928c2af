"""The latest moments of an episode, with their facts.

A fact counts at once, so that the agent moves on. But a death may show long after its cause, and
all since the cause is then taken back.
"""

from collections import deque
from collections.abc import Sequence

from oomdp.dynamics.platformer.depths import DEEPER, MIDDLE
from oomdp.dynamics.platformer.facts import (
    Fact,
    Touch,
    group_of,
)
from oomdp.dynamics.platformer.knowledge import Knowledge
from oomdp.dynamics.platformer.laws import Laws
from oomdp.dynamics.platformer.moments import Contact, Moment, culprit

_KEPT_TICKS = 200
# These have no other likely cause than a touch, however often that has seemed harmless.
_SURE_EFFECTS = "pays", "costs", "sinks"
# He has left his level when he is this far from it.
LEVEL_PIXELS = 3


class Journal:
    """It adds facts to `knowledge`. `revised` says that the `laws` are due to be fitted again."""

    def __init__(self, knowledge: Knowledge, laws: Laws) -> None:
        self.knowledge, self.laws, self.revised = knowledge, laws, False
        self.moments: deque[Moment] = deque(maxlen=_KEPT_TICKS)

    def add(self, m: Moment | None, fact: Fact | None) -> None:
        """Count a fact. It is taken back with the moment `m`."""
        if fact is not None:
            self.knowledge.add(fact, self.laws.domain)
            if m:
                m.facts.append(fact)

    def take_back(self, moments: Sequence[Moment], cls: str | None = None) -> None:
        """All their facts, or those of touching a class."""
        for m in moments:
            for fact in [
                f for f in m.facts if cls is None or (isinstance(f, Touch) and f.cls == cls)
            ]:
                self.knowledge.add(fact, self.laws.domain, -1)
                m.facts.remove(fact)

    def blame(
        self,
        m: Moment | None,
        contacts: Sequence[Contact],
        effect: str,
        reward: float = 0.0,
        excuse: bool = True,
    ) -> bool:
        touches = [contact.touch for contact in contacts]
        found = culprit(
            self.knowledge.facts, touches, effect, excuse and effect not in _SURE_EFFECTS
        )
        self.add(m, found and found._replace(reward=reward))
        if found and effect == "sinks":
            # He cannot have stood in the very middle of it; he was sinking then too.
            for fact, times in list(self.knowledge.facts.of(*group_of(found)).items()):
                if (
                    isinstance(fact, Touch)
                    and not fact.effect
                    and fact.across == MIDDLE
                    and DEEPER[found.down, fact.down]
                ):
                    self.knowledge.add(fact, self.laws.domain, -times)
        return found is not None
