"""Triage: import, investigate what is new, and list what needs attention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from casebench.core.domain.entries import SYSTEM, ReleaseNoteAdded
from casebench.core.domain.incidents import Incident
from casebench.core.domain.queue import Status
from casebench.core.domain.runs import Run
from casebench.core.render.exports import incident_table
from casebench.core.review.incidents import list_incidents
from casebench.core.store.datasets import get_dataset
from casebench.core.store.queue import status_counts
from casebench.core.store.record import write_record
from casebench.core.store.workspace import Store
from casebench.core.support.formats import json_pages
from casebench.core.support.names import checked_name
from casebench.core.support.progress import Progress, silent
from casebench.core.workflows.datasets import CaseMode, Imported, import_reading
from casebench.core.workflows.remembering import FURTHER_FILES, read_import
from casebench.core.workflows.standing import (
    bring_up_to_date,
    configure,
    end_outdated_certificate,
    refresh_if_offline,
    standing_run,
)
from casebench.core.workflows.workspace import dataset_if_any
from casebench.data.errors import InputError
from casebench.data.samples import sample_file
from casebench.data.samples.lender import lender_tables
from casebench.data.series import Event
from casebench.data.sources import Reading
from casebench.data.sources.records import Data, Note
from casebench.data.terms import action, option, passing

DEFAULT_DATASET = "triage"
SAMPLE_DATASET = "sample"
"""Apart from the default, so that fictional series never become evidence about real ones."""
NEEDS_ATTENTION: tuple[Status, ...] = ("escalated", "auto_confirmed")


@dataclass(frozen=True)
class Triage:
    """`attention` holds the incidents that need it, the most urgent first."""

    imported: Imported
    run: Run
    counts: dict[Status, int]
    attention: list[Incident]


def read_sample() -> Reading:
    return read_import([sample_file("metrics")], {role: sample_file(role) for role in ("events", "labels", "rules")})


def read_lender() -> Reading:
    metrics, further = lender_tables()
    return read_import([metrics], further)


def choose_input(
    files: Sequence[Data], options: Mapping[str, Any], sample: bool, dataset: str | None, folder: Path | None
) -> tuple[str, Reading]:
    """The dataset's name, and what the files or the sample hold."""
    if sample and (files or any(value is not None for value in options.values())):
        raise InputError(f"{option('sample', True)} brings its own files. Leave out either it or your files.")
    if not (sample or files or any(options.get(role) is not None for role in FURTHER_FILES)):
        raise InputError(f"Name at least one metrics file, or try {option('sample', True)}.")
    name = checked_name("dataset", (SAMPLE_DATASET if sample else DEFAULT_DATASET) if dataset is None else dataset)
    return name, read_sample() if sample else read_import(files, options, dataset_if_any(folder, name))


def triage(
    store: Store,
    dataset: str,
    reading: Reading,
    mode: CaseMode = "detect",
    progress: Progress = silent,
    learning: bool | None = None,
    **allowed: Any,
) -> Triage:
    """Import, and bring the dataset's standing run up to date. `allowed` is as for `bring_up_to_date`."""
    name = checked_name("dataset", dataset)
    run = standing_run(store, name)
    if run and run.spec.live and not allowed.get("confirm"):
        raise InputError(
            f'New cases of "{name}" go to {run.spec.producer}, so nothing was imported or sent. To go ahead, add '
            f"{option('confirm', True)}, and {option('max_cost')} for a limit."
        )
    ended = end_outdated_certificate(store, name)
    # An existing run is configured first, so that a refusal leaves no data that is stored and not investigated.
    if run and learning is not None:
        configure(store, name, SYSTEM, {"learning": learning})
    imported = import_reading(store, name, reading, mode, progress)
    if not run and learning is not None:
        configure(store, name, SYSTEM, {"learning": learning})
    if ended:
        imported = replace(imported, notes=(*imported.notes, Note("warning", ended)))
    run = bring_up_to_date(store, name, progress, **allowed)
    if not run.spec.takes_all_cases:
        remedy = f"To lift that, {passing('like', name)} with {action('configure')}"
        partly = Note(
            "warning", f'The run "{name}" was started on only some cases, and leaves the others out. {remedy}'
        )
        imported = replace(imported, notes=(*imported.notes, partly))
    attention = [each for each in list_incidents(store, name, name) if each.needs_attention]
    return Triage(imported, run, status_counts(store, name), attention)


def triage_report(done: Triage) -> dict[str, Any]:
    imported = done.imported
    return {
        "dataset": imported.dataset.name,
        "producer": done.run.producer,
        "new_cases": imported.new_cases,
        "changed_cases": imported.changed_cases,
        "attention": [row for page in json_pages(incident_table(imported.dataset, done.attention)) for row in page],
    }


def add_release_note(store: Store, dataset: str, event: Event, reviewer: str) -> Imported:
    """The cases that it bears on get new evidence, and an offline standing run looks at them again."""
    if not event.text.strip():
        raise InputError("A release note needs a text.")
    entry = ReleaseNoteAdded(checked_name("reviewer", reviewer), get_dataset(store, dataset).name, event)
    with write_record(store) as record:
        if record.last(ReleaseNoteAdded, dataset) != entry:
            record.append(entry)
    imported = import_reading(store, dataset, Reading((), events=(event,)))
    refresh_if_offline(store, dataset)
    return imported
