"""The next step: what to look at, where, and from when."""

from casebench.core.agents.offline import sentences, words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.judgement import WORTH_A_LOOK, Judgement
from casebench.data.mechanisms import Mechanism

_STEPS: dict[Mechanism, str] = {
    "level_shift": "Check what changed for {model} {on}: a deployment, a setting or an input feed.",
    "gradual_drift": "Compare the inputs of {model} since {since} with those before.",
    "spike": "Check the logs and inputs of {model} {on}, and watch the next value.",
    "data_quality": "Check the feed behind {model}, then recompute the {metric}.",
    "segment_failure": "Check what changed for {segment} {on}.",
    "metric_contradiction": "Recompute both metrics of {model} from the same records.",
    "population_shock": "Look for a feed or a population that these models share, and what changed in it {on}.",
    "masked_shift": "Check whether the job or event that should have moved the {metric} took place.",
    "other": "Look for an unstable input or an intermittent job behind {model}.",
    "small_sample": "Look again when the volume is back to normal.",
    "recovery": "Confirm that the earlier excursion was looked into.",
    "definition_change": "If the {metric} has limits, set them for the new level.",
    "planned_change": "If the {metric} has limits, set them for the new level.",
    "mix_shift": "Find out why that slice's share of the records changed, and whether that will last.",
    "incomplete_evidence": "Check that {model} still reports its {metric}, and import any history that is missing.",
}
_NONE_NEEDED = "No action is needed."


def next_step(facts: Facts, judgement: Judgement) -> str:
    quality, shift = facts["data_quality"], judgement.signals[0].signal.shift if judgement.signals else None
    if judgement.note_fits:
        return "Check whether that note explains the movement."
    if not (judgement.anomaly or judgement.obstacle) and facts["triggered_checks"].get("limit_breached"):
        return "Decide whether to act on the breach or to change the limit."
    doubtful = judgement.faint or round(judgement.probability, 2) > WORTH_A_LOOK or sentences.short_history(facts)
    if doubtful and judgement.mechanism != "mix_shift" and not (judgement.anomaly or judgement.obstacle):
        return "Look at the chart, and check again when more values have arrived."
    if judgement.anomaly and quality.get("features_emptied"):
        return f"Check the feed for {words.joined(quality['features_emptied'], 3)}."
    if judgement.anomaly and quality.get("features_moved"):
        return f"Check the source of {words.joined(quality['features_moved'], 3)}, and who was scored in this window."
    since, segment = shift and shift.since, shift.segment if shift else facts.key.segment
    return _STEPS.get(judgement.mechanism, _NONE_NEEDED).format(
        model=facts.key.model,
        metric=words.metric(facts.key.metric),
        segment=segment if "=" in segment else f"segment {segment}",
        on=words.on(facts, since) if since else "at that time",
        since=words.period(facts, since) if since else "then",
    )
