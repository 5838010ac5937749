"""An evidence item, drawn as a chart and tables."""

from collections.abc import Collection, Sequence

import plotly.graph_objects as go
import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.render.fields import as_rows, field_words, value_words
from casebench.core.review.dossier import Dossier
from casebench.evidence.build import TITLES
from casebench.evidence.items import UNAVAILABLE, EvidenceItem, Kind, Scalar
from casebench.pages.shell.charts import BLUE, GREY, draw
from casebench.pages.shell.text import Html, badge, chart_text, muted, notice, paragraph, show, table, tag

_COMPARED: dict[Kind, str] = {"segment_comparison": "segments", "related_metrics": "metrics", "peer_models": "models"}
_LEGENDS: dict[Kind, str] = {
    "segment_comparison": "The gap is the segment minus this case's series.",
    "related_metrics": "The gap is the part of the other metric that this case's metric does not predict.",
}


def evidence_buttons(dossier: Dossier, items: Sequence[EvidenceItem], group: str) -> None:
    """One button per item, which opens it beside the case. `group` tells two sets on one page apart."""
    with st.container(horizontal=True, gap="xsmall"):
        for item in items:
            title = TITLES.get(item.kind, "Evidence")
            if st.button(title, key=f"{group}-{item.evidence_id}", icon=":material/description:", size="medium"):
                st.dialog(title, width="medium", position="right")(evidence_panel)(dossier, item)


def evidence_panel(dossier: Dossier, item: EvidenceItem) -> None:
    values, quoted, dataset = dict(item.values), _quoted(dossier, item), dossier.dataset
    if reason := values.pop(UNAVAILABLE, None):
        notice(f"Not available. {reason}", tone="grey")
    _chart(item)
    if item.kind in _COMPARED or item.kind == "release_notes":
        columns = {name: values.pop(name) for name in list(values) if isinstance(values[name], list)}
        show(_notes(columns, dataset) if item.kind == "release_notes" else _comparison(columns, quoted, dataset))
    rows = [(_name(field, quoted), value_words(field, value, dataset)) for field, value in values.items()]
    sigma = (
        "σ is one standard deviation of the series' usual noise." if any(f.endswith("_z") for f in item.values) else ""
    )
    legend = f"{sigma} {_LEGENDS.get(item.kind, '')}".strip() if not reason else ""
    show(table((), rows) if rows else None)
    origin = f"{item.evidence_id}, as observed at {value_words('observed_at', item.observed_at, dataset)}."
    show(tag("div", muted(legend), muted(origin), css="small"))


def _quoted(dossier: Dossier, item: EvidenceItem) -> set[str]:
    quotes = dossier.result.finding.supporting_evidence if dossier.result.finding else []
    return {quote.field for quote in quotes if quote.evidence_id == item.evidence_id}


def _name(field: str, quoted: Collection[str]) -> Html:
    return tag("span", field_words(field), " ", badge("Quoted", "blue") if field in quoted else None)


def _comparison(columns: dict[str, list[Scalar]], quoted: Collection[str], dataset: Dataset) -> Html | None:
    cells = [[value_words(field, value, dataset) for value in column] for field, column in columns.items()]
    header = [field_words(field) + (" (quoted)" if field in quoted else "") for field in columns]
    return table(header, zip(*cells, strict=True)) if columns else None


def _notes(columns: dict[str, list[Scalar]], dataset: Dataset) -> Html:
    rows = []
    for cells in as_rows(columns):
        note = {field: value_words(field, cell, dataset) for field, cell in cells.items() if cell is not None}
        time, kind, text = note.pop("times"), note.pop("kinds"), note.pop("texts")
        details = " · ".join(f"{field_words(field)}: {words}" for field, words in note.items())
        heading = paragraph(badge(kind), tag("strong", time))
        rows.append([tag("div", heading, paragraph(text), tag("p", details, css="muted small"))])
    return table((), rows) if rows else paragraph("There are no notes on this model in the period.")


def _chart(item: EvidenceItem) -> None:
    values = item.values
    if recent := values.get("recent_values"):
        back = list(range(1 - len(recent), 1))
        figure = go.Figure(go.Scatter(x=back, y=recent, mode="lines+markers", line_color=BLUE))
        figure.update_xaxes(title="Values before the latest")
    elif earlier := values.get("change_in_earlier_cycles"):
        labels = [f"Earlier cycle {place}" for place in range(1, len(earlier) + 1)]
        colours = [GREY] * len(earlier) + [BLUE]
        figure = go.Figure(go.Bar(x=[*labels, "Now"], y=[*earlier, values["change_now"]], marker_color=colours))
        figure.update_yaxes(title="Change")
    elif peaks := values.get("move_earlier_peaks_z"):
        labels = [f"Earlier move {place}" for place in range(1, len(peaks) + 1)]
        colours = [BLUE] + [GREY] * len(peaks)
        figure = go.Figure(go.Bar(x=["This move", *labels], y=[values["move_mean_z"], *peaks], marker_color=colours))
        figure.update_yaxes(title="From expected (σ)")
    elif names := values.get(_COMPARED.get(item.kind, "")):
        figure = go.Figure(go.Bar(x=list(map(chart_text, names)), y=values["sizes_z"], marker_color=BLUE))
        figure.update_layout(xaxis_type="category", yaxis_title="Size of the move (σ)", bargap=0.6)
    else:
        return
    draw(figure, "A chart of the values in the table below", height=200)
