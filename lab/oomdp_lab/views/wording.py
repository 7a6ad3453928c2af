"""Numbers as people read them."""


def number(value: float) -> str:
    """With thousands marked, two decimals at most, and never an exponent."""
    return f"{value:z,.2f}".rstrip("0").removesuffix(".")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 episode" or "2,000 frames"."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
