"""The workspace's rules for deciding. Each change is an entry in the record, so it is audited like a decision."""

from collections.abc import Sequence

from casebench.core.domain.record import StoredEntry
from casebench.core.store.record import list_entries, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name

SETTING = "setting"
SECOND_PERSON = "second_person"


def second_person(store: Store) -> bool:
    """Whether the dismissal of a high-severity finding waits for a second person."""
    return is_on(list_entries(store, SETTING, SECOND_PERSON))


def set_second_person(store: Store, on: bool, actor: str) -> None:
    """A dismissal that already waits goes on waiting until the case is decided again."""
    actor = checked_name("reviewer", actor)
    with write_record(store) as record:
        if is_on(record.entries(SETTING, SECOND_PERSON)) != on:
            record.append(SETTING, actor, SECOND_PERSON, {"on": on})


def is_on(changes: Sequence[StoredEntry]) -> bool:
    return bool(changes and changes[-1].fields["on"])
