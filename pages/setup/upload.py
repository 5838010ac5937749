"""Choosing files, seeing what was understood of them, and correcting that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import available_timezones

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from casebench.core.render import words
from casebench.core.render.front_ends import CONTROLS
from casebench.core.workflows.preview import Glimpse, glimpse
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint
from casebench.data.series import Series
from casebench.data.sources import ROLES, ImportOptions, Reading, Upload, read_files
from casebench.data.wording import counted, plain
from casebench.pages.review.rows import sparkline
from casebench.pages.shell.text import Content, Html, Tone, badge, muted, notice, paragraph, section, show, table, tag

_EXTRAS = {
    "events": "Release notes, which can explain a move: timestamp, text",
    "alerts": "Alerts, to open a case at each: timestamp",
    "labels": "Known incidents, for scoring: start, end",
    "rules": "Owners and limits: metric, owner, lower, upper",
}
_NOTES: dict[str, tuple[str, Tone]] = {
    "warning": ("Check", "amber"),
    "assumed": ("Assumed", "blue"),
    "read": ("Read", "grey"),
}
_MOST_SERIES, _MOST_COLUMNS, _CHART_POINTS = 6, 10, 240


@dataclass(frozen=True)
class _Attempt:
    """What came of reading the files that `key` stands for, with the options that it stands for."""

    key: str
    reading: Reading | None
    refusal: str | None = None


def choose_files() -> tuple[Sequence[UploadedFile], dict[str, UploadedFile]]:
    """The metrics files, and the others by their role. A file of any type is taken; reading it decides."""
    metrics = st.file_uploader("Metric histories: a time column, and values", accept_multiple_files=True, key="metrics")
    with st.expander("Add release notes, alerts, known incidents or rules (optional)"):
        places = [*st.columns(2), *st.columns(2)]
        chosen = {
            role: place.file_uploader(label, key=role)
            for place, (role, label) in zip(places, _EXTRAS.items(), strict=True)
        }
    return metrics or [], {role: file for role, file in chosen.items() if file}


def read_and_preview(
    metrics: Sequence[UploadedFile], extras: dict[str, UploadedFile], usual_dimensions: Sequence[str]
) -> Reading | None:
    """What the files hold, once they can be read. `usual_dimensions` are those that the dataset already has."""
    # Other files start from a clean mapping.
    files = fingerprint([file.file_id for file in metrics])
    options = _options(files)
    if st.session_state.get("glimpsed", (None,))[0] != (files, options.sheet):
        found = [seen for file in metrics if (seen := glimpse(_upload(file), options.sheet))]
        st.session_state["glimpsed"] = (files, options.sheet), found
    glimpses: list[Glimpse] = st.session_state["glimpsed"][1]
    attempt = _attempt(metrics, extras, options, usual_dimensions)
    understood, controls = st.columns([3, 2], gap="large")
    with understood:
        if attempt.reading:
            _preview(attempt.reading)
        else:
            show(section("This cannot be read yet"))
            notice(attempt.refusal, tone="red")
        if glimpses:
            first = glimpses[0]
            cells = table(first.columns[:_MOST_COLUMNS], (row[:_MOST_COLUMNS] for row in first.rows), css="small")
            show(section(f"How {first.file} begins", cells))
    with controls:
        _controls(files, glimpses, attempt.reading)
    return attempt.reading


def _upload(file: UploadedFile) -> Upload:
    return Upload(file.name, file.getvalue())


def _options(files: str) -> ImportOptions:
    """From the controls' state, since they are drawn after the reading that they describe."""

    def given(name: str) -> Any:
        return st.session_state.get(f"{name}-{files}")

    columns = {role: given(role) for role in ROLES if given(role) is not None}
    monitored, sheet = ((given(name) or "").strip() or None for name in ("monitored", "sheet"))
    spelling = given("timezone"), given("day_first"), given("decimal")
    return ImportOptions(monitored, *spelling, columns, sheet, tuple(given("dimensions") or ()))


def _attempt(
    metrics: Sequence[UploadedFile], extras: dict[str, UploadedFile], options: ImportOptions, usual: Sequence[str]
) -> _Attempt:
    files = [file.file_id for file in metrics], {role: file.file_id for role, file in extras.items()}
    key = repr((files, options, usual))
    attempt: _Attempt | None = st.session_state.get("attempt")
    if attempt is None or attempt.key != key:
        try:
            with st.spinner("Reading"):
                others = {role: _upload(file) for role, file in extras.items()}
                uploads = [_upload(file) for file in metrics]
                attempt = _Attempt(key, read_files(uploads, options=options, usual_dimensions=usual, **others))
        except InputError as error:
            attempt = _Attempt(key, None, str(error))
        st.session_state["attempt"] = attempt
    return attempt


