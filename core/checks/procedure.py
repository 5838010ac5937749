"""Whether the agents kept to the rules: an answer in the schema, the budget, and asking for and giving reviews."""

from casebench.core.agents.finding import Finding
from casebench.core.checks.submission import Examined, Fault, Submission, check, finding_check


@check("schema", "Well-formed answer")
def schema(submission: Submission) -> Examined:
    missing = Fault(f"There is no finding. {submission.failure or ''}".strip())
    return [] if submission.finding else [missing], "The finding has the required form."


@finding_check("high_severity_review", "High severity asks for review")
def high_severity_review(_: Submission, finding: Finding) -> Examined:
    if finding.severity != "high":
        return [], "Does not apply: the severity is not high."
    faults = [] if finding.requires_human_review else [Fault("The severity is high, but no review is requested.")]
    return faults, "The severity is high, and a review is requested."


@check("reviewer_compatibility", "Reviewer agent is consistent", last=True)
def reviewer_compatibility(submission: Submission) -> Examined:
    if (review := submission.review) is None:
        asked = submission.review_failure is not None
        return [], f"Does not apply: {'the reviewer agent did not answer' if asked else 'no reviewer agent was asked'}."
    if review.decision == "approve":
        sound = all(result.passed for result in submission.checked)
        faults = [] if sound else [Fault("The reviewer agent approved a finding that fails another check.")]
        return faults, "The reviewer agent approved, and the other checks pass."
    explained = any(reason.strip() for reason in review.reasons)
    faults = [] if explained else [Fault("The reviewer agent objected without giving a reason.")]
    return faults, "The reviewer agent gave reasons for its objection."


@check("tool_call_limit", "Within the tool budget")
def tool_call_limit(submission: Submission) -> Examined:
    if not (made := len(submission.calls)):
        return [], "Does not apply: no tool was called."
    refused = sum(call.status == "over_budget" for call in submission.calls)
    faults = [Fault(f"The analyst went over its budget of tool calls: {refused} of {made} refused.")] if refused else []
    return faults, f"The analyst kept to its budget of tool calls, and made {made}."
