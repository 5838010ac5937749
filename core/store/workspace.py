"""A workspace folder: one file for cases, evidence and runs, and one for the record of what people decided."""

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path

import platformdirs

from casebench.core.store import schema
from casebench.core.store.database import Cursor, Database, damaged, engine
from casebench.data.errors import InputError, WorkspaceError
from casebench.data.hashing import fingerprint
from casebench.data.locks import locked
from casebench.data.scratch import clear_abandoned
from casebench.data.terms import action, option

WORKSPACE_VARIABLE = "CASEBENCH_WORKSPACE"
_PROBING = "probe of a task"
_FILES_LOCK = "files.lock"


class Store:
    """Get one from `open_store`. It is safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        instance = engine()
        self.work = Database(instance, folder / "cases.duckdb", "work")
        self.record = Database(instance, folder / "decisions.duckdb", "record")
        self.restoring = folder / "restore-unfinished"
        """This file exists while a restore exchanges the databases, so that half an exchange is never opened."""

    @contextmanager
    def both(self) -> Iterator[Cursor]:
        """Read `work` with `record` attached too. The lock order means that a decision never waits for bulk work."""
        with self.work.read() as cursor, self.record.read():
            yield cursor

    @contextmanager
    def exclusive(self, task: str, *, wait: bool = True) -> Iterator[None]:
        """Be the only one doing `task`, such as "run demo", across threads and processes."""
        with ExitStack() as held:
            try:
                # `is_busy` holds the lock for an instant, which must not pass for the task being under way.
                with locked(self._task_lock(_PROBING)) if not wait else nullcontext():
                    held.enter_context(locked(self._task_lock(task), wait=wait))
            except BlockingIOError:
                raise InputError(f"The {task} is already under way in another window or process.") from None
            except OSError as error:
                raise _unusable(self.folder, error) from error
            yield

    @contextmanager
    def arranging(self) -> Iterator[None]:
        """Be the only one to create or exchange the workspace's files."""
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        with locked(self.folder / _FILES_LOCK):
            yield

    def is_busy(self, task: str) -> bool:
        return self._is_taken(self._task_lock(task))

    def is_idle(self) -> bool:
        """No task of any kind is under way."""
        tasks = set((self.folder / "locks").iterdir()) - {self._task_lock(_PROBING)}
        return not any(map(self._is_taken, tasks))

    def _is_taken(self, lock: Path) -> bool:
        try:
            with locked(self._task_lock(_PROBING)), locked(lock, shared=True, wait=False):
                return False
        except BlockingIOError:
            return True

    def _task_lock(self, task: str) -> Path:
        return self.folder / "locks" / fingerprint(task)


_stores: dict[Path, Store] = {}
_opening = threading.Lock()


def workspace_folder(folder: str | Path | None = None) -> Path:
    """The given folder, else CASEBENCH_WORKSPACE, else the user's data folder."""
    chosen = folder or os.environ.get(WORKSPACE_VARIABLE) or platformdirs.user_data_path("casebench", appauthor=False)
    return Path(chosen).expanduser().resolve()


def unopened_store(folder: str | Path | None = None) -> Store:
    """Its files may be missing or damaged. Nothing is read or written."""
    path = workspace_folder(folder)
    with _opening:
        # A process may attach a file only once at a time, so all its users share one Store.
        return _stores.get(path) or _stores.setdefault(path, Store(path))


def open_store(folder: str | Path | None = None) -> Store:
    """Open a workspace, creating or migrating it as needed. A newer or a damaged one is refused, untouched."""
    store = unopened_store(folder)
    clear_abandoned(store.folder)
    try:
        if store.restoring.exists() or set(_versions(store)) != {schema.FORMAT_VERSION}:
            with store.arranging():
                _bring_up_to_date(store)
        (store.folder / "locks").mkdir(exist_ok=True)
    except OSError as error:
        raise _unusable(store.folder, error) from error
    return store


def _versions(store: Store) -> list[int]:
    return [
        _version_at(database, stamp) if (stamp := database.stamp()) else schema.stored_version(database)
        for database in (store.work, store.record)
    ]


@lru_cache(8)
def _version_at(database: Database, _stamp: object) -> int:
    """Every page opens the store anew."""
    return schema.stored_version(database)


def _bring_up_to_date(store: Store) -> None:
    if store.restoring.exists():
        raise WorkspaceError(
            f"A restore into {store.folder} was cut short. Repeat {action('restore')} with {option('replace', True)}."
        )
    files = list(zip((store.work, store.record), (schema.WORK, schema.RECORD), _versions(store), strict=True))
    # A first start that was cut short leaves one file too, but with nothing in it.
    used = any(version and _is_used(store, database) for database, _, version in files)
    for database, _, version in files:
        if not version and (used or database.log.exists()):
            state = "has been emptied" if database.path.exists() else "is missing"
            raise damaged(database.path, f"{state}, though the workspace has been used")
    for database, steps, version in files:
        if not database.path.exists():
            database.create(f"{';'.join(steps)}; CREATE TABLE format AS SELECT {len(steps)} AS version")
        elif version < len(steps):
            schema.migrate(database, steps)


def _is_used(store: Store, database: Database) -> bool:
    return bool(database.rows(f"SELECT 1 FROM {'datasets' if database is store.work else 'entries'} LIMIT 1"))


def _unusable(folder: Path, error: OSError) -> WorkspaceError:
    full = error.errno == errno.ENOSPC
    remedy = "Free some space, and try again." if full else f"Choose another folder with {option('folder')}."
    return WorkspaceError(f"Cannot write to the workspace {folder}: {error.strerror}. {remedy}")
