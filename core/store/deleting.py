"""Deleting a run or a dataset. What the record refers to is never deleted."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from casebench.core.store.database import Cursor
from casebench.core.store.datasets import get_dataset
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.terms import action, option

_RUN_TABLES = ("plans", "results", "earlier_results", "receipts", "interruptions", "configurations", "caps")
_REVISION_TABLES = ("worlds", "series", "cubes", "case_rows", "evidence", "truth_rows", "placements", "revisions")
_DATASET_TABLES = ("previous_revisions", "sources", "destinations", "outbox")
_NAMED_ENTRIES = 3
_CITED = "cannot be deleted, because the record refers to it"

_ENTRIES = """SELECT seq, kind, recorded_at, actor, subject,
                     CASE WHEN json_valid(body) THEN body ELSE '{}' END AS fields FROM entries"""
_ON_RUN = """(fields ->> '$.basis.run') = $1 OR list_contains(fields ->> '$.runs[*]', $1)
             OR (subject = $1 AND kind IN ('certificate', 'certificate_used', 'blind_sample'))"""
_ON_DATASET = """(fields ->> '$.basis.dataset') = $1 OR subject IN (SELECT unnest($2::VARCHAR[]))
                 OR (kind IN ('incident', 'regrouping') AND (fields ->> '$.dataset') = $1)
                 OR (kind IN ('rule_change', 'model_report') AND subject = $1)"""


def delete_run(store: Store, name: str, *, confirm: bool) -> None:
    """It still counts as a use of its dataset, so that deleting it does not make a final exam fresh again."""
    run = get_run(store, name)
    with removing(store, "delete") as (cursor, hold_record):
        record = hold_record.enter_context(store.record.read())
        refuse_if_cited(record, f'The run "{name}" {_CITED}', _ON_RUN, [name])
        _require(confirm, f'the run "{name}" and its results ({run.done:,})')
        remove_run(cursor, name)


def delete_dataset(store: Store, name: str, *, confirm: bool) -> None:
    """Its runs must have been deleted first."""
    dataset = get_dataset(store, name)
    with removing(store, "delete") as (cursor, hold_record):
        cases = [case for (case,) in cursor.execute("SELECT case_id FROM cases WHERE dataset = ?", [name]).fetchall()]
        record = hold_record.enter_context(store.record.read())
        refuse_if_cited(record, f'The dataset "{name}" {_CITED}', _ON_DATASET, [name, cases])
        if runs := cursor.execute("SELECT name FROM runs WHERE dataset = ? ORDER BY created_at", [name]).fetchall():
            raise InputError(
                f'The dataset "{name}" has runs: {", ".join(run for (run,) in runs)}. Delete them first, with '
                f"{action('delete run')}."
            )
        _require(confirm, f'the dataset "{name}" and its cases ({dataset.cases:,})')
        remove_dataset(cursor, name)


def remove_run(cursor: Cursor, name: str) -> None:
    for table in _RUN_TABLES:
        cursor.execute(f"DELETE FROM {table} WHERE run = ?", [name])
    cursor.execute("DELETE FROM runs WHERE name = ?", [name])


def remove_dataset(cursor: Cursor, name: str) -> None:
    revisions = "SELECT revision FROM revisions WHERE dataset = ?"
    for table in _REVISION_TABLES:
        cursor.execute(f"DELETE FROM {table} WHERE revision IN ({revisions})", [name])
    for table in _DATASET_TABLES:
        cursor.execute(f"DELETE FROM {table} WHERE dataset = ?", [name])
    cursor.execute("DELETE FROM datasets WHERE name = ?", [name])


@contextmanager
def removing(store: Store, doing: str) -> Iterator[tuple[Cursor, ExitStack]]:
    """A transaction, and a stack that outlasts its commit, so that no entry comes between a check and the deletion."""
    with ExitStack() as until_stored, store.work.write() as cursor:
        # Any task counts: a run that is being planned has not yet stored which dataset or certificate it uses.
        if not store.is_idle():
            raise InputError(f"A run or an import is under way in this workspace. Stop it or let it end, then {doing}.")
        yield cursor, until_stored


def refuse_if_cited(record: Cursor, refusal: str, condition: str, parameters: object, remedy: str = "") -> None:
    query = f"SELECT seq, kind, actor FROM ({_ENTRIES}) WHERE {condition} ORDER BY seq"
    if entries := record.execute(query, parameters).fetchall():
        named = [f"entry {seq} ({kind.replace('_', ' ')}, by {actor})" for seq, kind, actor in entries[:_NAMED_ENTRIES]]
        more = f" and {len(entries) - len(named):,} more" if len(entries) > len(named) else ""
        raise InputError(f"{refusal}: {', '.join(named)}{more}.{remedy}")


def _require(confirm: bool, what: str) -> None:
    if confirm is not True:
        raise InputError(f"This would delete {what} for good. To go ahead, add {option('confirm', True)}.")
