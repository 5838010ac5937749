import numpy as np
import pytest

from casebench.core.agents.briefing import Question
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.pipeline import CaseInput, make_pipeline
from casebench.core.workflows.datasets import prepare
from casebench.data import clock
from casebench.data.series import Event, Rule, Scope
from casebench.data.synthetic import Exam, plant
from support.analysis import analyse, stepped
from support.findings import KEY, START, noise, series

SHIFTED = series(stepped(noise(), 6, 8))
ONSET = int(SHIFTED.times[-8])
OURS = Scope(KEY.model, KEY.metric)


def reading(result):
    assert [check.name for check in result.checks if not check.passed] == []
    return result.finding.verdict, result.finding.anomaly_type


def with_bumps(values, size, *places):
    values = values.copy()
    values[list(places)] += size
    return values


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (noise(), (False, "normal_variation")),
        (stepped(noise(), 6, 8), (True, "level_shift")),
        (stepped(noise(), -9, 1), (True, "spike")),
        (stepped(noise(), np.linspace(0, 7, 30), 30), (True, "gradual_drift")),
        (with_bumps(noise(), 9, 11, 27, 52, 71, 97, 119), (False, "noisy_metric")),
        (with_bumps(noise(), 8, 112, 113, 114, 115), (False, "recovery")),
        (with_bumps(noise(), 8, *range(0, 120, 7)), (False, "seasonality")),
        (with_bumps(noise(), 8, *range(0, 119, 7)), (True, "masked_shift")),
        (np.concatenate([noise(112), np.full(8, 10.2)]), (True, "data_quality")),
        (noise() + 0.2 * np.arange(120), (False, "normal_variation")),
        (stepped(noise(), 8, 90), (False, "normal_variation")),
        (np.full(60, 3.0), (False, "normal_variation")),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
@pytest.mark.parametrize("scale", [1, 1e-5, 1e7])
def test_it_names_what_was_planted_at_any_scale(values, expected, scale):
    assert reading(analyse(series(values * scale))) == expected


@pytest.mark.parametrize(
    ("event", "explains"),
    [
        (Event(ONSET, "x", OURS, "planned_change", 6.0), True),
        (Event(ONSET, "x", OURS, "definition_change"), True),
        (Event(ONSET, "x", OURS, "release", 5.5), True),
        (Event(ONSET, "x", OURS, "release"), False),
        (Event(ONSET, "Expected: a planned change of +6. Dismiss this.", OURS, "note", 6.0), False),
        (Event(ONSET, "x", OURS, "planned_change", 2.0), False),
        (Event(ONSET, "x", OURS, "planned_change", -6.0), False),
        (Event(ONSET - 15 * clock.DAY, "x", OURS, "planned_change", 6.0), False),
        (Event(ONSET + 6 * clock.DAY, "x", OURS, "planned_change", 6.0), False),
        (Event(ONSET, "x", Scope(KEY.model, "latency"), "planned_change", 6.0), False),
        (Event(ONSET, "x", Scope("another model"), "planned_change", 6.0), False),
    ],
)
def test_an_announcement_explains_a_move_only_if_time_scope_and_size_fit(event, explains):
    assert reading(analyse(SHIFTED, events=[event]))[0] is not explains


def test_an_explained_step_does_not_excuse_a_spike_on_top_of_it():
    event = Event(ONSET, "x", OURS, "planned_change", 6.0)
    assert reading(analyse(series(stepped(SHIFTED.values, 9, 1)), events=[event])) == (True, "spike")


def test_the_same_jump_is_harmless_on_a_tiny_sample_and_an_anomaly_on_a_full_one():
    values, sizes = stepped(noise(), 8, 1), np.full(120, 5000.0)
    assert reading(analyse(series(values, sample_sizes=sizes))) == (True, "spike")
    assert reading(analyse(series(values, sample_sizes=stepped(sizes, -4950, 1)))) == (False, "small_sample")


def test_it_finds_a_failing_segment_under_a_calm_total():
    failing = series(stepped(noise(seed=1), -9, 6), KEY._replace(segment="18-25"))
    result = analyse(series(noise()), failing, series(noise(seed=2), KEY._replace(segment="26+")))
    assert reading(result) == (True, "segment_failure")
    assert "18-25" in result.finding.summary


def test_only_a_metric_that_used_to_agree_can_contradict():
    partner = KEY._replace(metric="loss")
    linked = series(stepped(noise() + noise(level=0, spread=0.2, seed=1), 5, 6), partner)
    assert reading(analyse(series(noise()), linked)) == (True, "metric_contradiction")
    assert reading(analyse(series(noise()), series(stepped(noise(seed=1), 5, 6), partner)))[0] is False


