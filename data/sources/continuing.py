"""Which stored model a file continues, when only the file's name says what model it holds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from casebench.data.errors import InputError
from casebench.data.rhythm import rhythm_of
from casebench.data.series import Series, World
from casebench.data.sources.merge import renamed
from casebench.data.sources.records import Note, Reading
from casebench.data.terms import option, passing
from casebench.data.windows import FIRST_WINDOW
from casebench.data.wording import listed, quoted

_YEAR, _MONTH, _DAY, _GAP = r"(19|20)\d\d", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])", r"[-_.,\s]"
_CLOCK = rf"((t|{_GAP}|\sat\s)?([01]\d|2[0-3])([-_.:h]?[0-5]\d){{1,2}}z?(?![-.]\d))?"
_MONTH_NAME = (
    r"(?<![^\W\d_])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|nov(ember)?|dec(ember)?)"
)
# In this order, so that the 1 of `model_1_2026-12-07` is not taken for a month.
_MARKS = [
    re.compile(rf"(?<!\d)({mark})(?![^\W_])")
    for mark in (
        rf"{_YEAR}({_GAP}\d\d?{_GAP}\d\d?|{_MONTH}{_DAY}){_CLOCK}",
        rf"(\d\d?[-.]\d\d?[-.]{_YEAR}|{_DAY}[-_]?{_DAY}[-_]?{_YEAR}|{_DAY}[-.]{_DAY}[-.]\d\d){_CLOCK}",
        rf"{_YEAR}{_GAP}?({_MONTH}|q[1-4]|(w|wk|week|[ck]w){_GAP}?\d\d?|{_MONTH_NAME}({_GAP}?\d\d?)?)",
        rf"({_DAY}{_GAP}?|[1-9][-\s]?)?{_MONTH_NAME}({_GAP}?\d\d?(?!\d))?({_GAP}*{_YEAR})?",
        rf"(?<![^\W\d_])((wk|week|[ck]w){_GAP}?\d\d?|w[0-5]\d|q[1-4](?={_GAP}{_YEAR}))({_GAP}{_YEAR})?",
        rf"{_MONTH}[-.]{_YEAR}|1[5-9]\d{{8}}(\d{{3}})?",
    )
]
_COPY = re.compile(rf"^copy of\s|{_GAP}copy(\s\d+)?(?![^\W_])|\(\d{{1,3}}\)")
_TELLING = 3
"""Fewer values than this may be equal, or differ, by chance."""
_MOST = 0.8
"""Not all, since a longer file may revise a few values."""
_NEAR = 24
_SAME_WINDOWS = "windows (they are counted from each file's start, so a longer history must come as one file)"
_Model = Sequence[Series]


class WhichModel(InputError):
    """A file may hold more of the model `stored`, or one of its own, called `stem`. Only the user can know.

    If it `replaces`, taking it for that model puts its values in place of stored ones.
    """

    def __init__(self, stem: str, stored: str, doubt: str, *, replaces: bool = False) -> None:
        self.stem, self.stored, self.doubt, self.replaces = stem, stored, doubt, replaces
        super().__init__(
            f"{doubt}, so nothing was stored. If it is that model{' and should replace its values' * replaces}, "
            f"{passing('monitored', quoted(stored))}. If it is another, {passing('monitored', quoted(stem))}. "
            "Import the file by itself for that."
        )


def undated(stem: str) -> str:
    """What a file's name has in common with next week's: `loans` for `Loans_2026-12-07 (1)`."""
    name = _COPY.sub(" ", stem.casefold())
    for mark in _MARKS:
        name = mark.sub(" ", name)
    return " ".join(re.findall(r"[^-_.,\s()]+", name))


def continued(stored: World | None, reading: Reading) -> Reading:
    """With each model that is named after its file under the name of the one that it continues.

    Raises `WhichModel` where the names say one thing and the data another. Applying it again changes nothing.
    """
    if not reading.stems:
        return reading
    held, numbered = stored.by_model if stored else {}, reading.window_rows is not None
    read = World("", reading.series).by_model
    stems = sorted(reading.stems & read.keys(), key=lambda stem: (_end(read[stem]), stem))
    names = {stem: stem for stem in stems if stem in held}
    for stem in (each for each in stems if each not in held):
        if namesakes := [name for name in held if _differ_by_mark(name, stem)]:
            names[stem] = _continued_by_name(stem, read[stem], {name: held[name] for name in namesakes}, numbered)
            continue
        # Files of one import with other values for the same times are two models, whatever their names.
        earlier = (each for each in names if _differ_by_mark(each, stem))
        names[stem] = next((names[e] for e in earlier if _agreement(read[e], read[stem], numbered) != "differs"), stem)
    moved = {stem: name for stem, name in names.items() if name != stem}
    reading = replace(renamed(reading, moved), notes=(*reading.notes, *_notes(moved))) if moved else reading
    read = World("", reading.series).by_model
    absent = {name: series for name, series in held.items() if name not in read}
    for stem in sorted(reading.stems & read.keys() - held.keys()):
        _ask_if_alike(stem, read[stem], absent, numbered)
    return reading


def ask_if_contradicted(stored: World, reading: Reading, models: Mapping[str, str]) -> None:
    """`models` has the stems of files that were taken for a stored model without the user's saying so this time."""
    read = World("", reading.series).by_model
    for stem, name in models.items():
        if name in read and name in stored.by_model and name != stem:
            _continued_by_name(stem, read[name], {name: stored.by_model[name]}, reading.window_rows is not None)


