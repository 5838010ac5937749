"""Whether the data can be trusted: arrival, repeats, samples, missing inputs, and what a prediction log adds."""

import numpy as np

from casebench.data import clock
from casebench.data.series import Floats, Series
from casebench.data.windows import DRIFT, chance_change, is_psi, material_change
from casebench.evidence.analysis.robust import early_part, median, run_length, spread
from casebench.evidence.analysis.view import CaseView, is_feature_drift
from casebench.evidence.items import NO_VALUE, UNAVAILABLE, Values
from casebench.evidence.kinds.kind import EvidenceKind, Field
from casebench.evidence.kinds.topics import ARRIVAL, ERROR, MISSING, SAMPLE, SPREAD, USUAL, USUALLY, words

_LISTED_FEATURES = 12
_USUAL_WINDOWS, _RISEN = 3, 1.5
"""A feature moved if its PSI is this many times what it was in so many windows before the move."""
_EMPTIED = 0.05
"""The rise in a feature's missing rate that is worth naming."""
_RECENT_PERIODS = 10
_REPEATS = words(r"identical|same|stuck|repeat|flat|froze|constant|unchanged")
_FIELDS = {
    "periods_since_last_value": Field("periods", "Periods since last value", "0 if the series is up to date", ARRIVAL),
    "recent_periods": Field(
        "periods",
        "Recent periods examined",
        "Those searched for gaps",
        ARRIVAL,
    ),
    "recent_periods_without_value": Field("periods", "Recent periods without value", "Of those examined", ARRIVAL),
    "earlier_share_without_value": Field(
        "share", "Earlier share without value", "Of the periods before those", ARRIVAL
    ),
    "longest_earlier_gap_periods": Field("periods", "Longest earlier gap periods", "1 if none was missed", ARRIVAL),
    "identical_latest_values": Field("periods", "Identical values in a row, at the end", "1 if none repeats", _REPEATS),
    "longest_earlier_identical_run": Field(
        "periods", "Longest earlier identical run", "Before the latest run", _REPEATS
    ),
    "sample_size": Field(
        "count",
        "Sample size",
        "Records behind the latest value",
        SAMPLE,
        role="level",
        against=("typical_sample_size",),
        called=r"(?<!typical )(?<!usual )(?<!normal )(?<!median )sample size #",
    ),
    "typical_sample_size": Field(
        "count",
        "Typical sample size",
        "The median of the earlier history",
        SAMPLE + USUAL,
        role="level",
        called=USUALLY,
    ),
    "share_of_typical_sample": Field("share", "Share of typical sample", "The latest over the typical", SAMPLE),
    "missing_rate": Field(
        "share",
        "Missing rate",
        "Records with missing inputs, in the latest period",
        MISSING,
        role="level",
        against=("typical_missing_rate", "highest_early_missing_rate"),
        noise=("missing_rate_spread",),
    ),
    "typical_missing_rate": Field(
        "share",
        "Typical missing rate",
        "The median of the earlier history",
        MISSING + USUAL,
        role="level",
        called=USUALLY,
    ),
    "missing_rate_spread": Field("share", "Missing rate spread", "Its usual standard deviation", MISSING + SPREAD),
    "highest_early_missing_rate": Field(
        "share",
        "Highest early missing rate",
        "In the earlier history",
        words("earl|prior|previous|histor|before|high|max|peak|worst|never|ever"),
        role="level",
    ),
    "window_sufficient": Field("flag", "Enough records in this window", "If not, the window has no value"),
    "sampling_error": Field("amount", "Sampling error (1 standard error)", "Of the latest value", ERROR),
    "noise_floor": Field("amount", "PSI that chance alone can reach", "At this window's size", ERROR),
    "smallest_material_change": Field(
        "amount", "Smallest change that matters", "Less is no anomaly, however sure", words("matter|material|smallest")
    ),
    "largest_chance_change": Field("amount", "Change that chance can make", "In one window of this size", ERROR),
    "features_compared": Field("count", "Features compared", "Those with a PSI in this window", words("feature|input")),
    "features_moved": Field(
        "series", "Features that moved", "Their PSI is materially above what it was before the move"
    ),
    "features_psi": Field("amount", "Their PSI in this window", "In the order of the features"),
    "features_usual_psi": Field("amount", "Their usual PSI", "The median of the last windows before the move"),
    "features_emptied": Field("series", "Features that went empty", "Missing in clearly more rows than before"),
    "features_missing_rates": Field("share", "Their missing rate", "In this window", MISSING),
    "features_usual_missing_rates": Field("share", "Their usual missing rate", "The median before it rose", MISSING),
    "features_emptied_at": Field("time", "Since when", "The first window of each rise"),
}


def _build(view: CaseView) -> Values:
    series = view.series
    if not len(series):
        return {UNAVAILABLE: NO_VALUE}
    return _arrival(view) | _repeats(series.values) | _sample_sizes(view) | _missing_rates(view) | _sampling(view)


def _arrival(view: CaseView) -> Values:
    times, step, as_of = view.series.times, view.step, view.case.as_of
    window_start = as_of - int((_RECENT_PERIODS - 0.5) * step)
    earlier = times[times < window_start]
    periods = min(_RECENT_PERIODS, round((as_of - int(view.rows.times[0])) / step) + 1)
    values: Values = {
        "periods_since_last_value": round((as_of - int(times[-1])) / step, 1),
        "recent_periods": periods,
        "recent_periods_without_value": max(0, periods - (len(times) - len(earlier))),
    }
    if len(earlier) > 1:
        span = (earlier[-1] - earlier[0]) / step + 1
        values["earlier_share_without_value"] = round(max(0.0, float(1 - len(earlier) / span)), 2)
        values["longest_earlier_gap_periods"] = round(float(np.diff(earlier).max() / step), 1)
    return values


