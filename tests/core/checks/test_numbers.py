import pytest
from benchmarks.checking import measure, written

from casebench.evidence.items import EvidenceItem
from support.findings import IDS, check, finding, quote

CLEAN = f"""\
The error rate is 5.2%.
It rose to 5.23 percent from 4.98%, against an expected 4%.
Error rate: **0.052** (expected 0.040, Δ = +0.012, z=4.69).
The value is .052, or 5.23e-2, or 5.2 × 10⁻².
It is 1.2 pp above the baseline, a rise of 1.23 percentage points or 123 bps.
The rate rose by 1.2 points.
It is 31% above the expected value and 5.0% above the previous one.
It exceeds the upper limit of 0.045 by 0.0073, or 16%.
That is 1.3× the baseline, and 1.3 times the expected value.
It lies 4.7σ out, or 4.69 standard deviations, nearly 5 sigma.
The move is more than 11 standard errors from zero.
It trips the 3-sigma rule, and lies beyond 3 standard deviations.
It is 4.7 times the usual spread (±0.0026).
The largest earlier peak was 2.4 standard deviations.
Earlier peaks ran from 1.2 to 2.4 standard deviations.
Recent values ranged over 3.9-5.2%, that is 0.039–0.052.
It moved between 4.0 and 5.2%.
The shift has lasted 14 consecutive days, or 2 weeks.
This 14-day step stands out in 120 data points.
0 of the last 10 periods lack a value.
The sample is 1,234 records against a typical 4,980.
Only 1.2k records came in, about 1,200, where roughly 5,000 is usual.
The sample is 25% of typical, down 75%.
The missing rate is 9%, 4.5x its typical 2%, up 7 percentage points.
Segment 18-25 moved by +0.031, 26–40 by −0.0017, and 65+ barely at all.
1 of 4 segments moved, and the other 3 segments did not.
On 2026-03-02 at 14:30 (2026-03-02T14:30:00Z), it was 0.0523.
It began on 17 February 2026, not Feb 16, 2026, March 3rd or 2/16/2026.
It was steady in Q4 2025, in 2024, and in week 37.
See {IDS["metric_snapshot"]}, case 3f9a1c0b7d2e4a65, ticket OPS-4417 and #88.
Release 7.1, v2.3 and 10.4.1 left p95 latency, F1, recall@50 and the 99th percentile alone.
It lies outside the 95% confidence interval.
I am 93% confident.
Only 1234 arrived, and it has been raised across 14 observations.
A note says that chargebacks within 45 days now count, and expects +0.011.
""".splitlines()

WRONG = """\
The error rate is 7.2%.
The error rate is 5.3%.
The error rate is 0.0524.
The error rate is 0.05%.
The error rate is 52%.
The error rate is -0.0523.
The error rate is 0.0417.
The error rate is 93%.
It changed by −1.2 pp.
One segment moved by +0.0017.
It is 3.2 pp above the baseline.
It is 44% above the expected value.
It lies 14 standard deviations out.
It lies 3 standard deviations out.
It lies 2.4 standard deviations out.
It lies nine standard deviations out.
It lies 0.0523σ out.
It lies more than 20 standard deviations out.
It has held for 11 periods.
It has held for 9 weeks.
It has held for 120 weeks.
It has happened 11 times before.
7 of the last 10 periods lack a value.
9 segments moved.
It has held for 10 periods.
There were 14 earlier spikes.
The latest value lies 11 standard deviations out.
It has a z-score of 14.
The count is 9.
The sample is 1,334 records.
The sample is 1.4k records.
The sample size is 2020.
The missing rate is 6.5× its typical level.
Recent values ranged over 3.1-5.2%.
Recent values ranged over 3.9%-6.2%.
On 2026-03-02 it was 0.0923.
On March 2, 0.0923 was recorded.
The value is 5.23e-3.
The value is 1e999.
错误率为7.2%
""".splitlines()


@pytest.mark.parametrize("text", CLEAN)
def test_a_true_number_passes_however_it_is_written(text):
    result = check("numeric_consistency", finding(summary=text))
    assert result.passed, result.reason


@pytest.mark.parametrize("text", WRONG)
def test_a_wrong_number_fails_and_its_text_is_named(text):
    assert check("numeric_consistency", finding(observations=[text])).claims == (text,)


def test_explanations_are_checked_and_next_steps_are_not():
    assert "“7.2%”" in check("numeric_consistency", finding(possible_explanations=["Perhaps 7.2% failed."])).reason
    assert check("numeric_consistency", finding(next_steps=["Read 75 of the errors."])).passed


