"""Storing runs that were opened from a file, together with their dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from casebench.core.agents.prompts import Prompts
from casebench.core.domain.datasets import DatasetSource, StoredCase
from casebench.core.domain.manifest import Manifest
from casebench.core.domain.runs import Run
from casebench.core.store.database import Cursor, as_columns, insert
from casebench.core.store.datasets import Draft
from casebench.core.store.results import ResultRow, receipt_for
from casebench.core.store.workspace import Store

_MANIFEST = TypeAdapter(Manifest)
_PROMPTS = TypeAdapter(Prompts)


@dataclass(frozen=True)
class WholeRun:
    """Each of `results` has its `stored_at`."""

    run: Run
    plan: Sequence[StoredCase]
    results: Sequence[ResultRow]


def publish_with_runs(
    store: Store, draft: Draft, source: DatasetSource, details: dict[str, Any], runs: Sequence[WholeRun], uses: int
) -> None:
    """In one transaction. The caller holds the runs' tasks, and has seen that their names are free."""
    with store.work.write() as cursor:
        draft.publish_within(cursor, source, details)
        cursor.execute("UPDATE datasets SET uses = ? WHERE name = ?", [max(uses, len(runs)), runs[0].run.dataset])
        for each in runs:
            _insert_run(cursor, each.run)
        plans = [
            {
                "run": each.run.name,
                "position": stored.position,
                "case_id": stored.case.case_id,
                "evidence_key": stored.evidence_key,
                "evidence_version": stored.evidence_version,
            }
            for each in runs
            for stored in each.plan
        ]
        rows = [row | {"attempt": 1} for each in runs for row in each.results]
        insert(cursor, "plans", as_columns(plans))
        insert(cursor, "results", as_columns(rows))
        insert(cursor, "receipts", as_columns([vars(receipt_for(row)) for row in rows]))


def _insert_run(cursor: Cursor, run: Run) -> None:
    manifest, prompts = _MANIFEST.dump_json(run.manifest).decode(), _PROMPTS.dump_json(run.prompts).decode()
    row = [run.name, run.dataset, run.spec.model_dump_json(), manifest, run.spec.trials, run.created_at, prompts]
    cursor.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    for each in run.earlier:
        earlier = [run.name, each.until, each.spec.model_dump_json(), _PROMPTS.dump_json(each.prompts).decode()]
        cursor.execute("INSERT INTO configurations VALUES (?, ?, ?, ?)", earlier)
