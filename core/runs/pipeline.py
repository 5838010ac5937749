"""One case, from evidence to disposition: investigate, review, check, escalate."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from casebench.core.agents.architectures import Analyst, Reviewer
from casebench.core.agents.briefing import Question
from casebench.core.agents.faults import FaultyProvider
from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.agents.prompts import Prompts, load_prompts
from casebench.core.checks import escalation
from casebench.core.checks.submission import CheckResult, Submission
from casebench.core.checks.suite import run_checks, settled
from casebench.core.domain.result import Result, Transcript
from casebench.core.domain.spec import RunSpec
from casebench.core.providers.protocol import Provider, total_usage
from casebench.core.providers.registry import make_provider
from casebench.core.support.versions import VERSIONS
from casebench.data.cases import Case
from casebench.data.series import World
from casebench.evidence import items
from casebench.evidence.drilling.driller import Driller, FromData
from casebench.evidence.drilling.reach import Reach
from casebench.evidence.items import Evidence


@dataclass(frozen=True)
class CaseInput:
    """One case and trial, with its rendered evidence. It holds no truth, and can be sent to another process."""

    question: Question
    evidence: str
    owner: str
    trial: int = 1
    added: Evidence = ()
    memory: int | None = None
    """As in `Result`."""
    world: World | None = None
    """With its cubes, if questions may be asked of it."""

    @property
    def items(self) -> Evidence:
        return items.merged(items.parse(self.evidence), self.added)


@dataclass(frozen=True)
class Pipeline:
    spec: RunSpec
    analyst: Analyst
    reviewer: Reviewer | None

    def process(
        self, given: CaseInput, driller: Driller | None = None, kept: Sequence[CheckResult] = ()
    ) -> tuple[Result, Transcript]:
        """For a replay, a `driller` answers questions in place of the case's data, and `kept` checks are not run."""
        started = time.perf_counter()
        question, trial = given.question, given.trial
        whole = given.items
        evidence = tuple(item for item in whole if item.kind not in self.spec.withheld)
        withheld = tuple(item for item in whole if item.kind in self.spec.withheld)

        if given.world and not driller:
            case = Case(question.case_id, given.world.name, question.key, question.as_of, "")
            driller = FromData(Reach(given.world, case), self.spec.withheld)
        investigation = self.analyst.investigate(question, evidence, trial, driller)
        evidence += investigation.drilled
        analysis = investigation.conversation
        finding = analysis.answer

        reviewing = self.reviewer.review(question, evidence, finding, trial) if self.reviewer and finding else None
        review, review_failure = (reviewing.answer, reviewing.failure) if reviewing else (None, None)

        calls, shown = investigation.calls, investigation.shown
        submission = Submission(question, evidence, shown, finding, analysis.failure, calls, review, review_failure)
        checks = run_checks(submission, kept)

        triggers = escalation.triggers(submission, checks, self.spec.policy, withheld)
        result = Result(
            case_id=question.case_id,
            trial=trial,
            evidence_version=items.version(given.evidence),
            finding=settled(submission, checks),
            failure=analysis.failure,
            corrected=analysis.corrected,
            review=review,
            review_failure=review_failure,
            checks=checks,
            triggers=triggers,
            disposition=escalation.disposition(finding, triggers),
            handoff=escalation.handoff(submission, checks, triggers, given.owner) if triggers else None,
            calls=calls,
            shown=tuple(sorted(shown)),
            turns=len(analysis.replies),
            usage=total_usage([analysis.usage, reviewing.usage] if reviewing else [analysis.usage]),
            latency=time.perf_counter() - started,
            added=given.added,
            memory=given.memory,
            checks_version=VERSIONS["checks"],
            drilled=investigation.drilled,
        )
        return result, Transcript(analysis.messages, reviewing.messages if reviewing else ())


def make_pipeline(
    spec: RunSpec, provider: Provider | None = None, *, prompts: Prompts | None = None, reviewer: Provider | None = None
) -> Pipeline:
    """`provider`, `prompts` and `reviewer` stand in for those that the spec names."""
    prompts = prompts or load_prompts(spec.prompt)
    if reviewer is None and spec.review_agent == "offline":
        reviewer = OfflineProvider()
    elif reviewer is None and provider is None and spec.review_model:
        reviewer = make_provider(spec.provider, spec.review_model, spec.base_url, spec.api)
    if provider is None:
        provider = make_provider(spec.provider, spec.model, spec.base_url, spec.api) if spec.live else OfflineProvider()
    answering = FaultyProvider(provider, spec.faults, spec.fault_seed) if spec.faults else provider
    analyst = Analyst(
        answering,
        prompts.analyst,
        spec.architecture,
        spec.tool_budget,
        max_tokens=spec.max_tokens,
        effort=spec.effort,
        questions=spec.question_budget,
        images=spec.sees_images,
    )
    if spec.review_agent == "none":
        return Pipeline(spec, analyst, None)
    auditor = Reviewer(reviewer or provider, prompts.reviewer, max_tokens=spec.max_tokens, effort=spec.effort)
    return Pipeline(spec, analyst, auditor)
