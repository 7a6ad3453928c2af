"""The settings of the value learner, of the policy that acts on it, and of the selector."""

from typing import Annotated

from oomdp.config.fields import Section, number, switch


class ValuesConfig(Section, frozen=True, kw_only=True):
    """Q(λ) on replayed play, with a small network over the terms that hold."""

    hold: Annotated[int, number("How long each choice is held.", "steps", ge=1, le=100)] = 2
    discount: Annotated[
        float, number("The discount of later rewards.", "factor a tick", ge=0, le=0.9999)
    ] = 0.975
    trace_decay: Annotated[
        float, number("The λ of the λ-return that is fitted.", "factor a choice", ge=0, le=1)
    ] = 0.8
    life_cost: Annotated[
        float, number("The cost of losing a life.", "usual rewards", ge=0, le=1000)
    ] = 1.0
    novelty_bonus: Annotated[
        float, number("The bonus for a term that is new.", "usual rewards", ge=0, le=100)
    ] = 0.05
    action_gap: Annotated[
        float, number("How much further a worse action's target is lowered.", "share", ge=0, le=0.9)
    ] = 0.5
    step_size: Annotated[
        float, number("How far one step moves a term's weights.", "weight", ge=0.0001, le=1)
    ] = 0.01
    dropout: Annotated[
        float, number("The chance that a term is left out of a step.", "probability", ge=0, le=0.9)
    ] = 0.5
    weight_decay: Annotated[
        float, number("The pull of the terms' weights towards 0.", "share a step", ge=0, le=1e-5)
    ] = 3e-6
    averaged_fits: Annotated[
        int, number("The policy acts on a running mean of so many fits.", "fits", ge=1, le=1000)
    ] = 10
    replay_ratio: Annotated[
        int, number("The steps that are replayed for each new one.", "steps", ge=1, le=1000)
    ] = 160
    replay_steps: Annotated[
        int, number("The most choices that are kept.", "choices", ge=200, le=200_000)
    ] = 60_000


class ValuePolicyConfig(Section, frozen=True, kw_only=True):
    """Acting on the values, with temporally extended ε-greedy exploration."""

    epsilon_start: Annotated[
        float,
        number("The first chance of a random action.", "probability", ge=0, le=1, training=True),
    ] = 0.2
    epsilon_end: Annotated[
        float, number("What that chance falls to.", "probability", ge=0, le=1, training=True)
    ] = 0.03
    epsilon_eval: Annotated[
        float, number("That chance in evaluation.", "probability", ge=0, le=1)
    ] = 0.008
    temperature: Annotated[
        float,
        number("The softmax's temperature.", "standard deviations of the values", ge=0, le=100),
    ] = 0.15
    long_holds: Annotated[
        bool, switch("Hold a random action for a time with a heavy tail, so that some go far.")
    ] = True
    unstick: Annotated[
        bool, switch("After long with no reward, take many random actions for a while.")
    ] = True


class SelectorConfig(Section, frozen=True, kw_only=True):
    """The choice between the search and the value policy, when `policy` is "auto"."""

    opening_ticks: Annotated[
        int, number("How long the search plays before the values may.", "ticks", ge=0, le=10**7)
    ] = 5000
    turn_ticks: Annotated[
        int, number("The longest turn of either controller.", "ticks", ge=100, le=10**6)
    ] = 2500
    practice_ticks: Annotated[
        int,
        number(
            "Until it has played so long, a search that leads gets half.", "ticks", ge=0, le=10**7
        ),
    ] = 16_000
    search_share: Annotated[
        float, number("The search's share of the play otherwise.", "share", ge=0, le=1)
    ] = 0.1
