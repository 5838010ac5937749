"""What people do with an incident: decide it, which decides its cases, write a note, split it or merge it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from casebench.core.domain.decisions import INCIDENT_STATUSES, Extent, IncidentStatus, Ruling
from casebench.core.domain.entries import IncidentDecision, Regrouping
from casebench.core.domain.incidents import Incident, IncidentCase
from casebench.core.review.decisions import Conflict, holding, prepare_decision
from casebench.core.review.dossier import open_dossier
from casebench.core.review.incidents import default_run, get_incident, incident_among, list_incidents
from casebench.core.store.record import RecordReader, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.data.errors import InputError
from casebench.data.incidents import incident_id_from
from casebench.data.terms import option

_GOES_WITH: dict[str, IncidentStatus] = {"due": "acknowledged", "until": "accepted"}
_NEEDS_A_NOTE = {"resolved": "the cause", "dismissed": "why it is noise", "accepted": "why it is tolerated", None: "it"}


@dataclass(frozen=True)
class IncidentRuling:
    """What a reviewer enters. Without a `status` it is a note. A resolution's note is the cause."""

    status: IncidentStatus | None
    reviewer: str
    note: str = ""
    owner: str | None = None
    due: date | str | None = None
    ticket: str | None = None
    until: date | str | None = None


def decide_incident(store: Store, shown: Incident, ruling: IncidentRuling, run: str | None = None) -> IncidentDecision:
    """One transaction holds the entry and a decision on each case that it covers, under the rules of any decision.

    Raises `Conflict` if the incident is no longer as it was `shown`. Saving the same one twice stores it once.
    """
    run = run or default_run(store, shown.dataset)
    return _decide(store, shown, get_incident(store, shown.dataset, shown.incident_id, run), ruling, run)


def decide_incidents(
    store: Store, shown: Sequence[Incident], ruling: IncidentRuling, run: str | None = None
) -> Iterator[IncidentDecision]:
    """One ruling on several of a dataset's, each stored by itself. If one has changed already, none is."""
    dataset = shown[0].dataset
    run = run or default_run(store, dataset)
    listed = list_incidents(store, dataset, run)
    if changed := [each for each in shown if incident_among(listed, each.incident_id).state != each.state]:
        raise Conflict(f"The incident {changed[0].incident_id} changed after it was listed.")
    for incident in {each.incident_id: each for each in shown}.values():
        yield _decide(store, incident, incident, ruling, run)


def _decide(
    store: Store, shown: Incident, incident: Incident, ruling: IncidentRuling, run: str | None
) -> IncidentDecision:
    entry = _entry(shown, ruling)
    last = incident.history[-1] if incident.history else None
    if isinstance(last, IncidentDecision) and _repeats(last, entry) and not set(incident.reasons) - {"awaiting_second"}:
        return last
    if incident.state != shown.state:
        raise Conflict("This incident or its cases changed while you had it open.")
    real, appends = ruling.status != "dismissed", []
    for case in _covered(incident, real) if run and ruling.status not in (None, "open") else ():
        dossier = open_dossier(store, str(run), case.case_id, case.trial)
        appends.append(prepare_decision(store, dossier, _case_ruling(case, entry, real), case.decision_seq))
    with write_record(store) as record:
        _refuse_if_overtaken(record, incident)
        decisions = [append(record) for append in appends]
        waits = any(decision.awaiting_second for decision in decisions)
        return record.append(replace(entry, awaiting_second=waits, decided=[each.case_id for each in decisions]))


def split_incident(store: Store, incident: Incident, case_ids: Collection[str], reviewer: str) -> str:
    """These cases, with the later ones of their series, become an incident of their own. Returns its ID."""
    own = [case.case_id for case in incident.cases]
    if foreign := [case_id for case_id in case_ids if case_id not in own]:
        raise InputError(f'The incident "{incident.incident_id}" has no case "{foreign[0]}".')
    if not 0 < len(set(case_ids)) < len(own):
        raise InputError("To split an incident, name some of its cases, but not all.")
    new_id = incident_id_from(incident.state, sorted(set(case_ids)))
    staying = [case_id for case_id in own if case_id not in case_ids]
    move = Regrouping(
        checked_name("reviewer", reviewer),
        new_id,
        incident.dataset,
        incident.incident_id,
        sorted(set(case_ids)),
        staying,
    )
    with write_record(store) as record:
        _refuse_if_overtaken(record, incident)
        return record.append(move).subject


