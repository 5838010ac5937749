import numpy as np
import pytest

from casebench.core.domain.decisions import Ruling
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.record import verify_record
from casebench.core.store import schema
from casebench.core.store.datasets import drafting, list_datasets
from casebench.core.store.runs import list_runs
from casebench.core.store.series import load_world
from casebench.core.store.workspace import open_store
from casebench.core.workflows import datasets
from casebench.data.errors import InputError, WorkspaceError
from casebench.data.series import Event, Rule, Scope, Series, SeriesKey, World
from support.workspaces import case_ids, import_days, start_python

WRITER = """
import sys, casebench
folder, name = sys.argv[1:]
print("ready", flush=True)
sys.stdin.readline()
workspace = casebench.Workspace(folder)
workspace.generate(name, cases=4)
workspace.run(name, name)
for case_id in workspace.cases(name).case_id:
    workspace.decide(name, case_id, "uncertain", reviewer=name)
"""
HOLDER = """
import sys
from casebench.core.store.workspace import open_store
with open_store(sys.argv[1]).work.write() as cursor:
    cursor.execute("DELETE FROM datasets")
    print("holding", flush=True)
    sys.stdin.readline()
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("database", ["work", "record"])
def test_a_workspace_from_a_newer_version_is_refused_and_not_touched(reviewed, database):
    with getattr(reviewed, database).write() as cursor:
        cursor.execute("UPDATE format SET version = version + 1")
    before = contents(reviewed.folder)
    with pytest.raises(WorkspaceError, match="newer Casebench"):
        open_store(reviewed.folder)
    assert contents(reviewed.folder) == before


def add_step(monkeypatch, step):
    monkeypatch.setattr(schema, "WORK", (*schema.WORK, step))
    monkeypatch.setattr(schema, "RECORD", (*schema.RECORD, ""))
    monkeypatch.setattr(schema, "FORMAT_VERSION", schema.FORMAT_VERSION + 1)


def test_a_migration_step_is_applied_once_and_keeps_the_data(store, monkeypatch):
    import_days(store)
    add_step(monkeypatch, "ALTER TABLE datasets ADD COLUMN colour VARCHAR DEFAULT 'blue'")
    open_store(store.folder)
    open_store(store.folder)
    assert store.work.rows("SELECT name, colour FROM datasets") == [("risk", "blue")]
    assert schema.stored_version(store.work) == schema.stored_version(store.record) == schema.FORMAT_VERSION


def test_both_files_have_one_format_version():
    assert len(schema.WORK) == len(schema.RECORD)


def test_a_damaged_file_is_reported_and_left_as_it_is(tmp_path):
    (tmp_path / "cases.duckdb").write_bytes(b"something else" * 500)
    with pytest.raises(WorkspaceError, match=r"cases\.duckdb"):
        open_store(tmp_path)
    assert (tmp_path / "cases.duckdb").read_bytes() == b"something else" * 500


def test_a_folder_name_may_hold_quotes(tmp_path):
    assert import_days(open_store(tmp_path / 'the team\'s "best" one')).new_cases == 2


def test_a_long_series_comes_back_as_it_was_stored(store):
    values = np.where(np.arange(1500) % 97, np.linspace(0, 1, 1500), np.nan)
    series = Series(SeriesKey("m", "x"), np.arange(1500), values, sample_sizes=values * 10)
    world = World("w", (series,), (Event(3, "it's out", Scope("m")),), (Rule(Scope(metric="x"), "Risk", 0.1),))
    with drafting(store, "d") as draft:
        draft.add_worlds([world])
        draft.publish("imported", {})
    loaded = load_world(store, "d", "w")
    np.testing.assert_equal(vars(loaded.series[0]), vars(series))
    assert (loaded.events, loaded.rules) == (world.events, world.rules)


def test_an_import_that_fails_halfway_leaves_the_dataset_as_it_was(store, monkeypatch):
    import_days(store)
    tables = ("datasets", "series", "worlds", "case_rows", "evidence")
    before = [store.work.rows(f"FROM {table}") for table in tables]
    monkeypatch.setattr(datasets, "_BATCH_CASES", 1)

    def interrupt(doing, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_days(store, alerts=(65,), days=70, changed={10: 0.5}, progress=interrupt)
    assert [store.work.rows(f"FROM {table}") for table in tables] == before


def test_generating_again_changes_nothing_and_another_seed_is_refused(store):
    first = datasets.generate_dataset(store, "exam", cases=3, seed=1)
    assert datasets.generate_dataset(store, "exam", cases=3, seed=1) == first
    with pytest.raises(InputError, match="already exists"):
        datasets.generate_dataset(store, "exam", cases=3, seed=2)
    with pytest.raises(InputError, match="is synthetic"):
        import_days(store, dataset="exam")
    assert list_datasets(store) == [first]


@pytest.mark.slow
def test_processes_create_and_write_one_workspace_at_the_same_time(tmp_path):
    writers = [start_python(WRITER, tmp_path, name) for name in "abc"]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 3
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(120) for writer in writers] == [0, 0, 0]
    store = open_store(tmp_path)
    assert {run.name: run.done for run in list_runs(store)} == {"a": 4, "b": 4, "c": 4}
    checked = verify_record(store)
    assert (checked.ok, checked.entries) == (True, 12)


def test_a_decision_does_not_wait_for_bulk_work_and_a_killed_writer_leaves_nothing(reviewed):
    dossier = open_dossier(reviewed, "first", case_ids(reviewed)[0])
    with start_python(HOLDER, reviewed.folder) as holder:
        assert holder.stdout.readline() == "holding\n"
        decide(reviewed, dossier, Ruling("approve", "Risk"))
        holder.kill()
    assert len(list_decisions(reviewed)) == len(list_datasets(reviewed)) == 1
