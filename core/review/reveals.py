"""Who has looked at the truth. It is kept in the record, and marks that reviewer's later decisions."""

from collections.abc import Collection, Sequence

from casebench.core.domain.record import StoredEntry
from casebench.core.store.cases import list_truth
from casebench.core.store.record import list_entries, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name, person
from casebench.data.truth import Truth

REVEAL = "reveal"


def record_reveal(store: Store, reviewer: str, case_ids: Collection[str]) -> None:
    """Call it before showing the truth of these cases. Only what is new is recorded."""
    reviewer = checked_name("reviewer", reviewer)
    with write_record(store) as record:
        if new := sorted(set(case_ids) - revealed_cases(record.entries(REVEAL, person(reviewer)))):
            record.append(REVEAL, reviewer, person(reviewer), {"case_ids": new})


def has_revealed(store: Store, reviewer: str, case_id: str) -> bool:
    return case_id in revealed_cases(list_entries(store, REVEAL, person(reviewer)))


def revealed_cases(reveals: Sequence[StoredEntry]) -> set[str]:
    return {case_id for entry in reveals for case_id in entry.fields["case_ids"]}


def reveal_truth(store: Store, reviewer: str, dataset: str, case_id: str) -> Truth | None:
    """The look goes on the record, unless the case has no label."""
    if truths := list_truth(store, dataset, case_id):
        record_reveal(store, reviewer, [case_id])
    return next(iter(truths), None)
