"""How each run is getting on. Cheap enough to ask for every second."""

from casebench.core.domain.runs import Totals
from casebench.core.store.workspace import Store


def run_totals(store: Store) -> dict[str, Totals]:
    """A run with no result yet is left out."""
    failed = "NOT has_finding OR (review IS NULL AND list_contains(triggers, 'reviewer_objected'))"
    rows = store.work.rows(f"SELECT run, count(*) FILTER ({failed}), max(stored_at) FROM results GROUP BY run")
    return {run: Totals(*rest) for run, *rest in rows}


def case_at(store: Store, run: str, place: int) -> tuple[str, int] | None:
    """The case and trial of a run's stored result, counting from 0."""
    query = "SELECT case_id, trial FROM results WHERE run = ? ORDER BY position, trial LIMIT 1 OFFSET ?"
    return next(((case_id, trial) for case_id, trial in store.work.rows(query, run, place)), None)
