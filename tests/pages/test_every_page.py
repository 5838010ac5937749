import math
import re
import threading

import pytest
from streamlit.testing.v1 import AppTest

from casebench.core.domain.decisions import Ruling
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.store.runs import list_runs
from casebench.core.workflows.datasets import generate_dataset
from casebench.core.workflows.demo import build_demo
from casebench.data.clock import readable
from casebench.data.errors import WorkspaceError
from casebench.pages.queue import PAGE_ROWS
from casebench.pages.shell import first_start
from support.workbench import DEMO_RUN, REVIEW_PAGES, button, expect_error, import_and_run, listed, text_of, visit


def approve_one(store, run):
    case_id = [row.case_id for row in listed(store, run, None) if row.verdict is not None][-1]
    return decide(store, open_dossier(store, run, case_id), Ruling("approve", "Risk desk", "Told the owner."))


def linked_cases(app):
    return [link.label.removeprefix("Open case ") for link in app.page_link if link.label.startswith("Open case ")]


@pytest.mark.parametrize("page", REVIEW_PAGES)
def test_a_page_of_the_demo_says_what_produced_its_findings(demo, page):
    approve_one(demo, DEMO_RUN)
    app = visit(page)
    assert re.search(r"not a language model\).* on synthetic data", text_of(app))
    assert app.query_params["run"] == DEMO_RUN


@pytest.mark.parametrize("page", REVIEW_PAGES)
def test_a_page_of_unlabelled_imported_data_says_so(empty, page):
    import_and_run(empty)
    case_id = approve_one(empty, "first").case_id
    text = text_of(visit(page, case=case_id))
    assert "on imported data" in text
    assert "cannot be shown" not in text


@pytest.mark.parametrize("page", REVIEW_PAGES)
def test_an_empty_workspace_gets_one_demo_however_many_tabs_ask(empty, page, monkeypatch):
    release, builds = threading.Event(), []

    def held_build(store, progress):
        builds.append(threading.current_thread())
        progress("Generating cases", 3, 15)
        release.wait(60)
        build_demo(store, cases=15, progress=progress)

    monkeypatch.setattr(first_start, "build_demo", held_build)
    try:
        app, second = visit(page), visit("queue")
        assert "Building the demo" in text_of(app)
        assert "Generating cases: 3 of 15" in text_of(second)
    finally:
        release.set()
    [build] = builds
    build.join(60)
    assert "Building the demo" not in text_of(app.run())
    assert not app.exception
    assert [run.done for run in list_runs(empty)] == [15]


def test_a_demo_that_fails_says_why_and_can_be_tried_again(empty, monkeypatch):
    def full_disk(store, progress):
        raise WorkspaceError("The disk is full.")

    monkeypatch.setattr(first_start, "build_demo", full_disk)
    app = visit("overview")
    assert "The disk is full." in text_of(app)
    monkeypatch.setattr(first_start, "build_demo", lambda store, progress: build_demo(store, cases=15))
    button(app, "Try again").click().run()
    first_start._builds[empty].join(60)
    assert "Findings by" in text_of(app.run())


@pytest.mark.parametrize("page", REVIEW_PAGES)
def test_cases_without_a_run_lead_to_the_next_step(empty, page):
    generate_dataset(empty, 'the "$1" exam', cases=3)
    advice = "Open a case from the queue" if page == "decisions" else """run '--dataset=the "$1" exam' --name=first"""
    app = visit(page)
    assert advice in text_of(app) + "".join(command.value for command in app.code)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"run": "nope"}, 'There is no run "nope"'), ({"case": "nope"}, 'no result for a case "nope"')],
)
def test_an_unknown_run_or_case_is_a_message(demo, parameters, message):
    assert message in text_of(visit("case", error_expected=True, **parameters))


def test_an_unusable_workspace_is_a_message(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CASEBENCH_WORKSPACE", str(tmp_path / "file" / "inside"))
    assert "Cannot write to the workspace" in text_of(visit("overview", error_expected=True))


def test_an_error_in_a_fragment_is_a_message():
    def page():
        from casebench.data.errors import WorkspaceError
        from casebench.pages.shell.fragments import fragment

        @fragment
        def part():
            raise WorkspaceError("The workspace is busy. Try again.")

        part()

    app = AppTest.from_function(page).run()
    assert not app.exception
    assert "The workspace is busy. Try again." in text_of(expect_error(app))


def test_choosing_a_run_puts_it_in_the_url(demo):
    app = visit("overview")
    app.sidebar.selectbox[0].select("demo-single-shot").run()
    assert app.query_params["run"] == "demo-single-shot"
    assert "single-shot, on synthetic data" in text_of(app)


def test_each_figure_of_the_overview_leads_to_that_many_cases(demo):
    app = visit("overview")
    assert f"{len(listed(demo))} of 60 cases need a person" in text_of(app)
    figures = [link for link in app.page_link if link.label[-1].isdigit() and "case=" not in link.proto.query_string]
    assert len(figures) > 6
    for link in figures:
        wanted = dict(pair.split("=") for pair in link.proto.query_string.split("&"))
        status = None if wanted.get("status") == "all" else wanted.get("status", "escalated")
        rows = listed(demo, status=status, model=wanted.get("model"), trigger=wanted.get("reason"))
        rows = [row for row in rows if wanted.get("from", "") <= readable(row.as_of)[:10] <= wanted.get("to", "9")]
        assert len(rows) == int(link.label.split()[-1])


def test_the_queue_keeps_its_filters_in_the_url(demo):
    model = listed(demo, status="auto_dismissed")[0].model
    app = visit("queue", status="auto_dismissed", page="2")
    app.selectbox(key="url-model").select(model).run()
    assert app.query_params == {"run": DEMO_RUN, "status": "auto_dismissed", "model": model}
    expected = [row.case_id for row in listed(demo, status="auto_dismissed", model=model)]
    assert linked_cases(app) == linked_cases(visit("queue", **app.query_params)) == expected


def test_the_pages_of_the_queue_hold_every_case_once_and_a_wild_page_number_is_harmless(demo):
    status = max(("escalated", "auto_confirmed", "auto_dismissed"), key=lambda each: len(listed(demo, status=each)))
    expected = [row.case_id for row in listed(demo, status=status)]
    assert len(expected) > PAGE_ROWS
    pages = ["x", *map(str, range(2, math.ceil(len(expected) / PAGE_ROWS))), "99"]
    assert [case for page in pages for case in linked_cases(visit("queue", status=status, page=page))] == expected


def test_the_record_shows_the_head_hash_and_checks_a_kept_one(demo):
    head = approve_one(demo, DEMO_RUN).hash
    app = visit("decisions")
    assert "the record is intact" in text_of(app)
    assert head in text_of(app)
    assert "holds everything up to that hash" in text_of(app.main.text_input[0].input(head).run())
    assert "is not in this record" in text_of(app.main.text_input[0].input("f" * 64).run())


@pytest.mark.parametrize("change", ["replace(body, 'owner', 'press')", "'{}'"])
def test_a_changed_entry_is_reported(demo, change):
    approve_one(demo, DEMO_RUN)
    with demo.record.write() as cursor:
        cursor.execute(f"UPDATE entries SET body = {change}")
    text = text_of(visit("decisions"))
    assert "Entry 1 was changed" in text
    assert "intact" not in text
