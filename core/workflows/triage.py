"""Triage: import, investigate what is new, and list what needs attention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from casebench.core.domain.queue import QueueFilter, QueueRow, Status
from casebench.core.domain.runs import Run
from casebench.core.runs.options import choose_spec
from casebench.core.runs.runner import execute_run
from casebench.core.store.queue import list_queue, status_counts
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.core.support.progress import Progress, silent
from casebench.core.workflows.datasets import CaseMode, Imported, import_reading, read_import
from casebench.data.errors import InputError
from casebench.data.samples import sample_file
from casebench.data.sources import Reading
from casebench.data.sources.records import Data
from casebench.data.terms import option

DEFAULT_DATASET = "triage"
SAMPLE_DATASET = "sample"
"""Apart from the default, so that fictional series never become evidence about real ones."""
NEEDS_ATTENTION: tuple[Status, ...] = ("escalated", "auto_confirmed")


@dataclass(frozen=True)
class Triage:
    imported: Imported
    run: Run
    counts: dict[Status, int]


def read_sample() -> Reading:
    return read_import([sample_file("metrics")], {role: sample_file(role) for role in ("events", "labels", "rules")})


def choose_input(
    files: Sequence[Data], options: Mapping[str, Any], sample: bool, dataset: str | None
) -> tuple[str, Reading]:
    """The dataset's name, and what the files or the sample hold."""
    if sample and (files or any(value is not None for value in options.values())):
        raise InputError(f"{option('sample', True)} brings its own files. Leave out either it or your files.")
    if not (sample or files):
        raise InputError(f"Name at least one metrics file, or try {option('sample', True)}.")
    default = SAMPLE_DATASET if sample else DEFAULT_DATASET
    reading = read_sample() if sample else read_import(files, options)
    return checked_name("dataset", default if dataset is None else dataset), reading


def triage(
    store: Store, dataset: str, reading: Reading, mode: CaseMode = "detect", progress: Progress = silent
) -> Triage:
    """The dataset has one run of its own name, which each call brings up to date."""
    name = checked_name("dataset", dataset)
    if (earlier := find_run(store, name)) and earlier.dataset != name:
        raise InputError(
            f'The run "{name}" belongs to the dataset "{earlier.dataset}". Choose another {option("dataset")}.'
        )
    imported = import_reading(store, name, reading, mode, progress)
    spec = choose_spec(store, name)
    run = execute_run(store, name, name, spec, "update", progress=progress, hint="Triage again to continue")
    return Triage(imported, run, status_counts(store, name))


def most_urgent(store: Store, run: Run, status: Status, most: int | None = None) -> list[QueueRow]:
    """In the queue's order. A case that a person has decided has no other status."""
    return list_queue(store, run.name, QueueFilter(status), size=run.cases if most is None else most).rows
