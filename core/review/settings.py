"""The workspace's rules for deciding. Each change is an entry on the record."""

from casebench.core.domain.entries import Setting, SettingName
from casebench.core.store.record import read_record, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name


def is_on(store: Store, name: SettingName) -> bool:
    with read_record(store) as record:
        return record.is_on(name)


def switch(store: Store, name: SettingName, on: bool, actor: str) -> None:
    """It undoes no revocation, and a dismissal that waits for a second person waits until it is decided again."""
    change = Setting(checked_name("reviewer", actor), name, on)
    with write_record(store) as record:
        if record.is_on(name) != on:
            record.append(change)
