import json
from dataclasses import replace

import pandas as pd
import pytest

from casebench.core.checks.escalation import Handoff
from casebench.core.domain.result import Result
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.failures import diagnose, failures_report
from casebench.core.providers.protocol import Reply, ToolCall, Usage
from casebench.core.runs.runner import execute_run
from casebench.core.scoring.figures import INVESTIGATION
from casebench.core.scoring.investigation import investigate
from casebench.core.scoring.traces import Origin, Trace, trace
from casebench.data.errors import RunStopped
from casebench.evidence.tools.executor import LoggedCall
from support.findings import finding
from support.outcomes import with_labels
from support.workspaces import Watched, day, import_days

BASELINE = ("historical_baseline",)
USUAL = {
    **dict.fromkeys(("effect", "detection_limit", "mechanisms", "scenario", "difficulty")),
    **dict.fromkeys(("anomaly", "verdict", "has_finding", "baseline", "labelled"), True),
    "disposition": "auto_confirmed",
    "model": "fraud",
    "metric": "error",
    "segment": "all",
}
MISSING = {"verdict": None, "has_finding": None, "disposition": None}
EXPLAINED = {"anomaly": False, "mechanisms": ["planned_change"]}


def table(*cases):
    """Each case is what is unusual about its row, and its trace or None."""
    rows = pd.DataFrame([{"case_id": str(n), **USUAL, **row} for n, (row, _) in enumerate(cases)])
    return with_labels(rows).rows, {(str(n), 1): done for n, (_, done) in enumerate(cases) if done is not None}


def result(answer=None, calls=(), shown=(), handoff=None):
    unused = (None, None, None, None, (), (), "escalated")
    return Result("0", 1, "", answer, *unused, handoff, calls, shown, 2, Usage(), 0).to_json()


@pytest.fixture(scope="module")
def worked():
    one = Trace(("a",), ("a", "b"), ("a",), ("a",), ("b",), (), 4, 4, 3, 4, 4, 4, 3)
    two_faults = Trace(("a", "c"), ("a", "c", "b"), ("a", "c"), ("a", "c"), ("b",), (), 4, 2, 1, 4, 2, 2, 5, True)
    guess = Trace(ranked=("a",), backed=("a",), cited=2, sourced=1, sources=1, calls=1, distinct_calls=1, turns=1)
    rows, traces = table(
        ({"mechanisms": ["a"], "baseline": False}, one),
        ({"mechanisms": ["a", "b"], "disposition": "escalated"}, two_faults),
        ({"mechanisms": ["d"], "anomaly": None}, guess),
        ({"mechanisms": ["a"], "baseline": False, **MISSING}, None),
    )
    return investigate(rows, traces)


@pytest.mark.parametrize(
    ("figure", "value", "cases"),
    [
        ("root_cause_accuracy", 1 / 4, 4),
        ("initial_hypothesis_recall", 2 / 5, 4),
        ("final_hypothesis_recall", 3 / 5, 4),
        ("true_mechanism_rank", (1 + 1 + 3) / 3, 2),
        ("hypothesis_precision", 2 / 4, 3),
        ("false_elimination", 1 / 5, 4),
        ("false_verification", 1 / 3, 2),
        ("false_closure", 1, 1),
        ("provenance_coverage", 7 / 10, 3),
        ("source_diversity", 5 / 3, 3),
        ("novelty", 1 / 2, 2),
        ("tool_efficiency", 7 / 9, 3),
        ("calls_per_case", 3, 3),
        ("turns_per_case", 3, 3),
        ("usable_handoff", 1 / 2, 2),
    ],
)
def test_each_figure_has_its_worked_value(worked, figure, value, cases):
    estimate = worked[figure]
    assert (estimate.value, estimate.n) == (pytest.approx(value), cases)
    assert estimate.low < estimate.high and estimate.low <= estimate.value <= estimate.high


def test_false_verification_is_zero_when_nothing_is_verified_and_undefined_without_mechanisms():
    assert investigate(*table(({"mechanisms": ["a"]}, Trace())))["false_verification"].value == 0
    assert investigate(*table(({}, Trace(verified=("a",)))))["false_verification"].value is None


def test_an_analyst_without_tools_has_no_initial_recall_and_one_that_calls_none_has_zero():
    case = table(({"mechanisms": ["a"]}, Trace()))
    assert investigate(*case, tools=False)["initial_hypothesis_recall"].value is None
    assert investigate(*case)["initial_hypothesis_recall"].value == 0


def test_a_trace_counts_a_series_once_an_invented_citation_as_unsourced_and_a_reworded_call_as_a_repeat():
    evidence = [Origin("A", "seasonality", "own", "t"), Origin("B", "recovery", "own", "t"), Origin("C", "x", "notes")]
    weighed = [
        {"mechanism": "spike", "probability": 0.1, "status": "eliminated", "evidence_ids": []},
        {"mechanism": "level_shift", "probability": 0.9, "status": "verified", "evidence_ids": ["A"]},
    ]
    answer = finding(evidence_ids=["A", "B", "C", "invented"], supporting_evidence=[], hypotheses=weighed)
    calls = (
        LoggedCall(1, "get_baseline", '{"testing": ["spike"]}', "ok", ("spike",), ("A", "B")),
        LoggedCall(2, "get_baseline", '{"testing": ["recovery"]}', "ok", ("recovery",), ("A", "B")),
    )
    led = ("level_shift",)
    assert trace(result(answer, calls, ("A", "B")), evidence) == Trace(
        ("spike",), (*led, "spike"), led, led, ("spike",), ("seasonality", "recovery"), 4, 2, 2, 2, 1, 1, 2
    )


