"""One series of a model over any range, with its limits, release notes and incidents."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from casebench.core.domain.incidents import Incident
from casebench.data.series import Series, World
from casebench.evidence.charts import thinned
from casebench.pages.shell.charts import AMBER, RED, TROUBLE, add_events, places, time_figure

_MOST_MARKS = 60


def history_figure(world: World, rows: Series, incidents: Sequence[Incident]) -> go.Figure:
    """Unlike a case's chart it always has the limits, since how far off they are is the question here."""
    figure, start, end = time_figure(world, thinned(rows)), int(rows.times[0]), int(rows.times[-1])
    ends = places(world, rows.times[[0, -1]])
    if rule := world.rule_for(rows.key):
        kinds = [
            ("Limit", RED, "dash", rule.lower, rule.upper),
            ("Warning", AMBER, "dot", rule.warn_lower, rule.warn_upper),
        ]
        for name, colour, dash, *limits in kinds:
            for place, limit in enumerate(each for each in limits if each is not None):
                line = {"color": colour, "width": 1.2, "dash": dash}
                figure.add_scatter(x=ends, y=[limit] * 2, name=name, mode="lines", line=line, showlegend=not place)
    add_events(
        figure, world, [e for e in world.events if start <= e.time <= end and e.scope.covers(rows.key)][-_MOST_MARKS:]
    )
    troubles = {case.trouble for each in incidents for case in each.counted if case.key == rows.key}
    spans = sorted((max(each.since, start), min(each.until or end, end)) for each in troubles)
    shade = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": TROUBLE,
        "line_color": TROUBLE,
        "layer": "below",
    }
    shapes = [
        {**shade, "x0": left, "x1": right, "name": "Incident", "showlegend": not place}
        for place, span in enumerate([span for span in spans if span[0] <= span[1]][-_MOST_MARKS:])
        for left, right in [places(world, np.array(span))]
    ]
    return figure.update_layout(shapes=[*figure.layout.shapes, *shapes])
