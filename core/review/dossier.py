"""One case as a reviewer sees it."""

from dataclasses import dataclass

from casebench.core.runs.result import Result
from casebench.core.store.cases import StoredCase, load_evidence
from casebench.core.store.datasets import Dataset, get_dataset
from casebench.core.store.remembering import remembered
from casebench.core.store.results import StoredResult, get_result
from casebench.core.store.runs import Run, get_run
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.evidence import items
from casebench.evidence.items import Evidence
from casebench.evidence.view import CaseView

_CASES_KEPT = 8
"""An open case and the next, for each of a few reviewers."""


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

    @property
    def outdated(self) -> bool:
        """Whether the dataset has newer evidence than the run saw."""
        return self.current_version not in (None, self.case.evidence_version)


def open_dossier(store: Store, run_name: str, case_id: str, trial: int = 1) -> Dossier:
    return dossier_in(store, get_run(store, run_name), case_id, trial)


def dossier_in(store: Store, run: Run, case_id: str, trial: int = 1) -> Dossier:
    stored, rendered = _result_and_evidence(store, run.name, case_id, trial)
    evidence = items.parse(rendered)
    dataset = get_dataset(store, run.dataset)
    return Dossier(run, dataset, stored.case, stored.result, stored.attempt, evidence, stored.current_version)


@remembered(_CASES_KEPT)
def view_of(store: Store, stored: StoredCase) -> CaseView:
    """The case's own series, as the dataset has it now."""
    case = stored.case
    return CaseView(load_world(store, stored.dataset, case.world, model=case.key.model, metric=case.key.metric), case)


@remembered(_CASES_KEPT)
def _result_and_evidence(store: Store, run: str, case_id: str, trial: int) -> tuple[StoredResult, str]:
    stored = get_result(store, run, case_id, trial)
    key = stored.case.evidence_key
    return stored, load_evidence(store, [key])[key]
