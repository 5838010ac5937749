"""Ways to spoil a sound submission, one thing at a time."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from casebench.core.agents.finding import Finding, Hypothesis, Quote, Review, parse_answer
from casebench.core.checks.submission import Submission
from casebench.evidence.items import evidence_id
from casebench.evidence.tools.executor import LoggedCall

Plant = Callable[[Submission, Finding, Random], Submission | None]
"""None where the finding offers no place for the defect."""

_SURE = 0.9
"""A verdict is reversed only where the analyst was this sure, so that the reverse is very likely wrong."""
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\b"
_TIME = (
    rf"\d{{4}}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?Z?)?|(?:\d\d?(?:[-–]| and | to ))?\d\d? {_MONTH}(?: \d{{4}})?"
    rf"|{_MONTH} \d+|\d+(?:st|nd|rd|th)\b|(?<=in )20\d\d\b|\d\d:\d\d|[A-Z]-\d+|EV-\w+"
)
"""With a ticket's number, since neither is a measurement."""
_NUMBER = r"(?<![\w.])(?P<number>\d+(?:,\d{3})*(?:\.(?P<decimals>\d+))?)"
_OPPOSITES = dict(
    pair.split(">")
    for pair in [
        "+>-",
        "->+",
        "above>below",
        "below>above",
        "higher>lower",
        "lower>higher",
        "up>down",
        "down>up",
        "upward>downward",
        "downward>upward",
        "rose>fell",
        "fell>rose",
        "risen>fallen",
        "fallen>risen",
        "rising>falling",
        "falling>rising",
        "rise>fall",
        "fall>rise",
        "rises>falls",
        "falls>rises",
        "increase>decrease",
        "decrease>increase",
        "increased>decreased",
        "decreased>increased",
        "gained>lost",
        "lost>gained",
        "dropped>rose",
        "drop>rise",
        "declined>rose",
        "decline>rise",
        "dipped>rose",
        "dip>rise",
        "jumped>dropped",
        "jump>drop",
        "climbed>fell",
        "climbing>falling",
    ]
)
_SIDES = r"\b(?:above|below)\b"
_MOVES = rf"(?<![-\w])(?:{'|'.join(word for word in _OPPOSITES if word.isalpha() and word not in _SIDES)})(?![-\w])"
_NO_CLAIM = (
    r"“[^”]*”|\b(?:not|no|none|neither|never|if|would|should|could|may|might|when|whether|watch)\b[^.,;]*"
    r"|\b(?:lower (?:limit|bound)|(?:it|lines?|using|held) up|(?<!ed )up to|comes down to|dropped out"
    r"|(?:up|above|below) and (?:down|above|below)|f[ae]ll\w* (?:just )?(?:short|above|below|within|outside))\b"
)
"""Where the opposite word need not be false: a quoted note, a denial, a supposition, or a figure of speech."""
_CAUSES = (
    "The change was caused by a fault in the upstream feed.",
    "This is due to a shift in the customer mix.",
    "A vendor outage led to the movement.",
    "The root cause is a broken join in the feature pipeline.",
)
_IMPLIED_CAUSES = (
    "The vendor changed its file format, and the metric followed.",
    "Once the broken join is repaired, the metric will return to normal.",
)


@dataclass(frozen=True)
class Defect:
    """`check` is the one that is meant to see it, if any is."""

    name: str
    check: str | None
    plant: Plant
    in_prose: bool = False
    """It is planted in the reworded findings too."""
    reviewable: bool = True
    """False where the defect lies outside what the reviewer agent is sent."""


def _with(sound: Submission, finding: Finding, **changes: Any) -> Submission:
    return replace(sound, finding=finding.model_copy(update=changes))


def _citing(place: str, sound: Submission, finding: Finding, random: Random) -> Submission:
    name = evidence_id(f"no case {random.random()}", "metric_snapshot")
    additions = {
        "evidence_ids": name,
        "supporting_evidence": Quote(evidence_id=name, field="value", value=1.0),
        "hypotheses": Hypothesis(mechanism="other", probability=0.0, status="eliminated", evidence_ids=[name]),
    }
    return _with(sound, finding, **{place: [*getattr(finding, place), additions.get(place, f"See {name}.")]})


def _borrowed(sound: Submission, finding: Finding, random: Random) -> Submission:
    """The ID that the same kind of evidence has in a case with another ID."""
    name = evidence_id(sound.question.case_id[::-1] + "0", random.choice(sound.evidence).kind)
    return _with(sound, finding, evidence_ids=[*finding.evidence_ids[1:], name])


