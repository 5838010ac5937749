"""What the evaluation pages share: the choice of labels, and figures with their intervals."""

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.labels import LABELS, Labelled, Labels, labelled
from casebench.core.scoring.figures import COLUMNS, estimate
from casebench.core.scoring.intervals import Estimate
from casebench.core.workflows.workspace import Store
from casebench.data.wording import counted
from casebench.pages.shell.links import from_url, url_choice
from casebench.pages.shell.text import Html, notice, show, table, tag

_LABELS = "labels"
LABEL_WORDS: dict[Labels, str] = {"auto": "Automatic", "truth": "Dataset's labels", "decisions": "Human decisions"}


def chosen_labels() -> Labels:
    return from_url(_LABELS, LABELS) or "auto"


def label_picker(store: Store, run: Run) -> Labelled:
    """Draws the choice, a line on the labels in use, and their warnings."""
    found = labelled(store, run, chosen_labels())
    cases = found.rows["case_id"]
    known = f"{cases[found.rows['labelled']].nunique():,} of {counted(cases.nunique(), 'case')}"
    said = "There are no labels to score against."
    if found.source != "none":
        said = f"Scored against {found.source}, on {known}."
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("p", said, css="muted"))
        options = {each: f"Labels: {name.lower()}" for each, name in LABEL_WORDS.items()}
        url_choice(_LABELS, "Labels", options, width=230)
    for warning in found.warnings:
        notice(warning, tone="amber")
    return found


def estimate_words(share: Estimate) -> str:
    """Such as `82.0% (78.7% to 84.9%)`."""
    return estimate(vars(share))


def figure_table(rows: list[list[str]]) -> Html:
    """Each row is a figure's label and its `cells`."""
    return table(["Figure", *COLUMNS], ([label, tag("b", value), *rest] for label, value, *rest in rows))
