"""A finding's statements as sentences, each with its numerals and the series that it names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import own_words, statements
from casebench.core.checks.numbers.figures import CitedNumbers, declared_as, slice_names
from casebench.core.checks.numbers.numerals import Numeral, numerals, with_digits
from casebench.core.checks.submission import Submission
from casebench.data import clock
from casebench.data.wording import words_in
from casebench.evidence.items import EvidenceItem, as_rows
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.topics import Topic

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bvs\.)(?<!approx\.)(?<!\b[ei]\.[ge]\.)\s+|\n")
_CLAUSE_END = re.compile(r"[,;:] |—|\b(?:while|whereas|although|though|however|but|yet|so|and|with|which)\b")
_HAS_DIGIT = re.compile(r"\d")
_AS_LETTERS = str.maketrans("0123456789", "qjxzkvwyfg")
_SEPARATORS = re.compile(r"[-–_ ]+")
_COMMON = frozenset(
    word for kind in KINDS.values() for field in kind.fields.values() for word in field.described.lower().split()
) | {"rate", "error", "score", "high", "low", "feature"}
"""Part of a name that a finding may well use in its usual sense."""
_LONGEST_NAME = 200


class Mention(NamedTuple):
    """Of a compared series, or with no `row` of all that its kind compares."""

    start: int
    end: int
    kind: str
    row: int | None


class _Spelling(NamedTuple):
    start: str
    """Looking for it is far quicker than the pattern."""
    pattern: re.Pattern[str]


@dataclass
class Grounds:
    """What a finding's prose is held against."""

    figures: CitedNumbers
    evidence: Sequence[EvidenceItem]
    """All of it. A number must come from what is cited, but a direction that is true needs no citation."""
    as_of: int
    metric: str
    cadence: str
    beliefs: list[float]
    own_names: Sequence[str]

    @cached_property
    def tables(self) -> dict[str, Mapping[str, Any]]:
        return {item.kind: item.values for item in self.evidence if KINDS[item.kind].compares}

    @cached_property
    def values(self) -> dict[str, Any]:
        """Of all that is not about other series."""
        own = (
            item.values for item in reversed(self.evidence) if not (KINDS[item.kind].compares or KINDS[item.kind].asked)
        )
        return {name: value for values in own for name, value in values.items()}

    @cached_property
    def answered(self) -> list[tuple[set[str], Mapping[str, Any]]]:
        """Each row of an answer to a question, with the words that name it."""
        rows = [
            row
            for item in self.evidence
            if KINDS[item.kind].asked and "shifts" in item.values
            for row in (as_rows(item.values) if KINDS[item.kind].rows else [item.values])
        ]
        names = (str(row.get("slices") or row.get("movers") or row.get("within")) for row in rows)
        return [(set(_parts(re.sub("[,=]", " ", name))), row) for name, row in zip(names, rows, strict=True)]

    @cached_property
    def spellings(self) -> list[tuple[_Spelling, str, int]]:
        own = frozenset(part for name in self.own_names for part in _parts(name))
        return [
            (_spelling(name, own), kind, row)
            for kind, table in self.tables.items()
            for row, name in enumerate(table.get(KINDS[kind].compares or "", ()))
        ]

    @cached_property
    def own_spellings(self) -> list[re.Pattern[str]]:
        return [_spelling(name, frozenset()).pattern for name in self.own_names if name != "all"]

    @cached_property
    def own_metric(self) -> re.Pattern[str]:
        return _spelling(self.metric, frozenset()).pattern


@dataclass
class Sentence:
    """`text` is in lower case. `statements` are all that hold it, as the finding has them."""

    text: str
    numerals: list[Numeral]
    statements: list[str]
    case: Grounds
    previous: "Sentence | None"
    as_fact: bool
    """False in a possible explanation."""

    @cached_property
    def mentions(self) -> list[Mention]:
        """In order. A name inside a longer one is left out."""
        found = [
            Mention(*hit.span(), kind, row)
            for (start, spelling), kind, row in self.case.spellings
            if start in self.text
            for hit in spelling.finditer(self.text)
        ]
        groups = [
            Mention(*hit.span(), kind, None)
            for kind in self.case.tables
            for word in KINDS[kind].topic
            for hit in word.finditer(self.text)
        ]
        if not (found or groups):
            return []
        spans = {each[:2] for each in found} | {
            hit.span() for name in self.case.own_spellings for hit in name.finditer(self.text)
        }
        found = [each for each in found if not any(a <= each.start and each.end <= z for a, z in spans - {each[:2]})]
        beside = {place for start, end in spans for place in (start - 1, end + 1)}
        # "Segment north" is one segment, and "the segments" all of them.
        found += [each for each in groups if beside.isdisjoint(each[:2])]
        return sorted(found, key=lambda each: each.start)

    @cached_property
    def rows_meant(self) -> list[Mapping[str, Any]]:
        """Of answers: those that it or an earlier sentence names, or all if it speaks of slices but names none."""
        if not self.case.answered:
            return []
        said = {word for sentence in self.with_earlier() for word in words_in(sentence.text.translate(_AS_LETTERS))}
        said |= {word.removesuffix("s") for word in said}
        named = [row for name, row in self.case.answered if name & said]
        return named or [row for _, row in self.case.answered if said & {"slice", "feature", "cell", "mix", "there"}]

    @cached_property
    def undated(self) -> str:
        """With "now" for the case's own date, which points to no earlier value."""
        return _own_date(self.case.as_of).sub(lambda found: "now".ljust(len(found[0])), self.text)

    def clause(self, place: int) -> tuple[int, int]:
        ends = self._clause_ends
        start = max((end for _, end in ends if end <= place), default=0)
        return start, min((start for start, _ in ends if start > place), default=len(self.text))

    @cached_property
    def _clause_ends(self) -> list[tuple[int, int]]:
        return [found.span() for found in _CLAUSE_END.finditer(self.text)]

    def is_about(self, topic: Topic, place: int | None = None) -> bool:
        """With a `place`, a later clause counts only until one gives a number of its own."""
        end = len(self.text)
        if place is not None and topic:
            last = self.clause(place - 1)[1]
            end = next((max(last, self.clause(each.start)[0]) for each in self.numerals if each.start >= last), end)
            # In "0.5, 0.6 and 0.7 on earlier days", the words that count come last.
            end = len(self.text) if last == place else end
        return all(word.search(self.undated, 0, end) for word in topic)

    def with_earlier(self) -> Iterator["Sentence"]:
        sentence: Sentence | None = self
        while sentence:
            yield sentence
            sentence = sentence.previous


