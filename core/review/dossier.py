"""One case as a reviewer sees it."""

from dataclasses import dataclass

from casebench.core.runs.result import Result
from casebench.core.store.cases import StoredCase, load_evidence
from casebench.core.store.datasets import Dataset, get_dataset
from casebench.core.store.results import get_result
from casebench.core.store.runs import Run, get_run
from casebench.core.store.workspace import Store
from casebench.evidence import items
from casebench.evidence.items import Evidence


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
    stored = get_result(store, run.name, case_id, trial)
    key = stored.case.evidence_key
    evidence = items.parse(load_evidence(store, [key])[key])
    dataset = get_dataset(store, run.dataset)
    return Dossier(run, dataset, stored.case, stored.result, stored.attempt, evidence, stored.current_version)
