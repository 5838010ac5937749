import re

import pytest
from playwright.sync_api import expect

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from support.browser import press, settle


@pytest.mark.slow
def test_a_visitor_goes_from_the_default_comparison_to_the_evidence_of_one_question(
    with_mixed_runs, store, page, serve
):
    with_mixed_runs.copy_to(store)
    execute_run(store, "starved", "mixed", RunSpec(tool_budget=0, question_budget=0))
    page.goto(f"{serve(store)}/compare")
    page.wait_for_url("**with=drilling**")
    settle(page)
    expect(page.locator(".js-plotly-plot").first).to_be_in_viewport(ratio=1)
    flips = page.get_by_role("button", name="trace beside trace")
    expect(flips).to_be_in_viewport()
    press(page, flips, "Trace of drilling")
    expect(page.get_by_text("Given in the digest").first).to_be_visible()
    trace = page.get_by_test_id("stColumn").filter(has_text="Trace of drilling")
    expect(trace).to_contain_text("Find where it moved")
    press(page, trace.get_by_role("button", name="Where it moved").first, "as observed at")
    expect(trace).to_contain_text("Share of the change")

    page.goto(page.url.partition("?")[0] + "?run=starved&with=drilling&view=flips")
    press(page, page.get_by_role("button", name="Next case"), "Trace of drilling")
    chosen, second = page.get_by_role("combobox", name="Flipped case"), re.compile(r"^2\. ")
    expect(chosen).to_have_value(second)
    settle(page)
    page.reload()
    expect(chosen).to_have_value(second)
    press(page, page.get_by_role("link", name="Open the case"), "Your decision")
    settle(page)
    page.go_back()
    expect(chosen).to_have_value(second)
    expect(page.get_by_test_id("stException")).to_have_count(0)
