"""What the platformer has failed to find, and cannot plan without."""

from oomdp.core.domain import Domain
from oomdp.dynamics.platformer.cycles import WATCH_TICKS
from oomdp.dynamics.platformer.facts import FactCounts
from oomdp.dynamics.rulebook import Rulebook
from oomdp.dynamics.wording.phrases import counted, listed


def has_basics(book: Rulebook, domain: Domain) -> bool:
    """Say whether some floor is known, and what every action does on one."""
    return any(floor.holds for floor in book.floors) and not _lawless_actions(book, domain)


def lack_in(book: Rulebook, facts: FactCounts, domain: Domain) -> str | None:
    """Say what is missing, or return None if nothing is or it is too soon to tell."""
    rows = facts.in_group("measure", "row")
    if has_basics(book, domain) or rows.total() < 4 * WATCH_TICKS:
        return None
    if not any(floor.holds for floor in book.floors):
        return (
            f"no floor found: the player's feet were on {counted(len(rows), 'different row')}; "
            f"check that the body of classes.{domain.player} keeps its size in every pose"
        )
    return (
        f"no law found for {listed(_lawless_actions(book, domain), 'or')}: the player has never "
        "been seen to take it from a floor and come to rest; check that macro in the profile"
    )


def _lawless_actions(book: Rulebook, domain: Domain) -> list[str]:
    lawful = {primitive.action for primitive in book.primitives if primitive.where is None}
    return [name for name in domain.actions if name not in lawful]
