import pytest
from playwright.sync_api import expect

from casebench.core.domain.spec import RunSpec
from casebench.core.review.reveals import has_revealed
from casebench.core.runs.runner import execute_run
from casebench.core.workflows.datasets import generate_dataset
from support.browser import press, settle


@pytest.mark.slow
def test_a_visitor_compares_two_runs_and_goes_on_to_failures_and_calibration(store, page, serve):
    generate_dataset(store, "exam", cases=40, seed=1)
    execute_run(store, "full", "exam", RunSpec())
    execute_run(store, "starved", "exam", RunSpec(tool_budget=0))
    url = serve(store)
    page.goto(f"{url}/compare?run=full")
    expect(page.locator("h1")).to_contain_text(['"starved" is worse than "full"'])
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    page.wait_for_url("**with=starved**")
    page.get_by_label("Your name").fill("Audit")
    page.keyboard.press("Enter")
    page.wait_for_function("() => document.cookie.includes('Audit')")
    press(page, page.get_by_role("button", name="trace beside trace"), "Trace of")
    settle(page)
    page.wait_for_url("**flip=**")
    first = page.url
    page.get_by_role("button", name="Next case").click()
    expect(page).not_to_have_url(first)
    case_id = page.url.partition("flip=")[2].partition("&")[0]
    press(page, page.locator(f".st-key-right-{case_id}").get_by_text("Show which run was right"), "on this case, by")
    assert has_revealed(store, "Audit", case_id)

    press(page, page.get_by_role("link", name="Failures"), "How it investigates")
    expect(page.get_by_test_id("stException")).to_have_count(0)

    press(page, page.get_by_role("link", name="Calibration"), "Workload against silent misses")
    expect(page.locator("h1")).to_contain_text(["sure on average"])
    settle(page)
    page.get_by_role("slider", name="Confidence needed to dismiss").press("ArrowRight")
    expect(page.get_by_role("button", name="Use these thresholds")).to_be_visible()
    expect(page.get_by_test_id("stException")).to_have_count(0)
