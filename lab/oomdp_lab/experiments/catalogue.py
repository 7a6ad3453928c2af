"""The experiments that `oomdp experiment` knows by name."""

from oomdp.core.blame import blamed
from oomdp.core.errors import InputError, unknown_name
from oomdp_lab.experiments import boxes, deterministic, homomorphisms, pitfall, stochastic
from oomdp_lab.experiments.spec import Arm, Experiment
from oomdp_lab.plugins.loading import Plugin, is_plugin

EXPERIMENTS: dict[str, Experiment] = {
    experiment.name: experiment
    for module in (deterministic, stochastic, homomorphisms, boxes, pitfall)
    for experiment in module.EXPERIMENTS
}


def find_experiment(name: str) -> Experiment:
    """The shipped experiment of this name, or the user's own at `module:name`.

    A user's may be an Experiment, or a function that returns one.
    """
    if is_plugin(name):
        found = Plugin.of(name).target
        if callable(found):
            found = blamed(f"{name}() failed", found)
        if not isinstance(found, Experiment):
            raise InputError(f"{name} is a {type(found).__name__}; it must be an Experiment")
        if not all(isinstance(arm, Arm) for arm in dict(found.arms).values()):
            raise InputError(f"{name} has arms that are not all Arm(trial, seeds); make them so")
        return found
    if name.lower() not in EXPERIMENTS:
        raise unknown_name("experiment", name, EXPERIMENTS)
    return EXPERIMENTS[name.lower()]