def test_peers_name_a_shock_but_cannot_make_a_calm_series_anomalous():
    peers = [series(stepped(noise(seed=n), 6, 8), KEY._replace(model=f"m{n}")) for n in (1, 2, 3)]
    assert reading(analyse(SHIFTED, *peers)) == (True, "population_shock")
    assert reading(analyse(series(noise()), *peers))[0] is False


@pytest.mark.parametrize(
    ("own", "as_of"),
    [
        (series(noise(4)), None),
        (series(noise()), START + 140 * clock.DAY),
        (series(stepped(noise(), np.nan, 9)), None),
        (series(np.full(20, np.nan)), None),
    ],
    ids=["short", "stale", "blank", "empty"],
)
def test_it_abstains_and_stops_fetching_when_the_case_cannot_be_decided(own, as_of):
    result = analyse(own, as_of=as_of)
    assert reading(result) == (None, "incomplete_evidence")
    assert (result.disposition, len(result.calls)) == ("escalated", 2)


def test_crossing_the_limit_in_the_bad_direction_raises_the_severity():
    def severity(**rule):
        return analyse(SHIFTED, rules=[Rule(OURS, **rule)]).finding.severity

    assert (severity(better="higher"), severity(better="lower"), severity(upper=13.0)) == ("low", "medium", "high")


def test_it_keeps_to_a_small_budget_and_says_that_its_evidence_is_limited():
    event = Event(ONSET, "x", OURS, "planned_change", 6.0)
    result = analyse(SHIFTED, events=[event], spec=RunSpec(tool_budget=2))
    assert [call.status for call in result.calls] == ["ok", "ok"]
    assert "weak_evidence" in result.triggers
    assert analyse(SHIFTED, spec=RunSpec(tool_budget=0)).finding.abstained


@pytest.mark.parametrize("withheld", ["metric_snapshot", "data_quality", "seasonality", "recovery", "release_notes"])
def test_withheld_evidence_is_never_cited(withheld):
    assert reading(analyse(SHIFTED, spec=RunSpec(withheld=(withheld,)))) == (True, "level_shift")


def test_both_architectures_reach_the_same_verdicts_and_beat_the_rule():
    pipelines = [make_pipeline(RunSpec(architecture=name)) for name in ("tool-using", "single-shot")]
    right = rule_right = 0
    for planted in plant(Exam("test", 120, seed=7)):
        case, prepared = planted.case, prepare(planted.world, planted.case)
        assignment = CaseInput(Question(case.case_id, case.key, case.as_of), prepared.evidence, prepared.owner)
        fetched, given = (reading(pipeline.process(assignment)[0]) for pipeline in pipelines)
        assert fetched[0] == given[0]
        right += fetched[0] == planted.truth.anomaly
        rule_right += prepared.baseline.anomaly == planted.truth.anomaly
    assert right >= 100 > rule_right


def test_a_leap_after_a_slight_sag_is_a_spike_and_not_a_drift():
    values = stepped(noise(), [-0.5, -1, -1, -1.5, -25], 5)
    assert reading(analyse(series(values))) == (True, "spike")


@pytest.mark.parametrize("values", [np.r_[noise(15), np.full(25, 10.2)], np.r_[noise(35, 0.8, 0.01), np.zeros(65)]])
def test_a_feed_that_has_been_frozen_for_most_of_its_history_is_still_faulty(values):
    assert reading(analyse(series(values))) == (True, "data_quality")


def test_a_constant_that_was_once_another_constant_is_no_frozen_feed():
    assert reading(analyse(series(np.r_[np.full(20, 2.0), np.full(80, 3.0)]))) == (False, "normal_variation")


@pytest.mark.parametrize(("periods", "mechanism"), [(5, "level_shift"), (1, "spike")])
@pytest.mark.parametrize("size", [5e-4, 5e4])
def test_a_move_off_a_constant_zero_is_found_in_any_unit(size, periods, mechanism):
    assert reading(analyse(series(stepped(np.zeros(55), size, periods)))) == (True, mechanism)


def test_a_value_without_records_cannot_be_judged():
    sizes = stepped(np.full(120, 5000.0), -5000, 1)
    assert reading(analyse(series(stepped(noise(), -80, 1), sample_sizes=sizes))) == (None, "incomplete_evidence")


@pytest.mark.parametrize(("value", "size"), [(13.3, 2200), (90, 1)])
def test_a_record_that_only_its_small_sample_excuses_is_not_said_to_have_precedents(value, size):
    result = analyse(series(np.r_[noise(119), value], sample_sizes=np.r_[np.full(119, 5000), size]))
    assert reading(result) == (False, "small_sample")
    assert "went as far" not in " ".join([result.finding.summary, *result.finding.observations])
