"""How well a run's model predicts fresh play."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, cast

from oomdp import InputError, Model, Obj, Outcome, State, Transition
from oomdp_agents import KwikRmax
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.runs.playing import play, run_to_play
from oomdp_lab.runs.rule_usage import rule_usage
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import MAX_SEED, check_range

FRAMES, MAX_FRAMES = 4_000, 1_000_000
PLAYER_TICKS, CLASS_TICKS, CLOSE_PIXELS = (1, 8, 16), 8, 2
# A game shows a reward or a death from this many ticks before its cause, to this many after.
_EARLY_TICKS, _LATE_TICKS = 3, 80
# Forecasts of more than one action start from one decision in so many.
_STRIDE = 4
_EVENTS = "gains", "losses", "deaths"


class _Decision(NamedTuple):
    state: State
    transition: Transition


@dataclass
class _Scores:
    """Errors are in pixels; the player's are also `sure` if every action on the way was known.

    `events` counts, by kind: real, predicted, and both.
    """

    player: dict[int, list[int]] = field(default_factory=lambda: {n: [] for n in PLAYER_TICKS})
    sure: dict[int, list[int]] = field(default_factory=lambda: {n: [] for n in PLAYER_TICKS})
    classes: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    events: dict[str, list[int]] = field(default_factory=lambda: {k: [0, 0, 0] for k in _EVENTS})
    actions: int = 0
    known: int = 0
    misplaced: int = 0


def check(run: Run | str | Path, *, frames: int = FRAMES, **options: Any) -> dict[str, Any]:
    """Play `frames` frozen, and score the model's predictions of the actions that were taken.

    `options` are `play`'s. The result is the JSON of `oomdp check`.
    """
    check_range("--frames", frames, 1, MAX_FRAMES)
    seed = options.pop("seed", 0)
    check_range("--seed", seed, 0, MAX_SEED)
    run = run_to_play(run, **{k: options.pop(k, None) for k in ("agent", "planner", "rules")})
    if not run.has_model:
        raise InputError(f"{run.settings.agent} learns values, and predicts nothing to check")
    scores, left = _Scores(), frames
    while left > 0:
        decisions: list[_Decision] = []
        models: list[Model] = []

        def note(moment: Moment, seen: Any = decisions, models: Any = models) -> None:
            actor = cast(KwikRmax, moment.agent)
            models[:] = [actor.model]
            state = actor.intent[0] if isinstance(actor, KwikRmax) else None
            seen.append(_Decision(state or moment.transition.state, moment.transition))

        left -= play(run, seed=seed, frames=left, onlookers=[note], **options)[0].frames
        _score(scores, models[0], [d for d in decisions if d.transition.whole])
        seed = (seed + 1) % (MAX_SEED + 1)
    usage = rule_usage(run)
    return {
        "plays_by": usage.plays_by,
        "summary": usage.summary,
        "frames": frames - left,
        "player": {str(ticks): _summary(errors) for ticks, errors in scores.player.items()},
        "player_known": {str(ticks): _summary(errors) for ticks, errors in scores.sure.items()},
        "classes": {cls: _summary(errors) for cls, errors in sorted(scores.classes.items())},
        **{k: dict(zip(("real", "predicted", "both"), n)) for k, n in scores.events.items()},
        "actions": scores.actions,
        "known": scores.known,
        "known_but_wrong": scores.misplaced,
    }


def as_text(found: dict[str, Any]) -> str:
    def row(name: str, s: dict[str, Any]) -> str:
        if not s["forecasts"]:
            return f"  {name:<24}      no forecast"
        return f"  {name:<24}{s['close']:>8.0%}{s['median_error']:>14g} px{s['forecasts']:>12,}"

    head = f"{f'within {CLOSE_PIXELS} px':>12}{'median error':>15}{'forecasts':>12}"
    lines = [found["summary"]]
    if found["plays_by"] == "advantages":
        lines.append("The scores below are of the unused laws, and say nothing about its play.")
    lines += [f"In {found['frames']:,} frames of fresh play:", f"{'The player':<24}{head}"]
    lines += [row(_ahead(n), s) for n, s in found["player"].items()]
    lines += ["The same, where it calls every action known"]
    lines += [row(_ahead(n), s) for n, s in found["player_known"].items()]
    lines += [f"What moves, {CLASS_TICKS} ticks ahead"] * bool(found["classes"])
    lines += [row(cls, s) for cls, s in found["classes"].items()]
    for kind in _EVENTS:
        real, predicted, both = found[kind].values()
        text = f"{both:,} of {real:,} were foreseen; {predicted - both:,} foreseen did not come"
        lines += [f"{kind.capitalize()}: {text}"] * bool(real or predicted)
    known, wrong = found["known"], found["known_but_wrong"]
    lines.append(
        f"Known: {known:,} of {found['actions']:,} actions. In {wrong:,} of those "
        f"({wrong / max(known, 1):.1%}) the player ended over {CLOSE_PIXELS} px from every outcome."
    )
    return "\n".join(lines)


def _ahead(ticks: str) -> str:
    return f"{ticks} tick{'s' * (ticks != '1')} ahead"


def _score(scores: _Scores, model: Model, decisions: Sequence[_Decision]) -> None:
    player, tick = model.domain.player, 0
    real: dict[str, list[int]] = defaultdict(list)
    foreseen: dict[str, list[int]] = defaultdict(list)
    for i, (state, transition) in enumerate(decisions):
        known, truth = model.predict(state, transition.action), transition.next_state.first(player)
        scores.actions, scores.known = scores.actions + 1, scores.known + bool(known)
        if known and truth and not any(o.ended for o in known) and not _interrupted(transition):
            places = filter(None, (o.state.first(player) for o in known))
            scores.misplaced += all(_apart(o, truth) > CLOSE_PIXELS for o in places)
        outcomes = known or model.guess(state, transition.action) or ()
        died = sum(o.probability for o in outcomes if o.died) >= 0.5
        for kind in _kinds(sum(o.probability * o.reward for o in outcomes), died):
            foreseen[kind].append(tick)
        for kind in _kinds(transition.reward, any(t.died for t in transition.ticks)):
            real[kind].append(tick)
        tick += len(transition.ticks)
        if i % _STRIDE == 0:
            _score_places(scores, model, decisions[i : i + max(PLAYER_TICKS)])
    for kind in _EVENTS:
        counts = _matched(real[kind], foreseen[kind])
        scores.events[kind] = [a + b for a, b in zip(scores.events[kind], counts)]


def _score_places(scores: _Scores, model: Model, decisions: Sequence[_Decision]) -> None:
    """Each horizon is scored at the end of the first action that reaches it."""
    player, before = model.domain.player, 0
    start = {o[:2]: o for o in decisions[0].transition.state.objects}
    for ticks, outcome, transition, known in _chain(model, decisions):
        truth = {o[:2]: o for o in transition.next_state.objects}
        for o in (o for o in outcome.state.objects if o[:2] in truth):
            error = _apart(o, truth[o[:2]])
            for horizon in (n for n in PLAYER_TICKS if o.cls == player and before < n <= ticks):
                scores.player[horizon].append(error)
                scores.sure[horizon] += [error] * known
            moved = o[:2] in start and (error or _apart(o, start[o[:2]]))
            if o.cls != player and moved and before < CLASS_TICKS <= ticks:
                scores.classes[o.cls].append(error)
        before = ticks


def _chain(
    model: Model, decisions: Sequence[_Decision]
) -> Iterator[tuple[int, Outcome, Transition, bool]]:
    """The ticks so far and the likeliest outcome of each action, each from the one before.

    Last comes whether all have been known.
    """
    state, ticks, known = decisions[0].state, 0, True
    for _, transition in decisions:
        outcomes = model.predict(state, transition.action)
        known = known and bool(outcomes)
        outcomes = outcomes or model.guess(state, transition.action)
        lives = [outcome for outcome in outcomes or () if not outcome.ended]
        if not lives or _interrupted(transition) or ticks >= max(PLAYER_TICKS):
            return
        outcome = max(lives, key=lambda o: o.probability)
        state, ticks = outcome.state, ticks + len(transition.ticks)
        yield ticks, outcome, transition, known
        if outcome.final:
            return


def _interrupted(transition: Transition) -> bool:
    return transition.ended or any(t.died or any(t.crossed) for t in transition.ticks)


def _kinds(reward: float, died: bool) -> list[str]:
    return [kind for kind, holds in zip(_EVENTS, (reward > 0, reward < 0, died)) if holds]


def _matched(real: list[int], foreseen: list[int]) -> tuple[int, int, int]:
    """Each real event takes the latest forecast in its window. A run of spare ones is one."""
    spare = list(foreseen)
    for tick in real:
        if near := [t for t in spare if tick - _LATE_TICKS <= t <= tick + _EARLY_TICKS]:
            spare.remove(max(near, key=lambda t: (t <= tick, -abs(t - tick))))
    both, ticks = len(foreseen) - len(spare), set(foreseen)
    used = ticks.difference(spare)
    false = sum(t - 1 not in ticks and t + 1 not in used for t in spare)
    return len(real), both + false, both


def _apart(a: Obj, b: Obj) -> int:
    """Between middles, on the axis where they differ more, to a whole pixel."""
    return max(abs(2 * (a.x - b.x) + a.w - b.w), abs(2 * (a.y - b.y) + a.h - b.h)) // 2


def _summary(errors: list[int]) -> dict[str, Any]:
    close = sum(error <= CLOSE_PIXELS for error in errors) / len(errors) if errors else None
    middle = median(errors) if errors else None
    return {"forecasts": len(errors), "close": close, "median_error": middle}
