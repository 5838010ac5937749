"""Whether a finding's verdict, mechanism, severity and confidence can all hold at once."""

from collections.abc import Iterator

from casebench.core.agents.finding import Finding
from casebench.core.checks.submission import Fault
from casebench.data.mechanisms import ANOMALIES, BENIGN

_EVEN_ODDS = 0.5
"""Below this, the analyst itself thinks the opposite verdict more likely."""


def disagreements(finding: Finding) -> Iterator[Fault]:
    if finding.abstained:
        if not (finding.abstention_reason or "").strip():
            yield Fault("The analyst abstained without giving a reason.")
        return
    anomaly = finding.anomaly_detected
    verdict = "The verdict is an anomaly" if anomaly else "The verdict is no anomaly"
    if finding.anomaly_type not in (*(ANOMALIES if anomaly else BENIGN), "other"):
        yield Fault(f"{verdict}, but the mechanism is {finding.anomaly_type.replace('_', ' ')}.")
    if anomaly == (finding.severity == "none"):
        yield Fault(f"{verdict}, but the severity is {finding.severity}.")
    if finding.confidence_score < _EVEN_ODDS:
        yield Fault(f"A confidence of {finding.confidence_score:g} says that the verdict is more likely wrong.")
