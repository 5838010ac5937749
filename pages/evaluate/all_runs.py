"""Every run on a dataset: accuracy against what it uses."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.default_pair import default_partner
from casebench.core.evaluation.standings import standings_report
from casebench.core.render import comparison as said
from casebench.core.scoring.figures import Report, estimate
from casebench.core.workflows.workspace import Store
from casebench.pages.evaluate.scores import chosen_labels
from casebench.pages.shell.charts import AMBER, BLUE, GREY, draw
from casebench.pages.shell.fragments import fragment
from casebench.pages.shell.text import chart_text, headline, muted, notice, show, table

_MARKS = {"tool-using": (BLUE, "circle"), "single-shot": (AMBER, "square")}
_MOST_LABELLED = 10
"""With more runs, labels would cover each other, so they show on hovering."""


def all_runs(store: Store, current: Run, compare: Callable[[str, str], None]) -> None:
    """`compare` opens the comparison of two runs."""
    report = standings_report(store, current.dataset, chosen_labels())
    headline(said.standings_answer(report))
    if scored := [run for run in report["runs"] if run["accuracy"]["n"]]:
        _chart(scored, by_cost=report["by_cost"])
        show(muted("Bars are 95% intervals. Comparing two runs case by case can tell them apart where these overlap."))
    if report["runs"]:
        show(table(*said.standings_table(report)))
    for warning in report["warnings"]:
        notice(warning, tone="amber")
    if len(names := [run["run"] for run in report["runs"]]) > 1:
        _choose_two(names, current.name, default_partner(store, current), compare)


@fragment
def _choose_two(names: list[str], first: str, second: str | None, compare: Callable[[str, str], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        one = st.selectbox("Baseline", names, names.index(first) if first in names else 0, width=300)
        others = [name for name in names if name != one]
        other = st.selectbox("Against", others, others.index(second) if second in others else 0, width=300)
        if st.button("Compare these two", type="primary"):
            compare(one, other)
            st.rerun()


def _chart(runs: list[Report], *, by_cost: bool) -> None:
    across = "cost" if by_cost else "tokens"
    figure, widest, listed = go.Figure(), max(run[across] or 0 for run in runs), set()
    for run in runs:
        (colour, symbol), accuracy = _MARKS[run["architecture"]], run["accuracy"]
        value, low, high = (100 * accuracy[part] for part in ("value", "low", "high"))
        group = run["architecture"].capitalize() + ", offline analyst" * run["offline"]
        figure.add_scatter(
            x=[run[across]],
            y=[value],
            name=group,
            legendgroup=group,
            showlegend=group not in listed,
            mode="markers",
            marker={"color": colour, "symbol": symbol + "-open" * run["offline"], "size": 12, "line_width": 2},
            error_y={"array": [high - value], "arrayminus": [value - low], "color": colour, "width": 0, "thickness": 1},
            hovertext=f"{_described(run)}<br>{estimate(accuracy)}",
            hoverinfo="text",
        )
        listed.add(group)
    edge = 1.06 * widest or 1
    floor = max(0, 100 * min(run["accuracy"]["low"] for run in runs) - 5)
    if len(runs) <= _MOST_LABELLED:
        _label(figure, runs, across, floor, edge)
    estimated = " (estimated)" if all(run["estimated"] for run in runs) else ""
    estimated = estimated or " (some estimated)" * any(run["estimated"] for run in runs)
    title = "Cost per case, US dollars" if by_cost else "Tokens per case"
    figure.update_xaxes(title=title + estimated, range=[-0.02 * widest, edge])
    figure.update_yaxes(title="Accuracy", ticksuffix="%", range=[floor, 103])
    figure.update_layout(showlegend=True, margin={"l": 60, "t": 30, "b": 46, "r": 380 * (len(runs) <= _MOST_LABELLED)})
    height = max(380, 80 + 54 * len(runs)) if len(runs) <= _MOST_LABELLED else 380
    draw(figure, "Each run's accuracy with its 95% interval, against what it uses per case", height, key="all-runs")


def _label(figure: go.Figure, runs: list[Report], across: str, floor: float, edge: float) -> None:
    """In a column beside the plot, in the order of the points, so that no two labels cover each other."""
    step = (103 - floor) / max(len(runs), 5)
    for place, run in enumerate(runs):
        height = 103 - step * (place + 0.5)
        ends = {"x0": run[across], "y0": 100 * run["accuracy"]["value"], "x1": edge, "y1": height}
        figure.add_shape(type="line", line={"color": GREY, "width": 1, "dash": "dot"}, layer="below", **ends)
        figure.add_annotation(
            x=1,
            xref="paper",
            y=height,
            text=_described(run),
            xanchor="left",
            align="left",
            font_size=12,
            showarrow=False,
        )


def _described(run: Report) -> str:
    """A model's name gets a line of its own, so that the label fits beside the plot."""
    who, *how = map(chart_text, said.setup_words(run))
    return f"<b>{chart_text(run['run'])}</b><br>{who}{' · ' if run['offline'] else '<br>'}{' · '.join(how)}"
