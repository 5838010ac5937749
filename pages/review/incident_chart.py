"""An incident's series up to the latest data. Unlike a case's chart, it shows what came later."""

import numpy as np
import plotly.graph_objects as go

from casebench.core.domain.incidents import Incident
from casebench.data.series import SeriesKey, World
from casebench.evidence.charts import around
from casebench.pages.shell.charts import RED, TROUBLE, add_events, add_limits, places, time_figure

_MOST_NOTES = 30


def incident_figure(incident: Incident, world: World, key: SeriesKey, to_the_end: bool) -> go.Figure:
    series, cases = world.by_key[key], [case for case in incident.cases if case.key == key]
    start = min(case.trouble.since for case in cases)
    rows = around(series, start, None if to_the_end else incident.recovered_at)
    figure = time_figure(world, rows)
    # A case on a silence lies where there is no value, so it is drawn at the height of the last one.
    observed, times = series.observed(), np.array([case.as_of for case in cases])
    heights = observed.values[np.maximum(observed.times.searchsorted(times, side="right") - 1, 0)]
    ring = {"color": RED, "size": 11, "symbol": "circle-open", "line_width": 2.5}
    figure.add_scatter(x=places(world, times), y=heights, name="Cases", mode="markers", marker=ring)
    end = max(int(rows.times[-1]), int(times[-1]))
    add_limits(figure, world, rows)
    notes = [e for e in world.events if rows.times[0] <= e.time <= end and e.scope.model in (None, key.model)]
    add_events(figure, world, notes[-_MOST_NOTES:])
    for trouble in dict.fromkeys(case.trouble for case in cases):
        span = places(world, np.array([trouble.since, trouble.until or end]))
        figure.add_vrect(*span, fillcolor=TROUBLE, line_width=0, layer="below")
    return figure
