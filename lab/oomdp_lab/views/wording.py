"""Formatting numbers for people to read."""


def number(value: float) -> str:
    """Format `value` with thousands separators, at most two decimals, and no exponent."""
    return f"{value:z,.2f}".rstrip("0").removesuffix(".")


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """Return a count with its noun, such as "1 episode" or "2,000 frames"."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{number(count)} {noun}"


def room_name(key: str) -> str:
    """Return a room's key, such as "9 0", as it is shown: "(9, 0)"."""
    return f"({key.replace(' ', ', ')})"
