"""Each kind of sentence is parsed out of real findings and recomputed from the raw series, with numpy alone.

A claim about the expected level is checked on made series, whose true level is known and whose noise is 1.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

import numpy as np
import pytest

from casebench.data import clock
from casebench.data.series import ALL, Event, Rule, Scope, Series, World
from casebench.data.synthetic import Exam, plant
from support.analysis import analyse, stepped
from support.findings import KEY, START, noise, series

FIT = 1.0
"""How far a fitted level may lie from the true one, in standard deviations of the noise."""
PARTS = {
    "<n>": r"([-+]?\d(?:[\d,]*\d)?(?:\.\d+)?)",
    "<date>": r"((?:\d+ )?[A-Z][a-z]+ \d{4}(?: at \d\d:\d\d UTC)?)",
    "<side>": "(above|below)",
}
SIGN = {"above": 1, "below": -1, "rose": 1, "fell": -1, "up": 1, "down": -1, "with": 1, "against": -1}


@dataclass
class Seen:
    own: Series
    world: World
    as_of: int
    levels: dict | None = None

    def __post_init__(self):
        others = [each for each in self.world.series if each is not self.own]
        finding = analyse(self.own, *others, events=self.world.events, rules=self.world.rules, as_of=self.as_of).finding
        self.observations, self.text = finding.observations, "\n".join([finding.summary, *finding.observations])
        self.rows = self.own.times <= self.as_of
        known = self.rows & ~np.isnan(self.own.values)
        self.times, self.values = self.own.times[known], self.own.values[known]
        self.level = self.levels[self.own.key][known] if self.levels else None
        self.away = self.values - self.level if self.levels else None

    def at(self, date):
        return self.times.tolist().index(moment(date))

    def shows(self, text, value):
        """To the last digit shown, with a little room for a number that was rounded twice."""
        digits = text.lstrip("+-").replace(",", "")
        unit = 10.0 ** (-len(digits.partition(".")[2]) if "." in digits else max(len(digits) - 3, 0))
        return abs(number(text) - value) <= 0.56 * unit + 0.005 * self.values.std()

    def expects(self, text, start=-1):
        return self.level is None or abs(number(text) - self.level[start:].mean()) <= FIT

    def allowing_for_samples(self):
        sizes = np.ones(1) if self.own.sample_sizes is None else self.own.sample_sizes
        return self.away * np.sqrt(np.minimum(sizes / np.median(sizes), 1))

    def moved_too(self, field):
        """Of the series that differ in `field`, whether each one's true level ended up the way that this one did."""
        others = [key for key in self.levels if getattr(key, field) not in (getattr(self.own.key, field), ALL)]
        values = {key: self.world.by_key[key].values for key in others}
        ends = {key: (values[key][-5:] - self.levels[key][-5:]).mean() * np.sign(self.away[-1]) for key in others}
        return {getattr(key, field): end > 2 * FIT for key, end in ends.items()}


def number(text):
    return float(text.replace(",", ""))


def moment(date):
    form = "%d %B %Y at %H:%M UTC" if "UTC" in date else "%d %B %Y" if date[0].isdigit() else "%B %Y"
    return int(datetime.strptime(date, form).replace(tzinfo=UTC).timestamp()) * clock.SECOND


