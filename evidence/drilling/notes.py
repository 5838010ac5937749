"""A search of a model's release notes, however many there are."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from casebench.data import clock
from casebench.data.series import Event
from casebench.data.wording import shortened, words_in
from casebench.evidence.drilling.arguments import End, Start
from casebench.evidence.drilling.reach import Reach
from casebench.evidence.items import Evidence, EvidenceItem
from casebench.evidence.kinds.asked import NOTE_SEARCH
from casebench.evidence.tools.tool import Refusal, tool

LISTED = 8
_NOTE_CHARACTERS = 300
_WHOLE_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@tool("The model's release notes that hold most of some words, rare ones counting for more; of equals, the latest.")
def search_notes(
    reach: Reach,
    words: Annotated[str, Field(description="Such as a slice's values or a feature. Empty for any.", max_length=200)],
    start: Start = None,
    end: End = None,
) -> Evidence:
    end = f"{end}T23:59:59" if end and _WHOLE_DAY.fullmatch(end) else end
    first, last = reach.time(start, "start"), reach.time(end, "end")
    if first is not None and last is not None and first > last:
        raise Refusal("start is after end.")
    notes = [n for n in reach.notes if (first is None or n.time >= first) and (last is None or n.time <= last)]
    wanted = sorted(words_in(words))
    found = ranked(notes, wanted)
    return (listing(reach, (wanted, first, last), " ".join(wanted), found[:LISTED], len(notes), len(found)),)


def ranked(notes: Sequence[Event], wanted: Sequence[str]) -> list[Event]:
    held = [words_in(note.text).intersection(wanted) for note in notes]
    counts = Counter(word for each in held for word in each)
    scores = [round(math.fsum(math.log(1 + len(notes) / counts[word]) for word in each), 9) for each in held]
    order = sorted(range(len(notes)), key=lambda place: (-scores[place], -notes[place].time, notes[place].text))
    return [notes[place] for place in order if scores[place] or not wanted]


def listing(
    reach: Reach, question: object, words: str, notes: Sequence[Event], searched: int, matching: int
) -> EvidenceItem:
    return reach.item(
        NOTE_SEARCH,
        question,
        words,
        {
            "note_times": [clock.to_iso(note.time) for note in notes],
            "note_kinds": [note.kind for note in notes],
            "note_metrics": [note.scope.metric for note in notes],
            "note_segments": [note.scope.segment for note in notes],
            "note_changes": [note.expected_change for note in notes],
            "note_texts": [shortened(note.text, _NOTE_CHARACTERS) for note in notes],
            "searched_for": words,
            "notes_searched": searched,
            "notes_matching": matching,
        },
    )
