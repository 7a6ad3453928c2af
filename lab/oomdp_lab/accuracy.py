"""How well a run's model predicts fresh play."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, cast

from oomdp import InputError, Model, Obj, Outcome, State, Transition
from oomdp_agents import KwikRmax
from oomdp_lab.runs.episodes import Episode, Moment
from oomdp_lab.runs.playing import MODEL_OPTIONS, play, run_to_play
from oomdp_lab.runs.rule_usage import rule_usage
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import MAX_SEED, check_range
from oomdp_lab.views.wording import counted

FRAMES = 4_000
MAX_FRAMES = 1_000_000
# The horizons, in ticks, at which the positions of the player and of other objects are scored.
PLAYER_TICKS = 1, 8, 16
CLASS_TICKS = 8
# A predicted position is close if it is within this distance of the real one.
CLOSE_PIXELS = 2
# A game shows a reward or a death from this many ticks before its cause, to this many after.
_EARLY_TICKS = 3
_LATE_TICKS = 80
# A rollout of several actions starts from one decision in this many.
_ROLLOUT_STRIDE = 4
_EVENTS = "gains", "losses", "deaths"


class _Decision(NamedTuple):
    """The state with the agent's belief, and the transition that followed."""

    state: State
    transition: Transition


class _RolloutStep(NamedTuple):
    """The predicted `outcome` and the real `transition`, `ticks` after a rollout's start.

    `known` is true if the model knew every action so far, and did not guess.
    """

    ticks: int
    outcome: Outcome
    transition: Transition
    known: bool


@dataclass
class _EventCounts:
    """How many events of one kind were real, how many were predicted, and how many were both."""

    real: int = 0
    predicted: int = 0
    both: int = 0


@dataclass
class _Scores:
    """Errors of position, in pixels, and counts of events and actions.

    `player` is by horizon, and `player_known` is its part from rollouts with no guess.
    `known_but_wrong` counts the known actions whose every outcome misplaced the player.
    """

    player: dict[int, list[int]] = field(default_factory=lambda: {n: [] for n in PLAYER_TICKS})
    player_known: dict[int, list[int]] = field(
        default_factory=lambda: {n: [] for n in PLAYER_TICKS}
    )
    classes: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    events: dict[str, _EventCounts] = field(default_factory=lambda: defaultdict(_EventCounts))
    actions: int = 0
    known: int = 0
    known_but_wrong: int = 0


def check(run: Run | str | Path, *, frames: int = FRAMES, **options: Any) -> dict[str, Any]:
    """Play `frames` with the model frozen, and score its predictions for the actions taken.

    `options` are `play`'s. The result is the JSON of `oomdp check`.
    """
    check_range("--frames", frames, 1, MAX_FRAMES)
    seed = options.pop("seed", 0)
    check_range("--seed", seed, 0, MAX_SEED)
    run = run_to_play(run, **{k: options.pop(k, None) for k in MODEL_OPTIONS})
    if not run.has_model:
        raise InputError(f"{run.settings.agent} learns values, and predicts nothing to check")
    scores, frames_played = _Scores(), 0
    while frames_played < frames:
        episode, model, decisions = _play_episode(run, seed, frames - frames_played, options)
        _score_episode(scores, model, decisions)
        frames_played += episode.frames
        seed = (seed + 1) % (MAX_SEED + 1)
    usage = rule_usage(run)
    return {
        "plays_by": usage.plays_by,
        "summary": usage.summary,
        "frames": frames_played,
        "player": {str(ticks): _summary(errors) for ticks, errors in scores.player.items()},
        "player_known": {str(n): _summary(errors) for n, errors in scores.player_known.items()},
        "classes": {cls: _summary(errors) for cls, errors in sorted(scores.classes.items())},
        **{kind: asdict(scores.events[kind]) for kind in _EVENTS},
        "actions": scores.actions,
        "known": scores.known,
        "known_but_wrong": scores.known_but_wrong,
    }


