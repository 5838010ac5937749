"""The append-only record. Each entry's hash covers its content and the hash before it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, replace

from casebench.core.domain.record import GENESIS, StoredEntry
from casebench.core.store.database import Cursor
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.hashing import canonical

_PAGE_ENTRIES = 1000
_LIGHT = "seq, kind, recorded_at, actor, subject, body, '', previous, hash"


class RecordReader:
    """The record, held for several reads."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def entries(self, kind: str, subject: str | None = None) -> list[StoredEntry]:
        return _entries(self._cursor, kind, subject, snapshots=False)

    def latest_with_basis(self, kind: str, basis: Mapping[str, str], but: str, most: int) -> list[StoredEntry]:
        """The last entry on each subject except `but`, where the body's `basis` has these values. Oldest first."""
        matches = " AND ".join("(body ->> ?) = ?" for _ in basis)
        query = f"""SELECT {_LIGHT} FROM entries WHERE kind = ? AND subject <> ? AND {matches}
                    QUALIFY seq = max(seq) OVER (PARTITION BY subject) ORDER BY seq DESC LIMIT {most:d}"""
        pairs = [part for name, value in basis.items() for part in (f"$.basis.{name}", value)]
        return [StoredEntry(*row) for row in reversed(self._cursor.execute(query, [kind, but, *pairs]).fetchall())]


class RecordWriter(RecordReader):
    """The record, held for one transaction, so that what it reads is still true when it appends."""

    def append(self, kind: str, actor: str, subject: str, body: object, snapshot: object = None) -> StoredEntry:
        head = self._cursor.execute("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1").fetchone()
        seq, previous = head or (0, GENESIS)
        entry = StoredEntry(
            seq + 1, kind, clock.now(), actor, subject, canonical(body), canonical(snapshot), previous, ""
        )
        entry = replace(entry, hash=entry.expected_hash())
        self._cursor.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(entry))
        return entry


@contextmanager
def read_record(store: Store) -> Iterator[RecordReader]:
    with store.record.read() as cursor:
        yield RecordReader(cursor)


@contextmanager
def write_record(store: Store) -> Iterator[RecordWriter]:
    with store.record.write() as cursor:
        yield RecordWriter(cursor)


def list_entries(store: Store, kind: str, subject: str | None = None, *, snapshots: bool = False) -> list[StoredEntry]:
    """Oldest first."""
    with store.record.read() as cursor:
        return _entries(cursor, kind, subject, snapshots)


def walk(store: Store) -> Iterator[StoredEntry]:
    """Every row, whole, in order. The record is free between pages."""
    query = f"SELECT * FROM entries ORDER BY seq, rowid LIMIT {_PAGE_ENTRIES} OFFSET ?"
    start = 0
    while rows := store.record.rows(query, start):
        yield from (StoredEntry(*row) for row in rows)
        start += len(rows)


def _entries(cursor: Cursor, kind: str, subject: str | None, snapshots: bool) -> list[StoredEntry]:
    where, parameters = ("kind = ?", [kind]) if subject is None else ("kind = ? AND subject = ?", [kind, subject])
    query = f"SELECT {'*' if snapshots else _LIGHT} FROM entries WHERE {where} ORDER BY seq"
    return [StoredEntry(*row) for row in cursor.execute(query, parameters).fetchall()]
