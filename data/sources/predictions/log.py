"""The reference, the log and its targets as one checked table."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from casebench.data.errors import InputError
from casebench.data.series import ALL
from casebench.data.sources.dimensions import choose_dimensions
from casebench.data.sources.limits import MAX_NUMBER
from casebench.data.sources.predictions.files import Connection, LogColumn, LogFile, load, refuse
from casebench.data.sources.predictions.options import PredictionLog
from casebench.data.sources.records import Note
from casebench.data.terms import option
from casebench.data.wording import counted, listed, quoted

MOST_SEGMENTS = 200
_CATEGORICAL = re.compile(r"VARCHAR|BOOLEAN|ENUM\(.*\)")
_NAMED_AS_ID = re.compile(r"(.*[_ ])?(id|index)|identifier|column0+|unnamed: 0|__index_level_0__", re.IGNORECASE)
_MOSTLY_DISTINCT = 0.5
"""A column with more different values than this share of its rows names records, and does not describe them."""
_EPOCH_SECONDS = (1e8, 1e10)
"""1973 to 2286. Milliseconds lie a thousand times higher, so the two cannot be confused."""


@dataclass(frozen=True)
class Feature:
    name: str
    sql: str
    numeric: bool


@dataclass(frozen=True)
class Log:
    """The view `log` has `is_reference`, `part` (an index of `segments`), `win`, `moment`, `score`, `target` and the
    features. A row stands in it once for the whole population and once for its segment."""

    features: tuple[Feature, ...]
    segments: tuple[str, ...]
    has_targets: bool
    dimensions: Mapping[str, str]
    """Each one's column in the view. It is null in the rows of a reference that lacks any of them."""


def assemble(db: Connection, options: PredictionLog, notes: list[Note], usual_dimensions: Sequence[str] = ()) -> Log:
    splitting = options.dimensions or usual_dimensions
    main, reference = load(db, options.file, "scored", splitting), load(db, options.reference, "reference", splitting)
    for file in (main, reference):
        if not file.rows:
            raise InputError(f"{file.name}: it has no rows; give a file with a header and one row per prediction")
        notes.append(Note("read", f"{file.name}: {counted(file.rows, 'prediction')}"))
    late = None if options.targets is None else load(db, options.targets, "late")
    target = _target_name(db, options, late, main, notes)
    if target and not any(file and file.find(target) for file in (main, reference, late)):
        main.need(target, "target")
    roles = (options.score, target, options.id, options.time, options.segment)
    pairs = _feature_pairs(db, main, reference, {role.strip().casefold() for role in roles if role}, notes)
    features = tuple(Feature(a.name, f"feature_{i}", a.numeric and b.numeric) for i, (a, b) in enumerate(pairs))
    dimensions = _dimensions(options, usual_dimensions, main, roles, notes)
    selects = []
    for side, file in enumerate((main, reference)):
        cells = [
            f"{pair[side].number if feature.numeric else pair[side].text} AS {feature.sql}"
            for feature, pair in zip(features, pairs, strict=True)
        ]
        cells += _dimension_sql(file, list(dimensions.values()), notes)
        outcome, join = _target_sql(db, options, file, late, target)
        segment = file.need(options.segment, "segment").text if options.segment else "NULL"
        fixed = [
            f"{bool(side)} AS is_reference, {_score_sql(db, file, options.score)} AS score, {outcome} AS target",
            f"coalesce({segment}, '(missing)') AS segment, {_window_sql(db, options, file, bool(side))}",
        ]
        selects.append(f"SELECT {', '.join(fixed + cells)} FROM {file.table} {join}")
    db.execute(f"CREATE TABLE records AS {' UNION ALL '.join(selects)}; DROP TABLE scored; DROP TABLE reference")
    columns = {name: f"dimension_{place}" for place, name in enumerate(dimensions)}
    return Log(features, _split(db, options.segment), target is not None, columns)


def _dimensions(
    options: PredictionLog, usual: Sequence[str], main: LogFile, roles: Sequence[str | None], notes: list[Note]
) -> dict[str, str]:
    def find(name: str | None) -> str | None:
        return column.name if (column := main.find(name)) else None

    for name in options.dimensions:
        main.need(name, "dimensions")
    columns = choose_dimensions(options.dimensions, usual, find, {column for role in roles if (column := find(role))})
    if columns and not options.dimensions:
        notes.append(Note("assumed", f"{main.name}: split by {listed([quoted(name) for name in columns])}, as before"))
    return columns


