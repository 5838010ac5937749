"""How unusual the present is for this series, in figures that have no unit and so mean the same on any series."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from casebench.data import clock
from casebench.data.cycles import local
from casebench.data.series import Floats
from casebench.evidence.analysis import peaks
from casebench.evidence.analysis.peaks import PeakRatios, at_onset, off_local_level, peak_ratios, trailing_mean
from casebench.evidence.analysis.robust import median
from casebench.evidence.analysis.view import Analysis, CaseView, noise_scale
from casebench.evidence.items import Values
from casebench.evidence.kinds.kind import POINTS, Chart, EvidenceKind, Field, too_short
from casebench.evidence.kinds.topics import words

VIEWS = (
    "value",
    "mean of three",
    "mean of eight",
    "mean of thirty",
    "jump",
    "gap to the local level",
    "scatter",
    "gap to expected",
    "mean gap to expected",
    "new gap to expected",
    "gap to earlier days",
    "new gap to earlier days",
)
"""The last two are left out where days cannot be compared."""
COLUMNS = ("over_largest_peak", "over_upper_quartile_peak", "over_median_peak", "share_of_peaks_as_high")
_TOPIC = words(r"peak|block|unusual|record\b|view|same (?:time|hour)|this (?:time|hour)|burst")
_SINCE = words(r"\bago\b|since|last|earlier|before|in \d")
_EXCURSION = words(r"excursion|away|out for|lasted|since")
_FIELDS = {
    "views": Field("word", "View", "Values and means are measured from the median; a new gap from the one just before"),
    "over_largest_peak": Field("ratio", "Over the largest peak", "Above 1 it is a record"),
    "over_upper_quartile_peak": Field("ratio", "Over a high peak", "One that a quarter of the blocks reached"),
    "over_median_peak": Field("ratio", "Over a typical peak", "One that half of the blocks reached"),
    "share_of_peaks_as_high": Field("share", "Share of peaks as high", "Blocks that came at least four fifths as far"),
    "block_periods": Field("periods", "Periods in a block", "Each block of the history has one peak", words("block")),
    "excursion_periods": Field("periods", "Periods in this excursion", "Over half as far out as now", _EXCURSION),
    "excursion_started_at": Field("time", "Start of this excursion", "The time of its first value"),
    "periods_since_as_high": Field("periods", "Periods since a value as far out", "Null if there was none", _SINCE),
    "periods_since_as_unexpected": Field(
        "periods", "Periods since a gap as large", "To expected; null if none", _SINCE
    ),
    "over_highest_at_this_hour": Field("ratio", "Over the highest at this hour", "On the seven days before"),
    "over_typical_at_this_hour": Field("ratio", "Over the typical at this hour", "On those days"),
    "over_highest_at_this_time_of_week": Field("ratio", "Over the highest at this time of the week", "In seven weeks"),
    "tail_of_values": Field("ratio", "Burstiness of the values", "A large peak over a small one"),
    "tail_of_local_gaps": Field("ratio", "Burstiness around the local level", "A large peak over a small one"),
    "tail_of_scatter": Field("ratio", "Burstiness of the scatter", "A large peak over a small one"),
    "skew": Field(
        "correlation", "Skew towards this side", "From -1 to 1; positive if it often strays this way", words("skew")
    ),
    "jumps_over_level": Field("ratio", "Usual jump, over the level", "Small on a series that is smooth for its size"),
    "jumps_over_swing": Field("ratio", "Usual jump, over the usual swing", "Small on a series that moves slowly"),
    "points": POINTS,
}


def _build(view: CaseView) -> Values:
    if (analysis := view.analysis) is None:
        return too_short(view)
    series, excursion = view.series, peaks.excursion_periods(analysis.deviations)
    centred = series.values - median(series.values)
    found = dict(zip(VIEWS, _views(view, analysis, centred, excursion), strict=False))
    times, away = local(series.times, view.world.timezone), centred / noise_scale(series)
    days, weeks = (peaks.over_earlier_cycles(times, away, view.step, cycle) for cycle in (clock.DAY, clock.WEEK))
    return {
        "views": list(found),
        "over_largest_peak": [_rounded(each.over_largest) for each in found.values()],
        "over_upper_quartile_peak": [_rounded(each.over_upper_quartile) for each in found.values()],
        "over_median_peak": [_rounded(each.over_median) for each in found.values()],
        "share_of_peaks_as_high": [round(each.share_as_high, 3) for each in found.values()],
        "block_periods": peaks.block_periods(len(series)),
        "excursion_periods": excursion,
        "excursion_started_at": clock.to_iso(analysis.times[-excursion]),
        "periods_since_as_high": found["value"].periods_since,
        "periods_since_as_unexpected": found["gap to expected"].periods_since,
        "over_highest_at_this_hour": _rounded(days[0]) if days else None,
        "over_typical_at_this_hour": _rounded(days[len(days) // 2]) if days else None,
        "over_highest_at_this_time_of_week": _rounded(weeks[0]) if weeks else None,
        "tail_of_values": _rounded(found["value"].tail),
        "tail_of_local_gaps": _rounded(found["gap to the local level"].tail),
        "tail_of_scatter": _rounded(found["scatter"].tail),
        **_character(series.values, centred),
    }


def _views(view: CaseView, analysis: Analysis, centred: Floats, excursion: int) -> Iterator[PeakRatios]:
    """In the order of `VIEWS`."""
    scale, unexpected, episode = noise_scale(view.series), analysis.deviations, excursion + 2

    def of_level(values: Floats, width: int = 1) -> PeakRatios:
        means = trailing_mean(values, width) if width > 1 else values
        return peak_ratios(means, float(means[-1]), max(episode, width))

    def of_change(values: Floats, direction: float = 0.0) -> PeakRatios:
        return peak_ratios(values, at_onset(values, excursion, direction), episode)

    yield from (of_level(centred / scale, width) for width in (1, 3, 8, 30))
    yield of_change(np.diff(centred, prepend=centred[0]) / scale, np.sign(unexpected[-1]))
    yield of_change(off_local_level(centred, 8, 3) / scale)
    yield of_level(np.abs(np.diff(unexpected, prepend=unexpected[0])), 8)
    yield from (of_level(unexpected, width) for width in (1, 4))
    yield of_change(off_local_level(unexpected, 20, 4))
    gaps = peaks.off_earlier_days(local(view.series.times, view.world.timezone), centred, view.step)
    if gaps is not None:
        gaps[-1] /= scale[-1]
        yield of_level(gaps)
        yield of_change(off_local_level(gaps, 8, 3))


def _character(values: Floats, centred: Floats) -> Values:
    ordered = np.sort(centred)
    low, high = float(ordered[len(ordered) // 10]), float(ordered[-1 - len(ordered) // 10])
    jump = float(np.abs(np.diff(centred)).mean())
    return {
        "skew": round(float(np.sign(centred[-1])) * (high + low) / (high - low), 2) + 0.0 if high > low else 0.0,
        "jumps_over_level": _rounded(jump / float(np.abs(values).mean())) if jump else 0.0,
        "jumps_over_swing": _rounded(jump / float(np.abs(centred).mean())) if jump else 0.0,
    }


def _rounded(ratio: float) -> float:
    return round(ratio, 1 if ratio >= 10 else 2 if ratio >= 0.1 else 3)


def _chart(values: Mapping[str, Any]) -> Chart:
    return Chart(values["views"], values["over_upper_quartile_peak"], "Now, over a high earlier peak")


KIND = EvidenceKind(
    "unusualness",
    "How unusual it is",
    _build,
    _FIELDS,
    "get_baseline",
    topic=_TOPIC,
    rows="views",
    legend="Each row is one way to look at the series. Its size now is set against the peaks of earlier blocks.",
    chart=_chart,
)
