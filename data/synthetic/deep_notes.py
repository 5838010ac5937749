"""The hundreds of notes behind a deep case. Their wording never depends on whether they explain anything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from casebench.data import clock
from casebench.data.cubes import Slice
from casebench.data.series import Event, EventKind, Scope, SeriesKey
from casebench.data.synthetic.texts import text_for

FEATURES = tuple(
    f"{source}_{measure}"
    for source in ("bureau", "income", "deposit", "spending", "savings", "mortgage")
    for measure in ("age", "balance", "count", "gap", "ratio", "trend")
)
_FOR_A_SLICE = (
    "New decision rules go live for {}.",
    "The cut-off moves for {}, as the credit committee approved.",
    "A retrained scorecard replaces the old one for {}.",
    "Policy checks are reordered for {}, which should move their outcomes.",
)
_FOR_A_FEATURE = (
    "The feature {} moves to the new vendor's feed, for the first wave of customers.",
    "The feature {} will be computed over a longer window for part of the book.",
    "A revised definition of {} is rolled out to a pilot group.",
)
_OF_A_FAULT = ("Support reports slow responses for {}.", "Some requests timed out for {}; under investigation.")
_CHATTER = ("Marketing is reviewing its offers to {}.", "Audit asked for a sample of decisions on {}.")
_HISTORY_DAYS = 180
_CLEAR_DAYS = 9
"""No other change takes effect this near the start of the movement, where it might explain it by chance."""


@dataclass(frozen=True)
class Noter:
    dice: Random
    key: SeriesKey
    labels: Mapping[str, Sequence[str]]
    features: Sequence[str]
    start: int
    as_of: int

    def all(self, planned_slice: Slice, planned_feature: str, faulty_slice: Slice) -> tuple[Event, ...]:
        dice = self.dice
        notes = [self._for_slice(planned_slice, self.start), self._for_feature(planned_feature, self.start)]
        notes.append(self._naming(faulty_slice, _OF_A_FAULT, "incident", dice.randint(self.start, self.as_of)))
        for _ in range(dice.randint(260, 420)):
            time = self.as_of - dice.randrange(_HISTORY_DAYS * clock.DAY // clock.MINUTE) * clock.MINUTE
            notes += self._other(time)
        return tuple(sorted(notes, key=lambda note: (note.time, note.text)))

    def _other(self, time: int) -> list[Event]:
        dice, day = self.dice, time - time % clock.DAY
        where = {name: dice.choice(self.labels[name]) for name in dice.sample(list(self.labels), dice.randint(1, 3))}
        sort = dice.choices(("slice", "feature", "fault", "chatter", "plain"), (3, 4, 1, 3, 9))[0]
        if sort in ("slice", "feature") and abs(day - self.start) < _CLEAR_DAYS * clock.DAY:
            return []
        if sort == "slice":
            return [self._for_slice(where, day)]
        if sort == "feature":
            return [self._for_feature(dice.choice(self.features), day)]
        if sort == "plain":
            kind: EventKind = dice.choice(("note", "release"))
            return [Event(time, text_for(kind, dice), Scope(self.key.model), kind)]
        return [self._naming(where, *((_OF_A_FAULT, "incident") if sort == "fault" else (_CHATTER, "note")), time)]

    def _for_slice(self, where: Slice, day: int) -> Event:
        return self._naming(where, _FOR_A_SLICE, "planned_change", day - self.dice.randint(60, 600) * clock.MINUTE)

    def _for_feature(self, feature: str, day: int) -> Event:
        """It is announced weeks ahead."""
        text = f"{self.dice.choice(_FOR_A_FEATURE).format(feature)} It takes effect on {clock.to_iso(day)[:10]}."
        written = day - self.dice.randint(10 * 24, 45 * 24) * clock.HOUR
        return Event(written, text, Scope(self.key.model, feature), "planned_change")

    def _naming(self, where: Slice, texts: Sequence[str], kind: EventKind, time: int) -> Event:
        who = "customers with " + " and ".join(f"{name} {value}" for name, value in where.items())
        return Event(time - time % clock.MINUTE, self.dice.choice(texts).format(who), Scope(self.key.model), kind)
