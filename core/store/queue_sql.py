"""The SQL that the queue and the overview share: a run's results beside what people did with their cases."""

from casebench.core.store.database import Cursor
from casebench.core.store.recall import recall_in

SHOWN_FIRST = "disposition <> 'escalated', verdict DESC, trial"
"""With several trials, the one shown is the first that went to a person, else the first that found an anomaly."""

RANK = "group_urgency, as_of, group_key, urgency, case_id"
"""Severity, then doubt, then age, with each group at the place of its most urgent case."""

# A case with no verdict could be anything, so it ranks with the medium ones. Confidence counts in tenths, or age
# would hardly ever matter.
_URGENCY = """if(verdict IS NULL, 200,
    CASE severity WHEN 'high' THEN 100 WHEN 'medium' THEN 200 WHEN 'low' THEN 300 ELSE 400 END
    + round(confidence * 10)::INTEGER)"""

# A case that waits for a blind review ranks, groups and filters as one with no finding, whatever the agent said.
_MASKED = """SELECT found.* REPLACE (
        if(blind, NULL, verdict) AS verdict, abstained AND NOT blind AS abstained,
        if(blind, NULL, severity) AS severity,
        if(blind, NULL, mechanism) AS mechanism, if(blind, NULL, confidence) AS confidence,
        if(blind, '', summary) AS summary, if(blind, 'escalated', disposition) AS disposition,
        if(blind, [], triggers) AS triggers, if(blind, 200, urgency) AS urgency)
    FROM (
        SELECT *, case_id IN (SELECT subject FROM record.entries WHERE kind = 'blind_required'
                              EXCEPT SELECT subject FROM record.entries WHERE kind = 'decision') AS blind FROM found
    ) AS found"""
_PLAIN = "SELECT *, false AS blind FROM found"
_RUN = """SELECT max(trials) > 1, EXISTS (FROM record.entries WHERE kind = 'blind_required') FROM runs WHERE name = ?"""

_QUEUE = f"""
    WITH found AS NOT MATERIALIZED (
        SELECT case_id, trial, attempt, verdict, abstained, severity, mechanism, confidence, summary,
               disposition, triggers, {_URGENCY} AS urgency
        FROM results WHERE run = $run {{only}} {{one_trial}}
    ), shown AS NOT MATERIALIZED ({{shown}}
    ), standing AS (
        SELECT subject AS case_id, max(seq) AS decision_seq, arg_max(actor, seq) AS reviewer, arg_max(body, seq) AS body
        FROM record.entries WHERE kind = 'decision' GROUP BY subject
    ), decided AS (
        SELECT case_id, decision_seq, reviewer, body ->> '$.ruling.action' AS action,
               body ->> '$.basis.evidence_version' AS decided_on, body ->> '$.awaiting_second' AS awaiting
        FROM standing
    ), assigned AS (
        SELECT subject AS case_id, arg_max(body, seq) ->> '$.assignee' AS assignee
        FROM record.entries WHERE kind = 'assignment' GROUP BY subject
    ), queue AS NOT MATERIALIZED (
        SELECT shown.*, world, model, metric, segment, as_of, owner, sparkline, action, reviewer, decision_seq,
               cases.evidence_version AS current_version, assignee,
               coalesce(awaiting = 'true', false) AS awaiting_second,
               coalesce(decided_on <> cases.evidence_version, false) AS evidence_changed,
               if(action IS NULL AND disposition = 'auto_dismissed', {{recall}}, NULL) AS recall,
               CASE WHEN recall IS NOT NULL OR awaiting = 'true' THEN 'escalated' WHEN action IS NULL THEN disposition
                    ELSE 'decided' END AS status
        FROM shown JOIN (FROM cases WHERE dataset = (SELECT dataset FROM runs WHERE name = $run)) AS cases
            USING (case_id) LEFT JOIN decided USING (case_id) LEFT JOIN assigned USING (case_id)
    )
"""

# Groups are formed before filters and decisions apply, so that deciding one case never reorders the others.
_RANKED = """, listed AS MATERIALIZED (
        SELECT case_id, model, as_of, urgency, status,
               coalesce(mechanism = 'population_shock', false) AS shocked,
               hash(world, as_of, disposition) AS moment, {matches} AS matches
        FROM queue
    ), shocks AS (
        SELECT moment FROM listed WHERE shocked GROUP BY moment HAVING min(model) <> max(model)
    ), keyed AS NOT MATERIALIZED (
        SELECT listed.*, shocked AND shocks.moment IS NOT NULL AS shock,
               if(shock, listed.moment, hash(listed.moment, model)) AS group_key
        FROM listed LEFT JOIN shocks ON shocks.moment = listed.moment
    ), ranked AS NOT MATERIALIZED (
        SELECT * FROM keyed JOIN (
            SELECT group_key, min(urgency) AS group_urgency, count(*) FILTER (matches AND {in_status}) AS group_size
            FROM keyed GROUP BY group_key
        ) USING (group_key)
    )
"""

IN_STATUS = "($status IS NULL OR status = $status)"


def queue_tables(cursor: Cursor, run: str, only: str = "") -> str:
    """A WITH clause that defines `queue`, one row per case. It takes `$run`. `only` is a query for case IDs."""
    [(several, any_blind)] = cursor.execute(_RUN, [run]).fetchall()
    recall = recall_in(cursor, run)
    one_trial = f"QUALIFY row_number() OVER (PARTITION BY case_id ORDER BY {SHOWN_FIRST}) = 1"
    return _QUEUE.format(
        one_trial=one_trial if several else "",
        only=only and f"AND case_id IN ({only})",
        shown=_MASKED if any_blind else _PLAIN,
        recall=f"'{recall}'" if recall else "NULL::VARCHAR",
    )


def ranked_tables(cursor: Cursor, run: str, matches: str) -> str:
    """Also defines `listed`, and `ranked` for `RANK`. `matches` is a condition on `queue`. It takes `$status` too."""
    return queue_tables(cursor, run) + _RANKED.format(matches=matches, in_status=IN_STATUS)
