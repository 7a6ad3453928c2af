"""What `Dynamics` asks of an engine, and the evidence that both engines keep."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import msgspec

from oomdp.config import Config
from oomdp.core.domain import Domain
from oomdp.core.paths import Path
from oomdp.core.state import State
from oomdp.core.transition import Outcomes, Tick, Transition
from oomdp.dynamics.clock import TimeRewards
from oomdp.dynamics.incidents import Incident
from oomdp.dynamics.motion import MotionEvidence
from oomdp.dynamics.rulebook import FORMAT, Body, Rulebook
from oomdp.dynamics.scene import Scene


class CommonEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """What has been observed that does not depend on how the player moves.

    Attributes:
        ticks: The number of ticks learned from.
        fitted: What that number was at the last fit.
        motions: By class.
    """

    ticks: int = 0
    fitted: int = 0
    motions: dict[str, MotionEvidence] = {}
    time_rewards: TimeRewards = msgspec.field(default_factory=TimeRewards)

    def fit(self, config: Config, in_maze: bool = False) -> Rulebook:
        """A rulebook with only the laws that follow from this evidence."""
        laws = (each.law(cls, in_maze, config.motion) for cls, each in sorted(self.motions.items()))
        return Rulebook(
            format=FORMAT,
            body=Body(count=self.ticks),
            motions=tuple(filter(None, laws)),
            each_tick=self.time_rewards.law(),
        )


@runtime_checkable
class Simulator(Protocol):
    """One imagined moment of play. It is an immutable value, and a predicted state's belief.

    Each engine has one compiled tick, which its simulator and its planner both run.
    """

    def step(self, action: int) -> "Simulator | None":
        """The moment after a whole action; None if the rulebook cannot even guess at it."""

    @property
    def known(self) -> bool:
        """Whether the action that led here met only laws and rules that rest on samples."""

    def outcomes(self) -> Outcomes:
        """Of the action that led here: surviving it, with the mean reward, and dying in it."""

    def path(self, action: int) -> Path:
        """How far the player is from here after each tick of an action."""


class Engine(Protocol):
    """One family of games' mechanics: a filter, a learner of laws and rules, and a simulator.

    It appends to `incidents` as it learns, and whoever reads them empties the list.
    """

    domain: Domain
    incidents: list[Incident]

    @property
    def rulebook(self) -> Rulebook:
        """All that the filter and the simulator go by."""

    @rulebook.setter
    def rulebook(self, book: Rulebook) -> None: ...

    def first_scene(self, state: State) -> Scene:
        """The belief at the start of an episode."""

    def next_scene(self, before: Scene, action: int, tick: Tick, first: bool) -> Scene:
        """The belief after one tick, which may be the `first` of its action. It learns nothing."""

    def observe(self, scenes: Sequence[Scene], transition: Transition, is_start: bool) -> None:
        """Add a transition to the evidence. `scenes` are before it and after each of its ticks.

        `is_start` says that it does not follow on from the last one observed.
        """

    def interrupt(self) -> None:
        """Close the evidence of this stretch of play, since the next tick will not follow on."""

    def fit(self) -> None:
        """Replace the rulebook by the one that all the evidence gives."""

    def revise(self) -> None:
        """Between fits, refit whatever cannot wait for the next one."""

    def simulator(self, scene: Scene) -> Simulator | None:
        """The moment from which to imagine what follows `scene`; None if there is none yet."""
