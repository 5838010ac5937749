"""The words for what happened to a series, and how much it matters."""

from typing import Literal, get_args

from casebench.data.wording import plain

AnomalyMechanism = Literal[
    "level_shift",
    "gradual_drift",
    "spike",
    "data_quality",
    "segment_failure",
    "metric_contradiction",
    "population_shock",
    "masked_shift",
]
BenignMechanism = Literal[
    "normal_variation",
    "noisy_metric",
    "small_sample",
    "seasonality",
    "recovery",
    "definition_change",
    "planned_change",
    "mix_shift",
]
Mechanism = Literal[AnomalyMechanism, BenignMechanism, "incomplete_evidence", "other"]
Severity = Literal["none", "low", "medium", "high"]

ANOMALIES: tuple[Mechanism, ...] = get_args(AnomalyMechanism)
BENIGN: tuple[Mechanism, ...] = get_args(BenignMechanism)
MECHANISMS: tuple[Mechanism, ...] = get_args(Mechanism)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

MECHANISM_WORDS: dict[Mechanism, str] = {name: plain(name) for name in MECHANISMS} | {
    "data_quality": "Data quality problem",
    "other": "Another cause",
}
MEANINGS: dict[Mechanism, str] = {
    "level_shift": "the metric stepped to a new level and stayed there",
    "gradual_drift": "the metric is moving steadily away from its earlier level",
    "spike": "the latest value lies far outside anything usual for the series",
    "data_quality": "the data behind the metric is missing, stuck or broken",
    "segment_failure": "one segment moved while the others did not",
    "metric_contradiction": "metrics that usually move together disagree",
    "population_shock": "many models moved at once",
    "masked_shift": "a real shift is hidden by noise or by an expected movement",
    "normal_variation": "the metric is within its usual variation",
    "noisy_metric": "moves like this are part of the series' own noise",
    "small_sample": "the value rests on so few records that chance covers the move",
    "seasonality": "the same move came at the same time in earlier cycles",
    "recovery": "an earlier excursion is over and the metric is back",
    "definition_change": "an announced change in how the metric is computed fits in time, scope and size",
    "planned_change": "an announced change to the model or its use fits in time, scope and size",
    "mix_shift": "each slice is as it was, and only their shares of the records have changed",
    "incomplete_evidence": "the evidence is too thin or too old to decide",
    "other": "a cause outside this list",
}
