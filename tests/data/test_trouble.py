import numpy as np
import pytest

from casebench.data import clock
from casebench.data.detection.trouble import trouble_at
from support.series import made, noise, rule

SEEDS = pytest.mark.parametrize("seed", range(5))


def trouble(values, at, step=clock.DAY, limits=None):
    series = made(values, step)
    return trouble_at(series, int(series.times[at]), limits), series.times


def office(days, seed, per_day=24):
    hours = np.arange(days * per_day) * 24 // per_day % 24
    return np.where((hours >= 8) & (hours < 18), 100.0, 5.0) + noise(len(hours), seed)


@SEEDS
def test_a_step_lasts_until_it_is_undone_and_is_not_worsening(seed):
    values = noise(200, seed)
    values[100:160] -= 8
    lasting, times = trouble(values[:160], 103)
    assert (lasting.until, lasting.worsening) == (None, False) and times[98] <= lasting.since <= times[100]
    over, times = trouble(values, 103)
    assert times[160] <= over.until <= times[163]


@SEEDS
@pytest.mark.parametrize("per_day", [24, 288])
def test_an_outage_is_not_over_because_it_is_night(seed, per_day):
    values, hour, step = office(30, seed, per_day), per_day // 24, clock.DAY // per_day
    start, end = 20 * per_day + 10 * hour, 23 * per_day
    values[start:end] = 5 + noise(end - start)
    assert trouble(values[: 22 * per_day + 7 * hour], start, step)[0].until is None
    assert not trouble(values[: 22 * per_day + 12 * hour], start, step)[0].worsening
    over, times = trouble(values, start, step)
    assert times[end - 6 * hour] <= over.until <= times[end + 12 * hour]


@SEEDS
@pytest.mark.parametrize("shape", ["daily", "weekly", "trend", "both", "spiky", "constant"])
def test_a_spike_is_soon_over_whatever_else_the_series_does(seed, shape):
    place = np.arange(1200)
    values = {
        "daily": office(50, seed),
        "weekly": noise(1200, seed) + 40 * (place // 24 % 7 < 5),
        "trend": noise(1200, seed) + place / 2,
        "both": noise(1200, seed) + place / 5 + 20 * np.sin(place * np.pi / 12),
        "spiky": np.exp(1.5 * noise(1200, seed)),
        "constant": np.zeros(1200),
    }[shape]
    values[900] += 500
    found, times = trouble(values, 900, clock.HOUR)
    assert found.closed_at <= times[930] and found.since >= times[895]


@SEEDS
def test_a_drop_in_a_growing_series_lasts_although_it_regains_its_old_level(seed):
    values = noise(240, seed) + np.arange(240) - 25 * (np.arange(240) >= 200)
    assert trouble(values, 200)[0].until is None


@SEEDS
def test_a_drift_is_worsening_only_while_it_grows(seed):
    values = noise(200, seed) + np.clip(np.arange(200) - 100, 0, 30)
    assert [trouble(values[:end], 105)[0].worsening for end in (120, 130, 170, 200)] == [True, True, False, False]


def test_a_stuck_value_lasts_although_it_is_a_usual_one():
    values = noise(200)
    values[100:150] = 0.1
    assert trouble(values[:150], 115)[0].until is None
    found, times = trouble(values, 115)
    assert found.since == times[100] and times[150] <= found.until <= times[153]


def test_a_new_level_becomes_the_usual_one_in_the_end_unless_it_is_past_the_limit():
    values = noise(4000) + 10 * (np.arange(4000) >= 300)
    assert trouble(values[:1000], 300, clock.HOUR)[0].until is None
    found, _ = trouble(values, 300, clock.HOUR)
    assert found.until is not None and found.stayed
    assert not trouble(values - 10 * (np.arange(4000) >= 900), 300, clock.HOUR)[0].stayed
    held, _ = trouble(values, 300, clock.HOUR, rule(upper=5))
    assert (held.until, held.past_limit) == (None, True)
    assert not trouble(values, 300, clock.HOUR, rule(warn_upper=5))[0].past_limit


@SEEDS
def test_more_data_never_moves_the_start_or_the_close(seed):
    values = noise(600, seed).cumsum() / 3 + np.random.default_rng(seed).standard_t(2, 600)
    for at in (0, 1, 2, *range(7, 500, 41)):
        whole, times = trouble(values, at, clock.HOUR)
        for end in (at + 1, at + 2, at + 9, at + 99):
            part, _ = trouble(values[:end], at, clock.HOUR)
            assert (part.since, part.step) == (whole.since, whole.step)
            closed = whole.closed_at is not None and whole.closed_at < times[end]
            assert part == whole if closed else part.closed_at is None


@SEEDS
def test_the_usual_spikes_of_an_hourly_job_do_not_keep_a_trouble_open(seed):
    values = 30 + noise(6000, seed)
    values[11::12] += 14
    values[::12] += np.random.default_rng(seed).choice([20, 45], 500)
    values[2400] += 60
    found, times = trouble(values, 2400, 5 * clock.MINUTE)
    assert found.until is not None and found.until <= times[2430]
