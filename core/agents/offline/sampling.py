"""What a prediction log adds: changes too small to matter, windows too small to judge, and the features that moved."""

from dataclasses import replace

from casebench.core.agents.offline import words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.signals import Doubt, Signal, Statement

IMMATERIAL = 0.99
"""How much of a movement's claim to be an anomaly goes when it is too small to matter, however sure it is."""
_NAMED_FEATURES = 8


def material(facts: Facts) -> float:
    """0 unless the series comes from a prediction log."""
    return float(facts["data_quality"].get("smallest_material_change", 0.0))


def insufficient_window(facts: Facts) -> Statement | None:
    if facts["data_quality"].get("window_sufficient", True):
        return None
    text = "This window is insufficient: it is incomplete, or has too few usable records for a value."
    return Statement(text, "data_quality", ("window_sufficient",))


def allowing_for_materiality(facts: Facts, signals: list[Signal]) -> list[Signal]:
    """Of a log, only movements count: its metrics share their records, so they cannot contradict each other."""
    if not (least := material(facts)):
        return signals
    text = f"A change smaller than {words.number(least)} is too small to matter or to tell from chance."
    doubt = Doubt("normal_variation", IMMATERIAL, Statement(text, "data_quality", ("smallest_material_change",)))
    return [
        replace(signal, doubts=(*signal.doubts, doubt)) if abs(signal.shift.change) < least else signal
        for signal in signals
        if signal.shift
    ]


def sampling_error(facts: Facts) -> list[Statement]:
    quality = facts["data_quality"]
    return [
        Statement(f"Its {field.replace('_', ' ')} is {words.number(quality[field])}.", "data_quality", (field,))
        for field in ("sampling_error", "noise_floor")
        if field in quality
    ]


def moved_features(facts: Facts) -> list[Statement]:
    quality = facts["data_quality"]
    if not quality.get("features_compared"):
        return []
    if not (names := quality["features_moved"]):
        return [Statement("No feature moved with it.", "data_quality", ("features_compared",))]
    listed = ", ".join(names[:_NAMED_FEATURES]) + (" and others" if len(names) > _NAMED_FEATURES else "")
    return [Statement(f"Features that moved in this window: {listed}.", "data_quality", ("features_moved",))]
