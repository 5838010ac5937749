"""The charts of the Calibration page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from casebench.core.scoring.calibration import BINS, Calibration, bin_of
from casebench.core.scoring.intervals import Estimate
from casebench.core.scoring.thresholds import OperatingPoint
from casebench.pages.evaluate.scores import estimate_words
from casebench.pages.shell.charts import AMBER, BLUE, GREY

_SHARES = {"tickformat": ".0%", "zeroline": False}


def reliability_figure(found: Calibration) -> go.Figure:
    bins = found.bins
    start = min(0.5, bins[0].start)
    figure = go.Figure()
    diagonal = {"color": GREY, "dash": "dash", "width": 1}
    figure.add_scatter(x=[0, 1], y=[0, 1], name="Calibrated", mode="lines", line=diagonal, hoverinfo="skip")
    figure.add_scatter(
        x=[each.confidence for each in bins],
        y=[each.accuracy.value for each in bins],
        error_y=_whiskers([each.accuracy for each in bins]),
        name="Right, with 95% interval",
        mode="markers",
        marker={"color": BLUE, "size": 9},
        hovertext=[f"Claims {each.confidence:.1%}, right {estimate_words(each.accuracy)}" for each in bins],
        hoverinfo="text",
    )
    counts = [each.findings for each in bins]
    figure.add_trace(_count_bars([each.start for each in bins], counts).update(yaxis="y2"))
    figure.update_layout(
        xaxis={**_SHARES, "title": "Confidence", "range": [start - 0.01, 1.01], "anchor": "y2", "dtick": 0.1},
        yaxis={**_SHARES, "title": "Right", "range": [-0.02, 1.04], "domain": [0.27, 1]},
        yaxis2={"domain": [0, 0.23], "range": [0, 1.5 * max(counts)], "visible": False},
    )
    return figure


def confidence_figure(rows: pd.DataFrame) -> go.Figure:
    counts = np.bincount(bin_of(rows["confidence"][rows["answered"]]), minlength=BINS)
    figure = go.Figure(_count_bars((np.arange(BINS) / BINS).tolist(), counts.tolist()))
    figure.update_layout(
        xaxis={**_SHARES, "title": "Confidence"}, yaxis={"title": "Findings", "range": [0, 1.2 * max(1, counts.max())]}
    )
    return figure


def risk_figure(curve: Sequence[OperatingPoint], chosen: OperatingPoint) -> go.Figure:
    """Silent misses against the share closed without a person."""
    closed, misses = [point.auto_closed.value for point in curve], [leading_miss(point) for point in curve]
    figure = go.Figure()
    figure.add_scatter(
        x=closed + closed[::-1],
        y=[each.high for each in misses] + [each.low for each in reversed(misses)],
        name="95% interval",
        mode="none",
        fill="toself",
        fillcolor="rgba(79,121,227,0.15)",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=closed,
        y=[each.value for each in misses],
        name="Thresholds for a dismissal",
        mode="lines+markers",
        line_color=BLUE,
        hovertext=[f"At {p.dismissal_confidence:.0%}: {estimate_words(leading_miss(p))} missed" for p in curve],
        hoverinfo="text",
    )
    _mark(figure, chosen.auto_closed.value, leading_miss(chosen).value)
    missed = "Incidents" if chosen.silent_incident_miss.n else "Anomalies"
    figure.update_layout(
        xaxis={**_SHARES, "title": "Closed without a person"},
        yaxis={"tickformat": ".1~%", "title": f"{missed} dismissed unseen", "rangemode": "tozero"},
    )
    return figure


def workload_figure(curve: Sequence[OperatingPoint], chosen: OperatingPoint) -> go.Figure:
    shares = [point.escalation_rate.value for point in curve]
    thresholds = [point.dismissal_confidence for point in curve]
    figure = go.Figure(go.Scatter(x=thresholds, y=shares, name="Sent to a person", line_color=BLUE))
    _mark(figure, chosen.dismissal_confidence, chosen.escalation_rate.value)
    figure.update_layout(
        xaxis={**_SHARES, "title": "Confidence needed to dismiss"},
        yaxis={**_SHARES, "title": "Sent to a person", "range": [0, 1.05]},
    )
    return figure


def leading_miss(point: OperatingPoint) -> Estimate:
    """By incident where there are labelled windows, since one case that is seen is enough to find an incident."""
    return point.silent_incident_miss if point.silent_incident_miss.n else point.silent_miss


def _mark(figure: go.Figure, x: float | None, y: float | None) -> None:
    ring = {"color": AMBER, "size": 16, "symbol": "circle-open", "line_width": 3}
    figure.add_scatter(x=[x], y=[y], name="Chosen", mode="markers", marker=ring, hoverinfo="skip", cliponaxis=False)


def _count_bars(starts: Sequence[float], counts: Sequence[int]) -> go.Bar:
    return go.Bar(
        x=[start + 0.5 / BINS for start in starts],
        y=counts,
        width=0.9 / BINS,
        name="Findings",
        text=[f"{count:,}" if count else "" for count in counts],
        textposition="outside",
        marker={"color": GREY, "opacity": 0.6},
        hoverinfo="skip",
    )


def _whiskers(estimates: Sequence[Estimate]) -> dict[str, Any]:
    values, lows, highs = np.array([(each.value, each.low, each.high) for each in estimates], dtype=float).T
    return {"array": highs - values, "arrayminus": values - lows, "color": BLUE, "thickness": 1.2}
