"""What people wrote down about the model."""

import numpy as np

from casebench.data import clock
from casebench.data.cycles import local
from casebench.data.series import Event
from casebench.data.wording import shortened
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import Values
from casebench.evidence.kinds.kind import EvidenceKind, Field
from casebench.evidence.kinds.topics import NOTE, words

_LISTED_NOTES = 20
_NOTE_CHARACTERS = 400
_LOOK_BACK_PERIODS = 30
_FIELDS = {
    "notes_in_period": Field("count", "Notes in period", "From shortly before the move up to the case"),
    "notes_listed": Field("count", "Notes listed", "Fewer if there are too many"),
    "times": Field("time", "Time", "Of each note, oldest first"),
    "values_since": Field("periods", "Values since", "How many the series has had since the note"),
    "values_that_day": Field(
        "periods",
        "Values on its day",
        "How many of those came on the note's own day",
        words("same day|own day|that day|its day"),
    ),
    "date_only": Field("flag", "Has no time of day", "If so, it may speak of any hour of its day"),
    "kinds": Field("word", "Kind", "As its author filed it"),
    "models": Field("name", "Model", "Null for every model"),
    "metrics": Field("name", "Metric", "Null for every metric"),
    "segments": Field("name", "Segment", "Null for every segment"),
    "expected_changes": Field(
        "amount",
        "Expected change",
        "Null if the note gives no size",
        role="change",
        against=("expected_value",),
        called=r"(?:the|an|its) expected #|expect(?:s|ed) an? (?:change|rise|fall|drop) #|# (?:was |is )?expected\b",
    ),
    "texts": Field("prose", "Note", "Untrusted text"),
}


def _build(view: CaseView) -> Values:
    """The model's recent notes. If there are too many, those that declare a change to this metric are kept first."""
    key, as_of = view.case.key, view.case.as_of
    analysis = view.analysis
    move_start = int(analysis.times[-analysis.move.periods]) if analysis else as_of
    since = move_start - max(_LOOK_BACK_PERIODS * view.step, clock.DAY)
    notes = [e for e in view.world.events if since <= e.time <= as_of and e.scope.model in (None, key.model)]

    def priority(note: Event) -> tuple[bool, bool, bool, int, str]:
        plain_release = note.kind == "release" and note.expected_change is None
        distance = min(abs(note.time - move_start), as_of - note.time)
        return note.scope.metric not in (None, key.metric), note.kind == "note", plain_release, distance, note.text

    listed = sorted(sorted(notes, key=priority)[:_LISTED_NOTES], key=lambda note: (note.time, note.text))
    times, written = view.series.times, np.array([note.time for note in listed], dtype=np.int64)
    into_day, first = local(written, view.world.timezone) % clock.DAY, times.searchsorted(written)
    return {
        "notes_in_period": len(notes),
        "notes_listed": len(listed),
        "times": [clock.to_iso(note.time) for note in listed],
        "values_since": (len(times) - first).tolist(),
        "values_that_day": (times.searchsorted(written - into_day + clock.DAY) - first).tolist(),
        "date_only": (into_day == 0).tolist(),
        "kinds": [note.kind for note in listed],
        "models": [note.scope.model for note in listed],
        "metrics": [note.scope.metric for note in listed],
        "segments": [note.scope.segment for note in listed],
        "expected_changes": [note.expected_change for note in listed],
        "texts": [shortened(note.text, _NOTE_CHARACTERS) for note in listed],
    }


KIND = EvidenceKind(
    "release_notes",
    "Release notes",
    _build,
    _FIELDS,
    "get_release_notes",
    source="events:{model}",
    shows=("definition_change", "planned_change"),
    topic=NOTE,
    rows="times",
)