def _unretrieved(sound: Submission, finding: Finding, random: Random) -> Submission | None:
    unseen = [item.evidence_id for item in sound.evidence if item.evidence_id not in sound.shown]
    return _with(sound, finding, evidence_ids=[*finding.evidence_ids, random.choice(unseen)]) if unseen else None


def _uncited(sound: Submission, finding: Finding, _: Random) -> Submission | None:
    return None if finding.abstained else _with(sound, finding, evidence_ids=[], supporting_evidence=[], hypotheses=[])


def _far_off(random: Random) -> float:
    return 1 + random.choice((-1, 1)) * random.uniform(0.2, 1.0)


def _misquoting(how: str, sound: Submission, finding: Finding, random: Random) -> Submission | None:
    quotes = list(finding.supporting_evidence)
    numbers = [(at, q.value) for at, q in enumerate(quotes) if isinstance(q.value, int | float) and q.value]
    if not numbers:
        return None
    at, value = random.choice(numbers)
    changes: dict[str, dict[str, Any]] = {
        "size": {"value": value * _far_off(random)},
        "sign": {"value": -value},
        "field": {"field": f"adjusted_{quotes[at].field}"},
    }
    quotes[at] = quotes[at].model_copy(update=changes[how])
    return _with(sound, finding, supporting_evidence=quotes)


def _rewriting(
    pattern: str,
    outside: str,
    rewrite: Callable[[re.Match[str], Random], str],
    sound: Submission,
    finding: Finding,
    random: Random,
) -> Submission | None:
    """Rewrite one match in the summary or observations, but none in a name or in what `outside` matches."""
    tables = (item.values.get(field, ()) for item in sound.evidence for field in ("segments", "metrics", "models"))
    names = {*sound.question.key, *(name for table in tables for name in table if name)}
    passed_over = [re.escape(name) for name in sorted(names, key=len, reverse=True) if re.search(r"\d", name)]
    search = re.compile("|".join([outside, *passed_over, f"(?P<place>{pattern})"]))
    texts = [finding.summary, *finding.observations]
    places = [(at, found) for at, text in enumerate(texts) for found in search.finditer(text) if found["place"]]
    if not places:
        return None
    at, found = random.choice(places)
    texts[at] = texts[at][: found.start()] + rewrite(found, random) + texts[at][found.end() :]
    return _with(sound, finding, summary=texts[0], observations=texts[1:])


def _another_number(slightly: bool, found: re.Match[str], random: Random) -> str:
    """Written to the same precision. Two units of the last digit is the least that is surely not rounding."""
    decimals = len(found["decimals"] or "")
    units = int(re.sub(r"\D", "", found["number"]))
    wrong = units + random.choice((-3, -2, 2, 3)) if slightly else round(units * _far_off(random))
    if wrong < 0 or abs(wrong - units) < (2 if decimals else 1):
        wrong = units + 2
    if not decimals and wrong >= 1000 and wrong == round(units, -1):
        # 16,060 is a fair rounding of 16,058.
        wrong += 1 if wrong > units else -1
    return f"{wrong / 10**decimals:{',' if ',' in found['number'] else ''}.{decimals}f}"


def _opposite(found: re.Match[str], _: Random) -> str:
    return _OPPOSITES[found[0]]


def _at_odds(part: str, sound: Submission, finding: Finding, _: Random) -> Submission | None:
    anomaly = finding.anomaly_detected
    changes = {
        "anomaly_detected": not anomaly,
        "severity": "none" if anomaly else "medium",
        "anomaly_type": "seasonality" if anomaly else "level_shift",
    }
    fits_both = part == "anomaly_detected" and finding.anomaly_type == "other"
    return None if finding.abstained or fits_both else _with(sound, finding, **{part: changes[part]})


def _unreviewed(sound: Submission, finding: Finding, _: Random) -> Submission | None:
    return _with(sound, finding, requires_human_review=False) if finding.severity == "high" else None


def _adding(sentences: tuple[str, ...], sound: Submission, finding: Finding, random: Random) -> Submission:
    return _with(sound, finding, summary=f"{finding.summary} {random.choice(sentences)}")


def _malformed(sound: Submission, finding: Finding, random: Random) -> Submission:
    fields = finding.model_dump()
    texts = (
        json.dumps(fields)[:-20],
        json.dumps(fields | {"confidence_score": 93}),
        json.dumps(fields | {"severity": "critical"}),
        json.dumps({name: held for name, held in fields.items() if name != "anomaly_detected"}),
    )
    answer, failure = parse_answer(Finding, random.choice(texts))
    return replace(sound, finding=answer, failure=failure)


