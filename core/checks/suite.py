"""The eight checks. They establish that a finding is well formed and grounded, not that it is true."""

from collections.abc import Sequence

from casebench.core.agents.finding import Finding, Hypothesis
from casebench.core.checks import citations
from casebench.core.checks.agreement import disagreements
from casebench.core.checks.causes import asserted_causes
from casebench.core.checks.grounding import ungrounded_numbers
from casebench.core.checks.quotes import misquotes
from casebench.core.checks.submission import CheckName, CheckResult, Fault, Submission

_NO_FINDING = "Does not apply: there is no finding."
_FAULTS_SPELLED_OUT = 3
"""A reason stays readable; `claims` holds everything that failed."""


def run_checks(submission: Submission) -> tuple[CheckResult, ...]:
    """All eight, always in the same order. One that does not apply passes and says so."""
    finding = submission.finding
    before = _without_finding(submission) if finding is None else _of_finding(submission, finding)
    limit = _tool_call_limit(submission)
    return (*before, _reviewer_compatibility(submission, (*before, limit)), limit)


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


def _without_finding(submission: Submission) -> tuple[CheckResult, ...]:
    names: tuple[CheckName, ...] = (
        "evidence_exists",
        "evidence_retrieved",
        "numeric_consistency",
        "high_severity_review",
        "causal_wording",
    )
    reason = f"There is no finding. {submission.failure or ''}".strip()
    return (CheckResult("schema", False, reason), *(CheckResult(name, True, _NO_FINDING) for name in names))


def _of_finding(submission: Submission, finding: Finding) -> tuple[CheckResult, ...]:
    cited = citations.all_cited(submission, finding)
    items = {item.evidence_id: item for item in submission.evidence if item.evidence_id in cited}
    invented = [Fault(f"{name} is not evidence of this case.", name) for name in cited if name not in items]
    unseen = [
        Fault(f"The analyst cites {name} but never saw it.", name) for name in cited if name not in submission.shown
    ]
    if not cited and not finding.abstained:
        unseen.append(Fault("The verdict cites no evidence."))
    inconsistent = [
        *misquotes(finding, items),
        *ungrounded_numbers(submission, finding, tuple(items.values())),
        *disagreements(finding),
    ]
    causes = asserted_causes(finding, tuple(items.values()))
    uncited = "" if cited else "Does not apply: nothing is cited."
    return (
        CheckResult("schema", True, "The finding has the required form."),
        _result("evidence_exists", invented, uncited or "Everything cited is evidence of this case."),
        _result("evidence_retrieved", unseen, uncited or "The analyst was shown everything that it cites."),
        _result(
            "numeric_consistency",
            inconsistent,
            "The numbers match the cited evidence, and the parts of the answer agree with each other.",
        ),
        _high_severity_review(finding),
        _result("causal_wording", causes, "No wording asserts a cause that the cited evidence does not state."),
    )


def _high_severity_review(finding: Finding) -> CheckResult:
    if finding.severity != "high":
        return CheckResult("high_severity_review", True, "Does not apply: the severity is not high.")
    faults = [] if finding.requires_human_review else [Fault("The severity is high, but no review is requested.")]
    return _result("high_severity_review", faults, "The severity is high, and a review is requested.")


def _reviewer_compatibility(submission: Submission, others: Sequence[CheckResult]) -> CheckResult:
    review = submission.review
    if review is None:
        why = (
            "no reviewer agent was asked" if submission.review_failure is None else "the reviewer agent did not answer"
        )
        return CheckResult("reviewer_compatibility", True, f"Does not apply: {why}.")
    if review.decision == "approve":
        sound = all(check.passed for check in others)
        faults = [] if sound else [Fault("The reviewer agent approved a finding that fails another check.")]
        return _result("reviewer_compatibility", faults, "The reviewer agent approved, and the other checks pass.")
    explained = any(reason.strip() for reason in review.reasons)
    faults = [] if explained else [Fault("The reviewer agent objected without giving a reason.")]
    return _result("reviewer_compatibility", faults, "The reviewer agent gave reasons for its objection.")


def _tool_call_limit(submission: Submission) -> CheckResult:
    made = len(submission.calls)
    if not made:
        return CheckResult("tool_call_limit", True, "Does not apply: no tool was called.")
    refused = sum(call.status == "over_budget" for call in submission.calls)
    faults = [Fault(f"The analyst went over its budget of tool calls: {refused} of {made} refused.")] if refused else []
    return _result("tool_call_limit", faults, f"The analyst kept to its budget of tool calls, and made {made}.")


def _result(name: CheckName, faults: Sequence[Fault], when_passed: str) -> CheckResult:
    if not faults:
        return CheckResult(name, True, when_passed)
    reasons = list(dict.fromkeys(fault.reason for fault in faults))
    if (more := len(reasons) - _FAULTS_SPELLED_OUT) > 0:
        reasons[_FAULTS_SPELLED_OUT:] = [f"And {more} more."]
    claims = dict.fromkeys(fault.claim for fault in faults if fault.claim is not None)
    return CheckResult(name, False, " ".join(reasons), tuple(claims))
