"""The contact model in words: a summary from which a person could play.

It claims no more than was seen: where no effect was, it gives the contacts that were tried.
"""

from collections import Counter
from collections.abc import Iterator

from oomdp.contact.cycles import Cycle
from oomdp.contact.holds import Attempt
from oomdp.contact.knowledge import Knowledge
from oomdp.contact.motion import Motion
from oomdp.contact.regions import EffectName, Region
from oomdp.contact.touch import DEEPEST, Touch, class_of, kind_of
from oomdp.core.domain import Domain
from oomdp.core.paths import Path

_POSTURES = ("on foot", "in mid-jump")


def describe(domain: Domain, knowledge: Knowledge) -> list[str]:
    """First what each action does, then each class: how it moves, and what meeting it does."""
    lines = [
        f"{name}: {_path(domain.player, path)}"
        for action, name in enumerate(domain.actions)
        if (path := knowledge.paths.get(action))
    ]
    knowledge.regions.settle()
    regions = knowledge.regions.regions
    kinds = sorted({kind for (kind, _), r in regions.items() if r.blamed or r.harmless.counts})
    untouched = []
    for cls in domain.classes:
        motion = _motion(knowledge.motions.get(cls, Motion()), domain.player)
        rules = [f"{cls}: {motion}"] if motion else []
        own = [kind for kind in kinds if class_of(kind) == cls]
        for kind in own:
            found = [*_contacts(knowledge, kind), *_footholds(knowledge, kind, domain.player)]
            found += _holds(domain, knowledge, kind)
            rules += [f"{kind}: {rule}" for rule in found or [_unexplained(knowledge, kind)]]
        lines += rules
        if not own and cls != domain.player:
            untouched.append(cls)
    if lines and untouched:
        lines.append(f"{', '.join(untouched)}: what a touch does is not known yet")
    if len(knowledge.levels) > 1 and knowledge.home is not None:
        lines.append(f"{domain.player}: does best on the level y = {knowledge.home}")
    return lines


def _shift(dx: float, dy: float) -> str:
    across = f"{abs(dx):g} px {'right' if dx > 0 else 'left'}"
    down = f"{abs(dy):g} px {'down' if dy > 0 else 'up'}"
    return " and ".join(text for text, amount in ((across, dx), (down, dy)) if amount)


def _path(player: str, path: Path) -> str:
    ticks = f"{len(path)} tick{'s' * (len(path) > 1)}"
    rise, shift = min(path[-1][1], 0) - min(dy for _, dy in path), _shift(*path[-1])
    if rise > 0:
        return f"{player} jumps {rise} px high{f' and {shift}' if shift else ''} in {ticks}"
    return f"{player} moves {shift} in {ticks}" if shift else f"{player} stays put for {ticks}"


def _motion(motion: Motion, player: str) -> str:
    if motion.chase:
        return f"follows {player} at {motion.chase:g} px a tick"
    ways = [f"moves {_shift(*v)} a tick" for v in motion.velocities]
    ways += [_cycle(motion.cycle)] if motion.cycle else []
    still = "; on some screens it stands still" if ways and motion.may_rest else ""
    return ", or ".join(ways) + still


def _cycle(cycle: Cycle) -> str:
    every, first = f"every {cycle.period:g} ticks", [look[0] for look in cycle.layouts if look]
    if len({o[4:] for o in first}) == 1 and len(first) == len(cycle.layouts):
        xs = [o.x for o in first]
        return f"swings between x = {min(xs)} and {max(xs)} {every}"
    by_kind = len({o.attrs for o in first}) > 1
    forms = Counter(
        "gone"
        if not look
        else kind_of(look[0]).partition(" (")[2][:-1]
        if by_kind
        else f"{look[0].w} px wide"
        for look in cycle.layouts
    )
    ticks = cycle.period / len(cycle.layouts)
    longest = (f"{form} for {round(n * ticks)}" for form, n in forms.most_common(2))
    return f"repeats {every}, {' and '.join(longest)}"


def _contacts(knowledge: Knowledge, kind: str) -> Iterator[str]:
    ground, air = _regions(knowledge, kind)
    for effect in dict.fromkeys([*ground.blamed, *air.blamed]):
        depths = [_depth(region, effect) for region in (ground, air)]
        if depths == [None, None]:
            continue
        where = [f"{d} px into it {how}" for d, how in zip(depths, _POSTURES) if d]
        rule = f"{', or '.join(where)} -> {_result(knowledge, kind, effect)}"
        if effect not in ("dies", "falls", "costs") or depths[1]:
            yield rule
        elif effect in air.blamed:
            yield f"{rule}; sometimes in mid-jump too"
        elif air.harmless.counts:
            yield f"{rule}; so far never in mid-jump ({_tried(air)})"
        else:
            yield f"{rule}; not known in mid-jump"


