import json

import pandas as pd
import pytest

from casebench import InputError
from casebench.core.domain.entries import IncidentDecision
from casebench.core.review.decisions import Conflict
from casebench.core.review.incident_decisions import IncidentRuling, decide_incident, merge_incidents
from casebench.core.review.incidents import get_incident, list_incidents
from casebench.core.review.settings import switch
from casebench.core.store.record import read_record
from casebench.data import clock
from support.portfolio import alerts, portfolio, the_incident
from support.workspaces import day, require_blind

LIVE = ("fraud", "error", 80, None, 15), ("fraud", "delay", 82, None, 15)
OVER = ("churn", "error", 50, 53, 40)
ALERTS = ("fraud", "error", 80), ("fraud", "delay", 82), ("churn", "error", 50)


@pytest.fixture(scope="module")
def _live(template):
    built = template()
    built.workspace.triage(portfolio(90, *LIVE, OVER), alerts=alerts(*ALERTS))
    return built, the_incident(built.workspace)


@pytest.fixture
def live(_live, store):
    """The ID of the live incident, beside a larger one that is long over."""
    built, incident = _live
    built.copy_to(store)
    return incident.incident_id


def test_the_cases_of_one_problem_are_one_incident_and_the_live_one_comes_first(workspace, live):
    first, second = workspace.incidents("triage").to_dict("records")
    assert (first["incident_id"], first["models"], len(first["case_ids"])) == (live, ["fraud"], 2)
    assert (first["course"], first["status"], first["needs_attention"]) == ("ongoing", "open", True)
    assert first["opened_at"] == pd.Timestamp(day(80), tz="UTC")
    assert pd.isna(first["recovered_at"])
    assert "fraud / error moved first" in first["summary"]
    assert (second["course"], second["recovered_at"]) == ("recovered", pd.Timestamp(day(54), tz="UTC"))


def test_a_relapse_after_recovery_is_a_new_incident(workspace):
    movements = ("fraud", "error", 50, 53, 30), ("fraud", "error", 85, None, 15)
    workspace.triage(portfolio(90, *movements), alerts=alerts(("fraud", "error", 50), ("fraud", "error", 85)))
    assert list(workspace.incidents("triage").course) == ["ongoing", "recovered"]


def test_a_feed_that_breaks_for_every_model_is_one_incident(workspace):
    series = [(model, "volume") for model in "abcde"]
    broken = [(*key, 70, None, -40) for key in series]
    workspace.triage(portfolio(75, *broken, series=series), alerts=alerts(*((*key, 70) for key in series)))
    assert list(workspace.incidents("triage").models) == [list("abcde")]


def test_one_decision_covers_every_case(workspace, live):
    details = {"owner": "Fraud Strategy", "due": "2999-01-31", "ticket": "https://tickets.example/7"}
    workspace.decide_incident("triage", live, "acknowledged", reviewer="Model Risk", **details)
    row, decisions = the_incident(workspace), workspace.decisions()
    assert (row.status, row.needs_attention) == ("acknowledged", False)
    assert dict(row[list(details)]) == details
    assert sorted(decisions.case_id) == sorted(row.case_ids)
    assert decisions.anomaly.all()
    assert workspace.verify()["ok"]


def test_the_same_decision_twice_is_stored_once(workspace, live):
    hashes = {workspace.decide_incident("triage", live, "acknowledged", reviewer="Model Risk") for _ in range(2)}
    assert (len(hashes), len(workspace.decisions())) == (1, 2)


@pytest.mark.parametrize("status", ["acknowledged", "resolved", "accepted"])
def test_a_later_case_joins_without_new_work_until_it_gets_worse(workspace, live, status):
    workspace.decide_incident("triage", live, status, reviewer="Model Risk", note="A new feed.")
    found = workspace.triage(portfolio(95, *LIVE, OVER), alerts=alerts(("fraud", "error", 93)))
    row = the_incident(workspace)
    assert (row.incident_id, len(row.case_ids), row.needs_attention) == (live, 3, False)
    assert set(found.model) == {"churn"}

    found = workspace.triage(portfolio(100, *LIVE, OVER, ("fraud", "error", 96, None, 45)), alerts=alerts(*ALERTS))
    row = the_incident(workspace)
    assert (row.incident_id, row.course, row.status, row.reasons) == (live, "worsening", status, ["worse"])
    assert found.incident_id[0] == live


