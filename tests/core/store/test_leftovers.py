"""What a killed process leaves in temporary folders."""

import shutil
import tempfile

from casebench import Workspace
from casebench.core.store.workspace import open_store
from casebench.core.support.atomic import write_whole
from casebench.data import scratch
from casebench.data.scratch import clear_abandoned, scratch_folder
from casebench.data.sources.predictions.files import scratch_database
from support.workspaces import start_python

HALFWAY = """
import sys, tempfile, threading
from pathlib import Path
from casebench.core.store import backup
from casebench.core.store.workspace import open_store
from casebench.core.support.atomic import write_whole
from casebench.data.sources.predictions.files import scratch_database

root = Path(sys.argv[1])
tempfile.tempdir = str(root / "temporary")
all_halfway = threading.Barrier(6)

def hang(*_):
    all_halfway.wait()
    threading.Event().wait()

def aggregate():
    with scratch_database():
        hang()

backup._read_through = hang
for work, *arguments in [
    (backup.back_up, open_store(root / "workspace"), root / "backups/killed.zip"),
    (backup.restore, root / "whole.zip", root / "workspace"),
    (backup.restore, root / "whole.zip", root / "new"),
    (write_whole, root / "exports/killed.csv", hang),
    (aggregate,),
]:
    threading.Thread(target=work, args=arguments, daemon=True).start()
all_halfway.wait()
print("halfway", flush=True)
sys.stdin.read()
"""


def hidden(folder):
    return sorted(folder.rglob(".casebench-*"))


def abandon(parent):
    """Leaves the files of a scratch folder, and no lock."""
    with scratch_folder(parent) as files:
        (files / "cases.duckdb").write_text("large")
        copy = shutil.copytree(files.parent, parent / "copy")
    return copy.rename(files.parent)


def test_the_next_use_clears_what_a_killed_process_left_and_nothing_of_a_live_one(store, tmp_path, monkeypatch):
    for name in ("backups", "exports", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    Workspace(store.folder).backup(tmp_path / "whole.zip")

    def use_each_place(name):
        Workspace(store.folder).backup(tmp_path / f"{name}.zip")
        Workspace.restore(tmp_path / "whole.zip", tmp_path / "new", replace=True)
        write_whole(tmp_path / "exports" / name, lambda sink: sink.write(b"whole"))
        with scratch_database():
            pass

    with start_python(HALFWAY, tmp_path) as child:
        try:
            assert child.stdout.readline() == "halfway\n"
            in_use = hidden(tmp_path)
            assert {path.parent.name for path in in_use} == {"workspace", "backups", "new", "exports", "temporary"}
            use_each_place("beside")
            assert hidden(tmp_path) == in_use
            assert len(list(tmp_path.rglob(".casebench-*/*/cases.duckdb"))) == 3
        finally:
            child.kill()
    open_store(store.folder)
    assert {path.parent.name for path in hidden(tmp_path)} == {"new", "exports", "temporary"}
    use_each_place("after")
    assert hidden(tmp_path) == []


def test_a_backup_clears_its_folder_of_what_another_workspace_left(workspace, tmp_path):
    left = abandon(tmp_path)
    workspace.backup(tmp_path / "b.zip")
    assert not left.exists()


def test_nothing_of_the_users_is_cleared_whatever_its_name(tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "there").mkdir()
    left, linked = abandon(tmp_path / "here"), abandon(tmp_path / "there")
    lookalike = left.with_name(f"{left.name}-mine")
    (lookalike / "files").mkdir(parents=True)
    (lookalike / "files/cases.duckdb").write_text("mine")
    left.with_name(f"{left.name}-file").write_text("mine")
    left.with_name(f"{left.name}-link").symlink_to(linked)
    shutil.copytree(left, tmp_path / "here/rescued")
    others = {path for path in tmp_path.rglob("*") if not path.is_relative_to(left)}
    clear_abandoned(tmp_path / "here")
    assert set(tmp_path.rglob("*")) == others


def test_without_locks_a_folder_still_serves_and_is_not_taken_for_abandoned(tmp_path, monkeypatch):
    def no_locks(*_, **__):
        raise OSError("No locks available")

    with monkeypatch.context() as patch:
        patch.setattr(scratch, "locked", no_locks)
        with scratch_folder(tmp_path) as files:
            patch.undo()
            clear_abandoned(tmp_path)
            assert files.is_dir()
    assert hidden(tmp_path) == []
