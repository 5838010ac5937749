"""Findings in brief: every run's on one case, and the slices that one run's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from casebench.core.store.cache import cached
from casebench.core.store.workspace import Store

_PATIENCE_SECONDS = 2.0
_QUERY = """SELECT run, trial, attempt, coalesce(verdict AND severity = 'high', false), cases.evidence_version
            FROM results, cases WHERE results.case_id = $1 AND cases.case_id = $1 ORDER BY run, trial"""


@dataclass(frozen=True)
class BriefFinding:
    """`current_version` is that of the case's evidence in the dataset now, which the run may not have seen."""

    run: str
    trial: int
    attempt: int
    high_severity: bool
    current_version: str


def findings_on(store: Store, case_id: str) -> list[BriefFinding]:
    return [BriefFinding(*row) for row in store.work.rows(_QUERY, case_id)]


def locations_on(store: Store, run: str, case_ids: Sequence[str]) -> dict[tuple[str, int], str]:
    """By case and trial, as JSON. A finding without a location is left out."""
    query = """SELECT case_id, trial, located FROM results
               WHERE run = ? AND located IS NOT NULL AND case_id IN (SELECT unnest(?::VARCHAR[]))"""
    return {(case_id, trial): located for case_id, trial, located in store.work.rows(query, run, list(case_ids))}


def findings_unless_busy(store: Store, case_id: str) -> list[BriefFinding] | None:
    """None if bulk work holds the file for longer than one of its batches should take."""
    try:
        return [BriefFinding(*row) for row in _rows_in_time(store, case_id)]
    except TimeoutError:
        return None


@cached(8)
def _rows_in_time(store: Store, case_id: str) -> list[tuple[Any, ...]]:
    if (rows := store.work.rows_within(_PATIENCE_SECONDS, _QUERY, case_id)) is None:
        raise TimeoutError
    return rows
