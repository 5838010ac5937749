import re
import threading
from dataclasses import replace

import numpy as np
import pytest

from casebench.core.agents.finding import Finding
from casebench.core.checks.submission import CheckResult
from casebench.core.domain.decisions import Ruling
from casebench.core.domain.result import Transcript
from casebench.core.domain.spec import RunSpec
from casebench.core.render.case_file import case_file_html
from casebench.core.render.fields import value_words
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.runner import execute_run
from casebench.core.store import database
from casebench.core.store.cases import get_case
from casebench.core.store.results import result_row, save_results
from casebench.core.store.series import load_world
from casebench.data import clock
from casebench.data.cases import open_case
from casebench.data.series import Event, Series, SeriesKey, World
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.kinds import KINDS
from casebench.pages.review import stepping
from casebench.pages.review.checks import second_opinions
from casebench.pages.shell.charts import case_figure
from support.workbench import DEMO_RUN, button, import_and_run, listed, text_of, visit
from support.workspaces import case_ids, import_days, require_blind

SNAKE_CASE = re.compile(r"\b[a-z]+_[a-z_]+\b")


@pytest.fixture
def dossier(demo):
    return open_dossier(demo, DEMO_RUN, next(row.case_id for row in listed(demo) if row.verdict))


def opened(dossier, name="Risk desk", **parameters):
    app = visit("case", run=dossier.run.name, case=dossier.result.case_id, **parameters)
    app.session_state["reviewer"] = name or ""
    return app.run()


def open_tab(app, dossier, label):
    app.session_state[f"details-{dossier.result.case_id}"] = label
    assert not app.run().exception
    return app


def store_instead(store, dossier, **changes):
    result = replace(dossier.result, **changes)
    save_results(store, [result_row(DEMO_RUN, dossier.case, result, Transcript((), ()))])


def test_a_case_shows_every_part_of_its_finding(dossier):
    text, finding = text_of(opened(dossier)), dossier.result.finding
    facts, hypotheses = text.index("Facts"), text.index("Hypotheses, not established")
    assert finding.observations[0] in text[facts:hypotheses]
    assert finding.possible_explanations[0] in text[hypotheses:]
    for part in ("Why it escalated", "Reviewer agent", "Rule baseline", "not that it is true"):
        assert part in text
    assert "Get metrics" in text_of(open_tab(opened(dossier), dossier, "Tool trace"))
    assert text.count("Passed") + text.count("Failed") == 8


def test_a_case_reads_the_same_without_its_truth(demo, dossier):
    before = text_of(opened(dossier))
    with demo.work.write() as cursor:
        assert cursor.execute("DELETE FROM truth_rows").fetchone() == (60,)
    assert text_of(opened(dossier)) == before


def test_every_kind_of_evidence_opens_in_plain_words(dossier):
    app = open_tab(opened(dossier), dossier, "All evidence")
    for item in dossier.evidence:
        app.button(key=f"all-{item.evidence_id}").click()
        open_tab(app, dossier, "All evidence")
        assert f"{item.evidence_id}, as observed at" in text_of(app)
        assert not SNAKE_CASE.search(" ".join(KINDS[item.kind].field(name).label for name in item.values))


def test_values_are_written_for_people_and_a_users_text_is_left_alone():
    assert value_words(KINDS["historical_baseline"].field("latest_z"), -3.25, None) == "−3.25σ"
    assert value_words(KINDS["data_quality"].field("missing_rate"), 0.0523, None) == "5.23%"
    assert (
        value_words(KINDS["historical_baseline"].field("move_started_at"), "2026-03-02T00:00:00Z", None) == "2026-03-02"
    )
    assert value_words(KINDS["triggered_checks"].field("triggered"), ["three_sigma"], None) == "Three sigma"
    assert value_words(KINDS["release_notes"].field("texts"), ["see job_ID"], None) == "see job_ID"


def test_a_link_with_only_a_case_finds_the_run_that_has_it(demo, dossier):
    import_and_run(demo)
    assert visit("overview").query_params["run"] == "first"
    assert visit("case", case=dossier.result.case_id).query_params["run"] == DEMO_RUN


def test_the_name_is_asked_for_once(demo, dossier):
    app = opened(dossier, name=None)
    assert "needs a name" in text_of(button(app, "Approve").click().run())
    app.main.text_input[0].input("Risk desk")
    button(app, "Approve").click().run()
    assert [decision.ruling.reviewer for decision in list_decisions(demo)] == ["Risk desk"]
    assert not app.main.text_input


