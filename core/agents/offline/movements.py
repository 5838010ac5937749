"""Signals in the series' own values, and the harmless readings of them: noise, season, sample size and return.

The probabilities here say which description fits a movement best. Whether it is real is for `learned.py` to say.
"""

import math
from statistics import median

from casebench.core.agents.offline import sampling, sentences, words
from casebench.core.agents.offline.facts import Facts, Fields
from casebench.core.agents.offline.signals import Doubt, Shift, Signal, Statement, beyond, chance, log_ratio, real
from casebench.data.wording import counted

HELD_EVEN_AT = 3.9
"""The best of all steps and ramps reaches about 3 standard errors by chance, so even odds lie above that."""
POINT_EVEN_AT = 3.8
"""Real metrics have heavier tails than a normal law: a lone point at 3 standard deviations is usually nothing."""
PLAIN_MOVE, FAR_BEYOND = 6.0, 1.5
"""Standard errors, and a multiple of the largest precedent, from which a move needs an explanation to be dismissed."""
LONG_HISTORY = 500
"""Real series of this many points set such records harmlessly, and the model has seen many. They need twice as much."""
SEASON_WOBBLE = 0.15
"""A seasonal swing differs from one cycle to the next by about this share of itself."""
SCATTER_ALONE = 0.8
"""The most that wider scatter can show: a chance cluster of habitual spikes looks the same."""
TREND_WOBBLE = 0.1
"""A trend that is carried forward misses by about this share of its rise."""
SAMPLE_MATTERS = 0.2
"""A sample of under two thirds of the usual takes this share off a deviation. A larger one is not small."""


def held_move(facts: Facts) -> Signal:
    base = facts["historical_baseline"]
    change, periods, gradual = base["move_change"], base["move_periods"], base["move_shape"] == "ramp"
    score = _allowing_for_pattern(facts, base["move_score_z"], base["move_change_error"], periods)
    doubts = (_precedents(facts, "move", base["move_mean_z"]), _returned(facts), _season(facts))
    return Signal(
        "gradual_drift" if gradual else "level_shift",
        real(_normal_equivalent(score, base), HELD_EVEN_AT),
        _as_count(base, "move", base["move_size_z"]),
        sentences.held_move(facts),
        Shift(facts.key.segment, periods, change, base["move_change_error"], gradual, base["move_started_at"]),
        tuple(filter(None, doubts)),
    )


def latest_point(facts: Facts, within_move: bool) -> Signal:
    """`within_move`: the point is part of a held move, and is news only by how far it goes beyond it."""
    base, unusual = facts["historical_baseline"], facts["unusualness"]
    size, spread, change = base["latest_allowing_for_sample_z"], base["usual_spread"], base["latest_change"]
    periods, since = unusual["excursion_periods"], unusual["excursion_started_at"]
    if within_move:
        further = base["latest_beyond_move_z"]
        size = min(size, further, key=abs) if size * further > 0 else 0.0
        change, periods, since = size * spread, 1, facts["metric_snapshot"].get("value_at")
    doubts = (_precedents(facts, "latest", size), _season(facts))
    size = _as_count(base, "latest", size)
    probability = real(_normal_equivalent(_allowing_for_pattern(facts, size, spread, 1), base), POINT_EVEN_AT)
    shift = Shift(facts.key.segment, periods, change, spread, since=since)
    return Signal("spike", probability, size, sentences.latest_value(facts), shift, tuple(filter(None, doubts)))


def wider_scatter(facts: Facts) -> Signal | None:
    base = facts["historical_baseline"]
    if "recent_scatter_ratio" not in base:
        return None
    ratio = base["recent_scatter_ratio"]
    probability = beyond(ratio, 2.6, 3.5) * beyond(log_ratio(ratio, base["highest_earlier_scatter_ratio"]), 0.45, 8)
    text = f"Recent values scatter {words.number(ratio)} times as widely as earlier ones."
    statement = Statement(text, "historical_baseline", ("recent_scatter_ratio",))
    # One large excursion and its return widen the scatter too, but with all their points on one side.
    one_sided = abs(base["move_first_part_z"]) > 4 and base["move_periods"] - base["move_last_part_periods"] >= 3
    returned = _returned(facts) if one_sided else None
    return Signal("other", SCATTER_ALONE * probability, ratio, statement, doubts=(returned,) if returned else ())


