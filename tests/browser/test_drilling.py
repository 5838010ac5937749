import pytest
from playwright.sync_api import expect

from casebench.core.review.dossier import open_dossier
from support.browser import press, settle
from support.sliced import MARKUP, triage_slices

pytestmark = pytest.mark.slow


def test_a_reviewer_drills_down_by_hand(workspace, store, page, serve):
    def choose(label, option, then):
        settle(page)
        page.get_by_role("combobox", name=label).click()
        press(page, page.get_by_role("option", name=option), then)

    case_id = triage_slices(workspace)
    answer = next(item for item in open_dossier(store, "shop", case_id).evidence if item.kind == "location")
    page.goto(f"{serve(store)}/case?run=shop&case={case_id}&evidence={answer.evidence_id}")
    expect(page.get_by_role("dialog")).to_contain_text(answer.evidence_id)
    settle(page)
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "evidence=" not in url)
    expect(page.get_by_role("dialog")).to_have_count(0)

    expect(page.get_by_text("The series of region north, sales_Channel web")).to_be_visible()
    up = page.get_by_role("button", name="Back up")
    up.click()
    expect(page.get_by_text("The series of region north", exact=True)).to_be_visible()
    press(page, up, "By region.")
    expect(page.locator(".ytick").get_by_text(MARKUP)).to_be_visible()

    choose("Narrow to", "south", "The series of region south")
    choose("Break down by", "sales_Channel", "By sales_Channel, within region south.")
    choose("Narrow to", "store", "The series of region south, sales_Channel store")
    expect(page.locator(".ytick").get_by_text("→ store")).to_be_visible()
