"""Drawing play tick by tick, for a window or a video."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from oomdp import Domain, Model, Obj, State
from oomdp.core.relations import relation
from oomdp.worlds import World
from oomdp_agents import KwikRmax, Step
from oomdp_lab.recipes import Env
from oomdp_lab.runs.episodes import Moment
from oomdp_perception.overlay import Image, draw


class Sink(Protocol):
    """Anything that takes a stream of images, such as a window or a video."""

    def show(self, image: Image) -> None: ...


class Screening:
    """An onlooker that draws every tick, with boxes, relations, the action and the plan."""

    def __init__(self, env: Env, sinks: Sequence[Sink]) -> None:
        self._env, self._sinks = env, sinks

    def __call__(self, moment: Moment) -> None:
        for image in self._images(moment):
            for sink in self._sinks:
                sink.show(image)

    def _images(self, moment: Moment) -> Iterator[Image]:
        env, (transition, info, agent, episode) = self._env, moment
        domain = env.domain if isinstance(env, World) else env.profile.domain
        score = episode.score - transition.reward
        ahead = route(agent.model, *agent.intent) if isinstance(agent, KwikRmax) else []
        for i, tick in enumerate(transition.ticks):
            score += tick.reward
            caption = [f"{domain.name(transition.action)}    return {score:g}"]
            if isinstance(env, World):
                yield draw(env.picture(tick.state), caption=caption, scale=(2, 2))
                continue
            caption.append("  ".join(relations(domain, tick.state)))
            yield draw(info["screens"][i], tick.state.objects, caption, ahead[i + 1 :])


def relations(domain: Domain, state: State) -> list[str]:
    """List the relations that hold between the player and other objects, as text."""
    player = state.first(domain.player)
    if player is None:
        return []
    found = ((relation(player, o, domain.reach), o.cls) for o in state.objects if o is not player)
    return list(dict.fromkeys(f"{name}({player.cls}, {cls})" for name, cls in found if name))


def route(model: Model, state: State | None, steps: Sequence[Step]) -> list[tuple[float, float]]:
    """Return the predicted position of the player's centre at each tick of the plan `steps`."""
    points = []
    for step in steps:
        player = state and state.first(model.domain.player)
        if state is None or player is None:
            break
        x, y = _centre(player)
        points += [(x + dx, y + dy) for dx, dy in ((0, 0), *model.trace(state, step.action))]
        guesses = () if step.expected else model.guess(state, step.action) or ()
        state = step.expected or next((o.state for o in guesses if not (o.ended or o.final)), None)
    return points


def _centre(o: Obj) -> tuple[float, float]:
    return o.x + o.w / 2, o.y + o.h / 2
