import numpy as np
import pytest

from casebench.data import clock
from casebench.data.detection import movements, silences
from casebench.data.series import Series, SeriesKey
from casebench.data.sources import Upload, find_cases, merge_world, read_files


def series(values):
    return Series(SeriesKey("m", "auc"), np.arange(len(values)), np.asarray(values, dtype=float))


def points(values):
    return [found.as_of for found in movements(series(values))]


def test_a_drop_in_twelve_points_opens_one_case_when_it_starts():
    (found,) = movements(series([0.81, 0.80, 0.82, 0.81, 0.80, np.nan, 0.81, 0.82, 0.81, 0.70, 0.69, 0.70]))
    assert (found.as_of, "below" in found.reason) == (9, True)


def test_a_lasting_shift_too_small_for_one_point_is_found():
    values = np.clip(noise(130), -2, 2)
    values[100:] = values[100:] / 2 + 2
    (found,) = movements(series(values))
    assert found.as_of > 100 and "above any earlier level" in found.reason


def test_separate_episodes_are_separate_cases_and_a_familiar_spike_is_none():
    values = np.tile([1.0, -1.0], 300)
    values[[100, 101, 200, 300, 500]] = 20, 30, 28, 25, -20
    assert points(values) == [100, 200, 500]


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
    whole = movements(series(values))
    assert whole
    for end in [*rng.integers(1, 1500, 10), *(found.as_of + 1 for found in whole)]:
        assert movements(series(values[:end])) == [found for found in whole if found.as_of < end]


def daily(values, step=clock.DAY):
    return Series(SeriesKey("m", "auc"), np.arange(len(values)) * step, np.asarray(values, dtype=float))


def noise(count):
    return np.random.default_rng(0).normal(size=count)


def test_one_earlier_spike_does_not_hide_the_next_but_the_third_is_a_habit():
    values = noise(200)
    values[[40, 100, 160]] = 20, 17, 18
    assert points(values) == [40, 100]


@pytest.mark.parametrize(("factor", "reason"), [(0, "stopped moving"), (1, "scatter more")])
def test_a_change_of_variance_within_the_old_range_is_found(factor, reason):
    wave = 10 * np.sin(np.arange(300) / 6) + noise(300) / 10
    wave[250:] = wave[249] * (-1) ** (factor * np.arange(50))
    found = movements(series(wave))
    assert [250 <= each.as_of < 275 and reason in each.reason for each in found if each.as_of > 100] == [True]


@pytest.mark.parametrize(("name", "step", "cycle"), [("daily", clock.HOUR, 24), ("weekly", clock.DAY, 7)])
def test_a_peak_that_fails_to_come_breaks_the_pattern(name, step, cycle):
    place = np.arange(16 * cycle)
    values = noise(len(place)) + 15 * ((place % cycle < 3) & (place < 15 * cycle))
    [found] = [each for each in movements(daily(values, step)) if "pattern" in each.reason]
    assert (found.as_of, found.reason) == (15 * cycle * step, f"Detected: the series is far below its {name} pattern")


def test_an_immaterial_change_opens_no_case():
    values = series(noise(60) * 1e-5 + 1e-3 * (np.arange(60) > 50))
    assert (len(movements(values)), movements(values, material=0.01)) == (1, [])


def test_a_silence_is_dated_the_same_whether_or_not_the_data_comes_back():
    stopped = daily(noise(30))
    resumed = daily(np.concatenate([noise(30), np.full(10, np.nan), noise(5)]))
    assert silences(stopped, 31 * clock.DAY) == []
    assert silences(stopped, 35 * clock.DAY) == silences(resumed, 44 * clock.DAY) != []


def test_a_series_has_stopped_only_if_one_beside_it_went_on():
    def stopped(*files):
        reading = read_files([Upload(name, text.encode()) for name, text in files])
        cases, _ = find_cases("d", merge_world("d", None, reading)[0], reading, "detect")
        return [case.key.model for case in cases if "stopped" in case.origin]

    def rows(model, days):
        return "".join(f"2026-01-{day:02},{day % 3}{model}\n" for day in range(1, days))

    assert stopped(("both.csv", "date,value,model\n" + rows(",a", 15) + rows(",b", 30))) == ["a"]
    assert stopped(("a.csv", "date,value\n" + rows("", 15)), ("b.csv", "date,value\n" + rows("", 30))) == []
