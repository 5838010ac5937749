"""What the evaluation pages share: the choice of labels, and figures with their intervals."""

from collections.abc import Iterable

import streamlit as st

from casebench.core.evaluation.intervals import Estimate
from casebench.core.evaluation.labels import LABELS, Labelled, Labels, labelled
from casebench.core.store.runs import Run
from casebench.core.store.workspace import Store
from casebench.data.wording import counted
from casebench.pages.widgets.links import from_url, to_url
from casebench.pages.widgets.text import Content, Html, notice, show, table, tag

_LABELS = "labels"
_LABEL_WORDS: dict[Labels, str] = {"auto": "Automatic", "truth": "Dataset's labels", "decisions": "Human decisions"}


def chosen_labels() -> Labels:
    return from_url(_LABELS, LABELS) or "auto"


def label_picker(store: Store, run: Run) -> Labelled:
    """Draws the choice, a line on the labels in use, and their warnings."""
    choice = st.session_state[f"url-{_LABELS}"] = chosen_labels()
    found = labelled(store, run, choice)
    cases = found.rows["case_id"]
    known = f"{cases[found.rows['labelled']].nunique():,} of {counted(cases.nunique(), 'case')}"
    said = "There are no labels to score against."
    if found.source != "none":
        said = f"Scored against {found.source}, on {known}."
    with st.container(horizontal=True, vertical_alignment="center"):
        show(tag("p", said, css="muted"))
        st.selectbox(
            "Labels",
            LABELS,
            format_func=lambda each: f"Labels: {_LABEL_WORDS[each].lower()}",
            key=f"url-{_LABELS}",
            on_change=to_url(_LABELS),
            label_visibility="collapsed",
            width=230,
        )
    for warning in found.warnings:
        notice(warning, tone="amber")
    return found


def estimate_words(estimate: Estimate, percent: bool = True) -> str:
    """Such as `82.0% (78.7% to 84.9%)`."""
    value, interval = _value(estimate.value, percent), _interval(estimate, percent)
    return f"{value} ({interval})" if interval else value


def figure_table(figures: Iterable[tuple[str, Estimate] | tuple[str, Estimate, bool]], unit: str = "Cases") -> Html:
    """Each figure is its name, its estimate and, if it is not a share, False. Draw it with `show`."""
    rows: list[list[Content]] = []
    for name, estimate, *options in figures:
        percent = all(options)
        value = tag("b", _value(estimate.value, percent))
        rows.append([name, value, _interval(estimate, percent), f"{estimate.n:,}"])
    return table(["Figure", "Value", "95% interval", unit], rows)


def _value(value: float | None, percent: bool) -> str:
    return "not defined" if value is None else format(value, "z.1%" if percent else "z,.3f").replace("-", "−")


def _interval(estimate: Estimate, percent: bool) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{_value(estimate.low, percent)} to {_value(estimate.high, percent)}"
