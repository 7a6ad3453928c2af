"""Telling what training has done to a profile from what a person has."""

from msgspec.structs import replace

from oomdp_perception.appearance import Appearance, ClassSpec


def is_revision(first: Appearance, later: Appearance) -> bool:
    """Whether training could have made the classes of `later` from those of `first`."""
    shapes = {shape for spec in later.classes.values() for shape in spec.shapes}
    was_guess = any(spec.estimate == "guess" for spec in first.classes.values())
    for cls, spec in first.classes.items():
        # A wrong guess at the player swaps its table with another class's.
        heirs = [heir for name, heir in later.classes.items() if name == cls or was_guess]
        is_kept = any(
            _descends(heir, spec, is_renamed=heir is not later.classes.get(cls)) for heir in heirs
        )
        if not (spec.is_vacant or (is_kept and shapes.issuperset(spec.shapes))):
            return False
    return first.has_sprites


def _descends(heir: ClassSpec, spec: ClassSpec, is_renamed: bool) -> bool:
    """Whether `heir` differs from `spec` only in ways that training may change a class."""
    if is_renamed and not (heir.estimate or spec.estimate):
        return False
    if heir.shapes[:1] != spec.shapes[:1]:
        return False
    undone = replace(heir, colours=heir.colours[: len(spec.colours)], shapes=spec.shapes)
    if is_renamed or (heir.estimate and spec.estimate):
        undone = replace(undone, estimate=spec.estimate, body=undone.body if spec.body else None)
    return undone == spec
