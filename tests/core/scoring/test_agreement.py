import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from casebench.core.scoring.agreement import agreement


def test_raters_who_pass_12_and_11_of_12_agree_on_92_percent_with_a_kappa_of_zero():
    found = agreement([True] * 12, [True] * 11 + [False])
    assert (round(found.percent.value, 2), found.percent.n) == (0.92, 12)
    assert found.kappa.value == pytest.approx(0)


@pytest.mark.parametrize("labels", [2, 3, 5])
def test_kappa_is_that_of_scikit_learn(labels):
    random = np.random.default_rng(labels)
    first = random.integers(labels, size=80)
    second = np.where(random.random(80) < 0.6, first, random.integers(labels, size=80))
    assert agreement(first.tolist(), second.tolist()).kappa.value == pytest.approx(cohen_kappa_score(first, second))


def test_the_interval_of_kappa_holds_the_true_value_about_95_times_in_100():
    random = np.random.default_rng(1)
    tables = [random.choice(4, size=40, p=[0.4, 0.1, 0.1, 0.4]) for _ in range(200)]
    found = [agreement((cells // 2).tolist(), (cells % 2).tolist()).kappa for cells in tables]
    assert 0.9 <= np.mean([kappa.low <= 0.6 <= kappa.high for kappa in found]) <= 0.99


def test_a_few_items_that_all_agree_leave_much_doubt():
    kappa = agreement([True, False, True], [True, False, True]).kappa
    assert (kappa.value, kappa.high) == (1, 1)
    assert kappa.low < 0.2


def test_what_is_not_defined_is_none_and_a_missing_label_is_left_out():
    one_label = agreement([True, True, None], [True, True, False])
    assert (one_label.percent.value, one_label.kappa.value, one_label.kappa.n) == (1, None, 2)
    assert agreement([], []).percent.value is None
