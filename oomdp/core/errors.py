"""The one exception that means "the user can fix this", and the warning that goes with it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the fix."""


class InputWarning(UserWarning):
    """Input that can be used, though perhaps not as the user meant. The message is one line."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, suggesting the nearest."""
    names = sorted(choices)
    by_lower_case = {choice.lower(): choice for choice in names}
    nearest = [
        by_lower_case[match] for match in get_close_matches(name.lower(), by_lower_case, n=1)
    ]
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {', '.join(names)}"
    return InputError(f"unknown {kind} {name!r}; {hint}")
