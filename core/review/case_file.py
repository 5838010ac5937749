"""A case as one printable HTML file: the finding, its evidence and checks, and the decisions. Never the truth."""

import json
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from casebench.core.checks.escalation import TRIGGER_WORDS
from casebench.core.html import render_document
from casebench.core.html.svg import Plot
from casebench.core.review.decisions import DECISION, Decision, decision_from, list_decisions
from casebench.core.review.dossier import Dossier
from casebench.core.runs.result import Result
from casebench.core.store.cases import get_case
from casebench.core.store.datasets import find_dataset
from casebench.core.store.runs import Run, find_run
from casebench.core.store.series import load_world
from casebench.core.store.trail import whole_entry
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.series import SeriesKey
from casebench.evidence import items
from casebench.evidence.view import CaseView

_BAND_SIGMAS = 2
_FEWEST_POINTS, _MOST_POINTS = 180, 700
"""Enough to judge what is usual, and no more than the printed chart has room for."""
_DISPOSITIONS = {
    "escalated": "Sent to a person",
    "auto_confirmed": "Auto-confirmed",
    "auto_dismissed": "Auto-dismissed",
}


def case_file_html(store: Store, dossier: Dossier) -> str:
    case = dossier.case.case
    origin = _origin(store, dossier.run, dossier.run.name, dossier.result.trial)
    decisions = list_decisions(store, case.case_id)
    return _document(store, case.key, case.as_of, origin, dossier.result, dossier.evidence, decisions)


def decision_file_html(store: Store, seq: int) -> str:
    """The case file from a decision's own copy of the finding and evidence, whatever has happened to them since."""
    entry = whole_entry(store, seq)
    if entry is None or entry.kind != DECISION:
        raise InputError(f"Entry {seq} is not a decision. `casebench export decisions` lists them.")
    if entry.hash != entry.expected_hash():
        raise InputError(f"Entry {seq} was changed after it was written. Restore decisions.duckdb from a backup.")
    basis, snapshot = decision_from(entry).basis, json.loads(entry.snapshot)
    result, evidence = Result.from_json(json.dumps(snapshot["result"])), items.parse(json.dumps(snapshot["evidence"]))
    origin = _origin(store, find_run(store, basis.run), basis.run, basis.trial)
    return _document(store, basis.key, basis.as_of, origin, result, evidence, list_decisions(store, entry.subject), seq)


def _document(
    store: Store,
    key: SeriesKey,
    as_of: int,
    origin: str,
    result: Result,
    evidence: items.Evidence,
    decisions: Sequence[Decision],
    entry: int | None = None,
) -> str:
    try:
        current = get_case(store, result.case_id)
    except InputError:
        # A decision outlives its dataset.
        chart, changed = None, False
    else:
        world = load_world(store, current.dataset, current.case.world, model=key.model, metric=key.metric)
        chart, changed = _chart(CaseView(world, current.case)), current.evidence_version != result.evidence_version
    return render_document(
        "case_file.html",
        key=key,
        as_of=as_of,
        origin=origin,
        result=result,
        evidence=evidence,
        decisions=decisions,
        entry=entry,
        chart=chart,
        changed=changed,
        band_sigmas=_BAND_SIGMAS,
        dispositions=_DISPOSITIONS,
        reasons=[TRIGGER_WORDS[trigger] for trigger in result.triggers],
    )


def _origin(store: Store, run: Run | None, name: str, trial: int) -> str:
    if run is None or (dataset := find_dataset(store, run.dataset)) is None:
        return f"Run {name}, trial {trial}. The run is no longer in the workspace."
    producer = f"{run.spec.producer}, {run.spec.architecture}"
    return f"Finding by {producer}, on {dataset.source} data ({dataset.name}). Run {name}, trial {trial}."


def _chart(view: CaseView) -> Markup | None:
    analysis, case = view.analysis, view.case
    wanted = max(_FEWEST_POINTS, 2 * analysis.move.periods if analysis else 0)
    rows = view.rows.take(slice(-min(wanted, _MOST_POINTS), None))
    if not len(observed := rows.observed()):
        return None
    start, extent, band = int(rows.times[0]), observed.values, None
    if analysis:
        part = slice(max(analysis.settled_at, int(analysis.times.searchsorted(start))), None)
        reach = _BAND_SIGMAS * analysis.move.usual.spread * analysis.noise_scale[part]
        band = (analysis.times[part], analysis.expected[part] - reach, analysis.expected[part] + reach)
        extent = np.concatenate([extent, *band[1:]])
    plot = Plot((start, case.as_of), (float(extent.min()), float(extent.max())))
    noted = {e.time for e in view.world.events if start <= e.time <= case.as_of and e.scope.covers(case.key)}
    labelled = (start, int(rows.times[len(rows) // 2]), case.as_of)
    return plot.figure(
        "The series up to the case's time, against its expected range",
        {time: clock.readable(time) for time in labelled},
        plot.band(*band, "band") if band else Markup(),
        *(plot.line([time, time], plot.y, "event") for time in sorted(noted)),
        plot.line(rows.times, rows.values, "series"),
        plot.dot(observed.times[-1], observed.values[-1], "flag"),
    )
