"""True statements about a case, in words that the offline analyst does not use.

A placeholder names a field of the evidence, or one that `_derived` works out. A wording is used only where the case
has all its fields. Nothing here shares code with the checks that it tests.
"""

# ruff: noqa: E501

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any

from casebench.core.agents.finding import Finding
from casebench.evidence.items import UNAVAILABLE, Evidence
from casebench.evidence.kinds import KINDS

_SENTENCES = 5

TERSE = """\
Latest: {value}; expected: {expected_value}; z = {latest_z}.
The current reading of {value} compares with a baseline of {expected_value}.
The metric came in at {value}, versus {previous_value} in the previous period.
It moved from {previous_value} to {value}, a change of {change_from_previous:+}.
The most recent observation sits {abs_latest_z:.1f}σ {side} expectation.
Today's value is {abs_latest_change} {side} the baseline.
The latest point is {relative:.1%} {side} the expected value.
The usual spread is {usual_spread}, estimated from {baseline_points} baseline points.
The history holds {points} observations.
The shift has lasted {move_periods} periods.
A {move_shape} of {move_change:+} has persisted for {move_periods} consecutive periods.
The move measures {abs_move_size_z:.1f} standard deviations.
The move scores {abs_move_score_z:.1f} standard errors.
The biggest prior excursion reached {peak:.1f} sigma.
{latest_earlier_as_large} earlier spikes were as large as the latest one.
Sample size: {sample_size:,} (typical: {typical_sample_size:,}).
Volume is at {share_of_typical_sample:.0%} of its typical level.
The missing rate is {missing_rate:.1%}, where {typical_missing_rate:.1%} is usual.
{recent_periods_without_value} of the last {recent_periods} periods lack a value.
Recent values range from {recent_low} to {recent_high}.
The upper limit is {upper_limit}.
The owner's lower limit of {lower_limit} applies.
The excursion peaked at {furthest_value}, {periods_since_furthest} periods ago.
{share_returned:.0%} of the excursion has been recovered.
Segment {segments} changed by {segments_changes:+} over {segments_periods} periods.
The {segments} segment is {segments_abs_sizes_z:.1f}σ from its own baseline.
The correlation with {metrics} is {metrics_correlations:.2f}.
Peer model {models} shows a score of {models_scores_z:.1f} standard errors.
{segments_compared} segments were compared.
The seasonal pattern accounts for {variance_predicted:.0%} of the variance.
""".splitlines()

VERBOSE = """\
Looking at the most recent data point, the metric registered **{value}**, whereas the baseline predicts {expected_value}.
The latest observation ({value}) deviates from the expected value ({expected_value}) by {abs_latest_change}.
This corresponds to a z-score of {latest_z:.2f}, given a typical spread of approximately {usual_spread}.
Notably, the current value lies roughly {abs_latest_z:.1f} standard deviations {side} what history would suggest.
After adjusting for sample size, the deviation of the latest point is {abs_latest_allowing_for_sample_z:.1f}σ.
Relative to the prior period's {previous_value}, this represents a change of {change_from_previous:+}.
In relative terms, the latest reading is about {relative:.1%} {side} its expected level of {expected_value}.
The baseline analysis identifies a {move_shape}-shaped movement spanning the last {move_periods} periods.
Over the past {move_periods} periods, the series has departed from its baseline by {move_change:+} (score: {move_score_z}).
The sustained shift amounts to {abs_move_size_z:.1f}σ, with a test statistic of {abs_move_score_z:.1f} standard errors.
For context, the most extreme comparable deviation in the history was {peak:.1f} standard deviations.
It is worth noting that the baseline was fitted on {baseline_points} of the {points} available data points.
Data quality was also examined: {sample_size:,} records were scored, compared with a typical volume of {typical_sample_size:,}.
The share of missing inputs currently stands at {missing_rate:.1%} (versus {typical_missing_rate:.1%} under normal conditions).
Across the {recent_periods} most recent periods, {recent_periods_without_value} had no reported value.
Over the recent window, the metric has fluctuated between {recent_low} and {recent_high}.
The validation rule sets an upper bound of {upper_limit}, and the latest value is {value}.
The series reached its furthest point of {furthest_value} (z = {furthest_z}) and has since retraced {share_returned:.0%} of it.
Breaking this down by segment, {segments} shows a change of {segments_changes:+} ({segments_sizes_z:+.1f}σ).
Within the {segments} segment, the latest value is {segments_latest_values}.
The related metric {metrics}, which is historically correlated (r = {metrics_correlations:.2f}), moved by {metrics_changes:+}.
Among the {models_compared} peer models examined, {models} moved {models_abs_sizes_z:.1f} standard deviations.
Seasonality would account for a change of {seasonal_change:+}, based on {earlier_cycles} earlier cycles.
The three-sigma check places the value {abs_distance_from_mean_z:.1f} standard deviations from the long-run mean.
Importantly, a total of {notes_in_period} release notes were recorded during the period under review.
""".splitlines()