def test_crossing_a_limit_after_the_decision_brings_it_back(workspace):
    rules = pd.DataFrame([{"model": "fraud", "metric": "error", "upper": 119}])
    workspace.triage(portfolio(90, *LIVE), alerts=alerts(*ALERTS[:2]), rules=rules)
    workspace.decide_incident("triage", the_incident(workspace).incident_id, "acknowledged", reviewer="Model Risk")
    workspace.triage(portfolio(95, *LIVE, ("fraud", "error", 92, None, 6)), alerts=alerts(*ALERTS[:2]))
    assert the_incident(workspace).reasons == ["past_limit"]


@pytest.mark.parametrize(
    ("status", "name", "reason"), [("acknowledged", "due", "overdue"), ("accepted", "until", "acceptance_ended")]
)
def test_it_comes_back_after_its_last_day(workspace, live, monkeypatch, status, name, reason):
    workspace.decide_incident("triage", live, status, reviewer="Model Risk", note="Known.", **{name: "2999-01-31"})
    for now, reasons in (("2999-01-31T23:00:00", []), ("2999-02-01T00:00:00", [reason])):
        monkeypatch.setattr(clock, "now", lambda now=now: clock.from_iso(now))
        assert the_incident(workspace).reasons == reasons


def test_dismissing_a_severe_incident_waits_for_a_second_person(workspace, store, live):
    switch(store, "second_person", True, "Head of Risk")
    for _ in range(2):
        workspace.decide_incident("triage", live, "dismissed", reviewer="Model Risk", note="A test feed.")
        assert list(the_incident(workspace)[["status", "reasons"]]) == ["open", ["awaiting_second"]]
    workspace.decide_incident("triage", live, "dismissed", reviewer="Validation", note="So it is.")
    assert list(the_incident(workspace)[["status", "needs_attention"]]) == ["dismissed", False]


def test_a_blind_case_is_neither_decided_with_its_incident_nor_given_away(workspace, store, live):
    churn = the_incident(workspace, "churn")
    summary = workspace.findings("triage").set_index("case_id").summary[churn.case_ids[0]]
    assert summary in churn.summary
    require_blind(store, "Validation", churn.case_ids)
    assert summary not in the_incident(workspace, "churn").summary
    workspace.decide_incident("triage", churn.incident_id, "dismissed", reviewer="Model Risk", note="Noise.")
    assert workspace.decisions().empty
    assert the_incident(workspace, "churn").reasons == ["blind"]


def test_an_incident_follows_the_decisions_on_its_cases(workspace, live):
    for case_id in the_incident(workspace).case_ids:
        assert the_incident(workspace).needs_attention
        workspace.decide("triage", case_id, "revise", reviewer="Model Risk", note="A test feed.", verdict=False)
    assert list(the_incident(workspace)[["status", "needs_attention"]]) == ["dismissed", False]


def test_a_decision_on_an_incident_that_changed_meanwhile_is_refused(workspace, store, live):
    shown = get_incident(store, "triage", live)
    workspace.triage(portfolio(95, *LIVE, OVER), alerts=alerts(("fraud", "error", 93)))
    with pytest.raises(Conflict):
        decide_incident(store, shown, IncidentRuling("dismissed", "Model Risk", "Noise."))
    assert workspace.verify()["entries"] == 0


def test_reopening_and_a_note_decide_no_case(workspace, store, live):
    workspace.decide_incident("triage", live, None, reviewer="Model Risk", note="Asked the vendor.")
    assert (the_incident(workspace).status, len(workspace.decisions())) == ("open", 0)
    workspace.decide_incident("triage", live, "resolved", reviewer="Model Risk", note="Rolled back.")
    workspace.decide_incident("triage", live, "open", reviewer="Validation")
    assert list(the_incident(workspace)[["status", "needs_attention"]]) == ["open", True]
    with read_record(store) as record:
        assert [len(entry.decided) for entry in record.entries(IncidentDecision)] == [0, 2, 0]


