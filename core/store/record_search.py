"""Searching and counting the record in SQL. An entry whose body was damaged is still listed."""

from collections.abc import Iterable

from casebench.core.domain.record import (
    ENTRY_MARKS,
    GENESIS,
    EntryFilter,
    ListedEntry,
    Opinion,
    RecordSummary,
    StoredEntry,
)
from casebench.core.store.record import settlement
from casebench.core.store.searching import search_words, searchable, shown_time
from casebench.core.store.workspace import Store
from casebench.core.support.names import person
from casebench.data.series import SeriesKey

_ENTRIES = """
    SELECT * EXCLUDE (snapshot), CASE WHEN json_valid(body) THEN body ELSE '{}' END AS fields,
           kind = 'decision' AND seq < max(seq) OVER (PARTITION BY kind, subject) AS superseded
    FROM record.entries"""
_WORDS = searchable(
    *("actor", "subject", "hash", "kind", "fields ->> '$.ruling.note'", "fields ->> '$.basis.run'"),
    *(f"coalesce(fields ->> '$.basis.{name}', cases.{name})" for name in SeriesKey._fields),
    shown_time("cases.as_of", "cases.dataset"),
    "CASE WHEN kind != 'decision' THEN body END",
)
_NAMED_CASE = "coalesce(fields ->> '$.case_ids[0]', json_keys(fields, '$.seen')[1], subject)"
_SEARCHED = f"""
    WITH searched AS (
        SELECT entry.*, fields ->> '$.ruling.action' AS action, fields ->> '$.basis.run' AS run,
               (fields ->> '$.basis.evidence_version') != cases.evidence_version AS evidence_changed,
               {settlement("fields")} = 'awaiting_second' AND NOT superseded AS awaiting_second,
               (fields ->> '$.truth_revealed') = 'true' AS truth_revealed, (fields ->> '$.blind') = 'true' AS blind,
               (fields ->> '$.anomaly') != (fields ->> '$.basis.agent_verdict') AS overrides,
               {_WORDS} AS words
        FROM ({_ENTRIES}) AS entry LEFT JOIN cases ON cases.case_id = {_NAMED_CASE})"""


def record_summary(store: Store) -> RecordSummary:
    [(entries, head, decisions, cases, kinds, actors)] = store.record.rows(
        """SELECT count(*), arg_max(hash, seq), count(*) FILTER (kind = 'decision'),
                  count(DISTINCT subject) FILTER (kind = 'decision'), list(DISTINCT kind), list(DISTINCT actor)
           FROM entries"""
    )
    kinds = sorted(filter(None, kinds or ()))
    return RecordSummary(entries, head or GENESIS, decisions, cases, kinds, _once_each(actors or ()))


def entries_page(store: Store, wanted: EntryFilter, page: int = 1, size: int = 20) -> tuple[list[ListedEntry], int]:
    """A page of entries, newest first, and how many match. A page beyond the end is the last."""
    among = {name: [value] for name in ("kind", "action") if (value := getattr(wanted, name)) is not None}
    if wanted.actor is not None:
        among["actor"] = spellings(store, wanted.actor)
    words = search_words(wanted.search)
    conditions = [f"list_contains(?::VARCHAR[], {name})" for name in among] + ["contains(words, lower(?))"] * len(words)
    matching = (
        f"FROM searched WHERE {' AND '.join([*conditions, *(m for m in ENTRY_MARKS if m == wanted.mark), 'true'])}"
    )
    parameters = [*among.values(), *words]
    with store.both() as cursor:
        [(total,)] = cursor.execute(f"{_SEARCHED} SELECT count(*) {matching}", parameters).fetchall()
        skipped = max(0, min(page - 1, (total - 1) // size)) * size
        rows = cursor.execute(
            f"""{_SEARCHED} SELECT [{", ".join(ENTRY_MARKS)}],
                seq, kind, recorded_at, actor, subject, body, '', previous, hash
                {matching} ORDER BY seq DESC LIMIT ? OFFSET ?""",
            [*parameters, size, skipped],
        ).fetchall()
    return [
        ListedEntry(StoredEntry(*entry), tuple(mark for mark, holds in zip(ENTRY_MARKS, flags, strict=True) if holds))
        for flags, *entry in rows
    ], total


def known_reviewers(store: Store) -> list[str]:
    """Everyone who has decided a case, or been assigned one."""
    query = """SELECT actor FROM entries WHERE kind = 'decision'
               UNION SELECT body ->> '$.assignee' FROM entries WHERE kind = 'assignment'"""
    return _once_each(name for (name,) in store.record.rows(query))


def spellings(store: Store, name: str) -> list[str]:
    """Each way in which the record has this person's name."""
    query = "SELECT actor FROM entries UNION SELECT body ->> '$.assignee' FROM entries WHERE kind = 'assignment'"
    return [each for (each,) in store.record.rows(query) if each and person(each) == person(name)]


def _once_each(names: Iterable[str | None]) -> list[str]:
    by_person = {
        person(name): name for name in sorted(filter(None, names), key=lambda name: (-len(name), name.swapcase()))
    }
    return [by_person[key] for key in sorted(by_person)]


def opinions(store: Store) -> list[Opinion]:
    """One for each reviewer and case, oldest first."""
    rows = store.record.rows(
        f"""SELECT seq, subject, actor, fields ->> '$.ruling.action', fields ->> '$.basis.disposition',
                   (fields ->> '$.anomaly') = 'true', (fields ->> '$.basis.agent_verdict') = 'true',
                   CASE WHEN (fields ->> '$.blind') = 'true' THEN (fields ->> '$.blind_verdict') = 'true' END,
                   coalesce((fields ->> '$.truth_revealed') = 'true', false)
            FROM ({_ENTRIES}) WHERE kind = 'decision'
            QUALIFY seq = max(seq) OVER (PARTITION BY subject, actor) ORDER BY seq"""
    )
    return [Opinion(*row) for row in rows]
