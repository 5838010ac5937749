"""Which tools the offline analyst calls next: those that its open hypotheses need, as far as the budget goes."""

from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.judgement import Judgement
from casebench.data.mechanisms import Mechanism

Call = tuple[str, tuple[Mechanism, ...]]

_BASELINE: Call = (
    "get_baseline",
    ("level_shift", "gradual_drift", "spike", "seasonality", "recovery", "noisy_metric", "normal_variation"),
)
_METRICS: Call = ("get_metrics", ("data_quality", "small_sample", "incomplete_evidence"))
_NOTES: Call = ("get_release_notes", ("definition_change", "planned_change", "masked_shift"))
_COMPARISONS: Call = ("get_comparisons", ("segment_failure", "metric_contradiction", "population_shock"))
_RULE: Call = ("get_validation_rule", ())
_SETTLED = 0.9


def next_calls(facts: Facts, judgement: Judgement) -> list[Call]:
    """Empty when it is time to answer."""
    left = facts.budget - len(facts.called)
    if left <= 0:
        return []
    if not facts.called:
        return [_BASELINE, _METRICS][:left]
    if judgement.obstacle:
        return []
    if judgement.mechanism == "data_quality" and judgement.probability >= _SETTLED:
        # No announcement or comparison can make faulty data sound.
        context = []
    else:
        # A series that moved most needs its notes; a calm one, a look beneath the total.
        context = [_NOTES, _COMPARISONS] if judgement.anomaly else [_COMPARISONS, _NOTES]
    for stage in (context, [_RULE] if judgement.anomaly else []):
        if wanted := [call for call in stage if call[0] not in facts.called]:
            return wanted[:left]
    return []
