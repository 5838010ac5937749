"""Who has looked at the truth. It is kept in the record, and marks that reviewer's later decisions."""

from collections.abc import Collection

from casebench.core.domain.entries import Reveal
from casebench.core.store.cases import list_truth
from casebench.core.store.record import RecordReader, read_record, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name, person
from casebench.data.truth import Truth


def record_reveal(store: Store, reviewer: str, case_ids: Collection[str]) -> None:
    """Call it before showing the truth of these cases. Only what is new is recorded."""
    reviewer = checked_name("reviewer", reviewer)
    with write_record(store) as record:
        if new := sorted(set(case_ids) - revealed_cases(record, reviewer)):
            record.append(Reveal(reviewer, person(reviewer), new))


def has_revealed(store: Store, reviewer: str, case_id: str) -> bool:
    with read_record(store) as record:
        return case_id in revealed_cases(record, reviewer)


def revealed_cases(record: RecordReader, reviewer: str) -> set[str]:
    return {case_id for reveal in record.entries(Reveal, person(reviewer)) for case_id in reveal.case_ids}


def reveal_truth(store: Store, reviewer: str, dataset: str, case_id: str) -> Truth | None:
    """The look goes on the record, unless the case has no label."""
    if truths := list_truth(store, dataset, case_id):
        record_reveal(store, reviewer, [case_id])
    return next(iter(truths), None)
