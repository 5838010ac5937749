import numpy as np
import pytest

from casebench.data.errors import InputError
from casebench.data.sources import Upload, read_files
from support.series import imported, made, noise, opened, rule


def crossings(values, **limits):
    return {at: why for at, why in opened(made(values), rules=(rule(**limits),)).items() if "limit" in why}


def test_a_breach_opens_one_case_however_small_or_early():
    assert crossings([1, 1, 2.01, 2.5, 1, 2.2], upper=2) == {2: "Detected: the value is above the upper limit of 2"}
    assert crossings([1, 2, 2], upper=2) == {}


def test_every_plain_breach_opens_a_case_even_once_it_is_a_habit():
    values = noise(160)
    values[100::7] = -12
    assert list(crossings(values, lower=-6)) == list(range(100, 160, 7))


def test_flapping_does_not_flood_and_does_not_hide_a_breach_that_holds():
    values = noise(400)
    assert (values > 0.8).sum() > 60 and len(crossings(values, upper=0.8)) <= 3
    values[374:380], values[380:] = 0, 0.9
    assert max(crossings(values, upper=0.8)) == 384


def test_a_warning_opens_a_case_and_the_limit_another():
    found = crossings([0] * 10 + [1.5] * 10 + [2.5] * 3, warn_upper=1, upper=2)
    assert {at: "warning" in why for at, why in found.items()} == {10: True, 20: False}
    assert ["warning" in why for why in crossings([0] * 10 + [3], warn_upper=1, upper=2).values()] == [False]


def test_a_rule_can_ask_for_several_periods_running():
    assert list(crossings([0, 3, 3, 0, 3, 3, 3, 3], upper=2, periods=3)) == [6]


def test_a_rule_that_comes_alone_opens_its_breaches_on_stored_series():
    world, _ = imported(None, made([0, 0, 3, *[0] * 9]), made([5] * 12, metric="other"))
    _, cases = imported(world, rules=(rule(lower=-1, upper=2),))
    assert {(case.key.metric, "limit" in case.origin) for case in cases} == {("auc", True), ("other", True)}


def rules(row):
    return read_files(
        [], rules=Upload("r.csv", f"metric,lower,warn_lower,warn_upper,upper,periods\n{row}".encode())
    ).rules


def test_warning_limits_and_periods_are_read():
    first, second = rules("auc,1,2,3,4,3\nks,1,,,,")
    assert (first.warn_lower, first.warn_upper, first.periods, second.warn_lower, second.periods) == (2, 3, 3, None, 1)


@pytest.mark.parametrize("row", ["auc,2,1,,,", "auc,,,5,4,", "auc,,3,2,,", "auc,1,,,,0", "auc,1,,,,1.5"])
def test_a_rule_that_cannot_be_meant_is_refused(row):
    with pytest.raises(InputError, match=r"swap them|whole number"):
        rules(row)


def test_missing_values_neither_cross_a_limit_nor_end_a_breach():
    assert list(crossings([0, np.nan, 3, *[np.nan] * 9, 3], upper=2)) == [2]
