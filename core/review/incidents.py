"""A dataset's incidents: its cases as they were placed and as people regrouped them, the most urgent first."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from casebench.core.domain.entries import IncidentDecision, Regrouping
from casebench.core.domain.incidents import Incident, IncidentCase, Reason
from casebench.core.store.cases import list_cases
from casebench.core.store.datasets import get_dataset
from casebench.core.store.incidents import fill_in_placements, incident_cases
from casebench.core.store.record import read_record
from casebench.core.store.runs import list_runs
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.incidents import place_cases
from casebench.data.mechanisms import SEVERITIES
from casebench.data.series import SeriesKey, named
from casebench.data.terms import action

_CLEARLY_WORSE = 2.0
"""Times the size that a series' trouble had at the decision."""


def list_incidents(store: Store, dataset: str, run: str | None = None) -> list[Incident]:
    """By the findings of `run`. The default is the standing run, else the dataset's latest over all its cases."""
    stored = get_dataset(store, dataset)
    if stored.source != "imported":
        raise InputError(f'The dataset "{dataset}" is synthetic. Its cases stand alone, and form no incidents.')
    run = run or default_run(store, dataset) or ""
    if not (cases := incident_cases(store, dataset, run)) and stored.cases:
        world, unplaced = load_world(store, dataset, dataset), [each.case for each in list_cases(store, dataset)]
        fill_in_placements(store, stored, place_cases(world, unplaced, {}, {}))
        cases = incident_cases(store, dataset, run)
    with read_record(store) as record:
        moves = [each for each in record.entries(Regrouping) if each.dataset == dataset]
        decisions = [each for each in record.entries(IncidentDecision) if each.dataset == dataset]
    histories: dict[str, list[IncidentDecision | Regrouping]] = defaultdict(list)
    entries: list[IncidentDecision | Regrouping] = [*moves, *decisions]
    for entry in sorted(entries, key=lambda each: each.seq):
        for incident_id in (entry.subject, *([entry.out_of] if isinstance(entry, Regrouping) else [])):
            histories[incident_id].append(entry)
    today, found = clock.to_iso(clock.now())[:10], []
    for incident_id, members in _regrouped(cases, moves).items():
        history = tuple(histories[incident_id])
        last = next((each for each in reversed(history) if isinstance(each, IncidentDecision) and each.status), None)
        incident = Incident(incident_id, dataset, tuple(members), history, last)
        found.append(replace(incident, reasons=_reasons(incident, today)))
    return sorted(found, key=_urgency)


def get_incident(store: Store, dataset: str, incident_id: str, run: str | None = None) -> Incident:
    return incident_among(list_incidents(store, dataset, run), incident_id)


def incident_among(incidents: Sequence[Incident], wanted: str) -> Incident:
    """By its ID, by that of one that was merged into it, or by that of one of its cases."""
    by_id = (each for each in incidents if each.incident_id == wanted)
    merged = (each for each in incidents for entry in each.history if getattr(entry, "out_of", None) == wanted)
    by_case = (each for each in incidents for case in each.cases if wanted in (case.case_id, case.placed_in))
    if found := next(by_id, None) or next(merged, None) or next(by_case, None):
        return found
    raise InputError(f'There is no incident "{wanted}". List them with {action("export incidents")}.')


def default_run(store: Store, dataset: str) -> str | None:
    whole = [run.name for run in list_runs(store) if run.dataset == dataset and run.spec.takes_all_cases]
    return dataset if dataset in whole else next(reversed(whole), None)


def _regrouped(cases: Sequence[IncidentCase], moves: Sequence[Regrouping]) -> dict[str, list[IncidentCase]]:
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


def _reasons(incident: Incident, today: str) -> tuple[Reason, ...]:
    decision, waiting = incident.decision, [case for case in incident.cases if case.waiting]
    fresh = [case for case in waiting if not case.blind and case.settlement is None]
    found: dict[Reason, object] = {
        "blind": any(case.blind for case in waiting),
        "awaiting_second": any(case.settlement == "awaiting_second" for case in waiting),
    }
    if decision is None or incident.status == "open":
        found["new"] = fresh or (decision and decision.status == "open")
    else:
        moves = (each for each in incident.history if isinstance(each, Regrouping) and each.seq > decision.seq)
        moved_in = {case_id for move in moves for case_id in move.case_ids}
        # A dismissal that was reopened never came before the person who decided.
        found["new"] = any(case.case_id in moved_in or case.reopened for case in fresh)
        found["worse"] = _is_worse(incident, decision)
        found["past_limit"] = set(breaches(incident)) - set(decision.breaches)
        found["overdue"] = decision.due and decision.due < today
        found["acceptance_ended"] = decision.until and decision.until < today and incident.course != "recovered"
    return tuple(reason for reason, holds in found.items() if holds)


def _is_worse(incident: Incident, decision: IncidentDecision) -> bool:
    grown = (size > _CLEARLY_WORSE * decision.sizes.get(name, math.inf) for name, size in sizes(incident).items())
    stated = (case.severity for case in incident.cases if case.verdict)
    return any(grown) or any(SEVERITIES.index(each) > SEVERITIES.index(decision.severity) for each in stated)


def sizes(incident: Incident) -> dict[str, float]:
    return {named(key): trouble.size for key, trouble in incident.troubles.items()}


def breaches(incident: Incident) -> list[str]:
    return sorted({named(case.key) for case in incident.cases if case.trouble.past_limit})


def _urgency(incident: Incident) -> tuple[object, ...]:
    """Live ones by severity, the worsening and then the newest first. Recovered ones by how lately they ended."""
    idle = (not incident.needs_attention, incident.severity == "none")
    rank = -SEVERITIES.index(incident.severity)
    if (ended := incident.recovered_at) is not None:
        return *idle, True, -ended, rank, incident.incident_id
    return *idle, False, rank, incident.course != "worsening", -incident.counted[-1].as_of, incident.incident_id