UNSEEN = """\
At {value}, the newest measurement is {abs_latest_z:.1f} SDs away from the {expected_value} that we would anticipate.
One period earlier the figure had been {previous_value}; it now reads {value}.
The gap between the current value and the baseline is {abs_latest_change}, or {relative:.1%} in relative terms.
Compared with an expected level of {expected_value}, the observed {value} yields a standardised score of {latest_z}.
What stands out is the persistence: {move_periods} periods in a row, with an estimated offset of {move_change:+}.
The drift, if that is what it is, comes to {abs_move_size_z:.2f} standard deviations (± {move_change_error} in raw units).
Historically, the series has strayed as far as {peak:.1f}σ in this direction.
With {points} data points on record, the noise level is put at {usual_spread}.
The latest batch contained {sample_size:,} rows, i.e. {share_of_typical_sample:.0%} of the usual {typical_sample_size:,}.
Inputs were incomplete for {missing_rate:.2%} of rows, and the norm is {typical_missing_rate:.2%}.
The last few readings bottom out at {recent_low} and top out at {recent_high}.
Policy requires the metric to stay above {lower_limit}.
At its worst, {periods_since_furthest} periods back, the metric touched {furthest_value}.
Turning to segments, the picture for {segments} is a move of {segments_changes:+} lasting {segments_periods} periods.
Meanwhile, {metrics} (correlation: {metrics_correlations:.2f}) currently reads {metrics_latest_values}.
As for peers, {models} is at {models_latest_values}, a shift of {models_sizes_z:+.1f} sigma.
""".splitlines()
"""No rule of the checks was written for these. Keep it so: they show what to expect of a new writer."""

WORDINGS = {"terse": TERSE, "verbose": VERBOSE, "unseen": UNSEEN}


def reworded(finding: Finding, evidence: Evidence, wordings: Sequence[str], random: Random) -> Finding:
    """The same verdict and quotes under new prose. It cites every item, which gives wrong numbers the most cover."""
    fields = _fields(evidence, random)
    sentences = []
    for wording in random.sample(wordings, len(wordings)):
        with suppress(KeyError):
            sentences.append(wording.format_map(fields))
        if len(sentences) == _SENTENCES:
            break
    summary = " ".join(sentences[:2]) or "There is little to go on."
    cited = [item.evidence_id for item in evidence]
    return finding.model_copy(update={"summary": summary, "observations": sentences[2:], "evidence_ids": cited})


def _fields(evidence: Evidence, random: Random) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for item in (item for item in evidence if UNAVAILABLE not in item.values):
        if (names := KINDS[item.kind].compares) is None:
            fields |= item.values
        elif rows := [row for row, name in enumerate(item.values.get(names, ())) if name != "all"]:
            row = random.choice(rows)
            cells = {name: held[row] if isinstance(held, list) else held for name, held in item.values.items()}
            fields |= {f"{names}_{name}": cell for name, cell in _with_sizes(cells).items()} | {names: cells[names]}
    return _with_sizes({name: held for name, held in (fields | _derived(fields)).items() if held is not None})


def _with_sizes(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {f"abs_{name}": abs(held) for name, held in fields.items() if isinstance(held, float)}


def _derived(fields: dict[str, Any]) -> dict[str, Any]:
    derived: dict[str, Any] = {}
    if recent := [value for value in fields.get("recent_values", ()) if value is not None]:
        derived |= {"recent_low": min(recent), "recent_high": max(recent)}
    if expected := fields.get("expected_value"):
        change = fields["latest_change"]
        derived |= {"side": "above" if change >= 0 else "below", "relative": abs(change / expected)}
    if peaks := fields.get("latest_earlier_peaks_z"):
        derived["peak"] = abs(peaks[0])
    return derived
