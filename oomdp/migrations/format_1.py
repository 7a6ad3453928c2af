"""The model's format 1, which had no number, and kept all its evidence in one table."""

from typing import Any


def from_format_1(saved: dict[str, Any], classes: tuple[str, ...]) -> dict[str, Any]:
    """Format 2. A key that is not known here is passed on, so that reading it refuses it.

    The values' columns were in the order of the profile's `classes`, which was not stored.
    """
    model: dict[str, Any] = saved | {"format": 2}
    evidence = dict(model.pop("evidence"))
    model["common"] = {key: evidence.pop(key) for key in ("ticks", "motions") if key in evidence}
    model["common"]["fitted"] = model.pop("fitted")
    if knowledge := model.pop("knowledge", None):
        model["platformer"] = knowledge
    else:
        model["steered"] = evidence
    if values := model.pop("values", None):
        model["values"] = dict(values, classes=classes)
        model["selector"] = model["values"].pop("turns", {})
    return model
