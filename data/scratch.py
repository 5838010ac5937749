"""Temporary folders that are cleared even when their process is killed.

A folder is locked for as long as it is in use, and marked once it is locked. So one that has the mark and no holder
was left by a dead process, and nothing without the mark is ever removed.
"""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from casebench.data.locks import locked

_PREFIX = ".casebench-scratch-"
_FILES, _LOCK, _MARK = "files", "lock", "made-by-casebench"
_POINTER = ".elsewhere"


@contextmanager
def scratch_folder(parent: Path | None = None, *, private: bool = True, noted_in: Path | None = None) -> Iterator[Path]:
    """An empty folder within `parent`, or within the system's temporary folder. Abandoned ones there go first.

    Only its owner can enter a `private` one. Clearing the folder that it is `noted_in` finds it too.
    """
    parent = (parent or Path(gettempdir())).resolve()
    clear_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(6)}"
    folder.mkdir(0o700 if private else 0o777)
    with ExitStack() as held:
        held.callback(_remove, folder)
        # Where there are no locks the folder stays unmarked, since nobody could tell that it is in use.
        with suppress(OSError):
            held.enter_context(locked(folder / _LOCK))
            (folder / _MARK).touch()
            if noted_in:
                pointer = noted_in / f"{folder.name}{_POINTER}"
                held.callback(_forget, pointer)
                pointer.write_bytes(os.fsencode(parent))
        held.callback(shutil.rmtree, folder / _FILES, ignore_errors=True)
        (folder / _FILES).mkdir()
        yield folder / _FILES


def clear_abandoned(parent: Path) -> None:
    """Remove the scratch folders that dead processes left in `parent`, or noted there. It never fails."""
    with suppress(OSError):
        for path in parent.glob(f"{_PREFIX}*"):
            with suppress(OSError, ValueError):
                if path.suffix == _POINTER:
                    _follow(path)
                else:
                    _clear(path)


def _follow(pointer: Path) -> None:
    """An empty pointer is still being written."""
    if parent := os.fsdecode(pointer.read_bytes()):
        folder = Path(parent, pointer.stem)
        if folder.exists():
            _clear(folder)
        if not folder.exists():
            pointer.unlink()


def _forget(pointer: Path) -> None:
    with suppress(OSError):
        pointer.unlink()


def _clear(folder: Path) -> None:
    """Raises BlockingIOError while it is in use."""
    own = sys.platform == "win32" or folder.lstat().st_uid == os.geteuid()
    if own and not folder.is_symlink() and (folder / _MARK).exists():
        with locked(folder / _LOCK, wait=False):
            shutil.rmtree(folder / _FILES, ignore_errors=True)
        _remove(folder)


def _remove(folder: Path) -> None:
    """The mark outlasts the files, so that a removal which is cut short is finished by the next."""
    with suppress(OSError):
        if not (folder / _FILES).exists():
            (folder / _MARK).unlink(missing_ok=True)
            (folder / _LOCK).unlink(missing_ok=True)
            folder.rmdir()
