"""Whether a finding cites this case's evidence, and only what the analyst saw."""

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import all_cited
from casebench.core.checks.submission import Examined, Fault, Submission, finding_check

_UNCITED = "Does not apply: nothing is cited."


@finding_check("evidence_exists", "Cited evidence exists")
def evidence_exists(submission: Submission, finding: Finding) -> Examined:
    cited, own = all_cited(submission, finding), {item.evidence_id for item in submission.evidence}
    faults = [Fault(f"{name} is not evidence of this case.", name) for name in cited if name not in own]
    return faults, "Everything cited is evidence of this case." if cited else _UNCITED


@finding_check("evidence_retrieved", "Cited evidence was read")
def evidence_retrieved(submission: Submission, finding: Finding) -> Examined:
    if not (cited := all_cited(submission, finding)):
        return [] if finding.abstained else [Fault("The verdict cites no evidence.")], _UNCITED
    unseen = (name for name in cited if name not in submission.shown)
    faults = [Fault(f"The analyst cites {name} but never saw it.", name) for name in unseen]
    return faults, "The analyst was shown everything that it cites."
