import shutil
import sys

import pytest

from casebench import Workspace
from casebench.core.review.record import verify_record
from casebench.core.store.datasets import list_datasets
from casebench.core.store.workspace import open_store
from casebench.data.errors import WorkspaceError
from support.faults import crowd, kill_writers, prepare
from support.workspaces import case_ids, start_python
from support.writers import EXAM, JOBS

FULL_DISK = """
import contextlib, io, resource, sys
from casebench.core.cli import main
# Else the limit would cut short the bytecode of a module that is first imported here, and break every later import.
sys.dont_write_bytecode = True
folder, case = sys.argv[1:]
decide = ["decide", "exam", case, "--action", "uncertain", "--reviewer"]
for room, command in [
    (100, [*decide, "Refused"]),
    (100, ["generate", "--dataset", "more", "--cases", "1"]),
    (100, ["run", "--dataset", "exam", "--name", "more"]),
    (100, ["backup", f"{folder}/full.zip"]),
    (100, ["datasets", "--workspace", f"{folder}/new"]),
    (100_000, [*decide, "Kept in the log"]),
]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        code = main(["--workspace", folder, *command])
    print(code, errors.getvalue().strip())
"""
DAMAGE = {
    "missing": lambda whole: None,
    "zero-length": lambda whole: b"",
    "cut to its header": lambda whole: whole[:5000],
    "cut in half": lambda whole: whole[: len(whole) // 2],
    "corrupt": lambda whole: whole[:12288] + whole[:12287:-1],
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store = prepare(tmp_path_factory.mktemp("original"))
    Workspace(store.folder).decide(EXAM, case_ids(store, EXAM)[0], "uncertain", reviewer="Risk")
    return store.folder


@pytest.fixture
def used(original, tmp_path):
    return open_store(shutil.copytree(original, tmp_path / "workspace"))


def databases(store):
    return {path.name: path.read_bytes() for path in store.folder.glob("*.duckdb*")}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("database", ["work", "record"])
def test_a_damaged_database_is_named_with_the_remedy_and_not_overwritten(cli, used, database, damage):
    path, case = getattr(used, database).path, case_ids(used, EXAM)[1]
    left = DAMAGE[damage](path.read_bytes())
    path.unlink() if left is None else path.write_bytes(left)
    before = databases(used)
    refused = cli("decide", EXAM, case, "--action", "uncertain", "--reviewer", "Risk")
    assert (refused.code, refused.err.count("\n")) == (2, 1)
    assert path.name in refused.err and "casebench restore" in refused.err
    # A workbench that was open already does not open the workspace again before it writes.
    with pytest.raises(WorkspaceError, match="casebench restore"), getattr(used, database).write():
        pass
    assert databases(used) == before


def test_a_record_without_its_tables_does_not_become_a_fresh_one(used):
    with used.record.write() as cursor:
        cursor.execute("DROP TABLE entries; DROP TABLE format")
    with pytest.raises(WorkspaceError, match=r"decisions\.duckdb has been emptied"):
        open_store(used.folder)


def test_a_first_start_that_was_cut_short_is_finished(store):
    store.record.path.rename(store.record.path.with_suffix(".partial"))
    assert verify_record(open_store(store.folder)).ok


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size to set")
def test_a_full_disk_refuses_a_write_or_keeps_it_and_says_which(used, tmp_path):
    with start_python(FULL_DISK, used.folder, case_ids(used, EXAM)[1]) as child:
        *refused, kept = child.stdout.read().splitlines()
    assert len(refused) == 5 and kept.strip() == "0"
    for line in refused:
        assert line.startswith("2 Error: Cannot") and ("Free some space" in line or "has room" in line)
    assert not [*used.folder.glob("*.zip"), *used.folder.glob(".casebench-*")]
    assert list_datasets(open_store(used.folder / "new")) == []

    assert used.record.log.exists()
    assert Workspace(used.folder).backup(tmp_path / "b.zip") == {"datasets": 1, "runs": 1, "entries": 2}
    for workspace in (Workspace(used.folder), Workspace.restore(tmp_path / "b.zip", tmp_path / "restored")):
        assert list(workspace.decisions().reviewer) == ["Risk", "Kept in the log"]
        assert workspace.verify()["ok"]


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_a_killed_writer_loses_and_doubles_nothing(used, job):
    assert kill_writers(used, kills=1, seed=5, jobs=[job])["acknowledged writes"] >= 2


@pytest.mark.slow
def test_reviewers_a_run_an_import_and_a_backup_work_at_once(used, tmp_path):
    made = crowd(used, reviewers=3, writes=2, meanwhile=lambda: Workspace(used.folder).backup(tmp_path / "b.zip"))
    restored = Workspace.restore(tmp_path / "b.zip", tmp_path / "restored").verify()
    assert restored["ok"] and 4 <= restored["entries"] <= made["decide"] + 1
    assert verify_record(used, restored["head"]).ok
