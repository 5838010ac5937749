"""What an analyst did on each case, cut down to what the investigation figures and the failure kinds need."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from pydantic_core import from_json

from casebench.data.series import UNASSIGNED
from casebench.evidence.tools.executor import QUESTION_NAMES

_Fields = Mapping[str, Any]


class Origin(NamedTuple):
    """An evidence item without its values."""

    evidence_id: str
    kind: str
    source: str | None = None
    observed_at: str | None = None


class Trace(NamedTuple):
    """The defaults describe a case on which nothing was done."""

    first_named: tuple[str, ...] = ()
    """Mechanisms that the first turn's tool calls set out to test."""
    ranked: tuple[str, ...] = ()
    """Mechanisms in the finding, the most probable first."""
    backed: tuple[str, ...] = ()
    """Those that are supported or verified."""
    verified: tuple[str, ...] = ()
    eliminated: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()
    """The kinds of evidence whose values reached the analyst."""
    cited: int = 0
    sourced: int = 0
    sources: int = 0
    calls: int = 0
    distinct_calls: int = 0
    useful_calls: int = 0
    """Those that brought fixed evidence that the analyst did not have yet."""
    turns: int = 0
    usable_handoff: bool = False
    useful_questions: int = 0
    """Calls that drilled down and brought a new answer. They have a budget of their own."""


Traces = Mapping[tuple[str, int], Trace]
"""By case and trial. A missing result has no entry."""


def trace(stored: str, evidence: Iterable[Origin]) -> Trace:
    """`stored` is a `Result` as JSON. It was validated when it was made, and doing so again is most of the cost."""
    result = parsed(stored)
    of_the_run = origins((*result.get("added", ()), *result.get("drilled", ())))
    items = {item.evidence_id: item for item in (*evidence, *of_the_run)}
    finding, calls = result["finding"], result["calls"]
    cited = _cited(finding) if finding else set()
    real = [items[name] for name in cited if name in items]
    hypotheses = finding["hypotheses"] if finding else ()

    def having(*statuses: str) -> tuple[str, ...]:
        return _once(each["mechanism"] for each in hypotheses if each["status"] in statuses)

    fetched: set[str] = set()
    useful: list[bool] = []
    for call in calls:
        if not fetched.issuperset(call["shown"]):
            useful.append(call["name"] in QUESTION_NAMES)
        fetched.update(call["shown"])
    # Asking for the same items again is a repeat, whatever the call says that it is testing.
    distinct = {(c["name"], tuple(c["shown"]) if c["status"] == "ok" else c["arguments"]) for c in calls}
    return Trace(
        first_named=_once(name for call in calls if call["turn"] == 1 for name in call["testing"]),
        ranked=_ranked(finding) if finding else (),
        backed=having("supported", "verified"),
        verified=having("verified"),
        eliminated=having("eliminated"),
        seen=_once(item.kind for name, item in items.items() if name in result["shown"]),
        cited=len(cited),
        sourced=sum(bool(item.source and item.observed_at) for item in real),
        sources=len({item.source for item in real if item.source}),
        calls=len(calls),
        distinct_calls=len(distinct),
        useful_calls=useful.count(False),
        useful_questions=useful.count(True),
        turns=result["turns"],
        usable_handoff=_usable(result["handoff"]),
    )


def origins(items: Iterable[_Fields]) -> Iterator[Origin]:
    return (Origin(*(item[name] for name in Origin._fields)) for item in items)


def parsed(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError:
        # The faster parser refuses half a surrogate pair, which a model can send.
        return json.loads(text)


def _cited(finding: _Fields) -> set[str]:
    quoted = (quote["evidence_id"] for quote in finding["supporting_evidence"])
    return set(finding["evidence_ids"]).union(quoted, *(each["evidence_ids"] for each in finding["hypotheses"]))


def _ranked(finding: _Fields) -> tuple[str, ...]:
    weighed = _once(each["mechanism"] for each in sorted(finding["hypotheses"], key=lambda each: -each["probability"]))
    return weighed if finding["anomaly_type"] in weighed else (finding["anomaly_type"], *weighed)


def _usable(handoff: _Fields | None) -> bool:
    if handoff is None or handoff["owner"].strip() in ("", UNASSIGNED):
        return False
    return all((handoff["known"].strip(), handoff["evidence_ids"], "".join(handoff["unresolved"]).strip()))


def _once(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
