"""Reading the queue, and one ruling on several of its cases, each under the rules of a decision made alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.entries import Decision
from casebench.core.domain.queue import QueueRow
from casebench.core.domain.runs import Run
from casebench.core.review.decisions import Conflict, decide
from casebench.core.review.dossier import dossier_in
from casebench.core.store.queue import list_queue, neighbours, queue_models, shown_trial, status_counts
from casebench.core.store.reopening import reopening_of
from casebench.core.store.runs import get_run
from casebench.core.store.searching import search_words
from casebench.core.store.tally import tally
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.data.errors import CasebenchError, InputError

__all__ = [
    "decide_rows",
    "list_queue",
    "neighbours",
    "queue_models",
    "reopening_of",
    "search_words",
    "shown_trial",
    "status_counts",
    "tally",
]


@dataclass(frozen=True)
class Skipped:
    row: QueueRow
    reason: str


@dataclass(frozen=True)
class BulkOutcome:
    saved: list[Decision]
    skipped: list[Skipped]


def decide_rows(store: Store, run_name: str, rows: Sequence[QueueRow], ruling: Ruling) -> BulkOutcome:
    """`rows` are as the reviewer saw them. One that has changed since is skipped, and the others go ahead."""
    checked_name("reviewer", ruling.reviewer)
    if ruling.action in ("reject", "revise") and not ruling.note.strip():
        raise InputError(f"To {ruling.action} these findings, give the reason in a note.")
    run = get_run(store, run_name)
    saved, skipped = [], []
    for row in rows:
        try:
            saved.append(_decide_row(store, run, row, ruling))
        except CasebenchError as error:
            skipped.append(Skipped(row, str(error)))
    return BulkOutcome(saved, skipped)


def _decide_row(store: Store, run: Run, row: QueueRow, ruling: Ruling) -> Decision:
    if row.blind:
        raise InputError("It is for blind review. Open it and give your own verdict.")
    if row.awaiting_second and ruling.action != ("reject" if row.verdict else "approve"):
        raise InputError("Its dismissal waits for a second person. Open it, to second that or to disagree.")
    dossier = dossier_in(store, run, row.case_id, row.trial)
    if dossier.attempt != row.attempt:
        raise Conflict("The finding changed after the list was shown.")
    return decide(store, replace(dossier, current_version=row.current_version), ruling, seen=row.decision_seq or 0)
