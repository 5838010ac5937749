"""Reading cases, their evidence and their truth."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

from casebench.core.domain.datasets import StoredCase
from casebench.core.store.workspace import Store
from casebench.data.cases import Case
from casebench.data.errors import InputError
from casebench.data.series import SeriesKey
from casebench.data.terms import action
from casebench.data.truth import Truth
from casebench.evidence.analysis.rule_baseline import RuleBaseline

CASE_COLUMNS = "dataset, case_id, world, model, metric, segment, as_of, origin, owner, baseline, baseline_z"
_CASES = f"SELECT {CASE_COLUMNS}, position, evidence_key, evidence_version FROM cases"
_TRUTH_COLUMNS = [field.name for field in fields(Truth)]


def stored_case(row: Sequence[Any]) -> StoredCase:
    """From `CASE_COLUMNS`, then position, evidence key and evidence version."""
    dataset, case_id, world, model, metric, segment, as_of, origin, owner, anomaly, sigmas, *pinned = row
    case = Case(case_id, world, SeriesKey(model, metric, segment), as_of, origin)
    return StoredCase(dataset, case, owner, RuleBaseline(anomaly, sigmas), *pinned)


def list_cases(store: Store, dataset: str) -> list[StoredCase]:
    return [stored_case(row) for row in store.work.rows(f"{_CASES} WHERE dataset = ? ORDER BY position", dataset)]


def get_case(store: Store, case_id: str) -> StoredCase:
    if rows := store.work.rows(f"{_CASES} WHERE case_id = ?", case_id):
        return stored_case(rows[0])
    raise InputError(f'There is no case "{case_id}". List them with {action("export cases")}.')


def find_cases(store: Store, case_ids: Collection[str]) -> list[StoredCase]:
    """Those that still exist."""
    query = f"{_CASES} WHERE case_id IN (SELECT unnest(?::VARCHAR[]))"
    return [stored_case(row) for row in store.work.rows(query, list(case_ids))] if case_ids else []


def load_evidence(store: Store, keys: Collection[int]) -> dict[int, str]:
    """Rendered evidence by key. Keys that lie close together are read fastest."""
    if not keys:
        return {}
    listed = ",".join(str(int(key)) for key in keys)
    query = (
        f"SELECT evidence_key, items FROM evidence WHERE evidence_key BETWEEN ? AND ? AND evidence_key IN ({listed})"
    )
    return dict(store.work.rows(query, min(keys), max(keys)))


def list_truth(store: Store, dataset: str, case_id: str | None = None) -> list[Truth]:
    query = f"SELECT {', '.join(_TRUTH_COLUMNS)} FROM truth WHERE dataset = ? AND case_id = coalesce(?, case_id)"
    rows = store.work.rows(query, dataset, case_id)
    return [Truth(*(tuple(cell) if isinstance(cell, list) else cell for cell in row)) for row in rows]  # type: ignore[arg-type]
