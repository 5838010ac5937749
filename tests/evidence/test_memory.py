import math

import pytest

from casebench.evidence.analysis.likeness import smallest_standing
from support.analysis import stepped
from support.findings import KEY, evidence_of, noise, remembered, series

EVIDENCE = evidence_of(series(stepped(noise(), 12, 1)))


@pytest.mark.parametrize(
    ("verdict", "times", "likeness"),
    [
        ("dismissed", 1.0, 1.0),
        ("dismissed", 1.625, 0.5),
        ("dismissed", 2.0, 0.0),
        ("dismissed", -1.0, 0.0),
        ("confirmed", 10.0, 1.0),
        ("confirmed", 0.5, 0.0),
        ("explained", 1.0, 0.0),
    ],
)
def test_how_far_a_decision_speaks(verdict, times, likeness):
    values = remembered(EVIDENCE, verdict, times=times).values
    assert (values["likeness"], values["notes"]) == ([likeness], ["Note 0."])


@pytest.mark.parametrize(("dismissals", "stands"), [(0, True), (2, True), (3, False)])
def test_a_confirmation_stands_until_three_as_large_outnumber_it(dismissals, stands):
    values = remembered(EVIDENCE, "confirmed", *["dismissed"] * dismissals).values
    assert values["as_large_as_confirmed"] == values["near_a_confirmed"] == stands


@pytest.mark.parametrize(
    ("confirmed", "dismissed", "smallest"),
    [
        ([], [1, 2], math.inf),
        ([5], [1, 2, 3, 4], 5),
        ([1, 9], [2, 3, 4], 9),
        ([1, 1, 1], [1, 1, 1], 1),
        ([1, 2, 3], [1.5, 2.5, 3.5], 1),
    ],
)
def test_only_dismissals_of_movements_as_large_count_against_a_confirmation(confirmed, dismissed, smallest):
    assert smallest_standing(confirmed, dismissed) == smallest


def test_decisions_on_another_series_count_by_profile_and_set_no_floor():
    values = remembered(EVIDENCE, "confirmed", "dismissed", "dismissed", key=KEY._replace(model="churn")).values
    assert (values["elsewhere_confirmed"], values["elsewhere_dismissed"]) == (1, 2)
    assert not values["as_large_as_confirmed"] and values["alike_dismissed"] == 0
