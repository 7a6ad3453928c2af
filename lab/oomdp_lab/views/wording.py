"""Formatting numbers for people to read."""


def number(value: float) -> str:
    """Format `value` with thousands separators, at most two decimals, and no exponent."""
    return f"{value:z,.2f}".rstrip("0").removesuffix(".")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return a count with its noun, such as "1 episode" or "2,000 frames"."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"
