"""A dataset's incidents: its cases as they were placed and as people regrouped them, the most urgent first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from casebench.core.domain.entries import IncidentDecision, Regrouping
from casebench.core.domain.incidents import Incident, regrouped
from casebench.core.review.attention import reasons_for
from casebench.core.store.datasets import get_dataset
from casebench.core.store.incidents import incident_cases
from casebench.core.store.record import read_record
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.mechanisms import SEVERITIES
from casebench.data.terms import action


def list_incidents(store: Store, dataset: str, run: str | None = None) -> list[Incident]:
    """By the findings of `run`. The default is the standing run, else the dataset's latest over all its cases."""
    stored = get_dataset(store, dataset)
    if stored.source != "imported":
        raise InputError(f'The dataset "{dataset}" is synthetic. Its cases stand alone, and form no incidents.')
    cases = incident_cases(store, stored, run or default_run(store, dataset) or "")
    with read_record(store) as record:
        moves = [each for each in record.entries(Regrouping) if each.dataset == dataset]
        decisions = [each for each in record.entries(IncidentDecision) if each.dataset == dataset]
    groups = regrouped(cases, moves)
    incident_of = {case.case_id: incident_id for incident_id, members in groups.items() for case in members}
    histories: dict[str | None, list[IncidentDecision | Regrouping]] = defaultdict(list)
    entries: list[IncidentDecision | Regrouping] = [*moves, *decisions]
    for entry in sorted(entries, key=lambda each: each.seq):
        about = [*entry.case_ids, *entry.staying] if isinstance(entry, Regrouping) else entry.seen
        for incident_id in {entry.subject, *map(incident_of.get, about)}:
            histories[incident_id].append(entry)
    today = clock.to_iso(clock.now())[:10]
    found = (Incident(own, dataset, tuple(members), tuple(histories[own])) for own, members in groups.items())
    return sorted((replace(each, reasons=reasons_for(each, today)) for each in found), key=_urgency)


def get_incident(store: Store, dataset: str, incident_id: str, run: str | None = None) -> Incident:
    return incident_among(list_incidents(store, dataset, run), incident_id)


def incident_among(incidents: Sequence[Incident], wanted: str) -> Incident:
    """By its ID, by that of one that was merged into it, or by that of one of its cases."""
    by_id = (each for each in incidents if each.incident_id == wanted)
    merged = (each for each in incidents for entry in each.history if _merges(entry, wanted))
    by_case = (each for each in incidents for case in each.cases if wanted in (case.case_id, case.placed_in))
    if found := next(by_id, None) or next(merged, None) or next(by_case, None):
        return found
    raise InputError(f'There is no incident "{wanted}". List them with {action("export incidents")}.')


def default_run(store: Store, dataset: str) -> str | None:
    own = {run.name: run.spec for run in reversed(list_runs(store)) if run.dataset == dataset}
    return dataset if dataset in own else next((name for name, spec in own.items() if spec.takes_all_cases), None)


def _merges(entry: IncidentDecision | Regrouping, incident_id: str) -> bool:
    return isinstance(entry, Regrouping) and entry.out_of == incident_id and not entry.staying


def _urgency(incident: Incident) -> tuple[object, ...]:
    """Live ones by severity, the worsening and then the newest first. Recovered ones by how lately they ended."""
    idle = (not incident.needs_attention, incident.severity == "none")
    rank = -SEVERITIES.index(incident.severity)
    if (ended := incident.recovered_at) is not None:
        return *idle, True, -ended, rank, incident.incident_id
    return *idle, False, rank, incident.course != "worsening", -incident.counted[-1].as_of, incident.incident_id
