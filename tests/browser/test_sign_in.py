import re

import pytest
from playwright.sync_api import expect

from casebench.core.domain.entries import Reveal
from casebench.core.review.decisions import list_decisions
from casebench.core.review.settings import switch
from casebench.core.store.record import list_entries
from casebench.core.store.workspace import open_store
from casebench.core.workflows.demo import build_demo
from support.browser import press, settle, tab
from support.oidc import allow, serving_with_sign_in, sign_in
from support.workbench import DEMO_RUN, listed

pytestmark = pytest.mark.slow

ANA, BEN = "ana@example.test", "ben@example.test"
APPROVE = re.compile(r"^Approve")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("guarded"))
    build_demo(store, cases=20)
    return store


@pytest.fixture(scope="module")
def site(store, browser):
    with serving_with_sign_in(store.folder, [ANA, BEN]) as url:
        yield browser, url


def test_a_deep_link_waits_for_sign_in_and_a_removed_reviewer_cannot_decide(store, site):
    browser, url = site
    case = next(row for row in listed(store, status=None) if row.verdict is not None)
    link = f"{url}/case?run={DEMO_RUN}&case={case.case_id}"
    with tab(browser) as ana, tab(browser) as ben:
        ana.context.add_cookies([{"name": "casebench_reviewer", "value": "Somebody", "url": url}])
        sent = []
        ana.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame)))
        for page, email in ((ana, ANA), (ben, BEN)):
            page.goto(link)
            settle(page)
            expect(page.locator("h1")).to_have_text(["Sign in to review."])
            if page is ana:
                assert case.model.encode() not in b"".join(sent)
            sign_in(page, email)
            expect(page.get_by_role("button", name=APPROVE).first).to_be_visible()
            expect(page).to_have_url(link)
            expect(page.get_by_test_id("stSidebar")).to_contain_text(email)
            expect(page.get_by_label("Your name")).to_have_count(0)
            settle(page)
        assert case.model.encode() in b"".join(sent)

        allow(store.folder, [ANA])
        ben.get_by_role("button", name=APPROVE).first.click()
        expect(ben.locator("h1")).to_have_text(["This account has no access."])
        expect(ben.locator("body")).not_to_contain_text(case.model)
        assert not list_decisions(store)
        ana.get_by_role("button", name=APPROVE).first.click()
        expect(ana.get_by_text(re.compile(r"entry 1\b")).first).to_be_visible()
        assert [decision.ruling.reviewer for decision in list_decisions(store)] == [ANA]

        ana.get_by_role("button", name="Sign out").click()
        expect(ana.locator("h1")).to_have_text(["Sign in to review."])


def test_an_unlisted_or_unverified_address_is_turned_away(site):
    browser, url = site
    with tab(browser) as page:
        page.goto(f"{url}/queue")
        sign_in(page, "cleo@example.test")
        expect(page.get_by_text("cleo@example.test is not on the list")).to_be_visible()
        expect(page.get_by_test_id("stSidebar")).to_have_count(0)
        sign_in(page, ANA, verified=False, button="Use another account")
        expect(page.get_by_text(f"has not verified {ANA}")).to_be_visible()


def test_two_signed_in_people_make_a_dismissal_and_the_evaluation_pages_know_them(store, site):
    browser, url = site
    allow(store.folder, [ANA, BEN])
    switch(store, "second_person", True, "Lead")
    case_id = listed(store, severity="high")[0].case_id
    with tab(browser) as ana, tab(browser) as ben:
        for address in ("compare", "failures", "calibration", "release"):
            ana.goto(f"{url}/{address}")
            expect(ana.locator("h1")).to_have_text(["Sign in to review."])
        sign_in(ana, ANA)
        expect(ana.locator("h1")).to_contain_text([DEMO_RUN])
        ana.get_by_role("link", name="Failures").click()
        press(ana, ana.get_by_role("button", name="Reveal the failed cases"), "those dismissed without a person first")
        assert {entry.actor for entry in list_entries(store, Reveal)} == {ANA}

        ana.goto(f"{url}/case?run={DEMO_RUN}&case={case_id}")
        settle(ana)
        ana.get_by_label("Note", exact=True).fill("A false alarm.")
        press(ana, ana.get_by_role("button", name="Reject").first, "It waits for a second person")
        ana.goto(f"{url}/case?run={DEMO_RUN}&case={case_id}")
        expect(ana.get_by_role("button", name="Second the dismissal").first).to_be_disabled()
        ben.goto(ana.url)
        sign_in(ben, BEN)
        expect(ben.get_by_text(f"{ANA} dismissed this")).to_be_visible()
        press(ben, ben.get_by_role("button", name="Second the dismissal").first, "Saved as entry")
    assert [(each.actor, each.awaiting_second) for each in list_decisions(store, case_id)] == [
        (ANA, True),
        (BEN, False),
    ]
