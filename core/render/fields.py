"""Evidence fields and their values, in a reviewer's words."""

import re
from collections.abc import Mapping

from casebench.core.domain.datasets import Dataset
from casebench.core.render.words import case_time, number
from casebench.data import clock
from casebench.data.wording import plain
from casebench.evidence.items import Scalar, Value

_NAMES = {
    "value": "Latest value",
    "value_at": "Time of the latest value",
    "cadence": "Reported every",
    "points": "Values in the history",
    "recent_periods": "Recent periods examined",
    "identical_latest_values": "Identical values in a row, at the end",
    "window": "Window number",
    "window_sufficient": "Enough records in this window",
    "sampling_error": "Sampling error (1 standard error)",
    "noise_floor": "PSI that chance alone can reach",
    "smallest_material_change": "Smallest change that matters",
    "features_compared": "Features compared",
    "features_moved": "Features that moved",
    "features_psi": "Their PSI in this window",
    "features_usual_psi": "Their usual PSI",
    "triggered": "Checks tripped",
    "threshold_z": "Threshold of the rule",
    "distance_from_mean_z": "Distance from the mean of earlier values",
    "usual_spread": "Usual spread (1σ)",
    "baseline_points": "Values behind the baseline",
    "level_settled_at": "At its current usual level since",
    "latest_change": "Latest value minus expected",
    "latest_z": "Latest value, distance from expected",
    "latest_allowing_for_sample_z": "That distance, allowing for sample size",
    "latest_earlier_as_large": "Earlier values as far out",
    "latest_earlier_peaks_z": "Furthest earlier values, same direction",
    "latest_earlier_opposite_peaks_z": "Furthest earlier values, other direction",
    "latest_beyond_move_z": "Latest value, distance from the rest of the move",
    "move_shape": "Shape of the move",
    "move_started_at": "Start of the move",
    "move_periods": "Periods in the move",
    "move_change": "Size of the move",
    "move_change_error": "Standard error of that size",
    "move_size_z": "Size of the move, against usual noise",
    "move_score_z": "Strength of the move, against its error",
    "move_mean_z": "Mean distance from expected during the move",
    "move_earlier_as_large": "Earlier moves as large",
    "move_earlier_peaks_z": "Largest earlier moves, same direction",
    "move_earlier_opposite_peaks_z": "Largest earlier moves, other direction",
    "recent_scatter_ratio": "Recent scatter, as a multiple of usual",
    "highest_earlier_scatter_ratio": "Highest earlier scatter, as a multiple of usual",
    "variance_predicted": "Share of variation that the cycle predicts",
    "seasonal_change": "Change that the season explains",
    "seasonal_change_z": "That change, against usual noise",
    "furthest_at": "Time of the furthest value",
    "furthest_z": "Furthest distance from expected",
    "periods_beyond_half_way": "Periods more than half as far out",
    "periods_back": "Periods since it came back",
    "remaining_z": "Distance that remains",
    "share_returned": "Share of the way back",
    "better": "Better when",
    "compared": "Series compared",
    "times": "Time",
    "kinds": "Kind",
    "models": "Model",
    "metrics": "Metric",
    "segments": "Segment",
    "texts": "Note",
    "expected_changes": "Expected change",
    "latest_values": "Latest value",
    "changes": "Change",
    "sizes_z": "Size",
    "scores_z": "Strength",
    "sample_sizes": "Records",
    "correlations": "Usual correlation",
    "gap_scores_z": "Strength of the gap",
    "gap_latest_z": "Latest gap",
    "gap_means_z": "Mean gap",
    "gap_earlier_peaks_z": "Largest earlier gap",
}
_OWN_WORDS = frozenset({"triggered", "kinds", "move_shape", "cycle", "baseline_adjusted_for", "better"})
"""Fields whose text the code chose. Any other text is the user's, and is shown as it is."""
_SHARE = re.compile(r"share_|missing_rate|variance_predicted")


def field_words(field: str) -> str:
    return _NAMES.get(field) or plain(field.removesuffix("_z"))


def value_words(field: str, value: Value, dataset: Dataset | None) -> str:
    """Unrounded, so that a reader can check a quoted number against it."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str):
        return _text(field, value, dataset)
    if not isinstance(value, int | float):
        # A user's texts have commas of their own.
        return (" | " if field == "texts" else ", ").join(value_words(field, each, dataset) for each in value) or "None"
    if abs(value) > 1e300:
        return str(value)
    if _SHARE.search(field):
        return f"{number(value * 100)}%"
    return number(value) + ("σ" if field.endswith("_z") else "")


def as_rows(values: Mapping[str, Value]) -> list[Mapping[str, Scalar]]:
    """The rows of an item that holds a table, which it keeps as one list for each column."""
    columns = {name: column for name, column in values.items() if isinstance(column, list)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _text(field: str, value: str, dataset: Dataset | None) -> str:
    if field == "times" or field.endswith("_at"):
        try:
            return case_time(dataset, clock.from_iso(value))
        except (ValueError, OverflowError):
            return value
    return plain(value) if field in _OWN_WORDS else value
