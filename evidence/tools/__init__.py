"""The tools through which an agent fetches evidence."""

from casebench.evidence.tools import by_id
from casebench.evidence.tools.tool import bundle

TOOLS = (
    by_id.list_evidence,
    bundle(
        "get_metrics",
        "The latest values, data quality (sample size, missing data, staleness) and the threshold checks tripped.",
    ),
    bundle(
        "get_baseline",
        "The expected value, the movement and its precedents, how unusual it is, earlier seasons, any recent excursion "
        "and return, and any decisions that people made on similar earlier cases.",
    ),
    bundle("get_release_notes", "Recent notes on this model, with kind, scope and expected change."),
    bundle("get_validation_rule", "The owner, the limits and which direction is better."),
    bundle("get_comparisons", "How other segments, related metrics and other models moved."),
    by_id.get_evidence,
)
