"""Object-oriented MDPs: objects, states, terms, and the models that learn over them."""

from typing import TYPE_CHECKING

from oomdp.core.domain import Attribute, Chain, Domain, Predicate, RangeTest, Relation, Test, Tied
from oomdp.core.errors import InputError
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.relations import BoxRelation
from oomdp.core.state import Obj, State
from oomdp.core.terms import true_terms
from oomdp.core.transition import Outcome, Tick, Transition
from oomdp.kool import Kool
from oomdp.learners.doormax import Doormax
from oomdp.learners.occam import Occam

if TYPE_CHECKING:
    from oomdp.dynamics.model import Dynamics

__version__ = "0.2.0"
__all__ = [
    "Attribute",
    "BoxRelation",
    "Chain",
    "Domain",
    "Doormax",
    "Dynamics",
    "Guidance",
    "InputError",
    "Kool",
    "Model",
    "Obj",
    "Occam",
    "Outcome",
    "Predicate",
    "RangeTest",
    "Relation",
    "State",
    "Test",
    "Tick",
    "Tied",
    "Transition",
    "true_terms",
]


def __getattr__(name: str) -> type["Dynamics"]:
    # It is imported on first use, since it needs numba, which is slow to import.
    if name != "Dynamics":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from oomdp.dynamics.model import Dynamics

    return Dynamics
