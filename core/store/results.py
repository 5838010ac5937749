"""Results and transcripts. A case and trial has one current result; those it replaced are kept apart."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from casebench.core.domain.datasets import StoredCase
from casebench.core.domain.result import Result, Transcript
from casebench.core.domain.runs import Run
from casebench.core.store.cases import CASE_COLUMNS, load_evidence, stored_case
from casebench.core.store.database import as_columns, insert, named_rows
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.cubes import location_text
from casebench.data.errors import InputError
from casebench.data.hashing import sha256
from casebench.data.terms import action
from casebench.data.wording import encodable

if TYPE_CHECKING:
    import pandas as pd

ResultRow = dict[str, Any]
_PAGE_RESULTS = 1000
_PAGE_TEXTS = 4000
_ON_PAGE = "run = ? AND position >= ? AND position < ?"
_DIGEST_LENGTH = 32
_RESULT_DETAIL = "triggers, failed_checks, review, severity, mechanism, stored_at, evidence_key, denied_reads,"
_TRUTH_DETAIL = "mechanisms, twin, injected, effect, detection_limit,"
# A recorded dataset may lack its cubes, and an erratic slice is the one deep scenario without a location.
_DEEP_CASES = """SELECT case_id FROM truth WHERE dataset = $1 AND (location IS NOT NULL OR scenario = 'erratic_slice')
                 UNION ALL SELECT case_id FROM cases WHERE dataset = $1
                 AND (revision, world) IN (SELECT revision, world FROM worlds
                                           SEMI JOIN cubes USING (revision, place))"""


@dataclass(frozen=True)
class StoredResult:
    """`case` carries the version of the evidence that the result rests on."""

    case: StoredCase
    result: Result
    attempt: int
    current_version: str
    """That of the case's evidence in the dataset now."""
    stored_at: int
    packed_transcript: bytes | None = None


@dataclass(frozen=True)
class Receipt:
    """What was stored for a case and trial, kept apart from it."""

    run: str
    position: int
    case_id: str
    trial: int
    attempt: int
    transcript_digest: str
    result_digest: str


@dataclass(frozen=True)
class RawPage:
    """Rows as they are, unparsed and unjoined, so that a damaged one is seen too. Receipts are the latest ones."""

    rows: list[ResultRow]
    receipts: dict[tuple[str, int], Receipt]


def receipt_for(row: ResultRow) -> Receipt:
    transcript = hashlib.sha256(row["transcript"] or b"").hexdigest()[:_DIGEST_LENGTH]
    result = sha256(f"{row['stored_at']}/{row['result']}")[:_DIGEST_LENGTH]
    return Receipt(row["run"], row["position"], row["case_id"], row["trial"], row["attempt"], transcript, result)


def result_row(run: str, case: StoredCase, result: Result, transcript: Transcript) -> ResultRow:
    """The costly part of storing a result, which needs no workspace and so can be done by a worker."""
    finding, usage = result.finding, result.usage
    summary = finding.summary if finding else result.failure or ""
    return {
        "run": run,
        "position": case.position,
        "case_id": result.case_id,
        "trial": result.trial,
        "evidence_key": case.evidence_key,
        "evidence_version": case.evidence_version,
        "has_finding": finding is not None,
        "abstained": bool(finding and finding.abstained),
        "verdict": finding.verdict if finding else None,
        "severity": finding.severity if finding else None,
        "mechanism": finding.anomaly_type if finding else None,
        "confidence": finding.confidence_score if finding else None,
        "located": encodable(location_text(finding.location)) if finding and finding.location is not None else None,
        "summary": encodable(summary),
        "disposition": result.disposition,
        "triggers": list(result.triggers),
        "failed_checks": [check.name for check in result.checks if not check.passed],
        "review": result.review.decision if result.review else None,
        "tool_calls": len(result.calls),
        "denied_reads": sum(call.status == "denied" for call in result.calls),
        "turns": result.turns,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "estimated": usage.estimated,
        "cost": usage.cost,
        "latency": result.latency,
        "result": result.to_json(),
        "transcript": transcript.pack(),
    }


