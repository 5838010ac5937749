"""Verdicts that anyone who looked at the series would insist on."""

import re

import numpy as np
import pandas as pd
import pytest

from casebench.data import clock
from support.analysis import analyse, stepped
from support.findings import KEY, measured, noise, series
from support.predictions import predictions
from support.workspaces import day

WINDOW, WINDOWS = 2000, 12
LAST = (WINDOWS - 1) * WINDOW


def said(finding):
    return " ".join([finding.summary, *finding.observations])


def table(values, times=None):
    times = [day(n) for n in range(len(values))] if times is None else times
    return pd.DataFrame({"timestamp": times, "model": "fraud", "metric": "latency", "value": values})


def triaged(workspace, metrics, places, **options):
    """The findings for alerts on these rows."""
    workspace.triage(metrics, alerts=metrics.iloc[list(places)][["timestamp", "model"]], cases="alerts", **options)
    findings = workspace.findings("triage")
    assert len(findings) == len(places)
    return findings


@pytest.mark.parametrize("count", [10, 11, 15, 16, 20, 24, 40, 60, 200, 500])
@pytest.mark.parametrize(("step", "jitter"), [(clock.DAY, 0), (clock.DAY, 0.01), (clock.HOUR, 0.01)])
def test_a_straight_line_is_no_anomaly(count, step, jitter):
    lines = [(1, 0), (-1, 100), (0.1, -3), (1e-6, 0.5), (-3e5, 1e9), (0.37, 1e6)]
    values = [b + a * (np.arange(count) + noise(count, 0, jitter, n)) for n, (a, b) in enumerate(lines)]
    verdicts = [analyse(series(each, step=step)).finding.verdict for each in values]
    assert verdicts == [False] * len(lines)


@pytest.mark.parametrize("level", [0, 0.1, 1, 250, 1e9])
@pytest.mark.parametrize("periods", [1, 6])
def test_a_series_without_spread_is_never_a_huge_number_of_standard_deviations_out(level, periods):
    for flat in (np.full(90, float(level)), level + np.arange(90.0), level + noise(90, 0, 1e-9)):
        for size in (1e-3, 1, 1e4):
            text = said(analyse(series(stepped(flat, size, periods))).finding)
            assert all(float(n.replace(",", "")) <= 100 for n in re.findall(r"(\S+) (?:standard dev|times as)", text))


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.4])
@pytest.mark.parametrize(("last", "anomaly"), [(0, False), (1, False), (2, False), (15, True)])
def test_rare_counts_are_no_anomaly_and_a_burst_is(rate, last, anomaly):
    histories = (np.minimum(np.random.default_rng(seed).poisson(rate, 150), 2) for seed in range(5))
    assert [analyse(series(np.r_[each, last])).finding.verdict for each in histories] == [anomaly] * 5


@pytest.mark.parametrize(("every", "onset"), [("D", 110), ("D", 119), ("h", 110), ("h", 119)])
def test_a_bare_note_of_the_same_day_is_quoted_to_a_person(workspace, every, onset):
    times = pd.date_range("2026-01-01", periods=120, freq=every)
    notes = pd.DataFrame({"date": [f"{times[onset]:%Y-%m-%d}"], "text": ["Moved to the new feature store"]})
    [found] = triaged(workspace, table(stepped(noise(), 7, 120 - onset), times), [119], events=notes).itertuples()
    assert "“Moved to the new feature store”" in found.summary
    assert "No release note" not in found.summary
    assert found.disposition == "escalated"


@pytest.mark.parametrize("sizes", [(6, 6, 6, 6), (5, 5, 6, 14), (4, 9)])
@pytest.mark.parametrize("periods", [1, 8])
def test_no_segment_is_blamed_alone_when_all_moved(sizes, periods):
    parts = [
        series(stepped(noise(seed=n), size, periods), KEY._replace(segment=f"s{n}")) for n, size in enumerate(sizes)
    ]
    every = [series(np.mean([part.values for part in parts], axis=0)), *parts]
    for own in (every[0], every[-1]):
        finding = analyse(own, *(other for other in every if other is not own)).finding
        assert finding.verdict is True
        assert finding.anomaly_type != "segment_failure"
        assert re.search("Every (other )?segment moved the same way", finding.summary)


@pytest.mark.parametrize("swing", [3, 20, 78])
@pytest.mark.parametrize("size", [78, -78])
def test_a_huge_spike_on_a_daily_cycle_is_no_move_that_failed_to_come(swing, size):
    for count in range(336, 360, 3):
        values = stepped(noise(count, 200) + swing * np.sin(np.arange(count) * np.pi / 12), size, 1)
        finding = analyse(series(values, step=clock.HOUR)).finding
        assert finding.verdict is True
        assert "has not made a move" not in finding.summary


def last_window(workspace, folder, log, reference, **options):
    log.to_csv(folder / "log.csv", index=False)
    reference.to_csv(folder / "reference.csv", index=False)
    options |= {"score": "score", "target": "y", "id": "id", "window_rows": WINDOW, "cases": "latest"}
    workspace.import_predictions(folder / "log.csv", dataset="log", reference=folder / "reference.csv", **options)
    workspace.run("log", "run")
    return workspace.findings("run").set_index(["metric", "segment"])


