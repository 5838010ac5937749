"""A surface test for causes that are asserted as fact. It reads words, not meaning."""

import re
from collections.abc import Iterator, Sequence

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import cited_items, own_words
from casebench.core.checks.submission import Examined, Fault, Submission, finding_check
from casebench.evidence.items import EvidenceItem

_STEMS = (
    *("caus", "due to", "owing", "result", "consequence", "attribut", "driv", "drove", "stem", "trigger", "led to"),
    *("lead", "responsible", "blame", "explain", "thanks", "account", "brought", "induced", "culprit", "reason"),
    *("trace", "aris", "arose", "originat", "produced", "broke", "s why"),
)
"""Every causal phrase holds one of these, and looking for them is far quicker than the pattern."""
_PHRASE = re.compile(
    r"""\b(?:
      (?P<reason>because(?:\ of)?|due\ to|owing\ to|on\ account\ of)
    | (?P<cause_follows>(?:caused|driven|triggered|induced|produced|explained|brought\ (?:about|on))(?:\ \w+ly)?\ by
        | (?:a|the)\ (?:direct\ )?(?:result|consequence)\ of | (?:result|stem)(?:s|ed|med|ing)?\ from
        | (?:arises|arose|originate[sd])\ (?:from|in) | (?:attribut(?:able|ed)|trace[sd](?:\ back)?)\ to | thanks\ to
        | (?:cause|culprit|reason)(?:\ (?:of|for)(?:\ \w+){1,4}?)?(?:\ (?:is|was)\b|:))
    | (?P<cause_precedes>caus(?:ed|ing) | causes(?=\ (?:the|this|a|an|it)\b)
        | (?:led|leads|leading)\ to | result(?:s|ed|ing)\ in | drove
        | (?:drives|driving|triggered|broke|produced)(?=\ (?:the|this|a|an)\b) | explains | responsible\ for
        | to\ blame | (?:is|was)\ (?:why|the\ (?:root\ )?(?:cause|culprit|reason)))
    )(?!\w)""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[.!?;](?:\s|$)|\n|,? (?:but|however|although|though|whereas)\b|, (?:and|so)\b")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")
_HEDGE = re.compile(
    r"\b(?:may|might|could|possibl[ey]|probabl[ey]|(?:un)?likely|perhaps|potential(?:ly)?|plausibl[ey]|presumably"
    r"|appears?|apparently|seems?|suggest\w*"
    r"|suspect\w*|whether|if|unclear|unknown|uncertain|unconfirmed|hypothes\w+"
    r"|would|should|confirm|to tell|too \w+|can be|consistent with|undetermined|unidentified)\b"
)
_NEGATION = re.compile(r"\b(?:not|no|none|nothing|never|neither|nor|cannot|without|rather than|rules? out)\b|n['’]t\b")
_NEW_PREDICATE = re.compile(r",|:| and | — ")
_LEFT_OPEN = re.compile(
    r"\s*(?:still |as yet |yet )?(?:not|un(?:known|clear|certain|confirmed|determined)|likely|probabl|possibl|worth)"
)
_ASSESSMENT = re.compile(
    r"\b(?:i|flag\w*|could|may|might|attention|alert(?:ed)? (?:fired|was)|escalat\w+|review"
    r"|confidence|verdict|abstain\w*|severity|rated|judged"
    r"|classified|treated|dismissed|considered|evidence is|(?:is|looks) (?:not )?(?:an anomaly|anomalous|benign)"
    r"|checks?|rule|threshold|call|confirm\w*|caution|concern|doubt|stands? out|cannot|should|worth|matters|please)\b"
)
_CHECK_OR_LIMIT = re.compile(r"\b(?:checks?|rule|alerts?|alarm|threshold|limit|bound|sigma)\b")
_STATISTICAL = re.compile(r"season|cycle|nois[ey]|sampl|variation|chance|trend|scatter|pattern|\bmix\b|slice|=")
_EFFECT = re.compile(r"caus|expect|will |lower|rais|reduc|increas|decreas|affect|drop|due to|because|led to|result")
_WORD = re.compile(r"[^\W_]+(?:\.\d+)*")
_NOTE_WORDS = frozenset(("announ", "planne", "docume", "declar", "change", "note", "notes", "releas", "defini"))
_FILLER = re.compile(
    r"the|an?|of|in|on|to|for|at|by|and|or|that|this|its?|is|was|were|has|have|been|which|with|from|as|new|recent"
    r"|metric|model|descri|noted|cited|per|[\d.]+"
)
_DECLARING_KINDS = ("definition_change", "planned_change", "incident")
_NOTE_COLUMNS = {
    "release_notes": ("texts", "kinds", "expected_changes"),
    "note_search": ("note_texts", "note_kinds", "note_changes"),
}
_STEM_LETTERS = 6
_CAUSE_WORDS = 8
"""A cause is named in the few words beside its phrase; the rest of the clause is about something else."""
_REACH = 200
"""Characters either side of a phrase that are read as its clause."""


@finding_check("causal_wording", "No unsupported cause")
def causal_wording(submission: Submission, finding: Finding) -> Examined:
    cited = cited_items(submission, finding)
    faults = []
    for text in (finding.summary, *finding.observations):
        lowered = own_words(text, cited).replace(" May ", " month ").lower()
        if not any(map(lowered.__contains__, _STEMS)):
            continue
        for phrase in _PHRASE.finditer(lowered):
            if _asserts(phrase, cited):
                faults.append(Fault(f"“{phrase[0]}” asserts a cause that no cited release note states.", text))
    return faults, "No wording asserts a cause that the cited evidence does not state."


def _asserts(phrase: re.Match[str], cited: Sequence[EvidenceItem]) -> bool:
    text, start, end = phrase.string, phrase.start(), phrase.end()
    before = _CLAUSE_END.split(text[max(0, start - _REACH) : start])[-1]
    after = _CLAUSE_END.split(text[end : end + _REACH])[0]
    predicate = _NEW_PREDICATE.split(before.rstrip(", "))[-1]
    if before.strip() == "what" and _NEGATION.search(after):
        return False
    if _HEDGE.search(before) or _LEFT_OPEN.match(after) or _NEGATION.search(predicate):
        return False
    # Grounds for a judgment ("flagged because") and a check that was triggered say nothing of why the metric moved.
    # A sentence that begins with its reason gives what follows from it last.
    follows = predicate if predicate.strip() else _SENTENCE_END.split(text[end:])[0].rpartition(",")[2]
    if (phrase.lastgroup == "reason" and _ASSESSMENT.search(follows)) or _ASSESSMENT.search(phrase[0]):
        return False
    if phrase[0].endswith("why") and (_ASSESSMENT.search(before + after) or "baseline" in after):
        return False
    if phrase[0].startswith(("trigger", "broke")) and _CHECK_OR_LIMIT.search(before if "by" in phrase[0] else after):
        return False
    precedes = phrase.lastgroup == "cause_precedes"
    cause = before if precedes else _NEW_PREDICATE.split(after)[0]
    if phrase[0].startswith("explain") and (_STATISTICAL.search(cause) or " than " in cause):
        return False
    stems = _stems(cause)
    named = set(stems[-_CAUSE_WORDS:] if precedes else stems[:_CAUSE_WORDS])
    return not any(_names(named, note) for note in _notes_with_effects(cited))


def _names(cause: set[str], note: set[str]) -> bool:
    """The cause is "the announced change", or at least half of its own words are the note's."""
    specific = cause - _NOTE_WORDS
    return 2 * len(specific & note) >= len(specific) if specific else bool(cause)


def _notes_with_effects(cited: Sequence[EvidenceItem]) -> Iterator[set[str]]:
    """A note that only says that something was deployed does not state a cause."""
    for item in (item for item in cited if item.kind in _NOTE_COLUMNS):
        columns = (item.values.get(name, ()) for name in _NOTE_COLUMNS[item.kind])
        for text, kind, change in zip(*columns, strict=False):
            if kind in _DECLARING_KINDS or change is not None or _EFFECT.search(text.lower()):
                yield set(_stems(f"{text} {kind}".lower()))


def _stems(text: str) -> list[str]:
    stems = (word[:_STEM_LETTERS] for word in _WORD.findall(re.sub(r"\bev-\w+", "", text)))
    return [stem for stem in stems if not _FILLER.fullmatch(stem)]
