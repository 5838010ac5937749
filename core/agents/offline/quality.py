"""Whether the data can be trusted, and whether there is enough of it to judge."""

from casebench.core.agents.offline import sampling, words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.signals import Signal, Statement, beyond
from casebench.data.wording import counted
from casebench.evidence.items import NO_VALUE

FEWEST_POINTS = 8
"""With fewer, the spread itself is uncertain by more than a quarter."""
SHORT_HISTORY = 12
STALE_PERIODS = 3.0
MOSTLY_MISSING = 0.5
MOST_OF_ITS_LIFE = 0.6
FLAT_BEFORE = 0.5
"""Values of which one identical run makes up this share were hardly moving either."""


def obstacle(facts: Facts) -> Statement | None:
    """What keeps the case from being decided, if anything does."""
    points = facts["metric_snapshot"].get("points")
    if points is not None and points < FEWEST_POINTS:
        text = f"The series has only {counted(points, 'value')}, too few to say what is usual for it."
        return Statement(text, "metric_snapshot", ("points",))
    quality = facts["data_quality"]
    if not quality:
        empty = "metric_snapshot" in facts.items and points is None
        return Statement(NO_VALUE, "metric_snapshot") if empty else None
    age, longest_gap = quality["periods_since_last_value"], quality.get("longest_earlier_gap_periods", 0)
    if age >= STALE_PERIODS and age > longest_gap:
        # The longest earlier gap leaves out the recent periods, so it covers every gap only if they have no value.
        record = ", a longer gap than any before" if age >= quality["recent_periods"] else ""
        text = f"The last value arrived {counted(age, 'period')} before this case{record}."
        return Statement(text, "data_quality", ("periods_since_last_value",))
    # A column that is zero throughout is a placeholder, and says nothing of this period.
    if quality.get("sample_size") == 0 and quality["typical_sample_size"] > 1:
        text = f"The latest period has no records, against a typical {quality['typical_sample_size']:,}."
        return Statement(text, "data_quality", ("sample_size", "typical_sample_size"))
    absent, periods = quality["recent_periods_without_value"], quality["recent_periods"]
    gappy = quality.get("earlier_share_without_value", 0) > 0.12 or longest_gap > absent
    # A prediction log may begin long after its reference, and each of its windows stands on its own records.
    if absent >= MOSTLY_MISSING * periods and not gappy and not sampling.from_log(facts):
        text = f"{absent} of the last {periods} periods have no value."
        return Statement(text, "data_quality", ("recent_periods_without_value", "recent_periods"))
    return None


def missing_inputs(facts: Facts) -> Signal | None:
    """A rise must stand out from the rate's own noise and be material: a few percent of records."""
    quality = facts["data_quality"]
    if quality.get("missing_rate") is None:
        return None
    rate, typical = quality["missing_rate"], quality["typical_missing_rate"]
    score = (rate - typical) / max(quality["missing_rate_spread"], 0.002)
    probability = beyond(score, 5, 1.5) * beyond(rate - typical, 0.02, 200)
    probability *= beyond(rate / max(quality["highest_early_missing_rate"], 1e-4), 1.25, 8)
    now, usually = (words.share(each, rate - typical) for each in (rate, typical))
    text = f"{now} of records have missing inputs, against a typical {usually}."
    statement = Statement(text, "data_quality", ("missing_rate", "typical_missing_rate"))
    # Sized so that a quarter of the records missing weighs like a very large move.
    return Signal("data_quality", probability, (rate - typical) * 36, statement)


def stuck_value(facts: Facts) -> Signal | None:
    quality = facts["data_quality"]
    if not quality or quality["identical_latest_values"] < 2:
        return None
    run, earlier = quality["identical_latest_values"], quality["longest_earlier_identical_run"]
    text = f"The last {run} values are identical; the longest earlier run was {earlier}."
    statement = Statement(text, "data_quality", ("identical_latest_values", "longest_earlier_identical_run"))
    # A series that has been constant for most of its life, and never really varied, is a constant, not a stuck feed.
    points = facts["metric_snapshot"].get("points", 0)
    before = points - run
    if run > MOST_OF_ITS_LIFE * points and (before < FEWEST_POINTS or earlier >= FLAT_BEFORE * before):
        return None
    return Signal("data_quality", beyond(run / earlier, 2.4, 4) * beyond(run, 2.7, 4), min(run, 6), statement)
