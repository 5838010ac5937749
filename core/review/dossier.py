"""One case as a reviewer sees it."""

from dataclasses import dataclass

from casebench.core.runs.result import Result
from casebench.core.store.cases import StoredCase, load_evidence
from casebench.core.store.results import get_result
from casebench.core.store.runs import Run, get_run
from casebench.core.store.workspace import Store
from casebench.evidence import items
from casebench.evidence.items import Evidence


@dataclass(frozen=True)
class Dossier:
    """A result with the evidence that it rests on. A decision is made on one, and keeps a copy."""

    run: Run
    case: StoredCase
    result: Result
    attempt: int
    evidence: Evidence


def open_dossier(store: Store, run_name: str, case_id: str, trial: int = 1) -> Dossier:
    run = get_run(store, run_name)
    stored = get_result(store, run.name, case_id, trial)
    key = stored.case.evidence_key
    return Dossier(run, stored.case, stored.result, stored.attempt, items.parse(load_evidence(store, [key])[key]))
