"""The record as it is stored and searched. Each hash covers its entry and the hash before it."""

import json
from dataclasses import astuple, dataclass
from typing import Any, Literal, get_args

from casebench.data.hashing import canonical, sha256

GENESIS = "0" * 64


@dataclass(frozen=True)
class StoredEntry:
    """`subject` is what it is about, such as a case. `snapshot` is empty unless it was asked for."""

    seq: int
    kind: str
    recorded_at: int
    actor: str
    subject: str
    body: str
    snapshot: str
    previous: str
    hash: str

    @property
    def fields(self) -> dict[str, Any]:
        return dict(json.loads(self.body))

    def expected_hash(self) -> str:
        return sha256(canonical(astuple(self)[:-1]))


EntryMark = Literal["evidence_changed", "awaiting_second", "truth_revealed", "blind", "overrides", "superseded"]
ENTRY_MARKS: tuple[EntryMark, ...] = get_args(EntryMark)


@dataclass(frozen=True)
class EntryFilter:
    """None means any. Each word of `search` must be in the entry's note, reviewer, series, case, run or hash."""

    kind: str | None = None
    actor: str | None = None
    action: str | None = None
    mark: EntryMark | None = None
    search: str = ""


@dataclass(frozen=True)
class ListedEntry:
    """`entry` comes without its snapshot."""

    entry: StoredEntry
    marks: tuple[EntryMark, ...]


@dataclass(frozen=True)
class RecordSummary:
    entries: int
    head: str
    decisions: int
    decided_cases: int
    kinds: list[str]
    actors: list[str]


@dataclass(frozen=True)
class Opinion:
    """A reviewer's last word on a case, beside the agent's. A verdict of None is none given."""

    seq: int
    case_id: str
    reviewer: str
    action: str
    disposition: str
    anomaly: bool | None
    agent_verdict: bool | None
    blind_verdict: bool | None
    """What the reviewer said before seeing the agent's."""
    truth_revealed: bool
