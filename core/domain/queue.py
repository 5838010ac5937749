"""A run's cases as work for people: their statuses, rows and counts."""

from dataclasses import dataclass
from typing import Literal, get_args

from casebench.core.checks.escalation import Trigger
from casebench.data.mechanisms import Mechanism, Severity

Reopening = Literal["revoked", "switched_off"]


Status = Literal["escalated", "auto_confirmed", "auto_dismissed", "decided"]
STATUSES: tuple[Status, ...] = get_args(Status)
Mark = Literal["awaiting_second", "evidence_changed", "uncertain", "blind"]
MARKS: tuple[Mark, ...] = get_args(Mark)
UNASSIGNED = ""
MARK_WORDS: dict[Mark, str] = {
    "awaiting_second": "Needs a second person",
    "evidence_changed": "Evidence changed",
    "uncertain": "Left uncertain",
    "blind": "For blind review",
}
REOPENING_WORDS: dict[Reopening, str] = {"revoked": "Certificate revoked", "switched_off": "Auto-dismissal is off"}
TOO_SEVERE = "Too severe to close unseen"


@dataclass(frozen=True)
class QueueFilter:
    """None means any. Each word of `search` must be in the row. `since` and `before` bound the case's time."""

    status: Status | None = "escalated"
    model: str | None = None
    severity: Severity | None = None
    trigger: Trigger | None = None
    search: str | None = None
    assignee: str | None = None
    mark: Mark | None = None
    since: int | None = None
    before: int | None = None


@dataclass(frozen=True)
class QueueRow:
    """A group is one model at one time, or, if `shock`, one shock across models. Its size counts matching cases.

    `current_version` is that of the case's evidence now. A `blind` case waits for a verdict given without the agent's,
    and its row holds nothing of the finding. `reopened` says why a dismissal goes to a person after all.
    """

    case_id: str
    trial: int
    attempt: int
    current_version: str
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
    decision_seq: int | None
    assignee: str | None
    awaiting_second: bool
    evidence_changed: bool
    blind: bool
    reopened: Reopening | None
    group_key: int
    group_size: int
    shock: bool


@dataclass(frozen=True)
class Listing:
    """One page. `total` rows match in all; `statuses` counts those that would match under each status."""

    rows: list[QueueRow]
    total: int
    statuses: dict[Status, int]


StatusCounts = dict[Status, int]
CalendarUnit = Literal["day", "week", "month", "quarter", "year"]


@dataclass(frozen=True)
class Period:
    since: int
    before: int
    statuses: StatusCounts


@dataclass(frozen=True)
class Tally:
    """`severities`, `triggers` and `assignees` (by `person`) count waiting cases. The most come first."""

    statuses: StatusCounts
    severities: dict[Severity, int]
    triggers: dict[Trigger, int]
    assignees: dict[str, int]
    marks: dict[Mark, int]
    models: dict[str, StatusCounts]
    unit: CalendarUnit
    periods: list[Period]
