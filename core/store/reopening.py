"""What the record says about cases that a run closed: whether they go to people after all."""

from casebench.core.domain.queue import Reopening
from casebench.core.store.database import Cursor
from casebench.core.store.workspace import Store

_FOR_EVER = 2**62
_STATE = f"""
    WITH specs AS (
        SELECT until, spec FROM configurations WHERE run = $run
        UNION ALL SELECT {_FOR_EVER}, spec FROM runs WHERE name = $run
    ), used AS (
        -- Of each configuration, the last certificate that it went by.
        SELECT until, arg_max(body, seq) AS body
        FROM (FROM record.entries WHERE kind = 'certificate_used' AND subject = $run) ASOF JOIN specs
            ON recorded_at <= until
        WHERE (spec ->> '$.certificate') IS NOT NULL GROUP BY until
    ), lifted AS (
        SELECT (body ->> '$.revocation')::BIGINT AS seq, recorded_at AS lifted_at
        FROM record.entries WHERE kind = 'reinstatement'
    ), spells AS (
        SELECT if(lifted_at IS NULL, 0, recorded_at) AS since, least(until, lifted_at) AS until
        FROM (FROM record.entries WHERE kind = 'revocation') LEFT JOIN lifted USING (seq), used
        WHERE subject = (used.body ->> '$.scope') AND seq > (used.body ->> '$.entry')::BIGINT
    )
    SELECT (SELECT list([since, until]) FROM spells),
           (SELECT arg_max(body, seq) ->> '$.on' FROM record.entries
            WHERE kind = 'setting' AND subject = 'auto_dismissal') = 'false'"""


def reopening_sql(cursor: Cursor, run: str, stored_at: str = "stored_at") -> str:
    """SQL for the `Reopening` of a dismissal.

    A revocation ends with the configuration that used the certificate. One that was lifted still holds for the
    dismissals made in the meantime, since no audit was drawn from them.
    """
    [(spells, off)] = cursor.execute(_STATE, {"run": run}).fetchall()
    revoked = " OR ".join(f"{stored_at} BETWEEN {since:d} AND {until:d}" for since, until in spells or ())
    return f"""if({revoked or "false"}, 'revoked', {"'switched_off'" if off else "NULL"})"""


def reopening_of(store: Store, run: str, stored_at: int = _FOR_EVER) -> Reopening | None:
    """Why the run's undecided dismissals of that time go to people, if they do. By default, its next ones."""
    with store.both() as cursor:
        reopening = reopening_sql(cursor, run, f"{stored_at:d}")
        found: Reopening | None = cursor.execute(f"SELECT {reopening}").fetchall()[0][0]
    return found
