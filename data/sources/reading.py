"""Read all the files of one import."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from casebench.data.clock import readable
from casebench.data.errors import InputError
from casebench.data.series import named
from casebench.data.sources.across_files import told_apart
from casebench.data.sources.decoding import find_encoding
from casebench.data.sources.extras import ExtrasReader
from casebench.data.sources.joining import build_series, total_rows
from casebench.data.sources.metrics import read_metrics
from casebench.data.sources.overlay import overlaid
from casebench.data.sources.records import Data, ImportOptions, Note, Reading
from casebench.data.sources.roles import check_roles
from casebench.data.sources.zones import find_zone
from casebench.data.terms import option
from casebench.data.windows import window_name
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
    usual_apart: Sequence[str] = (),
) -> Reading:
    """Read every file, or raise an `InputError` about the first thing that cannot be used.

    `usual_dimensions` are those that the dataset already has. `usual_apart` are the columns in the `Layout.apart` of
    its earlier files: they name the segments also in a file that holds only one.
    """
    if isinstance(options.dimensions, str):
        options = replace(options, dimensions=[options.dimensions])
    if not metrics and all(each is None for each in (events, alerts, labels, rules)):
        raise InputError("No metrics file was given; name at least one")
    _check(options)
    files = told_apart([read_metrics(source, options, usual_dimensions, usual_apart) for source in metrics])
    numbered = [file.layout.file for file in files if file.numbered]
    if 0 < len(numbered) < len(files):
        raise InputError(f"{listed(numbered)}: numbered steps cannot stand beside dated series; use two datasets")
    cubes, revised = overlaid(cube for file in files for cube in file.cubes)
    parts = [*(rows for file in files for rows in file.rows), *map(total_rows, cubes.values())]
    series, joining = build_series(parts, window_name if numbered else readable)
    if revised:
        differing = listed([named(key) for key in revised])
        joining.append(Note("warning", f"The files give different values for cells of {differing}; the last counts"))
    dimensions = [*dict.fromkeys([*(name for cube in cubes.values() for name in cube.dimensions), *usual_dimensions])]
    notes = _condensed([(file.layout.file, note) for file in files for note in file.all_notes()]) + joining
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
        window_rows=1 if numbered else None,
        timezone=options.timezone,
        cubes=tuple(cubes[one.key] for one in series if one.key in cubes),
        further_layouts=extras.layouts,
    )


def _check(options: ImportOptions) -> None:
    if options.decimal not in (None, ".", ","):
        raise InputError(f"{option('decimal')}: the decimal mark is '.' or ','")
    if options.timezone:
        find_zone(options.timezone)
    if options.encoding:
        find_encoding(options.encoding)
    if options.fiscal_year_start not in (None, *range(1, 13)):
        raise InputError(f"{option('fiscal_year_start')}: give the month as a number from 1 to 12")
    check_roles(options.columns)


def _condensed(notes: list[tuple[str, Note]]) -> list[Note]:
    """Say once what holds for several files."""
    files = defaultdict(list)
    for file, note in notes:
        files[note.level, note.text.removeprefix(f"{file}: ")].append(file)
    return [Note(level, f"{listed(names, most=3)}: {text}") for (level, text), names in files.items()]
