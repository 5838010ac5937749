"""Why an incident needs a person: nobody has decided it, or it is no longer what they decided on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from casebench.core.domain.decisions import Extent
from casebench.core.domain.entries import Regrouping
from casebench.core.domain.incidents import Incident, IncidentCase, Reason
from casebench.data.detection.course import AWAY
from casebench.data.mechanisms import SEVERITIES

_CLEARLY_WORSE = 2.0
"""Times the size that a trouble had when a person last decided on it."""


def reasons_for(incident: Incident, today: str) -> tuple[Reason, ...]:
    found = set(_of_cases(incident))
    if incident.status != "open":
        troubles = defaultdict(list)
        for case in incident.cases:
            troubles[case.key, case.trouble.since].append(case)
        found.update(reason for cases in troubles.values() for reason in _of_trouble(incident, cases))
        for decision in incident.last_decisions.values():
            if decision.due and decision.due < today:
                found.add("overdue")
            if decision.until and decision.until < today and incident.course != "recovered":
                found.add("acceptance_ended")
    return tuple(reason for reason in get_args(Reason) if reason in found)


def _of_cases(incident: Incident) -> Iterator[Reason]:
    decision, unsettled = incident.decision, _unsettled(incident.cases)
    if any(case.blind and case.waiting for case in incident.cases):
        yield "blind"
    if any(case.settlement == "awaiting_second" for case in incident.cases):
        yield "awaiting_second"
    if decision is None or incident.status == "open":
        if unsettled or (decision and decision.status == "open"):
            yield "new"
        return
    # A dismissal that was reopened never came before the person who decided.
    if any(case.reopened for case in unsettled):
        yield "new"
    doubted = any(case.settlement == "uncertain" for case in unsettled)
    if doubted or (decision.status == "dismissed" and any(case.held for case in incident.cases)):
        yield "disputed"
    known = max(SEVERITIES.index(each.severity) for each in incident.last_decisions.values())
    if any(case.verdict and SEVERITIES.index(case.severity) > known for case in unsettled):
        yield "worse"


def _of_trouble(incident: Incident, cases: Sequence[IncidentCase]) -> Iterator[Reason]:
    """`cases` share one trouble, and are oldest first."""
    if not (seen := _seen(incident, cases)):
        if not _unsettled(cases):
            return
        moves = (entry for entry in incident.history if isinstance(entry, Regrouping) and not entry.staying)
        if any(case.case_id in move.case_ids for move in moves for case in cases):
            yield "new"
        elif incident.status != "acknowledged":
            yield "spread"
        # Whoever works on it takes a further series in, as it stood when it joined.
        seen = [Extent(cases[0].size_then, cases[0].size_then, False)]
    now = cases[0].trouble
    if now.until is not None and not incident.decision:
        return
    size, latest = max(AWAY, *(each.size for each in seen)), max(AWAY, *(each.latest for each in seen))
    if now.size > _CLEARLY_WORSE * size or now.latest > _CLEARLY_WORSE * latest:
        yield "worse"
    if now.past_limit and not any(each.past_limit for each in seen):
        yield "past_limit"


def _seen(incident: Incident, cases: Sequence[IncidentCase]) -> list[Extent]:
    """What people knew of a trouble: at the last decision on its incident, and on any case of it since."""
    decided = [(incident.last_decisions[c.case_id], c.case_id) for c in cases if c.case_id in incident.last_decisions]
    entry, case_id = max(decided, key=lambda each: each[0].seq, default=(None, ""))
    alone = (case for case in cases if case.settlement == "settled" and case.decision_seq > (entry.seq if entry else 0))
    extents = [Extent(case.size_then, case.size_then, case.past_limit_then) for case in alone]
    return [entry.seen[case_id], *extents] if entry else extents


def _unsettled(cases: Sequence[IncidentCase]) -> list[IncidentCase]:
    return [case for case in cases if case.flagged and not case.blind and case.settlement in (None, "uncertain")]
