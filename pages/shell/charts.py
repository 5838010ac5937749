"""The charts' shared look, and the chart of a case. The colours are mid-tones that hold on light and on dark."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from casebench.data import clock
from casebench.data.series import Event, Series, Times, World
from casebench.data.windows import FIRST_WINDOW
from casebench.data.wording import plain
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.charts import BAND_SIGMAS, Band, picture_of
from casebench.pages.shell.text import chart_text

BLUE, RED, AMBER, GREY = "#4f79e3", "#e5484d", "#d9921e", "#8a94a6"
_BAND, _VOLUME = "rgba(138,148,166,0.2)", "rgba(138,148,166,0.55)"
TROUBLE = "rgba(229,72,77,0.1)"
_LOADED, _DRAWING_MILLISECONDS = "charts-loaded", 300
_MOST_CYCLES = 4
_ROOM = {"l": 52, "t": 40, "b": 46}
"""For the labels and the legend. Plotly draws the chart again for each margin that it has to widen."""


def draw(figure: go.Figure, description: str, height: int = 260, key: str | None = None) -> None:
    figure.update_layout(
        height=height,
        margin={"l": 0, "r": 8, "t": 8, "b": 0} | figure.layout.margin.to_plotly_json(),
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal", "font_size": 12},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
    )
    st.plotly_chart(figure, config={"displayModeBar": False}, key=key, alt=description)


def load_charts_ahead() -> None:
    """The browser takes a second to load Plotly. The first page has it do so while the reviewer reads."""
    if st.session_state.get(_LOADED):
        return
    st.session_state[_LOADED] = True
    for file in (Path(st.__file__).parent / "static" / "static" / "js").glob("PlotlyChart.*.js"):
        script = f'setTimeout(() => import(new URL("static/js/{file.name}", location)), {_DRAWING_MILLISECONDS})'
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def time_figure(world: World, rows: Series) -> go.Figure:
    figure = go.Figure(layout={"hovermode": "closest", "showlegend": True, "xaxis_type": "date", "margin": _ROOM})
    if world.window_rows:
        figure.update_xaxes(type="linear", title="Window (the reference lies before 0)", zeroline=False)
    mode = "lines+markers" if len(rows) <= 40 or np.isnan(rows.values).any() else "lines"
    line = {"color": BLUE, "width": 1.7}
    figure.add_scatter(x=places(world, rows.times), y=rows.values, name="Observed", mode=mode, line=line, marker_size=4)
    return figure


def case_figure(view: CaseView) -> go.Figure:
    """It reads only `view`, and so holds nothing from after the case's `as_of`."""
    picture = picture_of(view)
    rows = picture.rows
    figure = time_figure(view.world, rows)
    if not len(rows):
        return figure
    if picture.band:
        _add_band(figure, view, picture.band)
    if len(view.series):
        ring = {"color": RED, "size": 12, "symbol": "circle-open", "line_width": 2.5}
        last = view.series.take(slice(-1, None))
        name = "Flagged" if view.case.as_of - int(last.times[0]) < view.step else "Last value"
        figure.add_scatter(x=places(view.world, last.times), y=last.values, name=name, mode="markers", marker=ring)
    _add_earlier_cycles(figure, view, rows.observed())
    add_limits(figure, view.world, rows)
    _add_volume(figure, view, rows)
    add_events(figure, view.world, picture.notes)
    margin = max((view.case.as_of - int(rows.times[0])) // 60, view.step // 2)
    figure.update_xaxes(range=places(view.world, np.array([rows.times[0] - margin, view.case.as_of + margin])))
    return figure


def _add_band(figure: go.Figure, view: CaseView, band: Band) -> None:
    behind = {"x": places(view.world, band.times), "mode": "lines", "zorder": -1, "legendgroup": "expected"}
    edge = {**behind, "line_width": 0, "hoverinfo": "skip"}
    figure.add_scatter(y=band.high, showlegend=False, **edge)
    figure.add_scatter(y=band.low, name=f"Expected ±{BAND_SIGMAS}σ", fill="tonexty", fillcolor=_BAND, **edge)
    dotted = {"color": GREY, "width": 1, "dash": "dot"}
    figure.add_scatter(y=band.expected, name="Expected", line=dotted, showlegend=False, **behind)


def _add_earlier_cycles(figure: go.Figure, view: CaseView, rows: Series) -> None:
    """The same point in earlier cycles of the longest season: what the flagged value should be compared with."""
    if view.analysis is None or not view.analysis.seasons or not len(rows):
        return
    cycle = max(season.length for season in view.analysis.seasons) * view.step
    wanted = rows.times[-1] - cycle * np.arange(_MOST_CYCLES, 0, -1)
    distances = np.abs(rows.times[:, None] - wanted)
    same = rows.take(distances.argmin(axis=0)[distances.min(axis=0) <= view.step // 2])
    if len(same):
        ring = {"color": GREY, "size": 10, "symbol": "circle-open", "line_width": 2}
        figure.add_scatter(
            x=places(view.world, same.times), y=same.values, name="Earlier cycles", mode="markers", marker=ring
        )


def add_limits(figure: go.Figure, world: World, rows: Series) -> None:
    """A limit far from the data is left out, since it would flatten the line."""
    values, rule = rows.observed().values, world.rule_for(rows.key)
    if rule is None or not len(values):
        return
    room = float(np.ptp(values)) / 2
    limits = [limit for limit in (rule.lower, rule.upper) if limit is not None]
    near = [limit for limit in limits if values.min() - room <= limit <= values.max() + room]
    for place, limit in enumerate(near):
        dashed = {"color": RED, "width": 1, "dash": "dash"}
        ends = places(world, rows.times[[0, -1]])
        figure.add_scatter(x=ends, y=[limit] * 2, name="Limit", mode="lines", line=dashed, showlegend=not place)


def _add_volume(figure: go.Figure, view: CaseView, rows: Series) -> None:
    if rows.sample_sizes is None or np.isnan(rows.sample_sizes).all():
        return
    # One outline takes the browser far less time than a bar for each period.
    steps = {"mode": "lines", "line": {"width": 0, "shape": "hvh"}, "fill": "tozeroy", "fillcolor": _VOLUME}
    sizes = np.nan_to_num(rows.sample_sizes)
    figure.add_scatter(x=places(view.world, rows.times), y=sizes, name="Records", yaxis="y2", **steps)
    volume = {"domain": [0, 0.15], "nticks": 2, "showgrid": False, "tickformat": "~s"}
    figure.update_layout(yaxis={"domain": [0.21, 1]}, yaxis2=volume, xaxis_anchor="y2")


def add_events(figure: go.Figure, world: World, events: list[Event]) -> None:
    if not events:
        return
    dates = places(world, np.array([event.time for event in events]))
    texts = [
        "<br>".join(
            [f"{plain(event.kind)}, {clock.readable(event.time)}", *map(chart_text, textwrap.wrap(event.text, 60)[:6])]
        )
        for event in events
    ]
    figure.add_scatter(
        x=dates,
        y=[0.97] * len(events),
        yaxis="y3",
        name="Release notes",
        mode="markers",
        marker={"color": AMBER, "size": 9, "symbol": "diamond"},
        hovertext=texts,
        hoverinfo="text",
    )
    rule = {"type": "line", "yref": "paper", "y0": 0, "y1": 0.97, "opacity": 0.5, "layer": "below"}
    figure.update_layout(
        yaxis3={"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
        shapes=[{**rule, "x0": date, "x1": date, "line": {"color": AMBER, "width": 1}} for date in dates],
    )


def places(world: World, times: Times) -> list[Any]:
    """On the time axis: dates, or the numbers of the windows that they stand for."""
    if world.window_rows:
        return list(((times - FIRST_WINDOW) / clock.DAY).tolist())
    return list(np.datetime_as_string(times.astype("datetime64[us]"), unit="ms").tolist())
