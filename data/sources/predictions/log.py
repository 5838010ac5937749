"""The reference, the log and its targets as one checked table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from casebench.data.errors import InputError
from casebench.data.series import ALL
from casebench.data.sources.dimensions import choose_dimensions
from casebench.data.sources.predictions.features import Feature, read_features
from casebench.data.sources.predictions.files import Connection, LogColumn, LogFile
from casebench.data.sources.predictions.labels import id_sql, read_labels
from casebench.data.sources.predictions.loading import LogLoader
from casebench.data.sources.predictions.options import PredictionLog
from casebench.data.sources.predictions.values import LogValues
from casebench.data.sources.records import Note
from casebench.data.terms import option
from casebench.data.wording import counted, listed, quoted

MOST_SEGMENTS = 200
OutcomeReader = Callable[[LogValues, Sequence[LogColumn], Sequence[LogColumn]], Sequence[str]]
"""From the columns of predictions and those of targets, the reference's first, to the value of each in that order."""


@dataclass(frozen=True)
class Log:
    """The view `log` has `is_reference`, `part` (an index of `segments`), `win`, `moment`, `prediction`, `target` and
    the features. A row stands in it once for the whole population and once for its segment."""

    features: tuple[Feature, ...]
    segments: tuple[str, ...]
    has_targets: bool
    dimensions: Mapping[str, str]
    """Each one's column in the view. It is null in the rows of a reference that lacks any of them."""

    @property
    def filled_cells(self) -> str:
        """An aggregate: how many predictions and values of features are not missing."""
        columns = ["prediction", *(feature.sql for feature in self.features)]
        return f"list_sum([{', '.join(f'count({column})' for column in columns)}])"


def assemble(
    db: Connection,
    folder: Path,
    options: PredictionLog,
    read_outcomes: OutcomeReader,
    notes: list[Note],
    usual_dimensions: Sequence[str] = (),
) -> Log:
    named = [options.predicted, options.target, options.id, options.time, options.segment, *options.dimensions]
    loader = LogLoader(db, folder, options.reading(), [name for name in named if name], notes)
    values = LogValues(db, options.reading(), notes)
    main, reference = loader.load(options.file, "scored"), loader.load(options.reference, "reference")
    for file in (main, reference):
        if not file.rows:
            raise InputError(f"{file.name}: it has no rows; give a file with a header and one row per prediction")
        encoding = f" ({file.table.encoding})" if file.table.encoding else ""
        notes.append(Note("read", f"{file.name}: {counted(file.rows, 'prediction')}{encoding}"))
        values.witnesses[file.table] = file.need(options.predicted, options.predicted_option)
    late = None if options.targets is None else loader.load(options.targets, "late")
    target = _target_name(values, options, late, main)
    if target and not any(file and file.find(target) for file in (main, reference, late)):
        main.need(target, "target")
    if main.find(target) == main.find(options.predicted):
        raise InputError(f"{quoted(options.predicted)} is both the prediction and the target; give each its own column")
    roles = (options.predicted, target, options.id, options.time, options.segment)
    files, outcomes = (reference, main), _outcomes(values, options, read_outcomes, (reference, main), late, target)
    taken = {column for file in files for role in roles if (column := file.find(role))}
    features = read_features(values, main, reference, taken)
    dimensions = _dimensions(options, usual_dimensions, main, roles, notes)
    columns = {name: f"dimension_{place}" for place, name in enumerate(dimensions)}
    labels = _dimension_sql(values, files, list(dimensions.values()))
    segments = ["NULL"] * len(files)
    if options.segment:
        segments = read_labels(values, [file.need(options.segment, "segment") for file in files], verbatim=True)
    selects = []
    for side, file in enumerate(files):
        cells = [
            f"{file is reference} AS is_reference, {outcomes[side]}",
            f"coalesce({segments[side]}, '(missing)') AS segment, {_window_sql(values, options, file, not side)}",
            *(f"{theirs if file is reference else ours} AS {each.sql}" for each, (ours, theirs) in features.items()),
            *(f"{label} AS {column}" for label, column in zip(labels[side], columns.values(), strict=True)),
        ]
        selects.append(
            f"SELECT {', '.join(cells)} FROM {values.source(file.table)} {_join(values, options, file, late)}"
        )
    db.execute(f"CREATE TABLE records AS {' UNION ALL '.join(selects)}; DROP TABLE scored; DROP TABLE reference")
    return Log(tuple(features), _split(db, options.segment), target is not None, columns)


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


