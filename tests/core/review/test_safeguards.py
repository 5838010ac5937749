from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.result import Transcript
from casebench.core.domain.spec import RunSpec
from casebench.core.review.blind import commit_verdict
from casebench.core.review.decisions import Conflict, decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.record import verify_record
from casebench.core.review.reveals import record_reveal
from casebench.core.review.settings import is_on, switch
from casebench.core.runs.runner import execute_run
from casebench.core.store.results import result_row, save_results
from support.workspaces import case_ids, import_days

APPROVE = Ruling("approve", "Risk")


def rated(store, run, severity):
    dossier = open_dossier(store, run, case_ids(store)[1])
    result = replace(dossier.result, finding=dossier.result.finding.model_copy(update={"severity": severity}))
    save_results(store, [result_row(run, dossier.case, result, Transcript((), ()))])
    return open_dossier(store, run, result.case_id)


@pytest.fixture
def high(reviewed):
    return rated(reviewed, "first", "high")


def waits(store, dossier, name, note="Planned."):
    return decide(store, dossier, Ruling("reject", name, note)).awaiting_second


def test_of_several_reviewers_at_the_same_moment_one_is_stored_and_the_others_are_told(store, high):
    with ThreadPoolExecutor(3) as threads:
        tries = [threads.submit(decide, store, high, Ruling("approve", name), seen=0) for name in "ABC"]
    [stored] = list_decisions(store)
    told = [str(each.exception()) for each in tries if isinstance(each.exception(), Conflict)]
    assert told == [f"{stored.ruling.reviewer} decided this case while you had it open."] * 2
    assert decide(store, high, APPROVE, seen=stored.seq).seq == stored.seq + 1


def test_a_retry_stores_nothing_even_after_someone_else_has_decided(store, high):
    first = decide(store, high, APPROVE, seen=0)
    second = decide(store, high, Ruling("uncertain", "Finance"), seen=first.seq)
    assert decide(store, high, APPROVE, seen=0) == first
    assert list_decisions(store) == [first, second]


def test_changed_evidence_is_a_conflict_until_the_case_is_opened_again(store, high):
    import_days(store, changed={54: 0.2})
    with pytest.raises(Conflict, match="evidence changed"):
        decide(store, high, APPROVE, seen=0)
    again = open_dossier(store, "first", high.result.case_id)
    assert (high.outdated, again.outdated) == (False, True)
    assert decide(store, again, APPROVE, seen=0).basis.evidence_version == high.case.evidence_version


def test_dismissing_a_high_severity_finding_takes_two_different_people(store, high):
    switch(store, "second_person", True, "Audit")
    assert waits(store, high, "Risk desk")
    assert waits(store, high, "RISK  Desk", "Really.")
    assert not waits(store, high, "Finance")
    assert not decide(store, high, APPROVE).awaiting_second
    assert decide(store, high, Ruling("revise", "Audit", "Seasonal.", mechanism="seasonality")).awaiting_second
    switch(store, "second_person", False, "Audit")
    assert not waits(store, high, "Audit")
    assert verify_record(store).ok


def test_only_a_case_that_no_run_rates_high_can_be_dismissed_alone(store, high):
    switch(store, "second_person", True, "Audit")
    execute_run(store, "second", "risk", RunSpec())
    mild = rated(store, "second", "low")
    assert waits(store, mild, "Risk")
    rated(store, "first", "low")
    assert not waits(store, mild, "Risk")


def test_the_command_line_sets_the_rule_and_obeys_it(store, high, cli):
    assert "--reviewer" in cli("settings", "--second-person", "on").err
    assert not is_on(store, "second_person")
    assert "Second person: on" in cli("settings", "--second-person", "on", "--reviewer", "Audit").out
    dismiss = ("decide", "first", high.result.case_id, "--action", "reject", "--note", "Planned.", "--reviewer")
    assert "waiting for a second person" in cli(*dismiss, "Risk").out
    assert "is not an anomaly" in cli(*dismiss, "Finance").out


def test_a_reveal_marks_only_that_reviewers_later_decisions(store, high):
    decide(store, high, APPROVE)
    record_reveal(store, "risk", [high.result.case_id])
    record_reveal(store, "Audit", case_ids(store))
    record_reveal(store, "Finance", ["another case"])
    entries = verify_record(store).entries
    record_reveal(store, "RISK", [high.result.case_id])
    assert verify_record(store).entries == entries
    for name in ("Finance", "Risk", "Audit"):
        decide(store, high, Ruling("approve", name))
    assert [decision.truth_revealed for decision in list_decisions(store)] == [False, False, True, True]


def test_a_blind_verdict_cannot_be_taken_back(store, high):
    commit_verdict(store, high, "Risk", False)
    commit_verdict(store, high, "risk", True)
    assert decide(store, high, APPROVE).blind_verdict is False
    assert not decide(store, high, Ruling("approve", "Finance")).blind
