"""What is said of the series' own values. A sentence that begins with "It" can take the series' name instead."""

from casebench.core.agents.offline import words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.quality import SHORT_HISTORY
from casebench.core.agents.offline.signals import Statement

_BASE, _VALUE = "historical_baseline", "metric_snapshot.value"
_NOW = {"latest": "latest_allowing_for_sample_z", "move": "move_mean_z"}
_NEARLY = 0.75
_STAYED = 5
_TELLING_Z = 100
"""A larger number of standard deviations says only that the series hardly varies."""


def latest_value(facts: Facts) -> Statement:
    base, snapshot = facts[_BASE], facts["metric_snapshot"]
    change, expected = base["latest_change"], _amount(facts, base["expected_value"], base["latest_change"])
    if not snapshot:
        text = f"It is {words.number(abs(change))} {words.side(change)} the expected {expected}."
        return Statement(text, _BASE, ("latest_change", "expected_value"))
    value, on = _amount(facts, snapshot["value"], change), words.on(facts, snapshot["value_at"])
    if value == expected:
        return Statement(f"It was {value} {on}, as expected.", _BASE, (_VALUE, "expected_value"))
    return Statement(f"It was {value} {on}, where about {expected} was expected.", _BASE, (_VALUE, "expected_value"))


def held_move(facts: Facts) -> Statement:
    base, snapshot = facts[_BASE], facts["metric_snapshot"]
    began, gap = base["move_started_at"], base["move_mean_value"] - base["move_mean_expected"]
    since = words.period(facts, began)
    if base["move_shape"] == "ramp" and snapshot and base["latest_change"] * base["move_change"] > 0:
        now, expected = (_amount(facts, v, base["latest_change"]) for v in (snapshot["value"], base["expected_value"]))
        way = "up" if base["move_change"] > 0 else "down"
        text = f"It has drifted {way} since {since}, and is now {now} where about {expected} was expected."
        return Statement(text, _BASE, ("move_started_at", _VALUE, "expected_value"))
    mean, expected = (_amount(facts, base[name], gap) for name in ("move_mean_value", "move_mean_expected"))
    text = f"It has averaged {mean} since {since}, where about {expected} was expected."
    stayed = (
        base["move_held_throughout"] and base["move_periods"] >= _STAYED and abs(base["latest_change"]) < 1.5 * abs(gap)
    )
    if stayed and base["expected_is_steady"] and base["move_shape"] == "step":
        way = "rose" if gap > 0 else "fell"
        text = f"It {way} from about {expected} to about {mean} {words.on(facts, began)} and has stayed there."
    return Statement(text, _BASE, ("move_started_at", "move_mean_value", "move_mean_expected"))


def excursion(facts: Facts) -> list[Statement]:
    """Since when the latest value has had company."""
    unusual = facts["unusualness"]
    if unusual["excursion_periods"] < 2:
        return []
    side, since = words.side(facts[_BASE]["latest_change"]), words.period(facts, unusual["excursion_started_at"])
    level = "that" if facts[_BASE]["expected_is_steady"] else "the expected level"
    return [Statement(f"It has been well {side} {level} since {since}.", "unusualness", ("excursion_started_at",))]


def distance(facts: Facts) -> list[Statement]:
    """Left out where standard deviations mean nothing: for a constant, and for small counts."""
    base = facts[_BASE]
    if base["mostly_constant"] or "latest_as_count_z" in base or not 1 <= abs(score := base["latest_z"]) < _TELLING_Z:
        return []
    text = f"The latest value is {words.number(abs(score))} standard deviations {words.side(score)} the expected level."
    return [Statement(text, _BASE, ("latest_z",))]


def has_precedents(facts: Facts, prefix: str) -> bool:
    base = facts[_BASE]
    peak = max(map(abs, base[f"{prefix}_earlier_peaks_z"]), default=0.0)
    return bool(base[f"{prefix}_earlier_as_large"] or peak >= _NEARLY * abs(base[_NOW[prefix]]) > 0)


def precedents(facts: Facts, prefix: str) -> Statement:
    """`prefix` is "latest" for the last value alone, and "move" for the mean of the held move."""
    base = facts[_BASE]
    count, now = base[f"{prefix}_earlier_as_large"], base[_NOW[prefix]]
    far = f"this far {words.side(now)} the expected level{' for as long' if prefix == 'move' else ''}"
    since = words.period(facts, base["history_started_at"]).partition(" at ")[0]
    fields = [f"{prefix}_earlier_as_large", "history_started_at"]
    if count:
        text = f"it has been {far} {'once' if count == 1 else f'on {count:,} occasions'} before, since {since}."
    elif has_precedents(facts, prefix):
        text, fields = f"it has been nearly {far} before.", [f"{prefix}_earlier_peaks_z"]
    else:
        text = f"no earlier episode since {since} was {far}."
    text = f"Allowing for sample size, {text}" if base["sample_sizes_vary"] else text[0].upper() + text[1:]
    return Statement(text, _BASE, tuple(fields))


def limit(facts: Facts, change: float = 0.0) -> list[Statement]:
    """The limit that it is past, or else the one that a `change` is taking it towards."""
    rule, value = facts["validation_rule"], facts["metric_snapshot"].get("value")
    if (margin := rule.get("margin_to_nearest_limit")) is None or value is None:
        return []
    tripped = [name for name in facts["triggered_checks"].get("triggered", ()) if name.endswith("_limit")]
    name = tripped[0] if tripped else "upper_limit" if change > 0 else "lower_limit"
    if rule[name] is None or not (tripped or (change and margin >= 0)):
        return []
    side = "above" if (name == "upper_limit") == bool(tripped) else "below"
    gap, bound = value - rule[name], words.exactly(rule[name])
    text = f"At {words.number(value, gap)} it is {'' if tripped else 'still '}{side} the limit of {bound}."
    return [Statement(text if gap else f"It is at the limit of {bound}.", "validation_rule", (name, _VALUE))]


def short_history(facts: Facts) -> list[Statement]:
    if (points := facts["metric_snapshot"].get("points", SHORT_HISTORY)) >= SHORT_HISTORY:
        return []
    return [Statement(f"The history has only {points} values, too few to be sure.", "metric_snapshot", ("points",))]


def decisions(facts: Facts) -> list[Statement]:
    if not (earlier := facts["earlier_decisions"]):
        return []
    counts = [(verb, earlier[f"alike_{verb}"]) for verb in ("confirmed", "dismissed")]
    if said := [f"{verb} {'one' if count == 1 else f'{count:,}'}" for verb, count in counts if count]:
        text = f"Of comparable earlier incidents on this series, people {' and '.join(said)}."
        return [Statement(text, "earlier_decisions", ("alike_confirmed", "alike_dismissed"))]
    confirmed, dismissed = earlier["elsewhere_confirmed"], earlier["elsewhere_dismissed"]
    if abs(confirmed - dismissed) < 1:
        return []
    text = f"On other series, people mostly {'confirmed' if confirmed > dismissed else 'dismissed'} movements like it."
    return [Statement(text, "earlier_decisions", ("elsewhere_confirmed", "elsewhere_dismissed"))]


def _amount(facts: Facts, value: float, gap: float) -> str:
    """Digits that are lost in the usual noise are not shown, however small the gap."""
    return words.number(value, max(abs(gap), facts[_BASE]["usual_spread"]))
