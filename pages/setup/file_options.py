"""The controls for what a file cannot say, such as its time zone. An empty one leaves what the dataset remembers."""

from calendar import month_name
from collections.abc import Mapping, Sequence
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from casebench.core.render.front_ends import CONTROLS
from casebench.data.sources import Reading
from casebench.pages.setup.chosen import ChosenFiles
from casebench.pages.shell.text import section, show

OF_A_LOG = ("monitored", "timezone", "day_first", "decimal", "encoding")
OF_METRICS = (*OF_A_LOG, "sheet", "fiscal_year_start")
_TYPED = {"monitored": "The file's name", "sheet": "Of a workbook", "encoding": "Auto"}
_CHOICES: dict[str, dict[Any, str]] = {
    "day_first": {first: CONTROLS["day_first", first] for first in (True, False)},
    "decimal": {".": "Point: 1.5", ",": "Comma: 1,5"},
    "fiscal_year_start": dict(enumerate(month_name[1:], 1)),
}
_UNSET = {"timezone": "UTC", "fiscal_year_start": "No fiscal year"}


def given_options(files: ChosenFiles, names: Sequence[str]) -> dict[str, Any]:
    values = {name: files.given(name) for name in (*names, "dimensions")}
    values |= {name: (values[name] or "").strip() or None for name in names if name in _TYPED}
    values["forget"] = ["all"] if files.given("forget") else None
    return {name: value for name, value in values.items() if value is not None}


def option_controls(files: ChosenFiles, names: Sequence[str], remembered: Mapping[str, Any]) -> None:
    before = {} if files.given("forget") else remembered
    show(section("What a file cannot say"))
    with st.container(horizontal=True, key="cb-fields-options"):
        for name in names:
            choices = {zone: zone for zone in _zones()} if name == "timezone" else _CHOICES.get(name, {})
            empty = _TYPED.get(name) or _UNSET.get(name, "Auto")
            if name in before:
                empty = f"As before: {choices.get(before[name], before[name])}"
            if name in _TYPED:
                st.text_input(CONTROLS[name], placeholder=empty, key=files.key(name))
            else:
                st.selectbox(CONTROLS[name], choices, None, choices.__getitem__, key=files.key(name), placeholder=empty)
    if remembered:
        hint = "Read the files as if they were the dataset's first."
        st.checkbox(CONTROLS["forget"], help=hint, key=files.key("forget"))


def dimensions_control(files: ChosenFiles, columns: Sequence[str], reading: Reading | None) -> None:
    split_by = ", ".join(dict.fromkeys(name for cube in reading.cubes for name in cube.dimensions)) if reading else ""
    st.multiselect(
        CONTROLS["dimensions"],
        columns,
        placeholder=f"As before: {split_by}" if split_by else "None",
        help="Columns that split a metric, such as region. Cases open on the total, and say where it moved.",
        key=files.key("dimensions"),
    )


@st.cache_resource(show_spinner=False)
def _zones() -> list[str]:
    return sorted(available_timezones())
