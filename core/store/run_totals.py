"""How each run is getting on, and what it has spent. Cheap enough to ask for every second."""

from dataclasses import astuple

from casebench.core.domain.runs import Spend, Totals
from casebench.core.store.workspace import Store
from casebench.data import clock


def run_totals(store: Store) -> dict[str, Totals]:
    """A run with no result yet is left out."""
    failed = "NOT has_finding OR (review IS NULL AND list_contains(triggers, 'reviewer_objected'))"
    rows = store.work.rows(f"SELECT run, count(*) FILTER ({failed}), max(stored_at) FROM results GROUP BY run")
    return {run: Totals(*rest) for run, *rest in rows}


def record_interruption(store: Store, run: str, spend: Spend) -> None:
    with store.work.write() as cursor:
        cursor.execute("INSERT INTO interruptions VALUES (?, ?, ?, ?, ?, ?, ?)", [run, clock.now(), *astuple(spend)])


def spent(store: Store, *runs: str) -> Spend:
    """On results, on the attempts that they replaced, and on cases that a stop cut short."""
    columns = "run, input_tokens, output_tokens, cost"
    [row] = store.work.rows(
        f"""SELECT coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0),
                   CASE WHEN count(cost) = count(*) THEN coalesce(sum(cost), 0) END, coalesce(sum(unanswered), 0),
                   CASE WHEN count(unanswered_cost) = count(*) THEN coalesce(sum(unanswered_cost), 0) END
            FROM (SELECT {columns}, unanswered, unanswered_cost FROM interruptions
                  UNION ALL SELECT {columns}, 0, 0 FROM results
                  UNION ALL SELECT {columns}, 0, 0 FROM earlier_results)
            WHERE list_contains(?::VARCHAR[], run)""",
        list(runs),
    )
    return Spend(*row)
