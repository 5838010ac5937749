from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from casebench.core.domain.spec import RunSpec
from casebench.core.review.decisions import list_decisions
from casebench.core.runs.runner import execute_run
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset
from support.browser import BOUNCE, settle, tab
from support.workbench import listed

pytestmark = pytest.mark.slow

RUN = "first"


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("deciding"))
    generate_dataset(store, "exam", cases=60)
    execute_run(store, RUN, "exam", RunSpec())
    return store


@pytest.fixture
def reviewing(exam, browser, serve):
    url = serve(exam)

    @contextmanager
    def opened(name, case_id, status):
        with tab(browser) as page:
            page.context.add_cookies([{"name": "casebench_reviewer", "value": name, "url": url}])
            page.goto(f"{url}/case?run={RUN}&status={status}&case={case_id}")
            arrive(page, case_id)
            yield page

    return opened


def arrive(page, case_id):
    expect(page.locator(f'[data-case="{case_id}"]')).to_have_count(2)
    page.get_by_role("button", name="Uncertain").wait_for()
    settle(page)
    page.wait_for_timeout(BOUNCE)


def waiting(store, status):
    return [row.case_id for row in listed(store, RUN, status)]


def decided_by(store, name):
    return [(d.case_id, d.ruling.action, d.ruling.note) for d in list_decisions(store) if d.ruling.reviewer == name]


def test_ten_cases_are_cleared_by_keyboard_alone(exam, reviewing):
    cases = waiting(exam, "auto_dismissed")[:11]
    note = "a quux, just kidding"
    plan = [("a", "approve", ""), ("x", "reject", note), ("u", "uncertain", ""), *[("a", "approve", "")] * 7]
    with reviewing("Risk", cases[0], "auto_dismissed") as page:
        for (key, _, typed), following in zip(plan, cases[1:], strict=True):
            if typed:
                page.keyboard.type(f"n{typed}")
                page.keyboard.press("Escape")
            page.keyboard.press(key)
            arrive(page, following)
        for key, case_id in (("k", cases[9]), ("j", cases[10])):
            page.keyboard.press(key)
            arrive(page, case_id)
        assert cases[10] in page.url
    assert decided_by(exam, "Risk") == [(case, *step[1:]) for case, step in zip(cases, plan, strict=False)]


def test_the_second_of_two_reviewers_is_told_and_keeps_the_note(exam, reviewing):
    case_id, following = [row.case_id for row in listed(exam, RUN) if row.verdict is not None][:2]
    with reviewing("Fraud", case_id, "escalated") as first, reviewing("Finance", case_id, "escalated") as second:
        second.get_by_label("Note", exact=True).fill("A planned change.")
        first.get_by_role("button", name="Approve").click()
        first.get_by_text("Saved as entry").wait_for()
        second.get_by_role("button", name="Reject").click()
        second.get_by_text("Fraud decided this case while you had it open").wait_for()
        second.get_by_text("by Fraud").wait_for()
        arrive(second, case_id)
        expect(second.get_by_label("Note", exact=True)).to_have_value("A planned change.")
        assert decided_by(exam, "Finance") == []
        second.get_by_role("button", name="Reject").click()
        second.get_by_text("Saved as entry").wait_for()
    assert decided_by(exam, "Finance") == [(case_id, "reject", "A planned change.")]
    assert following in waiting(exam, "escalated")


def test_a_double_click_or_a_held_key_decides_one_case(exam, reviewing):
    cases = waiting(exam, "auto_dismissed")[:4]
    with reviewing("Audit", cases[0], "auto_dismissed") as page:
        approve = page.get_by_role("button", name="Approve")
        approve.dblclick()
        arrive(page, cases[1])
        approve.hover()
        page.mouse.down()
        page.mouse.up()
        arrive(page, cases[2])
        # The slowest double click: its second half arrives when the next case is already there.
        approve.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        arrive(page, cases[2])
        page.keyboard.down("u")
        arrive(page, cases[3])
        page.keyboard.down("u")
        page.keyboard.up("u")
        page.keyboard.press("k")
        arrive(page, cases[2])
    assert [entry[:2] for entry in decided_by(exam, "Audit")] == list(
        zip(cases, ("approve", "approve", "uncertain"), strict=False)
    )


def test_the_next_case_opens_at_its_top_with_what_was_entered(exam, reviewing):
    first, second = waiting(exam, "auto_confirmed")[:2]
    with reviewing("Credit", first, "auto_confirmed") as page:
        page.keyboard.type("nHalf a thought")
        page.keyboard.press("Escape")
        page.get_by_role("tab", name="Truth").scroll_into_view_if_needed()
        expect(page.locator("h1")).not_to_be_in_viewport()
        page.keyboard.press("j")
        arrive(page, second)
        expect(page.locator("h1")).to_be_in_viewport()
        expect(page.get_by_label("Note", exact=True)).to_have_value("")
        page.keyboard.press("k")
        arrive(page, first)
        expect(page.get_by_label("Note", exact=True)).to_have_value("Half a thought")

        page.get_by_text("Revise the finding").click()
        # A list closes when the page scrolls, as it does while the form unfolds.
        page.get_by_role("button", name="Save revision").hover()
        page.wait_for_timeout(2 * BOUNCE)
        page.get_by_role("combobox", name="Severity").click()
        page.get_by_role("option", name="Low").click()
        expect(page.get_by_role("combobox", name="Severity")).to_be_focused()
        page.keyboard.press("Escape")
        for key, case_id in (("j", second), ("k", first)):
            page.keyboard.press(key)
            arrive(page, case_id)
        page.keyboard.press("v")
        page.get_by_text("Saved as entry").wait_for()
    ruling = list_decisions(exam, first)[-1].ruling
    assert (ruling.note, ruling.severity) == ("Half a thought", "low")


def test_on_a_phone_the_decision_follows_the_chart_and_blind_mode_lasts(exam, reviewing):
    case_id = waiting(exam, "escalated")[0]
    with reviewing("Phone", case_id, "escalated") as page:
        page.get_by_text("Blind mode").click()
        page.get_by_text("will not count as blind").wait_for()
        page.set_viewport_size({"width": 390, "height": 844})
        page.reload()
        page.get_by_text("will not count as blind").wait_for()
        settle(page)
        assert page.get_by_text("Your own verdict").bounding_box()["y"] < 844
        page.keyboard.press("1")
        arrive(page, case_id)
        page.keyboard.press("u")
        expect(page.get_by_text("Saved as entry")).to_be_in_viewport()
        page.goto(page.url.partition("/case")[0] + "/queue")
        expect(page.get_by_text("Blind review").first).to_be_visible()
