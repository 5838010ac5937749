"""Whether a finding's numbers and directions match its evidence, and the parts of its answer agree."""

from collections.abc import Iterator

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import cited_items
from casebench.core.checks.numbers.directions import reversed_directions
from casebench.core.checks.numbers.grounding import ungrounded_numbers
from casebench.core.checks.numbers.prose import read_prose
from casebench.core.checks.numbers.quotes import misquotes
from casebench.core.checks.submission import Examined, Fault, Submission, finding_check
from casebench.data.mechanisms import ANOMALIES, BENIGN

_EVEN_ODDS = 0.5
"""Below this, the analyst itself thinks the opposite verdict more likely."""


@finding_check("numeric_consistency", "Numbers match the evidence")
def numeric_consistency(submission: Submission, finding: Finding) -> Examined:
    cited = cited_items(submission, finding)
    quotes = misquotes(finding, {item.evidence_id: item for item in cited})
    prose = read_prose(submission, finding, cited)
    directions = reversed_directions(sentence for sentence in prose if sentence.as_fact)
    faults = [*quotes, *ungrounded_numbers(prose), *directions, *_disagreements(finding)]
    return (
        faults,
        "The numbers and directions match the cited evidence, and the parts of the answer agree with each other.",
    )


def _disagreements(finding: Finding) -> Iterator[Fault]:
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
