"""The plain threshold checks that the latest value trips."""

import numpy as np

from casebench.evidence.analysis.robust import run_length
from casebench.evidence.analysis.rule_baseline import RULE_SIGMAS, rule_baseline
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import NO_VALUE, UNAVAILABLE, Values
from casebench.evidence.kinds.kind import EvidenceKind, Field
from casebench.evidence.kinds.topics import LIMIT, words

_TOPIC = words(r"check|rule|threshold|limit|trigger|trip")
_RULE = words(r"rule|threshold|sigma|check|limit|trigger|trip")
_MEAN = words(r"mean|average\b|rule|threshold|sigma|check|baseline|histor")
_FIELDS = {
    "triggered": Field("word", "Checks tripped", "Of the 3σ rule and the owner's lower and upper limit"),
    "threshold_z": Field(
        "sigma",
        "Threshold of the rule",
        "The distance at which it trips",
        _RULE,
        role="size",
        called="# (?:rule|check|alert|alarm|threshold)",
    ),
    "distance_from_mean_z": Field(
        "sigma",
        "Distance from the mean of earlier values",
        "In their plain standard deviation, which includes seasons and earlier incidents",
        _MEAN,
    ),
    "periods_outside_limits": Field("periods", "Periods outside limits", "In a row, up to now", LIMIT),
    "limit_breached": Field("flag", "Limit breached", "Outside for as many periods as the rule asks"),
    "earlier_points_outside_limits": Field("count", "Earlier points outside limits", "Before that run", LIMIT),
}


def _build(view: CaseView) -> Values:
    if not len(view.series):
        return {UNAVAILABLE: NO_VALUE}
    history, rule = view.series.values, view.rule
    baseline = rule_baseline(view.world.by_key[view.case.key], view.case.as_of)
    outside = np.zeros(len(history), dtype=bool)
    triggered = ["three_sigma"] if baseline.anomaly else []
    if rule and rule.lower is not None:
        outside |= history < rule.lower
        triggered += ["lower_limit"] if history[-1] < rule.lower else []
    if rule and rule.upper is not None:
        outside |= history > rule.upper
        triggered += ["upper_limit"] if history[-1] > rule.upper else []
    values: Values = {"triggered": triggered, "threshold_z": RULE_SIGMAS, "distance_from_mean_z": baseline.sigmas}
    if rule and (rule.lower is not None or rule.upper is not None):
        running = run_length(outside) if outside[-1] else 0
        values["periods_outside_limits"] = running
        values["limit_breached"] = running >= rule.periods
        values["earlier_points_outside_limits"] = int(outside.sum()) - running
    return values


KIND = EvidenceKind("triggered_checks", "Threshold checks", _build, _FIELDS, "get_metrics", topic=_TOPIC)