@pytest.mark.parametrize("gap", [{"known": " "}, {"evidence_ids": ()}, {"unresolved": ()}, {"owner": "Unassigned"}])
def test_a_handoff_is_usable_only_with_all_four_parts(gap):
    whole = Handoff("It moved.", ("A",), ("Why?",), "Card Risk")
    assert trace(result(handoff=whole), []).usable_handoff
    assert not trace(result(handoff=replace(whole, **gap)), []).usable_handoff


@pytest.mark.parametrize(
    ("row", "done", "spec", "kind"),
    [
        ({}, Trace(), {}, None),
        ({"anomaly": None, "verdict": None}, Trace(), {}, None),
        ({"anomaly": None, "labelled": False}, Trace(), {}, None),
        (MISSING, None, {}, "missing"),
        ({"verdict": None, "has_finding": False, "effect": 1, "detection_limit": 2}, Trace(), {}, "malformed"),
        ({"verdict": False, "effect": -1, "detection_limit": 2}, Trace(), {}, "undetectable"),
        ({"verdict": False, "effect": -3, "detection_limit": 2}, Trace(seen=BASELINE), {}, "misjudged"),
        ({"anomaly": False, "effect": 0, "detection_limit": 2}, Trace(seen=BASELINE), {}, "misjudged"),
        ({"anomaly": None}, Trace(seen=BASELINE), {}, "misjudged"),
        ({"verdict": None}, Trace(seen=BASELINE), {}, "misjudged"),
        (EXPLAINED, Trace(seen=(*BASELINE, "release_notes")), {"withheld": ["peer_models"]}, "misjudged"),
        (EXPLAINED, Trace(seen=BASELINE), {}, "not_fetched"),
        (EXPLAINED, Trace(seen=BASELINE), {"withheld": ["release_notes"]}, "withheld"),
        (EXPLAINED, Trace(seen=BASELINE, calls=2, useful_calls=2), {"tool_budget": 2}, "out_of_budget"),
        (EXPLAINED, Trace(seen=BASELINE, calls=2, useful_calls=1), {"tool_budget": 2}, "not_fetched"),
        (EXPLAINED, Trace(seen=BASELINE, calls=6, useful_calls=6), {"tool_budget": 6}, "not_fetched"),
    ],
)
def test_a_failure_has_one_kind(row, done, spec, kind):
    found = diagnose(*table((row, done)), RunSpec(**spec))
    assert [failure.kind for failure in found.cases] == ([kind] if kind else [])


def test_the_answer_and_the_groups_add_up():
    wrong = {"verdict": False, "scenario": "drift", "difficulty": "easy"}
    cases = table(
        (wrong, Trace(seen=BASELINE)),
        (wrong, Trace()),
        (wrong | {"effect": 1, "detection_limit": 2, "difficulty": "ambiguous"}, Trace()),
        ({"scenario": "spike", "difficulty": "easy"}, Trace()),
    )
    found = diagnose(*cases, RunSpec())
    assert found.answer == "It is mostly the agent: 2 of 3 failures are down to the agent and 1 to the data."
    assert [(each.name, each.failures, each.judged) for each in found.by_scenario] == [("drift", 3, 3), ("spike", 0, 1)]
    assert found.by_difficulty[0].kinds == {"not_fetched": 1, "misjudged": 1}
    assert found.by_difficulty[0].rate.value == pytest.approx(2 / 3)


def test_imported_labels_define_no_figure_on_mechanisms(store):
    import_days(store, extras={"labels": f"start,end\n{day(50)},{day(59)}"})
    execute_run(store, "first", "risk", RunSpec())
    report = failures_report(store, "first")["investigation"]
    assert report.keys() == INVESTIGATION.keys()
    assert [report[key]["value"] for key in list(INVESTIGATION)[:7]] == [None] * 7
    assert report["provenance_coverage"]["value"] == 1


class Unruly:
    """Gives each trial another bad answer."""

    replies = (
        Reply("not JSON \ud800"),
        Reply("", (ToolCall("1", "\ud800", {"testing": [7], "evidence_id": []}),), "tool_use"),
        Reply(finding(evidence_ids=["", "\x00"], supporting_evidence=[]).model_dump_json()),
    )

    def complete(self, request):
        return self.replies[request.trial - 1]


def test_bad_answers_and_missing_results_are_reported_and_never_raise(store):
    import_days(store)
    execute_run(store, "unruly", "risk", RunSpec(trials=3), provider=Unruly())
    with pytest.raises(RunStopped):
        execute_run(store, "stopped", "risk", RunSpec(), provider=Watched(stop_at=1))
    unruly, stopped = (failures_report(store, name) for name in ("unruly", "stopped"))
    assert unruly["overall"]["kinds"] == {"malformed": 4}
    assert unruly["investigation"]["provenance_coverage"]["value"] == 0
    assert stopped["overall"]["kinds"] == {"missing": 2}
    assert json.dumps([unruly, stopped], allow_nan=False)