def _regions(knowledge: Knowledge, kind: str) -> list[Region]:
    """One for each of `_POSTURES`."""
    return [knowledge.regions.regions.get((kind, air)) or Region() for air in (False, True)]


def _result(knowledge: Knowledge, kind: str, effect: EffectName) -> str:
    reward, drop = knowledge.regions.amount(kind, effect)
    return {
        "dies": "loses a life",
        "falls": f"falls {drop} px, reward {reward:.0f}",
        "blocks": "is stopped",
        "carries": "is carried",
        "costs": f"reward {reward:.1f} a tick",
        "pays": f"reward {reward:+.0f}",
    }[effect]


def _tried(region: Region) -> str:
    """How many contacts had no effect, and how far the deepest was from the nearest edge."""
    count = sum(region.harmless.counts.values())
    depth = max(min(t.across, t.down) for t in region.harmless.counts)
    deep = f"up to {depth} px deep" if depth < DEEPEST else f"some {depth} px deep or more"
    return f"{count:,} contact{'s' * (count != 1)}, {deep}"


def _unexplained(knowledge: Knowledge, kind: str) -> str:
    """What has been seen of a kind that was touched, and has no rule."""
    regions = _regions(knowledge, kind)
    if effects := sorted({effect for region in regions for effect in region.blamed}):
        results = " or ".join(_result(knowledge, kind, effect) for effect in effects)
        return f"some contacts -> {results}; which ones is not known yet"
    tried = (f"{how} ({_tried(r)})" for r, how in zip(regions, _POSTURES) if r.harmless.counts)
    return f"no effect seen {' or '.join(tried)}; other contacts are not known"


def _depth(region: Region, effect: EffectName) -> int | None:
    """How far in from the side `effect` begins, if it is what the deepest contact usually does."""
    touches = list(region.blamed.get(effect, ()))
    if not touches:
        return None
    across = max(max(t.left, t.right) for t in touches)
    top, bottom = max(t.top for t in touches), max(t.bottom for t in touches)

    def usual(touch: Touch) -> bool:
        return (region.chances(touch) or {}).get(effect, 0) > 0.5

    kind, air = touches[0][:2]
    sides = ((d, (d, across), (across, d)) for d in range(1, across + 1))
    return next(
        (d for d, *both in sides if any(usual(Touch(kind, air, *s, top, bottom)) for s in both)),
        None,
    )


def _footholds(knowledge: Knowledge, kind: str, player: str) -> Iterator[str]:
    spans = {outer: span for (outer, k), span in knowledge.footholds.spans().items() if k == kind}
    for outer, span in sorted(spans.items()):
        if span:
            offsets = f"{player}.x {span[0]:+} to {span[1]:+} from its own"
            yield f"safe to stand on in {outer}, with {offsets}"
    if useless := sorted(outer for outer, span in spans.items() if not span):
        yield f"no foothold found yet in {' or '.join(useless)}"


def _holds(domain: Domain, knowledge: Knowledge, kind: str) -> Iterator[str]:
    carried = knowledge.regions.carries(kind)
    attempts = [a for a, _ in knowledge.holds.attempts if a.kind == kind]
    exits = []
    for action, name in enumerate(domain.actions):
        own = [a for a in attempts if a.action == action]
        if any(not a.held and a.move.how == "climbs" for a in own):
            yield f"{name} in front of it -> takes hold"
        steps = Counter(_step(a) for a in own if a.held and a.move.how == "climbs")
        if steps and any(step := steps.most_common(1)[0][0]):
            yield f"{name} while holding on -> climbs {_shift(*step)}"
        leaves = [a for a in own if a.move.how == "leaves"]
        if carried and len(leaves) > sum(a.move.how == "rides" for a in own):
            for sign in (-1, 1):
                if side := [a for a in leaves if a.move.path[-1][0] * sign > 0]:
                    dx = Counter(a.move.path[-1][0] for a in side).most_common(1)[0][0]
                    xs = [a.place[0] for a in side]
                    at = f"x = {min(xs)} to {max(xs)}"
                    yield f"{name} with it at {at} -> lets go, and lands {_shift(dx, 0)}"
        elif not carried and any(a.move.path[-1][1] < 0 for a in leaves):
            exits.append(name)
    if exits:
        yield f"{' or '.join(exits)} at its top -> gets off"


def _step(attempt: Attempt) -> tuple[int, int]:
    (x, y), (x0, y0) = attempt.move.path[-1], attempt.place
    return x - x0, y - y0