def as_text(found: dict[str, Any]) -> str:
    """Return the text of `oomdp check`, from the result of `check`."""

    def row(name: str, errors: dict[str, Any]) -> str:
        if not errors["forecasts"]:
            return f"  {name:<24}      no forecast"
        close, error, count = errors["close"], errors["median_error"], errors["forecasts"]
        return f"  {name:<24}{close:>8.0%}{error:>14g} px{count:>12,}"

    def horizon_rows(by_horizon: dict[str, Any]) -> list[str]:
        return [row(f"{counted(int(n), 'tick')} ahead", each) for n, each in by_horizon.items()]

    header = f"{f'within {CLOSE_PIXELS} px':>12}{'median error':>15}{'forecasts':>12}"
    lines = [found["summary"]]
    if found["plays_by"] in ("network", "advantages"):
        lines.append("The scores below are of the unused laws, and say nothing about its play.")
    lines += [f"In {found['frames']:,} frames of fresh play:", f"{'The player':<24}{header}"]
    lines += horizon_rows(found["player"])
    lines += ["The same, where it calls every action known", *horizon_rows(found["player_known"])]
    if found["classes"]:
        lines.append(f"What moves, {CLASS_TICKS} ticks ahead")
        lines += [row(cls, errors) for cls, errors in found["classes"].items()]
    for kind in _EVENTS:
        real, predicted, both = found[kind].values()
        if real or predicted:
            lines.append(
                f"{kind.capitalize()}: {both:,} of {real:,} were foreseen; "
                f"{predicted - both:,} foreseen did not come"
            )
    known, wrong = found["known"], found["known_but_wrong"]
    lines.append(
        f"Known: {known:,} of {found['actions']:,} actions. In {wrong:,} of those "
        f"({wrong / max(known, 1):.1%}) the player ended over {CLOSE_PIXELS} px from every outcome."
    )
    return "\n".join(lines)


def _play_episode(
    run: Run, seed: int, frames: int, options: dict[str, Any]
) -> tuple[Episode, Model, list[_Decision]]:
    """Play one episode. Return it, the agent's model, and the decisions that ran to their end."""
    decisions: list[_Decision] = []
    model = cast(Model, run.checked)

    def note(moment: Moment) -> None:
        nonlocal model
        agent = cast(KwikRmax, moment.agent)
        model = agent.model
        believed = agent.intent[0] if isinstance(agent, KwikRmax) else None
        if moment.transition.whole:
            decisions.append(_Decision(believed or moment.transition.state, moment.transition))

    episode = play(run, seed=seed, frames=frames, onlookers=[note], **options)[0]
    return episode, model, decisions


def _score_episode(scores: _Scores, model: Model, decisions: Sequence[_Decision]) -> None:
    tick = 0
    real_ticks: dict[str, list[int]] = defaultdict(list)
    predicted_ticks: dict[str, list[int]] = defaultdict(list)
    for i, (state, transition) in enumerate(decisions):
        known = model.predict(state, transition.action)
        scores.actions += 1
        if known:
            scores.known += 1
            if _misplaces_player(known, transition, model.domain.player):
                scores.known_but_wrong += 1
        outcomes = known or model.guess(state, transition.action) or ()
        expected_reward = sum(o.probability * o.reward for o in outcomes)
        likely_dies = sum(o.probability for o in outcomes if o.died) >= 0.5
        for kind in _event_kinds(expected_reward, likely_dies):
            predicted_ticks[kind].append(tick)
        for kind in _event_kinds(transition.reward, any(t.died for t in transition.ticks)):
            real_ticks[kind].append(tick)
        tick += len(transition.ticks)
        if i % _ROLLOUT_STRIDE == 0:
            _score_positions(scores, model, decisions[i : i + max(PLAYER_TICKS)])
    for kind in _EVENTS:
        _match_events(scores.events[kind], real_ticks[kind], predicted_ticks[kind])


def _misplaces_player(outcomes: Sequence[Outcome], transition: Transition, player: str) -> bool:
    """Return whether no outcome puts the player close to the real position."""
    truth = transition.next_state.first(player)
    if truth is None or _interrupted(transition) or any(o.ended for o in outcomes):
        return False
    predictions = filter(None, (outcome.state.first(player) for outcome in outcomes))
    return all(_distance(predicted, truth) > CLOSE_PIXELS for predicted in predictions)


