"""What the checks look at, and what they answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from casebench.core.agents.briefing import Question
from casebench.core.agents.finding import Finding, Review
from casebench.evidence.items import Evidence
from casebench.evidence.tools.executor import LoggedCall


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
    checked: tuple["CheckResult", ...] = ()
    """For a check that runs `last`: the results of all the others."""


@dataclass(frozen=True)
class CheckResult:
    name: str
    passed: bool
    reason: str
    claims: tuple[str, ...] = ()
    """What failed, exactly as the finding has it: a whole text, an evidence ID, or `ID.field` for a quoted value."""


class Fault(NamedTuple):
    """One thing that is wrong: a sentence for the reviewer, and the claim that it concerns, if there is one."""

    reason: str
    claim: str | None = None


Examined = tuple[Sequence[Fault], str]
"""What a check found, and what to say if that is nothing."""


@dataclass(frozen=True)
class Check:
    name: str
    label: str
    examine: Callable[[Submission], Examined]
    last: bool = False


def check(name: str, label: str, *, last: bool = False) -> Callable[[Callable[[Submission], Examined]], Check]:
    return lambda examine: Check(name, label, examine, last)


def finding_check(name: str, label: str) -> Callable[[Callable[[Submission, Finding], Examined]], Check]:
    """For a check that does not apply without a finding."""
    absent: Examined = (), "Does not apply: there is no finding."
    return lambda examine: Check(name, label, lambda given: examine(given, given.finding) if given.finding else absent)
