"""A reviewer's own questions on a case with dimensions. The agents' tools answer them, so nothing later shows."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from casebench.core.domain.datasets import Dataset, StoredCase
from casebench.core.domain.incidents import Incident
from casebench.core.review.dossier import Dossier
from casebench.core.store.cache import cached
from casebench.core.store.cases import get_case
from casebench.core.store.findings import locations_on
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.data.cubes import Slice
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.drilling.driller import FromData
from casebench.evidence.drilling.reach import Reach
from casebench.evidence.drilling.slices import break_down, named
from casebench.evidence.items import UNAVAILABLE, as_rows
from casebench.evidence.kinds.asked import BREAKDOWN, LOCATION
from casebench.evidence.tools.tool import Refusal

_CUBES_KEPT = 3
"""Few, since one can be large."""
_ANSWERS_KEPT = 32


@dataclass(frozen=True)
class Drill:
    """What a reviewer has narrowed to, widest step first, and the dimension to break down by.

    If that is the last step's own dimension, the slice is shown among its siblings.
    """

    steps: tuple[tuple[str, str], ...] = ()
    by: str = ""

    @property
    def where(self) -> Slice:
        return dict(self.steps)

    @property
    def within(self) -> Slice:
        """The slice that is broken down."""
        return {name: value for name, value in self.steps if name != self.by}

    def narrowed(self, value: str) -> "Drill":
        return Drill((*self.within.items(), (self.by, value)), self.by)

    def widened(self) -> "Drill":
        return Drill(self.steps[:-1], self.steps[-1][0]) if self.steps else self

    @staticmethod
    def at(where: Slice) -> "Drill":
        return Drill(tuple(where.items()), next(reversed(list(where)), ""))


@dataclass(frozen=True)
class BrokenDown:
    """`rows` holds the tool's row for each value that it lists, and `values` every value, those first."""

    drill: Drill
    dimensions: Sequence[str]
    values: Sequence[str]
    rows: Mapping[str, Mapping[str, Any]]
    answer: Mapping[str, Any]


@dataclass(frozen=True)
class LocatedSlice:
    """`share` is of the total's change. It is None if the total did not change, or the slice is not `known`."""

    where: Slice
    known: bool
    share: float | None = None


@dataclass(frozen=True)
class Whereabouts:
    """Where a finding puts the movement. `search` is the answer to its search of the whole, if it made one."""

    slices: tuple[LocatedSlice, ...]
    search: Mapping[str, Any]
    since: str | None


def drillable(store: Store, dataset: Dataset, case_id: str) -> StoredCase | None:
    """The case, if its series has slices. Of a dataset without dimensions, nothing is read."""
    if not dataset.dimensions:
        return None
    stored = get_case(store, case_id)
    return stored if _splitting(_reach(store, stored), {}) else None


def whereabouts(store: Store, stored: StoredCase, dossier: Dossier) -> Whereabouts:
    reach, finding = _reach(store, stored), dossier.result.finding
    splits = [item for item in dossier.evidence if item.kind in (LOCATION.name, BREAKDOWN.name)]
    whole = [item for item in splits if item.values.get("within") == "" and not item.values.get("left_out")]
    search = next((item.values for item in whole if item.kind == LOCATION.name), {})
    since = (search or next((item.values for item in whole), {})).get("since")
    try:
        start = reach.start(since)
    except Refusal:
        since, start = None, reach.start(None)
    found, slices = reach.contrast(reach.cells({}), start), []
    for given in (finding.location if finding else None) or ():
        try:
            reach.cells(where := reach.slice(given))
        except Refusal:
            slices.append(LocatedSlice(given, False))
        else:
            share = found.within(found.cube.members(where)) / found.change if found and found.change else None
            slices.append(LocatedSlice(where, True, share))
    return Whereabouts(tuple(slices), search, since)


@cached(_ANSWERS_KEPT)
def broken_down(store: Store, stored: StoredCase, drill: Drill, since: str | None = None) -> BrokenDown:
    """A drill that an import has left without records goes back up until it has some."""
    reach = _reach(store, stored)
    while drill.steps and not _has_records(reach, drill.where):
        drill = drill.widened()
    open_to = {*_splitting(reach, drill.where), *(name for name, _ in drill.steps[-1:])}
    dimensions = [name for name in reach.cells({}).dimensions if name in open_to]
    if drill.by not in dimensions:
        drill = replace(drill, by=dimensions[0])
    answer = FromData(reach).ask(break_down, {"dimension": drill.by, "where": dict(drill.within), "since": since})
    assert isinstance(answer, tuple)
    order, values = reach.cells({}).dimensions, _values(reach, drill.within)[drill.by]
    slices = ({**drill.within, drill.by: value} for value in values)
    by_name = {named({name: each[name] for name in order if name in each}): each[drill.by] for each in slices}
    listed = [] if UNAVAILABLE in answer[0].values else as_rows(answer[0].values)
    rows = {by_name[str(row["slices"])]: row for row in listed}
    return BrokenDown(drill, dimensions, list(dict.fromkeys([*rows, *values])), rows, answer[0].values)


@cached(_ANSWERS_KEPT)
def slice_view(store: Store, stored: StoredCase, drill: Drill, window_rows: int | None) -> CaseView:
    """The slice's own series, without the total's limits and notes."""
    reach = _reach(store, stored)
    view = reach.view_of(reach.cells(drill.where).total())
    return CaseView(replace(view.world, window_rows=window_rows), view.case)


def lead_locations(store: Store, run: str, dataset: Dataset, incidents: Sequence[Incident]) -> dict[str, list[Slice]]:
    """By incident ID, the slices that the finding on its lead case names. One for blind review gives none away."""
    leads = {each.incident_id: each.lead for each in incidents if dataset.dimensions and not each.lead.blind}
    stored = locations_on(store, run, [lead.case_id for lead in leads.values()]) if leads else {}
    found = {own: json.loads(stored.get((lead.case_id, lead.trial), "[]")) for own, lead in leads.items()}
    return {own: slices for own, slices in found.items() if slices}


@cached(_CUBES_KEPT)
def _reach(store: Store, stored: StoredCase) -> Reach:
    case = stored.case
    world = load_world(store, stored.dataset, case.world, model=case.key.model, metric=case.key.metric, cubes=True)
    return Reach(world, case)


def _has_records(reach: Reach, where: Slice) -> bool:
    with suppress(Refusal):
        return bool(reach.cells(where))
    return False


def _splitting(reach: Reach, where: Slice) -> list[str]:
    """The dimensions that have several values in a slice."""
    return [name for name, values in _values(reach, where).items() if len(values) > 1]


def _values(reach: Reach, where: Slice) -> dict[str, list[str]]:
    if (cube := reach.cube()) is None:
        return {}
    inside = cube.members(where)
    return {
        name: [labels[code] for code in np.unique(codes[inside])]
        for (name, labels), codes in zip(cube.labels.items(), cube.codes, strict=True)
    }
