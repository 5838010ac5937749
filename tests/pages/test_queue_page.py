from urllib.parse import parse_qsl

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.queue import QueueFilter
from casebench.core.domain.spec import RunSpec
from casebench.core.review.assignments import assign
from casebench.core.review.decisions import list_decisions
from casebench.core.review.queue import decide_rows
from casebench.core.review.settings import switch
from casebench.core.runs.runner import execute_run
from casebench.core.store.queue import neighbours
from casebench.data.sources import Upload
from support.workbench import DEMO_RUN, button, import_and_run, listed, text_of, visit
from support.workspaces import import_days, require_blind


def ticked(rows):
    app = visit("queue")
    app.sidebar.text_input[0].input("Risk desk").run()
    for row in rows:
        next(box for box in app.checkbox if box.label.endswith(row.case_id)).check()
    return app.run()


def test_ticked_rows_get_an_entry_each_and_one_decided_meanwhile_is_skipped(demo):
    rows = listed(demo)[:3]
    app = ticked(rows)
    decide_rows(demo, DEMO_RUN, rows[:1], Ruling("uncertain", "Fraud desk"))
    assert "Fraud desk decided this case" in text_of(button(app, "Approve").click().run())
    assert [each.case_id for each in list_decisions(demo)] == [row.case_id for row in rows]
    assert [row.case_id for row in listed(demo, status=None, mark="uncertain")] == [rows[0].case_id]
    assert neighbours(demo, DEMO_RUN, rows[1].case_id, QueueFilter()) == (None, listed(demo)[0].case_id)


def test_assigned_cases_are_found_by_name_and_search_is_literal(demo):
    rows = listed(demo)[:2]
    app = ticked(rows)
    app.selectbox(key="bulk-assignee").select("Risk desk")
    button(app, "Assign").click().run()
    assert [row.case_id for row in listed(demo, assignee="risk desk")] == [row.case_id for row in rows]
    assert listed(demo, search=".*") == []
    assert listed(demo, search=rows[0].metric.replace("_", " ").upper())


def test_one_shock_groups_across_models_but_not_across_worlds(demo):
    with demo.work.write() as cursor:
        cursor.execute("UPDATE results SET mechanism = 'population_shock'; UPDATE case_rows SET as_of = 0")
    assert not any(row.shock for row in listed(demo))
    with demo.work.write() as cursor:
        cursor.execute("UPDATE case_rows SET world = 'one'")
    assert f"{len(listed(demo))} alerts from one shock" in text_of(visit("queue"))


def test_a_bar_of_the_overview_leads_to_that_many_cases(demo):
    bar = next(link for link in visit("overview").page_link if "from=" in link.proto.query_string)
    assert f" {bar.label.split()[-1]} matching case" in text_of(
        visit("queue", **dict(parse_qsl(bar.proto.query_string)))
    )


def test_alerts_on_one_model_at_one_time_are_grouped_and_hostile_names_stay_text(empty):
    model = "![x](http://127.0.0.1/x) <b>bold</b>"
    rows = [
        f"2026-01-{day:02},{model},{day % 3 + 90 * (day == 28)},{day % 2 + 90 * (day == 28)}" for day in range(1, 29)
    ]
    import_and_run(empty, Upload("m.csv", "\n".join(["date,model,errors,latency", *rows]).encode()), "latest")
    found = listed(empty, "first")
    assert [(row.group_size, row.shock) for row in found] == [(2, False)] * 2
    assign(empty, [row.case_id for row in found], model, "Risk desk")
    for app, together in (
        (visit("queue", status="escalated"), "2 alerts"),
        (visit("queue"), "2 cases"),
        (visit("incident"), "and 1 more series"),
    ):
        assert model in text_of(app) and together in text_of(app)
        assert not any("<b>bold" in element.value for element in app.html)
        assert not any("![x]" in each.label for each in [*app.checkbox, *app.button, *app.page_link, *app.selectbox])


def test_a_decision_is_marked_when_the_evidence_under_it_changes(empty):
    import_days(empty)
    execute_run(empty, "first", "risk", RunSpec())
    decide_rows(empty, "first", listed(empty, "first", None), Ruling("approve", "Risk desk"))
    import_days(empty, changed={53: 0.2})
    execute_run(empty, "first", "risk", RunSpec(), "update")
    assert len(listed(empty, "first", "decided")) == 2
    assert len(listed(empty, "first", "decided", mark="evidence_changed")) == 1
    assert "evidence changed" in text_of(visit("queue", status="decided")).lower()


def test_a_dismissal_that_needs_a_second_person_stays_in_the_queue(demo):
    switch(demo, "second_person", True, "Risk desk")
    row = listed(demo, severity="high")[0]
    decide_rows(demo, DEMO_RUN, [row], Ruling("reject", "Risk desk", "A known glitch."))
    assert [each.case_id for each in listed(demo, mark="awaiting_second")] == [row.case_id]


def test_a_blind_case_does_not_show_the_agents_finding_in_the_queue(demo):
    row = listed(demo, severity="high")[0]
    detail = row.summary.split(". ")[1][:40]
    assert detail in text_of(visit("queue", q=row.case_id))
    require_blind(demo, "Risk desk", [row.case_id])
    shown = text_of(visit("queue", q=row.case_id))
    assert detail not in shown and "High severity" not in shown
