"""A workspace folder: one file for cases, evidence and runs, and one for the record of what people decided."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import platformdirs

from casebench.core.store import schema
from casebench.core.store.database import Cursor, Database, engine
from casebench.core.store.locks import locked
from casebench.data.errors import InputError, WorkspaceError
from casebench.data.hashing import fingerprint

WORKSPACE_VARIABLE = "CASEBENCH_WORKSPACE"
_PROBING = "probe of a task"


class Store:
    """Get one from `open_store`. It is safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        instance = engine()
        self.work = Database(instance, folder / "cases.duckdb", "work")
        self.record = Database(instance, folder / "decisions.duckdb", "record")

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

    def is_busy(self, task: str) -> bool:
        try:
            with locked(self._task_lock(_PROBING)), locked(self._task_lock(task), shared=True, wait=False):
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


def open_store(folder: str | Path | None = None) -> Store:
    """Open a workspace, creating or migrating it as needed. One from a newer version is refused, untouched."""
    path = workspace_folder(folder)
    with _opening:
        # A process may attach a file only once at a time, so all its users share one Store.
        store = _stores.get(path) or _stores.setdefault(path, Store(path))
    files = ((store.work, schema.WORK), (store.record, schema.RECORD))
    try:
        outdated = [(database, steps) for database, steps in files if schema.stored_version(database) < len(steps)]
        (path / "locks").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(path, error) from error
    for database, steps in outdated:
        schema.migrate(database, steps)
    return store


def _unusable(folder: Path, error: OSError) -> WorkspaceError:
    return WorkspaceError(
        f"Cannot write to the workspace {folder}: {error.strerror}. Choose another folder with --workspace."
    )
