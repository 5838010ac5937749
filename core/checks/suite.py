"""The checks. They establish that a finding is well formed and grounded, not that it is true."""

from collections.abc import Sequence
from dataclasses import replace

from casebench.core.agents.finding import Finding, Hypothesis
from casebench.core.checks import causal_wording, citations, numeric_consistency, procedure
from casebench.core.checks.submission import CheckResult, Fault, Submission

CHECKS = (
    procedure.schema,
    citations.evidence_exists,
    citations.evidence_retrieved,
    numeric_consistency.numeric_consistency,
    procedure.high_severity_review,
    causal_wording.causal_wording,
    procedure.reviewer_compatibility,
    procedure.tool_call_limit,
)
REWRITTEN_IN = {"numeric_consistency": 2, "causal_wording": 2}
"""The version of the checks since which each has judged as it does now. An older result of it cannot be redone."""
_FAULTS_SPELLED_OUT = 3
"""A reason stays readable; `claims` holds everything that failed."""


def run_checks(submission: Submission, kept: Sequence[CheckResult] = ()) -> tuple[CheckResult, ...]:
    """In the order of `CHECKS`. One that does not apply passes and says so. Those that are `kept` are not run."""
    given = {result.name: result for result in kept}
    first = (check for check in CHECKS if not check.last)
    done = {check.name: given.get(check.name) or _result(check.name, *check.examine(submission)) for check in first}
    submission = replace(submission, checked=tuple(done.values()))
    return tuple(done.get(check.name) or _result(check.name, *check.examine(submission)) for check in CHECKS)


def settled(submission: Submission, checks: Sequence[CheckResult]) -> Finding | None:
    """The finding as it is kept: `verified` stands only for a hypothesis whose evidence passed the checks."""
    finding = submission.finding
    if finding is None:
        return None
    claims = {claim for check in checks for claim in check.claims}
    misquoted = {quote.evidence_id for quote in finding.supporting_evidence if citations.label(quote) in claims}
    sound = {item.evidence_id for item in submission.evidence} & submission.shown - misquoted

    def settle(hypothesis: Hypothesis) -> Hypothesis:
        if hypothesis.status != "verified" or (hypothesis.evidence_ids and sound.issuperset(hypothesis.evidence_ids)):
            return hypothesis
        return hypothesis.model_copy(update={"status": "supported"})

    return finding.model_copy(update={"hypotheses": [settle(hypothesis) for hypothesis in finding.hypotheses]})


def _result(name: str, faults: Sequence[Fault], when_passed: str) -> CheckResult:
    if not faults:
        return CheckResult(name, True, when_passed)
    reasons = list(dict.fromkeys(fault.reason for fault in faults))
    if (more := len(reasons) - _FAULTS_SPELLED_OUT) > 0:
        reasons[_FAULTS_SPELLED_OUT:] = [f"And {more} more."]
    claims = dict.fromkeys(fault.claim for fault in faults if fault.claim is not None)
    return CheckResult(name, False, " ".join(reasons), tuple(claims))