def absent_season(facts: Facts) -> Signal | None:
    """A narrow peak came in every earlier cycle, and not in this one."""
    season, base = facts["seasonality"], facts["historical_baseline"]
    if not season or season["baseline_adjusted_for"] or season["earlier_cycles"] < 2:
        return None
    earlier = sorted(season["change_in_earlier_cycles"], key=abs)
    typical = median(earlier)
    if not typical or min(change * typical for change in earlier) <= 0:
        return None
    size = (season["change_now"] - typical) / base["usual_spread"]
    reliable = beyond(abs(earlier[0]) / base["usual_spread"] * math.sqrt(len(earlier)), 4.0, 2.5)
    probability = reliable * real(abs(size), POINT_EVEN_AT) * beyond(-season["change_now"] / typical, -0.4, 12)
    return Signal("masked_shift", probability, size, _season_statement(season))


def on_its_trend(base: Fields) -> bool:
    """Within half a period's rise of it. On a very straight line that can be many standard deviations."""
    return bool(max(abs(base["latest_change"]), abs(base["move_change"])) < abs(base["trend_per_period"]) / 2)


def far_beyond_precedent(facts: Facts) -> bool:
    """Whether the held move or the latest value is plain, and much larger than any before it."""
    if on_its_trend(base := facts["historical_baseline"]):
        return False
    far = FAR_BEYOND if base["baseline_points"] < LONG_HISTORY else 2 * FAR_BEYOND
    for prefix, score, size in (
        ("move", base["move_score_z"], base["move_mean_z"]),
        ("latest", base["latest_allowing_for_sample_z"], base["latest_allowing_for_sample_z"]),
    ):
        record = max([1.0, *map(abs, base[f"{prefix}_earlier_peaks_z"])])
        matters = abs(base[f"{prefix}_change"]) >= sampling.least_change(facts)
        if matters and abs(_as_count(base, prefix, score)) >= PLAIN_MOVE and abs(size) >= far * record:
            return True
    return False


def cancels_season(facts: Facts, size: float) -> bool:
    """A shift masks a season that it cancels. One that dwarfs it, or adds to it, is just a shift."""
    season = expected_season(facts)
    return bool(season and season.weight > 0.5 and -1.7 < size / facts["seasonality"]["seasonal_change_z"] < -0.4)


def small_sample(facts: Facts) -> Doubt | None:
    """The baseline has already allowed for the sample; this says so when that is what made the difference."""
    base, quality = facts["historical_baseline"], facts["data_quality"]
    if not quality.get("sample_size") or abs(base["latest_z"]) < 1.5:
        return None
    weight = 1 - abs(base["latest_allowing_for_sample_z"] / base["latest_z"])
    text = (
        f"The latest value rests on {counted(quality['sample_size'], 'record')}, "
        f"against a typical {quality['typical_sample_size']:,}."
    )
    return Doubt("small_sample", weight, Statement(text, "data_quality", ("sample_size", "typical_sample_size")))


def record_but_for_sample(facts: Facts) -> bool:
    """Whether the latest point is a record as it stands, so that its precedents count only by way of its small
    sample. Quoted beside its full size, they would contradict it."""
    base, sample = facts["historical_baseline"], small_sample(facts)
    if sample is None or sample.weight < SAMPLE_MATTERS:
        return False
    record = max(map(abs, base["latest_earlier_peaks_z"]), default=0.0)
    return bool(abs(base["latest_z"]) > record)


def expected_season(facts: Facts) -> Doubt | None:
    """Likewise for a season that the baseline has taken off."""
    season = facts["seasonality"]
    if not season or not season["baseline_adjusted_for"]:
        return None
    return Doubt("seasonality", beyond(abs(season["seasonal_change_z"]), 2.0, 2.5), _season_statement(season))


def past_excursion(facts: Facts) -> Doubt | None:
    recovery, base = facts["recovery"], facts["historical_baseline"]
    if not recovery or not recovery["periods_back"]:
        return None
    way = "all" if recovery["share_returned"] > 0.95 else f"{recovery['share_returned']:.0%} of"
    gap = recovery["furthest_z"] * base["usual_spread"]
    text = (
        f"It reached {words.number(recovery['furthest_value'], gap)} {words.on(facts, recovery['furthest_at'])} "
        f"and has since come {way} the way back{', allowing for sample size' if base['sample_sizes_vary'] else ''}."
    )
    weight = beyond(abs(recovery["furthest_z"]), 3.5, 2) * beyond(recovery["share_returned"], 0.5, 10)
    weight *= 1 if recovery["periods_beyond_half_way"] > 1 else 0.6
    return Doubt("recovery", weight, Statement(text, "recovery", ("furthest_value", "share_returned")))


