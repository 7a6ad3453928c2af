"""The platformer's credit assignment, and all its learning, on a toy whose deaths show late."""

import pytest
from msgspec.structs import replace

import toy_platformer as toy
from oomdp import Dynamics, Tick
from oomdp.config import Config
from oomdp.config.platformer import PlatformerConfig
from oomdp.dynamics.platformer.credit.causes import likeliest_cause
from oomdp.dynamics.platformer.depths import MIDDLE
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.facts import FactCounts, PlaceAttempt, Touch
from oomdp.dynamics.platformer.learner import PlatformerLearner
from toy_play import filtered, played, view, written_model

# The laws of motion are written, and nothing is known of any touch.
NO_RULES = replace(toy.RULEBOOK, rules=(), tested=())
DYING = ["Wait"] * toy.DYING_TICKS


class Lesson:
    """One scripted episode, and what the learner has drawn from it."""

    def __init__(self, env, names, **settings):
        model = written_model(NO_RULES, Config(platformer=PlatformerConfig(**settings)))
        self.evidence, self.refits, learner = PlatformerEvidence(), [], None
        self.evidence.layout_signatures = [layout.look for layout in NO_RULES.layouts]
        for transition, state in filtered(model, env, names):
            before, after = view(model, transition.state), view(model, state)
            learner = learner or PlatformerLearner(self.evidence, after.laws, [])
            (tick,) = transition.ticks
            self.refits.append(
                learner.learn(after.laws, before.belief, after.belief, tick, first=True, last=True)
            )
        self.died = tick.died

    def facts(self, fact_type):
        groups = self.evidence.facts.groups.values()
        return [fact for counts in groups for fact in counts if isinstance(fact, fact_type)]

    def effects(self):
        return {(touch.cls, touch.effect) for touch in self.facts(Touch) if touch.effect}

    def harmless(self, cls):
        return [touch for touch in self.facts(Touch) if touch.cls == cls and not touch.effect]


def struck_by_the_pendulum(names=DYING, **settings):
    """The player walks under it as it comes down, and then lies there as it swings on."""
    return Lesson(toy.ToyPlatformer(phase=20, start_x=74), ["Right"] * 3 + names, **settings)


def touch(cls, across, effect=""):
    return Touch(cls, "", "", (), across, MIDDLE, effect)


def test_a_late_death_is_credited_to_the_touch_that_stopped_the_player():
    lesson = struck_by_the_pendulum()
    assert lesson.died and lesson.effects() == {("pendulum", "kills")}
    assert not [each for each in lesson.facts(PlaceAttempt) if each.outcome == "dies"]


def test_touches_while_dying_count_as_harmless_until_the_death_retracts_them():
    assert struck_by_the_pendulum(DYING[:-2]).harmless("pendulum")
    assert not struck_by_the_pendulum().harmless("pendulum")
    assert struck_by_the_pendulum(retraction=False).harmless("pendulum")


def test_sinking_is_credited_to_the_pit_and_the_steps_before_stay_harmless():
    lesson = Lesson(toy.ToyPlatformer(start_x=30), ["Right"] * 5 + DYING)
    assert lesson.died and lesson.effects() == {("pit", "sinks")}
    assert {each.across for each in lesson.harmless("pit")} == {0, 2}
    (rule,) = lesson.evidence.fit(toy.DOMAIN, NO_RULES).rules
    assert (rule.of, rule.depth[0], rule.kills) == ("pit", 4, 1) and rule.drops > 0


def test_a_death_with_nothing_touched_is_credited_to_its_place():
    class Cursed(toy.ToyPlatformer):
        def step(self, action):
            self.dying = self.dying or int(self.hero.x == 20)
            return super().step(action)

    lesson = Lesson(Cursed(), ["Right"] * 20)
    fatal = [(each.x, each.action) for each in lesson.facts(PlaceAttempt) if each.outcome == "dies"]
    assert lesson.died and not lesson.effects()
    assert fatal == [(20, toy.DOMAIN.actions.index("Right"))]


def test_a_reward_is_credited_to_the_key_that_has_vanished_and_not_to_the_ladder():
    names = ["Right", *["Up"] * 17, *["Right"] * 12]
    lesson = Lesson(toy.ToyPlatformer(start_x=toy.LADDER_X - 2), names)
    assert lesson.effects() == {("key", "pays")} and lesson.harmless("ladder")


def test_only_a_tick_that_teaches_something_asks_for_a_refit():
    lesson = Lesson(toy.ToyPlatformer(start_x=30), ["Right"] * 4)
    assert lesson.refits == [False, False, True, True]  # The last two touch the unknown pit.


@pytest.mark.parametrize(
    ("known", "cause"),
    [
        ([], "deep"),
        ([touch("deep", 6)] * 2, "shallow"),
        ([touch("shallow", 3, "kills")], "shallow"),
    ],
    ids=["the deeper", "the one with no negative examples", "the one that has killed before"],
)
def test_the_likeliest_cause_is(known, cause):
    facts = FactCounts()
    for fact in known:
        facts.add(fact)
    assert likeliest_cause(facts, [touch("deep", 6), touch("shallow", 3)], "kills").cls == cause


def learned(seed):
    """Train the default agent from nothing, until it gets the key in evaluation too."""
    model = Dynamics(toy.DOMAIN)
    for number in range(15):
        game = played(model, toy.ToyPlatformer(7 * number), 100 * seed + number, frozen=False)
        if game[-1].reward and played(model, toy.ToyPlatformer())[-1].reward:
            return model.rulebook
    return None


def test_the_default_agent_learns_the_toy_from_nothing():
    book = learned(seed=0)
    assert book is not None
    defaults = {each.action: each.steps for each in book.primitives if each.where is None}
    assert defaults["Right"] == ((toy.SPEED, 0),)
    assert defaults["JumpRight"] == tuple((toy.SPEED, dy) for dy in toy.JUMP)
    assert {floor.y for floor in book.floors if floor.holds} >= {toy.GROUND, toy.LEDGE}
    assert [round(cycle.period, 1) for cycle in book.cycles] == [toy.PERIOD]
    assert {rule.of for rule in book.rules if rule.reward > 0} == {"key"}
    assert "pit" in {rule.of for rule in book.rules if rule.kills}


class SendsBack(toy.ToyPlatformer):
    """The pendulum takes no life. It carries the player back to the start, and may `pay` for it."""

    def __init__(self, pay):
        super().__init__(phase=14, start_x=70)
        self.pay = pay

    def step(self, action):
        if not self.dying:
            return super().step(action)
        self.ticks += 1
        self.hero = self.hero._replace(x=max(self.hero.x - 8, toy.START_X), y=toy.GROUND - 40)
        state = toy.observation(self.hero, self.phase + self.ticks)
        reward, self.pay = self.pay, 0.0
        return state, reward, False, False, {"ticks": (Tick(state, reward),)}


def carried_off(pay):
    env, names = SendsBack(pay), ["Left", "Right"] * 20
    lesson = Lesson(env, names)
    assert env.dying and not lesson.died
    return lesson


def test_being_carried_off_with_no_life_lost_is_credited_as_a_death_is():
    lesson = carried_off(pay=0.0)
    assert lesson.effects() == {("pendulum", "kills")}
    assert lesson.evidence.fit(toy.DOMAIN, NO_RULES).gravity.setbacks == 1


def test_being_paid_and_carried_off_is_the_end_of_a_level():
    lesson = carried_off(pay=500.0)
    assert ("pendulum", "kills") not in lesson.effects()
    assert [a.reward for a in lesson.facts(PlaceAttempt) if a.outcome == "pays"] == [500]
