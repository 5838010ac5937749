"""A workspace as one ZIP file: both databases as of one moment, the list of reviewers, and their checksums.

The sign-in settings hold secrets, so they are neither saved nor replaced.
"""

import hashlib
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp

from pydantic import TypeAdapter

from casebench.core.store import schema
from casebench.core.store.workspace import Store, unopened_store
from casebench.core.support.access import REVIEWERS_FILE
from casebench.core.support.atomic import flush
from casebench.data import clock
from casebench.data.errors import InputError, WorkspaceError
from casebench.data.scratch import clear_abandoned, scratch_folder
from casebench.data.terms import option

_MANIFEST_FILE = "casebench-backup.json"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)
"""What `zipfile` and the manifest's parser raise, depending on which bytes are wrong."""


@dataclass(frozen=True)
class Contents:
    datasets: int
    runs: int
    entries: int


@dataclass(frozen=True)
class Restored:
    """`aside` is the folder that holds the replaced files, if there were any."""

    folder: Path
    made_at: str
    contents: Contents
    aside: Path | None
    kept_reviewers: bool
    """The workspace's own list stayed, and differs from the backup's."""


@dataclass(frozen=True)
class _Manifest:
    format: int
    made_at: str
    sha256: dict[str, str]


_MANIFEST = TypeAdapter(_Manifest)


def back_up(store: Store, file: Path) -> Contents:
    """The file appears whole or not at all. A workspace that cannot be read through is refused."""
    if file.exists() or file.is_symlink():
        raise InputError(f"{file} already exists, and a backup never replaces a file. Choose another name.")
    clear_abandoned(store.folder)
    try:
        with scratch_folder(file.parent, noted_in=store.folder) as scratch:
            copy = Store(scratch)
            _copy(store, copy.folder)
            try:
                contents = _read_through(copy)
            except WorkspaceError as error:
                reason = str(error).replace(str(copy.folder), str(store.folder))
                raise WorkspaceError(f"No backup was made. {reason}") from error
            _pack(copy).replace(file)
        flush(file.parent)
    except OSError as error:
        raise InputError(
            f"Cannot write the backup {file}: {error.strerror}. Choose a folder that exists and has room."
        ) from error
    return contents


def restore(file: Path, folder: str | Path | None = None, *, replace: bool = False) -> Restored:
    """Check the whole backup before touching the workspace, whose files may be damaged. Nothing is ever deleted."""
    store = unopened_store(folder)
    with _open(file) as archive:
        manifest = _manifest(archive, file, store)
        try:
            store.folder.mkdir(parents=True, exist_ok=True)
            with scratch_folder(store.folder) as scratch:
                copy = Store(scratch)
                contents = _unpack(archive, file, manifest, copy)
                with store.arranging():
                    aside = _exchange(store, copy, replace)
                unused = copy.folder / REVIEWERS_FILE
                kept = unused.exists() and _digest(unused) != _digest(store.folder / REVIEWERS_FILE)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot restore into {store.folder}: {error.strerror}. Free some space, or choose another folder "
                f"with {option('folder')}."
            ) from error
    return Restored(store.folder, manifest.made_at, contents, aside, kept)


def _members(store: Store) -> list[Path]:
    return [store.work.path, store.record.path, store.folder / REVIEWERS_FILE]


def _copy(store: Store, folder: Path) -> None:
    def copy(*paths: Path) -> None:
        for path in filter(Path.exists, paths):
            shutil.copyfile(path, folder / path.name)

    # The large file stays held, so the two agree, while decisions wait only for the copy of the small one.
    with store.work.held(shared=True):
        copy(store.work.path, store.work.log)
        with store.record.held(shared=True):
            copy(store.record.path, store.record.log, store.folder / REVIEWERS_FILE)


