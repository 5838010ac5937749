"""One case as a reviewer sees it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from casebench.core.domain.datasets import Dataset, StoredCase
from casebench.core.domain.entries import BlindRequired
from casebench.core.domain.queue import QueueFilter
from casebench.core.domain.result import Result, Transcript
from casebench.core.domain.runs import Run
from casebench.core.store.cache import cached
from casebench.core.store.cases import load_evidence
from casebench.core.store.datasets import get_dataset
from casebench.core.store.findings import findings_on, findings_unless_busy
from casebench.core.store.queue import neighbours
from casebench.core.store.record import list_entries
from casebench.core.store.results import StoredResult, get_result
from casebench.core.store.runs import get_run
from casebench.core.store.series import load_world
from casebench.core.store.transcripts import find_transcripts
from casebench.core.store.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.data.series import SeriesKey, World
from casebench.data.wording import inert
from casebench.evidence import items
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import Evidence
from casebench.evidence.kinds.asked import NOTE_SEARCH

_CASES_KEPT = 8
"""An open case and the next, for each of a few reviewers."""
_DECLARED = ("planned_change", "definition_change")
_ENOUGH_TO_KNOW = 100
"""Characters. A long note is quoted only in part."""


@dataclass(frozen=True)
class Dossier:
    """A result with the evidence that it rests on. A decision is made on one, and keeps a copy."""

    run: Run
    dataset: Dataset
    case: StoredCase
    result: Result
    attempt: int
    evidence: Evidence
    current_version: str | None = None
    """The version of the case's evidence in the dataset when this was opened."""
    stored_at: int = 0

    @property
    def outdated(self) -> bool:
        """Whether the dataset has newer evidence than the run saw."""
        return self.current_version not in (None, self.case.evidence_version)

    def values_of(self, kind: str) -> dict[str, Any]:
        return next((item.values for item in self.evidence if item.kind == kind), {})

    @property
    def open_note(self) -> str | None:
        """The release note that the finding quotes without accepting it as the explanation."""
        finding = self.result.finding
        if finding is None or finding.anomaly_type in _DECLARED:
            return None
        prose = " ".join([finding.summary, *finding.observations])
        searched = (
            row for item in self.evidence if item.kind == NOTE_SEARCH.name for row in items.as_rows(item.values)
        )
        found = (str(row["note_texts"]) for row in searched if row["note_kinds"] not in _DECLARED)
        texts = filter(None, [*found, *self.values_of("release_notes").get("texts", ())])
        quoted = {prose.find(f"“{inert(text)[:_ENOUGH_TO_KNOW]}"): text for text in texts}
        return quoted[last] if (last := max(quoted, default=-1)) >= 0 else None


def open_dossier(store: Store, run_name: str, case_id: str, trial: int = 1) -> Dossier:
    return dossier_in(store, get_run(store, run_name), case_id, trial)


def dossier_in(store: Store, run: Run, case_id: str, trial: int = 1) -> Dossier:
    stored, rendered = _result_and_evidence(store, run.name, case_id, trial)
    evidence = items.merged(items.parse(rendered), stored.result.added) + stored.result.drilled
    dataset = get_dataset(store, run.dataset)
    made_by, at = run.at(stored.stored_at), stored.stored_at
    return Dossier(made_by, dataset, stored.case, stored.result, stored.attempt, evidence, stored.current_version, at)


@cached(_CASES_KEPT)
def view_of(store: Store, stored: StoredCase) -> CaseView:
    """The case's own series, as the dataset has it now."""
    case = stored.case
    return CaseView(load_world(store, stored.dataset, case.world, model=case.key.model, metric=case.key.metric), case)


@cached(_CASES_KEPT)
def _result_and_evidence(store: Store, run: str, case_id: str, trial: int) -> tuple[StoredResult, str]:
    stored = get_result(store, run, case_id, trial)
    key = stored.case.evidence_key
    return stored, load_evidence(store, [key])[key]


def search_transcripts(store: Store, run: Run, text: str, *, failed_only: bool) -> list[tuple[str, int]]:
    """Cases and trials. Words never find a case that is always reviewed blind, or they would give its answer away."""
    found = find_transcripts(store, run.name, text, failed_only)
    if not text.strip():
        return found
    blind = {each.subject for each in list_entries(store, BlindRequired)}
    return [each for each in found if each[0] not in blind]


def transcript_of(store: Store, run: Run, case_id: str, trial: int) -> tuple[Dossier, Transcript]:
    packed = get_result(store, run.name, case_id, trial, transcript=True).packed_transcript
    return dossier_in(store, run, case_id, trial), Transcript.unpack(packed or b"")


def first_trials(store: Store, case_id: str) -> dict[str, int]:
    """By run, the first trial that has a result for the case."""
    return {finding.run: finding.trial for finding in reversed(findings_on(store, case_id))}


def worth_reading_ahead(store: Store) -> bool:
    """What is cached while the cases file is being written goes stale at once."""
    return store.work.is_at_rest()


def fetch_ahead(store: Store, dossier: Dossier, wanted: QueueFilter) -> None:
    """Cache what deciding this case, and opening the next, will need."""
    with suppress(CasebenchError):
        findings_unless_busy(store, dossier.result.case_id)
        if following := neighbours(store, dossier.run.name, dossier.result.case_id, wanted)[1]:
            view_of(store, dossier_in(store, dossier.run, following).case)


@cached(_CASES_KEPT)
def world_of(store: Store, dataset: str, key: SeriesKey) -> World:
    """One series of an imported dataset up to its latest data, with its notes and rules."""
    return load_world(store, dataset, dataset, model=key.model, metric=key.metric)
