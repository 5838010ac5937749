"""Undoing a dataset's latest import. What the record refers to is never undone."""

import json
from collections import Counter
from dataclasses import dataclass

from casebench.core.domain.datasets import KEY_BITS, Dataset, Undoing
from casebench.core.domain.runs import Run
from casebench.core.store.cache import cached
from casebench.core.store.database import Cursor
from casebench.core.store.datasets import get_dataset, sweep
from casebench.core.store.deleting import refuse_if_cited, remove_dataset, remove_run, removing
from casebench.core.store.runs import list_runs, rehash_plan
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.terms import action, option
from casebench.data.wording import counted

_BUILT_FOR_IT = f"evidence_key >> {KEY_BITS} = $revision"
_ATTEMPTS = "(FROM results UNION ALL FROM earlier_results)"
# An update also redoes the results that have new decisions to learn from. Those go too, and the next one redoes them.
_GOING = f"run = $run AND ({_BUILT_FOR_IT} OR (attempt > 1 AND stored_at >= $since))"
_SPENT = "sum(input_tokens), sum(output_tokens), CASE WHEN count(cost) = count(*) THEN sum(cost) END"


def _among(cases: str, ids: str) -> str:
    return f"list_has_any({ids}, ${cases}::VARCHAR[])"


_CITING = f"""
    subject IN (SELECT unnest($removed::VARCHAR[]))
    OR (kind IN ('release_note', 'rule_change') AND subject = $dataset AND recorded_at >= $before)
    OR (recorded_at >= $since AND CASE
        WHEN kind IN ('decision', 'blind_verdict') THEN subject IN (SELECT unnest($changed::VARCHAR[]))
        WHEN kind = 'blind_sample' THEN {_among("changed", "fields ->> '$.cases[*]'")}
        WHEN kind = 'reveal' THEN {_among("removed", "fields ->> '$.case_ids[*]'")}
        WHEN kind = 'incident' THEN {_among("moved", "json_keys(fields, '$.seen')")}
        WHEN kind = 'regrouping' THEN subject IN (SELECT unnest($incidents::VARCHAR[]))
            OR {_among("removed", "(fields ->> '$.case_ids[*]') || (fields ->> '$.staying[*]')")}
        WHEN kind = 'model_report' THEN subject = $dataset
        WHEN kind = 'certificate' THEN list_contains($runs::VARCHAR[], subject)
        WHEN kind = 'certificate_used' THEN $first AND subject = $dataset
        WHEN kind = 'sign_off' THEN {_among("runs", "list_append(fields ->> '$.runs[*]', subject)")}
        ELSE false END)"""


@dataclass(frozen=True)
class _Latest:
    """An import, and what its dataset was before. `previous` is None for a first import."""

    dataset: str
    memories: dict[str, int | None]
    revision: int
    since: int
    previous: int | None
    before: int
    """A release note or a rule goes on the record before its import, so after the dataset's last update."""


@dataclass(frozen=True)
class _Reach:
    """What undoing an import would do. Each of `runs` has taken the import in."""

    latest: _Latest
    runs: list[Run]
    undoing: Undoing


@cached(2)
def undoable(store: Store) -> frozenset[str]:
    """The datasets whose state before their latest import is kept."""
    return frozenset(name for (name,) in store.work.rows("SELECT dataset FROM previous_revisions"))


def foresee_undo(store: Store, name: str) -> Undoing:
    """What `undo_import` would do now. Raises InputError where that would, but asks for no consent."""
    dataset, runs = get_dataset(store, name), list_runs(store)
    with store.work.read() as cursor, store.record.read() as record:
        return _reach(cursor, record, dataset, runs).undoing


def undo_import(store: Store, name: str, *, confirm: bool = False, imported_at: int | None = None) -> Undoing:
    """One transaction. `confirm` lets paid results go, and `imported_at` is the time of the import that is meant."""
    dataset, runs = get_dataset(store, name), list_runs(store)
    with removing(store, "undo the import") as (cursor, hold_record):
        record = hold_record.enter_context(store.record.read())
        stored = {run for (run,) in cursor.execute("SELECT name FROM runs WHERE dataset = ?", [name]).fetchall()}
        reach = _reach(cursor, record, dataset, runs)
        latest, undoing = reach.latest, reach.undoing
        if latest.since != (imported_at or dataset.updated_at) or stored - {run.name for run in runs}:
            raise InputError(f'The dataset "{name}" has changed in the meantime, so nothing was undone. Look again.')
        if undoing.paid_results and confirm is not True:
            raise InputError(
                f'Undoing the latest import of "{name}" would delete {counted(undoing.paid_results, "result")} of a '
                f"live agent, which may have been paid for. To go ahead, add {option('confirm', True)}."
            )
        if latest.previous is None:
            if name in stored:
                remove_run(cursor, name)
            remove_dataset(cursor, name)
        else:
            for run in reach.runs:
                _take_back(cursor, latest, run)
            _point_back(cursor, latest)
    return undoing


def _latest(cursor: Cursor, dataset: Dataset) -> _Latest:
    query = """SELECT memories, datasets.revision, datasets.updated_at, was.revision,
                      coalesce(was.updated_at, datasets.updated_at)
               FROM previous_revisions AS was JOIN datasets ON name = dataset WHERE dataset = ?"""
    for memories, *row in cursor.execute(query, [dataset.name]).fetchall():
        return _Latest(dataset.name, json.loads(memories or "{}"), *row)
    why = "Only the latest import can be undone, and only once." if dataset.grows else "It was not made by imports."
    raise InputError(f'The dataset "{dataset.name}" has no import to undo. {why}')


