"""The tables of both files, as migrations: step n takes a file from format n to n + 1.

A released step never changes. To change the format, append a step to both lists (an empty one where a file needs
none), so that the two files keep one version. Times are microseconds since 1970 UTC.
"""

from collections.abc import Sequence

from casebench.core.store.database import Cursor, Database
from casebench.data.errors import WorkspaceError
from casebench.data.terms import option

_RESULT_COLUMNS = """
    run VARCHAR, position INTEGER, case_id VARCHAR, trial INTEGER, attempt INTEGER, stored_at BIGINT,
    evidence_key BIGINT, evidence_version VARCHAR,
    -- Copied out of `result`, so that queues and scores need not parse it.
    has_finding BOOLEAN, abstained BOOLEAN, verdict BOOLEAN, severity VARCHAR, mechanism VARCHAR, confidence DOUBLE,
    summary VARCHAR, disposition VARCHAR, triggers VARCHAR[], failed_checks VARCHAR[], review VARCHAR,
    tool_calls INTEGER, denied_reads INTEGER, turns INTEGER, input_tokens BIGINT, output_tokens BIGINT,
    estimated BOOLEAN, cost DOUBLE, latency DOUBLE,
    result VARCHAR, transcript BLOB -- JSON, and zlib-compressed JSON
"""

WORK = (
    f"""
    -- A dataset is written whole under a new revision, which nothing reads until `datasets` points at it.
    CREATE TABLE datasets (name VARCHAR, revision INTEGER, source VARCHAR, details VARCHAR, cases INTEGER,
        labelled INTEGER, created_at BIGINT, updated_at BIGINT, uses INTEGER);
    CREATE TABLE revisions (revision INTEGER, dataset VARCHAR, published BOOLEAN);
    -- A world's `place` ascends in the order written, so its series are found without a scan.
    CREATE TABLE worlds (revision INTEGER, world VARCHAR, events VARCHAR, rules VARCHAR, window_rows BIGINT,
        place INTEGER);
    CREATE TABLE series (revision INTEGER, world VARCHAR, model VARCHAR, metric VARCHAR, segment VARCHAR, part INTEGER,
        times BIGINT[], observed DOUBLE[], sample_sizes DOUBLE[], missing_rates DOUBLE[], sampling_errors DOUBLE[],
        place INTEGER);
    CREATE TABLE case_rows (revision INTEGER, position INTEGER, case_id VARCHAR, world VARCHAR, model VARCHAR,
        metric VARCHAR, segment VARCHAR, as_of BIGINT, origin VARCHAR, owner VARCHAR, evidence_key BIGINT,
        evidence_version VARCHAR, baseline BOOLEAN, baseline_z DOUBLE, sparkline DOUBLE[]);
    CREATE VIEW cases AS SELECT datasets.name AS dataset, case_rows.* FROM case_rows JOIN datasets USING (revision);
    -- Keys ascend in the order written, so a range of them is found without a scan. Old versions stay.
    CREATE TABLE evidence (evidence_key BIGINT, revision INTEGER, items VARCHAR);
    CREATE TABLE truth_rows (revision INTEGER, case_id VARCHAR, anomaly BOOLEAN, cluster VARCHAR, incident VARCHAR,
        severity VARCHAR, mechanisms VARCHAR[], needs_person BOOLEAN, scenario VARCHAR, difficulty VARCHAR,
        twin VARCHAR, injected BOOLEAN, effect DOUBLE, detection_limit DOUBLE);
    CREATE VIEW truth AS SELECT datasets.name AS dataset, truth_rows.* FROM truth_rows JOIN datasets USING (revision);

    CREATE TABLE runs (name VARCHAR, dataset VARCHAR, spec VARCHAR, manifest VARCHAR, trials INTEGER,
        created_at BIGINT, prompts VARCHAR);
    -- What a stopped run had spent on cases that got no result.
    CREATE TABLE interruptions (run VARCHAR, stored_at BIGINT, input_tokens BIGINT, output_tokens BIGINT, cost DOUBLE,
        unanswered INTEGER, unanswered_cost DOUBLE);
    CREATE TABLE plans (run VARCHAR, position INTEGER, case_id VARCHAR, evidence_key BIGINT, evidence_version VARCHAR);
    CREATE TABLE results ({_RESULT_COLUMNS});
    CREATE TABLE earlier_results ({_RESULT_COLUMNS});
    -- One for each result ever stored, so that a replay can tell a removed result from one that is still to come.
    CREATE TABLE receipts (run VARCHAR, position INTEGER, case_id VARCHAR, trial INTEGER, attempt INTEGER,
        transcript_digest VARCHAR, result_digest VARCHAR);
    """,
    """
    ALTER TABLE worlds ADD COLUMN timezone VARCHAR;
    ALTER TABLE worlds ADD COLUMN feeds VARCHAR;
    -- The incident that each imported case fell into, and its trouble. People's splits and merges are on the record.
    CREATE TABLE placements (revision INTEGER, case_id VARCHAR, incident_id VARCHAR, size_then DOUBLE,
        past_limit_then BOOLEAN, since BIGINT, step BIGINT, until BIGINT, closed_at BIGINT, size DOUBLE,
        worsening BOOLEAN, past_limit BOOLEAN, latest DOUBLE, stayed BOOLEAN);
    -- What a standing run went by before it was configured anew.
    CREATE TABLE configurations (run VARCHAR, until BIGINT, spec VARCHAR, prompts VARCHAR);
    ALTER TABLE interruptions ADD COLUMN estimated BOOLEAN;
    -- Live runs of format 1 had this limit, and did not store it.
    UPDATE runs SET spec = json_merge_patch(spec, '{"max_tokens": 8192}')
        WHERE (spec ->> 'provider') IN ('anthropic', 'openai');
    -- The cost limit that a run was last given.
    CREATE TABLE caps (run VARCHAR, max_cost DOUBLE);
    -- The cells behind a series that has dimensions, as Arrow streams.
    CREATE TABLE cubes (revision INTEGER, place INTEGER, model VARCHAR, metric VARCHAR, segment VARCHAR, part INTEGER,
        packed BLOB);
    -- The slices that a finding names, and those in which a planted change lies, as JSON.
    ALTER TABLE results ADD COLUMN located VARCHAR;
    ALTER TABLE earlier_results ADD COLUMN located VARCHAR;
    ALTER TABLE truth_rows ADD COLUMN location VARCHAR;
    CREATE OR REPLACE VIEW truth AS
        SELECT datasets.name AS dataset, truth_rows.* FROM truth_rows JOIN datasets USING (revision);
    -- What a dataset's watch keeps between rounds, as JSON, and its messages. None of it holds an address.
    CREATE TABLE sources (dataset VARCHAR, states VARCHAR);
    CREATE TABLE destinations (dataset VARCHAR, states VARCHAR);
    CREATE TABLE outbox (number BIGINT, dataset VARCHAR, destination VARCHAR, created_at BIGINT, title VARCHAR,
        body VARCHAR, urgency VARCHAR, attempts INTEGER, error VARCHAR, sent_at BIGINT);
    -- What a dataset was before its latest import, with nulls if that was its first. `memories` has, as JSON, the last
    -- entry on the record that each of its runs had learned from.
    CREATE TABLE previous_revisions (dataset VARCHAR, revision INTEGER, details VARCHAR, cases INTEGER,
        labelled INTEGER, updated_at BIGINT, memories VARCHAR);
    """,
)