@pytest.mark.parametrize(
    ("status", "details", "message"),
    [
        ("resolved", {}, "a note that says the cause"),
        ("dismissed", {"note": " "}, "why it is noise"),
        ("closed", {}, "Choose from: open"),
        ("acknowledged", {"ticket": "javascript:alert(1)"}, "ticket is a link"),
        ("acknowledged", {"due": "31/01/2027"}, "such as 2027-03-31"),
        ("acknowledged", {"until": "2027-01-31"}, "until is for an incident that is accepted"),
        ("acknowledged", {"deadline": "2027-01-31"}, "deadline"),
    ],
)
def test_a_bad_decision_names_its_fault_and_stores_nothing(workspace, live, status, details, message):
    with pytest.raises(InputError, match=message):
        workspace.decide_incident("triage", live, status, reviewer="Model Risk", **details)
    assert workspace.verify()["entries"] == 0


def test_later_cases_follow_their_series_through_a_split_and_a_merge(workspace, store, live):
    error, delay = the_incident(workspace).case_ids
    apart = workspace.split_incident("triage", live, delay, reviewer="Model Risk")
    workspace.triage(portfolio(95, *LIVE, OVER), alerts=alerts(("fraud", "error", 93), ("fraud", "delay", 94)))
    metrics = {each.incident_id: [case.key.metric for case in each.cases] for each in list_incidents(store, "triage")}
    assert (metrics[live], metrics[apart]) == (["error"] * 2, ["delay"] * 2)

    assert workspace.merge_incidents("triage", apart, live, reviewer="Model Risk") == live
    workspace.triage(portfolio(99, *LIVE, OVER), alerts=alerts(("fraud", "delay", 98)))
    assert len(the_incident(workspace).case_ids) == 5
    assert get_incident(store, "triage", apart).incident_id == get_incident(store, "triage", error).incident_id == live


def test_a_merge_does_not_hide_undecided_cases_under_an_earlier_decision(workspace, store, live):
    over = the_incident(workspace, "churn").incident_id
    workspace.decide_incident("triage", over, "dismissed", reviewer="Model Risk", note="A test feed.")
    assert merge_incidents(store, list_incidents(store, "triage"), "Model Risk") == over
    assert "new" in the_incident(workspace).reasons


def test_regrouping_refuses_what_makes_no_sense(workspace, live):
    with pytest.raises(InputError, match="some of its cases, but not all"):
        workspace.split_incident("triage", live, *the_incident(workspace).case_ids, reviewer="Model Risk")
    with pytest.raises(InputError, match="has no case"):
        workspace.split_incident("triage", live, *the_incident(workspace, "churn").case_ids, reviewer="Model Risk")
    with pytest.raises(InputError, match="two different"):
        workspace.merge_incidents("triage", live, live, reviewer="Model Risk")
    with pytest.raises(InputError, match=r'no incident "x".*Workspace.incidents'):
        workspace.merge_incidents("triage", live, "x", reviewer="Model Risk")


def test_a_dataset_whose_incident_is_on_the_record_is_not_deleted(workspace, live):
    workspace.decide_incident("triage", live, None, reviewer="Model Risk", note="Asked the vendor.")
    workspace.delete_run("triage", confirm=True)
    with pytest.raises(InputError, match="record"):
        workspace.delete_dataset("triage", confirm=True)


def test_a_synthetic_dataset_has_no_incidents(workspace, cli):
    workspace.generate("exam", cases=4)
    outcome = cli("export", "incidents", "exam")
    assert (outcome.code, outcome.out) == (2, "")
    assert "is synthetic" in outcome.err


