import json

import numpy as np
import pytest
from pytest import approx

from casebench.data import clock
from casebench.data.series import Event, Rule, Scope, Series
from casebench.evidence.analysis.rule_baseline import rule_baseline
from casebench.evidence.items import UNAVAILABLE, parse, render
from casebench.evidence.kinds import KINDS
from support.findings import KEY, START, evidence_of, measured, noise, series

RULE = Rule(Scope(metric=KEY.metric), "Risk team", lower=0, upper=15, better="lower")
OTHERS = (KEY._replace(segment="web"), KEY._replace(metric="auc"), KEY._replace(model="churn"))
AWKWARD = {
    **{f"{count} points": noise(count) for count in (1, 2, 3, 5, 6, 7, 8, 12, 16, 19)},
    "constant": np.full(60, 3.0),
    "zeros": np.zeros(60),
    "constant, then a step": np.r_[np.zeros(59), 1],
    "no values": np.full(30, np.nan),
    "ends without values": np.r_[noise(40), np.full(20, np.nan)],
    "every other value missing": np.where(np.arange(80) % 2, noise(80), np.nan),
    "a straight line": np.arange(60.0),
    "an exact cycle": np.tile(np.arange(7.0), 12),
    "huge": noise() * 1e100,
    "tiny": noise() * 1e-100,
    "large with little noise": noise(level=1e15),
    "one wild value": np.r_[noise(60), 1e30],
}


def shifted(by, periods=10, seed=0):
    values = noise(seed=seed)
    values[-periods:] += by
    return values


def day(number):
    return START + number * clock.DAY


def test_the_snapshot_gives_the_latest_values_and_the_cadence():
    values = measured("metric_snapshot", series([1, 2, 4, np.nan], step=clock.WEEK))
    assert (values["value"], values["previous_value"], values["change_from_previous"]) == (4, 2, 2)
    assert (values["cadence"], values["points"], values["value_at"]) == ("week", 3, "2025-01-20T00:00:00Z")


def test_data_quality_measures_samples_missing_data_repeats_and_staleness():
    own = series([*noise(37), 5, 5, 5], sample_sizes=[1000] * 39 + [50], missing_rates=[0.01] * 39 + [0.4])
    values = measured("data_quality", own, as_of=day(42))
    assert (values["sample_size"], values["share_of_typical_sample"]) == (50, 0.05)
    assert (values["missing_rate"], values["typical_missing_rate"]) == (0.4, 0.01)
    assert values["identical_latest_values"] == 3
    assert values["periods_since_last_value"] == values["recent_periods_without_value"] == 3


def test_triggered_checks_name_only_what_tripped():
    values = measured("triggered_checks", series(shifted(10, periods=2)), rules=[RULE])
    assert values["triggered"] == ["three_sigma", "upper_limit"] and values["periods_outside_limits"] == 2
    assert measured("triggered_checks", series([*noise(), 10]), rules=[RULE])["triggered"] == []


@pytest.mark.parametrize(("latest", "anomaly"), [(3, True), (-3, True), (2.99, False)])
def test_the_rule_baseline_fires_from_three_standard_deviations(latest, anomaly):
    assert rule_baseline(series([-1, 0, 1, latest, 99]), day(3)).anomaly is anomaly


def test_the_baseline_finds_the_start_and_size_of_a_step():
    values = measured("historical_baseline", series(shifted(-6)))
    assert (values["move_shape"], values["move_periods"]) == ("step", 10)
    assert values["move_started_at"] == clock.to_iso(day(110))
    assert values["move_change"] == approx(-6, abs=1) and values["expected_value"] == approx(10, abs=0.4)
    assert values["usual_spread"] == approx(1, abs=0.2) and values["move_earlier_as_large"] == 0


def test_the_baseline_tells_a_ramp_and_counts_precedents():
    assert measured("historical_baseline", series(shifted(np.linspace(0, 8, 30), 30)))["move_shape"] == "ramp"
    spiky = noise()
    spiky[[13, 50, 71, 119]] = 21, 22, 23, 20
    assert measured("historical_baseline", series(spiky))["latest_earlier_as_large"] == 3


def test_a_weekly_peak_is_found_and_expected():
    own = series(noise() + 8 * (np.arange(120) % 7 == 119 % 7))
    values = measured("seasonality", own)
    assert values["cycle"] == "week" and np.median(values["change_in_earlier_cycles"]) == approx(8, abs=1.5)
    assert abs(measured("historical_baseline", own)["latest_z"]) < 3
    assert measured("seasonality", series(noise()))["baseline_adjusted_for"] == []


def test_recovery_tells_an_excursion_that_ended_from_one_that_lasts():
    ended = noise()
    ended[-10:-6] += 12
    values = measured("recovery", series(ended))
    assert values["periods_back"] == 6 and values["share_returned"] > 0.8
    assert measured("recovery", series(shifted(12)))["periods_back"] == 0


