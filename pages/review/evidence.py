"""An evidence item, drawn as a chart and tables."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.render.fields import value_words
from casebench.core.render.words import case_time
from casebench.core.review.dossier import Dossier
from casebench.data import clock
from casebench.evidence.items import UNAVAILABLE, EvidenceItem, Scalar, as_rows
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.kind import Chart, EvidenceKind
from casebench.pages.shell.charts import BLUE, GREY, draw
from casebench.pages.shell.text import Html, badge, chart_text, muted, notice, paragraph, show, table, tag

_LEADS = ("time", "word")

_LEGENDS = {
    "sigma": "σ is one standard deviation of the series' usual noise. ",
    "score": "A strength is in standard errors: it says how sure a move is, not how large. ",
}


def evidence_buttons(dossier: Dossier, items: Sequence[EvidenceItem], group: str) -> None:
    """One button per item, which opens it beside the case. `group` tells two sets on one page apart."""
    with st.container(horizontal=True, gap="xsmall"):
        for item in items:
            title = KINDS[item.kind].title
            if st.button(title, key=f"{group}-{item.evidence_id}", icon=":material/description:", size="medium"):
                st.dialog(title, width="medium", position="right")(evidence_panel)(dossier, item)


def evidence_panel(dossier: Dossier, item: EvidenceItem) -> None:
    kind, values, quoted, dataset = KINDS[item.kind], dict(item.values), _quoted(dossier, item), dossier.dataset
    if reason := values.pop(UNAVAILABLE, None):
        notice(f"Not available. {reason}", tone="grey")
    elif chart := kind.chart(values):
        draw(_figure(chart), "A chart of the values in the table below", height=200)
    columns = {name: values.pop(name) for name in list(values) if kind.rows and isinstance(values[name], list)}
    if columns and kind.compares:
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
