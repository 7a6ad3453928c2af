"""The steered engine's credit assignment, on written histories whose true causes are known."""

from hypothesis import given
from hypothesis import strategies as st

from oomdp.config.model import SteeredConfig
from oomdp.dynamics.steered.credit import Cause, CreditEvidence, Occurrence, RewardOrDeath
from oomdp.dynamics.steered.terms import OVERLAPPING

CONFIG = SteeredConfig()
COIN, FERN, SHARK = (Cause("touch", cls) for cls in ("coin", "fern", "shark"))
PLACE = (0, 5, 5)


class History:
    """Scenes far apart in time, each with some contacts and perhaps one effect."""

    def __init__(self):
        self.evidence, self.tick = CreditEvidence(), 0

    def scene(self, contacts, reward=None, at=0, last_answer=None):
        """`contacts` has each cause's tick. A `reward` of 0 is a death, which comes `at` a tick."""
        self.tick += 1_000
        recent = [(cause, Occurrence(self.tick + t, OVERLAPPING)) for cause, t in contacts.items()]
        for cause, occurrence in recent:
            self.evidence.add_occurrence(cause, occurrence)
        if reward is not None:
            answered = self.tick + (at if last_answer is None else last_answer)
            edge = (0, self.tick // 1_000, 5) if contacts else PLACE
            effect = RewardOrDeath(self.tick + at, reward, answered, [edge], [])
            self.evidence.add_effect(effect, recent, CONFIG.max_delay)
        self.evidence.reassign(self.tick, "diver", CONFIG)

    def of(self, cause):
        return dict(self.evidence.occurrences)[cause]


def test_a_reward_goes_to_the_contact_that_it_regularly_follows():
    history = History()
    for fern_tick in (0, 9, 4, 12, 7):
        history.scene({FERN: 0})
        history.scene({FERN: fern_tick, COIN: 10}, reward=50, at=13)
    assert [(o.reward, o.delay) for o in history.of(COIN)] == [(50, 3)] * 5
    assert not any(o.reward for o in history.of(FERN))


def test_credit_moves_when_later_samples_speak_against_it():
    history = History()
    history.scene({FERN: 10, COIN: 10}, reward=50, at=10)
    assert [o.reward for o in history.of(FERN)] == [50]
    for _ in range(3):
        history.scene({FERN: 10})
        history.scene({COIN: 10}, reward=50, at=10)
    assert not any(o.reward for o in history.of(FERN))
    assert [o.reward for o in history.of(COIN)] == [50] * 4


def test_a_late_death_goes_to_the_touch_that_stopped_the_player_and_not_to_its_aftermath():
    history = History()
    for _ in range(3):
        history.scene({SHARK: 0, FERN: 20}, reward=0, at=40, last_answer=0)
    assert [(o.died, o.delay) for o in history.of(SHARK)] == [(True, 40)] * 3
    assert all(o.while_dying and not o.died for o in history.of(FERN))
    assert history.evidence.unexplained_deaths == 0


def test_a_death_with_no_candidate_is_left_to_its_place():
    history = History()
    history.scene({}, reward=0)
    history.scene({SHARK: 0}, reward=0, at=CONFIG.max_delay + 1)
    assert history.evidence.unexplained_deaths == 2 and not history.of(SHARK)[0].died
    assert dict(history.evidence.without_cause())[PLACE].deaths == 1


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30), st.integers(1, 9)), max_size=20))
def test_every_point_is_credited_exactly_once(scenes):
    history = History()
    for coin_tick, fern_tick, reward in scenes:
        history.scene({COIN: coin_tick, FERN: fern_tick}, reward=reward, at=30)
    credited = sum(o.reward for _, own in history.evidence.occurrences for o in own)
    unexplained = sum(found.points for _, found in history.evidence.without_cause())
    assert credited + unexplained == sum(reward for *_, reward in scenes)
