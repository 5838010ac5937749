"""Searching and counting the record in SQL. An entry whose body was damaged is still listed."""

from casebench.core.domain.record import (
    ENTRY_MARKS,
    GENESIS,
    EntryFilter,
    ListedEntry,
    Opinion,
    RecordSummary,
    StoredEntry,
)
from casebench.core.store.record import settlement
from casebench.core.store.workspace import Store

_ENTRIES = """
    SELECT * EXCLUDE (snapshot), CASE WHEN json_valid(body) THEN body ELSE '{}' END AS fields,
           kind = 'decision' AND seq < max(seq) OVER (PARTITION BY kind, subject) AS superseded
    FROM record.entries"""
_SEARCHED = f"""
    WITH searched AS (
        SELECT entry.*, fields ->> '$.ruling.action' AS action, fields ->> '$.basis.run' AS run,
               (fields ->> '$.basis.evidence_version') != cases.evidence_version AS evidence_changed,
               {settlement("fields")} = 'awaiting_second' AND NOT superseded AS awaiting_second,
               (fields ->> '$.truth_revealed') = 'true' AS truth_revealed, (fields ->> '$.blind') = 'true' AS blind,
               (fields ->> '$.anomaly') != (fields ->> '$.basis.agent_verdict') AS overrides,
               replace(lower(concat_ws(' ', actor, subject, hash, fields ->> '$.ruling.note', fields ->> '$.basis.run',
                   coalesce(fields ->> '$.basis.model', cases.model),
                   coalesce(fields ->> '$.basis.metric', cases.metric),
                   coalesce(fields ->> '$.basis.segment', cases.segment), CASE WHEN kind != 'decision' THEN body END
               )), '_', ' ') AS words
        FROM ({_ENTRIES}) AS entry LEFT JOIN cases ON cases.case_id = subject)"""


def record_summary(store: Store) -> RecordSummary:
    [(entries, head, decisions, cases, kinds, actors)] = store.record.rows(
        """SELECT count(*), arg_max(hash, seq), count(*) FILTER (kind = 'decision'),
                  count(DISTINCT subject) FILTER (kind = 'decision'), list(DISTINCT kind), list(DISTINCT actor)
           FROM entries"""
    )
    kinds, actors = (sorted(filter(None, names or ())) for names in (kinds, actors))
    return RecordSummary(entries, head or GENESIS, decisions, cases, kinds, actors)


def entries_page(store: Store, wanted: EntryFilter, page: int = 1, size: int = 20) -> tuple[list[ListedEntry], int]:
    """A page of entries, newest first, and how many match. A page beyond the end is the last."""
    equal = {name: value for name in ("kind", "actor", "action") if (value := getattr(wanted, name)) is not None}
    words = wanted.search.lower().replace("_", " ").split()
    conditions = [f"{name} = ?" for name in equal] + ["contains(words, ?)"] * len(words)
    matching = (
        f"FROM searched WHERE {' AND '.join([*conditions, *(m for m in ENTRY_MARKS if m == wanted.mark), 'true'])}"
    )
    parameters = [*equal.values(), *words]
    with store.both() as cursor:
        [(total,)] = cursor.execute(f"{_SEARCHED} SELECT count(*) {matching}", parameters).fetchall()
        skipped = max(0, min(page - 1, (total - 1) // size)) * size
        rows = cursor.execute(
            f"""{_SEARCHED} SELECT [{", ".join(ENTRY_MARKS)}],
                seq, kind, recorded_at, actor, subject, body, '', previous, hash
                {matching} ORDER BY seq DESC LIMIT ? OFFSET ?""",
            [*parameters, size, skipped],
        ).fetchall()
    return [
        ListedEntry(StoredEntry(*entry), tuple(mark for mark, holds in zip(ENTRY_MARKS, flags, strict=True) if holds))
        for flags, *entry in rows
    ], total


def known_reviewers(store: Store) -> list[str]:
    """Everyone who has decided a case, or been assigned one."""
    query = """SELECT actor FROM entries WHERE kind = 'decision'
               UNION SELECT body ->> '$.assignee' FROM entries WHERE kind = 'assignment'"""
    return sorted((name for (name,) in store.record.rows(query) if name), key=str.casefold)


def opinions(store: Store) -> list[Opinion]:
    """One for each reviewer and case, oldest first."""
    rows = store.record.rows(
        f"""SELECT seq, subject, actor, fields ->> '$.ruling.action', fields ->> '$.basis.disposition',
                   (fields ->> '$.anomaly') = 'true', (fields ->> '$.basis.agent_verdict') = 'true',
                   CASE WHEN (fields ->> '$.blind') = 'true' THEN (fields ->> '$.blind_verdict') = 'true' END,
                   coalesce((fields ->> '$.truth_revealed') = 'true', false)
            FROM ({_ENTRIES}) WHERE kind = 'decision'
            QUALIFY seq = max(seq) OVER (PARTITION BY subject, actor) ORDER BY seq"""
    )
    return [Opinion(*row) for row in rows]
