import pytest

from casebench import Workspace
from casebench.core.domain.decisions import Ruling
from casebench.core.domain.runs import Spend
from casebench.core.domain.spec import RunSpec
from casebench.core.review.decisions import Conflict, decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.runner import execute_run, run_task
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import write_record
from casebench.core.store.run_totals import record_interruption, remember_cap
from casebench.data.errors import InputError
from support.workspaces import append_raw, case_ids, import_days


def rows(store):
    with store.work.read() as cursor:
        tables = cursor.execute("SHOW TABLES").fetchall()
        return {table: repr(cursor.execute(f"FROM {table}").fetchall()) for (table,) in tables}


def test_deleting_clears_every_table_and_leaves_the_rest(cli, reviewed):
    workspace, before = Workspace(reviewed.folder), rows(reviewed)
    labels = {"labels": "start,end\n2026-02-20,2026-02-28"}
    import_days(reviewed, dataset="other", model="churn", extras=labels)
    workspace.run("other", "second")
    import_days(reviewed, dataset="other", model="churn", changed={28: 0.5})
    execute_run(reviewed, "second", "other", RunSpec(), "update")
    with reviewed.work.write() as cursor:
        # A real change of configuration is on the record, and the run could then not be deleted.
        cursor.execute("INSERT INTO configurations SELECT name, 0, spec, prompts FROM runs WHERE name = 'second'")
        cursor.execute("INSERT INTO cubes BY NAME SELECT max(revision) AS revision, 0 AS place FROM series")
        for table in ("sources", "destinations", "outbox"):
            cursor.execute(f"INSERT INTO {table} BY NAME SELECT 'other' AS dataset")
    record_interruption(reviewed, "second", Spend(1, 1))
    remember_cap(reviewed, "second", 1.0)
    assert {table for table, held in rows(reviewed).items() if held == before[table]} == {"format"}

    assert "has runs: second" in cli("delete", "dataset", "other", "--yes").err
    assert cli("delete", "run", "second", "--yes").code == 0
    assert get_dataset(reviewed, "other").uses == 1
    assert "--yes" in cli("delete", "dataset", "other").err
    workspace.delete_dataset("other", confirm=True)
    assert rows(reviewed) == before


def test_nothing_is_deleted_unasked_under_way_or_decided_on(cli, reviewed):
    before = rows(reviewed)
    assert "--yes" in cli("delete", "run", "first").err
    assert "The runs are: first" in cli("delete", "run", "frist", "--yes").err
    with reviewed.exclusive(run_task("first")):
        assert "under way" in cli("delete", "run", "first", "--yes").err
    Workspace(reviewed.folder).decide("first", case_ids(reviewed)[0], "approve", reviewer="Risk")
    for what in (("run", "first"), ("dataset", "risk")):
        refused = cli("delete", *what, "--yes")
        assert refused.code == 2 and "entry 1 (decision, by Risk)" in refused.err
    assert rows(reviewed) == before


def test_a_case_that_was_open_while_its_run_was_deleted_takes_no_decision(reviewed):
    dossier = open_dossier(reviewed, "first", case_ids(reviewed)[0])
    Workspace(reviewed.folder).delete_run("first", confirm=True)
    with pytest.raises(Conflict, match="was deleted"):
        decide(reviewed, dossier, Ruling("uncertain", "Risk"))
    assert not list_decisions(reviewed)


def test_a_run_that_a_sign_off_or_a_certificate_names_stays(reviewed):
    with write_record(reviewed) as record:
        append_raw(record, "sign_off", "Risk", "another", {"runs": ["another", "first"]})
        append_raw(record, "certificate", "Risk", "another", {})
        for kind in ("certificate", "certificate_used", "blind_sample"):
            append_raw(record, kind, "Risk", "first", {})
    with pytest.raises(InputError, match=r"entry 1 \(sign off, by Risk\), entry 3 .*, entry 4 .* and 1 more"):
        Workspace(reviewed.folder).delete_run("first", confirm=True)
