"""The SQL that the queue and the overview share: a run's ranked cases beside what people did with them."""

from collections.abc import Iterator
from contextlib import contextmanager

from casebench.core.store.database import Cursor
from casebench.core.store.ranking import ranking
from casebench.core.store.record import settlement
from casebench.core.store.reopening import reopening_sql
from casebench.core.store.workspace import Store

_QUEUE = f"""
    WITH latest AS (
        SELECT subject AS case_id, max(seq) AS decision_seq, arg_max(actor, seq) AS reviewer, arg_max(body, seq) AS body
        FROM record.entries WHERE kind = 'decision' GROUP BY subject
    ), decided AS (
        SELECT case_id, decision_seq, reviewer, body ->> '$.ruling.action' AS action,
               {settlement()} AS settlement, (body ->> '$.anomaly') = 'true' AS held,
               body ->> '$.ruling.severity' AS revised_severity, body ->> '$.basis.evidence_version' AS decided_on
        FROM latest
    ), assigned AS (
        SELECT subject AS case_id, arg_max(body, seq) ->> '$.assignee' AS assignee
        FROM record.entries WHERE kind = 'assignment' GROUP BY subject
    ), queue AS NOT MATERIALIZED (
        SELECT ranked.*, action, reviewer, decision_seq, assignee, settlement, held, revised_severity,
               settlement = 'uncertain' AS left_open,
               coalesce(settlement = 'awaiting_second', false) AS awaiting_second,
               coalesce(decided_on <> current_version, false) AS evidence_changed,
               if(action IS NULL AND disposition = 'auto_dismissed', {{reopened}}, NULL) AS reopened,
               CASE WHEN reopened IS NOT NULL OR awaiting_second THEN 'escalated' WHEN action IS NULL THEN disposition
                    ELSE 'decided' END AS status
        FROM ranked LEFT JOIN decided USING (case_id) LEFT JOIN assigned USING (case_id)
    )
"""


@contextmanager
def reading_queue(store: Store, run: str, *, with_cases: bool = False) -> Iterator[tuple[Cursor, str]]:
    """A cursor, and a WITH clause that defines `queue`, one row per case.

    The cases file is attached only on request, so that a kept queue does not wait for an import's writes.
    """
    ranked, reopened = ranking(store, run), reopening_sql(store, run)
    with store.both() if with_cases else store.record.read() as cursor:
        cursor.register("ranked", ranked)
        yield cursor, _QUEUE.format(reopened=reopened)