def save_results(store: Store, rows: Sequence[ResultRow]) -> None:
    """Store results of one run. Saving one for a case and trial that has one makes it the next attempt."""
    if not rows:
        return
    positions = [row["position"] for row in rows]
    near = "run = ? AND position BETWEEN ? AND ?"
    bounds = [rows[0]["run"], min(positions), max(positions)]
    with store.work.write() as cursor:
        stored = cursor.execute(f"SELECT position, trial, attempt FROM results WHERE {near}", bounds).fetchall()
        attempts = {(position, trial): attempt for position, trial, attempt in stored}
        keys = [(row["position"], row["trial"]) for row in rows]
        if replaced := ", ".join(f"({position:d}, {trial:d})" for position, trial in attempts.keys() & keys):
            where = f"{near} AND (position, trial) IN ({replaced})"
            cursor.execute(f"INSERT INTO earlier_results SELECT * FROM results WHERE {where}", bounds)
            cursor.execute(f"DELETE FROM results WHERE {where}", bounds)
        now = clock.now()
        whole = [
            row | {"attempt": attempts.get(key, 0) + 1, "stored_at": now} for row, key in zip(rows, keys, strict=True)
        ]
        insert(cursor, "results", as_columns(whole))
        insert(cursor, "receipts", as_columns([vars(receipt_for(row)) for row in whole]))


def get_result(store: Store, run: str, case_id: str, trial: int = 1, *, transcript: bool = False) -> StoredResult:
    if found := _select(store, "run = ? AND case_id = ? AND trial = ?", (run, case_id, trial), transcript):
        return found[0]
    of_trial = f" in trial {trial}" if trial != 1 else ""
    raise InputError(
        f'The run "{run}" has no result for a case "{case_id}"{of_trial}. List them with {action("export findings")}.'
    )


def iter_results(store: Store, run: Run, *, transcripts: bool = False) -> Iterator[list[StoredResult]]:
    """A run's results in order, a page at a time. The workspace is free between pages."""
    return (_select(store, _ON_PAGE, page, transcripts) for page in _pages(run, _PAGE_RESULTS))


def results_on(store: Store, run: Run, case_ids: Collection[str]) -> list[StoredResult]:
    where = "run = ? AND case_id IN (SELECT unnest(?::VARCHAR[]))"
    return _select(store, where, (run.name, list(case_ids)), False) if case_ids else []


def cases_with_evidence_added(store: Store, run: Run, kind: str) -> list[str]:
    """Oldest first."""
    query = """SELECT case_id FROM results JOIN cases USING (case_id) WHERE run = ? AND trial = 1
               AND list_contains(result ->> '$.added[*].kind', ?) ORDER BY as_of, case_id"""
    return [case_id for (case_id,) in store.work.rows(query, run.name, kind)]


def attempt_stored_at(store: Store, run: str, case_id: str, trial: int, attempt: int) -> int | None:
    query = """SELECT max(stored_at) FROM (FROM results UNION ALL FROM earlier_results)
               WHERE run = ? AND case_id = ? AND trial = ? AND attempt = ?"""
    found: int | None = store.work.rows(query, run, case_id, trial, attempt)[0][0]
    return found


def memory_behind(store: Store, run: Run, case_ids: Collection[str]) -> int | None:
    """The last entry on the record that the results on any of these cases had learned from."""
    query = """SELECT max((result ->> '$.memory')::BIGINT) FROM results
               WHERE run = ? AND case_id IN (SELECT unnest(?::VARCHAR[]))"""
    found: int | None = store.work.rows(query, run.name, list(case_ids))[0][0]
    return found


def iter_attempts(store: Store, run: Run) -> Iterator[list[tuple[StoredResult, bool]]]:
    """Every attempt with its transcript, and whether a later one replaced it."""
    for page in _pages(run, _PAGE_RESULTS):
        found = [(stored, True) for stored in _select(store, _ON_PAGE, page, True, "earlier_results")]
        found += [(stored, False) for stored in _select(store, _ON_PAGE, page, True)]
        yield sorted(found, key=lambda each: (each[0].case.position, each[0].result.trial, each[0].attempt))


def iter_result_texts(store: Store, run: Run) -> Iterator[tuple[str, int, str, str]]:
    """Each result's case, trial, JSON and rendered evidence, unparsed. It reads a page at a time."""
    for page in _pages(run, _PAGE_TEXTS):
        rows = store.work.rows(f"SELECT case_id, trial, result, evidence_key FROM results WHERE {_ON_PAGE}", *page)
        evidence = load_evidence(store, {row[-1] for row in rows})
        yield from ((case_id, trial, result, evidence[key]) for case_id, trial, result, key in rows)


