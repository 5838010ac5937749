import csv
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from casebench import Workspace
from casebench.core.render.words import number
from casebench.core.review.decisions import list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.record import verify_record
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import open_store
from casebench.core.workflows.demo import build_demo
from support.browser import PATIENCE, casebench_app, serving, settle
from support.workbench import DEMO_RUN, import_and_run, listed

pytestmark = pytest.mark.slow


@pytest.fixture
def demo(tmp_path):
    store = open_store(tmp_path / "workspace")
    build_demo(store, cases=60)
    return store


def see(page, text):
    page.get_by_text(text).first.wait_for()


def fill_in(page, name, note):
    see(page, "not that it is true")
    settle(page)
    page.get_by_placeholder("Your name, asked once").fill(name)
    page.get_by_label("Note", exact=True).fill(note)


def test_a_decision_made_from_the_queue_is_there_after_a_restart_and_after_a_restore(page, demo, tmp_path):
    case_id = listed(demo)[0].case_id
    baseline = next(i for i in open_dossier(demo, DEMO_RUN, case_id).evidence if i.kind == "historical_baseline")
    with serving(demo.folder) as url:
        page.goto(f"{url}/queue")
        page.get_by_role("link", name=f"Open case {case_id}").click()
        page.get_by_role("button", name="Baseline and precedents").first.click()
        row = page.get_by_role("dialog").get_by_role("row").filter(has=page.get_by_title("The usual level"))
        assert number(baseline.values["expected_value"]) in row.inner_text()
        page.keyboard.press("Escape")
        page.get_by_role("dialog").wait_for(state="hidden")
        fill_in(page, "Risk desk", "Told the owner.")
        Workspace(demo.folder).backup(tmp_path / "before.zip")
        approve = page.get_by_role("button", name="Approve")
        assert 0 < approve.bounding_box()["y"] < 700
        approve.dblclick()
        see(page, "by Risk desk")
        page.wait_for_function("document.cookie.includes('Risk%20desk')")
    with serving(demo.folder, casebench_app(), cwd=tmp_path) as url:
        page.goto(f"{url}/decisions")
        see(page, "1 decision on 1 case, and the record is intact.")
        see(page, "Told the owner.")
        expect(page.get_by_label("Your name")).to_have_value("Risk desk")
        Workspace(demo.folder).backup(tmp_path / "after.zip")
        for backup, shown in (("before", "Nobody has recorded a decision yet."), ("after", "Told the owner.")):
            Workspace.restore(tmp_path / f"{backup}.zip", demo.folder, replace=True)
            page.get_by_test_id("stSidebarNav").get_by_role("link", name="Decisions").click()
            see(page, shown)
    assert [decision.case_id for decision in list_decisions(demo)] == [case_id]


def test_a_deep_link_works_on_a_cold_server_and_the_back_button_returns_to_it(page, demo):
    row = listed(demo, status="auto_dismissed")[0]
    with serving(demo.folder) as url:
        page.goto(f"{url}/case?case={row.case_id}")
        see(page, row.summary)
        page.wait_for_url(f"**run={DEMO_RUN}*")
        settle(page)
        page.get_by_test_id("stSidebarNav").get_by_role("link", name="Queue").click()
        page.wait_for_url(f"**/queue?*run={DEMO_RUN}*")
        see(page, "The most severe come first")
        page.go_back()
        see(page, row.summary)


def test_a_decision_is_saved_while_a_command_line_run_is_writing(page, serve, demo):
    def stored():
        return run.done if (run := find_run(demo, "busy")) else 0

    command = [Path(sys.executable).with_name("casebench"), "run", "--dataset=demo", "--name=busy"]
    url = serve(demo)
    page.goto(f"{url}/case?run={DEMO_RUN}&case={listed(demo)[0].case_id}")
    fill_in(page, "Risk desk", "Saved during a run.")
    with subprocess.Popen([*command, "--trials=1000", f"--workspace={demo.folder}"]) as running:
        deadline = time.monotonic() + PATIENCE
        while not stored():
            assert running.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.05)
        page.get_by_role("button", name="Approve").click()
        see(page, "Saved as entry 1")
        at_the_decision = stored()
        while stored() == at_the_decision:
            assert running.poll() is None
            time.sleep(0.05)
        running.send_signal(signal.SIGINT)
    assert running.returncode == 3
    [decision] = list_decisions(demo)
    [(first, last)] = demo.work.rows("SELECT min(stored_at), max(stored_at) FROM results WHERE run = 'busy'")
    assert first < decision.recorded_at < last
    assert verify_record(demo).ok


def test_text_from_files_and_reviewers_stays_text(page, serve, tmp_path):
    # Every address is a relative one, so a failure could reach nothing but this test's own server.
    text = "![a](/bait) [b](/bait) <img src=/bait> <a href=/bait>c</a> **d** www.bait.invalid"
    metrics, events = tmp_path / "metrics.csv", tmp_path / "events.csv"
    with metrics.open("w", newline="") as file:
        rows = [
            (f"2026-03-{day:02}", text, text, segment, day % 3 + 40 * (day > 26))
            for day in range(1, 31)
            for segment in ("all", text)
        ]
        csv.writer(file).writerows([("timestamp", "model", "metric", "segment", "value"), *rows])
    with events.open("w", newline="") as file:
        csv.writer(file).writerows([("timestamp", "text"), ("2026-03-27", text)])
    store = open_store(tmp_path / "workspace")
    import_and_run(store, metrics, "latest", events=events)
    row = next(row for row in listed(store, "first", None) if row.segment == "all")
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def check(within):
        within.get_by_text(text).first.wait_for()
        settle(page)
        assert page.locator("img[src*=bait], a[*|href$='/bait'], a[href*='//www.bait']").count() == 0
        assert page.locator("strong, b").get_by_text("d", exact=True).count() == 0

    url = serve(store)
    page.goto(f"{url}/case?case={row.case_id}")
    fill_in(page, text, text)
    page.get_by_role("button", name="Uncertain").click()
    see(page, "Saved as entry 1")
    check(page)
    page.goto(f"{url}/case?case={row.case_id}")
    see(page, "On the record")
    check(page)
    page.get_by_role("tab", name="All evidence").click()
    for title in ("Release notes", "Other segments"):
        page.get_by_role("tabpanel").get_by_role("button", name=title).click()
        check(page.get_by_role("dialog"))
        page.keyboard.press("Escape")
        page.get_by_role("dialog").wait_for(state="hidden")
    for path in ("queue?status=decided", "decisions", f"queue?run={text}"):
        page.goto(f"{url}/{path}")
        check(page)
    assert [asked for asked in requests if asked.endswith("/bait") or not asked.startswith(url)] == []
