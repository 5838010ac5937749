"""Two people, blind review across visits, and finding a case again."""

import pytest

from casebench import Workspace
from casebench.core.domain.entries import BlindVerdict
from casebench.core.domain.queue import QueueFilter
from casebench.core.render import words
from casebench.core.review.assignments import assign
from casebench.core.review.decisions import list_decisions
from casebench.core.review.queue import tally
from casebench.core.review.record import known_reviewers
from casebench.core.review.settings import switch
from casebench.core.store.queue import list_queue
from casebench.core.store.record import list_entries
from casebench.data import clock
from casebench.pages.review.rows import row_name
from support.portfolio import alerts, portfolio, the_incident
from support.workbench import DEMO_RUN, button, listed, text_of, visit


def opened(page, name, **parameters):
    """A new tab, whose cookie has the name."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("casebench.pages.shell.context.remembered", lambda _: name)
        return visit(page, **{"run": DEMO_RUN} | parameters)


def click(app, label, note=None):
    if note:
        app.text_area[0].set_value(note)
    return button(app, label).click().run()


@pytest.fixture
def dismissed(demo):
    """A case of high severity that Ana has dismissed under the two-person rule."""
    switch(demo, "second_person", True, "Lead")
    case_id = listed(demo, severity="high")[0].case_id
    click(opened("case", "Ana", case=case_id), "Reject", "A false alarm.")
    return case_id


def test_a_waiting_dismissal_is_seconded_by_someone_else(demo, dismissed):
    assert button(opened("case", " ANA", case=dismissed), "Second the dismissal").disabled
    app = opened("case", "Ben", case=dismissed)
    assert "Ana dismissed this: “A false alarm.”" in text_of(app)
    assert "Approve" not in [each.label for each in app.button]
    click(app, "Second the dismissal")
    last = list_decisions(demo)[-1]
    assert (last.actor, last.anomaly, last.awaiting_second) == ("Ben", False, False)


def test_disagreeing_with_it_takes_a_reason(demo, dismissed):
    app = opened("case", "Ben", case=dismissed)
    assert "give the reason in a note" in text_of(click(app, "Disagree: it is real"))
    click(app, "Disagree: it is real", "The owner confirms it.")
    assert [each.anomaly for each in list_decisions(demo)] == [False, True]


def test_blind_mode_hides_a_case_that_someone_else_has_decided(demo, dismissed):
    assert "A false alarm." in text_of(opened("decisions", "Ana", blind="1"))
    assert "A false alarm." not in text_of(opened("decisions", "Ben", blind="1"))
    assert "High severity" not in text_of(opened("queue", "Ben", blind="1"))
    click(opened("case", "Ben", case=dismissed, blind="1"), "Anomaly")
    assert [each.blind for each in list_entries(demo, BlindVerdict)] == [True]


def test_search_finds_what_the_record_adds_to_a_row(demo, dismissed):
    for typed in ("Needs a second person", "Rejected by Ana", "Too severe to close unseen · ana rejected"):
        assert [row.case_id for row in listed(demo, search=typed)] == [dismissed]


def test_approving_in_bulk_does_not_overturn_it(demo, dismissed):
    app = opened("queue", "Ben", mark="awaiting_second")
    assert "waits for a second person" in text_of(click(app.checkbox(key="tick-all").check().run(), "Approve"))
    assert len(list_decisions(demo)) == 1


def test_an_incidents_dismissal_is_seconded_in_the_same_words(empty):
    workspace = Workspace(empty.folder)
    workspace.triage(portfolio(90, ("fraud", "error", 80, None, 60)), alerts=alerts(("fraud", "error", 85)))
    switch(empty, "second_person", True, "Lead")
    click(opened("incident", "Ana", run="triage"), "Dismiss", "A test feed.")
    app = opened("incident", "Ben", run="triage")
    assert "Ana dismissed this: “A test feed.”" in text_of(app)
    assert "Accept" not in [each.label for each in app.button]
    assert "1 matching incident" in text_of(opened("queue", "Ben", run="triage", find="Fraud · error second person"))
    assert "No matching incidents" in text_of(opened("queue", "Ben", run="triage", find="fraud delay"))
    assert "No incident" not in text_of(opened("models", "Ben", run="triage", blind="1"))
    click(app, "Second the dismissal")
    assert the_incident(workspace).status == "dismissed"


@pytest.mark.parametrize(
    ("page", "name", "parameters", "blind"),
    [
        ("case", "Ana", {}, False),
        ("case", "", {}, False),
        ("queue", "ana", {}, False),
        ("queue", "Ana", {"blind": "1", "severity": "high"}, False),
        ("queue", "Ana", {"blind": "1"}, True),
        ("overview", "Ana", {}, True),
        ("case", "Ben", {}, True),
    ],
)
def test_a_verdict_in_a_later_visit_is_blind_only_if_its_author_saw_no_finding(demo, page, name, parameters, blind):
    row = listed(demo)[0]
    first = opened(page, name, **parameters)
    if blind and name == "Ana":
        assert words.mechanism_words(row.mechanism) not in text_of(first)
    click(opened("case", "Ana", case=row.case_id, blind="1"), "Anomaly")
    assert [each.blind for each in list_entries(demo, BlindVerdict)] == [blind]


def test_blind_mode_is_on_the_front_page_and_stays_in_the_queues_address(demo):
    opened("queue", "Ana")
    app = opened("overview", "Ana")
    assert "High severity" in text_of(app).partition("Start here")[2].partition("Why")[0]
    assert "Blind review" in text_of(app.sidebar.toggle(key="blind-toggle").set_value(True).run())
    queue = opened("queue", "Ana").sidebar.toggle(key="blind-toggle").set_value(True).run()
    assert queue.query_params["blind"] in ("1", ["1"])


def test_ticks_outlast_the_page_but_not_the_filter(demo):
    app = opened("queue", "Ana", status="all").checkbox(key="tick-all").check().run()
    app.query_params["page"] = "2"
    app.run().checkbox(key="tick-all").check().run()
    assert "**20 selected**, 10 on other pages" in [each.value for each in app.markdown]
    app.query_params["page"] = "1"
    assert app.run().checkbox(key="tick-all").value
    click(app, "Uncertain")
    assert len(list_decisions(demo)) == 20
    app.checkbox(key="tick-all").check().run()
    app.query_params["severity"] = "high"
    assert not any(each.value for each in app.run().checkbox)


def test_search_finds_what_a_row_shows(demo):
    rows = listed(demo, status=None)
    assign(demo, [rows[0].case_id], "Émile Straße", "Lead")
    for row in rows[::12]:
        shown = [f"{row_name(row)} · {clock.readable(row.as_of)}", f"{row.metric} {row.model.upper()}"]
        for typed in (*shown, words.mechanism_words(row.mechanism)):
            assert row.case_id in [each.case_id for each in listed(demo, status=None, search=typed)], typed
    assert [row.case_id for row in listed(demo, status=None, search="assigned to émile")] == [rows[0].case_id]
    assert not listed(demo, status=None, search=f"{rows[0].model} nowhere")
    assert "Assigned " + row_name(rows[0]) in text_of(visit("decisions", search=row_name(rows[0])))


def test_an_assignee_is_one_person_however_spelled_and_is_named_on_the_case(demo):
    first, second = (row.case_id for row in listed(demo)[:2])
    assert assign(demo, [first], "Ana Straße", "Lead") == assign(demo, [first, second], "ANA  STRASSE", "Lead") == 1
    assert list_queue(demo, DEMO_RUN, QueueFilter(assignee="ana strasse")).total == 2
    assert tally(demo, DEMO_RUN).assignees == {"ana strasse": 2}
    assert known_reviewers(demo) == ["Ana Straße"]
    assert "Assigned to Ana Straße" in text_of(opened("case", "Ben", case=second))
