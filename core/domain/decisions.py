"""What a reviewer enters, what it rests on, and where that leaves the case."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from casebench.data.mechanisms import Mechanism, Severity
from casebench.data.series import SeriesKey

Action = Literal["approve", "reject", "revise", "uncertain"]
ACTIONS: tuple[Action, ...] = get_args(Action)
ACTION_WORDS: dict[Action, str] = {
    "approve": "Approved",
    "reject": "Rejected",
    "revise": "Revised",
    "uncertain": "Marked uncertain",
}
IncidentStatus = Literal["open", "acknowledged", "resolved", "dismissed", "accepted"]
INCIDENT_STATUSES: tuple[IncidentStatus, ...] = get_args(IncidentStatus)
Settlement = Literal["settled", "uncertain", "awaiting_second"]


@dataclass(frozen=True)
class Ruling:
    """What a reviewer enters. `verdict`, `severity` and `mechanism` are the corrections of a `revise`."""

    action: Action
    reviewer: str
    note: str = ""
    verdict: bool | None = None
    severity: Severity | None = None
    mechanism: Mechanism | None = None


@dataclass(frozen=True)
class Basis:
    """What a decision was made on. Stored as JSON, so a new field needs a default."""

    dataset: str
    model: str
    metric: str
    segment: str
    as_of: int
    run: str
    trial: int
    attempt: int
    evidence_version: str
    disposition: str
    agent_verdict: bool | None
    agent_severity: Severity | None
    agent_mechanism: Mechanism | None = field(default=None, compare=False)

    @property
    def key(self) -> SeriesKey:
        return SeriesKey(self.model, self.metric, self.segment)


@dataclass(frozen=True)
class Extent:
    """How far a trouble has gone, in the terms of `Trouble`."""

    size: float
    latest: float
    past_limit: bool
