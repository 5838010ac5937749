"""Who has looked at the truth. It is kept in the record, and marks that reviewer's later decisions."""

from collections.abc import Collection, Sequence

from casebench.core.names import checked_name
from casebench.core.store import chain
from casebench.core.store.workspace import Store

REVEAL = "reveal"


def person(name: str) -> str:
    """One key for all the ways to space and capitalise a name."""
    return " ".join(name.split()).casefold()


def record_reveal(store: Store, reviewer: str, case_ids: Collection[str] = (), *, dataset: str | None = None) -> None:
    """Call it before showing the truth of some cases, or of a whole dataset. Only what is new is recorded."""
    reviewer = checked_name("reviewer", reviewer)
    with chain.appending(store) as record:
        known_cases, known_datasets = _known(record.entries(REVEAL, person(reviewer)))
        new_cases = sorted(set(case_ids) - known_cases)
        if new_cases or (dataset is not None and dataset not in known_datasets):
            record.append(REVEAL, reviewer, person(reviewer), {"case_ids": new_cases, "dataset": dataset})


def has_revealed(store: Store, reviewer: str, case_id: str, dataset: str) -> bool:
    return covers(chain.list_entries(store, REVEAL, person(reviewer)), case_id, dataset)


def covers(reveals: Sequence[chain.Entry], case_id: str, dataset: str) -> bool:
    cases, datasets = _known(reveals)
    return case_id in cases or dataset in datasets


def _known(reveals: Sequence[chain.Entry]) -> tuple[set[str], set[str | None]]:
    bodies = [entry.fields for entry in reveals]
    return {case_id for body in bodies for case_id in body["case_ids"]}, {body["dataset"] for body in bodies}
