"""What the record says about cases that a run closed: whether they go to people after all."""

from casebench.core.domain.queue import Reopening
from casebench.core.store.cache import cached
from casebench.core.store.workspace import Store

_FOR_EVER = 2**62
_SPECS = f"""SELECT until, (spec ->> '$.certificate') IS NOT NULL FROM configurations WHERE run = $1
             UNION ALL SELECT {_FOR_EVER}, (spec ->> '$.certificate') IS NOT NULL FROM runs WHERE name = $1"""
_SWITCHED_OFF = """SELECT (arg_max(body, seq) ->> '$.on') = 'false' FROM entries
                   WHERE kind = 'setting' AND subject = 'auto_dismissal'"""
_REVOKED = """
    WITH specs AS (
        SELECT unnest($untils::BIGINT[]) AS until, unnest($certified::BOOLEAN[]) AS certified
    ), used AS (
        -- Of each configuration, the last certificate that it went by.
        SELECT until, arg_max(body, seq) AS body
        FROM (FROM entries WHERE kind = 'certificate_used' AND subject = $run) ASOF JOIN specs
            ON recorded_at <= until
        WHERE certified GROUP BY until
    ), lifted AS (
        SELECT (body ->> '$.revocation')::BIGINT AS seq, recorded_at AS lifted_at
        FROM entries WHERE kind = 'reinstatement'
    ), spells AS (
        SELECT if(lifted_at IS NULL, 0, recorded_at) AS since, least(until, lifted_at) AS until
        FROM (FROM entries WHERE kind = 'revocation') LEFT JOIN lifted USING (seq), used
        WHERE subject = (used.body ->> '$.scope') AND seq > (used.body ->> '$.entry')::BIGINT
    )
    FROM spells"""


def reopening_sql(store: Store, run: str, stored_at: str = "stored_at") -> str:
    """SQL for the `Reopening` of a dismissal.

    A revocation ends with the configuration that used the certificate. One that was lifted still holds for the
    dismissals made in the meantime, since no audit was drawn from them.
    """
    specs = _configurations(store, run)
    given = {"run": run, "untils": list(specs), "certified": list(specs.values())}
    with store.record.read() as cursor:
        [(off,)] = cursor.execute(_SWITCHED_OFF).fetchall()
        spells = cursor.execute(_REVOKED, given).fetchall() if any(specs.values()) else []
    revoked = " OR ".join(f"{stored_at} BETWEEN {since:d} AND {until:d}" for since, until in spells)
    return f"""if({revoked or "false"}, 'revoked', {"'switched_off'" if off else "NULL"})"""


def reopening_of(store: Store, run: str, stored_at: int = _FOR_EVER) -> Reopening | None:
    """Why the run's undecided dismissals of that time go to people, if they do. By default, its next ones."""
    found: Reopening | None = store.record.rows(f"SELECT {reopening_sql(store, run, f'{stored_at:d}')}")[0][0]
    return found


@cached(8)
def _configurations(store: Store, run: str) -> dict[int, bool]:
    """Until when each held, and whether it went by a certificate."""
    return dict(store.work.rows(_SPECS, run))
