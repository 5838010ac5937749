import re
from dataclasses import replace

import numpy as np
import pytest

from casebench.core.agents.finding import Finding
from casebench.core.checks.submission import CheckResult
from casebench.core.review.decisions import list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.result import Transcript
from casebench.core.store.queue import next_waiting
from casebench.core.store.results import result_row, save_results
from casebench.data import clock
from casebench.data.cases import open_case
from casebench.data.series import Event, Series, SeriesKey, World
from casebench.evidence.view import CaseView
from casebench.pages.widgets.charts import case_figure
from casebench.pages.widgets.fields import field_words, value_words
from support.workbench import DEMO_RUN, button, import_and_run, listed, text_of, visit

SNAKE_CASE = re.compile(r"\b[a-z]+_[a-z_]+\b")


@pytest.fixture
def dossier(demo):
    return open_dossier(demo, DEMO_RUN, next(row.case_id for row in listed(demo) if row.verdict))


def opened(dossier, name="Risk desk"):
    app = visit("case", run=DEMO_RUN, case=dossier.result.case_id)
    return app.sidebar.text_input[0].input(name).run() if name else app


def store_instead(store, dossier, **changes):
    result = replace(dossier.result, **changes)
    save_results(store, [result_row(DEMO_RUN, dossier.case, result, Transcript((), ()))])


def test_a_case_shows_every_part_of_its_finding(dossier):
    text, finding = text_of(opened(dossier)), dossier.result.finding
    facts, hypotheses = text.index("Facts"), text.index("Hypotheses, not established")
    assert finding.observations[0] in text[facts:hypotheses]
    assert finding.possible_explanations[0] in text[hypotheses:]
    for part in ("Why it escalated", "Reviewer agent", "Rule baseline", "not that it is true", "Get metrics"):
        assert part in text
    assert text.count("Passed") + text.count("Failed") == 8


def test_a_case_reads_the_same_without_its_truth(demo, dossier):
    before = text_of(opened(dossier))
    with demo.work.write() as cursor:
        assert cursor.execute("DELETE FROM truth_rows").fetchone() == (60,)
    assert text_of(opened(dossier)) == before


def test_every_kind_of_evidence_opens_in_plain_words(dossier):
    app = opened(dossier)
    for item in dossier.evidence:
        app.button(key=f"all-{item.evidence_id}").click().run()
        assert not app.exception
        assert f"{item.evidence_id}, as observed at" in text_of(app)
        assert not SNAKE_CASE.search(" ".join(map(field_words, item.values)))


def test_values_are_written_for_people_and_a_users_text_is_left_alone():
    assert value_words("latest_z", -3.25) == "−3.25σ"
    assert value_words("missing_rate", 0.0523) == "5.23%"
    assert value_words("move_started_at", "2026-03-02T00:00:00Z") == "2026-03-02"
    assert value_words("triggered", ["three_sigma"]) == "Three sigma"
    assert value_words("texts", ["see job_ID"]) == "see job_ID"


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


def test_a_decision_rests_on_the_finding_that_was_on_screen(demo, dossier):
    app = opened(dossier)
    changed = Finding(**dossier.result.finding.model_dump() | {"anomaly_detected": False, "severity": "none"})
    store_instead(demo, dossier, finding=changed)
    button(app, "Approve").click().run()
    [decision] = list_decisions(demo)
    assert (decision.basis.attempt, decision.anomaly) == (1, True)
    assert "made on an earlier finding" in text_of(app)


def test_the_page_stays_on_its_case_after_a_decision(demo):
    first, second = (row.case_id for row in listed(demo)[:2])
    app = visit("case")
    app.sidebar.text_input[0].input("Risk desk").run()
    for _ in range(2):
        button(app, "Uncertain").click().run()
    assert [decision.case_id for decision in list_decisions(demo)] == [first]
    assert next_waiting(demo, DEMO_RUN, first) == second == next_waiting(demo, DEMO_RUN, listed(demo)[-1].case_id)


def test_a_case_without_a_finding_asks_for_the_reviewers_own_verdict(demo, dossier):
    store_instead(demo, dossier, finding=None, failure="The model timed out.", review=None, triggers=("no_finding",))
    app = opened(dossier)
    assert "The model timed out." in text_of(app)
    assert button(app, "Approve").disabled
    assert not button(app, "Save revision").disabled
    assert "No finding" in text_of(visit("queue"))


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
