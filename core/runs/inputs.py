"""What a run hands the pipeline for each case: its stored evidence, brought up to date, and earlier decisions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from casebench.core.agents.briefing import Question
from casebench.core.domain.datasets import StoredCase
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import drills
from casebench.core.runs.learning import Lessons
from casebench.core.runs.pipeline import CaseInput
from casebench.core.runs.plan import Plan
from casebench.core.store.cases import load_evidence
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import read_record
from casebench.core.store.results import results_on
from casebench.core.store.runs import Todo
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.evidence import items
from casebench.evidence.build import build_evidence
from casebench.evidence.items import Evidence
from casebench.evidence.kinds.earlier_decisions import KIND as EARLIER_DECISIONS

_BATCH_CASES = 500
_BATCH_WORLDS = 25
"""Each generated case has a world of its own."""
CaseJob = tuple[StoredCase, CaseInput]


class Inputs:
    def __init__(self, store: Store, dataset: str, lessons: Lessons | None = None, tools: str = "fixed") -> None:
        self._store, self._lessons, self._tools = store, lessons, tools
        held = get_dataset(store, dataset)
        # A recorded dataset lacks the data from which to build evidence again, or to answer questions.
        self._current_from = 0 if held.recorded else held.current_evidence_from
        self.drills = not held.recorded and drills(tools, held.dimensions)
        self._world = lru_cache(1)(partial(load_world, store, dataset, cubes=self.drills))
        self._batch = _BATCH_WORLDS if self.drills and held.source != "imported" else _BATCH_CASES
        self.memory = lessons.until if lessons else None

    def batches(self, todo: Todo) -> Iterator[list[CaseJob]]:
        for start in range(0, len(todo), self._batch):
            batch = todo[start : start + self._batch]
            evidence = load_evidence(self._store, {stored.evidence_key for stored, _ in batch})
            yield [(stored, self._input(stored, evidence[stored.evidence_key], trial)) for stored, trial in batch]

    def of(self, todo: Todo) -> Iterator[CaseJob]:
        return (job for batch in self.batches(todo) for job in batch)

    def to_relearn(self, run: Run) -> Todo:
        """The undecided results whose earlier decisions are no longer those that they saw."""
        touched = self._lessons.touched_since(run.manifest.memory or 0) if self._lessons else ()
        learned = [
            each
            for each in results_on(self._store, run, touched)
            if each.result.memory is not None and each.case.evidence_version == each.current_version
        ]
        jobs = self.of([(each.case, each.result.trial) for each in learned])
        return [
            (stored, task.trial)
            for each, (stored, task) in zip(learned, jobs, strict=True)
            if _decisions_in(task.added) != _decisions_in(each.result.added)
        ]

    def _input(self, stored: StoredCase, evidence: str, trial: int) -> CaseInput:
        """Evidence that an earlier version built stays as it is stored, since decisions rest on it."""
        added: Evidence = ()
        if self._current_from is None or stored.revision < self._current_from:
            rebuilt = build_evidence(self._world(stored.case.world), stored.case)
            added = tuple(item for item in rebuilt if item.json not in evidence)
        if self._lessons and self._lessons.until:
            added += self._lessons.evidence_for(stored, items.merged(items.parse(evidence), added))
        world = self._world(stored.case.world) if self.drills else None
        if world and self._tools == "auto" and not world.is_split(stored.case.key):
            world = None
        return replace(case_input(stored, evidence, trial), added=added, memory=self.memory, world=world)


def inputs_for(store: Store, plan: Plan) -> Inputs:
    """A new run or an update learns from all that is decided now. Any other goes on with the memory that it pinned."""
    dataset = get_dataset(store, plan.dataset)
    if dataset.source != "imported" or not plan.spec.learning:
        return Inputs(store, plan.dataset, tools=plan.spec.tools)
    if plan.continued and plan.mode != "update":
        until = plan.continued.manifest.memory
    else:
        with read_record(store) as record:
            until = record.last_decided(plan.dataset)
    if until is None:
        return Inputs(store, plan.dataset, tools=plan.spec.tools)
    covered = (plan.certificate.terms.memory or 0) if plan.certificate else until
    return Inputs(store, plan.dataset, Lessons(store, dataset, until, covered), plan.spec.tools)


def case_input(stored: StoredCase, evidence: str, trial: int) -> CaseInput:
    case = stored.case
    return CaseInput(Question(case.case_id, case.key, case.as_of), evidence, stored.owner, trial)


def _decisions_in(added: Evidence) -> list[str]:
    return [item.json for item in added if item.kind == EARLIER_DECISIONS.name]
