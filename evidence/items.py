"""The evidence item, and a case's items as they are stored and shown to agents."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from casebench.data.hashing import fingerprint, sha256

Scalar = str | int | float | bool | None
Value = Scalar | Sequence[Scalar]
Values = dict[str, Value]

ID_PREFIX = "EV-"
UNAVAILABLE = "unavailable"
"""The key under which an item says why it could not be computed."""
_DECODER = json.JSONDecoder()
NO_VALUE = "The series has no value up to this time."


@dataclass(frozen=True)
class EvidenceItem:
    """Measurements of one kind, which declares what they mean."""

    evidence_id: str
    kind: str
    title: str
    values: dict[str, Any]
    source: str
    observed_at: str

    @cached_property
    def json(self) -> str:
        """The one rendering that agents get, in either architecture."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return json.dumps(fields, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


Evidence = tuple[EvidenceItem, ...]


def evidence_id(case_id: str, kind: str) -> str:
    return ID_PREFIX + fingerprint([case_id, kind], 14)


def render(items: Iterable[EvidenceItem]) -> str:
    return "[" + ",".join(item.json for item in items) + "]"


def parse(text: str) -> Evidence:
    """From the output of `render`, each item keeps its part of the text, and so is not rendered again."""
    if not text.startswith('[{"evidence_id":"'):
        return tuple(EvidenceItem(**fields) for fields in json.loads(text))
    parsed, start = [], 1
    while start < len(text) - 1:
        fields, end = _DECODER.raw_decode(text, start)
        parsed.append(item := EvidenceItem(**fields))
        vars(item)["json"], start = text[start:end], end + 1
    return tuple(parsed)


def merged(stored: Evidence, added: Evidence) -> Evidence:
    """An added item takes the place of the stored one of its kind."""
    kinds = {item.kind for item in added}
    return (*(item for item in stored if item.kind not in kinds), *added) if added else stored


def version(rendered: str) -> str:
    """The content hash by which runs and decisions pin a case's evidence."""
    return sha256(rendered)[:24]


def as_rows(values: Mapping[str, Value]) -> list[Mapping[str, Scalar]]:
    """The rows of an item that holds a table, which it keeps as one list for each column."""
    columns = {name: column for name, column in values.items() if isinstance(column, list)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