def _repeats(history: Floats) -> Values:
    running = run_length(history)
    earlier = history[: len(history) - running]
    changes = np.flatnonzero(np.diff(earlier) != 0)
    lengths = np.diff(np.concatenate(([-1], changes, [len(earlier) - 1])))
    return {"identical_latest_values": running, "longest_earlier_identical_run": int(lengths.max())}


def _sample_sizes(view: CaseView) -> Values:
    sizes = _up_to_date(view, view.rows.sample_sizes)
    if len(sizes) < 2:
        return {"sample_size": None}
    typical = max(median(early_part(sizes)), 1.0)
    return {
        "sample_size": round(float(sizes[-1])),
        "typical_sample_size": round(typical),
        "share_of_typical_sample": round(float(sizes[-1]) / typical, 4),
    }


def _missing_rates(view: CaseView) -> Values:
    rates = _up_to_date(view, view.rows.missing_rates)
    if len(rates) < 2:
        return {"missing_rate": None}
    earlier = early_part(rates)
    typical = median(earlier)
    return {
        "missing_rate": round(float(rates[-1]), 4),
        "typical_missing_rate": round(typical, 4),
        "missing_rate_spread": round(spread(earlier - typical), 4),
        "highest_early_missing_rate": round(float(earlier.max()), 4),
    }


def _up_to_date(view: CaseView, column: Floats | None) -> Floats:
    """A column's known entries; none if the last of them is older than the latest value, and so says nothing of it."""
    if column is None or np.isnan(column[view.rows.times >= view.series.times[-1]]).all():
        return np.empty(0)
    return column[~np.isnan(column)]


def _sampling(view: CaseView) -> Values:
    """Empty unless the series was derived from a prediction log."""
    errors = view.series.sampling_errors
    if errors is None or np.isnan(errors[-1]):
        return {}
    error = float(errors[-1])
    least = _rounded(material_change(view.series, 0.0))
    if view.world.window_rows and view.case.key.metric == "volume":
        # The user chose this volume, and a short last window says only where the file ends.
        least = float(view.world.window_rows)
    return {
        "window_sufficient": not np.isnan(view.rows.values[-1]),
        "noise_floor" if is_psi(view.case.key.metric) else "sampling_error": _rounded(error),
        "smallest_material_change": least,
        "largest_chance_change": _rounded(chance_change(view.case.key.metric, error)),
    } | _features(view)


def _features(view: CaseView) -> Values:
    key, analysis, now = view.case.key, view.analysis, int(view.series.times[-1])
    start = int(analysis.times[-analysis.moved_periods]) if analysis else now
    own = (
        each for each in view.world.by_model[key.model] if is_feature_drift(each) and each.key.segment == key.segment
    )
    drifts = [known for each in own if len(known := each.until(now)) and known.times[-1] == now]
    current = [drift.observed() for drift in drifts if not np.isnan(drift.values[-1])]
    moved = sorted(filter(None, (_moved(drift, start) for drift in current)), key=lambda row: row[2] - row[1])
    emptied = sorted(filter(None, (_emptied(drift, start) for drift in drifts)), key=lambda row: row[2] - row[1])
    moved, emptied = moved[:_LISTED_FEATURES], emptied[:_LISTED_FEATURES]
    return {
        "features_compared": len(current),
        "features_moved": [name for name, _, _ in moved],
        "features_psi": [_rounded(latest) for _, latest, _ in moved],
        "features_usual_psi": [_rounded(usual) for _, _, usual in moved],
        "features_emptied": [row[0] for row in emptied],
        "features_missing_rates": [round(row[1], 4) for row in emptied],
        "features_usual_missing_rates": [round(row[2], 4) for row in emptied],
        "features_emptied_at": [clock.to_iso(row[3]) for row in emptied],
    }


def _moved(drift: Series, start: int) -> tuple[str, float, float] | None:
    """A feature that has long differed from the reference explains nothing new, however high its PSI."""
    assert drift.sampling_errors is not None
    earlier = drift.values[drift.times < start][-_USUAL_WINDOWS:]
    latest, usual = float(drift.values[-1]), median(earlier) if len(earlier) else 0.0
    risen = latest > _RISEN * usual and latest - usual > material_change(drift, float(drift.sampling_errors[-1]))
    return (drift.key.metric.removeprefix(DRIFT), latest, usual) if risen else None


def _emptied(drift: Series, start: int) -> tuple[str, float, float, int] | None:
    """Its name, its missing rate now and before the move, and since when it has been over half way between them."""
    if drift.missing_rates is None or np.isnan(drift.missing_rates[-1]):
        return None
    known = drift.take(~np.isnan(drift.missing_rates))
    rates = drift.missing_rates[~np.isnan(drift.missing_rates)]
    earlier = rates[known.times < start][-3 * _USUAL_WINDOWS :]
    if not len(earlier):
        return None
    latest, usual = float(rates[-1]), median(earlier)
    if latest - usual < max(_EMPTIED, 4 * spread(earlier - usual)):
        return None
    since = int(known.times[-run_length(rates > (latest + usual) / 2)])
    return drift.key.metric.removeprefix(DRIFT), latest, usual, since


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


KIND = EvidenceKind(
    "data_quality",
    "Data quality",
    _build,
    _FIELDS,
    "get_metrics",
    shows=("data_quality", "small_sample", "incomplete_evidence"),
)