def _reach(cursor: Cursor, record: Cursor, dataset: Dataset, every_run: list[Run]) -> _Reach:
    latest, own = _latest(cursor, dataset), [run for run in every_run if run.dataset == dataset.name]

    def ids(query: str, **parameters: object) -> set[str]:
        return {found for (found,) in cursor.execute(query, parameters).fetchall()}

    def only_now(columns: str, table: str) -> set[str]:
        """The first column of the rows that the import added or changed."""
        rows = f"SELECT {columns} FROM {table} WHERE revision ="
        query = f"SELECT #1 FROM ({rows} $now EXCEPT {rows} $then)"
        return ids(query, now=latest.revision, then=latest.previous)

    removed, rebuilt = only_now("case_id", "case_rows"), only_now("case_id, evidence_key", "case_rows")
    took_in = ids(f"SELECT DISTINCT run FROM plans WHERE {_BUILT_FOR_IT}", revision=latest.revision)
    runs, changed, going = [run for run in own if run.name in took_in], set(rebuilt), Counter[bool]()
    for run in runs:
        query = f"SELECT stored_at, list(case_id) FROM {_ATTEMPTS} WHERE {_GOING} GROUP BY stored_at"
        for stored_at, cases in cursor.execute(query, _of_run(latest, run)).fetchall():
            changed.update(cases)
            going[run.at(stored_at).spec.live] += len(cases)
    parameters = {
        "dataset": dataset.name,
        "since": latest.since,
        "before": latest.before,
        "first": latest.previous is None,
        "removed": sorted(removed),
        "changed": sorted(changed),
        "moved": sorted(changed | only_now("* EXCLUDE (revision)", "placements")),
        "incidents": sorted(only_now("incident_id", "placements")),
        "runs": [run.name for run in own],
    }
    refusal = f'The latest import of "{dataset.name}" cannot be undone, because the record refers to what it brought'
    refuse_if_cited(record, refusal, _CITING, parameters, " Import a corrected file instead.")
    if latest.previous is None and (others := [run.name for run in own if run.name != dataset.name]):
        raise InputError(
            f'Undoing the first import removes the dataset "{dataset.name}", which has runs of yours: '
            f"{', '.join(others)}. Delete them first, with {action('delete run')}."
        )
    counts = len(removed), len(rebuilt - removed), going.total(), going[True]
    return _Reach(latest, runs, Undoing(dataset.name, latest.since, latest.previous is None, *counts))


def _of_run(latest: _Latest, run: Run) -> dict[str, object]:
    return {"run": run.name, "revision": latest.revision, "since": latest.since}


def _take_back(cursor: Cursor, latest: _Latest, run: Run) -> None:
    """What was spent stays counted, since a run's cap covers all that it ever spent."""
    going = _of_run(latest, run)
    if run.spec.live or any(each.spec.live for each in run.earlier):
        cursor.execute(
            f"""INSERT INTO interruptions SELECT $run, $now, {_SPENT}, 0, 0, bool_or(estimated)
                FROM {_ATTEMPTS} WHERE {_GOING} HAVING count(*) > 0""",
            going | {"now": clock.now()},
        )
    gone = f"SELECT (position, trial, attempt) FROM {_ATTEMPTS} WHERE {_GOING}"
    cursor.execute(f"DELETE FROM receipts WHERE run = $run AND (position, trial, attempt) IN ({gone})", going)
    for table in ("results", "earlier_results"):
        cursor.execute(f"DELETE FROM {table} WHERE {_GOING}", going)
    cursor.execute(
        """INSERT INTO results SELECT * FROM (FROM earlier_results WHERE run = ?)
           ANTI JOIN results USING (run, position, trial)
           QUALIFY attempt = max(attempt) OVER (PARTITION BY position, trial) ORDER BY position, trial""",
        [run.name],
    )
    current = "SELECT (position, trial, attempt) FROM results WHERE run = $1"
    cursor.execute(
        f"DELETE FROM earlier_results WHERE run = $1 AND (position, trial, attempt) IN ({current})", [run.name]
    )
    _plan_back(cursor, latest, run)


def _plan_back(cursor: Cursor, latest: _Latest, run: Run) -> None:
    """A case is pinned to the evidence of its result, which is older than the dataset's if the run was lagging."""
    pinned, its = f"plans WHERE run = $run AND {_BUILT_FOR_IT}", {"run": run.name, "revision": latest.revision}
    cursor.execute(
        f"""INSERT INTO plans SELECT $run, plan.position, case_id, coalesce(result.evidence_key, was.evidence_key),
                                     coalesce(result.evidence_version, was.evidence_version)
            FROM (FROM {pinned}) AS plan JOIN (FROM case_rows WHERE revision = $previous) AS was USING (case_id)
            LEFT JOIN (FROM results WHERE run = $run AND trial = 1) AS result USING (case_id) ORDER BY plan.position""",
        its | {"previous": latest.previous},
    )
    cursor.execute(f"DELETE FROM {pinned}", its)
    rehash_plan(cursor, run.name, latest.memories if run.created_at < latest.since else {})


def _point_back(cursor: Cursor, latest: _Latest) -> None:
    cursor.execute(
        """UPDATE datasets SET revision = was.revision, details = was.details, cases = was.cases,
               labelled = was.labelled, updated_at = was.updated_at
           FROM previous_revisions AS was WHERE name = was.dataset AND name = ?""",
        [latest.dataset],
    )
    cursor.execute("DELETE FROM previous_revisions WHERE dataset = ?", [latest.dataset])
    cursor.execute("UPDATE revisions SET published = false WHERE revision = ?", [latest.revision])
    sweep(cursor, latest.dataset)