def _differ_by_mark(one: str, other: str) -> bool:
    def marked(name: str) -> bool:
        return any(mark.search(name.casefold()) for mark in (_COPY, *_MARKS))

    return undated(one) == undated(other) and (marked(one) or marked(other))


def _continued_by_name(stem: str, new: _Model, namesakes: Mapping[str, _Model], numbered: bool) -> str:
    """Of several, the one that the file repeats, else the one that reaches furthest."""
    found = {name: _agreement(old, new, numbered) for name, old in namesakes.items()}
    name = max(found, key=lambda each: (found[each] == "repeats", found[each] is None, _end(namesakes[each])))
    if found[name] == "differs":
        same = _SAME_WINDOWS if numbered else "times"
        doubt = (
            f"The file {quoted(stem)} is named like those of {quoted(name)}, but has other values for the same {same}"
        )
        raise WhichModel(stem, name, doubt, replaces=True)
    return name


def _ask_if_alike(stem: str, new: _Model, stored: Mapping[str, _Model], numbered: bool) -> None:
    metrics = {one.key.metric for one in new}
    alike = {name: old for name, old in stored.items() if any(one.key.metric in metrics for one in old)}
    start = f"The file {quoted(stem)} would be a new model, but it"
    for name, old in alike.items():
        if _agreement(old, new, numbered) == "repeats":
            raise WhichModel(stem, name, f"{start} repeats the values of {quoted(name)}")
    for name, old in alike.items():
        if _takes_up(old, new):
            raise WhichModel(stem, name, f"{start} has the metrics of {quoted(name)}, and takes up where that ends")


def _pairs(old: _Model, new: _Model) -> Iterator[tuple[Series, Series]]:
    before = {one.key[1:]: one.observed() for one in old}
    pairs = ((before[one.key[1:]], one.observed()) for one in new if one.key[1:] in before)
    return ((was, now) for was, now in pairs if len(was) and len(now))


def _agreement(old: _Model, new: _Model, numbered: bool) -> Literal["repeats", "differs"] | None:
    """Two models that score one population share their volume and drift, so one series that differs is no repeat."""
    found = Counter(_series_agreement(was, now, numbered) for was, now in _pairs(old, new))
    if found["differs"] > found["repeats"]:
        return "differs"
    return "repeats" if found["repeats"] and not found["differs"] else None


def _series_agreement(old: Series, new: Series, numbered: bool) -> Literal["repeats", "differs"] | None:
    times, at_old, at_new = np.intersect1d(old.times, new.times, assume_unique=True, return_indices=True)
    was, now = old.values[at_old], new.values[at_new]
    values, counts = np.unique(old.values, return_counts=True)
    # Unrelated series agree wherever both rest at 0, or at the same usual value.
    telling = (was != now) | ~np.isin(was, [0, values[counts.argmax()] if counts.max() > 1 else 0])
    if numbered and old.sampling_errors is not None:
        telling &= times >= FIRST_WINDOW
    compared, equal = int(telling.sum()), int((telling & np.isclose(was, now, rtol=1e-9, atol=0)).sum())
    if equal >= min(_TELLING, len(old)) and equal > _MOST * compared:
        return "repeats"
    return "differs" if compared >= (1 if numbered else _TELLING) and equal < (1 - _MOST) * compared else None


def _takes_up(old: _Model, new: _Model) -> bool:
    """With the very next period, and in most series at about the same level."""
    pairs = list(_pairs(old, new))
    if len(pairs) < _MOST * len(new) or 2 * len(pairs) <= len(old):
        return False
    longest = max((was for was, _ in pairs), key=len)
    gap = min(int(now.times[0]) for _, now in pairs) - _end(old)
    rhythm = rhythm_of(longest.times)
    holding = sum(_level_holds(*each) for each in pairs)
    return 0 <= gap <= rhythm.pause + rhythm.step // 2 and holding >= _MOST * len(pairs)


def _level_holds(old: Series, new: Series) -> bool:
    recent, first = old.values[-_NEAR:], float(np.median(new.values[:_TELLING]))
    slack = max(float(np.ptp(recent)), 0.25 * abs(float(np.median(recent))))
    return bool(recent.min() - slack <= first <= recent.max() + slack)


def _end(model: _Model) -> int:
    return max(int(one.times[-1]) for one in model)


def _notes(moved: Mapping[str, str]) -> Iterator[Note]:
    for name in dict.fromkeys(moved.values()):
        files = [quoted(stem) for stem, target in moved.items() if target == name]
        yield Note(
            "assumed",
            f"{listed(files, most=3)} continue{'s' * (len(files) == 1)} the model {quoted(name)}, since the names "
            f"differ only by a date or a copy's mark; {option('monitored', 'NAME')} changes that",
        )
