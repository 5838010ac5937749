import pytest

from casebench.core.agents.architectures import Reviewer
from casebench.core.agents.offline.provider import OfflineProvider
from support.analysis import analyse, stepped
from support.findings import INVENTED, QUESTION, evidence_of, noise, series

CALM, SHIFTED = series(noise()), series(stepped(noise(), 9, 8))
DISMISSED = {"anomaly_detected": False, "severity": "none"}


def review(own, **changes):
    finding = analyse(own).finding.model_copy(update=changes)
    return Reviewer(OfflineProvider(), "").review(QUESTION, evidence_of(own), finding).answer


@pytest.mark.parametrize("own", [CALM, SHIFTED])
def test_it_approves_a_sound_finding(own):
    assert review(own).decision == "approve"


@pytest.mark.parametrize(
    ("own", "changes", "decision", "reason"),
    [
        (SHIFTED, {"evidence_ids": [INVENTED]}, "reject", "not in the evidence"),
        (SHIFTED, {**DISMISSED, "anomaly_type": "normal_variation"}, "reject", "far larger than any before"),
        (SHIFTED, {**DISMISSED, "anomaly_type": "planned_change"}, "reject", "none is announced"),
        (SHIFTED, {**DISMISSED, "anomaly_type": "small_sample"}, "reject", "not known to be small"),
        (SHIFTED, {"anomaly_type": "population_shock"}, "revise", "without citing"),
        (SHIFTED, {"severity": "none"}, "revise", "contradicts its verdict"),
        (CALM, {"anomaly_detected": True, "severity": "high", "anomaly_type": "spike"}, "reject", "no movement"),
    ],
)
def test_it_objects_to_what_the_evidence_does_not_bear_out(own, changes, decision, reason):
    answer = review(own, **changes)
    assert answer.decision == decision
    assert reason in " ".join(answer.reasons)
