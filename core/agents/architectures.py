"""The two ways in which evidence reaches the analyst, and the reviewer agent that audits its finding."""

from dataclasses import dataclass
from typing import Literal

from casebench.core.agents import briefing
from casebench.core.agents.briefing import Question
from casebench.core.agents.conversation import DEADLINE_SECONDS, Conversation, Task, converse
from casebench.core.agents.finding import Finding, Review
from casebench.core.providers.protocol import MAX_OUTPUT_TOKENS, Provider
from casebench.evidence.items import Evidence
from casebench.evidence.tools.executor import DEFAULT_BUDGET, LoggedCall, ToolExecutor

Architecture = Literal["tool-using", "single-shot"]


@dataclass(frozen=True)
class Investigation:
    """`shown` holds the IDs of the items whose values reached the analyst."""

    conversation: Conversation[Finding]
    calls: tuple[LoggedCall, ...]
    shown: frozenset[str]


@dataclass(frozen=True)
class Analyst:
    provider: Provider
    system: str
    architecture: Architecture = "tool-using"
    tool_budget: int = DEFAULT_BUDGET
    deadline_seconds: float = DEADLINE_SECONDS
    max_tokens: int = MAX_OUTPUT_TOKENS
    effort: str | None = None

    def investigate(self, question: Question, evidence: Evidence, trial: int = 1) -> Investigation:
        executor = ToolExecutor(evidence, self.tool_budget) if self.architecture == "tool-using" else None
        if executor:
            opening = briefing.tool_using_opening(question, self.tool_budget)
        else:
            opening = briefing.single_shot_opening(question, evidence)
        task = Task(
            "analyst",
            self.system,
            opening,
            Finding,
            executor,
            trial,
            self.deadline_seconds,
            self.max_tokens,
            self.effort,
        )
        conversation = converse(self.provider, task)
        if executor is None:
            return Investigation(conversation, (), frozenset(item.evidence_id for item in evidence))
        shown = frozenset(evidence_id for call in executor.log for evidence_id in call.shown)
        return Investigation(conversation, tuple(executor.log), shown)


@dataclass(frozen=True)
class Reviewer:
    provider: Provider
    system: str
    deadline_seconds: float = DEADLINE_SECONDS
    max_tokens: int = MAX_OUTPUT_TOKENS
    effort: str | None = None

    def review(self, question: Question, evidence: Evidence, finding: Finding, trial: int = 1) -> Conversation[Review]:
        """It gets all the evidence, so that it can point at what the analyst did not fetch."""
        opening = briefing.review_opening(question, evidence, finding)
        task = Task(
            "reviewer", self.system, opening, Review, None, trial, self.deadline_seconds, self.max_tokens, self.effort
        )
        return converse(self.provider, task)
