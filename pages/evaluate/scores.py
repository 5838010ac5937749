"""What the evaluation pages share: the choice of labels, and figures with their intervals."""

from collections.abc import Iterable

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.labels import LABELS, Labelled, Labels, labelled
from casebench.core.scoring import figures as written
from casebench.core.scoring.intervals import Estimate
from casebench.core.workflows.workspace import Store
from casebench.data.wording import counted
from casebench.pages.shell.links import from_url, url_choice
from casebench.pages.shell.text import Content, Html, notice, show, table, tag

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


def estimate_words(estimate: Estimate, percent: bool = True) -> str:
    """Such as `82.0% (78.7% to 84.9%)`."""
    return written.estimate(vars(estimate), _style(percent))


def figure_table(figures: Iterable[tuple[str, Estimate] | tuple[str, Estimate, bool]], unit: str = "Cases") -> Html:
    """Each figure is its name, its estimate and, if it is not a share, False. Draw it with `show`."""
    rows: list[list[Content]] = []
    for name, estimate, *options in figures:
        value, *rest = written.cells(vars(estimate), _style(all(options)))
        rows.append([name, tag("b", value), *rest])
    return table(["Figure", "Value", "95% interval", unit], rows)


def _style(percent: bool) -> str:
    return written.SHARE if percent else written.SCORE
