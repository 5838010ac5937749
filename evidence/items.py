"""The evidence item, and a case's items as they are stored and shown to agents."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from casebench.data.hashing import fingerprint, sha256

Kind = Literal[
    "metric_snapshot",
    "data_quality",
    "triggered_checks",
    "historical_baseline",
    "seasonality",
    "recovery",
    "release_notes",
    "validation_rule",
    "segment_comparison",
    "related_metrics",
    "peer_models",
]
KINDS: tuple[Kind, ...] = get_args(Kind)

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
    """Measurements of one kind. Keys that end in `_z` are in standard deviations of the series' usual noise."""

    evidence_id: str
    kind: Kind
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


def evidence_id(case_id: str, kind: Kind) -> str:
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


def version(rendered: str) -> str:
    """The content hash by which runs and decisions pin a case's evidence."""
    return sha256(rendered)[:24]