def test_a_number_must_come_from_evidence_that_is_cited():
    only = {"evidence_ids": [], "observations": []}
    assert not check("numeric_consistency", finding(summary="There were 1,234 records.", **only)).passed
    assert check("numeric_consistency", finding(summary=f"1,234 records ({IDS['data_quality']}).", **only)).passed


@pytest.mark.parametrize(
    ("kind", "field", "fair", "unfair"),
    [
        ("metric_snapshot", "value", [0.0523, 0.052, "0.0523", "5.2%"], [0.053, -0.0523, 0, None, True, "high", []]),
        ("metric_snapshot", "value_at", ["2026-03-02"], ["2026-03-03", "2026", 2026]),
        ("metric_snapshot", "recent_values", [0.0417, [0.0498, 0.0523]], [0.06, [0.0523, 0.0498], [0.0498, 0.06]]),
        ("data_quality", "sample_size", [1234, 1234.0, "1,234"], [1235, 1234.4]),
        ("data_quality", "recent_periods_without_value", [0], [False, 1, None]),
        ("historical_baseline", "level_settled_at", [None], [0, ""]),
        ("historical_baseline", "move_shape", ["Step"], ["ramp", ""]),
        ("release_notes", "texts", ["within 45 days now count"], ["within 60 days now count"]),
        ("metric_snapshot", "no_such_field", [], [0.0523]),
    ],
)
def test_a_quote_must_be_what_its_field_holds(kind, field, fair, unfair):
    def claims(value):
        return check("numeric_consistency", finding(supporting_evidence=[quote(kind, field, value)])).claims

    assert [value for value in fair if claims(value)] == []
    assert [value for value in unfair if claims(value) != (f"{IDS[kind]}.{field}",)] == []


@pytest.mark.parametrize(
    ("template", "named", "another"),
    [
        ("The latest value is {}.", 0.0523, 0.0498),
        ("It is above the expected {}.", 0.04, 0.0523),
        ("The shift has lasted {} periods.", 14, 120),
        ("The largest earlier peak was {} standard deviations.", 2.4, 1.9),
        ("Segment 18-25 moved by {}.", 0.0314, 0.0009),
        ("The sample size is {}.", 1234, 4980),
    ],
)
def test_a_number_must_be_the_field_that_its_words_name_and_not_another(template, named, another):
    assert check("numeric_consistency", finding(summary=template.format(named))).passed
    assert not check("numeric_consistency", finding(summary=template.format(another))).passed


RAMP = {
    "metric_snapshot": {"value": 640.2, "cadence": "day"},
    "triggered_checks": {"distance_from_mean_z": -2.98},
    "historical_baseline": {
        "move_started_at": "2026-02-01T00:00:00Z",
        "move_periods": 29,
        "move_change": -30.89,
        "move_size_z": -9.41,
        "move_score_z": -20.37,
    },
    "related_metrics": {"compared": 2, "metrics": ["auc", "ks"], "gap_scores_z": [-38.2, -36.2]},
    "release_notes": {"times": ["2026-02-27T09:00:00Z"], "expected_changes": [-30.8908], "texts": ["A new cut-off."]},
}


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("It is a ramp of -30.89 over 29 periods, scoring {}.", -20.37, -23.07),
        ("The distance from the mean is {}.", -2.98, -3.98),
        ("The gaps are extreme (-38.2 and {}).", -36.2, -32.6),
        ("The note came {} days after the drift began.", 26, 17),
        ("The move is within {} of the announced change.", 0.0008, 0.0004),
    ],
)
def test_a_models_own_wording_and_what_it_works_out_are_judged_fairly(template, right, wrong):
    evidence = tuple(EvidenceItem(f"EV-{kind}", kind, kind, values, "", "") for kind, values in RAMP.items())
    cited = {"evidence_ids": [item.evidence_id for item in evidence], "supporting_evidence": [], "observations": []}

    def passes(number):
        return check("numeric_consistency", finding(summary=template.format(number), **cited), evidence=evidence).passed

    assert (passes(right), passes(wrong)) == (True, False)


def test_model_written_findings_pass_and_what_is_planted_in_them_is_caught():
    """The checks were tuned on these, so this guards against going back. The benchmark measures on others."""
    findings = list(written("tuning"))[::2]
    objected, planted, caught = measure(findings, draws=1)

    def rate(*defects):
        return sum(map(caught.get, defects)) / sum(map(planted.get, defects))

    assert objected["numeric_consistency"] <= 0.03 * len(findings)
    assert rate("Prose number 20-100% off") >= 0.92
    assert rate("Above and below swapped", "Rise and fall swapped") >= 0.84
