"""Builders for small worlds, and for a sound finding and submission that a test then spoils in one way."""

from dataclasses import replace

import numpy as np

from casebench.core.agents.briefing import Question
from casebench.core.agents.finding import Finding
from casebench.core.checks.submission import Submission
from casebench.core.checks.suite import run_checks
from casebench.data import clock
from casebench.data.cases import open_case
from casebench.data.series import Series, SeriesKey, World
from casebench.evidence.analysis.likeness import movement_in
from casebench.evidence.build import build_evidence
from casebench.evidence.items import EvidenceItem, evidence_id
from casebench.evidence.kinds import KINDS
from casebench.evidence.memory import DecidedCase, Memory

KEY = SeriesKey("fraud", "error_rate")
START = clock.from_iso("2025-01-06")
QUESTION = Question("3f9a1c0b7d2e4a65", KEY, clock.from_iso("2026-03-02"))
VALUES = {
    "metric_snapshot": {
        "value": 0.0523,
        "value_at": "2026-03-02T00:00:00Z",
        "cadence": "day",
        "points": 120,
        "previous_value": 0.0498,
        "change_from_previous": 0.0025,
        "recent_values": [0.0402, 0.0391, 0.0417, 0.0511, 0.0498, 0.0523],
    },
    "data_quality": {
        "recent_periods": 10,
        "recent_periods_without_value": 0,
        "sample_size": 1234,
        "typical_sample_size": 4980,
        "share_of_typical_sample": 0.2478,
        "missing_rate": 0.09,
        "typical_missing_rate": 0.02,
    },
    "historical_baseline": {
        "expected_value": 0.04,
        "usual_spread": 0.00262,
        "latest_change": 0.0123,
        "latest_z": 4.69,
        "latest_earlier_peaks_z": [2.41, 2.13, 1.87, 1.62, 1.18],
        "move_shape": "step",
        "move_periods": 14,
        "move_score_z": 11.36,
        "level_settled_at": None,
    },
    "release_notes": {
        "kinds": ["release", "definition_change"],
        "expected_changes": [None, 0.011],
        "texts": ["Deployed the scoring service v2.3.", "Chargebacks within 45 days now count as errors."],
    },
    "validation_rule": {"owner": "Risk team", "lower_limit": None, "upper_limit": 0.045},
    "segment_comparison": {
        "compared": 4,
        "segments": ["18-25", "26-40", "41-64", "65+"],
        "changes": [0.0314, -0.0017, 0.0009, 0.0006],
        "scores_z": [8.8, -0.71, 0.33, 0.2],
    },
}
IDS = {kind: evidence_id(QUESTION.case_id, kind) for kind in VALUES}
EVIDENCE = tuple(
    EvidenceItem(IDS[kind], kind, KINDS[kind].title, values, "series:fraud", "2026-03-02T00:00:00Z")
    for kind, values in VALUES.items()
)
INVENTED = evidence_id("another case", "metric_snapshot")


def quote(kind, field, value):
    return {"evidence_id": IDS[kind], "field": field, "value": value}


def finding(**changes):
    """A medium anomaly that passes every check against `EVIDENCE` and fires no trigger."""
    fields = {
        "anomaly_detected": True,
        "severity": "medium",
        "anomaly_type": "level_shift",
        "summary": "The error rate is 0.0523, where 0.04 was expected.",
        "observations": ["That is 4.7 standard deviations above the baseline.", "The move has held for 14 periods."],
        "possible_explanations": ["The mix of applicants may have changed."],
        "supporting_evidence": [quote("metric_snapshot", "value", 0.0523)],
        "evidence_ids": list(IDS.values()),
        "confidence_score": 0.93,
        "evidence_sufficiency": "strong",
        "unsupported_claim_risk": "low",
        "requires_human_review": False,
        "abstained": False,
        "abstention_reason": None,
    }
    return Finding(**fields | changes)


def dismissal(**changes):
    return finding(**{"anomaly_detected": False, "severity": "none", "anomaly_type": "normal_variation"} | changes)


def abstention(**changes):
    return finding(**{"abstained": True, "abstention_reason": "The history is too short."} | changes)


def submission(answer, **changes):
    fields = {"question": QUESTION, "evidence": EVIDENCE, "shown": frozenset(IDS.values()), "finding": answer}
    return Submission(**fields | changes)


def check(name, answer, **changes):
    return next(result for result in run_checks(submission(answer, **changes)) if result.name == name)


def noise(count=120, level=10.0, spread=1.0, seed=0):
    return np.random.default_rng(seed).normal(level, spread, count)


def series(values, key=KEY, step=clock.DAY, **columns):
    times = START + step * np.arange(len(values), dtype=np.int64)
    arrays = {name: np.asarray(column, dtype=float) for name, column in columns.items()}
    return Series(key, times, np.asarray(values, dtype=float), **arrays)


def evidence_of(own, *others, events=(), rules=(), as_of=None):
    """The evidence for a case on `own`, by default at its last row."""
    case = open_case("test", "world", own.key, own.times[-1] if as_of is None else as_of, "a test")
    return build_evidence(World("world", (own, *others), tuple(events), tuple(rules)), case)


def measured(kind, own, *others, **context):
    return next(item.values for item in evidence_of(own, *others, **context) if item.kind == kind)


def remembered(evidence, *verdicts, times=1.0, key=KEY):
    """The item on earlier incidents with these verdicts, of which the movement in `evidence` is a multiple."""
    now = movement_in(evidence)
    then = replace(now, change=now.change / times, stands_out=True)
    decided = [
        DecidedCase(f"case {n}", key, START + n, frozenset([f"incident {n}"]), verdict, f"Note {n}.", then)
        for n, verdict in enumerate(verdicts)
    ]
    case = open_case("test", "world", KEY, clock.from_iso(evidence[0].observed_at), "a test")
    return Memory(decided).item_for(case, frozenset(["now"]), evidence)
