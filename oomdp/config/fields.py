"""How a setting is declared: with its meaning, its unit and its range."""

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group of settings. A setting's key is its section's name, a dot and its own name."""


TRAINING_ONLY = msgspec.Meta(extra={"training": True})
"""The annotation of a section whose settings do nothing in evaluation."""


def number(
    meaning: str, unit: str, *, ge: float, le: float, training: bool = False
) -> msgspec.Meta:
    """The annotation of a number from `ge` to `le`, both included. `meaning` is a sentence.

    `training` says that it does nothing in evaluation.
    """
    extra = {"unit": unit, "training": training}
    return msgspec.Meta(description=meaning, ge=ge, le=le, extra=extra)


def switch(meaning: str, *, training: bool = False) -> msgspec.Meta:
    """The annotation of a mechanism that can be turned off. `meaning` says what it does when on."""
    return msgspec.Meta(description=meaning, extra={"unit": "", "training": training})
