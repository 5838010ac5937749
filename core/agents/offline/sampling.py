"""What a prediction log adds: changes too small to matter, windows too small to judge, and the features that moved."""

import math
from dataclasses import replace

from casebench.core.agents.offline import comparisons, words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.signals import Doubt, Shift, Signal, Statement
from casebench.data.windows import RECALL, meaning_of
from casebench.evidence.kinds.comparing import CLEARLY_MOVED

IMMATERIAL = 0.99
"""How much of a movement's claim to be an anomaly goes when it is too small to matter, however sure it is."""
_NAMED_FEATURES = 8
_CONSTANT_WINDOWS = 4


def from_log(facts: Facts) -> bool:
    return "smallest_material_change" in facts["data_quality"]


def least_change(facts: Facts) -> float:
    """That matters, and that chance does not make in one window. 0 unless the series comes from a prediction log."""
    quality = facts["data_quality"]
    return float(max(quality.get("smallest_material_change", 0.0), quality.get("largest_chance_change", 0.0)))


def leaves_a_constant(facts: Facts) -> bool:
    """Such as a feature that was never missing. With no scatter to go by, the sampling error has to tell."""
    quality = facts["data_quality"]
    if not from_log(facts) or quality["longest_earlier_identical_run"] < _CONSTANT_WINDOWS:
        return False
    base = facts["historical_baseline"]
    return bool(abs(base["latest_change"]) >= least_change(facts) and not base["latest_earlier_as_large"])


def insufficient_window(facts: Facts) -> Statement | None:
    if facts["data_quality"].get("window_sufficient", True):
        return None
    text = "This window is insufficient: it is incomplete, or has too few usable records for a value."
    return Statement(text, "data_quality", ("window_sufficient",))


def allowing_for_materiality(facts: Facts, signals: list[Signal]) -> list[Signal]:
    """Of a log, only movements count: its metrics share their records, so they cannot contradict each other."""
    if not from_log(facts):
        return signals
    doubted = ((signal, _too_small(facts, signal.shift)) for signal in signals if signal.shift)
    return [replace(signal, doubts=(*signal.doubts, doubt)) if doubt else signal for signal, doubt in doubted]


def _too_small(facts: Facts, shift: Shift) -> Doubt | None:
    least, chance = (facts["data_quality"][name] for name in ("smallest_material_change", "largest_chance_change"))
    if abs(shift.change) < least:
        text = f"A change smaller than {words.number(least, shift.change - least)} is too small to matter."
        return Doubt("normal_variation", IMMATERIAL, Statement(text, "data_quality", ("smallest_material_change",)))
    if abs(shift.change) * math.sqrt(shift.periods) < chance and not comparisons.whole_moved(facts, shift):
        text = f"Chance alone can move a window of this size by {words.number(chance, shift.change - chance)}."
        return Doubt("normal_variation", IMMATERIAL, Statement(text, "data_quality", ("largest_chance_change",)))
    return None


def sampling_error(facts: Facts) -> list[Statement]:
    quality = facts["data_quality"]
    return [
        Statement(f"Its {field.replace('_', ' ')} is {words.number(quality[field])}.", "data_quality", (field,))
        for field in ("sampling_error", "noise_floor")
        if field in quality
    ]


def how_to_read(facts: Facts) -> list[Statement]:
    text = meaning_of(facts.key.metric).remark if from_log(facts) else None
    return [Statement(text, "data_quality")] if text else []


def missed_classes(facts: Facts) -> list[Statement]:
    """The classes whose recall fell along with another metric of the model, the clearest first."""
    rows = sorted(facts.rows("related_metrics"), key=lambda row: row["scores_z"]) if from_log(facts) else []
    fallen = [row["metrics"] for row in rows if row["metrics"].startswith(RECALL) and row["scores_z"] <= -CLEARLY_MOVED]
    if not fallen:
        return []
    names = words.joined([name.removeprefix(RECALL) for name in fallen], _NAMED_FEATURES)
    return [Statement(f"Classes that the model now misses more often: {names}.", "related_metrics", ("metrics",))]


def moved_features(facts: Facts) -> list[Statement]:
    """Those that went empty first, since that is a fault whatever else has drifted."""
    quality, said = facts["data_quality"], []
    if emptied := quality.get("features_emptied"):
        rate, usual = quality["features_missing_rates"][0], quality["features_usual_missing_rates"][0]
        since = words.period(facts, quality["features_emptied_at"][0])
        text = (
            f"The feature {emptied[0]} is empty in {words.share(rate, rate - usual)} of rows, against "
            f"{words.share(usual, rate - usual)} before, and has been since {since}."
        )
        text += f" Also emptier than usual: {words.joined(emptied[1:], _NAMED_FEATURES)}." if emptied[1:] else ""
        fields = ("features_emptied", "features_missing_rates", "features_usual_missing_rates")
        said.append(Statement(text, "data_quality", fields))
    if moved := [name for name in quality.get("features_moved", ()) if name not in (emptied or ())]:
        text = f"Features that moved with it: {words.joined(moved, _NAMED_FEATURES)}."
        said.append(Statement(text, "data_quality", ("features_moved",)))
    if said or not quality.get("features_compared"):
        return said
    return [Statement("No feature moved with it.", "data_quality", ("features_compared",))]
