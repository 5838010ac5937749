"""Small worlds with dimensions, in which a test plants one movement."""

import numpy as np

from casebench.data import clock
from casebench.data.cases import open_case
from casebench.data.cubes import make_cube
from casebench.data.series import SeriesKey, World
from casebench.evidence.drilling.driller import FromData
from casebench.evidence.drilling.reach import Reach
from casebench.evidence.tools.executor import ToolExecutor

KEY = SeriesKey("fraud", "decline_rate")
START = clock.from_iso("2026-01-01")
LABELS = {"region": ["north", "south", "east", "west"], "channel": ["web", "branch", "phone"], "tier": ["1", "2"]}


class Cells:
    """`rates` and `records` are days by cells."""

    def __init__(self, days=30, seed=0, labels=LABELS):
        places = np.indices([len(values) for values in labels.values()]).reshape(len(labels), -1)
        self.named = {name: np.array(labels[name], object)[row] for name, row in zip(labels, places, strict=True)}
        self.draws, self.times = np.random.default_rng(seed), START + clock.DAY * np.arange(days)
        self.rates = np.tile(np.where(self.of(region="north"), 0.2, 0.08), (days, 1))
        self.records = np.full(self.rates.shape, 2000)

    def of(self, **where):
        return np.all([self.named[name] == value for name, value in where.items()], axis=0)

    def cube(self, key=KEY, values=lambda rates: rates, sized=True):
        days, size = self.rates.shape
        drawn = values(self.draws.binomial(self.records, self.rates) / self.records).ravel()
        rows = np.repeat(self.times, size), np.tile(np.arange(size, dtype=np.int32), days)
        return make_cube(key, self.named, *rows, drawn, self.records.ravel() * 1.0 if sized else None)


def world_of(*cubes, events=()):
    return World("world", tuple(cube.total() for cube in cubes), tuple(events), cubes=cubes)


def driller(world, as_of=None, withheld=()):
    case = open_case("test", "world", KEY, world.by_key[KEY].times[-1] if as_of is None else as_of, "a test")
    return FromData(Reach(world, case), withheld)


def asking(world, as_of=None, **options):
    return ToolExecutor((), driller=driller(world, as_of, options.pop("withheld", ())), **{"questions": 99} | options)
