"""DOORmax's guarantees, on random worlds that meet the dissertation's assumptions."""

from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from oomdp import Attribute, Domain, Doormax, Obj, Outcome, State, Tick, Transition
from oomdp import Test as Term
from oomdp.core.effects import Add, SetTo
from oomdp.learners.mce import MCELearner

N, K = 6, 5
DOMAIN = Domain(
    "agent",
    ("agent",),
    ("Act",),
    tuple(Term("agent", f"t{i}", True) for i in range(N)),
    (Attribute("agent", "x"),),
)
# A decision tree over the terms. A leaf says whether the action has an effect there.
trees = st.recursive(st.booleans(), lambda t: st.tuples(st.integers(0, N - 1), t, t), max_leaves=K)
samples = st.lists(st.tuples(st.integers(0, 2**N - 1), st.integers(0, 9)), max_size=150)


def dynamics(tree, kind):
    """The next x for each term vector: one type of effect, and no effect on two leaves."""
    amounts = count(11)

    def build(node):
        if isinstance(node, bool):
            return kind(next(amounts)) if node else Add(0)
        return node[0], build(node[1]), build(node[2])

    def after(bits, x, node=build(tree)):  # noqa: B008
        return (
            after(bits, x, node[1 + (bits >> node[0] & 1)])
            if type(node) is tuple
            else node.apply(x)
        )

    return after


def state(bits, x):
    return State(
        (Obj("agent", 0, x, 0, 1, 1, tuple((f"t{i}", bool(bits >> i & 1)) for i in range(N))),)
    )


@given(trees, st.sampled_from([Add, SetTo]), samples)
def test_it_never_makes_a_wrong_prediction(tree, kind, samples):
    model, after = Doormax(DOMAIN, K), dynamics(tree, kind)
    for bits, x in samples:
        truth = (Outcome(state(bits, after(bits, x)), -1.0),)
        assert model.predict(state(bits, x), 0) in (None, truth)
        model.learn(Transition(state(bits, x), 0, (Tick(truth[0].state, -1.0),)))
        assert model.predict(state(bits, x), 0) == truth


@given(trees, st.sampled_from([Add, SetTo]), samples)
def test_its_updates_stay_within_theorem_10(tree, kind, samples):
    learner, after = MCELearner(K), dynamics(tree, kind)
    updates = sum(learner.learn(b, x, after(b, x)) for b, x in samples if after(b, x) != x)
    effect_types = 2
    assert updates <= effect_types * (N * K + K + 1) and not learner.refuted
