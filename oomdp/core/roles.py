"""Which objects an action may change, and the values of their attributes."""

from collections.abc import Sequence

from oomdp.core.domain import Domain
from oomdp.core.relations import relation
from oomdp.core.state import Obj, State, Value

Values = tuple[Value | None, ...]
"""One value for each of a domain's attributes; None if its object is out of sight."""


def cast(domain: Domain, state: State, action: int) -> dict[str, Obj | None]:
    """An object for each class that can change: the subject, one that it is on, or the first."""
    subject = domain.subject(state, action)
    roles = {domain.player: subject}
    for cls, _ in domain.attributes:
        if cls not in roles:
            candidates = state.all(cls)
            under = (o for o in candidates if subject and relation(subject, o) == "on")
            roles[cls] = next(under, candidates[0] if candidates else None)
    return roles


def values(domain: Domain, state: State, action: int, later: State | None = None) -> Values:
    """The attributes of the objects that `action` may change in `state`, there or `later`."""
    roles = cast(domain, state, action)
    if later is not None and later is not state:
        now = {o[:2]: o for o in later.objects}
        roles = {cls: o and now.get(o[:2]) for cls, o in roles.items()}
    return tuple((o := roles[cls]) and o.get(name) for cls, name in domain.attributes)


def changed(domain: Domain, state: State, action: int, after: Sequence[Value | None]) -> State:
    """`state`, with those attributes set to `after`."""
    roles = cast(domain, state, action)
    swaps = {o: o for o in roles.values() if o}
    for (cls, name), value in zip(domain.attributes, after):
        if (o := roles[cls]) and value is not None and o.get(name) != value:
            swaps[o] = swaps[o].set(name, value)
    return state.swap(swaps)
