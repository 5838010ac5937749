"""An evidence item, drawn as a chart and tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import plotly.graph_objects as go
import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.render.fields import item_subject, value_words
from casebench.core.render.slices import with_slice_words
from casebench.core.render.words import case_time
from casebench.core.review.dossier import Dossier
from casebench.data import clock
from casebench.data.wording import shortened
from casebench.evidence.items import UNAVAILABLE, EvidenceItem, Scalar, as_rows
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.kind import Chart, EvidenceKind
from casebench.pages.shell.charts import BLUE, GREY, draw
from casebench.pages.shell.links import link
from casebench.pages.shell.text import Html, badge, chart_text, muted, notice, paragraph, show, table, tag

_PARAMETER, _ICON = "evidence", ":material/description:"
_LEADS = ("time", "word")
_WIDE_TABLES = ("slices", "movers")

_LEGENDS = {
    "sigma": "σ is one standard deviation of the series' usual noise. ",
    "score": "A strength is in standard errors: it says how sure a move is, not how large. ",
}


def evidence_buttons(dossier: Dossier, items: Sequence[EvidenceItem], group: str) -> None:
    """One button per item, which opens it beside the case. `group` tells two sets on one page apart."""
    with st.container(horizontal=True, gap="xsmall"):
        for item in {item.evidence_id: item for item in items}.values():
            if not (subject := item_subject(item, dossier.dataset)):
                evidence_button(dossier, item, group)
                continue
            # A button's label is read as Markdown, so the user's words stand beside it.
            with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", width="content"):
                evidence_button(dossier, item, group)
                with st.container(width="content"):
                    show(tag("span", subject, css="muted small"))


def evidence_button(dossier: Dossier, item: EvidenceItem, group: str, label: str | None = None) -> None:
    label = label or KINDS[item.kind].title
    if st.button(label, key=f"{group}-{item.evidence_id}", icon=_ICON, size="medium"):
        _forget_url()
        _open(dossier, item, "ignore")


def evidence_link(dossier: Dossier, item: EvidenceItem, label: str) -> None:
    """To the item on its case's page."""
    target = {"run": dossier.run.name, "case": dossier.result.case_id, "trial": str(dossier.result.trial)}
    link("case", label, _ICON, **target, evidence=item.evidence_id)


def open_evidence_in_url(dossier: Dossier) -> None:
    """Call it after every evidence button, since a page can open only one item at a time."""
    if not (wanted := st.query_params.get(_PARAMETER)):
        return
    if item := next((each for each in dossier.evidence if each.evidence_id == wanted), None):
        _open(dossier, item, _forget_url)
    else:
        st.toast("The evidence that the link names is not among what is shown for this case.")
        _forget_url()


def _forget_url() -> None:
    st.query_params.pop(_PARAMETER, None)


def _open(dossier: Dossier, item: EvidenceItem, on_dismiss: Literal["ignore"] | Callable[[], None]) -> None:
    kind = KINDS[item.kind]
    width: Literal["medium", "large"] = "large" if kind.rows in _WIDE_TABLES and kind.asked else "medium"
    st.dialog(kind.title, width=width, position="right", on_dismiss=on_dismiss)(evidence_panel)(dossier, item)


def evidence_panel(dossier: Dossier, item: EvidenceItem) -> None:
    kind, values, quoted, dataset = KINDS[item.kind], dict(item.values), _quoted(dossier, item), dossier.dataset
    if subject := item_subject(item, dataset):
        show(paragraph(tag("strong", subject)))
    if reason := values.pop(UNAVAILABLE, None):
        notice(f"Not available. {reason}", tone="grey")
    elif chart := kind.chart(values):
        figure, height = _across(chart, dataset) if kind.asked and kind.rows else (_figure(chart), 200)
        draw(figure, "A chart of the values in the table below", height, f"evidence-chart-{item.evidence_id}")
    columns = {name: values.pop(name) for name in list(values) if kind.rows and isinstance(values[name], list)}
    if kind.asked:
        values = {name: value for name, value in values.items() if value != ""}
    if kind.asked and columns and not any(columns.values()):
        show(paragraph("There is nothing to list."))
    elif columns and (kind.compares or (kind.asked and all(kind.field(name).unit != "prose" for name in columns))):
        header = [kind.field(name).label + (" (quoted)" if name in quoted else "") for name in columns]
        cells = [[value_words(kind.field(name), each, dataset) for each in column] for name, column in columns.items()]
        show(table(header, zip(*cells, strict=True)))
    elif columns:
        rows = [[_entry(kind, row, dataset)] for row in as_rows(columns)]
        show(table((), rows) if rows else paragraph(f"There are no {kind.title.lower()} in the period."))
    listed = []
    for name, value in values.items():
        field, mark = kind.field(name), badge("Quoted", "blue") if name in quoted else None
        listed.append((tag("span", field.label, " ", mark, title=field.described), value_words(field, value, dataset)))
    units = {kind.field(name).unit for name in item.values}
    legend = "".join(words for unit, words in _LEGENDS.items() if unit in units) + ("" if reason else kind.legend)
    origin = f"{item.evidence_id}, as observed at {case_time(dataset, clock.from_iso(item.observed_at))}."
    show(table((), listed) if listed else None, tag("div", muted(legend), muted(origin), css="small"))


def _quoted(dossier: Dossier, item: EvidenceItem) -> set[str]:
    quotes = dossier.result.finding.supporting_evidence if dossier.result.finding else []
    return {quote.field for quote in quotes if quote.evidence_id == item.evidence_id}


def _entry(kind: EvidenceKind, row: Mapping[str, Scalar], dataset: Dataset) -> Html:
    """A row with prose in it, which is too wide for a table."""
    cells = [(kind.field(name), value_words(kind.field(name), v, dataset)) for name, v in row.items() if v is not None]
    leading = (
        badge(words) if f.unit == "word" else tag("strong", words, " ") for f, words in cells if f.unit in _LEADS
    )
    prose = (paragraph(words) for field, words in cells if field.unit == "prose")
    details = " · ".join(f"{field.label}: {words}" for field, words in cells if field.unit not in (*_LEADS, "prose"))
    return tag("div", paragraph(*leading), *prose, tag("p", details, css="muted small"))


def _figure(chart: Chart) -> go.Figure:
    if isinstance(chart.labels[0], int):
        line = go.Scatter(x=list(chart.labels), y=chart.values, mode="lines+markers", line_color=BLUE)
        return go.Figure(line, layout={"xaxis_title": chart.title})
    colours = [BLUE if chart.marked in (None, place) else GREY for place in range(len(chart.values))]
    bars = go.Bar(x=[chart_text(str(label)) for label in chart.labels], y=chart.values, marker_color=colours)
    return go.Figure(bars, layout={"xaxis_type": "category", "yaxis_title": chart.title, "bargap": 0.4})


def _across(chart: Chart, dataset: Dataset) -> tuple[go.Figure, int]:
    """Bars that lie down, for long names, and the height that they need."""
    places = list(range(len(chart.labels)))
    labels = [chart_text(shortened(with_slice_words(str(label), dataset), 50)) for label in chart.labels]
    bars = go.Bar(x=chart.values, y=places, orientation="h", marker_color=BLUE, hoverinfo="x")
    names = {"tickvals": places, "ticktext": labels, "autorange": "reversed", "showgrid": False, "zeroline": False}
    layout = {"xaxis_title": chart.title, "yaxis": names, "bargap": 0.4, "margin_b": 60}
    return go.Figure(bars, layout=layout), 90 + 24 * len(places)
