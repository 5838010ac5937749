import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.entries import Decision
from casebench.core.domain.spec import RunSpec
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.record import verify_record
from casebench.core.runs.runner import execute_run
from casebench.core.store.record import list_entries, walk, whole_entry
from casebench.data.errors import InputError
from casebench.evidence.items import render
from support.workspaces import case_ids, import_days

APPROVE = Ruling("approve", "Risk")


@pytest.fixture
def anomaly(reviewed):
    dossier = open_dossier(reviewed, "first", case_ids(reviewed)[1])
    assert dossier.result.finding.verdict is True
    return dossier


@pytest.fixture
def three(store, anomaly):
    return [decide(store, anomaly, Ruling("approve", "Risk", f"Look {number}")) for number in range(3)]


def edit(store, statement, *parameters):
    with store.record.write() as cursor:
        cursor.execute(statement, parameters)


def test_saving_twice_stores_one_even_at_the_same_moment(store, anomaly):
    with ThreadPoolExecutor(4) as threads:
        saved = set(threads.map(lambda _: decide(store, anomaly, APPROVE), range(4)))
    assert list(saved) == list_decisions(store)
    assert len(saved) == 1


def test_each_change_of_mind_is_a_new_entry_that_says_what_the_reviewer_holds(store, anomaly):
    rulings = [
        APPROVE,
        Ruling("reject", "Risk", "Planned."),
        Ruling("revise", "Risk", "Smaller.", severity="low"),
        Ruling("revise", "Risk", "Seasonal.", mechanism="seasonality"),
        Ruling("revise", "Risk", "Thin.", mechanism="incomplete_evidence"),
        Ruling("uncertain", "Risk"),
        APPROVE,
    ]
    for ruling in rulings:
        decide(store, anomaly, ruling)
    assert [decision.ruling for decision in list_decisions(store)] == rulings
    assert [decision.anomaly for decision in list_decisions(store)] == [True, False, True, False, None, None, True]


def test_a_ruling_that_makes_no_sense_is_refused(store, anomaly):
    for ruling, message in [
        (Ruling("reject", "Risk", " "), "give the reason"),
        (Ruling("revise", "Risk", "Wrong."), "give the corrected"),
        (Ruling("approve", "Risk", verdict=False), "goes with revise"),
        (Ruling("revise", "Risk", "Wrong.", verdict=False, severity="high"), "disagree"),
        (Ruling("revise", "Risk", "Thin.", verdict=False, mechanism="incomplete_evidence"), "leaves the case open"),
        (Ruling("approve", " "), "needs a name"),
        (Ruling("ignore", "Risk"), "Choose from: approve"),
    ]:
        with pytest.raises(InputError, match=message):
            decide(store, anomaly, ruling)
    assert list_decisions(store) == []


def test_a_case_without_a_verdict_cannot_be_approved_or_rejected(store, anomaly):
    failed = replace(anomaly, result=replace(anomaly.result, finding=None))
    for action in ("approve", "reject"):
        with pytest.raises(InputError, match=f"no verdict to {action}"):
            decide(store, failed, Ruling(action, "Risk", "Seen."))
    assert decide(store, failed, Ruling("revise", "Risk", "Seen.", verdict=True)).seq == 1


def test_a_decision_keeps_what_was_on_screen_when_the_evidence_has_changed_since(store, anomaly):
    import_days(store, changed={54: 0.2})
    execute_run(store, "first", "risk", RunSpec(), "update")
    decision = decide(store, anomaly, APPROVE)
    [stored] = list_entries(store, Decision)
    entry = whole_entry(store, stored.seq)
    assert json.loads(entry.snapshot)["evidence"] == json.loads(render(anomaly.evidence))
    assert decision.basis.evidence_version != open_dossier(store, "first", decision.case_id).case.evidence_version


def test_a_change_to_any_column_is_found(store, three):
    assert verify_record(store).head == three[-1].hash
    for column, value in vars(list(walk(store))[1]).items():
        where = "WHERE body LIKE '%Look 1%'"
        edit(store, f"UPDATE entries SET {column} = ? {where}", value + (7 if isinstance(value, int) else " "))
        assert verify_record(store).problem.startswith("Entry 2 "), column
        edit(store, f"UPDATE entries SET {column} = ? {where}", value)
    assert verify_record(store).ok


def test_a_changed_entry_with_a_fresh_hash_breaks_the_next(store, three):
    changed = replace(list(walk(store))[1], actor="Finance")
    edit(store, "UPDATE entries SET actor = ?, hash = ? WHERE seq = 2", changed.actor, changed.expected_hash())
    assert "Entry 3 does not follow" in verify_record(store).problem


def test_a_removed_entry_is_found(store, three):
    edit(store, "DELETE FROM entries WHERE seq = 2")
    assert "Entry 2 is missing" in verify_record(store).problem


def test_a_cut_tail_is_found_only_with_a_kept_head(store, three):
    edit(store, "DELETE FROM entries WHERE seq = 3")
    assert verify_record(store).ok
    assert verify_record(store, three[0].hash).ok
    assert "cut off" in verify_record(store, three[2].hash).problem
