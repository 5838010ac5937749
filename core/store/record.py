"""Reading and appending to the record."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from typing import TypeVar

from casebench.core.domain.decisions import Settlement
from casebench.core.domain.entries import SETTING_DEFAULTS, Decision, Entry, Setting, SettingName
from casebench.core.domain.record import GENESIS, StoredEntry
from casebench.core.store.database import Cursor, foreign_entry
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.hashing import canonical
from casebench.data.series import SeriesKey

_PAGE_ENTRIES = 1000
_LIGHT = "seq, kind, recorded_at, actor, subject, body, '', previous, hash"
_ON_SUBJECT = "AND subject = ? ORDER BY seq"
_LAST = "QUALIFY seq = max(seq) OVER (PARTITION BY subject)"
_Kind = TypeVar("_Kind", bound=Entry)


def settlement(body: str = "body") -> str:
    """SQL for the `Settlement` of a decision with this JSON body. Nothing else decides whether a case is settled."""
    return f"""CASE WHEN ({body} ->> '$.awaiting_second') = 'true' THEN 'awaiting_second'
                    WHEN ({body} ->> '$.anomaly') IS NULL THEN 'uncertain' ELSE 'settled' END"""


class RecordReader:
    """The record, held for several reads. Entries come oldest first."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def entries(self, kind: type[_Kind], subject: str | None = None) -> list[_Kind]:
        return self._select(kind, "ORDER BY seq") if subject is None else self._select(kind, _ON_SUBJECT, subject)

    def last(self, kind: type[_Kind], subject: str) -> _Kind | None:
        return next(iter(self._select(kind, f"{_ON_SUBJECT} DESC LIMIT 1", subject)), None)

    def is_on(self, name: SettingName) -> bool:
        return change.on if (change := self.last(Setting, name)) else SETTING_DEFAULTS[name]

    def settlement_of(self, case_id: str) -> Settlement | None:
        """By the case's last decision, if it has one."""
        query = f"SELECT arg_max({settlement()}, seq) FROM entries WHERE kind = 'decision' AND subject = ?"
        found: Settlement | None = self._cursor.execute(query, [case_id]).fetchall()[0][0]
        return found

    def settled_cases(self) -> list[Decision]:
        """Each case's last decision, where that settles it."""
        return self._select(Decision, f"{_LAST} AND {settlement()} = 'settled' ORDER BY seq")

    def last_decided(self, dataset: str) -> int:
        """The last entry that decides or regroups any of a dataset's cases, or 0."""
        query = """SELECT coalesce(max(seq), 0) FROM entries WHERE kind IN ('decision', 'regrouping')
                   AND coalesce(body ->> '$.basis.dataset', body ->> '$.dataset') = ?"""
        return int(self._cursor.execute(query, [dataset]).fetchall()[0][0])

    def decisions_in(self, dataset: str, until: int) -> list[Decision]:
        return self._select(Decision, "AND seq <= ? AND (body ->> '$.basis.dataset') = ? ORDER BY seq", until, dataset)

    def entries_on(self, kind: type[_Kind], subjects: Collection[str]) -> list[_Kind]:
        rest = "AND subject IN (SELECT unnest(?::VARCHAR[])) ORDER BY seq"
        return self._select(kind, rest, list(subjects)) if subjects else []

    def settlements(self, case_ids: Collection[str]) -> list[Decision]:
        """Every decision that settled one of these cases, whatever came later."""
        rest = f"AND subject IN (SELECT unnest(?::VARCHAR[])) AND {settlement()} = 'settled' ORDER BY seq"
        return self._select(Decision, rest, list(case_ids)) if case_ids else []

    def latest_on_series(self, dataset: str, key: SeriesKey, but: str, most: int) -> list[Decision]:
        """The last decision on each of a series' other cases."""
        basis = " AND ".join(f"(body ->> '$.basis.{name}') = ?" for name in ("dataset", *key._fields))
        rest = f"AND subject <> ? AND {basis} {_LAST} ORDER BY seq DESC LIMIT {most:d}"
        return self._select(Decision, rest, but, dataset, *key)[::-1]

    def latest_on_model(self, dataset: str, model: str, most: int) -> list[Decision]:
        """The last decision on each of its cases, the newest first."""
        basis = "(body ->> '$.basis.dataset') = ? AND (body ->> '$.basis.model') = ?"
        return self._select(Decision, f"AND {basis} {_LAST} ORDER BY seq DESC LIMIT {most:d}", dataset, model)

    def _select(self, kind: type[_Kind], rest: str, *parameters: object) -> list[_Kind]:
        rows = self._cursor.execute(f"SELECT {_LIGHT} FROM entries WHERE kind = ? {rest}", [kind.kind, *parameters])
        try:
            return [kind.read(StoredEntry(*row)) for row in rows.fetchall()]
        except (ValueError, TypeError) as error:
            raise foreign_entry("The workspace") from error


class RecordWriter(RecordReader):
    """The record, held for one transaction, so that what it reads is still true when it appends."""

    def append(self, entry: _Kind, snapshot: object = None) -> _Kind:
        """`snapshot` keeps what the entry was made on."""
        head = self._cursor.execute("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1").fetchone()
        seq, previous = head or (0, GENESIS)
        content = entry.actor, entry.subject, canonical(entry.body), canonical(snapshot)
        stored = StoredEntry(seq + 1, entry.kind, clock.now(), *content, previous, "")
        stored = replace(stored, hash=stored.expected_hash())
        self._cursor.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(stored))
        return replace(entry, seq=stored.seq, recorded_at=stored.recorded_at, hash=stored.hash, stored_body=stored.body)


@contextmanager
def read_record(store: Store) -> Iterator[RecordReader]:
    with store.record.read() as cursor:
        yield RecordReader(cursor)


@contextmanager
def write_record(store: Store) -> Iterator[RecordWriter]:
    with store.record.write() as cursor:
        yield RecordWriter(cursor)


def list_entries(store: Store, kind: type[_Kind], subject: str | None = None) -> list[_Kind]:
    with read_record(store) as record:
        return record.entries(kind, subject)


def walk(store: Store) -> Iterator[StoredEntry]:
    """Every row, whole, in order. The record is free between pages."""
    query = f"SELECT * FROM entries ORDER BY seq, rowid LIMIT {_PAGE_ENTRIES} OFFSET ?"
    start = 0
    while rows := store.record.rows(query, start):
        yield from (StoredEntry(*row) for row in rows)
        start += len(rows)


def whole_entry(store: Store, seq: int) -> StoredEntry | None:
    rows = store.record.rows("SELECT * FROM entries WHERE seq = ?", seq)
    return StoredEntry(*rows[0]) if rows else None
