"""Which cases are one incident: those of related series whose trouble overlaps in time.

A case is placed by what was known at its own time, so data that arrives in pieces gives the same incidents.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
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
    size_then: float
    """With `past_limit_then`, how that trouble stood at the case's own time."""
    past_limit_then: bool


def incident_id_from(*origin: object) -> str:
    return fingerprint(["incident", *origin], 12)


def place_cases(
    world: World, cases: Sequence[Case], known: Mapping[str, Placement], changed: Mapping[SeriesKey, int]
) -> dict[str, Placement]:
    """By case ID. A `known` case keeps its incident, and its trouble too unless its series `changed` within that."""
    ordered = sorted(cases, key=lambda case: (case.as_of, case.key))
    placed = dict(_followed(world, ordered, known, changed))
    groups = _grouped(ordered, placed)
    # A new case joins the stored ones of its group: those of its series, else the last before it, else the first.
    ids: dict[object, str] = {
        groups[c.case_id]: known[c.case_id].incident_id for c in ordered[::-1] if c.case_id in known
    }
    for case in ordered:
        group, stored = groups[case.case_id], known.get(case.case_id)
        if stored:
            ids[group] = ids[group, case.key] = stored.incident_id
        placed[case.case_id] = replace(
            placed[case.case_id], incident_id=ids.get((group, case.key), ids.get(group, group))
        )
    return placed


def _followed(
    world: World, ordered: Sequence[Case], known: Mapping[str, Placement], changed: Mapping[SeriesKey, int]
) -> Iterator[tuple[str, Placement]]:
    """Each case's trouble, with no incident yet."""
    latest: dict[SeriesKey, tuple[int, Trouble]] = {}
    for case in ordered:
        series, stored, differs = world.by_key[case.key], known.get(case.case_id), changed.get(case.key)
        follow = partial(trouble_at, rule=world.rule_for(case.key), timezone=world.timezone)
        if case.key not in latest or not _lasts(latest[case.key][1], case.as_of):
            kept = stored and (differs is None or not _lasts(stored.trouble, differs))
            latest[case.key] = case.as_of, stored.trouble if stored and kept else follow(series, case.as_of)
        first, trouble = latest[case.key]
        if stored and stored.trouble.since == trouble.since and (differs is None or differs > case.as_of):
            yield case.case_id, replace(stored, trouble=trouble)
        else:
            then = follow(series.until(case.as_of), first)
            yield case.case_id, Placement("", trouble, then.size, then.past_limit)


def _grouped(ordered: Sequence[Case], placed: Mapping[str, Placement]) -> dict[str, str]:
    """By case ID, the ID that its incident would have if all cases were new."""
    groups: dict[str, str] = {}
    on_series: dict[SeriesKey, Case] = {}
    on_model: dict[str, list[Case]] = defaultdict(list)

    def joined(case: Case) -> str | None:
        if (earlier := on_series.get(case.key)) and _lasts(placed[earlier.case_id].trouble, case.as_of):
            return groups[earlier.case_id]
        near = on_model[case.key.model] = [
            each
            for each in on_model[case.key.model]
            if _lasts(trouble := placed[each.case_id].trouble, case.as_of)
            and case.as_of - each.as_of <= max(_REACH_PERIODS * trouble.step, _LEAST_REACH)
        ]
        return groups[near[-1].case_id] if near else None

    for _, at_once in groupby(ordered, lambda case: case.as_of):
        together = [(case, joined(case)) for case in at_once]
        ids = _opened(together)
        for case, incident_id in together:
            groups[case.case_id], on_series[case.key] = incident_id or ids[case.key.model], case
            on_model[case.key.model].append(case)
    return groups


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
