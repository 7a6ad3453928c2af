"""What a model can tell a search besides its predictions."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from oomdp.config import Config
from oomdp.core.domain import Domain
from oomdp.core.state import State
from oomdp.core.transition import Vector

if TYPE_CHECKING:
    from oomdp.core.jit import Array
    from oomdp.dynamics.belief import Scene
    from oomdp.dynamics.events import Sighting
    from oomdp.dynamics.forecast import Forecast
    from oomdp.dynamics.platformer.forecast import RoomForecast
    from oomdp.dynamics.platformer.simulator.laws import Laws
    from oomdp.dynamics.rulebook import Rulebook
    from oomdp.values.policy import Policy


class Simulated(Protocol):
    """A model whose laws and rules a compiled search can run."""

    domain: Domain
    config: Config

    @property
    def rulebook(self) -> "Rulebook":
        """All that it has learned."""

    @property
    def sightings(self) -> "list[Sighting]":
        """The contacts, exits and crossings of the last tick that it learned from."""

    def forecast(self, state: State) -> "Forecast":
        """What will happen from `state` on, whatever the player does."""

    def scene(self, state: State) -> "Scene":
        """What it believes in `state`. It has a stance if the player is under gravity."""

    def policy(self, training: bool) -> "Policy | None":
        """The rulebook's advantages, if it has any; in training, the latest, in their turns.

        It learns them only in an episode whose planner asks for them in training.
        """

    @property
    def laws(self) -> "Laws | None":
        """The rulebook's laws under gravity, if it has any."""

    @property
    def tried(self) -> "Array":
        """How often each action has been tried in each area under gravity, by its slot."""

    @property
    def steering_ticks(self) -> int:
        """How many ticks of flight have shown whether the stick steers him."""

    def outlook(self, state: State) -> "RoomForecast":
        """`forecast`, for a player under gravity."""


class Guidance(NamedTuple):
    """The shipped agent picks its planner by what a model offers here.

    `pace` gives the player's best speed in a direction, in pixels a tick. A `stochastic` model
    expects its likeliest outcome to fail now and then.
    """

    pace: Callable[[Vector], float] | None = None
    stochastic: bool = False
    simulated: Simulated | None = None
