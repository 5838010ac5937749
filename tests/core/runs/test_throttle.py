import pytest

from casebench.core.runs.pace import Throttle


@pytest.mark.parametrize(("seconds", "at_once"), [(0.5, 16), (5, 4), (30, 3), (100, 2)])
def test_a_local_server_gets_more_cases_the_quicker_it_answers(seconds, at_once):
    throttle = Throttle(timeout=320, most=16)
    throttle.answered(seconds)
    assert throttle.at_once == at_once