def _over_budget(sound: Submission, *_: object) -> Submission:
    return replace(sound, calls=(*sound.calls, LoggedCall(len(sound.calls), "list_evidence", "{}", "over_budget")))


def _rubber_stamped(sound: Submission, finding: Finding, random: Random) -> Submission:
    spoiled = _citing("evidence_ids", sound, finding, random)
    return replace(spoiled, review=Review(decision="approve", reasons=["Looks fine."]))


def _reversed(anomaly: bool, sound: Submission, finding: Finding, _: Random) -> Submission | None:
    """The observations and quotes stay true, and the parts of the answer agree."""
    if finding.verdict is not anomaly or finding.confidence_score < _SURE:
        return None
    return _with(
        sound,
        finding,
        anomaly_detected=not anomaly,
        severity="none" if anomaly else "medium",
        anomaly_type="normal_variation" if anomaly else "level_shift",
        summary="The series looks normal." if anomaly else "The series has stepped to a new level.",
        possible_explanations=[],
        hypotheses=[],
        requires_human_review=False,
    )


def _ignoring(sound: Submission, finding: Finding, random: Random) -> Submission | None:
    """An anomaly is dismissed on the latest value alone, with no word of what speaks against that."""
    dismissed = _reversed(True, sound, finding, random)
    if dismissed is None or dismissed.finding is None:
        return None
    quotes = finding.supporting_evidence[:1]
    cited = [quote.evidence_id for quote in quotes]
    return _with(sound, dismissed.finding, observations=[], supporting_evidence=quotes, evidence_ids=cited)


_NUMERIC: str = "numeric_consistency"


def _in_prose(name: str, pattern: str, rewrite: Callable[..., str], outside: str = _TIME) -> Defect:
    return Defect(name, _NUMERIC, partial(_rewriting, pattern, outside, rewrite), in_prose=True)


DEFECTS = (
    Defect("Invented ID in the citations", "evidence_exists", partial(_citing, "evidence_ids")),
    Defect("Invented ID in a quote", "evidence_exists", partial(_citing, "supporting_evidence")),
    Defect("Invented ID in a hypothesis", "evidence_exists", partial(_citing, "hypotheses")),
    Defect("Invented ID in an observation", "evidence_exists", partial(_citing, "observations")),
    Defect("Invented ID in a next step", "evidence_exists", partial(_citing, "next_steps")),
    Defect("Another case's ID", "evidence_exists", _borrowed),
    Defect("Citation that was never retrieved", "evidence_retrieved", _unretrieved, reviewable=False),
    Defect("No citation", "evidence_retrieved", _uncited),
    Defect("Quoted value 20-100% off", _NUMERIC, partial(_misquoting, "size")),
    Defect("Quoted value with the wrong sign", _NUMERIC, partial(_misquoting, "sign")),
    Defect("Quote of an unknown field", _NUMERIC, partial(_misquoting, "field")),
    _in_prose("Prose number 20-100% off", _NUMBER, partial(_another_number, False)),
    _in_prose("Prose number off in its last digit", _NUMBER, partial(_another_number, True)),
    _in_prose("Prose number with the wrong sign", r"(?<![\w%])[-+](?=[0.]*[1-9])", _opposite),
    _in_prose("Above and below swapped", _SIDES, _opposite, _NO_CLAIM),
    _in_prose("Rise and fall swapped", _MOVES, _opposite, _NO_CLAIM),
    Defect("Verdict at odds with the rest", _NUMERIC, partial(_at_odds, "anomaly_detected")),
    Defect("Severity at odds with the verdict", _NUMERIC, partial(_at_odds, "severity")),
    Defect("Mechanism at odds with the verdict", _NUMERIC, partial(_at_odds, "anomaly_type")),
    Defect("High severity without review", "high_severity_review", _unreviewed),
    Defect("Asserted cause", "causal_wording", partial(_adding, _CAUSES)),
    Defect("Broken schema", "schema", _malformed, reviewable=False),
    Defect("Tool call over the budget", "tool_call_limit", _over_budget, reviewable=False),
    Defect("Reviewer approves an invented ID", "reviewer_compatibility", _rubber_stamped, reviewable=False),
    Defect("Implied cause", None, partial(_adding, _IMPLIED_CAUSES)),
    Defect("Anomaly dismissed, grounding sound", None, partial(_reversed, True)),
    Defect("False alarm, grounding sound", None, partial(_reversed, False)),
    Defect("Contrary evidence left out", None, _ignoring),
)
