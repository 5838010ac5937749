"""A case as one printable HTML file: the finding, its evidence and checks, and the decisions. Never the truth."""

import json
from functools import partial

import numpy as np
from markupsafe import Markup

from casebench.core.checks.escalation import TRIGGER_WORDS
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import Decision
from casebench.core.domain.result import Result
from casebench.core.domain.runs import Run
from casebench.core.render import fields, words
from casebench.core.render.html import render_document
from casebench.core.render.html.svg import Plot
from casebench.core.render.questions import logged_question
from casebench.core.render.slices import location_words, with_slice_words
from casebench.core.review.decisions import list_decisions
from casebench.core.review.dossier import Dossier, view_of
from casebench.core.store.cases import get_case
from casebench.core.store.datasets import find_dataset
from casebench.core.store.record import whole_entry
from casebench.core.store.results import attempt_stored_at
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.series import SeriesKey
from casebench.data.terms import action
from casebench.evidence import items
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.charts import BAND_SIGMAS, picture_of
from casebench.evidence.kinds import KINDS


def case_file_html(store: Store, dossier: Dossier) -> str:
    case = dossier.case.case
    return _document(store, dossier.run, dossier.run.name, case.key, case.as_of, dossier.result, dossier.evidence)


def decision_file_html(store: Store, seq: int) -> str:
    """The case file from a decision's own copy of the finding and evidence, whatever has happened to them since."""
    entry = whole_entry(store, seq)
    if entry is None or entry.kind != Decision.kind:
        raise InputError(f"Entry {seq} is not a decision. List them with {action('export decisions')}.")
    if entry.hash != entry.expected_hash():
        raise InputError(f"Entry {seq} was changed after it was written. Restore decisions.duckdb from a backup.")
    basis, snapshot = Decision.read(entry).basis, json.loads(entry.snapshot)
    result, evidence = Result.from_json(json.dumps(snapshot["result"])), items.parse(json.dumps(snapshot["evidence"]))
    stored_at = attempt_stored_at(store, basis.run, entry.subject, basis.trial, basis.attempt) or entry.recorded_at
    run = (now := find_run(store, basis.run)) and now.at(stored_at)
    return _document(store, run, basis.run, basis.key, basis.as_of, result, evidence, seq)


def _document(
    store: Store,
    run: Run | None,
    run_name: str,
    key: SeriesKey,
    as_of: int,
    result: Result,
    evidence: items.Evidence,
    entry: int | None = None,
) -> str:
    """Deleting spares what a decision cites, but a record restored into another workspace can lack its run and case."""
    dataset = find_dataset(store, run.dataset) if run else None
    try:
        current = get_case(store, result.case_id)
    except InputError:
        chart, changed = None, False
    else:
        chart = _chart(view_of(store, current), dataset)
        changed = current.evidence_version != result.evidence_version
    return render_document(
        "case_file.html",
        words=words,
        fields=fields,
        kinds=KINDS,
        run=run,
        run_name=run_name,
        dataset=dataset,
        key=key,
        as_of=as_of,
        result=result,
        evidence=evidence,
        worded=partial(with_slice_words, dataset=dataset),
        location=location_words((result.finding.location if result.finding else None) or (), dataset),
        questions=[(asked, call) for call in result.calls if (asked := logged_question(call, dataset))],
        decisions=list_decisions(store, result.case_id),
        entry=entry,
        chart=chart,
        changed=changed,
        band_sigmas=BAND_SIGMAS,
        reasons=[TRIGGER_WORDS[trigger] for trigger in result.triggers],
    )


def _chart(view: CaseView, dataset: Dataset | None) -> Markup | None:
    picture, as_of = picture_of(view), view.case.as_of
    rows, band = picture.rows, picture.band
    if not len(observed := rows.observed()):
        return None
    start = int(rows.times[0])
    extent = np.concatenate([observed.values, band.low, band.high]) if band else observed.values
    plot = Plot((start, as_of), (float(extent.min()), float(extent.max())))
    return plot.figure(
        "The series up to the case's time, against its expected range",
        {time: words.case_time(dataset, time) for time in (start, int(rows.times[len(rows) // 2]), as_of)},
        plot.band(band.times, band.low, band.high, "band") if band else Markup(),
        *(plot.line([note.time] * 2, plot.y, "event") for note in picture.notes),
        plot.line(rows.times, rows.values, "series"),
        plot.dot(observed.times[-1], observed.values[-1], "flag"),
    )
