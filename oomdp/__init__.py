"""Object-oriented MDPs: objects, states, terms, and the models that learn over them."""

from oomdp.arena.model import Arena
from oomdp.contact.model import Contact
from oomdp.core.domain import Attribute, Domain, Relation, Test
from oomdp.core.errors import InputError
from oomdp.core.guidance import Guidance
from oomdp.core.model import Model
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Tick, Transition
from oomdp.kool import Kool
from oomdp.learners.doormax import Doormax
from oomdp.learners.occam import Occam

__all__ = [
    "Arena",
    "Attribute",
    "Contact",
    "Domain",
    "Doormax",
    "Guidance",
    "InputError",
    "Kool",
    "Model",
    "Obj",
    "Occam",
    "Outcome",
    "Relation",
    "State",
    "Test",
    "Tick",
    "Transition",
]
