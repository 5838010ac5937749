"""A breakdown as a picture: for each value, its usual and present level, and its share of the change."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from casebench.core.render.slices import slice_words
from casebench.core.render.words import percent
from casebench.core.review.drilling import BrokenDown
from casebench.data.wording import shortened
from casebench.pages.shell.charts import BLUE, GREY
from casebench.pages.shell.text import chart_text

_CHOSEN = "rgba(79,121,227,0.12)"
_LABEL_CHARACTERS = 24
_ROW_PIXELS, _FRAME_PIXELS = 24, 92


def breakdown_height(shown: BrokenDown) -> int:
    return _FRAME_PIXELS + _ROW_PIXELS * len(shown.rows)


def breakdown_figure(shown: BrokenDown) -> go.Figure:
    """Shapes tell usual from now, and the value that was narrowed to has an arrow as well as a shade."""
    rows, chosen = list(shown.rows.values()), shown.drill.where.get(shown.drill.by)
    places = list(range(len(rows)))
    before, now, shares = ([row[name] for row in rows] for name in ("values_before", "values_now", "shares_of_change"))
    figure = go.Figure()
    figure.add_scatter(
        x=[level for pair in zip(before, now, strict=True) for level in (*pair, None)],
        y=[place for place in places for _ in range(3)],
        mode="lines",
        line={"color": GREY, "width": 1.5},
        hoverinfo="skip",
        showlegend=False,
    )
    for name, levels, marker in (
        ("Usual", before, {"color": GREY, "symbol": "circle-open", "size": 11, "line_width": 2}),
        ("Now", now, {"color": BLUE, "symbol": "diamond", "size": 10}),
    ):
        figure.add_scatter(x=levels, y=places, name=name, mode="markers", marker=marker, hoverinfo="x+name")
    figure.add_bar(
        x=shares,
        y=places,
        orientation="h",
        xaxis="x2",
        text=["–" if share is None else f"{share:,.0%}".replace("-", "−") for share in shares],
        textposition="outside",
        cliponaxis=False,
        marker_color=[BLUE if chosen in (None, value) else GREY for value in shown.rows],
        hoverinfo="skip",
        showlegend=False,
    )
    labels = [chart_text(shortened(value, _LABEL_CHARACTERS)) for value in shown.rows]
    if abs(shown.answer["change_of_mix"] or 0) > abs(shown.answer["change_within"] or 0):
        labels = [f"{label} ({_records(row)})" for label, row in zip(labels, rows, strict=True)]
    if chosen is not None and chosen in shown.rows:
        place = list(shown.rows).index(chosen)
        labels[place] = f"<b>\N{NO-BREAK SPACE}→ {labels[place]}</b>"
        shade = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "fillcolor": _CHOSEN, "line_width": 0}
        figure.add_shape(y0=place - 0.5, y1=place + 0.5, layer="below", **shade)
    low, high = min(0, *(share or 0 for share in shares)), max(1, *(share or 0 for share in shares))
    room = (high - low) / 3
    within = chart_text(shortened(slice_words(shown.drill.within), 2 * _LABEL_CHARACTERS - 10))
    titled = {"title_font_size": 12, "title_standoff": 6, "fixedrange": True}
    return figure.update_layout(
        margin={"t": 28, "b": 60},
        bargap=0.35,
        xaxis={"domain": [0, 0.62], "title_text": "Level", "showgrid": True, "zeroline": False, **titled},
        xaxis2={
            "domain": [0.67, 1],
            "title_text": "Share of the change" + (f"<br>in {within}" if within else ""),
            "range": [low - room * (low < 0), high + room],
            "showticklabels": False,
            "showgrid": False,
            **titled,
        },
        yaxis={
            "tickvals": places,
            "ticktext": labels,
            "range": [len(rows) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
    )


def _records(row: Mapping[str, Any]) -> str:
    return f"from {percent(row['record_shares_before'] or 0)} to {percent(row['record_shares_now'] or 0)} of records"