def test_release_notes_are_the_recent_ones_for_this_model():
    events = [
        Event(day(115), "Ours.", Scope(KEY.model), "planned_change", 6.0),
        Event(day(115), "Theirs.", Scope("churn")),
        Event(day(-200), "Old."),
    ]
    values = measured("release_notes", series(shifted(6)), events=events)
    assert (values["texts"], values["expected_changes"], values["values_since"]) == (["Ours."], [6.0], [5])


def test_the_rule_gives_owner_and_margin_or_says_that_there_is_none():
    values = measured("validation_rule", series([*noise(), 17]), rules=[RULE])
    assert (values["owner"], values["margin_to_nearest_limit"]) == ("Risk team", -2)
    assert UNAVAILABLE in measured("validation_rule", series(noise()))


@pytest.mark.parametrize(
    ("kind", "part"), [("segment_comparison", "segment"), ("related_metrics", "metric"), ("peer_models", "model")]
)
def test_a_comparison_lists_the_series_that_moved_first(kind, part):
    own = series(shifted(6 if kind == "peer_models" else 0))
    calm = series(noise(seed=1), KEY._replace(**{part: "calm"}))
    moved = series(shifted(8, seed=2), KEY._replace(**{part: "moved"}))
    values = measured(kind, own, calm, moved)
    assert values[f"{part}s"] == ["moved", "calm"] and values["changes"][0] == approx(8, abs=1.5)
    assert UNAVAILABLE in measured(kind, own)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("irregular", [False, True])
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_series_still_gives_every_kind_as_json(name, irregular):
    values = AWKWARD[name]
    gaps = np.random.default_rng(0).integers(1, 9 * clock.DAY, len(values)) if irregular else [clock.DAY] * len(values)
    times = START + np.cumsum(gaps)
    own = Series(KEY, times, values, np.zeros(len(values)), np.full(len(values), np.nan))
    evidence = evidence_of(own, *(Series(key, times, values[::-1]) for key in OTHERS), rules=[RULE])
    assert [item.kind for item in parse(render(evidence))] == [kind.name for kind in KINDS.values() if kind.build]
    spaced = json.dumps(json.loads(render(evidence)))
    assert [item.json for item in parse(render(evidence))] == [item.json for item in parse(spaced)]


def test_a_case_before_the_first_value_says_what_is_unavailable():
    assert UNAVAILABLE in measured("metric_snapshot", series(noise()), as_of=day(-1))


def test_items_stay_small_however_much_there_is():
    step = 5 * clock.MINUTE
    own = series(noise(60_000), step=step)
    segments = [series(noise(60_000, seed=n), KEY._replace(segment=f"s{n}"), step) for n in range(30)]
    events = [Event(int(own.times[-1]) - n, "word " * 500) for n in range(200)]
    for item in evidence_of(own, *segments, events=events):
        assert len(item.json) < (12_000 if item.kind == "release_notes" else 2000)
        assert all(len(value) <= 60 for value in item.values.values() if isinstance(value, list))


@pytest.mark.parametrize("known", [3, 40, 120])
def test_nothing_after_as_of_changes_a_byte(known):
    as_of = day(known - 1)
    future = 1000 * (np.arange(200) >= known)
    whole = [
        series(noise(200, seed=seed) + future, key, sample_sizes=500 + future, missing_rates=future / 2000)
        for seed, key in enumerate((KEY, *OTHERS))
    ]
    later = whole[0].times[known:]
    newcomers = [Series(KEY._replace(**{part: "a new one"}), later, noise(len(later))) for part in KEY._fields]
    note = Event(as_of, "Known.")
    then = evidence_of(*(s.until(as_of) for s in whole), events=[note], rules=[RULE])
    now = evidence_of(*whole, *newcomers, events=[note, Event(as_of + 1, "Later.")], rules=[RULE], as_of=as_of)
    assert render(now) == render(then)


def test_an_old_sample_size_or_missing_rate_is_not_reported_as_the_latest():
    blank = np.full(14, np.nan)
    columns = {"sample_sizes": np.r_[np.full(45, 900), 20, blank], "missing_rates": np.r_[np.zeros(45), 0.4, blank]}
    quality = measured("data_quality", series(noise(60), **columns))
    assert (quality["sample_size"], quality["missing_rate"]) == (None, None)
    # The latest value's own row still counts when only blank rows follow it.
    quality = measured("data_quality", series(np.r_[noise(46), blank], **columns))
    assert (quality["sample_size"], quality["missing_rate"]) == (20, 0.4)


def test_a_rule_without_an_owner_leaves_the_series_to_the_owner_of_a_wider_rule():
    rules = [Rule(Scope(), "Risk team"), Rule(Scope(metric=KEY.metric), lower=0.7)]
    rule = measured("validation_rule", series(noise(10)), rules=rules)
    assert (rule["owner"], rule["lower_limit"]) == ("Risk team", 0.7)
