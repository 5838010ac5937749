"""The two ways in which evidence reaches the analyst, and the reviewer agent that audits its finding."""

from dataclasses import dataclass
from typing import Literal

from casebench.core.agents import briefing
from casebench.core.agents.briefing import Question
from casebench.core.agents.conversation import DEADLINE_SECONDS, Conversation, Task, converse
from casebench.core.agents.finding import Finding, Review
from casebench.core.agents.prompts import drilling_definitions
from casebench.core.providers.protocol import MAX_OUTPUT_TOKENS, Provider
from casebench.evidence.drilling.driller import DEFAULT_QUESTIONS, Driller
from casebench.evidence.items import Evidence
from casebench.evidence.kinds import KINDS
from casebench.evidence.tools.executor import DEFAULT_BUDGET, LoggedCall, ToolExecutor

Architecture = Literal["tool-using", "single-shot"]


@dataclass(frozen=True)
class Investigation:
    """`shown` holds the IDs of the items whose values reached the analyst."""

    conversation: Conversation[Finding]
    calls: tuple[LoggedCall, ...]
    shown: frozenset[str]
    drilled: Evidence = ()


@dataclass(frozen=True)
class Analyst:
    provider: Provider
    system: str
    architecture: Architecture = "tool-using"
    tool_budget: int = DEFAULT_BUDGET
    deadline_seconds: float = DEADLINE_SECONDS
    max_tokens: int = MAX_OUTPUT_TOKENS
    effort: str | None = None
    questions: int = DEFAULT_QUESTIONS
    images: bool = True

    def investigate(
        self, question: Question, evidence: Evidence, trial: int = 1, driller: Driller | None = None
    ) -> Investigation:
        executor = None
        if self.architecture == "tool-using":
            given = driller.contents() if driller else ()
            executor = ToolExecutor(evidence, self.tool_budget, driller, self.questions, self.images)
            opening = briefing.tool_using_opening(question, self.tool_budget, given, self.questions)
        else:
            given = driller.digest(self.questions) if driller else ()
            opening = briefing.single_shot_opening(question, (*evidence, *given))
        task = Task(
            "analyst",
            _system(self.system, given),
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
            return Investigation(conversation, (), frozenset(item.evidence_id for item in (*evidence, *given)), given)
        shown = {evidence_id for call in executor.log for evidence_id in call.shown}
        shown.update(item.evidence_id for item in given)
        return Investigation(conversation, tuple(executor.log), frozenset(shown), (*given, *executor.drilled.values()))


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
        system = _system(self.system, evidence)
        task = Task(
            "reviewer", system, opening, Review, None, trial, self.deadline_seconds, self.max_tokens, self.effort
        )
        return converse(self.provider, task)


def _system(system: str, evidence: Evidence) -> str:
    """Only a case on which questions can be asked pays for their definitions."""
    return f"{system}\n\n{drilling_definitions()}" if any(KINDS[item.kind].asked for item in evidence) else system
