"""Reading uploaded metrics and further files, and correcting which column plays which part."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from casebench.core.domain.datasets import Dataset, Remembered
from casebench.core.render.front_ends import CONTROLS, further_columns
from casebench.core.workflows.preview import Glimpse, glimpse
from casebench.core.workflows.remembering import RememberedReading, read_import
from casebench.data.errors import InputError
from casebench.data.sources import ROLES, Layout, Reading
from casebench.data.sources.roles import SCHEMAS
from casebench.data.wording import plain
from casebench.pages.setup.chosen import ChosenFiles, attempt, kept, upload_of
from casebench.pages.setup.file_options import OF_METRICS, dimensions_control, given_options, option_controls
from casebench.pages.shell.text import section, show

_LABELS = {"warn_lower": "Lower warning", "warn_upper": "Upper warning", "lower": "Lower limit", "upper": "Upper limit"}


def read_metrics_files(files: ChosenFiles, into: Dataset | None) -> Reading | InputError:
    """Only what the user chose is passed on, so a column that was found by its name is not remembered."""
    roles = [*ROLES, *(SCHEMAS[kind].key(role) for kind in files.further for role in SCHEMAS[kind].roles)]
    columns = {role: files.given(role) for role in roles if files.given(role) is not None}
    options = given_options(files, OF_METRICS) | {"columns": columns}

    def read() -> Reading:
        further = {kind: upload_of(file) for kind, file in files.further.items()}
        return read_import([upload_of(file) for file in files.main], options | further, into)

    return attempt("reading", (files, options, into), read)


def metrics_controls(files: ChosenFiles, into: Dataset | None, reading: Reading | None) -> list[Glimpse]:
    """Returns how the first file of each kind begins."""
    remembered = into.remembered if into else Remembered()
    before = {} if files.given("forget") else remembered.options
    how = before | given_options(files, OF_METRICS)
    seen = kept("glimpses", (files, how.get("sheet"), how.get("encoding")), lambda: _glimpses(files, how))
    for kind, glimpses in seen.items():
        names = list(dict.fromkeys(name for each in glimpses for name in each.columns))
        show(section(CONTROLS["columns"] if kind == "metrics" else further_columns(kind)))
        layout = reading.further_layouts.get(kind) if reading else None
        if kind == "metrics":
            dimensions_control(files, names, reading)
            layout = reading.layouts[0] if reading and reading.layouts else None
        _roles(files, kind, names, layout, before.get("columns", {}))
    models = reading.recalled_models.values() if isinstance(reading, RememberedReading) else ()
    option_controls(files, OF_METRICS, remembered.options | ({"monitored": ", ".join(models)} if models else {}))
    return [glimpses[0] for glimpses in seen.values() if glimpses]


def _glimpses(files: ChosenFiles, how: Mapping[str, Any]) -> dict[str, list[Glimpse]]:
    found: dict[str, list[Glimpse]] = {}
    for kind, file in [*(("metrics", file) for file in files.main), *files.further.items()]:
        upload = upload_of(file)
        seen = glimpse(upload, how.get("sheet"), kind=kind, encoding=how.get("encoding")) or glimpse(upload, kind=kind)
        found.setdefault(kind, []).extend([seen] if seen else [])
    return found


def _roles(files: ChosenFiles, kind: str, names: Sequence[str], layout: Layout | None, was: Mapping[str, str]) -> None:
    schema = SCHEMAS[kind]
    otherwise = {"value": "each numeric column", "segment": ", ".join(layout.apart if layout else ())}
    with st.container(horizontal=True, key=f"cb-fields-{kind}"):
        for role in schema.roles:
            key, used = schema.key(role), layout.roles.get(role, "") if layout else None
            source = "As before" if key in was and was[key] == used else "Auto"
            st.selectbox(
                _LABELS.get(role) or plain(role),
                names if role in schema.required else [*names, ""],
                index=None,
                format_func=lambda name: name or "No column",
                placeholder=f"{source}: {used or otherwise.get(key) or 'none'}" if layout else "Auto",
                key=files.key(key),
            )
