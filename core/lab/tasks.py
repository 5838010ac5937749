"""Which tool did which task in some runs, and what was verified. Every count is read from the stored results."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from casebench.core.domain.result import Result
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import RunSpec
from casebench.core.store.results import iter_results
from casebench.core.store.workspace import Store
from casebench.data.wording import plain
from casebench.evidence.drilling.driller import QUESTIONS
from casebench.evidence.tools import TOOLS

_TOOL_NAMES = [tool.name for tool in (*TOOLS, *QUESTIONS)]
_FETCH, _WRITE, _REVIEW, _CHECK, _ROUTE = _ORDER = (
    "Fetch evidence",
    "Write findings",
    "Audit findings",
    "Check findings",
    "Route cases",
)
_PASSED = {
    _FETCH: "calls were valid, within the case and within budget",
    _WRITE: "answers fit the schema",
    _REVIEW: "were approved; the audits themselves were not verified",
    _CHECK: "findings passed this check",
    _ROUTE: "went to a person; the rest were closed unseen",
}


@dataclass(frozen=True)
class DoneTask:
    task: str
    tool: str
    times: int
    passed: int
    verified: str


def tasks_of(store: Store, runs: Sequence[Run]) -> list[DoneTask]:
    times: Counter[tuple[str, str]] = Counter()
    passed: Counter[tuple[str, str]] = Counter()
    for run in runs:
        for stored in (stored for page in iter_results(store, run) for stored in page):
            for task, tool, well in _steps(run.spec, stored.result):
                times[task, tool] += 1
                passed[task, tool] += well
    keys = sorted(times, key=lambda key: _ORDER.index(key[0]))
    return [
        DoneTask(*key, times[key], passed[key], f"{passed[key]:,} of {times[key]:,} {_PASSED[key[0]]}") for key in keys
    ]


def _steps(spec: RunSpec, result: Result) -> Iterator[tuple[str, str, bool]]:
    for call in result.calls:
        yield _FETCH, call.name if call.name in _TOOL_NAMES else "A tool that does not exist", call.status == "ok"
    yield _WRITE, spec.producer[0].upper() + spec.producer[1:], result.finding is not None
    if result.review or result.review_failure:
        reviewer = spec.review_producer[0].upper() + spec.review_producer[1:]
        yield _REVIEW, reviewer, result.review is not None and result.review.decision == "approve"
    if result.finding:
        # Whatever is a finding has passed the schema check, which the row for writing already counts.
        for check in (check for check in result.checks if check.name != "schema"):
            yield _CHECK, plain(check.name), check.passed
    yield _ROUTE, "The escalation policy", result.disposition == "escalated"
