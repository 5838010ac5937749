"""Every run's findings on one case, in brief."""

from dataclasses import dataclass

from casebench.core.store.workspace import Store


@dataclass(frozen=True)
class BriefFinding:
    """`current_version` is that of the case's evidence in the dataset now, which the run may not have seen."""

    run: str
    trial: int
    attempt: int
    high_severity: bool
    current_version: str


def findings_on(store: Store, case_id: str) -> list[BriefFinding]:
    query = """SELECT run, trial, attempt, coalesce(verdict AND severity = 'high', false), cases.evidence_version
               FROM results, cases WHERE results.case_id = $1 AND cases.case_id = $1 ORDER BY run, trial"""
    return [BriefFinding(*row) for row in store.work.rows(query, case_id)]