def _controls(files: str, glimpses: Sequence[Glimpse], reading: Reading | None) -> None:
    names = list(dict.fromkeys(name for seen in glimpses for name in seen.columns))
    layout = reading.layouts[0] if reading and reading.layouts else None
    show(section(CONTROLS["columns"]))
    split_by = ", ".join(_dimensions(reading)) if reading else ""
    st.multiselect(
        CONTROLS["dimensions"],
        names,
        placeholder=f"As before: {split_by}" if split_by else "None",
        help="Columns that split a metric, such as region. Cases open on the total, and say where it moved.",
        key=f"dimensions-{files}",
    )
    with st.container(horizontal=True, key="cb-mapping"):
        for role in ROLES:
            unused = "each numeric column" if role == "value" else "none"
            st.selectbox(
                plain(role),
                names if role == "timestamp" else [*names, ""],
                index=None,
                format_func=lambda name: name or "No column",
                placeholder=f"Auto: {layout.roles.get(role, unused)}" if layout else "Auto",
                key=f"{role}-{files}",
            )
    show(section("What a file cannot say"))
    with st.container(horizontal=True, key="cb-options"):
        st.text_input(CONTROLS["monitored"], placeholder="The file's name", key=f"monitored-{files}")
        st.text_input(CONTROLS["sheet"], placeholder="Of a workbook", key=f"sheet-{files}")
        st.selectbox(CONTROLS["timezone"], _zones(), index=None, placeholder="UTC", key=f"timezone-{files}")
        order = {first: CONTROLS["day_first", first] for first in (True, False)}
        choices: dict[str, dict[Any, str]] = {"day_first": order, "decimal": {".": "Point: 1.5", ",": "Comma: 1,5"}}
        for name, named in choices.items():
            key = f"{name}-{files}"
            st.selectbox(CONTROLS[name], list(named), None, named.__getitem__, key=key, placeholder="Auto")


@st.cache_resource(show_spinner=False)
def _zones() -> list[str]:
    return sorted(available_timezones())


def _preview(reading: Reading) -> None:
    held = {"release note": reading.events, "alert": reading.alerts, "incident": reading.incidents}
    models = counted(len({series.key.model for series in reading.series}), "model")
    counts = [f"{len(reading.series):,} series of {models}"]
    counts += [counted(len(found), noun) for noun, found in (held | {"rule": reading.rules}).items() if found]
    shapes = {"long": "one value in each row", "wide": "one column for each metric"}
    layouts = " and ".join(dict.fromkeys(shapes.get(layout.shape, layout.shape) for layout in reading.layouts))
    more = len(reading.series) - _MOST_SERIES
    show(
        section(
            f"Understood: {', '.join(counts)}",
            muted(f"Read as {layouts}.{_split_sentence(reading)}"),
            table(["Series", "Values", "From", "To", "Shape"], map(_series_row, reading.series[:_MOST_SERIES])),
            muted(f"And {more:,} more.") if more > 0 else None,
        )
    )
    notes = sorted(reading.notes, key=lambda note: list(_NOTES).index(note.level))
    show(tag("div", *(note_line(note.level, note.text) for note in notes), css="small"))


def _dimensions(reading: Reading) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for cube in reading.cubes:
        for name, labels in cube.labels.items():
            values.setdefault(name, set()).update(labels)
    return values


def _split_sentence(reading: Reading) -> str:
    names = " and ".join(f"{name} ({counted(len(values), 'value')})" for name, values in _dimensions(reading).items())
    return f" Split by {names}. Cases open on the totals, which are shown here." if names else ""


def note_line(level: str, text: str) -> Html:
    return paragraph(badge(*_NOTES[level]), text)


def _series_row(series: Series) -> list[Content]:
    values = series.observed().values
    ends = [tag("span", clock.readable(int(series.times[end])), css="line") for end in (0, -1)]
    chart = tag("div", sparkline(values[:: len(values) // _CHART_POINTS + 1].tolist()), style="width:7.5rem")
    return [words.series_words(series.key), f"{len(values):,}", *ends, chart]
