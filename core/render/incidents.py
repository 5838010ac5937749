"""An incident in words, the same in a terminal, an export and a page."""

from collections.abc import Callable, Sequence
from typing import Any

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.decisions import IncidentStatus
from casebench.core.domain.entries import IncidentDecision, Regrouping
from casebench.core.domain.incidents import Incident, Reason
from casebench.core.render import words
from casebench.data.series import SeriesKey, named
from casebench.data.wording import counted

STATUS_VERBS: dict[IncidentStatus, str] = {
    "open": "Reopened",
    "acknowledged": "Acknowledged",
    "resolved": "Resolved",
    "dismissed": "Dismissed",
    "accepted": "Accepted",
}
REASON_WORDS: dict[Reason, str] = {
    "new": "Not yet decided",
    "blind": "A case waits for blind review",
    "awaiting_second": "Needs a second person",
    "worse": "Worse since the decision",
    "spread": "Has spread or come back since the decision",
    "disputed": "A case was decided otherwise",
    "past_limit": "Crossed a limit since the decision",
    "overdue": "Past its due date",
    "acceptance_ended": "Its acceptance has ended",
}


def incident_title(incident: Incident, name: Callable[[SeriesKey], str] = words.series_words) -> str:
    others, models = len(incident.troubles) - 1, len({key.model for key in incident.troubles})
    more = f" and {others:,} more series" + (f" of {models:,} models" if models > 1 else "") if others else ""
    return name(incident.lead.key) + more


def course_sentence(incident: Incident, dataset: Dataset) -> str:
    troubles = incident.troubles.values()
    began = _when(dataset, min(trouble.since for trouble in troubles))
    if incident.recovered_at is not None:
        if any(trouble.stayed for trouble in troubles):
            return f"It began {began}, and its level became the usual one {_when(dataset, incident.recovered_at)}."
        return f"It began {began} and was over {_when(dataset, incident.recovered_at)}."
    limit = ", and has crossed its limit" if any(each.past_limit and each.until is None for each in troubles) else ""
    going = "is getting worse" if incident.course == "worsening" else "is still going on"
    return f"It began {began}{', ' if limit else ' and '}{going}{limit}."


def lead_summary(incident: Incident, dataset: Dataset) -> str:
    """A finding speaks of its own moment, so that is named."""
    lead = incident.lead
    if lead.status is None:
        return "No agent has looked at it yet."
    if lead.blind:
        return "Open its case and give your own verdict first."
    return f"The finding {_when(dataset, lead.as_of)}: {lead.summary or 'none, since the agent failed.'}"


def incident_summary(incident: Incident, dataset: Dataset) -> str:
    parts = [course_sentence(incident, dataset)]
    (first, earliest), *others = incident.troubles.items()
    if others:
        led = f", and {named(first)} moved first" if earliest.since < others[0][1].since else ""
        parts.append(f"It involves {len(others) + 1:,} series{led}.")
    return " ".join([*parts, lead_summary(incident, dataset)])


def decision_words(entry: IncidentDecision) -> str:
    """What was entered, without the incident's name."""
    said = [STATUS_VERBS[entry.status] if entry.status else "A note"]
    if entry.status == "accepted":
        said[0] += f" until {entry.until}" if entry.until else " as the new normal"
    said += [f"{name} {value}" for name, value in (("owner", entry.owner), ("due", entry.due)) if value]
    said += [f"ticket {entry.ticket}"] if entry.ticket else []
    waits = " It waited for a second person." if entry.awaiting_second else ""
    return f"{', '.join(said)}.{waits} {'Cause: ' if entry.status == 'resolved' else ''}{entry.note}".strip()


def regrouping_words(move: Regrouping, *, with_ids: bool = False) -> str:
    """The IDs are of use only where commands are typed."""
    cases = counted(len(move.case_ids), "case")
    if move.staying and with_ids:
        return f"Split {cases} off incident {move.out_of}, as incident {move.subject}."
    if move.staying:
        return f"Split {cases} off as an incident of its own."
    if with_ids:
        return f"Merged incident {move.out_of} into incident {move.subject}."
    return f"Merged {cases} into an earlier incident."


def incident_row(incident: Incident, dataset: Dataset) -> dict[str, Any]:
    """As it is exported."""
    plain_values = ("incident_id", "models", "opened_at", "course", "status", "severity", "needs_attention", "owner")
    decision = incident.decision
    return {
        **{name: getattr(incident, name) for name in plain_values},
        **{name: getattr(decision, name, None) for name in ("due", "until")},
        "ticket": incident.last_named("ticket"),
        "case_ids": [case.case_id for case in incident.cases],
        "summary": incident_summary(incident, dataset),
        "reasons": list(incident.reasons),
        "recovered_at": incident.recovered_at,
    }


def _when(dataset: Dataset, moment: int) -> str:
    return f"{'in' if words.has_numbered_windows(dataset) else 'on'} {words.case_time(dataset, moment)}"


def attention_sentence(incidents: Sequence[Incident]) -> str:
    waiting = [each for each in incidents if each.needs_attention]
    if not waiting:
        return "Nothing needs attention."
    live = sum(each.course != "recovered" for each in waiting)
    needs = f"{counted(len(waiting), 'incident')} {'needs' if len(waiting) == 1 else 'need'} attention"
    if len(waiting) == 1:
        return f"{needs}. It {'is still going on' if live else 'has recovered'}."
    return f"{needs}. {f'{live:,}' if live else 'None'} of them {'are' if live > 1 else 'is'} still going on."