def _score_positions(scores: _Scores, model: Model, decisions: Sequence[_Decision]) -> None:
    """Score one rollout. Each horizon is scored at the end of the first action that reaches it."""
    start = {(o.cls, o.id): o for o in decisions[0].transition.state.objects}
    ticks_before = 0
    for step in _rollout(model, decisions):
        truth = {(o.cls, o.id): o for o in step.transition.next_state.objects}
        for predicted in step.outcome.state.objects:
            key = predicted.cls, predicted.id
            if key not in truth:
                continue
            error = _distance(predicted, truth[key])
            if predicted.cls == model.domain.player:
                for horizon in (n for n in PLAYER_TICKS if ticks_before < n <= step.ticks):
                    scores.player[horizon].append(error)
                    if step.known:
                        scores.player_known[horizon].append(error)
            elif ticks_before < CLASS_TICKS <= step.ticks and key in start:
                # A still object that is predicted to stay still would flatter the score.
                stays_still = error == 0 and _distance(predicted, start[key]) == 0
                if not stays_still:
                    scores.classes[predicted.cls].append(error)
        ticks_before = step.ticks


def _rollout(model: Model, decisions: Sequence[_Decision]) -> Iterator[_RolloutStep]:
    """Predict the decisions' actions open-loop, following the likeliest outcome that survives."""
    state, ticks, known = decisions[0].state, 0, True
    for _, transition in decisions:
        outcomes = model.predict(state, transition.action)
        if not outcomes:
            known = False
            outcomes = model.guess(state, transition.action)
        surviving = [outcome for outcome in outcomes or () if not outcome.ended]
        if not surviving or _interrupted(transition) or ticks >= max(PLAYER_TICKS):
            return
        outcome = max(surviving, key=lambda o: o.probability)
        state = outcome.state
        ticks += len(transition.ticks)
        yield _RolloutStep(ticks, outcome, transition, known)
        if outcome.final:
            return


def _interrupted(transition: Transition) -> bool:
    """Return whether a death, a change of screen or the episode's end has moved the player."""
    return transition.ended or any(t.died or any(t.crossed) for t in transition.ticks)


def _event_kinds(reward: float, died: bool) -> list[str]:
    return [kind for kind, holds in zip(_EVENTS, (reward > 0, reward < 0, died)) if holds]


def _match_events(counts: _EventCounts, real: list[int], predicted: list[int]) -> None:
    """Pair the ticks of real and predicted events, and add them to `counts`.

    Each real event takes the latest prediction before it in its window, or else the next one.
    Unmatched predictions on consecutive ticks count as one false alarm.
    """
    unmatched = list(predicted)
    for tick in real:
        if near := [t for t in unmatched if tick - _LATE_TICKS <= t <= tick + _EARLY_TICKS]:
            unmatched.remove(max(near, key=lambda t: (t <= tick, -abs(t - tick))))
    all_ticks = set(predicted)
    matched_ticks = all_ticks.difference(unmatched)
    false_alarms = [t for t in unmatched if t - 1 not in all_ticks and t + 1 not in matched_ticks]
    matches = len(predicted) - len(unmatched)
    counts.real += len(real)
    counts.predicted += matches + len(false_alarms)
    counts.both += matches


def _distance(a: Obj, b: Obj) -> int:
    """Return the Chebyshev distance between two objects' centres, in whole pixels."""
    return max(abs(2 * (a.x - b.x) + a.w - b.w), abs(2 * (a.y - b.y) + a.h - b.h)) // 2


def _summary(errors: list[int]) -> dict[str, Any]:
    if not errors:
        return {"forecasts": 0, "close": None, "median_error": None}
    close = [error for error in errors if error <= CLOSE_PIXELS]
    return {
        "forecasts": len(errors),
        "close": len(close) / len(errors),
        "median_error": median(errors),
    }
