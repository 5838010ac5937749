"""The queue: a run's results beside the decisions on their cases, filtered, ranked and paged in SQL."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from casebench.core.domain.decisions import ACTION_WORDS
from casebench.core.domain.queue import (
    MARK_WORDS,
    MARKS,
    REOPENING_WORDS,
    STATUSES,
    UNASSIGNED,
    Listing,
    Mark,
    QueueFilter,
    QueueRow,
    Status,
)
from casebench.core.store.cache import cached
from casebench.core.store.database import Cursor, named_rows
from casebench.core.store.queue_sql import reading_queue
from casebench.core.store.ranking import SHOWN_FIRST
from casebench.core.store.record_search import spellings
from casebench.core.store.searching import in_words, search_words, searchable
from casebench.core.store.workspace import Store

_MARKED: dict[Mark, str] = {
    "awaiting_second": "awaiting_second",
    "evidence_changed": "evidence_changed",
    "uncertain": "left_open",
    "blind": "blind",
}
_IN_STATUS = "($status IS NULL OR status = $status)"
_ON_RECORD = searchable(
    "'assigned to ' || assignee",
    f"{in_words('action', ACTION_WORDS)} || ' by ' || reviewer",
    in_words("reopened", REOPENING_WORDS),
    *(f"if({_MARKED[mark]}, '{MARK_WORDS[mark]}', NULL)" for mark in MARKS if mark != "blind"),
)
_BY_PEOPLE = f"if(coalesce(action, assignee, reopened) IS NULL, '', {_ON_RECORD})"
"""What the record adds to a row's words. Most rows have none of it."""
_CONDITIONS = {
    "model": "model = $model",
    "severity": "severity = $severity",
    "trigger": "list_contains(triggers, $trigger)",
    "assignee": "list_contains($assignee::VARCHAR[], coalesce(assignee, ''))",
    "since": "as_of >= $since",
    "before": "as_of < $before",
}


def list_queue(store: Store, run: str, wanted: QueueFilter, offset: int = 0, size: int = 25) -> Listing:
    """By severity, then doubt, then age, with groups kept together."""
    matches, parameters = _matching(store, wanted)
    lines = _sparklines(store, run)
    with reading_queue(store, run) as (cursor, queue):
        query = f"""{queue}, matching AS MATERIALIZED (SELECT place, group_key, status FROM queue WHERE {matches}),
            page AS (FROM matching WHERE {_IN_STATUS} ORDER BY place LIMIT {size:d} OFFSET {offset:d})
            SELECT (SELECT histogram(status) FROM matching), list((place, group_size)) FROM page JOIN (
                SELECT group_key, count(*) AS group_size FROM matching WHERE {_IN_STATUS} GROUP BY group_key
            ) USING (group_key)"""
        [(counts, page)] = cursor.execute(query, parameters).fetchall()
        rows = _rows(cursor, queue, lines, dict(page)) if page else []
    statuses = dict.fromkeys(STATUSES, 0) | (counts or {})
    return Listing(rows, statuses[wanted.status] if wanted.status else sum(statuses.values()), statuses)


def neighbours(store: Store, run: str, case_id: str, wanted: QueueFilter) -> tuple[str | None, str | None]:
    """The matching cases that rank just above and below a case, which need not match. After the last is the first."""
    matches, parameters = _matching(store, wanted)
    with reading_queue(store, run) as (cursor, queue):
        query = f"""{queue}, placed AS MATERIALIZED (
                SELECT case_id, place FROM queue WHERE ({matches} AND {_IN_STATUS}) OR case_id = $case
            )
            SELECT arg_max(case_id, place) FILTER (place < here),
                   coalesce(arg_min(case_id, place) FILTER (place > here), arg_min(case_id, place))
            FROM placed, (SELECT max(place) AS here FROM placed WHERE case_id = $case) WHERE case_id <> $case"""
        [(previous, following)] = cursor.execute(query, parameters | {"case": case_id}).fetchall()
    return previous, following


