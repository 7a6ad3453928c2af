"""Which objects an action may change, and the values of their attributes."""

from collections.abc import Sequence

from oomdp.core.domain import Domain
from oomdp.core.relations import relation
from oomdp.core.state import Obj, State, Value
from oomdp.core.ties import ties

Values = tuple[Value | None, ...]
"""One value for each of a domain's attributes; None if its object is out of sight.

A role's is that of its first object, or 0 if it binds none.
"""


def cast(domain: Domain, state: State, action: int) -> dict[str, Sequence[Obj | None]]:
    """For each role, the objects that it binds. For each class that can change, one object: the
    subject, one that it is on, or the first.
    """
    subject = domain.subject(state, action)
    roles: dict[str, Sequence[Obj | None]] = {domain.player: (subject,)}
    for name, term in domain.roles:
        roles[name] = ties(state.objects, subject, domain.reach).bound(term) if subject else ()
    for cls, _ in domain.attributes:
        if cls not in roles:
            candidates = state.all(cls)
            under = (o for o in candidates if subject and relation(subject, o) == "on")
            roles[cls] = (next(under, candidates[0] if candidates else None),)
    return roles


def values(domain: Domain, state: State, action: int, later: State | None = None) -> Values:
    """The attributes of the objects that `action` may change in `state`, there or `later`."""
    roles = cast(domain, state, action)
    if later is not None and later is not state:
        now = {o[:2]: o for o in later.objects}
        roles = {cls: [o and now.get(o[:2]) for o in each[:1]] for cls, each in roles.items()}
    return tuple(
        [
            (o := roles[cls][0]) and o.get(name) if roles[cls] else 0
            for cls, name in domain.attributes
        ]
    )


def changed(domain: Domain, state: State, action: int, after: Sequence[Value | None]) -> State:
    """`state`, with those attributes set to `after`. A role's numbers keep their differences."""
    roles, swaps = cast(domain, state, action), dict[Obj, Obj]()
    for (cls, name), value in zip(domain.attributes, after):
        first = roles[cls][0] if roles[cls] else None
        if first and value is not None and (old := first.get(name)) != value:
            for o in filter(None, roles[cls]):
                new = value
                if type(old) is int and type(value) is int:
                    new = int(o.get(name)) + value - old
                swaps[o] = swaps.get(o, o).set(name, new)
    return state.swap(swaps)