RECORD = (
    """
    -- Every column is covered by `hash`. `body` is small JSON; `snapshot` is what was on screen.
    CREATE TABLE entries (seq BIGINT, kind VARCHAR, recorded_at BIGINT, actor VARCHAR, subject VARCHAR, body VARCHAR,
        snapshot VARCHAR, previous VARCHAR, hash VARCHAR);
    """,
    "",
)

FORMAT_VERSION = len(WORK)


def stored_version(database: Database) -> int:
    """Read without writing. 0 for a file that is not there yet."""
    if not database.path.exists():
        return 0
    with database.read() as cursor:
        return _version(cursor, database)


def migrate(database: Database, steps: Sequence[str]) -> None:
    """Bring a file up to date in one transaction. Another process may just have done so."""
    with database.write() as cursor:
        version = _version(cursor, database)
        for step in steps[version:]:
            cursor.execute(step)
        cursor.execute(f"CREATE OR REPLACE TABLE format AS SELECT {len(steps)} AS version")


def _version(cursor: Cursor, database: Database) -> int:
    tables = {name for (name,) in cursor.execute("SHOW TABLES").fetchall()}
    if not tables:
        return 0
    if "format" not in tables:
        raise WorkspaceError(
            f"{database.path} is not a Casebench database. Choose another folder with {option('folder')}."
        )
    version: int = cursor.execute("SELECT version FROM format").fetchall()[0][0]
    if version > FORMAT_VERSION:
        raise WorkspaceError(
            f"The workspace {database.path.parent} has format {version}, from a newer Casebench; this one reads up to "
            f"format {FORMAT_VERSION}. Upgrade Casebench. The workspace was not changed."
        )
    return version
