"""The settings of fitted Q-iteration, of the policy that acts on it, and of the selector."""

from typing import Annotated

from oomdp.config.fields import Section, number, switch


class ValuesConfig(Section, frozen=True, kw_only=True):
    """Fitted Q-iteration, with an action's value as a sum of rules."""

    discount: Annotated[
        float, number("The discount of later rewards.", "factor a step", ge=0, le=0.9999)
    ] = 0.975
    trace_decay: Annotated[
        float, number("The λ of the λ-return that is fitted.", "factor a step", ge=0, le=1)
    ] = 0.8
    life_cost: Annotated[
        float, number("The cost of losing a life.", "usual rewards", ge=0, le=1000)
    ] = 1.5
    novelty_bonus: Annotated[
        float,
        number(
            "The bonus for a place, over the root of its visits.", "usual rewards", ge=0, le=100
        ),
    ] = 0.15
    learning_rate: Annotated[
        float, number("How far a sweep moves a rule's weights.", "share", ge=0.001, le=1)
    ] = 0.5
    ridge: Annotated[
        float, number("The pull of each weight towards 0.", "steps", ge=1, le=10**6)
    ] = 150.0
    max_terms: Annotated[int, number("The most tests in one rule.", "tests", ge=1, le=16)] = 4
    max_advantages: Annotated[
        int, number("The most rules that tell actions apart.", "rules", ge=1, le=2000)
    ] = 150
    replay_steps: Annotated[
        int, number("The latest steps that each fit uses.", "steps", ge=200, le=10**6)
    ] = 30_000


class ValuePolicyConfig(Section, frozen=True, kw_only=True):
    """Acting on the values, with temporally extended ε-greedy exploration."""

    epsilon_start: Annotated[
        float,
        number("The first chance of a random action.", "probability", ge=0, le=1, training=True),
    ] = 0.12
    epsilon_end: Annotated[
        float, number("What that chance falls to.", "probability", ge=0, le=1, training=True)
    ] = 0.03
    epsilon_eval: Annotated[
        float, number("That chance in evaluation.", "probability", ge=0, le=1)
    ] = 0.008
    action_repeat: Annotated[
        int, number("How long each choice is held.", "steps", ge=1, le=100)
    ] = 3
    temperature: Annotated[
        float,
        number("The softmax's temperature.", "standard deviations of the values", ge=0, le=100),
    ] = 0.15
    long_holds: Annotated[
        bool, switch("Hold a random action for a time with a heavy tail, so that some go far.")
    ] = True
    unstick: Annotated[
        bool, switch("After long with no reward, explore as at the start of training.")
    ] = True


class SelectorConfig(Section, frozen=True, kw_only=True):
    """The choice between the search and the value policy, when `policy` is "auto"."""

    opening_ticks: Annotated[
        int, number("How long the search plays before the values may.", "ticks", ge=0, le=10**7)
    ] = 1200
    turn_ticks: Annotated[
        int, number("The longest turn of either controller.", "ticks", ge=100, le=10**6)
    ] = 500
    favour_ticks: Annotated[
        int,
        number(
            "How long the values get extra turns, as they learn slowly.", "ticks", ge=1, le=10**7
        ),
    ] = 16_000
