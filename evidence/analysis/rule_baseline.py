"""The plain rule that agents are measured against."""

from dataclasses import dataclass

from casebench.data.series import Series
from casebench.evidence.analysis.view import z

RULE_SIGMAS = 3.0


@dataclass(frozen=True)
class RuleBaseline:
    """An anomaly is 3 or more standard deviations from the mean of earlier points."""

    anomaly: bool
    sigmas: float | None


def rule_baseline(series: Series, as_of: int) -> RuleBaseline:
    values = series.until(as_of).observed().values
    if len(values) < 3:
        return RuleBaseline(False, None)
    earlier = values[:-1]
    if earlier.min() == earlier.max():
        return RuleBaseline(bool(values[-1] != earlier[0]), None)
    sigmas = float((values[-1] - earlier.mean()) / earlier.std(ddof=1))
    return RuleBaseline(abs(sigmas) >= RULE_SIGMAS, z(sigmas))
