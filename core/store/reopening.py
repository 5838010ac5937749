"""What the record says about cases that a run closed: whether they go to people after all."""

from casebench.core.domain.queue import Reopening
from casebench.core.store.database import Cursor
from casebench.core.store.workspace import Store

_STATE = """
    WITH used AS (
        SELECT arg_max(body, seq) AS body FROM record.entries WHERE kind = 'certificate_used' AND subject = $run
    )
    SELECT EXISTS (FROM record.entries, used WHERE kind = 'revocation' AND subject = (used.body ->> '$.scope')
                   AND seq > (used.body ->> '$.entry')::BIGINT)
               AND EXISTS (FROM runs WHERE name = $run AND (spec ->> '$.certificate') IS NOT NULL),
           (SELECT arg_max(body, seq) ->> '$.on' FROM record.entries
            WHERE kind = 'setting' AND subject = 'auto_dismissal') = 'false'"""


def reopening_in(cursor: Cursor, run: str) -> Reopening | None:
    [(revoked, off)] = cursor.execute(_STATE, {"run": run}).fetchall()
    return "revoked" if revoked else "switched_off" if off else None


def reopening_of(store: Store, run: str) -> Reopening | None:
    """Why the run's undecided dismissals go to people, if they do."""
    with store.both() as cursor:
        return reopening_in(cursor, run)
