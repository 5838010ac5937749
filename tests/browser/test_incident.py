import pytest
from playwright.sync_api import expect

from support.browser import BOUNCE, settle
from support.portfolio import portfolio, the_incident

pytestmark = pytest.mark.slow

SERIES = [("fraud", "error"), ("fraud", "delay")]
FIRST, SPREADS = ("fraud", "error", 80, 104, 15), ("fraud", "delay", 85, 104, 12)
WORSE = ("fraud", "error", 93, 104, 45)


def test_one_incident_is_followed_over_four_imports(workspace, store, page, serve):
    def week(first, end):
        workspace.triage(portfolio(end, FIRST, SPREADS, WORSE, first=first, series=SERIES))
        page.goto(f"{url}/queue")
        settle(page)

    def open_it():
        page.get_by_role("link", name=f"Open incident {own}").click()
        expect(page.locator(f'[data-case="{own}"]')).to_have_count(2)
        settle(page)
        page.wait_for_timeout(BOUNCE)

    url, heading = serve(store), page.locator("h1")
    page.context.add_cookies([{"name": "casebench_reviewer", "value": "Model%20Risk", "url": url}])
    week(0, 83)
    own = the_incident(workspace).incident_id
    expect(heading).to_have_text("1 incident needs attention.")
    open_it()
    page.keyboard.press("a")
    expect(page.get_by_text("Acknowledged, owner Model Risk.")).to_be_visible()

    week(83, 90)
    expect(heading).to_have_text("No incidents need attention.")
    assert len(the_incident(workspace).case_ids) > 1

    week(90, 97)
    expect(page.get_by_text("Worse since the decision")).to_be_visible()
    open_it()
    expect(heading).to_contain_text("is getting worse")
    expect(page.get_by_role("row").nth(1)).to_contain_text("fraud · error")
    page.keyboard.press("a")
    expect(page.get_by_text("Worse since the decision")).to_have_count(0)

    week(97, 120)
    expect(heading).to_have_text("No incidents need attention.")
    page.get_by_text("Being worked on · 1").click()
    open_it()
    expect(heading).to_contain_text("was over on")
    page.keyboard.press("n")
    page.keyboard.type("A vendor's feed, since mended")
    page.keyboard.press("Escape")
    page.keyboard.press("v")
    expect(page.get_by_text("Resolved. Cause: A vendor's feed, since mended")).to_be_visible()

    row = the_incident(workspace)
    assert (row.incident_id, row.course, row.status, row.needs_attention) == (own, "recovered", "resolved", False)
    assert workspace.verify()["ok"]
