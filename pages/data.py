"""Data: generate or import cases, and see what was understood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import RunSpec
from casebench.core.render.front_ends import CONTROLS
from casebench.core.review.queue import status_counts
from casebench.core.runs.runner import execute_run
from casebench.core.support.progress import Progress
from casebench.core.workflows.datasets import DEFAULT_CASES, generate_dataset, import_reading
from casebench.core.workflows.standing import standing_run
from casebench.core.workflows.triage import NEEDS_ATTENTION, SAMPLE_DATASET, read_sample, triage
from casebench.core.workflows.workspace import Store, list_datasets, list_runs, open_store
from casebench.data import clock
from casebench.data.sources import Note
from casebench.data.wording import counted, plain
from casebench.pages.setup.import_preview import note_line
from casebench.pages.setup.undo import undo_form
from casebench.pages.setup.upload import ImportRequest, choose_files, import_form
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.jobs import Job, watch
from casebench.pages.shell.links import link, page_file
from casebench.pages.shell.text import Content, badge, headline, muted, notice, paragraph, section, show, table, tag

JOB = "data-job"
_MOST_CASES = 100_000
_DEEP_CASES = 120
"""Each takes about a tenth of a second to generate."""


@dataclass(frozen=True)
class Made:
    """`queue` is the address of the cases to look at, if there are any."""

    dataset: Dataset
    queue: dict[str, str] | None
    notes: tuple[Note, ...] = ()


def main() -> None:
    store = open_store()
    datasets = list_datasets(store)
    cases = counted(sum(dataset.cases for dataset in datasets), "case")
    headline(
        f"{counted(len(datasets), 'dataset')} with {cases}.",
        "Import your own metrics or a log of predictions, or generate cases whose truth is known.",
    )
    job: Job[Made] | None = st.session_state.get(JOB)
    busy = job is not None and job.is_alive()
    status = st.container()
    importing, generating = st.tabs(["Import files", "Generate cases"])
    with importing:
        started = _import_form(store, datasets, busy)
    with generating:
        started = _generate_form(store, busy) or started
    if started and not busy:
        reviewer()  # Someone who has just lost access gets no further.
        job = st.session_state[JOB] = Job("Making the dataset", started)
    with status:
        if job and (busy or started):
            watch(job, _open_queue)
        elif job:
            _report(job)
    runs = list_runs(store)
    header = ["Dataset", "Cases", "With known truth", "Times used", "Updated", "Findings"]
    show(section("In this workspace", table(header, (_dataset_row(each, runs) for each in reversed(datasets)))))
    undo_form(store, datasets, busy, lambda: st.session_state.pop(JOB, None))


def _import_form(store: Store, datasets: Sequence[Dataset], busy: bool) -> Callable[[Progress], Made] | None:
    if files := choose_files():
        request = import_form(store, datasets, files, busy)
        return partial(_import, store, request) if request else None
    if not st.button("Try a fictional sample", disabled=busy):
        return None
    return lambda progress: _import(store, ImportRequest(SAMPLE_DATASET, read_sample()), progress)


def _generate_form(store: Store, busy: bool) -> Callable[[Progress], Made] | None:
    deep = st.session_state.get("deep", False)
    with st.container(horizontal=True):
        name = st.text_input("Dataset", "synthetic", key="generate-name")
        st.session_state.setdefault("generate-cases", DEFAULT_CASES)
        cases = st.number_input("Cases", 1, _MOST_CASES, step=100, key="generate-cases")
        seed = st.number_input("Seed", 0, disabled=st.session_state.get("fresh", False), key="generate-seed")
    fresh = st.checkbox("A final exam: its seed is recorded nowhere, and every run on it is counted", key="fresh")
    challenge = st.checkbox("The challenge set, which is scored apart", key="challenge", disabled=deep)
    st.checkbox(
        "The deep set, with dimensions, features and hundreds of notes per case: about ten cases a second",
        key="deep",
        disabled=challenge,
        on_change=_suggest_cases,
    )

    def work(progress: Progress) -> Made:
        drawn = None if fresh else seed
        made = generate_dataset(
            store, name, cases=cases, seed=drawn, fresh=fresh, challenge=challenge, deep=deep, progress=progress
        )
        if fresh:
            # A run would use the exam up.
            return Made(made, None)
        run = execute_run(store, made.name, made.name, RunSpec(), "update", progress=progress)
        return Made(made, _queue(store, run))

    label = "Generate" if fresh else "Generate and triage"
    return work if st.button(label, type="primary", disabled=busy, key="generate") else None


def _suggest_cases() -> None:
    """A number that the user chose stays."""
    if st.session_state["generate-cases"] in (DEFAULT_CASES, _DEEP_CASES):
        st.session_state["generate-cases"] = _DEEP_CASES if st.session_state["deep"] else DEFAULT_CASES


def _import(store: Store, request: ImportRequest, progress: Progress) -> Made:
    name, reading, mode = request.dataset, request.reading, request.mode
    if (run := standing_run(store, name.strip())) and run.spec.live:
        # Nothing is sent without consent. The queue says that the run lags, and leads to the estimate.
        imported = import_reading(store, name, reading, mode, progress)
    else:
        imported = triage(store, name, reading, mode, progress).imported
    unseen = tuple(note for note in imported.notes if note.level == "warning" and note not in request.shown)
    return Made(imported.dataset, {"run": imported.dataset.name} if imported.dataset.cases else None, unseen)


def _queue(store: Store, run: Run) -> dict[str, str] | None:
    counts = status_counts(store, run.name)
    status = next((status for status in (*NEEDS_ATTENTION, *counts) if counts[status]), None)
    return {"run": run.name, "status": status} if status else None


def _open_queue(made: Made) -> None:
    """Unless there is a warning that the preview could not give, such as that a certificate has ended."""
    if made.queue and not made.notes:
        del st.session_state[JOB]
        st.switch_page(page_file("queue"), query_params=made.queue)


def _report(job: Job[Made]) -> None:
    if (made := job.outcome) is None:
        notice(job.failure, tone="red")
        return
    text = f"The dataset “{made.dataset.name}” has {counted(made.dataset.cases, 'case')}."
    if not made.dataset.cases:
        anyway = f"To review its series anyway, import again and open cases “{CONTROLS['cases', 'latest']}”."
        text = f"The files are stored, and nothing in them opened a case. {text} {anyway}"
    lines = (note_line(note.level, note.text) for note in made.notes)
    notice(paragraph(text), *lines, tone="amber" if made.notes else "green")
    if made.queue:
        link("queue", "Open its queue", ":material/arrow_forward:", **made.queue)


def _dataset_row(dataset: Dataset, runs: Sequence[Run]) -> list[Content]:
    kinds = {"Final exam": "fresh", "Challenge set": "challenge", "Deep set": "deep", "Recorded": "recorded"}
    seed = dataset.details.get("seed")
    name = tag(
        "div",
        tag("strong", dataset.name, " "),
        *(badge(kind, "blue") for kind, detail in kinds.items() if dataset.details.get(detail)),
        tag("div", plain(dataset.source), None if seed is None else f", seed {seed}", css="muted small"),
        tag("div", f"Split by {', '.join(dataset.dimensions)}", css="muted small") if dataset.dimensions else None,
        tag("div", dataset.reuse_note, css="small"),
    )
    own = [run for run in runs if run.dataset == dataset.name]
    producers = " and ".join(dict.fromkeys(run.producer for run in own))
    findings = tag("div", ", ".join(run.name for run in own), tag("div", f"By {producers}", css="muted small"))
    none_yet = muted("None yet. Start a run on the Runs page.")
    counts = (f"{number:,}" for number in (dataset.cases, dataset.labelled, dataset.uses))
    updated = tag("span", clock.to_iso(dataset.updated_at)[:10], css="line")
    return [name, *counts, updated, tag("div", findings if own else none_yet, style="min-width:14rem")]


if __name__ == "__main__":
    main()
