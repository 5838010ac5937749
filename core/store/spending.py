"""What a run has spent: on its results, on the attempts that they replaced, and on cases that a stop cut short."""

from dataclasses import astuple

from casebench.core.domain.runs import Spend
from casebench.core.store.workspace import Store
from casebench.data import clock


def record_interruption(store: Store, run: str, spend: Spend) -> None:
    with store.work.write() as cursor:
        cursor.execute("INSERT INTO interruptions VALUES (?, ?, ?, ?, ?, ?, ?)", [run, clock.now(), *astuple(spend)])


def spent(store: Store, *runs: str) -> Spend:
    """The total over the named runs."""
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