def _read_through(copy: Store) -> Contents:
    """Fold each log into its file, and read every value, which makes DuckDB check every block's checksum."""
    for database in (copy.work, copy.record):
        if database.log.exists():
            with database.write() as cursor:
                cursor.execute(f"COMMIT; CHECKPOINT {database.alias}; BEGIN")
        with database.read() as cursor:
            for (table,) in cursor.execute("SHOW TABLES").fetchall():
                cursor.execute("SELECT max(hash(COLUMNS(*))) FROM query_table(?)", [table]).fetchall()
        if not schema.stored_version(database):
            raise WorkspaceError(f"{database.path} has been emptied.")
    [(datasets, runs)] = copy.work.rows("SELECT (SELECT count(*) FROM datasets), (SELECT count(*) FROM runs)")
    return Contents(datasets, runs, copy.record.rows("SELECT count(*) FROM entries")[0][0])


def _pack(copy: Store) -> Path:
    members = [path for path in _members(copy) if path.exists()]
    digests = {path.name: _digest(path) for path in members}
    manifest = _Manifest(schema.stored_version(copy.work), clock.to_iso(clock.now()), digests)
    packed = copy.folder / "backup.zip"
    packed.touch(mode=0o600)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_MANIFEST_FILE, _MANIFEST.dump_json(manifest, indent=2))
        for path in members:
            archive.write(path, path.name)
    flush(packed)
    return packed


def _open(file: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except OSError as error:
        raise InputError(f"Cannot read the backup {file}: {error.strerror}.") from error
    except _UNREADABLE as error:
        raise _unsound(file, "it is cut short, or is no ZIP file") from error


def _manifest(archive: zipfile.ZipFile, file: Path, store: Store) -> _Manifest:
    try:
        manifest = _MANIFEST.validate_json(archive.read(_MANIFEST_FILE))
    except (OSError, *_UNREADABLE) as error:
        raise _unsound(file, f"{_MANIFEST_FILE} is missing or unreadable") from error
    if manifest.format > schema.FORMAT_VERSION:
        raise InputError(
            f"{file} has format {manifest.format}, from a newer Casebench; this one reads up to format "
            f"{schema.FORMAT_VERSION}. Upgrade Casebench. The workspace was not changed."
        )
    if manifest.sha256.keys() - {REVIEWERS_FILE} != {store.work.path.name, store.record.path.name}:
        raise _unsound(file, "it does not list the files of a workspace")
    return manifest


def _unpack(archive: zipfile.ZipFile, file: Path, manifest: _Manifest, copy: Store) -> Contents:
    for name, digest in manifest.sha256.items():
        path = copy.folder / name
        try:
            with archive.open(name) as source, path.open("wb") as sink:
                shutil.copyfileobj(source, sink)
        except _UNREADABLE as error:
            raise _unsound(file, f"{name} is missing or unreadable") from error
        if _digest(path) != digest:
            raise _unsound(file, f"{name} does not match its checksum")
        flush(path)
    try:
        return _read_through(copy)
    except WorkspaceError as error:
        raise _unsound(file, "its databases cannot be read") from error


def _exchange(store: Store, copy: Store, replace: bool) -> Path | None:
    # A task that starts from here on waits for the files, and so sees only the restored ones.
    with store.work.held(), store.record.held():
        if not store.is_idle():
            raise InputError(f"A run or an import is under way in {store.folder}. Stop it or let it end, then restore.")
        earlier = [path for each in (store.work, store.record) for path in (each.path, each.log) if path.exists()]
        if earlier and not replace:
            raise InputError(
                f"There is already a workspace in {store.folder}. Choose another folder with {option('folder')}, or "
                f"add {option('replace', True)}, which moves its files aside."
            )
        prefix = f"replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}-"
        aside = Path(mkdtemp(prefix=prefix, dir=store.folder)) if earlier else None
        store.restoring.touch()
        flush(store.folder)
        if aside:
            for path in earlier:
                path.replace(aside / path.name)
            flush(aside)
        # A list of reviewers that is there stays: an older one would let in people who have since been removed.
        for path in _members(copy):
            if path.exists() and not (store.folder / path.name).exists():
                path.replace(store.folder / path.name)
        flush(store.folder)
        store.restoring.unlink()
    return aside


def _digest(path: Path) -> str:
    with path.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()


def _unsound(file: Path, reason: str) -> InputError:
    return InputError(
        f"{file} is damaged, or is not a Casebench backup: {reason}. The workspace was not changed. Use another backup."
    )