def _pages(run: Run, results: int) -> list[tuple[str, int, int]]:
    step = max(1, results // run.spec.trials)
    return [(run.name, start, start + step) for start in range(0, run.cases, step)]


def iter_raw_pages(store: Store, run: Run) -> Iterator[RawPage]:
    """Every row and receipt under the run's name. One whose position is out of range is on the nearest page."""
    step = max(1, _PAGE_RESULTS // run.spec.trials)
    for start in range(0, max(1, run.cases), step):
        lower = f"position >= {start}" if start else "true"
        upper = f"position < {start + step}" if start + step < run.cases else "true"
        where = f"run = ? AND ({lower} AND {upper} {'' if start else 'OR position IS NULL'})"
        with store.work.read() as cursor:
            rows = named_rows(cursor.execute(f"SELECT * FROM results WHERE {where} ORDER BY position", [run.name]))
            kept = named_rows(cursor.execute(f"SELECT * FROM receipts WHERE {where} ORDER BY rowid", [run.name]))
        yield RawPage(rows, {(receipt["case_id"], receipt["trial"]): Receipt(**receipt) for receipt in kept})


def planned_cases(store: Store, run: Run) -> list[StoredCase]:
    """With the evidence that the run's plan pins."""
    query = f"""SELECT {CASE_COLUMNS}, plan.position, plan.evidence_key, plan.evidence_version
                FROM (SELECT * FROM plans WHERE run = ?) AS plan JOIN cases USING (case_id) ORDER BY plan.position"""
    return [stored_case(row) for row in store.work.rows(query, run.name)]


def runs_with_case(store: Store, case_id: str) -> list[str]:
    query = "SELECT name FROM runs WHERE name IN (SELECT run FROM results WHERE case_id = ?) ORDER BY created_at"
    return [name for (name,) in store.work.rows(query, case_id)]


def outcomes(store: Store, run: Run, *, brief: bool = False) -> "pd.DataFrame":
    """One row per planned case and trial, beside its truth. A missing result has nulls, not no row.

    `brief` leaves out how a finding came about and what it should have said beyond its verdict, and takes half as long.
    It keeps `located` and `location` only where some case is `deep`, which means that its data has dimensions.
    """
    of_result, of_truth = (_RESULT_DETAIL, _TRUTH_DETAIL) if brief else ("", "")
    with store.work.read() as cursor:
        any_deep = cursor.execute(f"{_DEEP_CASES} LIMIT 1", [run.dataset]).fetchall()
        if brief and not any_deep:
            of_result, of_truth = f"{of_result} located,", f"{of_truth} location,"
        deep = f"planned.case_id IN ({_DEEP_CASES.replace('$1', '$3')})" if any_deep else "false"
        return cursor.execute(
            f"""SELECT planned.case_id, planned.trial, model, metric, segment, as_of, baseline, {deep} AS deep,
                      r.* EXCLUDE ({of_result} run, position, case_id, trial, summary, result, transcript),
                      truth.case_id IS NOT NULL AS labelled, truth.severity AS true_severity,
                      truth.* EXCLUDE ({of_truth} dataset, revision, case_id, severity)
               FROM (SELECT * FROM plans, range(1, $2 + 1) AS trials(trial) WHERE run = $1) AS planned
               JOIN cases ON cases.case_id = planned.case_id
               LEFT JOIN (SELECT * FROM results WHERE run = $1) AS r
                    ON r.case_id = planned.case_id AND r.trial = planned.trial
               LEFT JOIN truth ON truth.case_id = planned.case_id
               ORDER BY planned.position, planned.trial""",
            [run.name, run.spec.trials, *([run.dataset] if any_deep else [])],
        ).df()


def _select(
    store: Store, where: str, parameters: Sequence[object], transcripts: bool, table: str = "results"
) -> list[StoredResult]:
    rows = store.work.rows(
        f"""SELECT {CASE_COLUMNS}, r.position, r.evidence_key, r.evidence_version, result, attempt,
                   cases.evidence_version, stored_at, {"transcript" if transcripts else "NULL"}
            FROM (SELECT * FROM {table} WHERE {where}) AS r JOIN cases USING (case_id) ORDER BY r.position, trial""",
        *parameters,
    )
    return [StoredResult(stored_case(row[:-5]), Result.from_json(row[-5]), *row[-4:]) for row in rows]
