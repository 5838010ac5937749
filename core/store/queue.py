"""The queue: a run's results beside the decisions on their cases, filtered, ranked and paged in SQL."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from casebench.core.checks.escalation import Trigger
from casebench.core.store.database import named_rows
from casebench.core.store.workspace import Store
from casebench.data.mechanisms import Mechanism, Severity

Status = Literal["escalated", "auto_confirmed", "auto_dismissed", "decided"]
STATUSES: tuple[Status, ...] = get_args(Status)

# With several trials, the one shown is the first that went to a person, else the first that found an anomaly.
_SHOWN_FIRST = "disposition <> 'escalated', verdict DESC, trial"
_QUEUE = f"""
    WITH shown AS (
        SELECT case_id, trial, verdict, abstained, severity, mechanism, confidence, summary, disposition, triggers
        FROM results WHERE run = $run
        QUALIFY row_number() OVER (PARTITION BY case_id ORDER BY {_SHOWN_FIRST}) = 1
    ), decided AS (
        SELECT subject AS case_id, arg_max(body ->> '$.ruling.action', seq) AS action, arg_max(actor, seq) AS reviewer
        FROM record.entries WHERE kind = 'decision' GROUP BY subject
    ), queue AS (
        SELECT shown.*, model, metric, segment, as_of, owner, sparkline, action, reviewer,
               if(action IS NULL, disposition, 'decided') AS status
        FROM shown JOIN cases USING (case_id) LEFT JOIN decided USING (case_id)
    )
"""
# A case with no verdict could be anything, so it ranks with the medium ones.
_RANK = """
    CASE WHEN verdict IS NULL THEN 2 ELSE list_position(['high', 'medium', 'low', 'none'], severity) END,
    if(verdict IS NULL, 0, round(confidence, 1)), as_of, case_id
"""


@dataclass(frozen=True)
class QueueFilter:
    """None means any."""

    status: Status | None = "escalated"
    model: str | None = None
    severity: Severity | None = None
    trigger: Trigger | None = None


@dataclass(frozen=True)
class QueueRow:
    case_id: str
    trial: int
    model: str
    metric: str
    segment: str
    as_of: int
    owner: str
    sparkline: list[float]
    verdict: bool | None
    abstained: bool
    severity: Severity | None
    mechanism: Mechanism | None
    confidence: float | None
    summary: str
    disposition: str
    triggers: list[Trigger]
    status: Status
    action: str | None
    reviewer: str | None


@dataclass(frozen=True)
class Tally:
    """Where a run's cases went. All but `statuses` count the cases that wait for a person, the most first."""

    statuses: dict[Status, int]
    severities: dict[Severity, int]
    triggers: dict[Trigger, int]
    models: dict[str, int]


def queue_page(
    store: Store, run: str, wanted: QueueFilter, offset: int = 0, size: int = 25
) -> tuple[list[QueueRow], int]:
    """One page, by severity, then doubt, then age; and how many rows match in all."""
    matching = """FROM queue WHERE ($status IS NULL OR status = $status) AND ($model IS NULL OR model = $model)
                  AND ($severity IS NULL OR severity = $severity)
                  AND ($trigger IS NULL OR list_contains(triggers, $trigger))"""
    parameters = {"run": run, **vars(wanted)}
    with store.both() as cursor:
        [(total,)] = cursor.execute(f"{_QUEUE} SELECT count(*) {matching}", parameters).fetchall()
        cursor.execute(f"{_QUEUE} SELECT * {matching} ORDER BY {_RANK} LIMIT {size:d} OFFSET {offset:d}", parameters)
        return [QueueRow(**row) for row in named_rows(cursor)], total


def status_counts(store: Store, run: str) -> dict[Status, int]:
    with store.both() as cursor:
        counts = cursor.execute(f"{_QUEUE} SELECT status, count(*) FROM queue GROUP BY status", {"run": run}).fetchall()
    return dict.fromkeys(STATUSES, 0) | dict(counts)


def tally(store: Store, run: str) -> Tally:
    waiting = "FROM queue WHERE status = 'escalated'"
    query = f"""{_QUEUE} SELECT part, name, count(*) AS cases FROM (
            SELECT 'statuses' AS part, status AS name FROM queue
            UNION ALL SELECT 'severities', severity {waiting}
            UNION ALL SELECT 'triggers', unnest(triggers) {waiting}
            UNION ALL SELECT 'models', model {waiting}
        ) WHERE name IS NOT NULL GROUP BY ALL ORDER BY cases DESC, name"""
    with store.both() as cursor:
        rows = cursor.execute(query, {"run": run}).fetchall()

    def counts(wanted: str) -> dict[Any, int]:
        return {name: cases for part, name, cases in rows if part == wanted}

    statuses = dict.fromkeys(STATUSES, 0) | counts("statuses")
    return Tally(statuses, counts("severities"), counts("triggers"), counts("models"))


def queue_models(store: Store, run: str) -> list[str]:
    query = "SELECT DISTINCT model FROM cases SEMI JOIN (FROM results WHERE run = ?) USING (case_id) ORDER BY model"
    return [model for (model,) in store.work.rows(query, run)]


def shown_trial(store: Store, run: str, case_id: str) -> int:
    """The trial that the queue lists for a case."""
    query = f"SELECT trial FROM results WHERE run = ? AND case_id = ? ORDER BY {_SHOWN_FIRST} LIMIT 1"
    return next((trial for (trial,) in store.work.rows(query, run, case_id)), 1)


def next_waiting(store: Store, run: str, after: str) -> str | None:
    """The waiting case that ranks next below the case `after`; at the end of the queue, the first."""
    query = f"""{_QUEUE}, ranked AS (SELECT case_id, status, row_number() OVER (ORDER BY {_RANK}) AS place FROM queue)
        SELECT case_id FROM ranked WHERE status = 'escalated' AND case_id <> $after
        ORDER BY place < (SELECT place FROM ranked WHERE case_id = $after), place LIMIT 1"""
    with store.both() as cursor:
        return next((found for (found,) in cursor.execute(query, {"run": run, "after": after}).fetchall()), None)
