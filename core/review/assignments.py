"""Who should look at a case. An assignment is advice: anyone can still decide the case."""

from collections.abc import Iterable

from casebench.core.domain.entries import Assignment
from casebench.core.store.record import write_record
from casebench.core.store.record_search import known_reviewers
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name, person


def assign(store: Store, case_ids: Iterable[str], assignee: str | None, actor: str) -> int:
    """Append an entry for each case that this changes, and count them. None takes an assignment away."""
    actor = checked_name("reviewer", actor)
    if assignee is not None:
        known = {person(name): name for name in known_reviewers(store)}
        assignee = known.get(person(assignee), checked_name("assignee", assignee))
    changed = 0
    with write_record(store) as record:
        for case_id in case_ids:
            earlier = last.assignee if (last := record.last(Assignment, case_id)) else None
            if person(assignee or "") != person(earlier or ""):
                record.append(Assignment(actor, case_id, assignee))
                changed += 1
    return changed