def test_the_commands_show_decide_split_and_merge(cli, workspace, live):
    by = ("--reviewer", "Model Risk")
    apart = cli("incident", "split", "triage", live, the_incident(workspace).case_ids[1], *by).out.split()[-1][:-1]
    assert cli("incident", "merge", "triage", live, apart, *by).out == f"They are now incident {live}.\n"
    said = cli("incident", "decide", "triage", live, "--status", "resolved", "--note", "=A1 was wrong", *by).out
    assert f"incident {live} is resolved. 2 cases decided with it." in said
    shown = cli("incident", "show", "triage", live).out
    assert all(words in shown for words in ("Split 1 case off", "Merged incident", "Resolved. Cause: =A1 was wrong"))
    rows = [json.loads(line) for line in cli("export", "incidents", "triage", "--format", "jsonl").out.splitlines()]
    assert [(row["status"], row["recovered_at"]) for row in rows] == [
        ("open", f"{day(54)}T00:00:00Z"),
        ("resolved", None),
    ]


WORSE = ("fraud", "error", 96, None, 200)


def reasons(workspace, *movements, cases=ALERTS[:1], days=100):
    """Of the incident with the first case on "fraud", after a longer file."""
    workspace.triage(portfolio(days, *movements), alerts=alerts(*cases))
    found = workspace.incidents("triage").sort_values("opened_at")
    return next(row.reasons for row in found.itertuples() if "fraud" in row.models)


@pytest.fixture(scope="module")
def _lone(template):
    built = template()
    built.workspace.triage(portfolio(85, LIVE[0]), alerts=alerts(ALERTS[0]))
    return built, the_incident(built.workspace)


@pytest.fixture
def lone(_lone, store):
    """The IDs of an incident and of its one case."""
    built, incident = _lone
    built.copy_to(store)
    return incident.incident_id, incident.case_ids[0]


@pytest.mark.parametrize(
    ("status", "at_first"),
    [("acknowledged", []), ("resolved", ["spread"]), ("dismissed", ["spread"]), ("accepted", ["spread"])],
)
def test_a_series_that_joins_later_is_watched_too(workspace, lone, status, at_first):
    workspace.decide_incident("triage", lone[0], status, reviewer="Model Risk", note="Known.")
    joins, case = ("fraud", "delay", 88, None, 15), [("fraud", "delay", 88)]
    assert reasons(workspace, LIVE[0], joins, cases=case, days=92) == at_first
    assert "worse" in reasons(workspace, LIVE[0], joins, ("fraud", "delay", 96, None, 200), cases=case)


def test_a_recurrence_is_not_swallowed_by_a_resolved_incident(workspace):
    movements = ("fraud", "error", 70, 72, 30), ("fraud", "delay", 70, None, 15)
    workspace.triage(portfolio(82, *movements), alerts=alerts(("fraud", "error", 70), ("fraud", "delay", 70)))
    workspace.decide_incident("triage", the_incident(workspace).incident_id, "resolved", reviewer="Risk", note="Fixed.")
    assert reasons(workspace, *movements, ("fraud", "error", 95, None, 30), cases=[("fraud", "error", 95)]) == [
        "spread"
    ]


@pytest.mark.parametrize(("action", "calm", "later"), [("approve", [], ["worse"]), ("uncertain", ["new"], ["new"])])
def test_a_decision_on_its_case_does_not_silence_an_incident(workspace, lone, action, calm, later):
    workspace.decide("triage", lone[1], action, reviewer="Model Risk")
    assert reasons(workspace, LIVE[0], days=90) == calm
    assert reasons(workspace, LIVE[0], WORSE) == later


def test_an_early_peak_does_not_hide_a_later_worsening(workspace):
    movements = ("fraud", "error", 80, None, 50), ("fraud", "error", 80, 81, 250)
    workspace.triage(portfolio(90, *movements), alerts=alerts(ALERTS[0]))
    workspace.decide_incident("triage", the_incident(workspace).incident_id, "accepted", reviewer="Risk", note="Fine.")
    assert reasons(workspace, *movements, days=95) == []
    assert reasons(workspace, *movements, WORSE) == ["worse"]


