"""What earlier releases stored of the `dynamics` model, converted to what it stores today.

Each conversion is a pure function of JSON. Nothing else in the package knows the old formats.
"""

from collections.abc import Callable, Iterable
from typing import Any

from oomdp.core.domain import Domain
from oomdp.core.transition import Transition
from oomdp.migrations.format_1 import from_format_1
from oomdp.migrations.format_2 import from_format_2
from oomdp.migrations.one_screen import from_one_screen
from oomdp.migrations.rooms import Sizes, from_rooms


def upgraded_model(
    saved: dict[str, Any],
    domain: Domain,
    played: Callable[[], Iterable[Transition]],
    sizes: Sizes,
) -> dict[str, Any]:
    """`saved` in today's format. Raises ValueError, LookupError or TypeError if it is damaged.

    The oldest models kept too little, and are filled out from the transitions that their run has
    `played`, or from the `sizes` of its classes.
    """
    if "format" not in saved:
        if "harmless" in saved:
            saved = from_rooms(saved, domain, sizes)
        elif "ledger" in saved:
            saved = from_one_screen(saved, domain, list(played()))
        else:
            saved = from_format_1(saved, domain.classes)
    return from_format_2(saved, domain) if saved["format"] == 2 else saved
