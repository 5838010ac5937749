"""Which cases' findings each person has had on screen, so that a later verdict of theirs is not taken for blind.

A glance is no decision, so it is kept beside the record: one file for each person, with a case on each line.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from casebench.core.store.workspace import Store
from casebench.core.support.names import person
from casebench.data.errors import WorkspaceError
from casebench.data.hashing import fingerprint

_FOLDER = "seen"


def mark_seen(store: Store, reviewer: str, case_ids: Iterable[str]) -> None:
    """`reviewer` is empty for someone who has not yet given a name."""
    with _own_file(store, reviewer) as file:
        known = _read(file)
        _add(file, "".join(f"{case_id}\n" for case_id in case_ids if case_id not in known))


def has_seen(store: Store, reviewer: str, case_id: str | None = None) -> bool:
    """Without a case, whether they have seen any finding."""
    with _own_file(store, reviewer) as file:
        known = _read(file)
    return case_id in known if case_id else bool(known)


@contextmanager
def _own_file(store: Store, reviewer: str) -> Iterator[Path]:
    """Without sign-in only one machine is served, so what was seen without a name goes to whoever gives one next."""
    file, unnamed = (store.folder / _FOLDER / fingerprint(person(name)) for name in (reviewer, ""))
    try:
        if file != unnamed and (earlier := _read(unnamed)):
            _add(file, earlier)
            unnamed.unlink(missing_ok=True)
        yield file
    except OSError as error:
        raise WorkspaceError(f"Cannot note what you have seen in {file.parent}: {error.strerror}.") from error


def _read(file: Path) -> str:
    with suppress(FileNotFoundError):
        return file.read_text(encoding="utf-8", errors="replace")
    return ""


def _add(file: Path, lines: str) -> None:
    if lines:
        file.parent.mkdir(exist_ok=True)
        with file.open("a", encoding="utf-8") as opened:
            opened.write(lines)