def test_a_refused_decision_stores_nothing_and_keeps_the_note(demo, dossier):
    app = opened(dossier)
    app.text_area[0].input("Too harsh.")
    assert "Not saved" in text_of(button(app, "Save revision").click().run())
    assert not list_decisions(demo)
    app.selectbox(key=f"severity-{dossier.result.case_id}").select("low")
    button(app, "Save revision").click().run()
    [decision] = list_decisions(demo)
    assert (decision.ruling.note, decision.ruling.severity) == ("Too harsh.", "low")


def test_a_finding_that_changed_on_screen_is_not_decided_until_it_has_been_seen(demo, dossier):
    app = opened(dossier)
    changed = Finding(**dossier.result.finding.model_dump() | {"anomaly_detected": False, "severity": "none"})
    store_instead(demo, dossier, finding=changed)
    app.text_area[0].input("Told the owner.")
    assert "The finding changed" in text_of(button(app, "Approve").click().run())
    assert not list_decisions(demo)
    button(app, "Approve").click().run()
    [decision] = list_decisions(demo)
    assert (decision.basis.attempt, decision.anomaly, decision.ruling.note) == (2, False, "Told the owner.")


def test_a_decision_by_someone_else_is_pointed_out_when_the_page_redraws(demo, dossier):
    app = opened(dossier)
    decide(demo, dossier, Ruling("approve", "Finance"))
    assert "decided or changed since you opened it" in text_of(app.run())


def test_deciding_moves_on_within_the_filters_and_previous_returns(demo):
    first, second, third = (row.case_id for row in listed(demo, status="auto_dismissed")[:3])
    app = visit("case", status="auto_dismissed")
    app.session_state["reviewer"] = "Risk desk"
    labels = ("Uncertain", "Previous", "Next", "Next", "Previous")
    assert [button(app, label).click().run().query_params["case"] for label in labels] == [
        second,
        first,
        second,
        third,
        second,
    ]
    assert [decision.case_id for decision in list_decisions(demo)] == [first]


def test_deciding_a_blind_case_moves_on_from_where_it_stood_in_the_queue(demo):
    audited = listed(demo, status="auto_dismissed")[0].case_id
    require_blind(demo, "Audit", [audited])
    waiting = [row.case_id for row in listed(demo)]
    dossier = open_dossier(demo, DEMO_RUN, audited)
    app = button(opened(dossier), "Not an anomaly").click().run()
    assert button(app, "Approve").click().run().query_params["case"] == waiting[waiting.index(audited) + 1]


def test_the_next_case_is_read_ahead(demo, dossier, monkeypatch):
    timers, read = [], []
    monkeypatch.setattr(stepping, "Timer", lambda _, *work: timers.append(work) or threading.Thread())
    monkeypatch.setattr(database, "_SETTLED_SECONDS", -1)
    app = opened(dossier)
    [(work, arguments)] = timers
    work(*arguments)
    monkeypatch.setattr("casebench.core.review.dossier.get_result", read.append)
    monkeypatch.setattr("casebench.core.review.dossier.load_world", read.append)
    assert "Your decision" in text_of(button(app, "Next").click().run())
    assert app.query_params["case"] != dossier.result.case_id and not read


def test_the_other_architecture_stands_beside_the_finding(demo, dossier):
    text = text_of(open_tab(opened(dossier), dossier, "Side by side"))
    assert text.index("Tool-using") < text.index("Single-shot")
    assert "in one prompt" in text


def test_the_series_earlier_decisions_and_changed_evidence_are_shown(empty):
    import_days(empty)
    execute_run(empty, "first", "risk", RunSpec())
    earlier, later = (open_dossier(empty, "first", case_id) for case_id in case_ids(empty))
    decide(empty, earlier, Ruling("approve", "Finance", "Calm in January."))
    decide(empty, later, Ruling("approve", "Finance"))
    assert "has changed" not in text_of(opened(later))
    import_days(empty, changed={54: 0.2})
    text = text_of(open_tab(opened(later), later, "This series (1)"))
    for part in ("Calm in January.", "Evidence has changed since", "resting on older evidence"):
        assert part in text


def test_the_truth_is_shown_only_on_request_and_marks_later_decisions(demo, dossier):
    app = open_tab(opened(dossier), dossier, "Truth")
    assert "Difficulty" not in text_of(app)
    button(app, "Reveal the truth").click()
    assert "Difficulty" in text_of(open_tab(app, dossier, "Truth"))
    button(opened(dossier), "Approve").click().run()
    assert list_decisions(demo)[0].truth_revealed


