"""Whether each rise or fall, and each "above" or "below", goes the way that the evidence does.

A direction is held against the numbers beside it if there are any, and otherwise against whatever its clause is about.
It fails only when every reading that the evidence allows goes the other way.
"""

import re
from collections.abc import Iterable, Iterator

from casebench.core.checks.numbers.anchors import Anchors
from casebench.core.checks.numbers.prose import Sentence
from casebench.core.checks.numbers.subjects import Ways, sides_of_limit, ways_of_subject
from casebench.core.checks.submission import Fault

_A_LIMIT = r" (?:the|its|your) (?:\S+ ){0,2}(?:limit|ceiling|floor)"
_UP = (
    r"above|higher|up|upwards?|ris(?:e[sn]?|ing)|rose|increas(?:e[sd]?|ing)|gain(?:s|ed)?|jump(?:s|ed)?"
    rf"|climb(?:s|ed|ing)?|surge[sd]?|grew|grown|over(?={_A_LIMIT})"
)
_DOWN = (
    r"below|lower|down|downwards?|fall(?:s|en|ing)?|fell|decreas(?:e[sd]?|ing)|lost|drop(?:s|ped)?"
    r"|declin(?:e[sd]?|ing)|dip(?:s|ped)?|sli(?:d|de|ding|pped)|plunge[sd]?|sank|under(?= (?:the|its|your) )"
)
_DIRECTION = re.compile(rf"(?<![-_\w])(?=[abcdfghijloprsu])(?:(?P<up>{_UP})|{_DOWN})(?![-_\w])")
_SIDES = ("above", "below", "over", "under")
_ONLY_WITH_A_NUMBER = ("gain", "gains", "lost", "upward", "upwards", "downward", "downwards", "dips", "jumps", "drops")
"""These are as often said of something else, such as earlier swings or a model's merit."""
_NO_CLAIM = re.compile(
    r"\b(?:not|no|none|nothing|neither|nor|never|cannot|without|if|unless|whether|would|should|could|can|may|might"
    r"|must|rather than|instead of|watch|any|requires?|needs?|to stay|either|when|whenever|normally|usually|typically"
    r"|tends?|alternat\w+)\b|n['’]t\b"
)
_TAKEN_AS_GIVEN = re.compile(r"(?:\b(?:the|this|that|\w+['’]s) (?:[\w.%-]+ )?|\b(?:this|so) far )$")
_NO_NUMBER = r"to (?!\S*\d|about|around|roughly)"
_IDIOM = re.compile(
    r"(?:lower|higher) (?:limit|bound|floor|end|is|values? (?:is|are)|[\w ]{1,30} is (?:the )?(?:better|good|worse))"
    rf"|up (?:{_NO_NUMBER}|until)|down {_NO_NUMBER}"
    r"|(?:f[ae]ll|rose|ris|drop|dip|slip|climb)\w* (?:just |well |far |\w+ly )?"
    r"(?:short|within|inside|outside|into|on an? |out|silent)"
)
_VERB_OF_AN_IDIOM = re.compile(
    r"\b(?:it|that|this|them|(?:show|make|made|add|back|follow|pick|turn|lin[ei]|sum|break|broke|shut|set|writ|hold"
    r"|held|us[ei]|track|narrow|clear|clean|open|catch|caught|flare|build|built|scal|slow|settle)\w*) $"
)
_THERE_AND_BACK = re.compile(
    r"\b(?:up|rose|rises?|above)\b.{0,20} (?:and|or|then) (?:the )?(?:down|fell|falls?|below|return)\b"
    r"|\b(?:down|falls?|below)\b.{0,20} (?:and|or|then) (?:the )?(?:up|rises?|above)\b"
)
_PASSES = re.compile(rf"(?: \w+)? (?:above|below|through|past|(?:under|over){_A_LIMIT})\b")
_RETURN = re.compile(r"\b(?:back|return\w*|recover\w*|eas(?:e|ed|ing)|rebound\w*|revers\w*|then|again)\b")
_LIMIT = re.compile(r"limit|floor|ceiling|bound|(?:the|its|your) (?:[\d.%]+ )?(?:threshold|minimum|maximum)")
_THE_USUAL = re.compile(r"(?: \w+){0,2} (?:expect|usual|normal|norm\b|baseline|typical)")


def reversed_directions(sentences: Iterable[Sentence]) -> Iterator[Fault]:
    for sentence in sentences:
        for word in _DIRECTION.finditer(sentence.text):
            if _ways(word, sentence) == {-1 if word["up"] else 1} and _is_a_claim(word, sentence):
                reason = f"“{word[0]}” is the wrong way round for the evidence."
                yield from (Fault(reason, statement) for statement in sentence.statements)


def _is_a_claim(word: re.Match[str], sentence: Sentence) -> bool:
    text, place = sentence.text, word.start()
    start = sentence.clause(place)[0]
    within = [*(found.span() for found in _THERE_AND_BACK.finditer(text)), *(each[:2] for each in sentence.mentions)]
    within += [found.span() for name in sentence.case.own_spellings for found in name.finditer(text)]
    if _IDIOM.match(text, place) or any(first <= place < last for first, last in within):
        return False
    if word[0] in ("up", "down") and _VERB_OF_AN_IDIOM.search(text, start, place):
        return False
    # "No note explains the fall" still says that there was one.
    return not _NO_CLAIM.search(text, start, place) or _TAKEN_AS_GIVEN.search(text, start, place) is not None


def _ways(word: re.Match[str], sentence: Sentence) -> Ways:
    """Those that the evidence allows: none if it cannot be told what the word is about."""
    anchors, is_a_side = Anchors(sentence, *word.span()), word[0] in _SIDES
    sized, sure = anchors.of_its_size(is_a_side)
    if len(sized) == 1 and sure:
        return sized
    otherwise = _sides(word, sentence, anchors) if is_a_side else _moves(word, sentence, anchors)
    if len(sized) != 1:
        return otherwise
    # A number of one digit may have matched the wrong figure.
    return sized if sized <= otherwise else sized | otherwise


def _moves(word: re.Match[str], sentence: Sentence, anchors: Anchors) -> Ways:
    text = sentence.text
    if (ways := anchors.from_and_to()) is not None:
        return ways
    if word[0] in _ONLY_WITH_A_NUMBER:
        return set()
    start = sentence.clause(word.start())[0]
    returns = _RETURN.search(text, 0 if "stay" in text[start : word.start()] else start, word.end() + len(" back "))
    if returns or _PASSES.match(text, word.end()):
        return set()
    return anchors.arriving() or ways_of_subject(sentence, *word.span())


def _sides(word: re.Match[str], sentence: Sentence, anchors: Anchors) -> Ways:
    beside = sentence.text[word.end() : sentence.clause(word.start())[1]][:50]
    if beside.strip(" .") == "it":
        beside = sentence.text[: word.start()]
    is_a_limit = _LIMIT.search(beside) is not None
    if ways := anchors.against_the_line(nearby=is_a_limit):
        return ways
    if is_a_limit:
        return sides_of_limit(sentence, word.start(), beside, anchors.lines())
    return ways_of_subject(sentence, *word.span()) if _THE_USUAL.match(beside) else set()
