"""Which cases are one incident: those of related series whose trouble overlaps in time.

A case is placed by what was known at its own time, so data that arrives in pieces gives the same incidents.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from casebench.data.cases import Case
from casebench.data.clock import HOUR
from casebench.data.detection.trouble import Trouble, trouble_at
from casebench.data.hashing import fingerprint
from casebench.data.series import SeriesKey, World

_REACH_PERIODS, _LEAST_REACH = 30, 8 * HOUR
"""Another series joins only this soon after an incident's latest case. Else one lasting shift would swallow all."""
_FEWEST_MODELS = 3
"""Two models that move at one moment are often chance."""


@dataclass(frozen=True)
class Placement:
    """A later case on a series that is still away shares the trouble of the first."""

    incident_id: str
    trouble: Trouble


def incident_id_from(*origin: object) -> str:
    return fingerprint(["incident", *origin], 12)


def place_cases(
    world: World, cases: Sequence[Case], known: Mapping[str, Placement], changed: Mapping[SeriesKey, int]
) -> dict[str, Placement]:
    """By case ID. A `known` case keeps its incident, and its trouble too unless its series `changed` within that."""
    placed: dict[str, Placement] = {}
    on_series: dict[SeriesKey, Placement] = {}
    on_model: dict[str, list[tuple[int, Placement]]] = defaultdict(list)

    def trouble_of(case: Case) -> Trouble:
        if (earlier := on_series.get(case.key)) and _lasts(earlier.trouble, case.as_of):
            return earlier.trouble
        stored = known.get(case.case_id)
        if stored and (case.key not in changed or not _lasts(stored.trouble, changed[case.key])):
            return stored.trouble
        return trouble_at(world.by_key[case.key], case.as_of, world.rule_for(case.key), world.timezone)

    def joined(case: Case) -> str | None:
        if case.case_id in known:
            return known[case.case_id].incident_id
        if (earlier := on_series.get(case.key)) and _lasts(earlier.trouble, case.as_of):
            return earlier.incident_id
        near = on_model[case.key.model] = [
            (time, each)
            for time, each in on_model[case.key.model]
            if _lasts(each.trouble, case.as_of)
            and case.as_of - time <= max(_REACH_PERIODS * each.trouble.step, _LEAST_REACH)
        ]
        return near[-1][1].incident_id if near else None

    for as_of, group in groupby(sorted(cases, key=lambda case: (case.as_of, case.key)), lambda case: case.as_of):
        together = [(case, joined(case)) for case in group]
        ids = _opened(together)
        for case, incident_id in together:
            placement = Placement(incident_id or ids[case.key.model], trouble_of(case))
            placed[case.case_id] = on_series[case.key] = placement
            on_model[case.key.model].append((as_of, placement))
    return placed


def _lasts(trouble: Trouble, time: int) -> bool:
    return trouble.closed_at is None or time <= trouble.closed_at


def _opened(together: Sequence[tuple[Case, str | None]]) -> dict[str, str]:
    """By model, the incident of one moment's cases that join no earlier one."""
    ids = {case.key.model: incident_id for case, incident_id in together if incident_id}
    fresh = [case for case, _ in together if case.key.model not in ids]
    by_metric = defaultdict(list)
    for case in fresh:
        by_metric[case.key.metric].append(case)
    for same in by_metric.values():
        if len(models := {case.key.model for case in same}) >= _FEWEST_MODELS:
            shared = next((ids[model] for model in sorted(models) if model in ids), incident_id_from(same[0].case_id))
            ids = dict.fromkeys(models, shared) | ids
    return {case.key.model: incident_id_from(case.case_id) for case in reversed(fresh)} | ids
