import time

import pytest

from casebench.core.domain.runs import Totals
from casebench.core.store.run_totals import spent
from casebench.core.store.runs import get_run
from casebench.core.workflows import background
from casebench.core.workflows.datasets import generate_dataset
from support.browser import PATIENCE, serving, settle, tab
from support.fake_models import MODEL, UNKNOWN_MODEL, FakeModels

KEY = "dummy-key-of-the-browser-test"
CASES = 40


def fill(page, label, value):
    box = page.get_by_label(label, exact=True)
    box.fill(value)
    box.press("Enter")


def agree_and(page, action):
    page.get_by_text("Nothing is sent until you have seen the estimate").wait_for()
    page.get_by_role("button", name="Estimate").click()
    page.get_by_text("will be sent to").wait_for()
    assert page.get_by_role("button", name=action).is_disabled()
    page.get_by_text("Send this data to that address").click()
    page.get_by_role("button", name=action).click()


def live_form(page, url, models, model=MODEL):
    page.goto(f"{url}/runs")
    settle(page)
    page.get_by_role("combobox", name="Provider").click()
    page.get_by_role("option", name="Anthropic").click()
    fill(page, "Server address", models.url("anthropic"))
    fill(page, "Model", model)
    fill(page, "Name", "live")


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_a_live_run_outlives_its_tab_and_is_cancelled_and_resumed_from_another(store, browser, monkeypatch):
    generate_dataset(store, "exam", cases=CASES)
    monkeypatch.setenv("CASEBENCH_SERVER_KEY", KEY)
    with FakeModels(delay=0.5, key=KEY) as models, serving(store.folder) as url:
        try:
            with tab(browser) as page:
                live_form(page, url, models)
                assert models.requests == []
                agree_and(page, "Start the run")
                page.get_by_role("heading", name="is running").wait_for()
            seen = get_run(store, "live").done
            wait_until(lambda: get_run(store, "live").done > seen)
            # However long the next tab takes to open, the run is still under way.
            models.always = "hang"
            with tab(browser) as page:
                page.goto(f"{url}/runs")
                page.get_by_role("button", name="Cancel the run").click()
                page.get_by_role("heading", name="has stopped").wait_for()
                page.get_by_text("It was cancelled.").first.wait_for()
                assert 0 < get_run(store, "live").done < CASES
                models.delay, models.always = 0, None
                agree_and(page, "Resume the run")
                page.get_by_role("heading", name=f"has finished, with {CASES} of {CASES}").wait_for()
        finally:
            background.cancel(store, "live")
    assert background.status(store, get_run(store, "live"), Totals()) == background.RunStatus("finished")
    assert models.violations == []
    assert not [file for file in store.folder.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


@pytest.mark.slow
def test_a_corrected_run_shows_its_time_outs_keeps_its_cap_and_has_its_retry_cancelled(store, browser, priced):
    generate_dataset(store, "exam", cases=3)
    with FakeModels(always="hang") as models, serving(store.folder) as url, tab(browser) as page:

        def heading(words):
            page.get_by_role("heading", name=words).wait_for()
            settle(page)

        try:
            models.script.append(None)
            live_form(page, url, models, UNKNOWN_MODEL)
            fill(page, "Cost limit", "0.9")
            fill(page, "Cases at once", "1")
            agree_and(page, "Start the run")
            page.get_by_text("has no model").first.wait_for()
            page.get_by_role("link", name="Correct its settings").click()
            fill(page, "Model", MODEL)
            fill(page, "Seconds per request", "1")
            agree_and(page, "Start the run")
            page.get_by_text("The request timed out after 1 second").wait_for()
            assert page.get_by_role("heading", name="is running").is_visible()
            page.get_by_text("leaves no room").first.wait_for()
            heading("has stopped, with 0 of 3")

            sent, models.always = len(models.requests), "refusal"
            assert page.get_by_label("Cost limit", exact=True).input_value() == "0.90"
            page.get_by_role("button", name="Estimate").click()
            page.get_by_text("The whole run is limited to $0.90, of which").wait_for()
            total = spent(store, "live")
            assert total.unanswered == sent - 1 and total.cost + total.unanswered_cost <= 0.9
            fill(page, "Cost limit", "5")
            agree_and(page, "Resume the run")
            heading("failed on every case")

            models.always = "hang"
            assert page.get_by_label("Cost limit", exact=True).input_value() == "5.00"
            agree_and(page, "Retry failed cases")
            heading("The retry of “live” is running, with 0 of 3 failed cases")
            page.get_by_role("button", name="Cancel the run").click()
            heading("The retry of “live” has stopped, with 0 of 3")
            assert "finished" not in page.locator("body").inner_text().lower()
        finally:
            background.cancel(store, "live")
    assert get_run(store, "live").spec.model == MODEL
