"""What an import would do, and what was understood of its files."""

from casebench.core.render import words
from casebench.core.workflows.dry_run import ImportPreview
from casebench.core.workflows.preview import Glimpse
from casebench.data import clock
from casebench.data.series import ALL, Series, SeriesKey
from casebench.data.sources import Reading
from casebench.data.windows import window_name
from casebench.data.wording import counted
from casebench.pages.review.rows import sparkline
from casebench.pages.shell.text import Content, Html, Tone, badge, muted, paragraph, section, show, table, tag

_NOTES: dict[str, tuple[str, Tone]] = {
    "warning": ("Check", "amber"),
    "assumed": ("Assumed", "blue"),
    "read": ("Read", "grey"),
}
_SHAPES = {"long": "one value in each row", "wide": "one column for each metric"}
_MOST_SERIES, _MOST_COLUMNS, _CHART_POINTS = 8, 10, 240


def show_preview(preview: ImportPreview) -> None:
    """What changes and what needs checking come first, since the button is above them."""
    reading = preview.reading
    lines = (paragraph(tag("strong", f"{label}: "), text) for label, text in preview.lines.items())
    notes = {level: [note_line(level, each.text) for each in preview.notes if each.level == level] for level in _NOTES}
    show(section(_answer(preview), *lines, tag("div", *notes.pop("warning"), css="small")))
    more, numbered = len(reading.series) - _MOST_SERIES, reading.window_rows is not None
    listed = reading.series if reading.layouts else sorted(reading.series, key=_of_inputs)
    rows = [_series_row(series, numbered) for series in listed[:_MOST_SERIES]]
    show(
        section(
            f"Understood: {_holdings(reading)}",
            muted(f"{_read_as(reading)}{_split_sentence(reading)}") if rows else None,
            table(["Series", "Shape", "Values", "From", "To"], rows) if rows else None,
            muted(f"And {more:,} more.") if more > 0 else None,
        )
    )
    show(tag("div", *notes["assumed"], *notes["read"], css="small"))


def show_beginning(seen: Glimpse) -> None:
    cells = table(seen.columns[:_MOST_COLUMNS], (row[:_MOST_COLUMNS] for row in seen.rows), css="small")
    show(section(f"How {seen.file} begins", cells))


def note_line(level: str, text: str) -> Html:
    return paragraph(badge(*_NOTES[level]), text)


def _answer(preview: ImportPreview) -> str:
    cases = counted(preview.new_cases, "case") if preview.new_cases else "no new case"
    if not preview.exists:
        return f"This makes the dataset “{preview.dataset}”, and opens {cases}"
    if preview.lines["New"] == preview.lines["Changed"] == "nothing." and preview.reading.incidents is None:
        return f"“{preview.dataset}” already has all of this"
    return f"This adds to “{preview.dataset}”, and opens {cases}"


def _holdings(reading: Reading) -> str:
    models = counted(len({series.key.model for series in reading.series}), "model")
    held = {"release note": reading.events, "alert": reading.alerts, "incident": reading.incidents}
    counts = [f"{len(reading.series):,} series of {models}"] if reading.series else []
    counts += [counted(len(found), noun) for noun, found in (held | {"rule": reading.rules}).items() if found]
    return ", ".join(counts) or "no rows"


def _read_as(reading: Reading) -> str:
    if reading.layouts:
        return (
            f"Read as {' and '.join(dict.fromkeys(_SHAPES.get(each.shape, each.shape) for each in reading.layouts))}."
        )
    return f"Derived from the log, in windows of {reading.every or counted(reading.window_rows or 0, 'row')}."


def _split_sentence(reading: Reading) -> str:
    values: dict[str, set[str]] = {}
    for cube in reading.cubes:
        for name, labels in cube.labels.items():
            values.setdefault(name, set()).update(labels)
    names = " and ".join(f"{name} ({counted(len(found), 'value')})" for name, found in values.items())
    return f" Split by {names}. Cases open on the totals, which are shown here." if names else ""


def _of_inputs(series: Series) -> tuple[bool, bool, SeriesKey]:
    """Of a log's series, those on the whole model's predictions and performance come first."""
    key = series.key
    return key.segment != ALL, ":" in key.metric or key.metric in ("volume", "missing_rate"), key


def _series_row(series: Series, numbered: bool) -> list[Content]:
    values, name = series.observed().values, window_name if numbered else clock.readable
    ends = [tag("span", name(int(series.times[end])), css="line") for end in (0, -1)]
    chart = tag("div", sparkline(values[:: len(values) // _CHART_POINTS + 1].tolist()), style="width:7.5rem")
    return [words.series_words(series.key), chart, f"{len(values):,}", *ends]
