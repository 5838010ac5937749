"""The deep set: cases with far more data than a prompt holds, whose cause takes two or three steps to find.

Every case has the same furniture, so that only its fit says anything: an erratic slice, a feature that moves somewhere,
a planned change for some slice and one for some feature that take effect as the movement starts, and a reported fault.
"""

from dataclasses import dataclass
from random import Random

import numpy as np

from casebench.data import clock
from casebench.data.cases import open_case
from casebench.data.cubes import Cube, Slice, location_text, make_cube
from casebench.data.hashing import fingerprint
from casebench.data.mechanisms import BENIGN, Mechanism
from casebench.data.series import Flags, Floats, Rule, Scope, SeriesKey, World
from casebench.data.synthetic.deep_notes import FEATURES, Noter
from casebench.data.synthetic.exam import ORIGIN, Exam, Planted
from casebench.data.truth import Difficulty, Truth

_DECK: tuple[tuple[str, Mechanism], ...] = (
    ("slice_fault", "segment_failure"),
    ("slice_announced", "planned_change"),
    ("feature_fault", "segment_failure"),
    ("feature_announced", "planned_change"),
    ("fault_behind_a_plan", "segment_failure"),
    ("shift_everywhere", "level_shift"),
    ("change_of_mix", "mix_shift"),
    ("erratic_slice", "noisy_metric"),
)
_QUIET: tuple[tuple[str, Mechanism], ...] = (("nothing_to_find", "normal_variation"), _DECK[0])
DIMENSIONS = {
    "region": ("north", "south", "east", "west", "central"),
    "channel": ("web", "branch", "broker", "phone"),
    "device": ("android", "ios", "desktop"),
    "tenure": ("newcomer", "regular", "veteran"),
    "product": ("basic", "plus", "premium"),
}
_MODELS = ("card-underwriting", "auto-loan-pd", "mortgage-pd", "overdraft-limit", "pay-later-approval")
_METRICS = {"decline_rate": 0.22, "referral_rate": 0.12, "override_rate": 0.07, "fraud_flag_rate": 0.04}
_SIZES: dict[Difficulty, tuple[float, float]] = {"easy": (9, 14), "moderate": (6, 9), "ambiguous": (4, 6)}
"""In standard deviations of the slice's own daily value."""
_DAYS, _FEATURE_DAYS, _FEATURES = 56, 24, 24
_WOBBLE = 0.008
"""What every cell shares from day to day, as a share of its rate."""
_LAST_DAY = clock.from_iso("2026-11-30")


