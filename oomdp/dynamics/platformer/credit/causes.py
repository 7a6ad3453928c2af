"""Choosing the likeliest cause of an effect, among the touches that came with it."""

from collections.abc import Iterable

from oomdp.dynamics.platformer.depths import CELL_DEPTH
from oomdp.dynamics.platformer.facts import FactCounts, Touch
from oomdp.dynamics.platformer.fitting.contacts import count_negative_examples

_CLEARING_NEGATIVES = 4  # A touch that has been harmless this often is only a bystander.


def likeliest_cause(
    facts: FactCounts, touches: Iterable[Touch], effect: str, *, skip_bystanders: bool = True
) -> Touch | None:
    """Return the touch that best explains an effect, with the effect filled in, or None.

    A touch scores more if it is deep, if its kind has had the effect in many ways, and if it has
    few negative examples for each positive one. A bystander is a touch of a kind that has never
    had the effect, and that has several negative examples.
    """
    best, best_score = None, 0.0
    for touch in touches:
        counts = facts.like(touch)
        positives = [n for t, n in counts.items() if isinstance(t, Touch) and t.effect == effect]
        negatives = count_negative_examples(touch, effect, counts) / (1 + sum(positives))
        if skip_bystanders and not positives and negatives >= _CLEARING_NEGATIVES:
            continue
        area = int((1 + CELL_DEPTH[touch.across]) * (1 + CELL_DEPTH[touch.down]))
        score = (1 + len(positives)) * area / (1 + negatives) ** 2
        if score >= best_score:
            best, best_score = touch._replace(effect=effect), score
    return best
