"""Searching the record, and checking that it is as it was written."""

import re
from dataclasses import dataclass

from casebench.core.domain.record import GENESIS
from casebench.core.store.record import walk
from casebench.core.store.record_search import entries_page, known_reviewers, opinions, record_summary
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError

__all__ = ["Verification", "entries_page", "known_reviewers", "opinions", "record_summary", "verify_record"]


@dataclass(frozen=True)
class Verification:
    """`entries` and `head` describe the part of the record that holds."""

    entries: int
    head: str
    problem: str | None = None

    @property
    def ok(self) -> bool:
        return self.problem is None


def verify_record(store: Store, kept_head: str | None = None) -> Verification:
    """A record whose tail was cut off, or that was rewritten whole, still holds. Only `kept_head` shows that."""
    count, head = 0, GENESIS
    wanted = head if kept_head is None else kept_head.strip().lower()
    # A slip in copying must not read as tampering.
    if not re.fullmatch("[0-9a-f]{64}", wanted):
        raise InputError("A head is the 64 hexadecimal digits that an earlier verification gave. Copy all of them.")
    found = wanted == head
    for entry in walk(store):
        if entry.seq != count + 1:
            return Verification(count, head, f"Entry {count + 1} is missing or out of place.")
        if entry.hash != entry.expected_hash():
            return Verification(count, head, f"Entry {entry.seq} was changed after it was written.")
        if entry.previous != head:
            return Verification(count, head, f"Entry {entry.seq} does not follow from the entry before it.")
        count, head = entry.seq, entry.hash
        found = found or head == wanted
    if not found:
        return Verification(count, head, "The kept head hash is not in this record: entries were cut off or rewritten.")
    return Verification(count, head)
