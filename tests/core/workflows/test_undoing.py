import pytest

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run, run_task
from casebench.core.store.record import write_record
from casebench.core.store.run_totals import spent
from casebench.core.store.runs import get_run
from casebench.core.workflows.standing import bring_up_to_date
from casebench.core.workflows.undoing import undo_import
from casebench.data.errors import InputError
from support.workspaces import append_raw, case_ids, import_days

NEXT_WEEK = {"alerts": (30, 55, 64), "days": 67, "changed": {53: 0.2}}


def rows(store):
    """Without the counter of revisions, and the state that is kept for an undo."""
    with store.work.read() as cursor:
        tables = {table for (table,) in cursor.execute("SHOW TABLES").fetchall()} - {"revisions", "previous_revisions"}
        return {table: sorted(map(repr, cursor.execute(f"FROM {table}").fetchall())) for table in tables}


def triaged(store, **week):
    imported = import_days(store, **week)
    bring_up_to_date(store, "risk")
    return imported


def test_an_undone_import_leaves_no_trace_and_can_be_repeated(store, workspace, cli):
    triaged(store, alerts=(30, 51, 55))
    workspace.decide("risk", case_ids(store)[1], "approve", reviewer="Risk")
    before = rows(store)
    week = NEXT_WEEK | {"changed": {54: 0.2}}
    imported = triaged(store, **week)
    assert (imported.new_cases, imported.changed_cases) == (1, 1)

    undone = cli("undo-import", "risk")
    assert "with 1 case and 2 results. The earlier evidence of 1 case is back." in undone.out
    assert rows(store) == before
    assert workspace.replay("risk")["ok"] and workspace.verify()["ok"]
    assert "only once" in cli("undo-import", "risk").err

    again = triaged(store, **week)
    assert (again.new_cases, again.changed_cases) == (1, 1)
    assert workspace.replay("risk")["reproduced"] == 4


def test_a_run_that_began_after_the_import_keeps_what_still_holds(store, workspace):
    import_days(store)
    import_days(store, **NEXT_WEEK)
    execute_run(store, "later", "risk", RunSpec())
    assert workspace.undo_import("risk")["removed_results"] == 2
    assert ((run := get_run(store, "later")).cases, run.done) == (2, 1)
    assert execute_run(store, "later", "risk", RunSpec(), "resume").finished
    assert workspace.replay("later")["ok"]


def test_undoing_a_first_import_removes_the_dataset_and_its_standing_run(store, workspace):
    empty = rows(store)
    triaged(store)
    workspace.run("risk", "mine")
    with pytest.raises(InputError, match=r"runs of yours: mine\. Delete them first, with Workspace.delete_run"):
        workspace.undo_import("risk")
    workspace.delete_run("mine", confirm=True)
    assert workspace.undo_import("risk")["removes_dataset"]
    assert rows(store) == empty


def test_what_the_record_refers_to_is_not_undone(store, workspace):
    triaged(store)
    calm, changed = case_ids(store)
    workspace.decide("risk", changed, "uncertain", reviewer="Before")
    triaged(store, **NEXT_WEEK)
    new, before = case_ids(store)[-1], rows(store)
    workspace.decide("risk", calm, "uncertain", reviewer="Unaffected")
    with store.exclusive(run_task("risk")), pytest.raises(InputError, match="under way"):
        workspace.undo_import("risk")
    workspace.decide("risk", changed, "uncertain", reviewer="Since")
    entries = [
        ("assignment", new, {}),
        ("incident", "id", {"seen": {changed: {}}}),
        ("regrouping", "id", {"case_ids": [calm], "staying": [new]}),
        ("blind_sample", "risk", {"cases": [new]}),
        ("sign_off", "other", {"runs": ["risk"]}),
        *((kind, "risk", {}) for kind in ("certificate", "release_note", "rule_change", "model_report")),
    ]
    with write_record(store) as record:
        for kind, subject, body in entries:
            append_raw(record, kind, "Risk", subject, body)
            append_raw(record, kind, "Elsewhere", "other", {})
    with pytest.raises(InputError, match=r"brought: entry 3 \(decision, by Since\), entry 4 .* and 7 more\."):
        workspace.undo_import("risk")
    assert rows(store) == before


def test_paid_results_go_only_with_consent_and_their_cost_stays_counted(store):
    triaged(store)
    triaged(store, **NEXT_WEEK)
    with store.work.write() as cursor:
        live = RunSpec(provider="openai", model="fake-model").model_dump_json()
        cursor.execute("UPDATE runs SET spec = ?", [live])
        cursor.execute("UPDATE results SET cost = 0.5")
    cost = spent(store, "risk").cost
    with pytest.raises(InputError, match=r"2 results of a live agent.* add --yes"):
        undo_import(store, "risk")
    with pytest.raises(InputError, match="changed in the meantime"):
        undo_import(store, "risk", confirm=True, imported_at=1)
    assert undo_import(store, "risk", confirm=True).paid_results == 2
    assert spent(store, "risk").cost == cost == 1.5
