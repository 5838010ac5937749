"""A dataset's regression set, as the record tells it. The record only grows, so a case that was seen stays seen."""

from dataclasses import dataclass

from casebench.core.store.record import RecordReader, read_record
from casebench.core.store.workspace import Store

REGRESSION = "regression_set"


@dataclass(frozen=True)
class RegressionSet:
    """`seen` holds every case that was ever a member."""

    members: frozenset[str]
    seen: frozenset[str]


def regression_set(store: Store, dataset: str) -> RegressionSet:
    with read_record(store) as record:
        return set_in(record, dataset)


def set_in(record: RecordReader, dataset: str) -> RegressionSet:
    changes = ((entry.subject, entry.fields) for entry in record.entries(REGRESSION))
    last = {case_id: fields["member"] for case_id, fields in changes if fields["dataset"] == dataset}
    return RegressionSet(frozenset(case_id for case_id, member in last.items() if member), frozenset(last))