def _dimension_sql(values: LogValues, files: Sequence[LogFile], names: Sequence[str]) -> list[list[str]]:
    """For each file. A blank is the empty text."""
    split = []
    for file in files:
        if absent := [quoted(name) for name in names if not file.find(name)]:
            values.notes.append(
                Note("warning", f"{file.name}: it lacks {listed(absent)}, so its windows have no cells")
            )
        else:
            split.append(file)
    read = [read_labels(values, [file.need(name, "dimensions") for file in split]) for name in names]
    return [
        [f"coalesce({labels[split.index(file)]}, '')" if file in split else "NULL::VARCHAR" for labels in read]
        for file in files
    ]


def _target_name(values: LogValues, options: PredictionLog, late: LogFile | None, main: LogFile) -> str | None:
    """Also checks that the targets file can be joined."""
    if late is None or options.id is None:
        if options.id:
            main.need(options.id, "id")
        return options.target
    key, own = late.need(options.id, "id"), main.need(options.id, "id")
    theirs, ours = id_sql(key, own), id_sql(own, key)
    repeated = f"{theirs} IN (SELECT {theirs} FROM late GROUP BY ALL HAVING count(*) > 1)"
    values.refuse(key, repeated, "occurs more than once; keep one target for each ID")
    [(strays,)] = values.db.execute(f"SELECT count(*) FROM late ANTI JOIN scored ON {theirs} = {ours}").fetchall()
    if strays:
        share = f"{counted(strays, 'target')} of {late.rows:,}"
        values.notes.append(Note("warning", f"{late.name}: {share} with no ID in {main.name}; check {option('id')}"))
    if options.target:
        return late.need(options.target, "target").name
    others = [column.name for column in late.columns if column != key]
    if len(others) != 1:
        raise InputError(f"{late.name}: it is not clear which column is the target; name it with {option('target')}")
    values.notes.append(Note("assumed", f"{quoted(others[0])} is the target"))
    return others[0]


def _outcomes(
    values: LogValues,
    options: PredictionLog,
    read: OutcomeReader,
    files: tuple[LogFile, LogFile],
    late: LogFile | None,
    target: str | None,
) -> list[str]:
    """The prediction and the target of the reference, and of the log. The targets file overrides only the log."""
    predictions = [file.need(options.predicted, options.predicted_option) for file in files]
    targets = [column for file in (*files, late) if file and (column := file.find(target))]
    value = dict(zip([*predictions, *targets], read(values, predictions, targets), strict=True))
    selected = []
    for file, column in zip(files, predictions, strict=True):
        if not values.holds(column, f"{value[column]} IS NOT NULL"):
            remedy = f"name another with {option(options.predicted_option)}"
            raise InputError(f"{file.name}: the column {quoted(column.name)} is empty; {remedy}")
        own = file.find(target)
        joined = late.find(target) if late and file.find(options.id) and not (own and file is files[0]) else None
        # Where there is none, it still has the type of a prediction.
        sources = [*(value[each] for each in (joined, own) if each), f"CASE WHEN false THEN {value[column]} END"]
        selected.append(f"{value[column]} AS prediction, coalesce({', '.join(sources)}) AS target")
    return selected


def _join(values: LogValues, options: PredictionLog, file: LogFile, late: LogFile | None) -> str:
    if late is None or not (own := file.find(options.id)) or not (key := late.find(options.id)):
        return ""
    targets = f"SELECT * EXCLUDE (position) FROM {values.source(late.table)}"
    return f"LEFT JOIN ({targets}) ON {id_sql(own, key)} = {id_sql(key, own)}"


def _window_sql(values: LogValues, options: PredictionLog, file: LogFile, is_reference: bool) -> str:
    if options.time is None:
        # The reference is counted back from its end, so that its short window is the first.
        position = f"(position - {file.rows if is_reference else 0})"
        return f"floor({position} / {int(options.window_rows or 1)})::BIGINT AS win, NULL::BIGINT AS moment"
    if is_reference and not file.find(options.time):
        return "NULL::BIGINT AS win, NULL::BIGINT AS moment"
    moment = values.times(file.need(options.time, "time"))
    return f"{options.grid().number_sql(moment)} AS win, {moment} AS moment"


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
