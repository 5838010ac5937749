import json
import zipfile
from pathlib import Path

import pytest

from casebench import Workspace
from casebench.core.store import schema
from casebench.core.store.workspace import open_store
from casebench.core.support.access import wants_sign_in
from casebench.data.errors import WorkspaceError

FIXTURES = Path(__file__).parents[2] / "fixtures"
BACKUP = FIXTURES / f"workspace-format-{schema.FORMAT_VERSION}.zip"
MANIFEST = "casebench-backup.json"


@pytest.fixture
def used(tmp_path):
    Workspace.restore(BACKUP, tmp_path / "workspace")
    return open_store(tmp_path / "workspace")


def tables(store, query="FROM {}"):
    return {
        table: repr(database.rows(query.format(table)))
        for database in (store.work, store.record)
        for (table,) in database.rows("SHOW TABLES")
    }


def databases(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.duckdb*")}


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION + 1))
def test_a_workspace_of_each_format_opens_whole(tmp_path, store, version):
    workspace = Workspace.restore(FIXTURES / f"workspace-format-{version}.zip", tmp_path / "old")
    assert tables(open_store(tmp_path / "old"), "DESCRIBE {}") == tables(store, "DESCRIBE {}")
    assert len(workspace.cases("exam")) == len(workspace.findings("first")) == len(workspace.findings("second")) == 4
    assert list(workspace.decisions().reviewer) == ["Model Risk", "Validation"]
    assert workspace.score("first")["accuracy"]
    workspace.decide("second", workspace.cases("exam").case_id[2], "uncertain", reviewer="Audit")
    assert (workspace.verify()["ok"], workspace.verify()["entries"]) == (True, 3)


def test_a_restored_workspace_has_every_row_and_no_secret_and_stays_locked(cli, used, tmp_path):
    (used.folder / "reviewers.txt").write_text("risk@example.com\n")
    (used.folder / "sign-in.toml").write_text("secret")
    saved = cli("backup", "b.zip")
    assert saved.out == "Saved 1 dataset, 2 runs and 2 entries of the record to b.zip.\n"
    assert "not in the backup" in saved.err
    with zipfile.ZipFile("b.zip") as archive:
        assert set(archive.namelist()) == {MANIFEST, "cases.duckdb", "decisions.duckdb", "reviewers.txt"}
    assert "stays locked" in cli("restore", "b.zip", "--workspace", "new").err
    assert tables(open_store("new")) == tables(used)
    assert wants_sign_in(tmp_path / "new")

    (used.folder / "reviewers.txt").write_text("audit@example.com\n")
    assert "was kept" in cli("restore", "b.zip", "--replace").err
    assert (used.folder / "reviewers.txt").read_text() == "audit@example.com\n"


def test_a_workspace_is_replaced_only_on_request_and_when_idle_and_is_kept_aside(cli, used):
    used.record.path.write_bytes(b"damaged")
    used.record.log.write_bytes(b"its log")
    before = databases(used.folder)
    assert "--replace" in cli("restore", BACKUP).err
    with used.exclusive("import of more"):
        assert "under way" in cli("restore", BACKUP, "--replace").err
    assert databases(used.folder) == before
    assert cli("restore", BACKUP, "--replace").code == 0
    [aside] = used.folder.glob("replaced-*")
    assert databases(aside) == before
    assert used.record.rows("SELECT count(*) FROM entries") == [(2,)]


def test_a_restore_that_was_cut_short_is_not_taken_for_a_new_workspace(cli, used, monkeypatch):
    move = Path.replace

    def stop_once_the_old_files_are_aside(source, target):
        if target == used.work.path:
            raise KeyboardInterrupt
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stop_once_the_old_files_are_aside)
        assert cli("restore", BACKUP, "--replace").code == 130
    with pytest.raises(WorkspaceError, match="cut short"):
        open_store(used.folder)
    assert cli("restore", BACKUP, "--replace").code == cli("audit", "verify").code == 0


def test_a_damaged_or_newer_backup_is_refused_and_changes_nothing(cli, used):
    whole, before = BACKUP.read_bytes(), databases(used.folder)
    with zipfile.ZipFile(BACKUP) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[MANIFEST])

    def refused(message):
        outcome = cli("restore", "bad.zip", "--replace")
        assert outcome.code == 2 and message in outcome.err, outcome

    refused("Cannot read the backup")
    for content in (b"", whole[:-100], whole[:5000] + bytes(50) + whole[5050:]):
        Path("bad.zip").write_bytes(content)
        refused("is damaged")
    for message, changed in {
        "does not match its checksum": {"decisions.duckdb": b"other"},
        "newer Casebench": {MANIFEST: json.dumps(manifest | {"format": schema.FORMAT_VERSION + 1})},
        "does not list": {MANIFEST: json.dumps(manifest | {"sha256": manifest["sha256"] | {"../other": ""}})},
    }.items():
        with zipfile.ZipFile("bad.zip", "w") as archive:
            for name, content in (members | changed).items():
                archive.writestr(name, content)
        refused(message)
    assert databases(used.folder) == before
    assert not [*used.folder.glob("replaced-*"), *used.folder.glob(".casebench-*")]


def test_no_backup_is_made_over_a_file_of_no_workspace_or_of_a_damaged_one(cli, used):
    assert "already exists" in cli("backup", used.record.path).err
    assert "no workspace" in cli("backup", "b.zip", "--workspace", "mistyped").err
    whole = used.record.path.read_bytes()
    assert b"Validation" in whole
    used.record.path.write_bytes(whole.replace(b"evidence says otherwise", b"evidence says the same!"))
    assert f"No backup was made. {used.record.path} is damaged" in cli("backup", "b.zip").err
    assert not Path("b.zip").exists()
