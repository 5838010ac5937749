"""Whether an announced change fits a movement in time, scope and size.

Only a note's kind, scope, time and expected change are read. Its text is never interpreted, so no wording can
explain a movement away, and no instruction in it has any effect. A note that only people can weigh is quoted to them.
"""

import math

from casebench.core.agents.offline import leads, words
from casebench.core.agents.offline.facts import Facts, Fields
from casebench.core.agents.offline.signals import Doubt, Shift, Signal, Statement, beyond
from casebench.data.series import ALL

SIZE_TOLERANCE = 0.17
"""The relative error of an honest forecast of a change's size."""
WITHOUT_SIZE = 0.92
"""The most that an announcement which gives no size can explain."""
_FIELDS = ("times", "kinds", "expected_changes")


def explanation(facts: Facts, shift: Shift) -> Doubt | None:
    """The best-fitting announcement. Its weight is near 0 when it misses, and its statement then says how."""
    notes = [note for note in _general_notes(facts) if _declares_change(note)]
    timely = [note for note in notes if _scope_fit(facts, note, shift) > 0.5 and _time_fit(note, shift) > 0.5]
    candidates = [(note, note["expected_changes"]) for note in notes]
    sized = [note for note in timely if note["expected_changes"] is not None]
    if len(sized) > 1:
        candidates.append((sized[0], sum(note["expected_changes"] for note in sized)))
    return max((_weigh(facts, shift, *candidate) for candidate in candidates), key=lambda d: d.weight, default=None)


def absent_change(facts: Facts) -> Signal | None:
    """A large change was announced and did not come: something else may have cancelled it."""
    base = facts["historical_baseline"]
    here = Shift(facts.key.segment, 1, 0.0, 0.0)
    for note in reversed(_general_notes(facts)):
        expected, since = note["expected_changes"], note["values_since"]
        if not expected or not _declares_change(note) or _scope_fit(facts, note, here) < 1 or not 2 <= since <= 20:
            continue
        if base["level_settled_at"] or since > base["baseline_points"]:
            continue
        recent = facts["metric_snapshot"].get("recent_values", [])[-min(since, 4) :]
        came = (sum(recent) / len(recent) - base["expected_value"] if recent else base["latest_change"]) / expected
        size = expected / base["usual_spread"]
        probability = 0.85 * beyond(abs(size) * math.sqrt(min(since, 4)), 4.5, 1.5) * beyond(-came, -0.35, 12)
        text = f"{_named(note)} expected a change of {expected:+,.12g}, which has not appeared."
        return Signal("masked_shift", probability, -size, Statement(text, "release_notes", _FIELDS))
    return None


def unverified(facts: Facts, shift: Shift) -> tuple[Statement, bool] | None:
    """The note in scope that lies nearest to the start of a move and declares no change to check, and whether it may
    explain the move: it came just as that began, or names the metric. A reported incident only bears it out."""
    notes = (note for note in _general_notes(facts) if not _declares_change(note))
    near = [note for note in notes if min(_scope_fit(facts, note, shift), _time_fit(note, shift, any_hour=True)) > 0.5]
    if not near:
        return None
    note = min(near, key=lambda note: (note["metrics"] is None, abs(_early(note, shift, any_hour=True))))
    blur = min(_blur(shift) / 2, 1.0)
    fits = note["metrics"] is not None or -blur <= _early(note, shift, any_hour=True) <= note["date_only"] + blur
    apart = "came before it" if _early(note, shift, any_hour=True) >= 0 else "came later"
    text = f"{_named(note)} {'says' if fits else apart}: {words.quotation(note['texts'])}"
    said = Statement(text + ("" if text[-2] in ".!?…" else "."), "release_notes", ("times", "texts"))
    return said, fits and note["kinds"] != "incident"


def _declares_change(note: Fields) -> bool:
    sized_release = note["kinds"] == "release" and note["expected_changes"] is not None
    return bool(sized_release or note["kinds"] in ("definition_change", "planned_change"))


def _weigh(facts: Facts, shift: Shift, note: Fields, expected: float | None) -> Doubt:
    scope, time = _scope_fit(facts, note, shift), _time_fit(note, shift)
    size = WITHOUT_SIZE if expected is None else _size_fit(expected, shift)
    own = note["expected_changes"]
    said = f"{_named(note)}, {words.quotation(note['texts'])}, "
    said += "gives no size" if own is None else f"expected a change of {own:+,.12g}"
    if scope < 0.5:
        text = f"{_named(note)} concerns another metric or segment."
    elif time < 0.5:
        when = "after" if note["values_since"] < shift.periods else "well before"
        text = f"{said}, but came {when} the move began."
    elif size < 0.5:
        text = f"{said}, which does not fit the move."
    else:
        text = f"{said}, and fits the move in {'time and scope' if expected is None else 'time, scope and size'}."
    mechanism = "definition_change" if note["kinds"] == "definition_change" else "planned_change"
    return Doubt(mechanism, scope * time * size, Statement(text, "release_notes", _FIELDS))  # type: ignore[arg-type]


def _scope_fit(facts: Facts, note: Fields, shift: Shift) -> float:
    if note["metrics"] not in (None, facts.key.metric) or note["segments"] not in (None, ALL, shift.segment):
        return 0.0
    # A note on everything, with no size, would excuse any move that happened to coincide with it.
    vague = note["models"] is None and note["metrics"] is None and note["expected_changes"] is None
    return 0.75 if vague else 1.0


def _time_fit(note: Fields, shift: Shift, any_hour: bool = False) -> float:
    early, blur = _early(note, shift, any_hour), _blur(shift)
    return beyond(-early, -(4.0 + blur), 1.5) * beyond(early, -(1.6 + blur), 3.0) if note["values_since"] else 0.0


def _early(note: Fields, shift: Shift, any_hour: bool) -> int:
    """The periods by which it came before the move. With `any_hour`, or with no time of day, its day counts as one."""
    early: int = note["values_since"] - shift.periods
    return (
        max(early - max(note["values_that_day"] - 1, 0), 0) if early > 0 and (any_hour or note["date_only"]) else early
    )


def _blur(shift: Shift) -> float:
    """The start of a move is known to about as many periods as it takes to stand out from the noise."""
    noise = (shift.error / shift.change) ** 2 * shift.periods if shift.change else math.inf
    return min(6 * noise, 6.0) + (shift.periods * 0.4 if shift.gradual else 0.0)


def _size_fit(expected: float, shift: Shift) -> float:
    gap = (shift.change - expected) / math.hypot(shift.error, SIZE_TOLERANCE * expected, 1e-300)
    return beyond(-abs(gap), -2.9, 2.5) if expected * shift.change > 0 else 0.0


def _named(note: Fields) -> str:
    kind = "incident note" if note["kinds"] == "incident" else note["kinds"].replace("_", " ")
    return f"The {kind} of {words.when(note['times'])}"


def _general_notes(facts: Facts) -> list[Fields]:
    """One that names a slice is weighed against that slice, not against the total."""
    notes = facts.rows("release_notes")
    return (
        [note for note in notes if not leads.named_values(facts, note["texts"])] if facts.asked("contents") else notes
    )
