"""Choosing files and their dataset, and seeing what an import would do before it is done."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from casebench.core.domain.datasets import Dataset, Remembered
from casebench.core.render.front_ends import CONTROLS
from casebench.core.workflows.datasets import CaseMode
from casebench.core.workflows.dry_run import ImportPreview, preview_import
from casebench.core.workflows.logs import seems_a_log
from casebench.core.workflows.remembering import usual_dataset
from casebench.core.workflows.triage import DEFAULT_DATASET
from casebench.core.workflows.workspace import Store
from casebench.data.errors import InputError
from casebench.data.sources import LooksLikeLog, Note, Reading
from casebench.data.sources.continuing import WhichModel
from casebench.pages.setup.chosen import ChosenFiles, attempt, inputs_of, upload_of
from casebench.pages.setup.import_preview import show_beginning, show_preview
from casebench.pages.setup.log_form import Incomplete, log_form
from casebench.pages.setup.metrics_form import metrics_controls, read_metrics_files
from casebench.pages.shell.text import notice, paragraph, section, show, tag

_FURTHER = {
    "events": "Release notes, which can explain a move: timestamp, text",
    "alerts": "Alerts, to open a case at each: timestamp",
    "labels": "Known incidents, for scoring: start, end",
    "rules": "Owners and limits: metric, owner, lower, upper",
}
_MODES: dict[CaseMode, str] = {"detect": "Where a series looks unusual", "latest": CONTROLS["cases", "latest"]}


@dataclass(frozen=True)
class ImportRequest:
    """`shown` are the notes that the user has seen."""

    dataset: str
    reading: Reading
    mode: CaseMode = "detect"
    shown: tuple[Note, ...] = ()


def choose_files() -> ChosenFiles | None:
    """A file of any type is taken; reading it decides."""
    label = "Metric histories, with a time column and values, or a log of predictions"
    main = st.file_uploader(label, accept_multiple_files=True, key="metrics")
    with st.expander("Add release notes, alerts, known incidents or rules (optional)"):
        places = zip([*st.columns(2), *st.columns(2)], _FURTHER.items(), strict=True)
        further = {kind: file for place, (kind, label) in places if (file := place.file_uploader(label, key=kind))}
    return ChosenFiles(main or [], further) if main or further else None


def import_form(store: Store, datasets: Sequence[Dataset], files: ChosenFiles, busy: bool) -> ImportRequest | None:
    """None until the button is pressed."""
    # Above the preview, so that the next step is in view on a small screen.
    actions = st.container(gap="xsmall")
    row = actions.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = _dataset_name(datasets, files)
        into = next((each for each in datasets if each.name == name), None)
        is_log = bool(files.main) and _holds_a_log(files, into)
        mode: CaseMode = "detect"
        if "alerts" not in files.further:
            mode = st.selectbox("Open cases", list(_MODES), format_func=_MODES.__getitem__, key="import-mode")
    understood, controls = st.columns([3, 2], gap="large")
    with controls:
        if is_log:
            reading, seen = log_form(files, into)
        else:
            reading = read_metrics_files(files, into)
            seen = metrics_controls(files, into, reading if isinstance(reading, Reading) else None)
    preview = _preview(store, name, into, reading, mode)
    with understood:
        if isinstance(preview, ImportPreview):
            show_preview(preview)
        else:
            _obstacle(preview, files)
        for beginning in seen:
            show_beginning(beginning)
    clicked = row.button("Import and triage", type="primary", disabled=busy or isinstance(preview, InputError))
    with actions:
        others = "choose one that you have, or type" if any(each.grows for each in datasets) else "type"
        effect = "The dataset's cases keep their decisions." if into else f"For another dataset, {others} a new name."
        show(tag("p", f"Nothing is stored until you import. {effect}", css="muted small"))
    if clicked and isinstance(reading, Reading) and isinstance(preview, ImportPreview):
        return ImportRequest(name, reading, mode, preview.notes)
    return None


def _dataset_name(datasets: Sequence[Dataset], files: ChosenFiles) -> str:
    """Until the user chooses, it is the one that took the last file of such a name."""
    growing = sorted((each for each in datasets if each.grows), key=lambda each: -each.updated_at)
    if not st.session_state.get("import-name-chosen") or "import-name" not in st.session_state:
        usual = usual_dataset(growing, [file.name for file in files.main])
        st.session_state["import-name"] = usual.name if usual else DEFAULT_DATASET
        st.session_state["import-name-chosen"] = False
    name = st.selectbox(
        CONTROLS["dataset"],
        dict.fromkeys([*(each.name for each in growing), DEFAULT_DATASET]),
        accept_new_options=True,
        placeholder="Choose one, or type a new name",
        key="import-name",
        on_change=lambda: st.session_state.update({"import-name-chosen": True}),
    )
    return (name or "").strip()


def _holds_a_log(files: ChosenFiles, into: Dataset | None) -> bool:
    if (key := files.key("holds")) not in st.session_state:
        remembered = into.remembered if into else Remembered()
        log = seems_a_log(upload_of(files.main[0]), remembered)
        log = log or isinstance(read_metrics_files(files, into), LooksLikeLog)
        st.session_state[key] = "log" if log else "metrics"
    kinds = {kind: CONTROLS["holds", kind] for kind in ("metrics", "log")}
    return st.selectbox(CONTROLS["holds"], kinds, format_func=kinds.__getitem__, key=key) == "log"


def _preview(
    store: Store, name: str, into: Dataset | None, reading: Reading | InputError, mode: CaseMode
) -> ImportPreview | InputError:
    if isinstance(reading, InputError):
        return reading
    if not (reading.series or into):
        return Incomplete("Add a file of metrics, or choose a dataset that has some.")
    return attempt("preview", (inputs_of("reading"), name, mode), lambda: preview_import(store, name, reading, mode))


def _obstacle(error: InputError, files: ChosenFiles) -> None:
    if isinstance(error, WhichModel) and len(files.main) == 1:
        show(section(f"Is this more of the model “{error.stored}”?", paragraph(f"{error.doubt}.")))
        yes = "Yes, replace its values" if error.replaces else "Yes, extend that model"
        answers = {yes: error.stored, "No, it is another model": error.stem}
        with st.container(horizontal=True):
            for label, model in answers.items():
                st.button(label, on_click=st.session_state.update, args=({files.key("monitored"): model},))
    else:
        show(section("One more step" if isinstance(error, Incomplete) else "This cannot be imported yet"))
        notice(str(error), tone="blue" if isinstance(error, Incomplete) else "red")
