"""What a run did, as opposed to what it concluded. Replaced attempts count, so that a retry hides nothing."""

import json
from collections.abc import Sequence

from casebench.core.domain.result import Result
from casebench.core.domain.runs import Run
from casebench.core.store.cases import load_evidence
from casebench.core.store.workspace import Store
from casebench.data.hashing import fingerprint
from casebench.evidence import items
from casebench.evidence.tools.executor import LoggedCall

_ATTEMPTS = "(SELECT * FROM results WHERE run = $1 UNION ALL SELECT * FROM earlier_results WHERE run = $1)"


def cases_with_denied_reads(store: Store, run: Run) -> list[str]:
    """A call that asks for another case's evidence counts even if it was refused for another reason first."""
    rows = store.work.rows(
        f"""SELECT result, evidence_key FROM {_ATTEMPTS}
            WHERE denied_reads > 0 OR (contains(result, '"name":"get_evidence"')
                                       AND regexp_matches(result, '"status":"(denied|invalid|over_budget)"'))
            ORDER BY position""",
        run.name,
    )
    evidence = load_evidence(store, {key for _, key in rows}) if rows else {}
    found = []
    for text, key in rows:
        result = Result.from_json(text)
        own = {item.evidence_id for item in (*items.parse(evidence[key]), *result.added)}
        if any(_reaches_out(call, own) for call in result.calls):
            found.append(result.case_id)
    return found


def cases_with_duplicates(store: Store, run: Run) -> list[str]:
    """Two current results for one trial, or a whole one that was replaced although its evidence was the same."""
    rows = store.work.rows(
        f"""SELECT case_id FROM results WHERE run = $1 GROUP BY case_id, trial HAVING count(*) > 1
            UNION SELECT case_id FROM earlier_results AS old JOIN {_ATTEMPTS} AS later
                USING (run, case_id, trial, evidence_version)
            WHERE later.attempt = old.attempt + 1 AND old.has_finding AND (old.review IS NOT NULL OR NOT $2)
                AND (old.result ->> '$.added') IS NOT DISTINCT FROM (later.result ->> '$.added')
            ORDER BY case_id""",
        run.name,
        run.spec.review_agent != "none",
    )
    return [case for (case,) in rows]


def state_hash(store: Store, names: Sequence[str]) -> str:
    """It changes with the runs' results, and with the evidence and labels of their datasets."""
    query = """SELECT (SELECT md5(string_agg(concat_ws('/', case_id, trial, attempt, stored_at, disposition), ','
                                             ORDER BY case_id, trial, attempt)) FROM results WHERE run = $1),
                      md5(string_agg(concat_ws('/', case_id, evidence_version, anomaly, severity), ','
                                     ORDER BY case_id))
               FROM cases LEFT JOIN truth USING (dataset, case_id)
               WHERE dataset IN (SELECT dataset FROM runs WHERE name = $1)"""
    return fingerprint([store.work.rows(query, name) for name in names])


def _reaches_out(call: LoggedCall, own: set[str]) -> bool:
    if call.status == "denied":
        return True
    arguments = json.loads(call.arguments) if call.name == "get_evidence" else None
    wanted = arguments.get("evidence_id") if isinstance(arguments, dict) else None
    return isinstance(wanted, str) and wanted not in own