@pytest.mark.parametrize("forced", [False, True])
def test_a_blind_case_reads_the_same_whatever_the_agent_found_until_the_reviewer_commits(demo, dossier, forced):
    def blind_view():
        app = opened(dossier, blind="0" if forced else "1")
        app.button(key=f"all-{dossier.result.finding.supporting_evidence[0].evidence_id}").click().run()
        return text_of(app), [each.label for each in app.button], len(app.get("download_button"))

    if forced:
        require_blind(demo, "Audit", [dossier.result.case_id])
    before = blind_view()
    store_instead(demo, dossier, finding=None, review=None, checks=(), calls=(), disposition="auto_dismissed")
    decide(demo, dossier, Ruling("approve", "Finance"))
    assert blind_view() == before
    store_instead(demo, dossier)
    button(opened(dossier, blind="0" if forced else "1"), "Not an anomaly").click().run()
    app = opened(dossier, blind="1")
    assert "The agent disagrees" in text_of(app)
    button(app, "Approve").click().run()
    decision = list_decisions(demo)[-1]
    assert (decision.blind, decision.blind_verdict, decision.anomaly) == (True, False, True)


def test_a_verdict_given_after_seeing_the_agents_does_not_count_as_blind(demo, dossier):
    app = opened(dossier)
    assert "will not count as blind" in text_of(app.toggle(key="blind-toggle").set_value(True).run())
    button(button(app, "Anomaly").click().run(), "Approve").click().run()
    assert not list_decisions(demo)[0].blind


def test_the_chart_marks_the_same_point_in_earlier_cycles():
    key, days = SeriesKey("m", "volume"), np.arange(120)
    series = Series(key, days * clock.DAY, 10.0 * (days % 7 == 0) + np.random.default_rng(1).normal(size=120))
    figure = case_figure(CaseView(World("w", (series,)), open_case("d", "w", key, 119 * clock.DAY, "Alert")))
    [marks] = figure.select_traces({"name": "Earlier cycles"})
    assert [clock.from_iso(time) // clock.DAY for time in marks.x] == [91, 98, 105, 112]


def test_the_band_does_not_bridge_values_that_have_no_expectation(demo):
    bridged = 0
    for row in listed(demo, status=None):
        case = get_case(demo, row.case_id).case if row.mechanism == "seasonality" else None
        if case and (view := CaseView(load_world(demo, "demo", case.world), case)).analysis:
            [line] = case_figure(view).select_traces({"name": "Expected"})
            gaps = np.diff([clock.from_iso(time) for time in line.x]) > 5 * view.step
            assert np.isnan(line.y[:-1][gaps]).all()
            bridged += gaps.sum()
    assert bridged


def test_a_case_without_a_finding_asks_for_the_reviewers_own_verdict(demo, dossier):
    store_instead(demo, dossier, finding=None, failure="The model timed out.", review=None, triggers=("no_finding",))
    app = opened(dossier)
    assert "The model timed out." in text_of(app)
    assert button(app, "Approve").disabled
    assert not button(app, "Save revision").disabled
    assert "No finding" in text_of(visit("queue"))


def test_the_offline_reviewer_is_not_passed_off_as_the_language_model(demo, dossier):
    spec = RunSpec(provider="anthropic", model="large", review_agent="offline")
    live = replace(dossier, run=replace(dossier.run, spec=spec))
    for shown in (second_opinions(live).markup, case_file_html(demo, live)):
        assert "the offline reviewer (rules, not a language model)" in shown
    same = RunSpec(provider="anthropic", model="large", review_model="small")
    assert same.review_producer == "the language model small (anthropic)"


def test_a_failed_check_marks_its_claim(demo, dossier):
    fact = dossier.result.finding.observations[0]
    store_instead(demo, dossier, checks=(CheckResult("causal_wording", False, "It asserts a cause.", (fact,)),))
    assert f"{fact} Failed: no unsupported cause" in text_of(opened(dossier))


@pytest.mark.parametrize("known", [1, 4, 50, 30_000])
def test_the_chart_is_bounded_and_ends_at_the_cases_time(known):
    key, times = SeriesKey("m", "auc"), np.arange(known + 20) * clock.HOUR
    series = Series(key, times, np.random.default_rng(1).normal(size=len(times)), np.full(len(times), 100.0))
    as_of = int(times[known - 1])
    world = World("w", (series,), (Event(as_of, "<b>then</b>"), Event(as_of + 1, "later")))
    figure = case_figure(CaseView(world, open_case("d", "w", key, as_of, "Alert")))
    assert {clock.from_iso(max(trace.x)) for trace in figure.data} == {as_of}
    assert max(len(trace.x) for trace in figure.data) <= 2000
    assert any(trace.name == "Expected" for trace in figure.data) == (known > 4)
    [note] = figure.data[-1].hovertext
    assert note.endswith("&lt;b&gt;then&lt;/b&gt;")
