"""Builders for what people wrote down: release notes and the validation rule."""

from casebench.data import clock
from casebench.data.series import ALL, Event
from casebench.data.wording import shortened
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import UNAVAILABLE, Values

_LISTED_NOTES = 20
_NOTE_CHARACTERS = 400
_LOOK_BACK_PERIODS = 30


def release_notes(view: CaseView) -> Values:
    """The model's recent notes. If there are too many, those that declare a change to this metric are kept first."""
    key, as_of = view.case.key, view.case.as_of
    analysis = view.analysis
    move_start = int(analysis.times[-analysis.move.periods]) if analysis else as_of
    since = move_start - _LOOK_BACK_PERIODS * view.step
    notes = [e for e in view.world.events if since <= e.time <= as_of and e.scope.model in (None, key.model)]

    def priority(note: Event) -> tuple[bool, bool, bool, int, str]:
        plain_release = note.kind == "release" and note.expected_change is None
        distance = min(abs(note.time - move_start), as_of - note.time)
        return note.scope.metric not in (None, key.metric), note.kind == "note", plain_release, distance, note.text

    listed = sorted(sorted(notes, key=priority)[:_LISTED_NOTES], key=lambda note: (note.time, note.text))
    times = view.series.times
    return {
        "notes_in_period": len(notes),
        "notes_listed": len(listed),
        "times": [clock.to_iso(note.time) for note in listed],
        "values_since": [len(times) - int(times.searchsorted(note.time)) for note in listed],
        "kinds": [note.kind for note in listed],
        "models": [note.scope.model for note in listed],
        "metrics": [note.scope.metric for note in listed],
        "segments": [note.scope.segment for note in listed],
        "expected_changes": [note.expected_change for note in listed],
        "texts": [shortened(note.text, _NOTE_CHARACTERS) for note in listed],
    }


def validation_rule(view: CaseView) -> Values:
    rule, key = view.rule, view.case.key
    owner = view.world.owner_of(key)
    if rule is None:
        return {UNAVAILABLE: "No rule covers this metric.", "owner": owner}
    values: Values = {
        "owner": owner,
        "applies_to_segment": rule.scope.segment or ALL,
        "lower_limit": rule.lower,
        "upper_limit": rule.upper,
        "better": rule.better,
    }
    if len(view.series):
        latest = float(view.series.values[-1])
        margins = [latest - rule.lower] if rule.lower is not None else []
        margins += [rule.upper - latest] if rule.upper is not None else []
        values["margin_to_nearest_limit"] = view.amount(min(margins)) if margins else None
    return values