def _dimension_sql(file: LogFile, names: Sequence[str], notes: list[Note]) -> list[str]:
    if absent := [quoted(name) for name in names if not file.find(name)]:
        notes.append(Note("warning", f"{file.name}: it lacks {listed(absent)}, so its windows have no cells"))
    labels = ("NULL::VARCHAR" if absent else file.need(name, "dimensions").label for name in names)
    return [f"{label} AS dimension_{place}" for place, label in enumerate(labels)]


def _target_name(
    db: Connection, options: PredictionLog, late: LogFile | None, main: LogFile, notes: list[Note]
) -> str | None:
    """Also checks that the targets file can be joined."""
    if late is None or options.id is None:
        if options.id:
            main.need(options.id, "id")
        return options.target
    key, own = late.need(options.id, "id"), main.need(options.id, "id")
    repeated = f"{key.sql} IN (SELECT {key.sql} FROM late GROUP BY ALL HAVING count(*) > 1)"
    refuse(db, late, key, repeated, "occurs more than once; keep one target for each ID")
    [(strays,)] = db.execute(f"SELECT count(*) FROM late ANTI JOIN scored ON {_same(key, own)}").fetchall()
    if strays:
        share = f"{counted(strays, 'target')} of {late.rows:,}"
        notes.append(Note("warning", f"{late.name}: {share} with no ID in {main.name}; check {option('id')}"))
    if options.target:
        return late.need(options.target, "target").name
    others = [column.name for column in late.columns if column != key]
    if len(others) != 1:
        raise InputError(f"{late.name}: it is not clear which column is the target; name it with {option('target')}")
    notes.append(Note("assumed", f"{quoted(others[0])} is the target"))
    return others[0]


def _same(first: LogColumn, second: LogColumn) -> str:
    return f"{first.sql} = {second.sql}" if first.numeric and second.numeric else f"{first.text} = {second.text}"


def _target_sql(
    db: Connection, options: PredictionLog, file: LogFile, late: LogFile | None, name: str | None
) -> tuple[str, str]:
    """The target, and the join that it needs. The targets file overrides the log, but not the reference."""
    own = file.find(name)
    sources, join = ["NULL::DOUBLE" if own is None else _binary(db, file, own)], ""
    key = file.find(options.id)
    if late and key and name and options.id and not (own and file.table == "reference"):
        sources.insert(0, _binary(db, late, late.need(name, "target")))
        join = f"LEFT JOIN (SELECT * EXCLUDE (position) FROM late) ON {_same(key, late.need(options.id, 'id'))}"
    return f"coalesce({', '.join(sources)})", join


def _binary(db: Connection, file: LogFile, column: LogColumn) -> str:
    value = f"coalesce({column.number}, try_cast({column.text} AS BOOLEAN)::DOUBLE)"
    wrong = f"lower({column.text}) NOT IN ('na', 'nan') AND coalesce({value}, -1) NOT IN (0, 1)"
    refuse(db, file, column, wrong, "is not a binary target; use 0 and 1, or true and false, and blank if unknown")
    return value


def _score_sql(db: Connection, file: LogFile, name: str) -> str:
    column = file.need(name, "score")
    wrong = f"{column.text} IS NOT NULL AND try_cast({column.sql} AS DOUBLE) IS NULL"
    refuse(db, file, column, wrong, "is not a score; write it as a number with a decimal point")
    huge = f"abs({column.number}) > {MAX_NUMBER}"
    refuse(db, file, column, huge, "is too large for a score; leave it blank if unknown")
    if db.execute(f"SELECT count({column.number}) FROM {file.table}").fetchall() == [(0,)]:
        raise InputError(f"{file.name}: the column {quoted(column.name)} is empty; name another with {option('score')}")
    return column.number


