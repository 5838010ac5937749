"""Reading an uploaded prediction log: the kind of model, its columns, the windows and the reference."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from casebench.core.domain.datasets import Dataset, Remembered
from casebench.core.render.front_ends import CONTROLS
from casebench.core.workflows.logs import read_log, recall_log, suggest_log
from casebench.core.workflows.preview import Glimpse, glimpse
from casebench.core.workflows.remembering import Options
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint
from casebench.data.sources import Reading, Upload
from casebench.data.sources.predictions import TASKS
from casebench.data.sources.predictions.options import FEWEST_ROWS
from casebench.data.wording import plain, quoted
from casebench.pages.setup.chosen import ChosenFiles, attempt, kept, upload_of
from casebench.pages.setup.file_options import OF_A_LOG, dimensions_control, given_options, option_controls
from casebench.pages.shell.text import section, show

_TASKS = {"binary": "Binary: a score", "regression": "Regression: a number", "multiclass": "Multiclass: a class"}
_DIRECTIONS = {"higher": "Higher scores", "lower": "Lower scores"}
_PERIODS = ("hour", "day", "week", "month", "quarter")
_ON_THE_FORM = ["task", "prediction", "target", "id", "time", "every", "window_rows", "segment", "score_direction"]
"""These controls start from what is remembered, so one that is empty means none."""


class Incomplete(InputError):
    """Nothing is wrong, but the form needs more."""


def log_form(files: ChosenFiles, into: Dataset | None) -> tuple[Reading | InputError, list[Glimpse]]:
    """Draws the controls. Returns what they make of the log, and how it and any file of targets begin."""
    log, remembered = files.main[0], into.remembered if into else Remembered()
    given = given_options(files, OF_A_LOG)
    inputs = files.main, into, [given.get(name) for name in ("monitored", "encoding", "forget")]
    recalled, start, seen = kept("log", inputs, lambda: _first_look(upload_of(log), remembered, given))
    hint = "Predictions from a time when the model was sound, with the log's columns. Each window is compared with it."
    reference = st.file_uploader(CONTROLS["reference"], help=hint, key="reference")
    late = st.session_state.get("targets")
    outcomes = late and kept("targets", late, lambda: glimpse(upload_of(late), kind="predictions"))
    columns = seen.columns if seen else ()
    chosen = _controls(files.key(f"log-{fingerprint(start)}"), start, columns, outcomes.columns if outcomes else ())
    with st.expander("Add targets that arrive apart from the log (optional)"):
        st.file_uploader(f"{CONTROLS['targets']}: the ID and the target", key="targets")
    options = given | chosen | {"forget": given.get("forget", _ON_THE_FORM)}

    def read() -> Reading:
        if len(files.main) > 1 or files.further:
            raise InputError(
                f"A log is imported by itself. Remove the other files above, and give its reference under "
                f"“{CONTROLS['reference']}”. Release notes, alerts, incidents and rules can be added afterwards."
            )
        if seen and not chosen["prediction"]:
            raise Incomplete(f"Choose the column of the model's predictions under “{CONTROLS['prediction']}”.")
        if not reference:
            raise Incomplete(_ask_for_reference(remembered, recalled))
        return read_log(upload_of(log), upload_of(reference), options | {"targets": late and upload_of(late)}, into)

    reading = attempt("reading", (files, reference, late, options, into), read)
    dimensions_control(files, columns, reading if isinstance(reading, Reading) else None)
    option_controls(files, OF_A_LOG, recalled)
    return reading, [each for each in (seen, outcomes) if each]


def _first_look(log: Upload, remembered: Remembered, given: Options) -> tuple[Options, Options, Glimpse | None]:
    """What is remembered of its model, what the controls start from, and its first rows."""
    model = given.get("monitored")
    recalled, fresh = recall_log(remembered, log, model, borrow=False), "forget" in given
    start = suggest_log(log, Remembered() if fresh else remembered, model, given.get("encoding"))
    seen = glimpse(log, kind="predictions", encoding=(given if fresh else recalled | given).get("encoding"))
    return recalled, {name: start[name] for name in _ON_THE_FORM if name in start}, seen


def _ask_for_reference(remembered: Remembered, recalled: Mapping[str, Any]) -> str:
    ask = f"Add a file under “{CONTROLS['reference']}”: predictions from a time when the model was sound."
    logs = [log for log in remembered.logs.values() if recalled and log.options.items() <= recalled.items()]
    if names := {log.reference for log in logs if log.reference}:
        return f"{ask} Last time that was {' or '.join(map(quoted, sorted(names)))}."
    return f"{ask} Its test set will do, or its first weeks in use."


def _controls(key: str, start: Mapping[str, Any], columns: Sequence[str], late: Sequence[str]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}

    def choose(name: str, choices: Mapping[str, str], default: str | None = None, empty: str = "None") -> None:
        # The value goes through the state, so that a control that starts filled can still be cleared.
        first = str(start.get(name, default)).casefold()
        st.session_state.setdefault(f"{name}-{key}", next((each for each in choices if each.casefold() == first), None))
        index = 0 if default else None
        chosen[name] = st.selectbox(
            CONTROLS[name], choices, index, choices.__getitem__, key=f"{name}-{key}", placeholder=empty
        )

    own = {name: name for name in columns}
    show(section("The model and its columns"))
    with st.container(horizontal=True, key="cb-fields-log"):
        choose("task", {name: _TASKS.get(name) or plain(name) for name in TASKS}, "binary")
        choose("prediction", own, empty="Choose one")
        remembered = (
            [start["target"]] if "target" in start and start["target"].casefold() not in map(str.casefold, own) else []
        )
        choose("target", {name: name for name in (*columns, *late, *remembered)}, empty="Not known yet")
        if chosen["task"] == "binary":
            choose("score_direction", _DIRECTIONS, "higher")
        choose("time", own, empty="None: count rows")
        if chosen["time"]:
            choose("every", {each: plain(each) for each in (*_PERIODS, start.get("every", "day"))}, "day")
        else:
            rows, label = start.get("window_rows", 1000), CONTROLS["window_rows"]
            chosen["window_rows"] = st.number_input(label, FEWEST_ROWS, value=rows, step=100, key=f"rows-{key}")
        choose("segment", own)
        choose("id", own)
    if chosen.get("score_direction") == "higher" and "score_direction" not in start:
        del chosen["score_direction"]
    return chosen
