"""Who has looked at the truth. It is kept in the record, and marks that reviewer's later decisions."""

from collections.abc import Collection, Sequence

from casebench.core.names import checked_name, person
from casebench.core.store import chain
from casebench.core.store.workspace import Store

REVEAL = "reveal"


def record_reveal(store: Store, reviewer: str, case_ids: Collection[str]) -> None:
    """Call it before showing the truth of these cases. Only what is new is recorded."""
    reviewer = checked_name("reviewer", reviewer)
    with chain.appending(store) as record:
        if new := sorted(set(case_ids) - revealed_cases(record.entries(REVEAL, person(reviewer)))):
            record.append(REVEAL, reviewer, person(reviewer), {"case_ids": new})


def has_revealed(store: Store, reviewer: str, case_id: str) -> bool:
    return case_id in revealed_cases(chain.list_entries(store, REVEAL, person(reviewer)))


def revealed_cases(reveals: Sequence[chain.Entry]) -> set[str]:
    return {case_id for entry in reveals for case_id in entry.fields["case_ids"]}