def _window_sql(db: Connection, options: PredictionLog, file: LogFile, is_reference: bool) -> str:
    if options.time is None:
        # The reference is counted back from its end, so that its short window is the first.
        position = f"(position - {file.rows if is_reference else 0})"
        return f"floor({position} / {int(options.window_rows or 1)})::BIGINT AS win, NULL::BIGINT AS moment"
    if is_reference and not file.find(options.time):
        return "NULL::BIGINT AS win, NULL::BIGINT AS moment"
    column = file.need(options.time, "time")
    moment = f"epoch_us(try_cast({column.text} AS TIMESTAMPTZ))"
    if column.numeric:
        low, high = _EPOCH_SECONDS
        units = (
            f"WHEN {column.number} / {per} BETWEEN {low} AND {high} THEN {column.number} * {1e6 / per}"
            for per in (1.0, 1e3, 1e6, 1e9)
        )
        moment = f"(CASE {' '.join(units)} END)::BIGINT"
    # A year of two digits would otherwise be read as the first century's.
    short_year = "" if column.numeric else rf" OR NOT regexp_matches({column.text}, '^\d{{4}}\D')"
    remedy = "is not a time; write it as 2026-03-02 or 2026-03-02T09:00:00Z, or as a Unix time"
    refuse(db, file, column, f"{moment} IS NULL{short_year}", remedy)
    return f"{options.grid().number_sql(moment)} AS win, {moment} AS moment"


def _feature_pairs(
    db: Connection, main: LogFile, reference: LogFile, taken: set[str], notes: list[Note]
) -> list[tuple[LogColumn, LogColumn]]:
    """Each feature's column in the log and in the reference. Every other column is named in a note."""
    pairs, left_out = [], defaultdict(list)
    for name in dict.fromkeys(c.name.casefold() for c in (*main.columns, *reference.columns)):
        ours, theirs = main.find(name), reference.find(name)
        if name in taken or not (column := ours or theirs):
            continue
        if ours is None or theirs is None:
            left_out["in only one of the two files"].append(quoted(column.name))
        elif reason := _unusable(db, main, ours) or _unusable(db, reference, theirs):
            left_out[reason].append(quoted(column.name))
        else:
            pairs.append((ours, theirs))
            if ours.numeric != theirs.numeric:
                notes.append(Note("warning", f"{quoted(column.name)} is text in one file only; compared as text"))
    notes += [Note("warning", f"Left out as {why}: {listed(names, 20)}") for why, names in left_out.items()]
    if with_na := [quoted(ours.name) for ours, _ in pairs if _holds_na(db, main, ours)]:
        notes.append(Note("assumed", f'"NA" is a category in {listed(with_na)}; leave a cell blank if it is missing'))
    notes.append(Note("read", f"{counted(len(pairs), 'feature')}: {listed([quoted(a.name) for a, _ in pairs], 20)}"))
    return pairs


def _holds_na(db: Connection, file: LogFile, column: LogColumn) -> bool:
    query = f"SELECT 1 FROM {file.table} WHERE {column.sql}::VARCHAR = 'NA' LIMIT 1"
    return not column.numeric and bool(db.execute(query).fetchall())


def _unusable(db: Connection, file: LogFile, column: LogColumn) -> str | None:
    # A column with nothing but NA is empty, not one category.
    cell = column.number if column.numeric else f"nullif({column.text}, 'NA')"
    query = f"SELECT count({cell}), approx_count_distinct({cell}) FROM {file.table}"
    [(filled, distinct)] = db.execute(query).fetchall()
    if not filled:
        return f"empty in {file.name}"
    if not column.numeric and not _CATEGORICAL.fullmatch(column.type):
        return "neither numbers nor categories"
    may_be_id = not column.numeric or _NAMED_AS_ID.fullmatch(column.name)
    return "identifiers or free text" if may_be_id and distinct > max(_MOSTLY_DISTINCT * filled, 20) else None


def _split(db: Connection, column: str | None) -> tuple[str, ...]:
    view = "CREATE VIEW log AS SELECT 0 AS part, * FROM records"
    if column is None:
        db.execute(view)
        return (ALL,)
    db.execute(
        f"""CREATE TABLE parts AS SELECT row_number() OVER (ORDER BY segment) AS part, segment
            FROM (SELECT DISTINCT segment FROM records LIMIT {MOST_SEGMENTS + 1});
            {view} UNION ALL SELECT part, records.* FROM records JOIN parts USING (segment)"""
    )
    names = [name for (name,) in db.execute("SELECT segment FROM parts ORDER BY part").fetchall()]
    if len(names) > MOST_SEGMENTS:
        raise InputError(f"{option('segment')}: {quoted(column)} has over {MOST_SEGMENTS} values; use a coarser column")
    return (ALL, *(f"{column}={name}" if name == ALL else name for name in names))
