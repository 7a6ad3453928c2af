"""Object-oriented MDPs: objects, states, terms, and the models that learn over them."""

from oomdp.arena.model import Arena
from oomdp.contact.model import Contact
from oomdp.domain import Attribute, Domain, Relation, Test
from oomdp.doormax import Doormax
from oomdp.errors import InputError
from oomdp.guidance import Guidance
from oomdp.kool import Kool
from oomdp.model import Model
from oomdp.occam import Occam
from oomdp.state import Obj, State
from oomdp.transition import Outcome, Tick, Transition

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
