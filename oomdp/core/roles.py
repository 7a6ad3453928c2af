"""Which objects an action may change, and how to read and write their attributes."""

from collections.abc import Sequence

from oomdp.core.domain import Domain
from oomdp.core.relations import relation
from oomdp.core.state import Obj, State, Value
from oomdp.core.ties import ties

Values = tuple[Value | None, ...]
"""One value for each of a domain's attributes, or None if its object is out of sight.

An attribute of a role has the value of the role's first object, or 0 if the role binds none.
"""


def _affected(domain: Domain, state: State, action: int) -> dict[str, Sequence[Obj | None]]:
    """The objects that `action` may change, by the name of their role or class.

    A role has all the objects that its term binds. The player's class has the action's subject.
    Any other class has one object: the one that the subject is on, or else the first.
    """
    subject = domain.subject(state, action)
    affected: dict[str, Sequence[Obj | None]] = {domain.player: (subject,)}
    for name, term in domain.roles:
        affected[name] = ties(state.objects, subject, domain.reach).bound(term) if subject else ()
    for cls, _ in domain.attributes:
        if cls not in affected:
            candidates = state.all(cls)
            overlapping = (o for o in candidates if subject and relation(subject, o) == "on")
            first = candidates[0] if candidates else None
            affected[cls] = (next(overlapping, first),)
    return affected


def attribute_values(
    domain: Domain, state: State, action: int, later: State | None = None
) -> Values:
    """The attributes of the objects that `action` may change in `state`.

    Given a `later` state, these are the values that the same objects have there.
    """
    affected = _affected(domain, state, action)
    if later is not None and later is not state:
        by_identity = {(o.cls, o.id): o for o in later.objects}
        affected = {
            name: [by_identity.get((o.cls, o.id)) if o else None for o in objects[:1]]
            for name, objects in affected.items()
        }
    values: list[Value | None] = []
    for cls, name in domain.attributes:
        objects = affected[cls]
        if not objects:
            values.append(0)
        elif objects[0] is None:
            values.append(None)
        else:
            values.append(objects[0].get(name))
    return tuple(values)


def with_values(domain: Domain, state: State, action: int, after: Sequence[Value | None]) -> State:
    """A copy of `state` whose `attribute_values` are `after`.

    A numeric attribute of a role changes by the same amount in each of the role's objects.
    """
    affected = _affected(domain, state, action)
    replacements: dict[Obj, Obj] = {}
    for (cls, name), value in zip(domain.attributes, after):
        first = affected[cls][0] if affected[cls] else None
        if first is None or value is None:
            continue
        old = first.get(name)
        if old == value:
            continue
        for o in filter(None, affected[cls]):
            new = value
            if type(old) is int and type(value) is int:
                new = int(o.get(name)) + value - old
            replacements[o] = replacements.get(o, o).set(name, new)
    return state.swap(replacements)