def merge_incidents(store: Store, incidents: Sequence[Incident], reviewer: str) -> str:
    """Into the one that opened first, and returns its ID."""
    distinct = sorted({each.incident_id: each for each in incidents}.values(), key=lambda each: each.opened_at)
    if len(distinct) < 2:
        raise InputError("To merge, name at least two different incidents.")
    (first, *others), reviewer = distinct, checked_name("reviewer", reviewer)
    with write_record(store) as record:
        for incident in distinct:
            _refuse_if_overtaken(record, incident)
        for other in others:
            cases = [case.case_id for case in other.cases]
            record.append(Regrouping(reviewer, first.incident_id, first.dataset, other.incident_id, cases))
    return first.incident_id


def _entry(incident: Incident, ruling: IncidentRuling) -> IncidentDecision:
    status, note, reviewer = ruling.status, ruling.note.strip(), checked_name("reviewer", ruling.reviewer)
    if status not in (*INCIDENT_STATUSES, None):
        raise InputError(f"The status cannot be {status!r}. Choose from: {', '.join(INCIDENT_STATUSES)}.")
    if status in _NEEDS_A_NOTE and not note:
        raise InputError(f"This needs a note{f' that says {_NEEDS_A_NOTE[status]}' if status else ''}.")
    ticket = (ruling.ticket or "").strip() or None
    if ticket and not (ticket.isprintable() and re.fullmatch(r"https?://\S{1,2000}", ticket)):
        raise InputError(f"{option('ticket')} is a link, and begins with https:// or http://.")
    owner, last = (ruling.owner or "").strip() or None, incident.decision
    due, until = (_day(name, getattr(ruling, name), status) for name in _GOES_WITH)
    if status == "acknowledged":
        # Acknowledging again changes only what is given, and ends a due date that has passed.
        owner = owner or incident.last_named("owner") or reviewer
        due = due or (last.due if last and "overdue" not in incident.reasons else None)
    said = status, note, owner and checked_name("owner", owner), due, ticket, until
    seen = {c.case_id: Extent(c.trouble.size, c.trouble.latest, c.trouble.past_limit) for c in incident.cases}
    return IncidentDecision(reviewer, incident.incident_id, incident.dataset, *said, False, [], incident.severity, seen)


def _day(name: str, given: date | str | None, status: IncidentStatus | None) -> str | None:
    if given is None:
        return None
    if status != _GOES_WITH[name]:
        raise InputError(f"{option(name)} is for an incident that is {_GOES_WITH[name]}.")
    try:
        day = date.fromisoformat(given if isinstance(given, str) else given.isoformat()[:10])
    except ValueError:
        raise InputError(f'{option(name)} cannot be "{given}". Write a date such as 2027-03-31.') from None
    return day.isoformat()


def _repeats(last: IncidentDecision, entry: IncidentDecision) -> bool:
    said = ("actor", "subject", "status", "note", "owner", "due", "ticket", "until", "seen")
    return all(getattr(last, name) == getattr(entry, name) for name in said)


def _covered(incident: Incident, real: bool) -> list[IncidentCase]:
    """The flagged cases that are not settled, and those that are settled the other way.

    A blind case needs a verdict of its own. A real incident can hold a case that a person dismissed by itself.
    """
    entries = [each for each in incident.history if isinstance(each, IncidentDecision)]
    last_with = {case_id: entry.seq for entry in entries for case_id in entry.decided}
    return [
        case
        for case in incident.cases
        if case.flagged and case.status and not case.blind
        if case.settlement != "settled"
        or (case.held != real and (case.held or case.decision_seq < last_with.get(case.case_id, 0)))
    ]


def _case_ruling(case: IncidentCase, entry: IncidentDecision, real: bool) -> Ruling:
    return holding(real, case.verdict, entry.actor, f"With its incident, {entry.status}. {entry.note}")


def _refuse_if_overtaken(record: RecordReader, incident: Incident) -> None:
    seen = max((entry.seq for entry in incident.history), default=0)
    moves = (each for each in record.entries(Regrouping) if incident.incident_id in (each.subject, each.out_of))
    for entry in (*moves, *record.entries(IncidentDecision, incident.incident_id)):
        if entry.seq > seen:
            raise Conflict(f"{entry.actor} changed this incident while you had it open.")
