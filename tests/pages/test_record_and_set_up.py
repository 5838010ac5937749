import io
import threading

import pandas as pd
import pytest

from casebench.core.checks.escalation import TRIGGER_WORDS
from casebench.core.checks.suite import CHECKS
from casebench.core.domain.decisions import Ruling
from casebench.core.domain.spec import RunSpec
from casebench.core.render.words import CHECK_WORDS
from casebench.core.review import record
from casebench.core.review.assignments import assign
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.review.settings import is_on
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import find_dataset
from casebench.core.store.record import write_record
from casebench.core.store.runs import find_run
from casebench.core.workflows import triage
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.mechanisms import MEANINGS
from casebench.pages.data import JOB
from casebench.pages.shell import first_start
from support.workbench import DEMO_RUN, button, import_and_run, listed, text_of, visit
from support.workspaces import append_raw, import_days, metrics_csv

HOSTILE = "<img src=x> ![a](x.png)"


def rule(store, place, action="approve", reviewer="Risk desk", note="Seen."):
    case_id = listed(store)[place].case_id
    return decide(store, open_dossier(store, DEMO_RUN, case_id), Ruling(action, reviewer, note))


def upload(text, name="m.csv"):
    app = visit("data")
    return app.file_uploader(key="metrics").set_value([(name, text.encode(), "text/csv")]).run()


def box(app, label):
    return next(each for each in app.selectbox if each.label == label)


def finish(app):
    if JOB in app.session_state:
        app.session_state[JOB].join(60)
    assert not app.run().exception
    return text_of(app)


def assert_only_text(app):
    assert HOSTILE in text_of(app)
    assert not any("<img" in element.value for element in app.html)
    assert not any(HOSTILE in each.label for each in (*app.button, *app.page_link, *app.selectbox, *app.expander))


def test_the_record_follows_the_url_and_shows_every_kind_of_entry_as_text(demo):
    assign(demo, [rule(demo, 0, note=HOSTILE, reviewer=HOSTILE).case_id], "Audit", "Risk desk")
    rule(demo, 0, "reject", note="A holiday.")
    with write_record(demo) as record:
        append_raw(record, "a_later_kind", "Audit", "release", {"outcome": HOSTILE})
    app = visit("decisions")
    assert_only_text(app)
    assert "to Audit." in text_of(app)
    assert "On release. Outcome: <img" in text_of(app)
    app.text_input(key="url-search").input("holiday").run()
    assert app.query_params["search"] == "holiday"
    assert "1 of the record's 4 entries" in text_of(visit("decisions", **app.query_params))
    assert "No entry matches" in text_of(visit("decisions", search="holiday", action="approve"))
    app = visit("decisions", view="agreement")
    assert "Risk desk and the agent" in text_of(app)
    assert_only_text(app)


def test_the_chain_is_verified_for_a_new_head_and_on_request_but_not_on_each_rerun(demo, monkeypatch):
    walks, verify = [], record.verify_record
    monkeypatch.setattr(record, "verify_record", lambda *given: walks.append(1) or verify(*given))
    app = visit("decisions").run()
    assert len(walks) == 1
    rule(demo, 0)
    assert "intact" in text_of(app.run())
    with demo.record.write() as cursor:
        cursor.execute("UPDATE entries SET body = 'not JSON'")
    text = text_of(button(app, "Verify again").click().run())
    assert "Entry 1 was changed" in text
    assert "Unreadable" in text
    assert len(walks) == 3


def test_the_two_person_rule_needs_a_name_and_goes_on_the_record(demo):
    app = visit("decisions", view="rules")
    assert app.toggle(key="second-person").disabled
    app.text_input(key="reviewer").input("Audit").run().toggle(key="second-person").set_value(True).run()
    assert is_on(demo, "second_person")
    assert "Turned the two-person rule on. Audit" in text_of(visit("decisions"))


