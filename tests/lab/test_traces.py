"""The default agent does exactly what it did when its golden traces were recorded.

After a change of behaviour, record them anew: `make traces`.
"""

import pytest

import traces

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", traces.SCENARIOS)
def test_a_run_follows_its_trace(name):
    recorded = traces.recorded(name)
    assert traces.trace(name, expected=recorded) == recorded


def test_one_changed_constant_is_found_with_its_tick(monkeypatch):
    monkeypatch.setattr("oomdp_agents.exploration._HOLD_CHANCE", 0.55)
    with pytest.raises(traces.DiffersError, match=r"differs from tick \d+"):
        traces.trace("freeway", expected=traces.recorded("freeway"))