def read_prose(submission: Submission, finding: Finding, cited: Sequence[EvidenceItem]) -> list[Sentence]:
    """The latest values are the case itself, so they count as cited once they were shown."""
    question = submission.question
    snapshots = [item for item in submission.evidence if item.kind == "metric_snapshot"]
    known = [*cited, *(item for item in snapshots if item.evidence_id in submission.shown and item not in cited)]
    quoted = {(quote.evidence_id, quote.field) for quote in finding.supporting_evidence}
    case = Grounds(
        CitedNumbers(known, quoted, question.as_of),
        submission.evidence,
        question.as_of,
        question.key.metric.lower(),
        snapshots[0].values.get("cadence", "") if snapshots else "",
        [finding.confidence_score, *(hypothesis.probability for hypothesis in finding.hypotheses)],
        [*question.key, *_owners(submission)],
    )
    names = _names_with_digits(submission)
    found: dict[str, Sentence] = {}
    for place, statement in enumerate(statements(finding)):
        sentence = None
        for text in _SENTENCE_END.split(with_digits(_lettered_in(own_words(statement, cited), names))):
            # "İ" grows in lower case, which would shift every place after it.
            lowered, as_fact = text.replace("İ", "I").lower(), place <= len(finding.observations)
            if text in found:
                (sentence := found[text]).statements.append(statement)
            else:
                found[text] = sentence = Sentence(lowered, list(numerals(text)), [statement], case, sentence, as_fact)
    return list(found.values())


def _owners(submission: Submission) -> list[str]:
    return [item.values["owner"] for item in submission.evidence if item.values.get("owner")]


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATORS.split(name.lower()[:_LONGEST_NAME].translate(_AS_LETTERS)) if part]


@lru_cache(maxsize=1024)
def _spelling(name: str, own: frozenset[str]) -> _Spelling:
    """The name with any separator, or a beginning that tells it from the case's own: "referrals" for referral_rate."""
    parts = _parts(name)
    if parts == ["all"]:
        return _Spelling("", re.compile(r"\b(?:segment all|whole|overall|total|aggregate)\b"))
    beginnings = [parts[:count] for count in (len(parts), len(parts) - 1) if count > 0]
    telling = beginnings[:1] + [
        each
        for each in beginnings[1:]
        if not own.issuperset(each) and not _COMMON.issuperset(each) and len(each[0]) > 2
    ]
    spelled = [_SEPARATORS.pattern.join(map(re.escape, each)) for each in telling]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(filter(None, spelled)) or '(?!)'})(?:e?s)?(?!\w)")
    return _Spelling(parts[0] if parts else "", pattern)


@lru_cache(maxsize=256)
def _own_date(as_of: int) -> re.Pattern[str]:
    moment = clock.to_datetime(as_of)
    month, time = f"{moment:%B}".lower(), f"{moment:%H:%M}"
    day = rf"\b{moment.day} {month}(?: {moment.year})?(?: at {time}|(?!\d| \d| at \d))"
    day += rf"|{moment:%Y-%m-%d}(?:t{time}:\d\dz)?"
    return re.compile(rf"(?:on )?(?:{day})|in {month} {moment.year}")


def _names_with_digits(submission: Submission) -> list[str]:
    """Longest first. A name that is only a number is left in, or it would hide that number everywhere."""
    others = (name for names in declared_as("series", submission.evidence) for name in names)
    slices = slice_names(submission.evidence)
    names = {
        *submission.question.key,
        *others,
        *_owners(submission),
        *slices,
        *(name.replace("=", " ") for name in slices),
    }
    found = {name for name in names if _HAS_DIGIT.search(name) and not name.replace(".", "").isdigit()}
    spellings = found | {name.replace("-", "–") for name in found} | {name.replace("_", " ") for name in found}
    return sorted(spellings, key=lambda name: (-len(name), name))


def _lettered_in(text: str, names: Sequence[str]) -> str:
    """Names get letters for their digits: no numeral is read out of one, and it can still be told from others."""
    for name in names:
        if name in text:
            text = re.sub(rf"(?<![\w.]){re.escape(name)}(?!\w|\.\d)", lambda hit: hit[0].translate(_AS_LETTERS), text)
    return text
