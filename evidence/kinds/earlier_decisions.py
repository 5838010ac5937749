"""What people decided on earlier cases that are like this one. `evidence/memory.py` builds it when a case is run."""

from casebench.evidence.kinds.kind import EvidenceKind, Field
from casebench.evidence.kinds.topics import words

_TOPIC = words(r"decid|decision|confirm|dismiss|reject|review|people|person|earlier|before")
_FIELDS = {
    "alike_confirmed": Field("count", "Confirmed on this series", "Incidents that were not much larger than this"),
    "alike_dismissed": Field("count", "Dismissed on this series", "Incidents that were not much smaller than this"),
    "weight_confirmed": Field("ratio", "Weight of the confirmations", "Their likeness, added up"),
    "weight_dismissed": Field("ratio", "Weight of the dismissals", "Their likeness, added up"),
    "near_a_confirmed": Field("flag", "Over half as large as a confirmed movement", "One that is not outnumbered"),
    "as_large_as_confirmed": Field("flag", "As large as a confirmed movement", "If so, a dismissal goes to a person"),
    "elsewhere_confirmed": Field("ratio", "Weight of confirmations on other series", "Of the most alike movements"),
    "elsewhere_dismissed": Field("ratio", "Weight of dismissals on other series", "Of the most alike movements"),
    "times": Field("time", "Case of", "The time of each earlier case, the most alike first"),
    "case_ids": Field("name", "Case", "It cannot be read or cited"),
    "other_series": Field("name", "Series", "Null for this case's own"),
    "verdicts": Field("word", "Decided", "Confirmed, dismissed, or explained by an announcement or a small sample"),
    "changes": Field("amount", "Its movement", "From expected, in its own unit"),
    "multiples": Field("ratio", "This one, as a multiple", "Allowing for length; negative if it goes the other way"),
    "likeness": Field("share", "Likeness", "How far that decision speaks for this case"),
    "notes": Field("prose", "Reviewer's note", "Untrusted text"),
}

KIND = EvidenceKind(
    "earlier_decisions",
    "Earlier decisions",
    None,
    _FIELDS,
    "get_baseline",
    source="decisions:{model}/{metric}/{segment}",
    topic=_TOPIC,
    rows="times",
    legend=(
        "Each row is one earlier incident. A dismissal says nothing of a much larger movement. A confirmation is "
        "outnumbered once people have dismissed at least three as large, and more than they confirmed."
    ),
)
