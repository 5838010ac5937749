"""An incident: one problem as a person sees it, made of cases."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from casebench.core.domain.decisions import IncidentStatus, Settlement
from casebench.core.domain.entries import IncidentDecision, Regrouping
from casebench.core.domain.queue import Status
from casebench.data.detection.trouble import Trouble
from casebench.data.hashing import fingerprint
from casebench.data.mechanisms import SEVERITIES, Severity
from casebench.data.series import ALL, SeriesKey

Course = Literal["worsening", "ongoing", "recovered"]
Reason = Literal[
    "new", "blind", "awaiting_second", "worse", "spread", "past_limit", "disputed", "overdue", "acceptance_ended"
]
"""Why an incident needs attention."""
_CLOSING = ("open", "acknowledged", "accepted", "resolved", "dismissed")


@dataclass(frozen=True)
class IncidentCase:
    """`status` is None for one that the run has not investigated. A `blind` one holds nothing of its finding."""

    case_id: str
    key: SeriesKey
    as_of: int
    origin: str
    owner: str
    placed_in: str
    """The incident that it fell into, before any split or merge."""
    status: Status | None
    trial: int
    verdict: bool | None
    stated_severity: Severity | None
    """A person's, if they revised it."""
    summary: str
    auto_dismissed: bool | None
    reopened: bool
    blind: bool
    settlement: Settlement | None
    held: bool | None
    """Whether its last decision holds it to be an anomaly."""
    decision_seq: int
    attempt: int
    sparkline: list[float]
    size_then: float
    past_limit_then: bool
    trouble: Trouble

    @property
    def flagged(self) -> bool:
        return not self.auto_dismissed or bool(self.held)

    @property
    def waiting(self) -> bool:
        return self.status not in ("decided", "auto_dismissed")

    @property
    def severity(self) -> Severity:
        """One with no verdict could be anything, so it counts as medium. One in doubt counts as low."""
        if not self.flagged:
            return "none"
        stated = self.stated_severity if self.verdict is not None or self.held else None
        return max(stated or "medium", "low", key=SEVERITIES.index)


@dataclass(frozen=True)
class Incident:
    """`cases` and `history` are oldest first. The history follows its cases through splits and merges."""

    incident_id: str
    dataset: str
    cases: tuple[IncidentCase, ...]
    history: tuple[IncidentDecision | Regrouping, ...]
    reasons: tuple[Reason, ...] = ()

    @cached_property
    def last_decisions(self) -> dict[str, IncidentDecision]:
        """By case ID. A dismissal that waited for a second person is void once someone has decided otherwise."""
        otherwise = {case.case_id for case in self.cases if case.held or case.settlement == "uncertain"}
        own = {case.case_id for case in self.cases}
        return {
            case_id: entry
            for entry in self.history
            if isinstance(entry, IncidentDecision) and entry.status
            if not (entry.awaiting_second and otherwise.intersection(entry.decided))
            for case_id in own.intersection(entry.seen)
        }

    @cached_property
    def decision(self) -> IncidentDecision | None:
        """The one that gives it its status. After a merge, that is the one which closes least."""
        return min(
            self.last_decisions.values(), key=lambda each: (_CLOSING.index(each.status), -each.seq), default=None
        )

    @cached_property
    def counted(self) -> tuple[IncidentCase, ...]:
        """The cases that say how it stands. Dismissed ones do so only if there are no others."""
        return tuple(case for case in self.cases if case.flagged) or self.cases

    @cached_property
    def troubles(self) -> dict[SeriesKey, Trouble]:
        """Each series' latest, in the order in which the series moved."""
        ordered = sorted(self.counted, key=lambda case: (case.trouble.since, case.as_of))
        return {case.key: case.trouble for case in ordered}

    @cached_property
    def telling_first(self) -> list[IncidentCase]:
        """The most severe, then one on a whole population, then the latest on the series that moved first."""

        def telling(case: IncidentCase) -> tuple[object, ...]:
            rank, whole = SEVERITIES.index(case.severity), case.key.segment == ALL
            return case.flagged, not case.blind, rank, bool(case.verdict), whole, -case.trouble.since, case.as_of

        return sorted(self.cases, key=telling, reverse=True)

    @property
    def lead(self) -> IncidentCase:
        return self.telling_first[0]

    @property
    def models(self) -> list[str]:
        return sorted({case.key.model for case in self.cases})

    @property
    def opened_at(self) -> int:
        return self.cases[0].as_of

    @property
    def recovered_at(self) -> int | None:
        ends = [trouble.until for trouble in self.troubles.values()]
        return None if None in ends else max(end or 0 for end in ends)

    @property
    def course(self) -> Course:
        if self.recovered_at is not None:
            return "recovered"
        return "worsening" if any(trouble.worsening for trouble in self.troubles.values()) else "ongoing"

    @property
    def severity(self) -> Severity:
        return max((case.severity for case in self.cases), key=SEVERITIES.index)

    @property
    def status(self) -> IncidentStatus:
        """Without a decision of its own, it follows its cases once people have settled them all."""
        if self.decision:
            waits = any(case.settlement == "awaiting_second" for case in self.cases)
            return "open" if self.decision.awaiting_second and waits else self.decision.status or "open"
        if any(case.settlement != "settled" for case in self.counted):
            return "open"
        return "acknowledged" if any(case.held for case in self.counted) else "dismissed"

    @property
    def owner(self) -> str:
        return self.last_named("owner") or self.lead.owner

    def last_named(self, detail: Literal["owner", "ticket"]) -> str | None:
        return next(filter(None, (getattr(entry, detail, None) for entry in reversed(self.history))), None)

    @property
    def needs_attention(self) -> bool:
        return bool(self.reasons)

    @property
    def state(self) -> str:
        """It changes with all that a decision rests on."""
        cases = [[case.case_id, case.attempt, case.decision_seq] for case in self.cases]
        return fingerprint([cases, [entry.seq for entry in self.history]])


def regrouped(cases: Sequence[IncidentCase], moves: Sequence[Regrouping]) -> dict[str, list[IncidentCase]]:
    """A case that came after a move goes where its series went, or else where the rest of its incident is."""
    moved: dict[str, str] = {}
    rest: dict[str, str] = {}
    for move in moves:
        moved |= dict.fromkeys(move.staying, move.out_of) | dict.fromkeys(move.case_ids, move.subject)
        if not move.staying:
            rest = {was: move.subject if now == move.out_of else now for was, now in rest.items()}
            rest[move.out_of] = move.subject
    on_series: dict[tuple[str, SeriesKey], str] = {}
    groups = defaultdict(list)
    for case in cases:
        series, otherwise = (case.placed_in, case.key), rest.get(case.placed_in, case.placed_in)
        on_series[series] = moved.get(case.case_id) or on_series.get(series, otherwise)
        groups[on_series[series]].append(case)
    return groups
