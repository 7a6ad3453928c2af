"""Explaining one decision: the action taken, the alternatives, and the rules behind them."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any, cast

from oomdp import InputError, State, true_terms
from oomdp_agents import KwikRmax
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.runs.files import write_atomically
from oomdp_lab.runs.playing import MODEL_OPTIONS, play, run_to_play
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import MAX_FRAMES, check_range
from oomdp_lab.views.pictures import png
from oomdp_lab.views.viewing import route
from oomdp_perception.overlay import draw

# How many steps of a plan, and how many rules behind it, the text shows.
_SHOWN_STEPS = 6
_SHOWN_REASONS = 3
# Values that differ by less than this are printed alike.
_VALUE_TOLERANCE = 0.005


def why(
    run: Run | str | Path, frame: int, *, image: str | Path | None = None, **options: Any
) -> dict[str, Any]:
    """Explain the decision at `frame` of the first episode that `play` gives with `options`.

    For a frame of the idle start, that is the first decision.
    The result is the JSON of `oomdp why`. `image` names a PNG for the screen, with the plan on it.
    """
    check_range("--frame", frame, 0, MAX_FRAMES - 1)
    run = run_to_play(run, **{k: options.pop(k, None) for k in MODEL_OPTIONS})
    if run.settings.planner:
        fix = "add --planner default to see what the shipped planner would do"
        raise InputError(f"the choices of {run.settings.planner} cannot be explained; {fix}")
    if not run.simulated:
        fix = "train with --agent dynamics"
        raise InputError(f"{run.settings.agent} does not decide by its printed rules; {fix}")
    if image is not None and Path(image).suffix.lower() != ".png":
        raise InputError(f"--image {image} must name a file that ends in .png")
    last: list[Moment] = []  # the moment of the decision, after the one before it
    decided: list[KwikRmax] = []  # the agent as it was then, since it may play on

    def note(moment: Moment) -> None:
        if not last or last[-1].episode.frames <= frame:
            last[:] = [*last[-1:], moment]
            decided[:] = [copy(cast(KwikRmax, moment.agent))]

    # A limit that fell within the idle start would shorten it, and so change the episode.
    noops = run.settings.noops if options.get("noops") is None else options["noops"]
    (episode,) = play(run, frames=max(frame, noops) + 1, onlookers=[note], **options)
    if episode.frames <= frame:
        raise InputError(f"--frame is {frame:,}, and the episode has {episode.frames:,}; give less")
    (actor,) = decided
    state, steps = actor.intent
    assert state is not None
    action = actor.model.domain.name(last[-1].transition.action)
    # The agent's own state has its belief in place of the velocities that were observed.
    seen = last[0].transition.ticks[-1].state if len(last) > 1 else state
    if image is not None:
        screen = last[0].info["screens"][-1 if len(last) > 1 else 0]
        picture = draw(screen, state.objects, [action], route(actor.model, state, steps))
        write_atomically(Path(image), png(picture))
    return {
        "frame": frame,
        "action": action,
        "terms": true_terms(actor.model.domain, seen),
        "searched": actor.controller != "values" and not actor.reason,
        "reason": actor.reason or None,
        "lack": run.simulated.lack if run.simulated else None,
        **_alternatives(run, state),
    }


def _alternatives(run: Run, state: State) -> dict[str, list[dict[str, Any]]]:
    """The search's "options", or the value policy's "choices". The other list is empty."""
    from oomdp.values.action_values import ActionValues  # numba is slow to import
    from oomdp.values.explanation import explained_values
    from oomdp_agents.beam.explanation import options as beam_options
    from oomdp_agents.beam.planner import BeamSearch
    from oomdp_agents.default import plays_by_values
    from oomdp_agents.platformer.explanation import options as platformer_options
    from oomdp_agents.platformer.view import view_of

    model = run.simulated
    assert model is not None
    if plays_by_values(model, training=False):
        values = ActionValues.of(model.rulebook, model.domain)
        found = explained_values(values, model.steered_scene(state))
        return {"options": [], "choices": list(map(_as_json, found))}
    if model.is_platformer:
        view = view_of(model, state)
        options = platformer_options(view, run.profile.heading, model.config) if view else []
    else:
        options = beam_options(BeamSearch(model.config), model.forecast(state))
    return {"options": list(map(_as_json, options)), "choices": []}


def _as_json(alternative: Any) -> dict[str, Any]:
    """An `Option` or an `ActionValue`. The JSON's key for its value is "worth"."""
    found = {"worth" if key == "value" else key: v for key, v in alternative._asdict().items()}
    for key in found.keys() & {"reasons", "held"}:
        found[key] = [reason._asdict() for reason in found[key]]
    return found