def made(seed):
    def case(move=0.0, level=50.0, others=(), count=120, step=clock.DAY, late=0, events=(), rules=(), **columns):
        level = np.broadcast_to(level, count)
        moves = {KEY: move} | {KEY._replace(**names): theirs for names, theirs in others}
        every = [
            series(level + each + noise(count, 0, seed=100 * seed + n), key, step, **columns)
            for n, (key, each) in enumerate(moves.items())
        ]
        world = World("made", tuple(every), tuple(events), tuple(rules))
        return Seen(every[0], world, int(every[0].times[-1]) + late * step, dict.fromkeys(moves, level))

    def end(size, periods, count=120):
        return stepped(np.zeros(count), size, periods)

    def bumps(size, *places):
        return np.where(np.isin(np.arange(120), places), size, 0.0)

    way, sizes = (-1) ** seed, np.random.default_rng(seed).integers(300, 3000, 120)
    step, weekly = end(8 * way, 9), 50 + way * bumps(30, *range(0, 120, 7))
    yield from (case(), case(step), case(end(9 * way, 1)), case(end(way * np.linspace(0, 9, 30), 30)))
    yield from (case(end(way * np.array([9, 10, 15]), 3)), case(end(way * np.array([25, 30]), 2)))
    yield from (case(end(way * np.array(last), 2), weekly) for last in ([6, 9], [14, 24]))
    yield case(end(9 * way, 1, 480), 50 + 8 * np.sin(np.arange(480) * np.pi / 12 - 1), count=480, step=clock.HOUR)
    yield case(bumps(16, 113, 114, 115) + end(7, 4), sample_sizes=stepped(np.full(120, 5000.0), -4800, 4))
    yield case(level=weekly, others=[({"segment": f"s{n}"}, step * (not n)) for n in range(3)])
    yield case(end(way * np.array([9, 4, 12, 5, 14, 6]), 6), sample_sizes=sizes)
    yield case(bumps(14 * way, 11, 27, 52, 71, 97) + end(9 * way, 1))
    yield case(bumps(10 * way, 40) + end(12 * way, 1))
    yield case(bumps(10 * way, *range(20, 25), *range(61, 66)) + end(6 * way, 5))
    yield from (case(bumps(9 * way, 112, 113, 114, 115)), case(level=50 + bumps(9 * way, *range(0, 120, 7))))
    yield case(end(8, 1), sample_sizes=stepped(np.full(120, 5000.0), -4950, 1))
    yield case(end(noise(12, 0, 8, seed + 50), 12))
    yield from (case(end(9, 2, 10), count=10), case(count=5), case(late=4), case(end(np.nan, 7)))
    yield case(bumps(np.nan, *range(111, 118)), late=3)
    yield case(bumps(np.nan, 111, 112, 114, 115, 116, 118))
    yield from (case(step, rules=[Rule(Scope(), lower=50 - room, upper=50 + room)]) for room in (4, 15))
    for moved in (1, 4, 5):
        yield case(step * (moved > 1), others=[({"segment": f"s{n}"}, step * (n < moved)) for n in range(5)])
    yield case(step, others=[({"model": f"m{n}"}, step * (n > 0)) for n in range(5)])
    for moved in (0, 4, 5):
        seen = case(others=[({"segment": f"s{n}"}, step * (n <= moved)) for n in range(6)])
        yield Seen(seen.world.series[1], seen.world, seen.as_of, seen.levels)
    seen = case(step, others=[({"segment": f"s{n}"}, step * (n < 2)) for n in range(6)])
    yield Seen(seen.world.series[1], seen.world, seen.as_of, seen.levels)
    for day in (95, 111, 117):
        yield case(step, events=[Event(START + day * clock.DAY, "x", Scope(KEY.model), "planned_change", 8.0 * way)])


@pytest.fixture(scope="module")
def cases():
    exam = [Seen(p.world.by_key[p.case.key], p.world, p.case.as_of) for p in plant(Exam("test", 120, seed=3))]
    return exam + [case for seed in range(4) for case in made(seed)]


def stayed(c, way, before, after, date):
    start, gap = c.at(date), number(after) - number(before)
    nearer_the_new = (c.values[start:] - number(before)) / gap > 0.45
    was_there = abs(np.median(c.values[max(0, start - 20) : start]) - number(before)) < abs(gap) / 2
    right = c.shows(after, c.values[start:].mean()) and c.expects(before, start) and gap * SIGN[way] > 0
    return right and nearer_the_new.all() and was_there


def drifted(c, way, date, now, expected):
    since = c.values[c.at(date) :] if c.level is None else c.away[c.at(date) :]
    sloped = c.level is None or np.polyfit(np.arange(len(since)), since, 1)[0] * SIGN[way] > 0
    ends = (number(now) - number(expected)) * SIGN[way] > 0
    return sloped and ends and c.shows(now, c.values[-1]) and c.expects(expected)


def well_away(c, side, what, date):
    level = c.level[-1] if what == "that" else c.level
    return ((c.values - level)[c.at(date) :] * SIGN[side] > 2 * FIT).all()


def occasions(c, side, long, margin):
    """Separate earlier stretches as far out as the present one, give or take `margin`."""
    away = c.allowing_for_samples() * SIGN[side]
    began = re.search(expand(r"(?:averaged \S+ since|drifted \w+ since|to about \S+ on) <date>"), c.text)
    assert began or not long, f"As long as what? {c.text}"
    width = len(away) - c.at(began[1]) if long else 1
    present = max(width, int(np.argmax(away[::-1] < away[-1] / 3)))
    means = np.convolve(away[:-present], np.ones(width) / width, "valid")
    reached = np.flatnonzero(means >= away[-width:].mean() + margin)
    return len(reached) and 1 + np.count_nonzero(np.diff(reached) > width)


def recurs(c, side, long, count, date):
    least, most = (occasions(c, side, long, margin) for margin in (FIT / 4, -FIT / 4))
    return min(least, most) <= int(count or 1) <= max(least, most) and moment(date) >= c.times[0] - clock.DAY


def limit(c, value, still, side, bound):
    rule = next(rule for rule in c.world.rules if number(bound) in (rule.lower, rule.upper))
    past = c.values[-1] > rule.upper if number(bound) == rule.upper else c.values[-1] < rule.lower
    sides = [(each - number(bound)) * SIGN[side] > 0 for each in (c.values[-1], number(value))]
    return c.shows(value, c.values[-1]) and all(sides) and past != bool(still)


