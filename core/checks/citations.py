"""What a finding cites, in a field or in prose, and whether that is this case's evidence that the analyst saw."""

import re
from collections.abc import Sequence

from casebench.core.agents.finding import Finding, Quote
from casebench.core.checks.numbers.figures import declared_as
from casebench.core.checks.submission import Examined, Fault, Submission, finding_check
from casebench.data.cubes import slice_name
from casebench.data.wording import inert
from casebench.evidence.drilling.reach import short
from casebench.evidence.items import Evidence, EvidenceItem

# The look-behind follows the first letters, so that the search can skip ahead to them.
_MENTION = re.compile(r"[Ee][Vv](?<![A-Za-z0-9]..)[-‐‑–_]([A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*)")
_HEXADECIMAL = re.compile(r"[0-9a-fA-F]{6,}")
_EXCERPT = re.compile("“(?!”)(.{1,400}?)…”")
_UNCITED = "Does not apply: nothing is cited."


@finding_check("evidence_exists", "Cited evidence exists")
def evidence_exists(submission: Submission, finding: Finding) -> Examined:
    cited, own = all_cited(submission, finding), {item.evidence_id for item in submission.evidence}
    faults = [Fault(f"{name} is not evidence of this case.", name) for name in cited if name not in own]
    return faults, "Everything cited is evidence of this case." if cited else _UNCITED


@finding_check("evidence_retrieved", "Cited evidence was read")
def evidence_retrieved(submission: Submission, finding: Finding) -> Examined:
    if not (cited := all_cited(submission, finding)):
        uncited = [] if finding.abstained else [Fault("The verdict cites no evidence.")]
        return [*uncited, *_unseen_slices(submission, finding)], _UNCITED
    unseen = (name for name in cited if name not in submission.shown)
    faults = [Fault(f"The analyst cites {name} but never saw it.", name) for name in unseen]
    faults += _unseen_slices(submission, finding)
    return faults, "The analyst was shown everything that it cites."


def _unseen_slices(submission: Submission, finding: Finding) -> list[Fault]:
    """A location is a claim like any other, so each of its values must come from an answer that the analyst saw."""
    if not finding.location:
        return []
    held = declared_as("slice", [item for item in submission.evidence if item.evidence_id in submission.shown])
    seen = "".join(f", {name}, " for each in held for name in (each if isinstance(each, list) else [each]))
    parts = (slice_name({short(name): short(value)}) for where in finding.location for name, value in where.items())
    return [
        Fault(f"The location names {part}, which the analyst never saw.", part)
        for part in parts
        if f", {part}, " not in seen
    ]


def all_cited(submission: Submission, finding: Finding) -> list[str]:
    """Each ID once, as the finding spells it."""
    texts = (*statements(finding), *finding.next_steps, finding.abstention_reason or "")
    prose = own_words("\n".join(texts), submission.evidence)
    mentioned = [found[0] for found in _MENTION.finditer(prose) if _is_citation(found, submission)]
    return list(dict.fromkeys(finding.cited_ids + mentioned))


def cited_items(submission: Submission, finding: Finding) -> Evidence:
    cited = all_cited(submission, finding)
    return tuple(item for item in submission.evidence if item.evidence_id in cited)


def statements(finding: Finding) -> tuple[str, ...]:
    """The texts that describe the case, as opposed to those that say what to do about it."""
    return (finding.summary, *finding.observations, *finding.possible_explanations)


def own_words(text: str, evidence: Sequence[EvidenceItem]) -> str:
    """Without its quotations of people's notes, whole or up to an ellipsis. The analyst does not answer for those."""
    if "“" not in text:
        return text
    notes = sorted({inert(note) for column in declared_as("prose", evidence) for note in column}, key=len, reverse=True)
    for note in notes:
        text = text.replace(f"“{note}”", "“”")
    return _EXCERPT.sub(lambda found: "“”" if any(note.startswith(found[1]) for note in notes) else found[0], text)


def label(quote: Quote) -> str:
    return f"{quote.evidence_id}.{quote.field}"


def _is_citation(found: re.Match[str], submission: Submission) -> bool:
    """False for a name that merely starts like an ID, such as a model called EV-charging."""
    if any(found[0] in name for name in submission.question.key):
        return False
    if _HEXADECIMAL.match(found[1]):
        return True
    if not found[0].startswith("EV"):
        return False
    quoted = re.compile(re.escape(found[0]) + r"\b")
    return not any(quoted.search(str(item.values)) for item in submission.evidence)
