"""What is known of a series because it was derived from a prediction log: its sampling error, and the features."""

import numpy as np

from casebench.data.series import Series
from casebench.data.windows import DRIFT, is_psi, material_change
from casebench.evidence.analysis.robust import median
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import Values

_LISTED_FEATURES = 12


def sampling(view: CaseView) -> Values:
    """Empty for any other series."""
    errors = view.series.sampling_errors
    if errors is None or np.isnan(errors[-1]):
        return {}
    error = float(errors[-1])
    least = _rounded(material_change(view.series, error))
    if view.world.window_rows and view.case.key.metric == "volume":
        # The user chose this volume, and a short last window says only where the file ends.
        least = float(view.world.window_rows)
    return {
        "window_sufficient": not np.isnan(view.rows.values[-1]),
        "noise_floor" if is_psi(view.case.key.metric) else "sampling_error": _rounded(error),
        "smallest_material_change": least,
    } | _features(view)


def _features(view: CaseView) -> Values:
    """Those whose PSI is materially higher than before the movement: one that always differs explains nothing new."""
    key, analysis, now = view.case.key, view.analysis, int(view.series.times[-1])
    start = int(analysis.times[-analysis.moved_periods]) if analysis else now
    drifts = [
        series.until(now).observed()
        for series in view.world.by_model[key.model]
        if is_feature_drift(series) and series.key.segment == key.segment
    ]
    current = [drift for drift in drifts if len(drift) and drift.times[-1] == now]
    moved = []
    for drift in current:
        assert drift.sampling_errors is not None
        earlier = drift.values[drift.times < start]
        latest, usual = float(drift.values[-1]), median(earlier) if len(earlier) else 0.0
        if latest - usual > material_change(drift, float(drift.sampling_errors[-1])):
            moved.append((drift.key.metric.removeprefix(DRIFT), latest, usual))
    listed = sorted(moved, key=lambda row: row[2] - row[1])[:_LISTED_FEATURES]
    return {
        "features_compared": len(current),
        "features_moved": [name for name, _, _ in listed],
        "features_psi": [_rounded(latest) for _, latest, _ in listed],
        "features_usual_psi": [_rounded(usual) for _, _, usual in listed],
    }


def is_feature_drift(series: Series) -> bool:
    return series.sampling_errors is not None and series.key.metric.startswith(DRIFT)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
