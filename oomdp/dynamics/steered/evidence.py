"""All that has been observed of a steered player, in bounded form, and the rulebook it gives."""

from functools import partial

import msgspec
from msgspec.structs import replace

from oomdp.config import Config
from oomdp.config.model import SteeredConfig
from oomdp.core.domain import Domain
from oomdp.dynamics.engine import CommonEvidence
from oomdp.dynamics.rulebook import Body, Move, Rule, Rulebook, Solid
from oomdp.dynamics.rulebook.common import CONTACTS, UNTRIED, ContactKind
from oomdp.dynamics.screen import sign_of
from oomdp.dynamics.steered import kinematics
from oomdp.dynamics.steered.credit import Cause, CreditEvidence, Occurrence
from oomdp.dynamics.steered.jumps import JumpEvidence
from oomdp.dynamics.steered.kinematics import KNOWN_AFTER_TICKS, StepSample
from oomdp.dynamics.steered.meters import MeterEvidence
from oomdp.dynamics.steered.rules import fit_rules
from oomdp.dynamics.steered.shots import Launch, Press, fit_shots
from oomdp.dynamics.steered.solids import SolidEvidence
from oomdp.dynamics.steered.terms import OVERLAPPING
from oomdp.dynamics.steered.walls import WallEvidence

# An object leaves when it is this near to the furthest that its class has been.
EXIT_MARGIN_PIXELS = 3
# Each class gives this many of its latest contacts to the guess for an untried class.
_POOLED_OCCURRENCES = 8


class SteeredEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """The evidence behind each kind of law and rule.

    Attributes:
        lengths: By action, its ticks. `samples` and `presses` are by action too.
        launches: By the side that the shots flew to.
        solids: By colour. `solid_count` is how many were solid at the last fit.
        meters: By name.
    """

    lengths: dict[int, int] = {}
    samples: dict[int, list[StepSample]] = {}
    presses: dict[int, list[Press]] = {}
    launches: dict[int, list[Launch]] = {}
    walls: WallEvidence = msgspec.field(default_factory=WallEvidence, name="ground")
    solids: dict[str, SolidEvidence] = {}
    solid_count: int = 0
    meters: dict[str, MeterEvidence] = {}
    credit: CreditEvidence = msgspec.field(default_factory=CreditEvidence)
    jumps: JumpEvidence = msgspec.field(default_factory=JumpEvidence, name="rises")

    def fit(self, domain: Domain, common: CommonEvidence, config: Config) -> Rulebook:
        """Learn every law and rule afresh.

        It first revises the evidence: credit is reassigned, and a new solid colour takes over the
        stops that single edges had to explain.
        """
        own = config.steered
        self.credit.reassign(common.ticks, domain.player, own, len(domain.relations))
        solids = self._fit_solids() if own.solids else ()
        has_walls = bool(solids) or (own.mazes and self.walls.is_maze())
        moves, body = self._fit_body(domain, own)
        rules, tried = self._fit_rules(domain, common, own)
        # Where contacts are known to pay, a place needs more than one reward to be believed.
        least_rewards = 3 if any(rule.reward for rule in rules) else 1
        places = self.walls.places(self.credit.without_cause(), least_rewards)
        meters = [each.law(name) for name, each in sorted(self.meters.items()) if each.spans]
        walls, ways = self.walls.maps()
        return replace(
            common.fit(config, in_maze=has_walls),
            body=replace(body, maze=has_walls and not solids, count=common.ticks),
            moves=tuple(moves),
            solids=solids,
            shots=tuple(fit_shots(self.presses, self.launches, domain.actions))
            if own.shots
            else (),
            meters=tuple(meters) if own.meters else (),
            rules=tuple(rules),
            places=tuple(places) if own.places else (),
            tried=tried,
            unexplained=self.credit.unexplained_deaths,
            walls=walls,
            ways=ways,
        )

    def _fit_solids(self) -> tuple[Solid, ...]:
        laws = (each.law(colour) for colour, each in sorted(self.solids.items()))
        solids = tuple(filter(None, laws))
        if len(solids) > self.solid_count:
            self.walls.forget_stops()
        self.solid_count = len(solids)
        return solids

    def _fit_body(self, domain: Domain, config: SteeredConfig) -> tuple[list[Move], Body]:
        samples = self.samples
        four_way = config.four_way and kinematics.is_four_way(samples, domain)
        if four_way:
            ways = kinematics.directions(domain)
            samples = {action: own for action, own in samples.items() if len(ways[action]) < 2}
        moves, error = kinematics.fit_moves(samples, domain, four_way, config.inertia)
        glides = config.gliding and kinematics.glides(samples, moves, domain.actions)
        known = {
            domain.actions[action]: ticks
            for action, ticks in sorted(self.lengths.items())
            if len(self.samples.get(action, ())) >= KNOWN_AFTER_TICKS
        }
        body = Body(
            ticks=known,
            error=error,
            range=tuple(self.walls.range) or None,  # type: ignore[arg-type]
            firm=self.walls.firm_sides(),
            glides=glides,
            four_way=four_way,
        )
        return kinematics.strong_moves(moves) if glides else moves, body

    def _fit_rules(
        self, domain: Domain, common: CommonEvidence, config: SteeredConfig
    ) -> tuple[list[Rule], dict[ContactKind, dict[str, int]]]:
        """The rules of every cause, and a rulebook's `tried`."""
        settled: dict[Cause, list[Occurrence]] = {}
        for cause, own in sorted(self.credit.occurrences, key=lambda pair: pair[0]):
            if usable := [o for o in own if o.died or (o.complete and not o.while_dying)]:
                settled[cause] = usable
        rules, tried = [], {}
        fit = partial(fit_rules, conditions=config.conditions, relations=domain.relations)
        for cause, own in settled.items():
            rules += fit(cause, self._line_of(cause, common), own)
        for on in CONTACTS:
            by_class = {cause.of: own for cause, own in settled.items() if cause.on == on}
            tried[on] = {cls: sum(map(_weight, own)) for cls, own in by_class.items()}
            pool = [each for own in by_class.values() for each in own[-_POOLED_OCCURRENCES:]]
            if pool and config.pooling:
                rules += fit(Cause(on, UNTRIED), None, pool)
        return rules, tried

    def _line_of(self, cause: Cause, common: CommonEvidence) -> float | None:
        """The `at` of a cause's rules."""
        if cause.on in CONTACTS:
            return None
        if cause.on != "leaves":
            return float(cause.detail)
        furthest = common.motions.get(cause.of, self.walls).range[cause.detail]
        return furthest - EXIT_MARGIN_PIXELS * sign_of(cause.detail)


def _weight(occurrence: Occurrence) -> int:
    """How many tries a contact counts as. A death is telling, and a harmless graze is not."""
    if occurrence.died:
        return 2
    return 1 if occurrence.bits & OVERLAPPING or occurrence.reward else 0
