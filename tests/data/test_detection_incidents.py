"""Incidents that a detector misses if it judges one series at one moment, once."""

import json

import numpy as np
import pytest

from casebench.core.agents.briefing import Question
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.data import clock
from casebench.data.incidents import place_cases
from casebench.data.series import Scope, Series
from casebench.data.sources import Upload, read_files
from casebench.data.sources.records import Alert
from casebench.evidence.build import build_evidence
from casebench.evidence.items import render
from support.series import MONDAY, imported, made, noise, opened, rule

SEEDS = pytest.mark.parametrize("seed", range(4))


def is_anomaly(world, case):
    given = CaseInput(Question(case.case_id, case.key, case.as_of), render(build_evidence(world, case)), "")
    return make_pipeline(RunSpec()).process(given)[0].finding.anomaly_detected


def incidents(world, cases):
    return len({each.incident_id for each in place_cases(world, cases, {}, {}).values()})


@SEEDS
def test_a_slow_collapse_is_an_anomaly_while_it_falls(seed):
    series = made(1000 + 30 * noise(260, seed) - 44 * np.clip(np.arange(260) - 200, 0, 20))
    world, cases = imported(None, series)
    cases = [case for case in cases if case.as_of >= series.times[200]]
    assert any(is_anomaly(world, case) for case in cases if case.as_of < series.times[220])
    assert any("doubled" in case.origin for case in cases) and len(cases) <= 5 and incidents(world, cases) == 1


def test_a_lasting_step_gets_two_further_looks_at_growing_intervals():
    assert list(opened(made(noise(400) + 12 * (np.arange(400) >= 100)))) == [100, 114, 156]


def test_a_jump_after_a_stuck_period_is_looked_at():
    values = noise(200)
    values[100:130], values[130:] = values[100], values[130:] + 8
    found = opened(made(values))
    assert 130 in found and any(100 < at < 130 and "stopped moving" in why for at, why in found.items())


@SEEDS
@pytest.mark.parametrize("rules", [(), (rule(lower=-5),)])
def test_a_worse_incident_does_not_hide_the_next(seed, rules):
    values = noise(230, seed)
    values[160:170] -= 14
    values[190:] -= 8
    series = made(values)
    world, cases = imported(None, series, rules=rules)
    cases = [case for case in cases if case.as_of >= series.times[160]]
    assert any(series.times[190] <= case.as_of <= series.times[194] for case in cases) and incidents(world, cases) == 2


def test_the_bursts_of_a_spiky_series_are_still_learned():
    values = noise(1000)
    for start in range(50, 1000, 45):
        values[start : start + 4] += 20
    assert [at for at in opened(made(values)) if at > 200] == []


def test_a_month_end_peak_that_fails_to_come_opens_a_case():
    series = made(noise(360))
    days = (series.times // clock.DAY).astype("datetime64[D]")
    ends = np.flatnonzero((days + 1).astype("datetime64[M]") != days.astype("datetime64[M]"))
    series.values[np.delete(ends, 8)] += 15
    assert {at: why for at, why in opened(series).items() if at > ends[1]} == {
        ends[8]: "Detected: the series is far below its monthly pattern"
    }


def test_a_daily_pattern_follows_the_local_clock():
    times = clock.from_iso("2026-03-02") + np.arange(40 * 24) * clock.HOUR
    change = clock.from_iso("2026-03-29T01:00")
    hours = (times // clock.HOUR + 1 + (times >= change)) % 24
    series = Series(made([]).key, times, noise(len(times)) + 50 * ((hours >= 8) & (hours < 18)))

    def after(zone):
        return [case for case in imported(None, series, timezone=zone)[1] if case.as_of >= change]

    assert after(None) and not after("Europe/Berlin")


def counter(counts, name="errors_total"):
    values = [[MONDAY // clock.SECOND + 300 * place, str(count)] for place, count in enumerate(counts)]
    return read_files([Upload("p.json", json.dumps([{"metric": {"__name__": name}, "values": values}]).encode())])


def test_a_counter_that_restarts_is_named_and_its_burst_is_found():
    increases = np.random.default_rng(0).poisson(6, 300)
    increases[250:256] *= 10
    counts = 5000 + increases.cumsum()
    restarted = counter(np.where(np.arange(300) >= 120, counts - counts[119], counts))
    assert any("restarted at 2025-01-06 10:00" in note.text for note in restarted.notes)
    assert opened(*restarted.series) == opened(*counter(counts).series) and 249 in opened(*restarted.series)


def test_a_counter_that_was_stored_as_counts_goes_on_as_a_rate_and_answers_to_its_name():
    increases = np.random.default_rng(0).poisson(6, 400)
    increases[[*range(150, 156), *range(350, 356)]] *= 10
    [rate] = counter(increases.cumsum()).series
    counts = Series(rate.key._replace(metric="errors_total"), rate.times[:300], increases[:300].cumsum() * 1.0)
    _, cases = imported(imported(None, counts)[0], rate)
    assert [(case.key, case.as_of) for case in cases] == [(rate.key, rate.times[349])]
    _, cases = imported(None, rate, alerts=(Alert(int(rate.times[200]), Scope(metric="errors_total")),))
    assert [case.key for case in cases] == [rate.key]


def test_a_gauge_is_no_counter_whatever_its_name():
    for reading in (counter([5, 3, 6, 2, 7, 1]), counter([1, 2, 3], "errors")):
        assert "per second" not in reading.series[0].key.metric


def metrics(count, seed):
    return [made(noise(320, 100 * seed + each), metric=f"k{each}") for each in range(count)]


def late(cases):
    return [case for case in cases if case.as_of >= MONDAY + 300 * clock.DAY]


@SEEDS
def test_metrics_that_move_a_little_together_open_a_case_on_the_one_that_moved_most(seed):
    series = [one.take(slice(313)) for one in metrics(8, seed)]
    for number, one in enumerate(series):
        one.values[300:] = np.append(one.values[300:310] / 2, [2.7 if number == 5 else 1.7] * 3)
    assert not [case for one in series for case in late(imported(None, one)[1])]
    found = late(imported(None, *series)[1])
    assert [(case.key.metric, "moved together" in case.origin) for case in found] == [("k5", True)]


def test_copies_of_one_metric_are_not_several_witnesses():
    copies = [made(noise(900) * (1 + each), metric=f"k{each}") for each in range(8)]
    assert not [case for case in imported(None, *copies)[1] if "together" in case.origin]


def test_among_many_metrics_a_lone_flag_must_be_plain():
    first, *others = metrics(20, 0)
    first.values[310] = 4.5
    assert late(imported(None, first)[1]) and not late(imported(None, first, *others)[1])
    first.values[310] = 12
    assert [case.key for case in late(imported(None, first, *others)[1])] == [first.key]


def office_hours(days, start=MONDAY):
    series = made(noise(days * 24), clock.HOUR, start=start)
    hours, weekdays = series.times // clock.HOUR % 24, (series.times - MONDAY) // clock.DAY % 7
    return series.take((hours >= 8) & (hours < 18) & (weekdays < 5))


def stops(cases):
    return [case for case in cases if "data" in case.origin and "stopped" in case.origin]


@pytest.mark.parametrize("weekday", range(7))
def test_nights_and_weekends_open_no_case_from_the_first_on(weekday):
    assert not stops(imported(None, office_hours(35, MONDAY + weekday * clock.DAY))[1])


def test_an_earlier_outage_does_not_hide_a_shorter_one():
    values = noise(900)
    values[300:360] = values[700:710] = np.nan
    assert [at for at, why in opened(made(values, clock.HOUR)).items() if "data stopped" in why] == [303, 703]
