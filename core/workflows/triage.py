"""Triage: import, investigate what is new, and list what needs attention."""

from dataclasses import dataclass

from casebench.core.domain.queue import QueueFilter, QueueRow, Status
from casebench.core.domain.runs import Run
from casebench.core.runs.options import choose_spec
from casebench.core.runs.runner import execute_run
from casebench.core.store.queue import list_queue, status_counts
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.core.support.progress import Progress, silent
from casebench.core.workflows.datasets import CaseMode, Imported, import_reading
from casebench.data.errors import InputError
from casebench.data.samples import sample_file
from casebench.data.sources import Reading, read_files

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
    events, labels, rules = map(sample_file, ("events", "labels", "rules"))
    return read_files([sample_file("metrics")], events=events, labels=labels, rules=rules)


def triage(
    store: Store, dataset: str, reading: Reading, mode: CaseMode = "detect", progress: Progress = silent
) -> Triage:
    """The dataset has one run of its own name, which each call brings up to date."""
    name = checked_name("dataset", dataset)
    if (earlier := find_run(store, name)) and earlier.dataset != name:
        raise InputError(f'The run "{name}" belongs to the dataset "{earlier.dataset}". Choose another --dataset.')
    imported = import_reading(store, name, reading, mode, progress)
    spec = choose_spec(store, name)
    run = execute_run(store, name, name, spec, "update", progress=progress, hint="Triage again to continue")
    return Triage(imported, run, status_counts(store, name))


def most_urgent(store: Store, run: Run, status: Status, most: int | None = None) -> list[QueueRow]:
    """In the queue's order. A case that a person has decided has no other status."""
    return list_queue(store, run.name, QueueFilter(status), size=run.cases if most is None else most).rows
