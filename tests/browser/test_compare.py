import pytest
from playwright.sync_api import expect

from support.browser import press, settle
from support.deep_runs import mixed_runs


@pytest.mark.slow
def test_a_visitor_goes_from_the_default_comparison_to_the_evidence_of_one_question(store, page, serve):
    mixed_runs(store)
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
    expect(page.get_by_test_id("stException")).to_have_count(0)
