"""Differences in accuracy with their intervals, against the margin of equivalence."""

from collections.abc import Sequence

import plotly.graph_objects as go

from casebench.core.scoring.figures import Report, p_value, points
from casebench.data.wording import plain
from casebench.pages.shell.charts import BLUE, GREY, RED, draw
from casebench.pages.shell.text import Content, Tone, badge, chart_text, muted, show, table

_LOOKS: dict[str, tuple[str, str, Tone]] = {
    "better": (BLUE, "triangle-right", "blue"),
    "worse": (RED, "triangle-left", "red"),
    "equivalent": (GREY, "circle", "green"),
    "inconclusive": (GREY, "circle-open", "grey"),
}
_ROW_PIXELS, _AXIS_PIXELS = 22, 90


def by_group(report: Report, key: str) -> None:
    groups = sorted(report[key], key=lambda group: -abs(group["difference"]["value"]))
    differing = [group for group in groups if group["wins"] or group["losses"]]
    show(
        muted(
            f"Cases were won or lost in {len(differing)} of {len(groups)} groups. Verdicts and p-values have Holm's "
            "correction for looking at them all; the intervals do not."
        )
    )
    if differing:
        difference_chart(report, differing, key)
    names = [report["first"]["run"], report["second"]["run"]]
    rows: list[list[Content]] = [
        [
            plain(group["name"]),
            f"{group['difference']['n']:,}",
            f"{group['first']:.1%}",
            f"{group['second']:.1%}",
            points(group["difference"]),
            f"{group['wins']:,} won, {group['losses']:,} lost",
            p_value(group["holm_p"]),
            badge(plain(group["verdict"]), _LOOKS[group["verdict"]][2]),
        ]
        for group in groups
    ]
    show(table([plain(key.removeprefix("by_")), "Cases", *names, "Difference", "Flips", "Test", "Verdict"], rows))


def difference_chart(report: Report, groups: Sequence[Report], key: str) -> None:
    figure = go.Figure(layout={"showlegend": False})
    for group in groups:
        colour, symbol, _ = _LOOKS[group["verdict"]]
        value, low, high = (group["difference"][part] for part in ("value", "low", "high"))
        bars = {} if low is None else {"array": [100 * (high - value)], "arrayminus": [100 * (value - low)]}
        figure.add_scatter(
            x=[100 * value],
            y=[chart_text(plain(group["name"]))],
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 11},
            error_x={**bars, "color": colour, "width": 0},
            hovertext=f"{points(group['difference'])}: {group['verdict']}",
            hoverinfo="text",
        )
    margin = 100 * report["margin"]
    figure.add_vrect(-margin, margin, fillcolor=GREY, opacity=0.18, line_width=0, layer="below")
    figure.add_vline(0, line={"color": GREY, "width": 1})
    title = f"Points gained by {chart_text(report['second']['run'])}. Shaded: too small to matter"
    figure.update_xaxes(title={"text": title, "font_size": 12})
    figure.update_yaxes(autorange="reversed", type="category", dtick=1)
    height = _AXIS_PIXELS + _ROW_PIXELS * len(groups)
    draw(figure, "Differences in accuracy, with 95% intervals", height, key=f"difference-{key}")
