"""The values of a series or slice over a range, as numbers or as a picture, and what else moved with it."""

import math

import numpy as np

from casebench.data import clock
from casebench.data.series import Series
from casebench.evidence.drilling.arguments import End, MetricName, Since, Start, Where
from casebench.evidence.drilling.picture import line_chart
from casebench.evidence.drilling.reach import Reach, short
from casebench.evidence.drilling.slices import named
from casebench.evidence.drilling.standing import Standing, rounded, standing
from casebench.evidence.items import Evidence, EvidenceItem, Values
from casebench.evidence.kinds.asked import MOVERS, SLICE_SERIES
from casebench.evidence.tools.tool import Illustrated, Image, Refusal, tool

_LISTED_VALUES, _LISTED_MOVERS = 40, 6
_DRAWN_VALUES = 400
_COMPARED_PERIODS = 300


@tool("The values of the series, a slice or another metric over a range, and the movement at the end of that range.")
def get_series(
    reach: Reach, where: Where = None, metric: MetricName = None, start: Start = None, end: End = None
) -> Evidence:
    return (_over_range(reach, where, metric, start, end, _LISTED_VALUES)[0],)


@tool("What get_series gives, and a chart of it as an image.", images=True)
def draw_chart(
    reach: Reach, where: Where = None, metric: MetricName = None, start: Start = None, end: End = None
) -> Illustrated:
    item, _ = _over_range(reach, where, metric, start, end, _LISTED_VALUES)
    drawn = _over_range(reach, where, metric, start, end, _DRAWN_VALUES)[1]
    return Illustrated((item,), Image.png(line_chart(drawn, item.values["values_before"], item.title)))


@tool("The model's other metrics and features that moved most, in the total or within a slice.")
def find_movers(reach: Reach, where: Where = None, since: Since = None) -> Evidence:
    inside, start = reach.slice(where), reach.start(since)
    others = {name: reach.series(inside, name) for name in reach.metrics if name != reach.case.key.metric}
    stands = {
        name: standing(reach.view_of(series.until(reach.case.as_of, _COMPARED_PERIODS)), start)
        for name, series in others.items()
        if series
    }
    scored = sorted(
        (name for name in stands if stands[name].score is not None), key=lambda n: -abs(stands[n].score or 0)
    )
    most = scored[:_LISTED_MOVERS]
    columns = [_fields(stands[name]) for name in most]
    values: Values = {"movers": [short(name) for name in most]}
    values |= {field: [each[field] for each in columns] for field in _fields(Standing())}
    values |= {"within": named(inside), "since": clock.to_iso(start), "movers_compared": len(scored)}
    return (reach.item(MOVERS, (inside, start), named(inside), values),)


def _over_range(
    reach: Reach, where: Where, metric: MetricName, start: Start, end: End, usual_length: int
) -> tuple[EvidenceItem, Series]:
    inside, first, last = reach.slice(where), reach.time(start, "start"), reach.time(end, "end")
    if (whole := reach.series(inside, metric)) is None:
        raise Refusal(f"{short(metric or reach.case.key.metric)} is not known for {named(inside) or 'these records'}.")
    whole = whole.until(reach.case.as_of if last is None else last).observed()
    series = whole.take(slice(-usual_length if first is None else int(whole.times.searchsorted(first)), None))
    if not len(series):
        raise Refusal("There is no value in that range. Give an earlier start, or a later end.")
    view = reach.view_of(whole)
    periods = view.analysis.moved_periods if view.analysis else 1
    each = math.ceil(len(series) / _LISTED_VALUES)
    blocks = np.split(series.values, range(len(series) % each or each, len(series), each))
    records = None if series.sample_sizes is None else rounded(series.sample_sizes[-1], 12)
    values: Values = {
        "of_metric": short(whole.key.metric),
        "within": named(inside),
        "range_start": clock.to_iso(series.times[0]),
        "range_end": clock.to_iso(series.times[-1]),
        "periods_per_value": each,
        "series_values": [rounded(block.mean()) for block in blocks],
        "series_records": None if records is None else round(records),
        "since": clock.to_iso(whole.times[-periods]),
        "since_periods": periods,
        **_fields(standing(view, int(whole.times[-periods]))),
    }
    question = whole.key.metric, inside, int(series.times[0]), int(series.times[-1])
    about = ", ".join(filter(None, [short(whole.key.metric), named(inside)]))
    return reach.item(SLICE_SERIES, question, about, values), series


def _fields(stands: Standing) -> dict[str, float | None]:
    now, usual = stands.now, stands.usual
    return {
        "values_before": rounded(usual),
        "values_now": rounded(now),
        "shifts": None if now is None or usual is None else rounded(now - usual, 3),
        "shift_sizes_z": stands.size,
        "shift_scores_z": stands.score,
        "shift_peaks_z": stands.earlier_peak,
    }
