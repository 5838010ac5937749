import pytest
from playwright.sync_api import expect

from casebench.core.review.decisions import list_decisions
from casebench.core.store.workspace import open_store
from casebench.core.workflows.tour import open_tour
from support.browser import press, settle


@pytest.mark.slow
def test_a_visitor_walks_the_tour_overrules_a_finding_and_resets(tmp_path, page, serve):
    workspace, reason = open_store(tmp_path), "It was announced. ![x](http://other.invalid/x.png) <b>Really</b>"
    url = serve(workspace)

    def push(label, then):
        press(page, page.get_by_role("button", name=label), then)

    page.goto(f"{url}/tour")
    expect(page.locator(".cb-twins mark")).not_to_have_count(0)
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    push("Next: two architectures", "Two kinds of agent")
    push("Next: an invented citation", "No such evidence")
    push("Next: your override", "Overrule it.")
    settle(page)
    page.get_by_label("Why is the finding wrong?").fill(reason)
    push("Reject the finding", "Your override is entry 1")
    push("Next: the record", "The record is intact.")
    expect(page.get_by_role("cell", name=reason)).to_be_visible()
    [decision] = list_decisions(open_tour(workspace).store)
    expect(page.get_by_text(decision.hash)).to_be_visible()
    push("Next: an incident", "What moved, the first on top")
    push("Reset the tour", "Two alerts look the same.")
    push("The record", "The practice record is empty.")
    assert not list_decisions(workspace)
