"""What can be exported: each kind's columns, and its rows a page at a time."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from casebench.core.domain.datasets import Dataset, StoredCase
from casebench.core.domain.incidents import Incident
from casebench.core.domain.record import EntryFilter
from casebench.core.domain.result import Transcript
from casebench.core.domain.runs import Run
from casebench.core.render.incidents import incident_row
from casebench.core.review.decisions import list_decisions
from casebench.core.review.incidents import list_incidents
from casebench.core.store.cases import list_cases, list_truth, load_evidence
from casebench.core.store.datasets import get_dataset
from casebench.core.store.queue import reopened_cases
from casebench.core.store.record_search import entries_page
from casebench.core.store.results import StoredResult, iter_attempts, iter_results
from casebench.core.store.runs import get_run
from casebench.core.store.series import observations
from casebench.core.store.workspace import Store
from casebench.core.support.formats import ColumnType, Format, Page, PagedRows, write
from casebench.data.errors import InputError
from casebench.data.wording import encodable

_PAGE_CASES = 500
_PAGE_OBSERVATIONS = 50_000


@dataclass(frozen=True)
class Export:
    columns: Mapping[str, ColumnType]
    of: Literal["dataset", "run", "workspace"]
    pages: Callable[[Store, str], Iterator[Page]]


def open_export(store: Store, kind: str, name: str | None = None) -> PagedRows:
    """`name` is a dataset or a run, as the kind needs. It is checked now, before anything is written."""
    if kind not in EXPORTS:
        raise InputError(f'There is no export "{kind}". Choose from: {", ".join(EXPORTS)}.')
    export = EXPORTS[kind]
    if name is not None:
        (get_dataset if export.of == "dataset" else get_run)(store, name)
    elif export.of != "workspace":
        raise InputError(f"To export {kind}, name the {export.of}. `casebench {export.of}s` lists them.")
    return PagedRows(export.columns, export.pages(store, name or ""))


def export_bytes(store: Store, kind: str, name: str | None = None, file_format: Format = "csv") -> bytes:
    """A whole export in memory, for a download."""
    sink = io.BytesIO()
    write(open_export(store, kind, name), file_format, sink)
    return sink.getvalue()


def _cases(store: Store, dataset: str) -> Iterator[Page]:
    for page in _case_pages(store, dataset):
        yield [_case_row(stored) for stored in page]


def _observations(store: Store, dataset: str) -> Iterator[Page]:
    for table in observations(store, dataset):
        for batch in table.rename_columns({"time": "timestamp"}).to_batches(_PAGE_OBSERVATIONS):
            yield batch.to_pylist()


def _evidence(store: Store, dataset: str) -> Iterator[Page]:
    for page in _case_pages(store, dataset):
        rendered = load_evidence(store, [stored.evidence_key for stored in page])
        yield [
            {"case_id": stored.case.case_id, "evidence_version": stored.evidence_version, **item}
            for stored in page
            for item in json.loads(rendered[stored.evidence_key])
        ]


def _truth(store: Store, dataset: str) -> Iterator[Page]:
    yield [vars(truth) | {"mechanisms": list(truth.mechanisms)} for truth in list_truth(store, dataset)]


def _incidents(store: Store, dataset: str) -> Iterator[Page]:
    # Not a generator, so that a synthetic dataset is refused before anything is written.
    return iter(incident_table(get_dataset(store, dataset), list_incidents(store, dataset)).pages)


def incident_table(dataset: Dataset, incidents: Sequence[Incident]) -> PagedRows:
    return PagedRows(EXPORTS["incidents"].columns, [[incident_row(each, dataset) for each in incidents]])


def _findings(store: Store, name: str) -> Iterator[Page]:
    run = get_run(store, name)
    reopened = reopened_cases(store, run.name)
    for page in iter_results(store, run):
        yield [_finding_row(run, stored, stored.result.case_id in reopened) for stored in page]


def _transcripts(store: Store, name: str) -> Iterator[Page]:
    run = get_run(store, name)
    for page in iter_results(store, run, transcripts=True):
        yield [_transcript_row(run, stored) for stored in page]


def _attempts(store: Store, name: str) -> Iterator[Page]:
    run = get_run(store, name)
    for page in iter_attempts(store, run):
        yield [
            _transcript_row(run, stored)
            | vars(stored.result.usage)
            | _failures(stored)
            | {"attempt": stored.attempt, "replaced": replaced}
            for stored, replaced in page
        ]


def _failures(stored: StoredResult) -> dict[str, str | None]:
    failures = {"failure": stored.result.failure, "review_failure": stored.result.review_failure}
    return {column: text and encodable(text) for column, text in failures.items()}


def _decisions(store: Store, run: str) -> Iterator[Page]:
    decisions = list_decisions(store)
    outdated, _ = entries_page(store, EntryFilter(mark="evidence_changed"), size=len(decisions) + 1)
    changed = {row.entry.seq for row in outdated}
    yield [
        {**vars(decision), **vars(decision.ruling), **vars(decision.basis)}
        | {"case_id": decision.case_id, "decided_at": decision.recorded_at, "evidence_changed": decision.seq in changed}
        for decision in decisions
        if run in ("", decision.basis.run)
    ]


def _case_pages(store: Store, dataset: str) -> Iterator[list[StoredCase]]:
    cases = list_cases(store, dataset)
    return (cases[start : start + _PAGE_CASES] for start in range(0, len(cases), _PAGE_CASES))


def _case_row(stored: StoredCase) -> dict[str, Any]:
    return {
        **vars(stored.case),
        **stored.case.key._asdict(),
        "owner": stored.owner,
        "rule_baseline": stored.baseline.anomaly,
        "evidence_version": stored.evidence_version,
    }


def _finding_row(run: Run, stored: StoredResult, reopened: bool) -> dict[str, Any]:
    result, finding = stored.result, stored.result.finding
    return {
        **_case_row(stored.case),
        "run": run.name,
        "trial": result.trial,
        "producer": run.at(stored.stored_at).spec.producer,
        "verdict": finding.verdict if finding else None,
        "severity": finding.severity if finding else None,
        "mechanism": finding.anomaly_type if finding else None,
        "confidence": finding.confidence_score if finding else None,
        "summary": finding.summary if finding else None,
        "location": finding.location if finding else None,
        "disposition": result.disposition,
        "escalated": reopened or result.disposition == "escalated",
        "triggers": list(result.triggers),
        "tool_calls": len(result.calls),
        "finding": finding.model_dump() if finding else None,
        "failure": result.failure and encodable(result.failure),
        "checks": [{"name": check.name, "passed": check.passed, "reason": check.reason} for check in result.checks],
        "review": result.review.model_dump() if result.review else None,
        "handoff": asdict(result.handoff) if result.handoff else None,
    }


def _transcript_row(run: Run, stored: StoredResult) -> dict[str, Any]:
    transcript = Transcript.unpack(stored.packed_transcript or b"")
    conversations = {
        agent: [{"role": "assistant" if turn % 2 else "user", **message} for turn, message in enumerate(messages)]
        for agent, messages in asdict(transcript).items()
    }
    producer = run.at(stored.stored_at).spec.producer
    return {**vars(stored.result), "run": run.name, "producer": producer, **conversations}


def _columns(names: str, **types: ColumnType) -> dict[str, ColumnType]:
    """In the order of `names`. A column is text unless `types` or `_USUAL_TYPES` says otherwise."""
    return {name: types.get(name) or _USUAL_TYPES.get(name, "text") for name in names.split()}


_MARKS = "evidence_changed awaiting_second truth_revealed blind blind_verdict"
_NAMES_BY_TYPE: dict[ColumnType, str] = {
    "time": "as_of timestamp decided_at opened_at recovered_at",
    "integer": "trial tool_calls seq attempt input_tokens output_tokens cached_tokens",
    "number": "value sample_size missing_rate confidence effect detection_limit cost latency",
    "flag": f"anomaly verdict agent_verdict rule_baseline escalated needs_person injected replaced estimated {_MARKS}",
    "nested": "values mechanisms triggers finding checks review handoff analyst reviewer models case_ids reasons",
}
_USUAL_TYPES = {name: kind for kind, names in _NAMES_BY_TYPE.items() for name in names.split()}
_CASE = "case_id world model metric segment as_of origin owner rule_baseline evidence_version"
_TRUTH = "case_id anomaly scenario difficulty severity mechanisms needs_person cluster incident twin injected effect"
_FINDING = "run trial producer verdict severity mechanism confidence summary disposition escalated triggers tool_calls"
_DECISION = "seq case_id action reviewer note decided_at anomaly verdict severity mechanism"
_BASIS = "dataset model metric segment as_of run trial agent_verdict agent_severity evidence_version"
_ATTEMPT = "case_id run trial attempt replaced producer evidence_version disposition failure review_failure"
_INCIDENT = "incident_id models opened_at course status severity needs_attention case_ids summary"
_USAGE = "input_tokens output_tokens cached_tokens estimated cost latency"

EXPORTS = {
    "cases": Export(_columns(_CASE), "dataset", _cases),
    "observations": Export(
        _columns("timestamp world model metric segment value sample_size missing_rate"), "dataset", _observations
    ),
    "evidence": Export(
        _columns("case_id evidence_id kind title values source observed_at evidence_version"), "dataset", _evidence
    ),
    "truth": Export(_columns(f"{_TRUTH} detection_limit"), "dataset", _truth),
    "incidents": Export(
        _columns(f"{_INCIDENT} reasons recovered_at owner due ticket until", needs_attention="flag"),
        "dataset",
        _incidents,
    ),
    "findings": Export(
        _columns(f"{_CASE} {_FINDING} finding failure checks review handoff location", location="nested"),
        "run",
        _findings,
    ),
    "transcripts": Export(_columns("case_id run trial producer analyst reviewer"), "run", _transcripts),
    "attempts": Export(_columns(f"{_ATTEMPT} {_USAGE} analyst reviewer"), "run", _attempts),
    # Here the reviewer is a person's name, not an agent's conversation.
    "decisions": Export(_columns(f"{_DECISION} {_BASIS} hash {_MARKS}", reviewer="text"), "workspace", _decisions),
}
