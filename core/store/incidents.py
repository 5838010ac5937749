"""Where each imported case was placed, beside what a run and people made of it."""

from collections.abc import Mapping
from dataclasses import fields

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.incidents import IncidentCase
from casebench.core.store.cases import list_cases
from casebench.core.store.database import Cursor, as_columns, insert
from casebench.core.store.queue_sql import reading_queue
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.data.detection.trouble import Trouble
from casebench.data.incidents import Placement, place_cases
from casebench.data.series import SeriesKey

_OWN = ("incident_id", "size_then", "past_limit_then")
_TROUBLE = ", ".join(each.name for each in fields(Trouble))
_PLACED = "(FROM cases WHERE dataset = $dataset) AS cases JOIN placements USING (revision, case_id)"


def insert_placements(cursor: Cursor, revision: int, placements: Mapping[str, Placement]) -> None:
    rows = [
        {"revision": revision, "case_id": case_id, **{name: getattr(each, name) for name in _OWN}, **vars(each.trouble)}
        for case_id, each in placements.items()
    ]
    insert(cursor, "placements", as_columns(rows))


def load_placements(store: Store, dataset: str) -> dict[str, Placement]:
    with store.work.read() as cursor:
        query = f"SELECT case_id, {', '.join(_OWN)}, {_TROUBLE} FROM {_PLACED}"
        rows = cursor.execute(query, {"dataset": dataset}).fetchall()
    return {case_id: Placement(own, Trouble(*trouble), size, past) for case_id, own, size, past, *trouble in rows}


def incident_cases(store: Store, dataset: Dataset, run: str) -> list[IncidentCase]:
    """In order of time. A case that the run lacks has no status."""
    if (cases := _placed_cases(store, dataset.name, run)) or not dataset.cases:
        return cases
    _fill_in_placements(store, dataset)
    return _placed_cases(store, dataset.name, run)


def _fill_in_placements(store: Store, dataset: Dataset) -> None:
    """For a dataset that was stored without them, unless an import or another reader has been quicker."""
    world, cases = load_world(store, dataset.name, dataset.name), list_cases(store, dataset.name)
    placements = place_cases(world, [each.case for each in cases], {}, {})
    query = """SELECT revision FROM datasets WHERE name = ? AND updated_at = ?
               AND revision NOT IN (SELECT revision FROM placements)"""
    with store.work.write() as cursor:
        for (revision,) in cursor.execute(query, [dataset.name, dataset.updated_at]).fetchall():
            insert_placements(cursor, revision, placements)


def _placed_cases(store: Store, dataset: str, run: str) -> list[IncidentCase]:
    with reading_queue(store, run, with_cases=True) as (cursor, queue):
        query = f"""{queue} SELECT case_id, cases.model, cases.metric, cases.segment, cases.as_of, origin, cases.owner,
                           incident_id, status, trial, verdict, coalesce(revised_severity, severity),
                           coalesce(summary, ''),
                           disposition = 'auto_dismissed' AND reopened IS NULL, reopened IS NOT NULL,
                           coalesce(blind, false), settlement, held,
                           coalesce(decision_seq, 0), coalesce(attempt, 0), sparkline, size_then, past_limit_then,
                           {_TROUBLE}
                    FROM {_PLACED} LEFT JOIN queue USING (case_id) ORDER BY 5, 2, 3, 4"""
        rows = cursor.execute(query, {"dataset": dataset}).fetchall()
    split = -len(fields(Trouble))
    return [IncidentCase(row[0], SeriesKey(*row[1:4]), *row[4:split], Trouble(*row[split:])) for row in rows]  # type: ignore[call-arg]
