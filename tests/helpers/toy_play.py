"""Ways to run the default agent, and its parts, on the toy platformer."""

from random import Random

import toy_platformer as toy
from oomdp import Dynamics, Transition
from oomdp.config import Config
from oomdp_agents import KwikRmax, episode
from oomdp_agents.choosing import choose_planner
from oomdp_agents.platformer.view import view_of


def written_model(book=toy.RULEBOOK, config=None):
    """A model that has learned nothing, and is given a rulebook."""
    model = Dynamics(toy.DOMAIN, config or Config())
    model.rulebook = book
    return model


def played(model, env, seed=0, frozen=True):
    """The transitions of one episode of the default agent."""
    planner = choose_planner(model, None, (toy.SIZE, toy.SIZE))
    agent = KwikRmax(model, planner, Random(seed), frozen=frozen)
    return [transition for transition, _ in episode(env, agent, seed)]


def filtered(model, env, names):
    """Take the named actions. Yield each transition, from and to states with the model's belief."""
    state = model.believe(env.reset()[0], None)
    for action in map(toy.DOMAIN.actions.index, names):
        after, _, ended, truncated, info = env.step(action)
        transition = Transition(state, action, info["ticks"], ended, truncated)
        state = model.believe(after, transition)
        yield transition, state
        if ended:
            return


def view(model, state):
    """The platformer's laws, belief and forecast in a believed state."""
    return view_of(model, state)


def watched_view(model, phase=0, start_x=toy.START_X):
    """The view at the start of an episode, had the player first stood and watched the pendulum."""
    # Two steps show that the player is alive, and the watch lasts a whole number of swings.
    names = ["Left", "Right", *["Wait"] * (int(2 * toy.PERIOD) - 2)]
    *_, (_, state) = filtered(model, toy.ToyPlatformer(phase, start_x), names)
    return view(model, state)
