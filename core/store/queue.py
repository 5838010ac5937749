"""The queue: a run's results beside the decisions on their cases, filtered, ranked and paged in SQL."""

from dataclasses import dataclass
from typing import Literal, get_args

from casebench.core.checks.escalation import Trigger
from casebench.core.store.database import named_rows
from casebench.core.store.workspace import Store
from casebench.data.mechanisms import Mechanism, Severity

Status = Literal["escalated", "auto_confirmed", "auto_dismissed", "decided"]
STATUSES: tuple[Status, ...] = get_args(Status)

# With several trials, the one shown is the first that went to a person, else the first that found an anomaly.
_QUEUE = """
    WITH shown AS (
        SELECT case_id, trial, verdict, abstained, severity, mechanism, confidence, summary, disposition, triggers
        FROM results WHERE run = $run
        QUALIFY row_number() OVER (PARTITION BY case_id ORDER BY disposition <> 'escalated', verdict DESC, trial) = 1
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


def queue_page(
    store: Store, run: str, wanted: QueueFilter, offset: int = 0, size: int = 25
) -> tuple[list[QueueRow], int]:
    """One page, by severity, then doubt, then age; and how many rows match in all."""
    matching = """FROM queue WHERE ($status IS NULL OR status = $status) AND ($model IS NULL OR model = $model)
                  AND ($severity IS NULL OR severity = $severity)"""
    parameters = {"run": run, **vars(wanted)}
    with store.both() as cursor:
        [(total,)] = cursor.execute(f"{_QUEUE} SELECT count(*) {matching}", parameters).fetchall()
        cursor.execute(f"{_QUEUE} SELECT * {matching} ORDER BY {_RANK} LIMIT {size:d} OFFSET {offset:d}", parameters)
        return [QueueRow(**row) for row in named_rows(cursor)], total


def status_counts(store: Store, run: str) -> dict[Status, int]:
    with store.both() as cursor:
        counts = cursor.execute(f"{_QUEUE} SELECT status, count(*) FROM queue GROUP BY status", {"run": run}).fetchall()
    return dict.fromkeys(STATUSES, 0) | dict(counts)
