"""What an analyst did on each case, cut down to what the investigation figures and the failure kinds need."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter

from casebench.core.agents.finding import Finding
from casebench.core.checks.escalation import Handoff
from casebench.core.runs.result import Result
from casebench.core.store.cases import load_evidence
from casebench.core.store.results import iter_results
from casebench.core.store.runs import Run
from casebench.core.store.workspace import Store
from casebench.data.series import UNASSIGNED


@dataclass(frozen=True)
class Origin:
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
    """Those that brought evidence that the analyst did not have yet."""
    turns: int = 0
    usable_handoff: bool = False


Traces = Mapping[tuple[str, int], Trace]
"""By case and trial. A missing result has no entry."""
_ORIGINS = TypeAdapter(list[Origin])


def read_traces(store: Store, run: Run) -> Traces:
    """Only one page of results and evidence is in memory at a time."""
    traces: dict[tuple[str, int], Trace] = {}
    alike: dict[Trace, Trace] = {}
    for page in iter_results(store, run):
        evidence = load_evidence(store, {stored.case.evidence_key for stored in page})
        origins = {key: _ORIGINS.validate_json(items) for key, items in evidence.items()}
        for stored in page:
            one = trace(stored.result, origins.get(stored.case.evidence_key, ()))
            traces[stored.result.case_id, stored.result.trial] = alike.setdefault(one, one)
    return traces


def trace(result: Result, evidence: Iterable[Origin]) -> Trace:
    items = {item.evidence_id: item for item in evidence}
    finding, calls = result.finding, result.calls
    cited = finding.cited_ids if finding else []
    real = [items[name] for name in cited if name in items]

    def having(*statuses: str) -> tuple[str, ...]:
        return _once(each.mechanism for each in (finding.hypotheses if finding else ()) if each.status in statuses)

    fetched: set[str] = set()
    useful = 0
    for call in calls:
        useful += not fetched.issuperset(call.shown)
        fetched.update(call.shown)
    return Trace(
        first_named=_once(name for call in calls if call.turn == 1 for name in call.testing),
        ranked=_ranked(finding) if finding else (),
        backed=having("supported", "verified"),
        verified=having("verified"),
        eliminated=having("eliminated"),
        seen=tuple(item.kind for name, item in items.items() if name in result.shown),
        cited=len(cited),
        sourced=sum(bool(item.source and item.observed_at) for item in real),
        sources=len({item.source for item in real if item.source}),
        calls=len(calls),
        # Asking for the same items again is a repeat, whatever the call says that it is testing.
        distinct_calls=len({(call.name, call.shown if call.status == "ok" else call.arguments) for call in calls}),
        useful_calls=useful,
        turns=result.turns,
        usable_handoff=_usable(result.handoff),
    )


def _ranked(finding: Finding) -> tuple[str, ...]:
    weighed = _once(each.mechanism for each in sorted(finding.hypotheses, key=lambda each: -each.probability))
    return weighed if finding.anomaly_type in weighed else (finding.anomaly_type, *weighed)


def _usable(handoff: Handoff | None) -> bool:
    if handoff is None:
        return False
    has_owner = handoff.owner.strip() not in ("", UNASSIGNED)
    return has_owner and all((handoff.known.strip(), handoff.evidence_ids, "".join(handoff.unresolved).strip()))


def _once(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
