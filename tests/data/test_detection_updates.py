"""Data that arrives in pieces."""

from itertools import pairwise

import numpy as np
import pytest

from casebench.data import clock
from casebench.data.changes import Changes
from casebench.data.detection import episodes
from casebench.data.incidents import place_cases
from casebench.data.series import Rule, Scope, Series, World
from casebench.data.sources import Alert, Reading, Upload, find_cases, merge_world, read_files
from support.series import MONDAY, imported, made, noise, rule


def eventful(rng, count, step):
    """Two models with seasons, heavy tails, shared and lone shifts, a drift, stuck values, gaps and a dead feed."""
    place, found = np.arange(count), []
    for model, metrics in (("a", 5), ("b", 1)):
        shared = np.zeros(count)
        for start in rng.integers(50, count, 4):
            shared[start : start + rng.integers(3, 40)] += rng.normal(0, 4)
        for metric in range(metrics):
            values = rng.standard_t(4, count) + shared + metric % 2 * 10 * np.sin(place * 2 * np.pi * step / clock.DAY)
            drift, stuck, gap, jump = rng.integers(count // 2, count, 4)
            values += np.clip(place - drift, 0, 60) * rng.normal(0, 0.4) + (place >= jump) * rng.normal(0, 6)
            values[stuck : stuck + 30] = values[stuck]
            values[rng.integers(0, count, 5)] = np.nan
            kept = ((place < gap) | (place > gap + 8)) & (place < (count - 50 if metric == 3 else count))
            found.append(made(values, step, f"k{metric}", model).take(kept))
    return found


@pytest.mark.parametrize(
    ("seed", "count", "step"),
    [(0, 300, clock.DAY), (1, 500, clock.DAY), (2, 3600, clock.HOUR), (3, 3600, clock.HOUR), (4, 1500, 300_000_000)],
)
def test_pieces_give_the_same_cases_and_incidents_as_the_whole(seed, count, step):
    rng = np.random.default_rng(seed)
    series = eventful(rng, count, step)
    more = {"rules": (Rule(Scope(metric="k0"), None, -6, 6, warn_upper=4, periods=2),), "timezone": "Europe/Berlin"}
    whole, expected = imported(None, *series, **more)
    # A cut just before or after a case is where a glance at later data would show.
    cuts = {case.as_of + int(rng.integers(2)) for case in rng.choice(expected, 10)}
    edges = sorted({MONDAY, MONDAY + 3 * step, *cuts, MONDAY + (count - 48) * step, MONDAY + count * step})
    world, cases, placed = None, {}, {}
    for start, end in pairwise(edges):
        pieces = [one.take((one.times >= start) & (one.times < end)) for one in series]
        before, (world, new) = world, imported(world, *filter(len, pieces), **more)
        cases = {case.case_id: case for case in new} | cases
        placed = place_cases(world, list(cases.values()), placed, Changes(before or World("d", ()), world).series)
    assert set(cases.values()) == set(expected)
    assert placed == place_cases(whole, expected, {}, {})


def test_examined_history_opens_only_a_breach_that_still_lasts():
    values = noise(200)
    values[50:55] = values[150:] = 20
    stopped = made(noise(100), metric="ended")
    world, first = imported(None, made(values), stopped, rules=(rule(upper=9),))
    _, again = imported(world, made(values), stopped)
    assert len(first) > 3 and [case.as_of for case in again] == [MONDAY + 150 * clock.DAY]


def test_the_work_grows_with_what_is_new(monkeypatch):
    long, other = made(noise(30_000), clock.HOUR), made(noise(30_000), clock.HOUR, model="other")
    looked_at, measure = [], episodes.novelty
    monkeypatch.setattr(episodes, "novelty", lambda stretch: looked_at.append(len(stretch.times)) or measure(stretch))
    imported(World("d", (long.take(slice(-24)), other)), long, other)
    assert len(looked_at) == 1 and looked_at[0] < 3000


def test_a_reading_without_series_speaks_of_the_stored_ones():
    world, _ = imported(None, made(noise(30)))
    assert len(imported(world, alerts=(Alert(MONDAY + clock.WEEK, Scope()),))[1]) == 1
    assert find_cases("d", world, Reading(()), "detect", world) == ([], [])


def stopped_after(imports):
    world, found = None, []
    for files in imports:
        reading = read_files([Upload(name, text.encode()) for name, text in files.items()])
        before, world = world, merge_world("d", world, reading)[0]
        found += [
            case.key[:2] for case in find_cases("d", world, reading, "detect", before)[0] if "stop" in case.origin
        ]
    return found


def rows(days, *names):
    return "".join(f"2026-01-{day:02},{day % 3}{name}\n" for day in days for name in names)


@pytest.mark.parametrize(("column", "key"), [("model", ("b", "value")), ("metric", ("f", "b"))])
def test_a_feed_that_the_daily_files_lack_has_stopped_once(column, key):
    head = f"date,value,{column}\n"
    first = head + rows(range(1, 4), ",a") + rows(range(4, 15), ",a", ",b")
    assert stopped_after([{"f.csv": first}, *({"f.csv": head + rows([day], ",a")} for day in range(15, 25))]) == [key]


def test_a_model_named_after_its_file_has_not_stopped_when_another_is_imported():
    early, later = "date,value\n" + rows(range(1, 15), ""), "date,value\n" + rows(range(15, 30), "")
    assert stopped_after([{"a.csv": early, "b.csv": early}, {"a.csv": later}, {"b.csv": later}]) == []


def test_models_that_are_imported_apart_do_not_stop_each_other():
    weeks = (range(1, 15), range(15, 22), range(22, 29))
    files = [{"f.csv": "date,value,model\n" + rows(days, model)} for days in weeks for model in (",a", ",b")]
    assert stopped_after(files) == []


def test_a_series_that_waits_for_targets_has_not_stopped():
    auc = made(noise(30))
    world = World("d", (Series(auc.key, auc.times, auc.values, sampling_errors=np.ones(30)),))
    assert not [case for case in imported(world, made(np.ones(60), metric="volume"))[1] if "stop" in case.origin]


def test_a_changed_rule_opens_only_the_old_breaches_of_a_changed_limit():
    values = noise(300) + 30 * (np.arange(300) == 100) - 30 * (np.arange(300) == 200)
    stored = World("d", (made(values),), rules=(rule(upper=10),))
    assert imported(stored, rules=(rule(owner="Credit Risk", upper=10),))[1] == []
    [case] = imported(stored, rules=(rule(upper=12),))[1]
    assert (case.as_of, "limit of 12" in case.origin) == (stored.series[0].times[100], True)
