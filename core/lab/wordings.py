"""True statements about a case, in words that the offline analyst does not use.

A placeholder names a field of the evidence, or one that `_derived` works out. A wording is used only where the case
has all its fields. Nothing here shares code with the checks that it tests.
"""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any

from casebench.core.agents.finding import Finding
from casebench.evidence.items import UNAVAILABLE, Evidence

_SENTENCES = 5
_TABLES = {"segment_comparison": "segments", "related_metrics": "metrics", "peer_models": "models"}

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

WORDINGS = {"terse": TERSE}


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
        if (names := _TABLES.get(item.kind)) is None:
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
