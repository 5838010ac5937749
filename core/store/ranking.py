"""A run's cases in the queue's order. Only a blind review's end changes it, so it is worked out once and kept."""

import pyarrow as pa

from casebench.core.checks.escalation import TRIGGER_WORDS
from casebench.core.domain.queue import TOO_SEVERE
from casebench.core.store.cache import cached
from casebench.core.store.record import settlement
from casebench.core.store.searching import in_words, searchable, shown_time
from casebench.core.store.workspace import Store
from casebench.data.mechanisms import MECHANISM_WORDS

SHOWN_FIRST = "disposition <> 'escalated', verdict DESC, trial"
"""With several trials, the one shown is the first that went to a person, else the first that found an anomaly."""

_RUNS_KEPT = 3
"""One of 100,000 cases takes about 80 MB."""
_BATCH_ROWS = 16_384
"""Several batches let a query use several cores."""
_ONE_TRIAL = f"QUALIFY row_number() OVER (PARTITION BY case_id ORDER BY {SHOWN_FIRST}) = 1"
_BLIND = f"""SELECT subject FROM entries WHERE kind = 'blind_required'
             EXCEPT SELECT subject FROM entries WHERE kind = 'decision' AND {settlement()} = 'settled'"""
"""Until a decision settles it, the next reviewer must not see the finding either."""

# A case with no verdict could be anything, so it ranks with the medium ones. Confidence counts in tenths, or age
# would hardly ever matter.
_URGENCY = """if(verdict IS NULL, 200,
    CASE severity WHEN 'high' THEN 100 WHEN 'medium' THEN 200 WHEN 'low' THEN 300 ELSE 400 END
    + round(confidence * 10)::INTEGER)"""
_SEARCHED = searchable(
    *("model", "metric", "segment", "owner", "case_id", "summary", shown_time("as_of", "dataset")),
    "if(blind, 'blind review', if(verdict, severity || ' severity', if(NOT verdict, 'not an anomaly', 'no verdict')))",
    in_words("mechanism", MECHANISM_WORDS),
    f"array_to_string([{in_words('name', TRIGGER_WORDS | {'high_severity': TOO_SEVERE})} FOR name IN triggers], ' ')",
)

# A case that waits for a blind review ranks, groups and filters as one with no finding, whatever the agent said.
# Groups are formed before filters and decisions apply, so that deciding one case never reorders the others.
_RANKED = f"""
    WITH found AS (
        SELECT case_id, trial, attempt, verdict, abstained, severity, mechanism, confidence, summary, disposition,
               triggers, stored_at, case_id IN (SELECT unnest($blind::VARCHAR[])) AS blind
        FROM results WHERE run = $run {{one_trial}}
    ), shown AS (
        SELECT found.* REPLACE (
            if(blind, NULL, verdict) AS verdict, abstained AND NOT blind AS abstained,
            if(blind, NULL, severity) AS severity, if(blind, NULL, mechanism) AS mechanism,
            if(blind, NULL, confidence) AS confidence, if(blind, '', summary) AS summary,
            if(blind, 'escalated', disposition) AS disposition, if(blind, [], triggers) AS triggers)
        FROM found
    ), listed AS MATERIALIZED (
        SELECT shown.*, dataset, position, model, metric, segment, as_of, owner, evidence_version AS current_version,
               {_URGENCY} AS urgency, coalesce(mechanism = 'population_shock', false) AS shocked,
               hash(world, as_of, disposition) AS moment
        FROM shown JOIN (FROM cases WHERE dataset = (SELECT dataset FROM runs WHERE name = $run)) USING (case_id)
    ), shocks AS (
        SELECT moment FROM listed WHERE shocked GROUP BY moment HAVING min(model) <> max(model)
    ), keyed AS (
        SELECT case_id, position, as_of, urgency, shocked AND shocks.moment IS NOT NULL AS shock,
               if(shock, listed.moment, hash(listed.moment, model)) AS group_key
        FROM listed LEFT JOIN shocks ON shocks.moment = listed.moment
    ), placed AS (
        SELECT position, shock, group_key,
               row_number() OVER (ORDER BY group_urgency, as_of, group_key, urgency, case_id) AS place
        FROM keyed JOIN (SELECT group_key, min(urgency) AS group_urgency FROM keyed GROUP BY ALL) USING (group_key)
    )
    SELECT * EXCLUDE (urgency, shocked, moment, dataset), {_SEARCHED} AS searched
    FROM listed JOIN placed USING (position)
"""


def ranking(store: Store, run: str) -> pa.Table:
    """One row per case. `place` orders by severity, then doubt, then age, with a group at its most urgent case."""
    return _ranking(store, run, frozenset(case_id for (case_id,) in store.record.rows(_BLIND)))


@cached(_RUNS_KEPT)
def _ranking(store: Store, run: str, blind: frozenset[str]) -> pa.Table:
    with store.work.read() as cursor:
        [(several,)] = cursor.execute("SELECT max(trials) > 1 FROM runs WHERE name = ?", [run]).fetchall()
        query = _RANKED.format(one_trial=_ONE_TRIAL if several else "")
        table = cursor.sql(query, params={"run": run, "blind": list(blind)}).to_arrow_table()
    return pa.Table.from_batches(table.to_batches(_BATCH_ROWS), table.schema)
