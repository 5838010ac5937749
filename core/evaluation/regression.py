"""Adding cases to their dataset's regression set, and taking them out."""

from collections.abc import Iterable

from casebench.core.domain.entries import RegressionChange
from casebench.core.store.cases import get_case
from casebench.core.store.record import write_record
from casebench.core.store.regression import regression_set, set_in
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name

__all__ = ["regression_set", "set_membership"]


def set_membership(store: Store, actor: str, case_ids: Iterable[str], *, member: bool) -> int:
    """How many cases it changed. If one of them does not exist, it changes none."""
    actor = checked_name("reviewer", actor)
    datasets = {case_id: get_case(store, case_id).dataset for case_id in case_ids}
    with write_record(store) as record:
        members = {name: set_in(record, name).members for name in set(datasets.values())}
        changed = [case_id for case_id, name in datasets.items() if (case_id in members[name]) != member]
        for case_id in changed:
            record.append(RegressionChange(actor, case_id, datasets[case_id], member))
    return len(changed)