def came_back(c, value, date, share, allowing):
    peak, returned = c.at(date), 1 if share == "all" else number(share[:-4]) / 100
    away = c.allowing_for_samples() if allowing and c.levels else c.away
    left = away is None or np.abs(away[-3:] - away[peak] * (1 - returned)).min() <= 1.5 * FIT
    return c.shows(value, c.values[peak]) and peak < len(c.values) - 1 and left


def season(c, cycle, earlier, now):
    length = {"day": clock.DAY, "week": clock.WEEK}[cycle] // (c.times[1] - c.times[0])
    stood = (c.values - np.median(c.level))[::-length]
    return all(
        abs(number(said) - true) <= 2 * FIT for said, true in zip([now, *earlier.split(", ")], stood, strict=False)
    )


def against_typical(c, column, now, typical, scale=1):
    known = scale * column[c.rows & ~np.isnan(column)]
    low, high = np.quantile(known[: len(known) // 2], [0.1, 0.9])
    return c.shows(now, known[-1]) and 0.95 * low <= number(typical) <= 1.05 * high


def stuck(c, run, earlier):
    *before, last = (len(list(same)) for _, same in groupby(c.values))
    return (int(run), int(earlier)) == (last, max(before))


def stale(c, age, record):
    gaps = np.diff(c.times)
    waited = c.as_of - c.times[-1]
    return number(age) == pytest.approx(waited / np.median(gaps), rel=0.03) and (not record or waited > gaps.max())


def absent(c, count, periods):
    start = c.as_of - (int(periods) - 0.5) * np.median(np.diff(c.own.times))
    return int(count) == int(periods) - np.count_nonzero(c.times > start)


def segment(c, name, change, side, level, value, date):
    part = c.world.by_key[c.own.key._replace(segment=name)]
    values, since = part.values[part.times <= c.as_of], part.times[part.times <= c.as_of] >= moment(date)
    away = (values - (np.nanmedian(values[~since]) if level == "usual" else c.level))[since] * SIGN[side]
    return c.shows(value, values[-1]) and 0.9 * np.nanmin(away) <= number(change) <= 1.1 * np.nanmax(away)


def segments(c, how_many):
    share = np.mean(list(c.moved_too("segment").values()))
    return {"Every": share == 1, "Most": 0.5 < share < 1, "No": share == 0}[how_many]


def peers(c, *names):
    moved = c.moved_too("model")
    return np.mean(list(moved.values())) > 0.5 and all(moved[name] for name in names)


def linked(c, way, name, periods):
    keys = [key for key in c.world.by_key if key._replace(metric=c.own.key.metric) == c.own.key]
    other = c.world.by_key[next(key for key in keys if key.metric.replace("_", " ") == name.lower())]
    jumps = np.diff([each.values[c.rows][: -int(periods)] for each in (c.own, other)])
    return np.corrcoef(jumps[:, ~np.isnan(jumps).any(axis=0)])[0, 1] * SIGN[way] > 0.4


def noted(c, date, text="", change=None):
    notes = [note for note in c.world.events if 0 <= note.time - moment(date) < 60 * clock.SECOND]
    sized = [note for note in notes if change is None or note.expected_change == pytest.approx(number(change))]
    return any(note.text.startswith(text.rstrip("…")) and note.time <= c.as_of for note in sized)


def timed(c, date, when):
    early = (c.times[np.argmax(np.abs(c.away) > 4)] - moment(date)) / clock.DAY
    return early < 0 if "after" in when else early > 3 if "well before" in when else abs(early) <= 1


ANY_SERIES = {
    "was <n> (?:on|in) <date>, where about <n> was": lambda c, value, date, expected: (
        c.shows(value, c.values[-1]) and moment(date) == c.times[-1] and c.expects(expected)
    ),
    "was <n> (?:on|in) <date>, as expected": lambda c, value, date: (
        c.shows(value, c.values[-1]) and moment(date) == c.times[-1] and c.expects(value)
    ),
    "has averaged <n> since <date>, where about <n> was": lambda c, mean, date, expected: (
        c.shows(mean, c.values[c.at(date) :].mean()) and c.expects(expected, c.at(date))
    ),
    "(rose|fell) from about <n> to about <n> (?:on|in) <date> and has stayed there": stayed,
    "has drifted (up|down) since <date>, and is now <n> where about <n> was": drifted,
    "At <n> it is (still )?<side> the limit of <n>": limit,
    r"reached <n> (?:on|in) <date> and has since come (all|\d+% of) the way back(, allowing for sample)?": came_back,
    "rests on <n> records?, against a typical <n>": lambda c, *said: against_typical(c, c.own.sample_sizes, *said),
    "<n>% of records have missing inputs, against a typical <n>%": lambda c, *said: against_typical(
        c, c.own.missing_rates, *said, scale=100
    ),
    "The last <n> values are identical; the longest earlier run was <n>": stuck,
    "arrived <n> periods before this case(, a longer gap than any before)?": stale,
    "<n> of the last <n> periods have no value": absent,
    "The series has only <n> values?, too few": lambda c, count: int(count) == len(c.values),
    "The history has only <n> values, too few": lambda c, count: int(count) == len(c.values),
    r"Segment (\S+) is about <n> <side> its (usual) level, at <n>, in a move that dates from <date>": segment,
    "usually moves (with|against) (.+?), but has not for <n> period": linked,
    "of <date>(?: says:| came before it:| came later:|,) “(.*?)”(?:, expected a change of <n>)?": noted,
    "of <date> expected a change of <n>, which has not": lambda c, date, change: noted(c, date, change=change),
    "of <date> concerns another metric or segment": noted,
}
KNOWN_LEVEL = {
    "has been well <side> (that|the expected level) since <date>": well_away,
    "is <n> standard deviations <side>": lambda c, size, side: (
        number(size) * SIGN[side] * c.away[: len(c.away) * 3 // 4].clip(-3, 3).std()
        == pytest.approx(c.away[-1], rel=0.35, abs=FIT)
    ),
    "been this far <side> the expected level( for as long)? (?:once|on <n> occasions) before, since <date>": recurs,
    "has been nearly this far <side> the expected level( for as long)? before": lambda c, side, long: (
        occasions(c, side, long, -0.4 * abs(c.away[-1]) - FIT / 4) and not occasions(c, side, long, FIT / 4)
    ),
    "o earlier episode since <date> was this far <side> the expected level( for as long)?": lambda c, _, *how: (
        not occasions(c, *how, FIT / 4)
    ),
    "went <side> the expected level (?:on|in) <date>, and has come back": lambda c, side, date: (
        c.away[c.at(date)] * SIGN[side] > 0 and c.away[-1] * SIGN[side] < (c.away[c.at(date) :] * SIGN[side]).max() / 2
    ),
    r"At the same point of earlier (\w+)s it stood (.+?) from its level; now it stands <n>": season,
    "scatter <n> times as widely": lambda c, ratio: 0.4 < number(ratio) * c.away[:-12].std() / c.away[-10:].std() < 2.5,
    "That is within its usual variation": lambda c: abs(c.away[-1]) < 3 + FIT,
    "is back after an excursion": lambda c: np.abs(c.allowing_for_samples()[-3:]).min() < 2 + FIT / 2,
    "has come part of the way back from an excursion": lambda c: FIT < abs(c.away[-1]) < np.abs(c.away[-24:]).max(),
    r"Segment (\S+) is about <n> <side> its (expected) level, at <n>, in a move that dates from <date>": segment,
    "(Every) (?:other )?segment moved the same way": segments,
    "(Most) (?:other )?segments moved the same way": segments,
    "(No) other segment moved with it": segments,
    "The whole population moved the same way": lambda c: (c.world.by_key[KEY].values - c.level)[-1] / c.away[-1] > 0.3,
    r"Most other models moved the same way at the same time, among them (\w+) and (\w+)": peers,
    "change of <date>, “x”.*(came after|came well before|and fits) the move": timed,
}


def expand(pattern):
    return re.sub("<[a-z]+>", lambda part: PARTS[part[0]], pattern)


@pytest.mark.parametrize("pattern", ANY_SERIES | KNOWN_LEVEL)
def test_a_sentence_is_true_of_the_raw_series(cases, pattern):
    holds, checkable = (ANY_SERIES | KNOWN_LEVEL)[pattern], [c for c in cases if c.levels or pattern in ANY_SERIES]
    said = [(c, found) for c in checkable for found in re.finditer(expand(pattern), c.text)]
    assert said, "No finding has this kind of sentence."
    assert [found[0] for c, found in said if not holds(c, *found.groups())] == []


def test_no_sentence_with_a_figure_goes_unchecked(cases):
    known = re.compile("|".join(map(expand, ANY_SERIES | KNOWN_LEVEL)))
    assert [text for c in cases for text in c.observations if re.search(r"\d", text) and not known.search(text)] == []


def test_the_plain_mean_is_checked_where_a_weighted_one_would_differ(cases):
    sized = [
        (c, re.search(expand("averaged <n> since <date>"), c.text)) for c in cases if c.own.sample_sizes is not None
    ]
    moves = [(c, found[1], c.at(found[2])) for c, found in sized if found and len(c.values) == len(c.own)]
    assert not all(c.shows(mean, np.average(c.values[n:], weights=c.own.sample_sizes[n:])) for c, mean, n in moves)