def as_text(found: dict[str, Any]) -> str:
    """Return the text of `oomdp why`, from the result of `why`."""
    action, options = found["action"], found["options"]
    headline = f"At frame {found['frame']:,} it chose {action}."
    terms = f"Terms that hold: {'; '.join(found['terms']) or 'none'}"
    if found["choices"]:
        return "\n".join([headline, terms, *_choice_lines(found)])
    chosen_first = sorted(options, key=lambda option: action not in option["actions"])
    if not found["searched"]:
        headline += f" It made no search: {found['reason']}."
    elif chosen_first[0]["worth"] < options[0]["worth"] - _VALUE_TOLERANCE:
        headline += " Below, each action has a whole search to itself, which finds a little more."
    if found["lack"]:
        headline += f"\nThe model is incomplete, with {found['lack']}."
    return "\n".join([headline, terms, *_option_lines(chosen_first)])


def _option_lines(options: list[dict[str, Any]]) -> Iterator[str]:
    """Describe the best plan after each first action. The chosen action comes first."""
    yield "The best plan after each first action (a value of 1 is a small reward now):"
    first_action_with: dict[tuple[str, ...], str] = {}
    for number, option in enumerate(options):
        heading = (
            f"{' ' if number else '*'} {', '.join(option['actions'])}: "
            f"value {option['worth']:.2f}, survives {option['survival']:.0%}"
        )
        dangers = [r for r in option["held"] if "loses a life" in r["rule"]]
        reasons = [("", reason) for reason in option["reasons"][:_SHOWN_REASONS]]
        reasons += [("if held, ", danger) for danger in dangers[:1]]
        rules = tuple(prefix + reason["rule"] for prefix, reason in reasons)
        if rules in first_action_with:
            same = f"by the rules of {first_action_with[rules]}" if rules else "and meets no rule"
            yield f"{heading}, {same}"
            continue
        first_action_with[rules] = option["actions"][0]
        yield heading
        yield f"    plan: {_plan_text(option['plan'])}"
        for prefix, reason in reasons:
            yield f"    {prefix}tick {reason['tick']}, {reason['chance']:.0%}: {reason['rule']}"


def _plan_text(plan: list[tuple[str, int]]) -> str:
    steps = [f"{name} x{repeats}" if repeats > 1 else name for name, repeats in plan]
    if len(steps) > _SHOWN_STEPS:
        steps[_SHOWN_STEPS:] = ["..."]
    return ", ".join(steps)


def _choice_lines(found: dict[str, Any]) -> Iterator[str]:
    """Describe each action's value, the best first."""
    choices, action = found["choices"], found["action"]
    if action not in choices[0]["actions"]:
        reason = found["reason"] or "it draws among the actions whose values are nearly the best"
        yield f"That is not the best action now: {reason}."
    yield "Each action's value (1 is a usual reward now), and what sets it apart from the rest:"
    for number, choice in enumerate(choices):
        chosen = action in choice["actions"]
        yield f"{'*' if chosen else ' '} {', '.join(choice['actions'])}: {choice['worth']:+.3f}"
        if chosen or number in (0, len(choices) - 1):
            yield from (f"    {rule}" for rule in choice["advantages"][:_SHOWN_REASONS])
            for term, influence in choice["terms"][:_SHOWN_REASONS]:
                yield f"    {influence:+.3f} because {term}"