def test_a_decision_follows_its_cases_through_a_split_and_a_merge(workspace, live):
    over = the_incident(workspace, "churn").incident_id
    details = {"owner": "Fraud Strategy", "due": "2026-01-31", "ticket": "https://tickets.example/7"}
    workspace.decide_incident("triage", live, "acknowledged", reviewer="Model Risk", **details)
    workspace.decide_incident("triage", over, "dismissed", reviewer="Model Risk", note="A test feed.")
    apart = workspace.split_incident("triage", live, the_incident(workspace).case_ids[0], reviewer="Model Risk")
    assert reasons(workspace, *LIVE, OVER, WORSE) == ["worse", "overdue"]
    workspace.merge_incidents("triage", apart, over, reviewer="Model Risk")
    row = the_incident(workspace, "churn")
    assert (row.incident_id, row.status, row.reasons) == (over, "acknowledged", ["worse", "overdue"])
    assert dict(row[list(details)]) == details


@pytest.mark.parametrize(("action", "status"), [("approve", "acknowledged"), ("reject", "dismissed")])
def test_the_second_person_can_answer_on_the_case(workspace, store, lone, action, status):
    switch(store, "second_person", True, "Head of Risk")
    workspace.decide_incident("triage", lone[0], "dismissed", reviewer="Model Risk", note="A test feed.")
    workspace.decide("triage", lone[1], action, reviewer="Validation", note="I looked.")
    assert list(the_incident(workspace)[["status", "reasons"]]) == [status, []]
    assert reasons(workspace, LIVE[0], WORSE) == ["worse"]


def test_dismissing_a_confirmed_case_with_its_incident_takes_two_people(workspace, store, lone):
    switch(store, "second_person", True, "Head of Risk")
    workspace.decide("triage", lone[1], "approve", reviewer="Validation")
    workspace.decide_incident("triage", lone[0], "dismissed", reviewer="Model Risk", note="A test feed.")
    assert list(the_incident(workspace)[["status", "reasons"]]) == ["open", ["awaiting_second"]]


def test_acknowledging_leaves_a_case_that_a_person_dismissed_by_itself(workspace, live):
    first, second = the_incident(workspace).case_ids
    workspace.decide_incident("triage", live, "dismissed", reviewer="Model Risk", note="A test feed.")
    workspace.decide("triage", second, "reject", reviewer="Validation", note="This one is.")
    workspace.decide_incident("triage", live, "acknowledged", reviewer="Model Risk")
    assert dict(workspace.decisions().groupby("case_id").anomaly.last()) == {first: True, second: False}


def test_a_persons_correction_of_a_case_reaches_its_incident(workspace, lone):
    workspace.decide_incident("triage", lone[0], "dismissed", reviewer="Model Risk", note="A test feed.")
    workspace.decide("triage", lone[1], "revise", reviewer="Validation", note="Real.", verdict=True, severity="medium")
    assert list(the_incident(workspace)[["severity", "reasons"]]) == ["medium", ["disputed"]]


def test_acknowledging_again_decides_the_cases_that_joined_and_keeps_what_is_not_given(workspace, lone):
    details = {"owner": "Fraud Strategy", "due": "2999-01-31", "ticket": "https://tickets.example/7"}
    workspace.decide_incident("triage", lone[0], "acknowledged", reviewer="Model Risk", **details)
    for number in (88, 92):
        reasons(workspace, LIVE[0], cases=[("fraud", "error", number)], days=number + 1)
        workspace.decide_incident("triage", lone[0], "acknowledged", reviewer="Validation")
    assert len(workspace.decisions()) == 3
    assert dict(the_incident(workspace)[list(details)]) == details


def test_a_case_that_arrives_late_joins_the_incident_that_it_would_have_opened(workspace):
    workspace.triage(portfolio(90, *LIVE), alerts=alerts(ALERTS[1]))
    own = the_incident(workspace).incident_id
    workspace.triage(alerts=alerts(ALERTS[0]))
    assert (the_incident(workspace).incident_id, len(the_incident(workspace).case_ids)) == (own, 2)
