from dataclasses import replace

import pytest

from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.comparison import compare_report
from casebench.core.evaluation.default_pair import default_pair, default_partner
from casebench.core.evaluation.failures import failures_report
from casebench.core.evaluation.reports import score_report
from casebench.core.evaluation.traces import read_traces
from casebench.core.lab.report import build_report
from casebench.core.render.report import render_report
from casebench.core.render.steps import trace_steps
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.certificates import scope_of
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import get_dataset
from casebench.core.store.flips import count_flips
from casebench.core.store.results import outcomes
from casebench.core.store.runs import get_run
from casebench.core.workflows.datasets import generate_dataset
from casebench.evidence.tools.executor import LoggedCall
from support.deep_runs import DEEP, ORDINARY, RUNS


@pytest.fixture(scope="module")
def mixed(with_mixed_runs, template):
    return with_mixed_runs.copy_to(template().store)


def test_the_counted_flips_are_those_of_a_comparison(mixed):
    flips = count_flips(mixed, tuple(RUNS))
    assert flips
    for pair, cases in flips.items():
        assert compare_report(mixed, *pair)["flipped_cases"] == cases


def test_the_default_pair_differs_in_architecture_alone(mixed):
    assert default_pair(mixed) == default_pair(mixed, "fixed") == ("digest", "drilling")
    assert default_pair(mixed, "drilling") == ("drilling", "digest")
    assert default_partner(mixed, get_run(mixed, "fixed")) == "drilling"


def test_simulated_faults_come_last_and_plain_cases_have_no_location(store):
    generate_dataset(store, "exam", cases=20)
    execute_run(store, "base", "exam", RunSpec())
    execute_run(store, "same", "exam", RunSpec())
    assert default_pair(store) is None
    assert default_partner(store, get_run(store, "base")) == "same"
    execute_run(store, "faulty", "exam", RunSpec(tool_budget=0, faults=1))
    assert "faulty" in default_pair(store)
    execute_run(store, "starved", "exam", RunSpec(tool_budget=0, review_agent="none", learning=False))
    assert default_pair(store) == ("base", "starved")
    report = compare_report(store, "base", "starved")
    assert (score_report(store, "base")["location"], report["location"], report["by_depth"]) == (None, None, [])
    assert "located" not in outcomes(store, get_run(store, "base"), brief=True)


def test_deep_cases_are_known_without_their_cubes(store):
    generate_dataset(store, "deep", cases=10, deep=True)
    execute_run(store, "fixed", "deep", RUNS["fixed"])
    with store.work.write() as cursor:
        cursor.execute("DELETE FROM cubes")
    assert outcomes(store, get_run(store, "fixed"), brief=True)["deep"].all()


def test_the_location_is_scored_and_each_depth_has_its_result(mixed):
    report, located = compare_report(mixed, "fixed", "drilling"), score_report(mixed, "drilling")["location"]
    assert report["location"]["second"] == located
    assert located["exact"]["value"] > report["location"]["first"]["exact"]["value"]
    deep, ordinary = report["by_depth"]
    assert (deep["difference"]["n"], ordinary["wins"], ordinary["losses"]) == (DEEP, 0, 0)
    assert deep["wins"] and ordinary["difference"]["n"] <= ORDINARY
    assert score_report(mixed, "drilling", "decisions")["location"] is None
    page = render_report(build_report(mixed, ["fixed", "drilling"]))
    assert "Location exactly right" in page and "does not exist" not in page


def test_a_drilling_option_changes_the_scope_of_a_certificate_only_if_it_has_an_effect(mixed):
    def scope(**settings):
        return scope_of(replace(get_run(mixed, "fixed"), spec=RunSpec(**settings)), get_dataset(mixed, "mixed"))

    assert scope(tools="fixed", question_budget=1) == scope(tools="fixed") != scope()
    assert scope(charts="off") == scope() != scope(question_budget=1)


def test_answers_to_questions_count_as_evidence(mixed):
    traces = [each for each in read_traces(mixed, get_run(mixed, "drilling")).values() if each.useful_questions]
    assert len(traces) >= DEEP
    assert all(each.useful_calls <= 6 and each.sourced == each.cited for each in traces)
    assert sum("location" in each.seen for each in traces) >= DEEP


@pytest.mark.parametrize(
    ("spec", "kind"), [(RunSpec(tools="fixed"), "withheld"), (RunSpec(question_budget=0), "out_of_budget")]
)
def test_a_run_that_could_not_drill_down_is_not_blamed(store, spec, kind):
    generate_dataset(store, "deep", cases=10, deep=True)
    execute_run(store, "held", "deep", spec)
    failures = failures_report(store, "held")["cases"]
    assert {each["kind"] for each in failures} == {kind}
    assert all("location" in each["lacking"] for each in failures)


@pytest.mark.parametrize(
    ("arguments", "asked"),
    [
        ('{"where": {"region": "north"}, "since": "soon"}', "Find where it moved within region north since soon"),
        ('{"without": [{"a": 1, "b": 2}, {"a": 3}]}', "Find where it moved leaving out a 1, b 2; a 3"),
        ('{"without": [7]}', "Find where it moved leaving out 7"),
        ("[1]", "Find where it moved"),
    ],
)
def test_a_call_is_put_in_words_whatever_its_arguments(mixed, arguments, asked):
    dossier = open_dossier(mixed, "drilling", outcomes(mixed, get_run(mixed, "drilling"))["case_id"][0])
    assert all(step.showed for step in trace_steps(dossier))
    result = replace(dossier.result, calls=(LoggedCall(1, "locate", arguments, "invalid"),))
    step = trace_steps(replace(dossier, result=result))[-1]
    assert (step.asked, step.showed, step.items) == (asked, "The call was invalid.", ())
