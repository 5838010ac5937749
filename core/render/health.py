"""A model's health and limits in words, the same on its pages and in a report."""

import math
from collections.abc import Sequence

from casebench.core.domain.datasets import Dataset
from casebench.core.portfolio.health import ModelHealth, SeriesHealth
from casebench.core.portfolio.limits import LimitState
from casebench.core.portfolio.rules import LimitEdit
from casebench.core.render import words
from casebench.data.series import ALL, Rule, SeriesKey
from casebench.data.wording import counted

STATE_WORDS: dict[LimitState, str] = {
    "no_limit": "No limit",
    "within": "Within limits",
    "warning": "Warning",
    "past_limit": "Past its limit",
}
_DIGITS, _MOST_DIGITS = 3, 10


def metric_words(key: SeriesKey) -> str:
    """Without the model."""
    return key.metric.replace("_", " ") + ("" if key.segment == ALL else f" ({key.segment})")


def rounded(value: float, rule: Rule | None = None) -> str:
    """To three digits, or as many as tell it from its limits."""
    limits = {rule.lower, rule.upper, rule.warn_lower, rule.warn_upper} - {None, value} if rule else set()
    whole = math.floor(math.log10(abs(value))) + 1 if value else 1
    decimals = next((d for d in range(_DIGITS, _MOST_DIGITS) if _apart(value, d - whole, limits)), _MOST_DIGITS) - whole
    written = f"{value:,.{max(decimals, 0)}f}" if -9 < whole < 16 else f"{value:.3g}"
    return (f"{value:,.0f}" if value.is_integer() and whole < 16 else written).replace("-", "−")


def _apart(value: float, decimals: int, limits: set[float | None]) -> bool:
    shown = round(value, max(decimals, 0))
    return all((shown - limit) * (value - limit) > 0 for limit in limits if limit is not None)


def limit_words(limits: LimitEdit) -> str:
    def between(low: float | None, high: float | None) -> str:
        if low is not None and high is not None:
            return f"{words.number(low)} to {words.number(high)}"
        return (
            f"at least {words.number(low)}"
            if low is not None
            else f"at most {words.number(high)}"
            if high is not None
            else ""
        )

    hard, soft = between(limits.lower, limits.upper), between(limits.warn_lower, limits.warn_upper)
    parts = [hard, soft and f"no warning while {soft}"]
    parts += [f"for {limits.periods} values running"] if limits.periods > 1 and (hard or soft) else []
    return ", ".join(filter(None, parts)) or "none"


def crossing_sentence(series: SeriesHealth) -> str:
    """Of one that is past a limit or a warning limit."""
    rule, value = series.rule, series.value
    assert rule is not None
    sides = [("below", rule.lower, ""), ("above", rule.upper, "")]
    sides += [("below", rule.warn_lower, "warning "), ("above", rule.warn_upper, "warning ")]
    side, limit, kind = next(
        (side, limit, kind)
        for side, limit, kind in sides
        if limit is not None and (value < limit if side == "below" else value > limit)
    )
    return f"{metric_words(series.key)} is {rounded(value, rule)}, {side} its {kind}limit of {words.number(limit)}"


def health_sentence(model: ModelHealth, dataset: Dataset) -> str:
    """The one thing to know, to follow the model's name."""
    live = [each for each in model.incidents if each.course != "recovered"]
    if model.late:
        return f"has had no data since {words.case_time(dataset, model.data_at)}"
    if model.worst.state in ("past_limit", "warning"):
        how = "is past a limit" if model.worst.state == "past_limit" else "has a warning"
        return f"{how}: {crossing_sentence(model.worst)}"
    limits = "is within its limits" if any(each.state == "within" for each in model.series) else "has no limits set"
    if live:
        return f"{limits}, but {counted(len(live), 'incident')} {'is' if len(live) == 1 else 'are'} still going on"
    if waiting := len(model.waiting):
        return f"{limits}, and {counted(waiting, 'past incident')} {'waits' if waiting == 1 else 'wait'} for a decision"
    return limits


def portfolio_sentence(models: Sequence[ModelHealth]) -> str:
    past = sum(model.worst.state == "past_limit" for model in models)
    waiting, late = sum(bool(model.waiting) for model in models), sum(model.late for model in models)
    all_of = counted(len(models), "model")
    said = f"{past:,} of {all_of} {'is' if past == 1 else 'are'} past a limit."
    if not past:
        limited = any(series.state != "no_limit" for model in models for series in model.series)
        said = f"Of {all_of}, none {'is past a limit' if limited else 'has limits yet'}."
    said += (
        f" {waiting:,} {'has an incident that needs' if waiting == 1 else 'have incidents that need'} attention."
        if waiting
        else ""
    )
    return said + (f" {late:,} {'has' if late == 1 else 'have'} stopped reporting." if late else "")
