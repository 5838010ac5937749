"""How each run is getting on, and what it has spent. Cheap enough to ask for every second."""

from dataclasses import astuple

from casebench.core.domain.runs import Spend, Totals
from casebench.core.store.workspace import Store
from casebench.data import clock

FAILED = "NOT has_finding OR (review IS NULL AND list_contains(triggers, 'reviewer_objected'))"
"""Of a result whose analyst or reviewer gave no answer."""


def run_totals(store: Store) -> dict[str, Totals]:
    """A run with no result yet is left out."""
    rows = store.work.rows(
        f"""SELECT run, count(*) FILTER ({FAILED}), max(stored_at), count(*) FILTER (has_finding)
            FROM results GROUP BY run"""
    )
    return {run: Totals(*rest) for run, *rest in rows}


def commonest_failure(store: Store, run: str) -> str | None:
    query = f"""SELECT coalesce(result ->> 'failure', result ->> 'review_failure') AS why FROM results
                WHERE run = ? AND ({FAILED}) GROUP BY why ORDER BY count(*) DESC, why LIMIT 1"""
    return next((why for (why,) in store.work.rows(query, run)), None)


def remember_cap(store: Store, run: str, max_cost: float) -> None:
    with store.work.write() as cursor:
        cursor.execute("DELETE FROM caps WHERE run = ?", [run])
        cursor.execute("INSERT INTO caps VALUES (?, ?)", [run, max_cost])


def last_cap(store: Store, run: str) -> float | None:
    return next((cap for (cap,) in store.work.rows("SELECT max_cost FROM caps WHERE run = ?", run)), None)


def record_interruption(store: Store, run: str, spend: Spend) -> None:
    with store.work.write() as cursor:
        cursor.execute("INSERT INTO interruptions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [run, clock.now(), *astuple(spend)])


def spent(store: Store, *runs: str) -> Spend:
    """On results, on the attempts that they replaced, and on cases that a stop cut short."""
    columns = "run, input_tokens, output_tokens, cost, estimated"
    [row] = store.work.rows(
        f"""SELECT coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0),
                   CASE WHEN count(cost) = count(*) THEN coalesce(sum(cost), 0) END, coalesce(sum(unanswered), 0),
                   CASE WHEN count(unanswered_cost) = count(*) THEN coalesce(sum(unanswered_cost), 0) END,
                   coalesce(bool_or(estimated), false)
            FROM (SELECT {columns}, unanswered, unanswered_cost FROM interruptions
                  UNION ALL SELECT {columns}, 0, 0 FROM results
                  UNION ALL SELECT {columns}, 0, 0 FROM earlier_results)
            WHERE list_contains(?::VARCHAR[], run)""",
        list(runs),
    )
    return Spend(*row)
