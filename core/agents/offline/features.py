"""What the learned model reads of the evidence. No feature has a unit, and none tells a rise from a fall."""

from casebench.core.agents.offline import movements
from casebench.core.agents.offline.facts import Facts
from casebench.evidence.kinds.unusualness import COLUMNS, VIEWS

MORE, LESS, EITHER = 1, -1, 0
"""How a higher value may change the probability of an anomaly. Trees that are held to this carry over far better to
data of another kind."""

_OTHERS = {
    "over_highest_at_this_hour": MORE,
    "over_typical_at_this_hour": MORE,
    "over_highest_at_this_time_of_week": MORE,
    "share_of_history_since_as_high": MORE,
    "share_of_history_since_as_unexpected": MORE,
    "excursion_periods": EITHER,
    "tail_of_values": EITHER,
    "tail_of_local_gaps": EITHER,
    "tail_of_scatter": EITHER,
    "skew": EITHER,
    "jumps_over_level": EITHER,
    "jumps_over_swing": EITHER,
    "latest_allowing_for_sample_z": MORE,
    "move_score_z": MORE,
    "move_size_z": MORE,
    "move_periods": EITHER,
    "autocorrelation": EITHER,
    "mostly_constant": EITHER,
    "move_fall_back_score_z": LESS,
    "recent_scatter_ratio": MORE,
    "scatter_over_highest": MORE,
    "latest_over_first_peak": MORE,
    "latest_over_third_peak": MORE,
    "move_over_first_peak": MORE,
    "move_over_third_peak": MORE,
    "variance_predicted": EITHER,
    "held_beyond_chance": MORE,
    "latest_beyond_chance": MORE,
}
FEATURES = {f"{view}: {name}": LESS if "share" in name else MORE for name in COLUMNS for view in VIEWS} | _OTHERS
_INSTEAD_OF_DAYS = (VIEWS.index("gap to expected"), VIEWS.index("gap to the local level"))


def features(facts: Facts) -> list[float]:
    """In the order of `FEATURES`. What a history is too short or too coarse for is filled from its nearest kin."""
    unusual, base, season = facts["unusualness"], facts["historical_baseline"], facts["seasonality"]
    row: list[float] = []
    for name in COLUMNS:
        column = unusual[name]
        row += column if len(column) == len(VIEWS) else [*column, *(column[place] for place in _INSTEAD_OF_DAYS)]
    points = 4 * unusual["block_periods"] ** 2
    at_this_hour = _known(unusual["over_highest_at_this_hour"], unusual["over_largest_peak"][0])
    scatter, latest, held = (
        base.get("recent_scatter_ratio", 1.0),
        base["latest_allowing_for_sample_z"],
        base["move_mean_z"],
    )
    derived = {
        "over_highest_at_this_hour": at_this_hour,
        "over_typical_at_this_hour": _known(unusual["over_typical_at_this_hour"], unusual["over_median_peak"][0]),
        "over_highest_at_this_time_of_week": _known(unusual["over_highest_at_this_time_of_week"], at_this_hour),
        "share_of_history_since_as_high": min(_known(unusual["periods_since_as_high"], points) / points, 1.0),
        "share_of_history_since_as_unexpected": min(
            _known(unusual["periods_since_as_unexpected"], points) / points, 1.0
        ),
        "latest_allowing_for_sample_z": abs(latest),
        "move_score_z": abs(base["move_score_z"]),
        "move_size_z": abs(base["move_size_z"]),
        "recent_scatter_ratio": scatter,
        "scatter_over_highest": scatter / (base.get("highest_earlier_scatter_ratio") or 1.0),
        "latest_over_first_peak": _over_peak(latest, base["latest_earlier_peaks_z"], 1),
        "latest_over_third_peak": _over_peak(latest, base["latest_earlier_peaks_z"], 3),
        "move_over_first_peak": _over_peak(held, base["move_earlier_peaks_z"], 1),
        "move_over_third_peak": _over_peak(held, base["move_earlier_peaks_z"], 3),
        "variance_predicted": season.get("variance_predicted", 0.0),
        "held_beyond_chance": movements.held_move(facts).left,
        "latest_beyond_chance": movements.latest_point(facts, within_move=False).left,
    }
    known = {**unusual, **base, **derived}
    return row + [round(known[name], 3) for name in _OTHERS]


def _known(value: float | None, instead: float) -> float:
    return instead if value is None else value


def _over_peak(size: float, peaks: list[float], rank: int) -> float:
    return abs(size) / max(abs(peaks[rank - 1]) if len(peaks) >= rank else 0.0, 0.3)