def plant_deep(exam: Exam, start: int, stop: int) -> list[Planted]:
    """Any slicing gives the same cases. Names and seeds are hashes, so neither gives the exam's seed away."""
    deck, planted = _DECK + _QUIET, []
    for index in range(exam.cases)[start:stop]:
        secret = fingerprint([exam.seed, "deep", index // len(deck)], 64)
        scenario, mechanism = Random(secret).sample(deck, len(deck))[index % len(deck)]
        planted.append(_Scene(exam.dataset, fingerprint([secret, index], 32), scenario, mechanism).planted())
    return planted


@dataclass
class _Scene:
    dataset: str
    secret: str
    scenario: str
    mechanism: Mechanism

    def __post_init__(self) -> None:
        self.dice, self.draws = Random(self.secret), np.random.default_rng(int(self.secret, 16))
        dice = self.dice
        self.key = SeriesKey(dice.choice(_MODELS), dice.choice(list(_METRICS)))
        self.labels = {name: DIMENSIONS[name] for name in sorted(dice.sample(list(DIMENSIONS), 4))}
        places = np.indices([len(values) for values in self.labels.values()]).reshape(len(self.labels), -1)
        self.cells = {
            name: np.array(self.labels[name], object)[row] for name, row in zip(self.labels, places, strict=True)
        }
        self.times = _LAST_DAY - clock.DAY * (dice.randrange(90) + np.arange(_DAYS)[::-1])
        self.periods, self.difficulty = dice.randint(2, 7), dice.choices(list(_SIZES), (4, 4, 2))[0]
        shares = self._by_cell(0.4)
        self.records = np.tile(dice.uniform(30_000, 90_000) * shares / shares.sum(), (_DAYS, 1))
        self.usual = np.minimum(_METRICS[self.key.metric] * self._by_cell(0.22), 0.6)
        self.rates = self.usual * (1 + _WOBBLE * self.draws.standard_normal((_DAYS, 1)))

    def planted(self) -> Planted:
        dice, scenario = self.dice, self.scenario
        where = self._slice(dice.choices((1, 2, 3), (2, 6, 2))[0])
        other, erratic = self._slice(2, where), self._slice(3, where)
        size = dice.uniform(*_SIZES[self.difficulty]) * dice.choice((1, 1, 1, -1))
        features = dice.sample(FEATURES, _FEATURES)
        location = self._move(where, other, size)
        self._make_erratic(erratic)

        of_feature, planned = scenario.startswith("feature"), scenario in ("slice_announced", "fault_behind_a_plan")
        noter = Noter(dice, self.key, self.labels, features, int(self.times[-self.periods]), int(self.times[-1]))
        events = noter.all(
            planned_slice=where if planned else self._slice(len(where), where, other),
            planned_feature=features[0] if scenario == "feature_announced" else features[1],
            faulty_slice=self._slice(2, where, other),
        )
        counts = (self.draws.poisson(self.records) + 1).astype(np.float64)
        main = self._cube(
            self.key.metric,
            self.draws.binomial(counts.astype(np.int64), np.clip(self.rates, 0.001, 0.95)) / counts,
            counts,
        )
        moved = where if of_feature else self._slice(2, where, other)
        cubes = (
            main,
            *(self._feature(name, counts, moved if name == features[0] else None) for name in sorted(features)),
        )

        name = fingerprint([self.dataset, self.secret])
        rule = Rule(Scope(self.key.model, self.key.metric), "Credit Risk", better="lower")
        world = World(name, tuple(cube.total() for cube in cubes), events, (rule,), cubes=cubes)
        case = open_case(self.dataset, name, self.key, int(self.times[-1]), ORIGIN)
        anomaly = self.mechanism not in BENIGN
        truth = Truth(
            case.case_id,
            anomaly,
            fingerprint([name, "cluster"]),
            severity=("low" if size < 0 else "high" if size >= 10 else "medium") if anomaly else "none",
            mechanisms=(self.mechanism,),
            needs_person=anomaly and size >= 10,
            scenario=scenario,
            difficulty=self.difficulty,
            location=None if location is None else location_text(location),
        )
        return Planted(world, case, truth)

    def _move(self, where: Slice, other: Slice, size: float) -> list[Slice] | None:
        """Plant the scenario's movement, and say where it lies. An erratic slice may fairly be named or not."""
        match self.scenario:
            case "erratic_slice" | "nothing_to_find":
                return None if self.scenario == "erratic_slice" else []
            case "shift_everywhere":
                self._shift({}, size)
                return []
            case "change_of_mix":
                return [self._reweigh()]
            case "fault_behind_a_plan":
                self._shift(where, 4 * abs(size))
                self._shift(other, max(abs(size) * 0.7, 5.0))
                return [where, other]
        self._shift(where, size)
        return [where]

    def _shift(self, where: Slice, size: float) -> None:
        self.rates[-self.periods :, self._members(where)] *= max(1 + size * self._noise(where), 0.2)

    def _noise(self, where: Slice) -> float:
        """Of a slice's daily value, as a share of it."""
        inside = self._members(where)
        records = self.records[0, inside]
        rate = float(records @ self.usual[inside] / records.sum())
        return float(np.hypot(np.sqrt((1 - rate) / (rate * records.sum())), _WOBBLE))

    def _reweigh(self) -> Slice:
        """The value whose rate is least like the others' gains records."""
        slices = [{name: value} for name, values in self.labels.items() for value in values]
        records = self.records[0]
        away = records * (self.usual - records @ self.usual / records.sum())
        where = max(slices, key=lambda each: abs(away[self._members(each)].sum()))
        self.records[-self.periods :, self._members(where)] *= self.dice.uniform(1.8, 3.0)
        return where

    def _make_erratic(self, where: Slice) -> None:
        days = [week * 8 + self.dice.randrange(6) for week in range(6)]
        heights = {day: self.dice.uniform(7, 11) for day in days}
        if self.scenario == "erratic_slice":
            heights[_DAYS - 1] = self.dice.uniform(6, 9)
        for day, height in heights.items():
            self.rates[day, self._members(where)] *= 1 + height * self._noise(where)

    def _slice(self, depth: int, *apart_from: Slice) -> Slice:
        """One that shares no cell with the others."""
        fixed: dict[str, str] = {}
        for each in apart_from:
            if all(fixed.get(name, value) == value for name, value in each.items()):
                name = self.dice.choice([name for name in each if name not in fixed] or list(each))
                taken = {one.get(name) for one in apart_from}
                fixed[name] = self.dice.choice([value for value in self.labels[name] if value not in taken])
        free = [name for name in self.labels if name not in fixed]
        fixed |= {
            name: self.dice.choice(self.labels[name]) for name in self.dice.sample(free, max(depth - len(fixed), 0))
        }
        return {name: fixed[name] for name in self.labels if name in fixed}

    def _members(self, where: Slice) -> Flags:
        inside = np.ones(len(self.usual), np.bool_)
        for name, value in where.items():
            inside &= self.cells[name] == value
        return inside

    def _by_cell(self, spread: float) -> Floats:
        """A factor for each cell, as the product of one for each of its values."""
        factors = [
            np.array([*map({value: self.dice.lognormvariate(0, spread) for value in values}.get, self.cells[name])])
            for name, values in self.labels.items()
        ]
        return np.asarray(np.prod(factors, axis=0), np.float64)

    def _feature(self, name: str, counts: Floats, moved: Slice | None) -> Cube:
        """Its mean in each cell."""
        counts, level = counts[-_FEATURE_DAYS:], round(self.dice.uniform(2, 60), 1)
        values = level * (1 + 0.4 * self.draws.standard_normal(counts.shape) / np.sqrt(counts))
        if moved:
            inside = self._members(moved)
            values[-self.periods :, inside] += level * 0.4 * self.dice.uniform(6, 10) / np.sqrt(counts[0, inside].sum())
        return self._cube(name, values.round(2), counts)

    def _cube(self, metric: str, values: Floats, counts: Floats) -> Cube:
        days, size = values.shape
        times, cells = np.repeat(self.times[-days:], size), np.tile(np.arange(size, dtype=np.int32), days)
        return make_cube(self.key._replace(metric=metric), self.cells, times, cells, values.ravel(), counts.ravel())
