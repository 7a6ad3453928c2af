"""A user's own terms, given as `module:LIST` or as the list itself."""

from oomdp import BoxRelation, Domain, InputError
from oomdp.core.domain import AddedTerms, Term
from oomdp.core.terms import name_of
from oomdp_lab.plugins.loading import Plugin, is_plugin

MAX_TERMS = 256
# The agent of `--task explore` reads no terms, but `abstract` and `--goal` read its recording.
RECORDING_AGENT = "rmax"
_READING_AGENTS = "doormax", "kool", "occam", "dynamics", RECORDING_AGENT


def load_terms(given: object, domain: Domain) -> AddedTerms:
    """The terms that `given` names or lists, in a fixed order; none if it is None.

    Raises InputError unless they can be added to `domain`.
    """
    if given is None:
        return ()
    found = Plugin.of(given).target if isinstance(given, str) else given
    where = f"--terms {given}" if isinstance(given, str) else "terms"
    terms = [found] if isinstance(found, Term | BoxRelation) else found
    if not isinstance(terms, list | tuple):
        raise InputError(f"{where} is no list; give one, such as [Predicate(name, cls, holds)]")
    if len(terms) > MAX_TERMS:
        raise InputError(f"{where} has {len(terms):,} terms; give at most {MAX_TERMS}")
    try:
        domain.with_terms(terms)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    # A stored model numbers its terms, and the order of a user's list must not change that.
    return tuple(sorted(terms, key=repr))


def term_names(terms: AddedTerms, player: str) -> tuple[str, ...]:
    """What a run records of these terms. A relation's name comes with its ranges."""
    return tuple(str(t) if isinstance(t, BoxRelation) else name_of(t, player) for t in terms)


def check_agent_reads(terms: AddedTerms, agent: str, player: str) -> None:
    """Raise InputError unless the named agent can learn with these terms."""
    if terms and not (is_plugin(agent) or agent in _READING_AGENTS):
        raise InputError(f"{agent} has no terms; leave out --terms, or use doormax or kool")
    others = tuple(term for term in terms if not isinstance(term, BoxRelation))
    if agent == "dynamics" and others:
        raise InputError(
            f"dynamics is compiled, and takes only ranges, which {term_names(others, player)[0]} "
            "is not; write it under [relations] in the profile, or use --agent doormax or kool"
        )