def test_a_refused_file_can_be_mapped_and_imported_and_a_click_does_not_stop_the_work(demo, monkeypatch):
    release, real = threading.Event(), triage.triage
    monkeypatch.setattr(triage, "triage", lambda *given: release.wait(60) and real(*given))
    rows = (f"{line},7" for line in metrics_csv(model=HOSTILE).splitlines()[1:])
    app = upload("\n".join(["timestamp,system,metric,score,other", *rows]), "export.anything")
    assert "choose the value column under “Columns”" in text_of(app)
    box(app, "Value").select("score").run()
    box(app, "Model").select("system").run()
    assert "Understood: 1 series of 1 model" in text_of(app)
    assert_only_text(app)
    assert find_dataset(demo, "triage") is None
    try:
        button(app, "Import and triage").click().run()
        assert button(app.run(), "Import and triage").disabled
    finally:
        release.set()
    assert "The dataset “triage” has 1 case." in finish(app)
    assert [row.model for row in listed(demo, "triage", None)] == [HOSTILE]


def test_an_option_settles_a_date_that_could_be_read_two_ways(demo):
    app = upload("date,value\n03/04/2026,1\n03/05/2026,2\n")
    assert "choose “Day first” or “Month first”" in text_of(app)
    assert "2026-04-03 2026-05-03" in text_of(box(app, "Date order").select(True).run())
    assert "has 0 cases. To review its series anyway" in finish(button(app, "Import and triage").click().run())


def test_a_warning_from_the_import_itself_is_shown_before_the_queue(empty):
    import_days(empty, dataset="triage")
    execute_run(empty, "triage", "triage", RunSpec(limit=1))
    app = upload(metrics_csv(changed={3: 0.06}))
    assert "Replaced 1 stored observation" in text_of(app)
    assert "was started on only some cases" in finish(button(app, "Import and triage").click().run())


def test_a_final_exam_is_not_used_up_by_generating_it_and_its_wear_shows(demo):
    app = visit("data")
    app.number_input(key="generate-cases").set_value(3)
    app.checkbox(key="fresh").check().run()
    assert "Final exam" in finish(app.button(key="generate").click().run())
    assert find_run(demo, "synthetic") is None
    for name in ("one", "two"):
        execute_run(demo, name, "synthetic", RunSpec())
    assert "has been used 2 times" in text_of(app.run())
    assert "already exists" in finish(app.button(key="generate").click().run())


def test_the_method_names_every_check_trigger_and_mechanism(demo):
    text = text_of(visit("method"))
    names = [
        *(CHECK_WORDS[name] for name in tuple(check.name for check in CHECKS)),
        *TRIGGER_WORDS.values(),
        *MEANINGS.values(),
    ]
    assert [name for name in names if name not in text] == []


@pytest.mark.parametrize(("page", "expected"), [("data", "mine Imported"), ("method", "What it does not show")])
def test_a_set_up_page_works_with_an_empty_and_an_unlabelled_workspace(empty, page, expected, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(first_start, "build_demo", lambda store, progress: release.wait(60))
    assert "Building the demo" in text_of(visit(page))
    release.set()
    import_and_run(empty)
    generate_dataset(empty, HOSTILE, cases=1)
    app = visit(page)
    assert expected in text_of(app)
    assert not any("<img" in element.value for element in app.html)


def test_another_sheet_of_an_uploaded_workbook_can_be_chosen(demo):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as workbook:
        for sheet, metric in (("First", "latency"), ("Second", "errors")):
            frame = pd.DataFrame({"date": pd.date_range("2026-01-01", periods=8), metric: range(8)})
            frame.to_excel(workbook, sheet_name=sheet, index=False)
    app = visit("data").file_uploader(key="metrics").set_value([("m.xlsx", content.getvalue(), "text/plain")]).run()
    shown = text_of(next(box for box in app.text_input if box.label == "Sheet").input("Second").run())
    assert "errors" in shown and "latency" not in shown
