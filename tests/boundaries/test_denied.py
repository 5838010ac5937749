"""Reviewers who are not allowed, or no longer, beside one who is."""

import pytest
from streamlit import config, user_info

from support.boundaries import RUN, case_page, record, statuses
from support.oidc import allow, configure
from support.workbench import button

ANA, BEN = "ana@example.test", "ben@example.test"


@pytest.fixture
def sign_in(store, investigated, monkeypatch):
    """Says who makes the next request. Only the provider's answer is stood in for; the list is the real one."""
    configure(store.folder, "https://review.invalid", "https://provider.invalid", [ANA, BEN])
    before, claims = config.get_option("secrets.files"), {}
    config.set_option("secrets.files", [str(store.folder / "sign-in.toml")])
    monkeypatch.setattr(user_info, "_get_user_info", lambda: claims)
    yield lambda email: claims.update(is_logged_in=True, email=email, email_verified=True)
    config.set_option("secrets.files", before)


def test_someone_unlisted_cannot_decide_and_a_listed_reviewer_cannot_use_another_name(store, investigated, sign_in):
    anomaly = investigated[-1]
    sign_in("visitor@example.test")
    assert [each.label for each in case_page(anomaly, reviewer=ANA).button] == ["Use another account"]
    assert record(store) == []

    sign_in(ANA)
    button(case_page(anomaly, reviewer=BEN), "Approve").click().run()
    assert record(store) == [("decision", ANA, anomaly)]


def test_a_reviewer_who_is_removed_with_the_case_open_stores_nothing_while_another_goes_on(
    store, investigated, sign_in
):
    unclear, *_, anomaly = investigated
    sign_in(ANA)
    anas = case_page(unclear)
    sign_in(BEN)
    bens = case_page(anomaly)

    allow(store.folder, [ANA])
    button(bens, "Approve").click().run()
    sign_in(ANA)
    button(anas, "Uncertain").click().run()

    assert record(store) == [("decision", ANA, unclear)]
    assert statuses(store)[-1] == "escalated"


def test_one_person_cannot_stand_in_for_the_second_that_a_serious_dismissal_needs(cli, store, investigated):
    assert cli("settings", "--second-person", "on", "--reviewer", "Audit").code == 0
    dismissing = ("decide", RUN, investigated[-1], "--action", "reject", "--note", "A known change.", "--reviewer")

    for name in ("Risk desk", "RISK DESK"):
        assert cli(*dismissing, name).code == 0
        assert statuses(store)[-1] == "escalated"
    assert cli(*dismissing, "Finance").code == 0

    assert statuses(store)[-1] == "decided"
    assert [actor for _, actor, _ in record(store)] == ["Audit", "Risk desk", "RISK DESK", "Finance"]
