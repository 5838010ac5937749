"""What the checks look at, and what they answer."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from casebench.core.agents.briefing import Question
from casebench.core.agents.finding import Finding, Review
from casebench.evidence.items import Evidence
from casebench.evidence.tools import LoggedCall

CheckName = Literal[
    "schema",
    "evidence_exists",
    "evidence_retrieved",
    "numeric_consistency",
    "high_severity_review",
    "causal_wording",
    "reviewer_compatibility",
    "tool_call_limit",
]


@dataclass(frozen=True)
class Submission:
    """Everything that the agents produced for one case and trial."""

    question: Question
    evidence: Evidence
    shown: frozenset[str]
    """IDs of the items whose values reached the analyst."""
    finding: Finding | None
    failure: str | None = None
    """Why there is no finding."""
    calls: tuple[LoggedCall, ...] = ()
    review: Review | None = None
    review_failure: str | None = None
    """Why a reviewer that was asked gave no answer. With no `review` either, none was asked."""


@dataclass(frozen=True)
class CheckResult:
    name: CheckName
    passed: bool
    reason: str
    claims: tuple[str, ...] = ()
    """What failed, exactly as the finding has it: a whole text, an evidence ID, or `ID.field` for a quoted value."""


class Fault(NamedTuple):
    """One thing that is wrong: a sentence for the reviewer, and the claim that it concerns, if there is one."""

    reason: str
    claim: str | None = None
