"""A dataset's regression set, as the record tells it. The record only grows, so a case that was seen stays seen."""

from dataclasses import dataclass

from casebench.core.domain.entries import RegressionChange
from casebench.core.store.record import RecordReader, read_record
from casebench.core.store.workspace import Store


@dataclass(frozen=True)
class RegressionSet:
    """`seen` holds every case that was ever a member."""

    members: frozenset[str]
    seen: frozenset[str]


def regression_set(store: Store, dataset: str) -> RegressionSet:
    with read_record(store) as record:
        return set_in(record, dataset)


def set_in(record: RecordReader, dataset: str) -> RegressionSet:
    last = {change.subject: change.member for change in record.entries(RegressionChange) if change.dataset == dataset}
    return RegressionSet(frozenset(case_id for case_id, member in last.items() if member), frozenset(last))
