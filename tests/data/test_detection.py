import numpy as np
import pytest

from casebench.data.detection import detect
from casebench.data.series import Series, SeriesKey


def series(values):
    return Series(SeriesKey("m", "auc"), np.arange(len(values)), np.asarray(values, dtype=float))


def points(values):
    return [found.as_of for found in detect(series(values))]


def test_a_drop_in_twelve_points_opens_one_case_when_it_starts():
    (found,) = detect(series([0.81, 0.80, 0.82, 0.81, 0.80, np.nan, 0.81, 0.82, 0.81, 0.70, 0.69, 0.70]))
    assert (found.as_of, "below" in found.reason) == (9, True)


def test_a_lasting_shift_too_small_for_one_point_is_found():
    assert points([1, -1] * 50 + [3] * 30) == [104]


def test_separate_episodes_are_separate_cases_and_a_familiar_spike_is_none():
    values = np.tile([1.0, -1.0], 300)
    values[[100, 101, 300, 500]] = 20, 30, 25, -20
    assert points(values) == [100, 500]


@pytest.mark.parametrize("values", [[], [1], [0.1] * 2000, [np.nan] * 20])
def test_nothing_is_found_where_nothing_moves(values):
    assert points(values) == []


def test_a_constant_series_that_moves_is_found():
    assert points([0] * 20 + [1]) == [20]


def test_noise_rarely_opens_a_case():
    rng = np.random.default_rng(0)
    assert sum(len(points(rng.normal(size=100))) for _ in range(50)) <= 8


@pytest.mark.parametrize("seed", range(5))
def test_a_longer_series_never_moves_or_removes_a_detection(seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(2, 1500) + np.repeat(rng.normal(0, 8, 10), 150)
    whole = detect(series(values))
    assert whole
    for end in [*rng.integers(1, 1500, 10), *(found.as_of + 1 for found in whole)]:
        assert detect(series(values[:end])) == [found for found in whole if found.as_of < end]
