from urllib.parse import parse_qsl

from casebench.core.review.bulk import decide_rows
from casebench.core.review.decisions import Ruling, list_decisions
from casebench.core.store.queue import QueueFilter, neighbours
from support.workbench import DEMO_RUN, button, listed, text_of, visit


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
    assert not all(row.shock for row in listed(demo))
    with demo.work.write() as cursor:
        cursor.execute("UPDATE case_rows SET world = 'one'")
    assert f"{len(listed(demo))} alerts from one shock" in text_of(visit("queue"))


def test_a_bar_of_the_overview_leads_to_that_many_cases(demo):
    bar = next(link for link in visit("overview").page_link if "from=" in link.proto.query_string)
    assert f" {bar.label.split()[-1]} matching case" in text_of(
        visit("queue", **dict(parse_qsl(bar.proto.query_string)))
    )
