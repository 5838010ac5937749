"""Read all the files of one import."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from casebench.data.errors import InputError
from casebench.data.series import named
from casebench.data.sources.decoding import find_encoding
from casebench.data.sources.extras import ExtrasReader
from casebench.data.sources.metrics import build_series, read_metrics, total_rows
from casebench.data.sources.overlay import overlaid
from casebench.data.sources.records import Data, ImportOptions, Note, Reading
from casebench.data.sources.zones import find_zone
from casebench.data.terms import option
from casebench.data.wording import listed

_NO_OPTIONS = ImportOptions()


def read_files(
    metrics: Sequence[Data],
    *,
    events: Data | None = None,
    alerts: Data | None = None,
    labels: Data | None = None,
    rules: Data | None = None,
    options: ImportOptions = _NO_OPTIONS,
    usual_dimensions: Sequence[str] = (),
) -> Reading:
    """Read every file, or raise an `InputError` about the first thing that cannot be used.

    `usual_dimensions` are those that the dataset already has.
    """
    if isinstance(options.dimensions, str):
        options = replace(options, dimensions=[options.dimensions])
    if not metrics and all(each is None for each in (events, alerts, labels, rules)):
        raise InputError("No metrics file was given; name at least one")
    if options.decimal not in (None, ".", ","):
        raise InputError(f"{option('decimal')}: the decimal mark is '.' or ','")
    if options.timezone:
        find_zone(options.timezone)
    if options.encoding:
        find_encoding(options.encoding)
    files = [read_metrics(source, options, usual_dimensions) for source in metrics]
    cubes, revised = overlaid(cube for file in files for cube in file.cubes)
    series, joining = build_series([*(rows for file in files for rows in file.rows), *map(total_rows, cubes.values())])
    if revised:
        differing = listed([named(key) for key in revised])
        joining.append(Note("warning", f"The files give different values for cells of {differing}; the last counts"))
    dimensions = [*dict.fromkeys([*(name for cube in cubes.values() for name in cube.dimensions), *usual_dimensions])]
    notes = _condensed([(file.layout.file, note) for file in files for note in file.notes]) + joining
    extras = ExtrasReader(options, notes, dimensions)
    return Reading(
        series=tuple(series),
        events=() if events is None else extras.events(events),
        rules=() if rules is None else extras.rules(rules),
        alerts=None if alerts is None else extras.alerts(alerts),
        incidents=None if labels is None else extras.incidents(labels),
        notes=tuple(notes),
        layouts=tuple(file.layout for file in files),
        stems=frozenset(file.stem for file in files if file.stem),
        timezone=options.timezone,
        cubes=tuple(cubes[one.key] for one in series if one.key in cubes),
    )


def _condensed(notes: list[tuple[str, Note]]) -> list[Note]:
    """Say once what holds for several files."""
    files = defaultdict(list)
    for file, note in notes:
        files[note.level, note.text.removeprefix(f"{file}: ")].append(file)
    return [Note(level, f"{listed(names, most=3)}: {text}") for (level, text), names in files.items()]
