from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from casebench.core.scoring.paired import cases_needed, holm, paired, verdict


def independent(wins, losses, cases):
    return paired([1] * wins + [-1] * losses + [0] * (cases - wins - losses), range(cases))


def judged(result, margin=0.02):
    return verdict(result.difference, result.p_value, margin)


def test_eight_losses_and_twelve_wins_are_no_evidence():
    result = independent(12, 8, 100)
    assert (result.test, result.wins, result.losses, result.difference.value) == ("mcnemar", 12, 8, 0.04)
    assert round(result.p_value, 3) == 0.503
    assert result.p_value == pytest.approx(binomtest(12, 20).pvalue)
    assert judged(result) == "inconclusive"


@pytest.mark.parametrize(("wins", "losses", "expected"), [(30, 5, "better"), (5, 30, "worse"), (1, 1, "equivalent")])
def test_enough_cases_give_a_verdict(wins, losses, expected):
    assert judged(independent(wins, losses, 600)) == expected


def test_a_few_cases_that_never_differ_do_not_show_equivalence():
    result = independent(0, 0, 20)
    assert result.difference.low < -0.1 < 0.1 < result.difference.high
    assert (result.p_value, judged(result), judged(result, 0.2)) == (1, "inconclusive", "equivalent")


def test_one_cluster_or_none_gives_no_interval():
    assert judged(paired([], [])) is None
    alone = paired([1] * 50, ["series"] * 50)
    assert (alone.difference.low, judged(alone), cases_needed(alone)) == (None, "inconclusive", None)


def test_copies_of_a_case_add_no_evidence():
    once, copied = independent(12, 8, 100), paired(np.repeat([1] * 12 + [-1] * 8 + [0] * 80, 5), np.arange(500) // 5)
    assert (copied.test, copied.p_value) == ("cluster_permutation", once.p_value)
    assert copied.difference.low == pytest.approx(once.difference.low)


@pytest.mark.parametrize("clusters", [9, 16])
def test_the_permutation_test_matches_a_count_of_every_swap(clusters):
    values = np.random.default_rng(1).choice([-0.4, -0.2, 0.2, 0.6, 1], clusters)
    totals = np.array(list(product((-1, 1), repeat=clusters))) @ values
    exact = np.mean(np.abs(totals) >= abs(values.sum()) - 1e-9)
    assert paired(values, range(clusters), one_trial=False).p_value == pytest.approx(exact, rel=0.1)


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, None, 0.01, 0.03, 0.6]) == pytest.approx([0.09, None, 0.04, 0.09, 0.6])


def test_the_cases_needed_find_the_difference_about_four_times_in_five():
    needed = cases_needed(independent(12, 8, 100))
    draws = np.random.default_rng(2).choice([1, -1, 0], (300, needed), p=[0.12, 0.08, 0.8])
    assert 0.72 < np.mean([judged(paired(row, np.arange(needed))) == "better" for row in draws]) < 0.92


@pytest.mark.parametrize(
    ("clusters", "size", "trials"), [(300, 1, 1), (150, 2, 1), (100, 1, 5), (60, 2, 3), (12, 20, 1)]
)
@pytest.mark.parametrize("gain", [0, 0.1])
def test_intervals_cover_and_equal_agents_are_rarely_called_different(clusters, size, trials, gain, monkeypatch):
    monkeypatch.setattr("casebench.core.scoring.paired._DRAWS", 400)
    dice, repeats = np.random.default_rng(3), 600
    # Each agent has its own knack for each cluster, which a test of single findings would mistake for a difference.
    chance = dice.uniform(0.3, 0.9, (2, repeats, clusters)).repeat(size, axis=2)
    first, second = dice.binomial(trials, chance[0]) / trials, dice.binomial(trials, chance[1] + gain) / trials
    results = [paired(row, np.arange(clusters * size) // size, one_trial=trials == 1) for row in second - first]
    assert 0.925 < np.mean([each.difference.low <= gain <= each.difference.high for each in results]) < 0.98
    if not gain:
        assert 0.02 < np.mean([judged(each) in ("better", "worse") for each in results]) < 0.07