def _normal_equivalent(score: float, base: Fields) -> float:
    """A spread estimated from few points makes large scores commoner: Student's t, as the normal score as rare."""
    memory = base["autocorrelation"]
    freedom = max(3.0, base["baseline_points"] * (1 - memory**2) / (1 + memory**2) - 1)
    # Halfway to the exact conversion: the alternative, a real change, is broad too, and loses less than the null.
    exact = math.sqrt(freedom * math.log1p(score**2 / freedom))
    return (exact + abs(score)) / 2


def _allowing_for_pattern(facts: Facts, score: float, error: float, periods: int) -> float:
    swing = facts["seasonality"].get("seasonal_change") or 0.0
    wobble = SEASON_WOBBLE * abs(swing) / max(1.0, periods / 3)
    bend = TREND_WOBBLE * facts["historical_baseline"]["trend_per_period"] * periods
    return score * error / math.hypot(error, wobble, bend) if error else score


def _precedents(facts: Facts, prefix: str, size: float) -> Doubt:
    """A record counts for something, but more so the lead over the third largest: one earlier peak may have been an
    incident itself, three are a habit."""
    base, statement = facts["historical_baseline"], sentences.precedents(facts, prefix)
    if not (same_way := [abs(peak) for peak in base[f"{prefix}_earlier_peaks_z"]]):
        return Doubt("noisy_metric", 0.0, statement)
    # Peaks the other way show heavy tails too, unless the series is wild on that side only.
    other_way = [min(abs(peak), 1.5 * same_way[0]) for peak in base[f"{prefix}_earlier_opposite_peaks_z"]]
    peaks = sorted(same_way + other_way, reverse=True)
    third = peaks[2] if len(peaks) > 2 else peaks[-1] / 2
    log_odds = -2.4 + 2.5 * max(log_ratio(size, peaks[0]), -0.4) + 5.0 * log_ratio(size, third)
    return Doubt("noisy_metric", 1 - chance(log_odds), statement)


def _as_count(base: Fields, prefix: str, size: float) -> float:
    """Two events where there is usually none are many standard deviations, and no surprise."""
    return math.copysign(min(abs(size), abs(base.get(f"{prefix}_as_count_z", size))), size)


def _returned(facts: Facts) -> Doubt | None:
    base = facts["historical_baseline"]
    first, last = base["move_first_part_z"], base["move_last_part_z"]
    if not first or last / first >= 1:
        return None
    weight = beyond(base["move_fall_back_score_z"], 2.8, 2.5) * beyond(-last / first, -0.5, 10)
    text = (
        f"It went {words.side(first)} the expected level {words.on(facts, base['move_started_at'])}, and has come back"
    )
    text += "." if abs(last / first) < 0.3 else " part of the way."
    return Doubt("recovery", weight, Statement(text, "historical_baseline", ("move_first_part_z", "move_last_part_z")))


def _season(facts: Facts) -> Doubt | None:
    """A peak too narrow for the baseline to have adjusted for it, which earlier cycles show all the same."""
    season, spread = facts["seasonality"], facts["historical_baseline"]["usual_spread"]
    if not season or season["baseline_adjusted_for"] or not season["change_now"]:
        return None
    now, earlier = season["change_now"], season["change_in_earlier_cycles"]
    typical = median(earlier)
    alike = sum(change / now > 0.4 for change in earlier) / len(earlier)
    gap = abs(now - typical) / math.hypot(spread * math.sqrt(1 + 1 / len(earlier)), SEASON_WOBBLE * typical)
    stands_out = abs(typical) / spread * math.sqrt(len(earlier))
    weight = beyond(stands_out, 3.3, 2.5) * beyond(-gap, -2.8, 2.5) * beyond(alike, 0.55, 20)
    return Doubt("seasonality", weight, _season_statement(season))


def _season_statement(season: Fields) -> Statement:
    cycles = f"{season['cycle']}s" if season["cycle"].isalpha() else "cycles"
    earlier = ", ".join(map(words.signed, season["change_in_earlier_cycles"][:3]))
    text = (
        f"At the same point of earlier {cycles} it stood {earlier} from its level; "
        f"now it stands {words.signed(season['change_now'])}."
    )
    return Statement(text, "seasonality", ("change_in_earlier_cycles", "change_now"))
