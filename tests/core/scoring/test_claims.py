"""A claim that something is more than chance is false about one time in twenty at most, however few the cases."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from casebench.core.evaluation.labels import from_outcomes
from casebench.core.release.contract import CaseSet
from casebench.core.release.criteria import thresholds
from casebench.core.scoring.calibration import calibration
from casebench.core.scoring.intervals import bounded_mean, could_be_chance, rate
from casebench.core.scoring.paired import paired, verdict
from casebench.core.scoring.scores import agent_detection
from casebench.core.scoring.thresholds import incident_misses
from support.outcomes import with_labels

FEW = (2, 3, 5, 12)


def calibrated(right, confidence, cluster_size=1):
    cases = np.arange(len(right))
    columns = {"case_id": cases, "cluster": cases // cluster_size, "right": right, "confidence": confidence}
    return calibration(pd.DataFrame(columns).assign(decidable=True, answered=True))


def chance_of(claimed, true):
    """`claimed[k]` says whether the claim is made when k of the cases are hits."""
    return stats.binom.pmf(range(len(claimed)), len(claimed) - 1, true) @ np.array(claimed, dtype=float)


@pytest.mark.parametrize("n", FEW)
@pytest.mark.parametrize("confidence", [0.66, 0.78, 0.9, 0.99])
def test_a_calibrated_agent_is_seldom_called_miscalibrated(n, confidence):
    found = [calibrated(np.arange(n) < hits, confidence) for hits in range(n + 1)]
    brier = confidence * (1 - confidence)
    assert chance_of([each.calibration_error.low > 0 for each in found], confidence) <= 0.055
    assert chance_of([each.reliability.low > 0 for each in found], confidence) <= 0.055
    assert chance_of([each.quietly_overconfident for each in found], confidence) <= 0.05
    assert chance_of([not each.brier.low <= brier <= each.brier.high for each in found], confidence) <= 0.05
    assert chance_of([each.calibration_error.high < 0.1 for each in found], confidence - 0.1) <= 0.05


@pytest.mark.parametrize(("n", "cluster_size"), [(5, 1), (12, 4), (60, 1)])
def test_so_is_one_whose_confidence_varies_and_whose_cases_are_alike(n, cluster_size):
    random, claims = np.random.default_rng(0), []
    for _ in range(80):
        confidence = random.uniform(0.55, 1, n)
        found = calibrated(random.random(n)[np.arange(n) // cluster_size] < confidence, confidence, cluster_size)
        claims.append(found.calibration_error.low > 0)
    assert np.mean(claims) <= 0.1


def test_five_approvals_prove_nothing_and_real_overconfidence_is_still_found():
    assert calibrated([True] * 5, [0.91, 0.85, 0.97, 0.88, 0.9]).calibration_error.low == 0
    assert calibrated([False] * 3, 0.9).calibration_error.low > 0
    assert calibrated(np.arange(100) < 75, 0.9).calibration_error.low > 0
    assert calibrated(np.arange(100) < 55, 0.75).quietly_overconfident
    assert calibrated(np.arange(400) < 360, 0.9).calibration_error.high < 0.1


@pytest.mark.parametrize("n", FEW)
def test_a_share_is_seldom_put_on_the_wrong_side_of_its_true_value(n):
    cases = pd.Series(range(n))
    shares = [rate(cases < hits, cases, cases) for hits in range(n + 1)]
    for true in np.linspace(0.01, 0.99, 99):
        sure = [not could_be_chance(each, true) for each in shares]
        assert chance_of([claim and each.low > true for claim, each in zip(sure, shares, strict=True)], true) <= 0.05
        assert chance_of([claim and each.high < true for claim, each in zip(sure, shares, strict=True)], true) <= 0.05
    assert not could_be_chance(shares[-1], 0.1)


@pytest.mark.parametrize(
    ("right", "least", "result"), [(2, 0.3, "not enough evidence"), (2, 0.2, "pass"), (0, 0.9, "fail")]
)
def test_a_gate_asks_the_exact_test_too(right, least, result):
    rows = with_labels(pd.DataFrame({"case_id": ["a", "b"], "anomaly": True, "verdict": np.arange(2) < right})).rows
    rows = rows.assign(abstained=False, needs_person=False, failed_checks=None)
    asked = CaseSet.model_validate({"dataset": "exam", "thresholds": {"accuracy": {"at_least": least}}})
    assert [each.result for each in thresholds("representative", "run", rows, asked)] == [result]


@pytest.mark.parametrize("n", FEW)
def test_equal_agents_are_seldom_told_apart(n):
    found = [paired(np.where(np.arange(n) < wins, 1, -1), range(n)) for wins in range(n + 1)]
    assert chance_of([verdict(each.difference, each.p_value) != "inconclusive" for each in found], 0.5) <= 0.05


def test_values_that_agree_give_no_narrow_interval():
    cases = pd.Series(range(5))
    assert bounded_mean(pd.Series([0.01] * 5), cases, cases).high > 0.4


def decided(dismissals):
    """Ten anomalies that were escalated and decided, and a hundred dismissals of which the first few were decided."""
    known = np.arange(110) < 10 + dismissals
    escalated = np.arange(110) < 10
    table = pd.DataFrame({"case_id": range(110), "labelled": known, "verdict": escalated, "trial": 1})
    table["anomaly"] = pd.Series(escalated, dtype="boolean").where(known)
    table["disposition"] = np.where(escalated, "escalated", "auto_dismissed")
    return agent_detection(from_outcomes(table.assign(cluster=None, incident=None), "human decisions").rows).silent_miss


def test_what_dismissals_hide_is_known_only_as_far_as_they_were_decided():
    assert (decided(0).value, decided(0).high) == (None, None)
    assert decided(1).high > 0.8 > decided(40).high > decided(100).high
    assert decided(100).high == pytest.approx(stats.binomtest(0, 10).proportion_ci(method="wilson").high)


def test_an_incident_is_counted_both_ways():
    table = pd.DataFrame({"case_id": list("abcd"), "incident": list("1122"), "verdict": [True, False, False, False]})
    rows = with_labels(table.assign(anomaly=True, confidence=0.9, triggers=[[]] * 4)).rows
    assert incident_misses(rows, [0.95, 0.9], imported=True) == (2, [0, 2], [0, 1])
    assert agent_detection(rows.assign(dismissed=~table["verdict"])).silent_incident_miss.value == 1 / 2