def test_a_feature_that_went_empty_is_named_and_one_that_always_differed_is_not(workspace, tmp_path):
    log, reference = (predictions(5 * WINDOWS, seed) for seed in (0, 1))
    log["income"], reference["income"] = (noise(len(log), 50, 10, seed) for seed in (2, 3))
    log["age"] += 15
    emptied = log.index[LAST:][np.arange(WINDOW) % 20 < 7]
    log.loc[emptied, "income"] = np.nan
    log.loc[emptied, "score"] = log.score[: len(emptied)].to_numpy()
    findings = last_window(workspace, tmp_path, log, reference)
    assert "The feature income is empty in 35% of rows" in findings.summary["auc", "all"]
    assert not findings.summary.drop(["drift:age", "missing:age"], errors="ignore").str.contains(r"\bage\b").any()


def scored(seed, aucs):
    """One AUC for each window. Two normal laws that lie 1.81 apart have an AUC of 0.90."""
    random, rows = np.random.default_rng(seed), WINDOW * WINDOWS
    y, apart = random.integers(0, 2, rows), np.repeat([{0.9: 1.81, 0.77: 1.045}[auc] for auc in aucs], WINDOW)
    score = 1 / (1 + np.exp(-apart * (y - 0.5) - random.normal(size=rows)))
    channel = np.where(np.arange(rows) % 14, "web", "branch")
    return pd.DataFrame({"id": np.arange(rows) + seed * rows, "score": score, "y": y, "channel": channel})


@pytest.mark.parametrize("seed", range(3))
def test_a_small_segment_is_not_dismissed_during_an_incident_in_the_whole_model(workspace, tmp_path, seed):
    log, reference = scored(seed, [0.9] * (WINDOWS - 1) + [0.77]), scored(9, [0.9] * WINDOWS)
    findings = last_window(workspace, tmp_path, log, reference, segment="channel")
    assert findings.verdict["auc", "all"] and findings.verdict["auc", "branch"]


@pytest.mark.parametrize(("field", "mechanism"), [("segment", "segment_failure"), ("metric", "metric_contradiction")])
def test_the_one_series_in_a_hundred_that_moved_is_found_whatever_its_name(field, mechanism):
    def following(seed):
        return noise() + noise(level=0, spread=0.3, seed=seed + 1)

    calm = [series(following(n), KEY._replace(**{field: f"m{n}"})) for n in range(1, 100)]
    verdicts = set()
    for name in ("aaa", "zzz"):
        moved = series(stepped(following(0), 7, 6), KEY._replace(**{field: name}))
        finding = analyse(series(noise()), *calm, moved).finding
        assert (finding.verdict, finding.anomaly_type) == (True, mechanism)
        assert name in finding.summary
        verdicts.add((finding.severity, finding.confidence_score))
    assert len(verdicts) == 1


@pytest.mark.parametrize(("moved", "mechanism"), [(1, "level_shift"), (20, "population_shock")])
def test_the_peers_that_moved_are_found_whatever_their_names(moved, mechanism):
    own, verdicts = series(stepped(noise(), 6, 8)), set()
    for prefix in ("aaa", "zzz"):
        names = [f"{prefix if n < moved else 'm'}{n}" for n in range(30)]
        peers = [
            series(stepped(noise(seed=n + 1), 6 * (n < moved), 8), KEY._replace(model=name))
            for n, name in enumerate(names)
        ]
        finding = analyse(own, *peers).finding
        assert measured("peer_models", own, *peers)["models"][0].startswith(prefix)
        assert (f"among them {prefix}" in finding.summary) is (moved > 1)
        verdicts.add((finding.verdict, finding.anomaly_type, finding.severity, finding.confidence_score))
    assert [verdict[:2] for verdict in verdicts] == [(True, mechanism)]


@pytest.mark.parametrize(("size", "limit"), [(9, 15), (0, 11.2)], ids=["spikes", "noise"])
def test_repeated_breaches_of_a_limit_are_never_dismissed_unseen(workspace, size, limit):
    values = noise(260)
    values[[40, 63, 95, 118, 151, 170, 204, 233, 259]] += size
    breaches = [place for place in np.flatnonzero(values > limit) if place >= 40]
    rules = pd.DataFrame({"model": ["fraud"], "metric": "latency", "upper": limit})
    findings = triaged(workspace, table(values), breaches, rules=rules)
    assert len(findings) >= 9
    assert "auto_dismissed" not in set(findings.disposition)


@pytest.mark.parametrize("change", ["2026-03-29", "2025-10-26"])
@pytest.mark.parametrize("days", [7, 5], ids=["every day", "weekdays"])
def test_office_hours_are_no_anomaly_when_the_clocks_change(workspace, change, days):
    start = pd.Timestamp(change, tz="UTC") - pd.Timedelta(days=35)
    times = pd.date_range(start, periods=37 * 24, freq="h")
    local = times.tz_convert("Europe/Berlin")
    values = noise(len(times)) + 50 * ((local.hour >= 8) & (local.hour < 18) & (local.day_of_week < days))
    edges = [place for place in range(35 * 24, len(times)) if local[place].hour in (3, 7, 8, 9, 17, 18, 19)]
    findings = triaged(workspace, table(values, times), edges, timezone="Europe/Berlin")
    assert set(findings.verdict) == {False}


@pytest.mark.parametrize("count", [6, 7, 8, 9])
def test_a_verdict_on_about_eight_points_is_never_confident(count):
    histories = [np.full(count, 3.0), np.arange(float(count)), *(noise(count, seed=seed) for seed in range(4))]
    moved = [stepped(values, size, periods) for values in histories for size in (0, 4, 500) for periods in (1, 3)]
    assert max(analyse(series(values)).finding.confidence_score for values in moved) <= 0.75
