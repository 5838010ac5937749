from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss

from casebench.core.scoring import scores, trials
from casebench.core.scoring.calibration import calibration
from casebench.core.scoring.intervals import Estimate, bounded_mean, rate
from support.outcomes import with_labels


def score(table, imported):
    found = with_labels(table, imported=imported)
    rows = found.rows
    return SimpleNamespace(
        accuracy=scores.agent_detection(rows).accuracy,
        rule_baseline_accuracy=scores.baseline_detection(rows).accuracy,
        brier=calibration(rows).brier,
        escalation_rate=rate(rows["escalated"], rows["case_id"], rows["cluster"]),
        warnings=list(found.warnings),
    )


def outcomes(*rows):
    """Each row is truth, verdict, confidence, disposition and rule baseline."""
    table = pd.DataFrame(rows, columns=["anomaly", "verdict", "confidence", "disposition", "baseline"])
    ids = table.index.astype(str)
    return table.assign(case_id=ids, cluster=ids, incident=None, model="m", metric="x", segment="all")


def test_abstentions_and_missing_results_stay_in_the_denominator():
    scored = score(
        outcomes(
            (True, True, 0.9, "auto_confirmed", True),
            (True, False, 0.8, "escalated", True),
            (False, None, 0.5, "escalated", False),
            (False, None, None, None, True),
            (None, True, 0.7, "auto_confirmed", False),
        ),
        imported=False,
    )
    assert (scored.accuracy.value, scored.accuracy.n) == (1 / 4, 4)
    assert (scored.rule_baseline_accuracy.value, scored.rule_baseline_accuracy.n) == (3 / 4, 4)
    assert (scored.brier.value, scored.brier.n) == (pytest.approx(brier_score_loss([1, 0], [0.9, 0.8])), 2)
    assert (scored.escalation_rate.value, scored.escalation_rate.n) == (3 / 5, 5)
    assert scored.warnings == ["1 of 5 results are missing, and count as failures."]


def test_without_labels_only_the_escalation_rate_is_defined():
    scored = score(outcomes((None, True, 0.7, "escalated", False)), imported=True)
    assert scored.accuracy == scored.brier == Estimate(None, None, None, 0)
    assert scored.escalation_rate.value == 1


@pytest.mark.parametrize(("hits", "n"), [(0, 20), (7, 20), (20, 20), (1, 1), (1, 2)])
def test_independent_cases_get_wilsons_interval_and_repeated_trials_do_not_narrow_it(hits, n):
    wilson = stats.binomtest(hits, n).proportion_ci(method="wilson")
    for repeats in (1, 5):
        cases = pd.Series(np.repeat(np.arange(n), repeats))
        found = rate(cases < hits, cases, cases)
        assert (found.low, found.high, found.n) == pytest.approx((wilson.low, wilson.high, n))


def test_a_mean_gets_the_exact_interval_of_a_share_and_nearly_the_t_interval_of_many_values():
    for hits in (0, 3, 10):
        cases = pd.Series(range(10))
        found = bounded_mean(cases < hits, cases, cases)
        assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(hits, 10).proportion_ci()))
    values, cases = pd.Series(np.random.default_rng(0).uniform(size=3000)), pd.Series(range(3000))
    found = bounded_mean(values, cases, cases)
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()), abs=3e-4)


def test_the_interval_covers_the_true_rate_when_cases_of_a_series_are_alike():
    random = np.random.default_rng(0)
    cases = pd.Series(range(12 * 25))
    found = [
        rate(pd.Series(random.random(300) < random.beta(2, 1, 12).repeat(25)), cases, cases // 25) for _ in range(300)
    ]
    assert 0.91 <= np.mean([one.low <= 2 / 3 <= one.high for one in found]) <= 0.99


def test_a_few_imported_series_are_clustered_by_episode_with_a_warning():
    table = outcomes(*[(True, True, 0.9, "escalated", True)] * 6)
    apart, together = score(table, imported=True), score(table.assign(incident="one"), imported=True)
    assert together.accuracy.low < apart.accuracy.low
    assert "only 1 series" in together.warnings[0]


def test_the_worked_values_of_brier_and_of_trials():
    halves = outcomes((True, True, 0.5, "escalated", True), (False, True, 0.5, "escalated", True))
    assert score(halves, imported=False).brier.value == 0.25
    five = pd.DataFrame({"case_id": "one", "trial": range(5), "anomaly": True, "verdict": [False, True] * 2 + [False]})
    passed = trials.trial_figures(with_labels(five).rows).pass_rate
    assert (passed.rate.value, round(passed.standard_error, 2)) == (0.4, 0.22)
    assert trials.all_pass(3, 5, 2) == 0.3
    assert round(trials.failure_bound(0, 100).high, 4) == 0.0295


@pytest.mark.parametrize("repeats", [1, 4])
def test_the_interval_covers_the_true_rate_with_twins_and_repeated_trials(repeats):
    random, cases = np.random.default_rng(0), pd.Series(np.arange(80).repeat(repeats))
    draws = (random.random(len(cases)) < random.beta(2, 1, 40).repeat(2 * repeats) for _ in range(400))
    found = [rate(pd.Series(hits), cases, cases // 2) for hits in draws]
    assert 0.92 <= np.mean([one.low <= 2 / 3 <= one.high for one in found]) <= 0.98
