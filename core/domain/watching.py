"""What a watch keeps between its rounds: how each source is doing, and what each destination was told."""

from dataclasses import dataclass, field
from typing import Any, Literal

from casebench.core.domain.incidents import Reason
from casebench.data.mechanisms import Severity
from casebench.data.series import SeriesKey

SourceHealth = Literal["working", "failing", "silent", "not_asked"]
Urgency = Literal["info", "success", "warning", "failure"]
_PATIENCE = 3
"""Failures running, or missed rounds. Fewer may be a restart."""


@dataclass(frozen=True)
class SourceState:
    """Times are the watch's own. A source has news when it gives a value that the dataset lacks."""

    source: str
    label: str
    question: str
    """A hash of what `memory` was gathered for."""
    tried_at: int
    news_at: int
    """Until it has had any, when it was first tried."""
    quiet_for: int
    """How long it may have no news."""
    every: int | None = None
    succeeded_at: int | None = None
    failures: int = 0
    error: str | None = None
    series: tuple[SeriesKey, ...] = ()
    case_ids: tuple[str, ...] = ()
    """Those that its present silence has opened."""
    memory: dict[str, Any] = field(default_factory=dict)

    def health(self, now: int) -> SourceHealth:
        if now - self.tried_at > (_PATIENCE * self.every if self.every else self.quiet_for):
            return "not_asked"
        if self.error:
            return "failing"
        return "silent" if self.tried_at - self.news_at > self.quiet_for else "working"

    def needs_person(self, now: int) -> bool:
        passing = self.failures < _PATIENCE and self.succeeded_at and self.tried_at - self.news_at <= self.quiet_for
        return (health := self.health(now)) != "working" and not (health == "failing" and passing)


@dataclass(frozen=True)
class Told:
    """How an incident or a source stood when a destination last heard of it."""

    over: bool
    severity: Severity = "none"
    size: float = 0.0
    past_limit: bool = False
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class DestinationState:
    """`told` is by incident or source. `gathered_at` is None until it has been told of the dataset's history."""

    destination: str
    label: str
    gathered_at: int | None = None
    told: dict[str, Told] = field(default_factory=dict)


@dataclass(frozen=True)
class Notification:
    title: str
    body: str
    urgency: Urgency


@dataclass(frozen=True)
class Unsent:
    number: int
    destination: str
    created_at: int
    attempts: int
    error: str | None
    notification: Notification