def status_counts(store: Store, run: str) -> dict[Status, int]:
    with reading_queue(store, run) as (cursor, queue):
        counts = cursor.execute(f"{queue} SELECT status, count(*) FROM queue GROUP BY status").fetchall()
    return dict.fromkeys(STATUSES, 0) | dict(counts)


def reopened_cases(store: Store, run: str) -> set[str]:
    """The cases that wait for a person whatever the run made of them: blind samples and reopened dismissals."""
    with reading_queue(store, run) as (cursor, queue):
        query = f"{queue} SELECT case_id FROM queue WHERE blind OR reopened IS NOT NULL"
        return {case_id for (case_id,) in cursor.execute(query).fetchall()}


def undecided_dismissals(store: Store, run: str) -> list[str]:
    """Under its present configuration. By the stored results, so also those that wait for a person all the same."""
    query = """SELECT case_id FROM results WHERE run = $1
                   AND stored_at > (SELECT coalesce(max(until), 0) FROM configurations WHERE run = $1)
               GROUP BY case_id HAVING bool_and(disposition = 'auto_dismissed')
               EXCEPT SELECT subject FROM record.entries WHERE kind = 'decision'"""
    with store.both() as cursor:
        return [case_id for (case_id,) in cursor.execute(query, [run]).fetchall()]


@cached(8)
def queue_models(store: Store, run: str) -> list[str]:
    query = "SELECT DISTINCT model FROM cases WHERE dataset = (SELECT dataset FROM runs WHERE name = ?) ORDER BY model"
    return [model for (model,) in store.work.rows(query, run)]


def shown_trial(store: Store, run: str, case_id: str) -> int:
    """The trial that the queue lists for a case."""
    query = f"SELECT trial FROM results WHERE run = ? AND case_id = ? ORDER BY {SHOWN_FIRST} LIMIT 1"
    return next((trial for (trial,) in store.work.rows(query, run, case_id)), 1)


def _matching(store: Store, wanted: QueueFilter) -> tuple[str, dict[str, object]]:
    """The condition for all but the status. It names only the filters in use, so that no other column is read."""
    given = {name: value for name in _CONDITIONS if (value := getattr(wanted, name)) is not None}
    conditions = [_CONDITIONS[name] for name in given] + ([_MARKED[wanted.mark]] if wanted.mark else [])
    if wanted.assignee:
        given["assignee"] = spellings(store, wanted.assignee)
    elif wanted.assignee == UNASSIGNED:
        given["assignee"] = [UNASSIGNED]
    for place, word in enumerate(search_words(wanted.search or "")):
        given[f"word{place}"] = word
        conditions.append(f"(contains(searched, lower($word{place})) OR contains({_BY_PEOPLE}, lower($word{place})))")
    return f"({' AND '.join(conditions) or 'true'})", {"status": wanted.status, **given}


def _rows(cursor: Cursor, queue: str, sparklines: pa.Table, group_sizes: dict[int, int]) -> list[QueueRow]:
    """The rows at these places."""
    query = f"""{queue} SELECT * EXCLUDE (settlement, held, revised_severity, left_open, searched, stored_at) FROM queue
                WHERE place IN ({_listed(group_sizes)}) ORDER BY place"""
    rows = named_rows(cursor.execute(query))
    wanted = pc.is_in(sparklines["position"], pa.array([row["position"] for row in rows], pa.int32()))
    lines = {each["position"]: each["sparkline"] for each in sparklines.filter(wanted).to_pylist()}
    return [
        QueueRow(sparkline=lines.get(row.pop("position"), []), group_size=group_sizes[row.pop("place")], **row)
        for row in rows
    ]


@cached(2)
def _sparklines(store: Store, run: str) -> pa.Table:
    """They are the bulk of a row, so they are kept apart from what is filtered and ranked."""
    query = "SELECT position, sparkline FROM cases WHERE dataset = (SELECT dataset FROM runs WHERE name = ?)"
    with store.work.read() as cursor:
        return cursor.sql(query, params=[run]).to_arrow_table()


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(f"{number:d}" for number in numbers)
