"""A world under construction: healthy at first, then changed by a scenario."""

import math
from random import Random
from typing import Literal, TypeVar

import numpy as np

from casebench.data.series import Event, Floats, Rule, Scope, Series, World
from casebench.data.synthetic.catalog import METRICS, OWNERS
from casebench.data.synthetic.setting import Needs, Ranges, draw_setting
from casebench.data.truth import Difficulty

T = TypeVar("T")
Span = tuple[float, float]
Breadth = Literal["model", "metric", "related", "segment", "population"]

_SHARED_VARIANCE = 0.5
"""The part of a model's noise that all its segments have in common."""
_BAD_DIRECTION = 0.8
_BACKGROUND_CYCLE = 0.3


class Scene:
    """Arrays have a row per series. `noise` and `signal` are in standard deviations of the case's own series.

    Two scenes from one seed are equal, and stay so while they roll the same dice: that is how twins are made.
    """

    def __init__(self, seed: int, ranges: Ranges, needs: Needs, difficulty: Difficulty) -> None:
        self.dice = dice = Random(seed)
        self.rng = np.random.default_rng(seed)
        self.difficulty = difficulty
        self.setting = setting = draw_setting(dice, ranges, needs)
        self.key, self.keys, self.length = setting.key, setting.keys, setting.length
        self.row = self.keys.index(self.key)
        self.segments = slice(0, len(setting.segments))
        self.related = slice(self.segments.stop, self.segments.stop + len(setting.related))
        self.peers = slice(self.related.stop, None)
        self.own_model = slice(0, self.related.stop)

        self.as_of = setting.cadence.recent_time(dice.random())
        self.times = setting.cadence.times(self.as_of, self.length)
        self.period = self.as_of - int(self.times[-2])
        self.bad = -1 if METRICS[self.key.metric].better == "higher" else 1
        self.direction = self.bad if dice.random() < _BAD_DIRECTION else -self.bad
        self.stretch = dice.uniform(*ranges.stretch)
        self.events: list[Event] = []
        self.first = 0
        """Periods before this one are not reported."""

        self.effect: float | None = 0.0
        """The unexplained change in standard deviations; None when the fault is not a change of level."""
        self.run = 4
        """How many of the latest periods the question is about."""
        self.dilution = 1.0
        """The change's full size over its mean during the run: 1 for a step, 2 for a ramp."""
        self.damage = 0.0
        """Harm that is no change of level, on the scale of `effect`."""

        self._draw_levels(ranges)
        self._draw_noise(ranges)
        self._draw_rule(ranges)
        self.signal = np.zeros_like(self.noise)
        self._draw_cycle()

    def by_difficulty(self, easy: T, moderate: T, ambiguous: T, adversarial: T) -> T:
        return {"easy": easy, "moderate": moderate, "ambiguous": ambiguous, "adversarial": adversarial}[self.difficulty]

    def size(self, easy: Span, moderate: Span, ambiguous: Span, adversarial: Span) -> float:
        """A signed move, in standard deviations."""
        span = self.by_difficulty(easy, moderate, ambiguous, adversarial)
        return self.direction * self.stretch * self.dice.uniform(*span)

    def reach(self, reach: Breadth) -> Floats:
        """How far each series moves when a cause of this reach moves the case's series by one."""
        weights = np.zeros(len(self.keys))
        if reach != "metric":
            weights[self.related] = self._agreement
        if reach == "segment":
            shares = self.setting.shares
            failing = self.row or shares.index(max(shares[1:]))
            weights[[0, failing]] = (shares[failing], 1) if self.row else (1, 1 / shares[failing])
        elif reach != "related":
            weights[self.segments] = 1
        if reach == "population":
            weights[self.peers] = [self.dice.uniform(0.75, 1.25) for _ in self.setting.peers]
        return weights

    def move(self, shape: Floats, reach: Breadth = "model") -> None:
        """Add `shape` to the latest periods."""
        self.signal[:, -len(shape) :] += self.reach(reach)[:, None] * shape

    def step(self, size: float, run: int, reach: Breadth = "model") -> None:
        self.move(np.full(run, size), reach)
        self.run = run

    def world(self, name: str) -> World:
        values = self.levels[:, None] + self.units[:, None] * (self.noise + self.signal)
        bounds = np.array([METRICS[key.metric].bounds for key in self.keys])
        values = values.clip(bounds[:, :1], bounds[:, 1:]).round(self.decimals + 2)
        sizes, missing = np.maximum(self.sizes.round(), 1), self.missing.clip(0, 1).round(4)
        kept = slice(self.first, None)
        series = tuple(
            Series(
                key,
                self.times[kept],
                values[row, kept],
                sizes[row, kept] if self.setting.has_sizes else None,
                missing[row, kept] if self.setting.has_missing_rates else None,
            )
            for row, key in enumerate(self.keys)
        )
        return World(name, series, tuple(sorted(self.events, key=lambda event: event.time)), (self.rule,))

    def _draw_levels(self, ranges: Ranges) -> None:
        dice, metric, shares = self.dice, METRICS[self.key.metric], np.array(self.setting.shares)
        levels = [dice.uniform(*METRICS[key.metric].levels) for key in self.keys]
        noise = dice.uniform(*ranges.noise)
        self.levels = np.array(levels)
        self.units = noise * np.array([METRICS[k.metric].headroom(v) for k, v in zip(self.keys, levels, strict=True)])
        self.unit = float(self.units[0])
        self.units[self.segments] = self.unit
        self.decimals = 1 - math.floor(math.log10(self.unit))
        offsets = self.rng.uniform(-1.5, 1.5, len(shares) - 1) * self.unit
        self.levels[1 : len(shares)] = levels[0] + offsets - offsets @ shares[1:]

        own = metric.volume(levels[0], self.unit) * dice.uniform(1, 1.3)
        volumes = np.full(len(self.keys), own)
        volumes[self.segments] = own * shares / shares[self.row]
        volumes[self.peers] *= self.rng.uniform(0.7, 2, len(self.setting.peers))
        self._traffic = np.exp(self.rng.normal(0, dice.uniform(0.04, 0.22), (len(self.keys), self.length)))
        self._traffic[self.own_model] = self._traffic[0]
        self.sizes = volumes[:, None] * self._traffic
        self.missing = dice.uniform(0.004, 0.03) * np.exp(self.rng.normal(0, 0.2, self.sizes.shape))
        self.missing[self.own_model] = self.missing[0]

    def _draw_noise(self, ranges: Ranges) -> None:
        noise = self.setting.noise.draw(self.rng, len(self.keys), self.length)
        shares = np.array(self.setting.shares)[:, None]
        named = slice(1, self.segments.stop)
        apart = (1 - _SHARED_VARIANCE) / shares
        noise[named] = _SHARED_VARIANCE**0.5 * noise[0] + np.sqrt(apart[named]) * noise[named]
        noise[0] = (shares[named] * noise[named]).sum(axis=0)
        noise[self.segments] /= np.sqrt(_SHARED_VARIANCE + apart[self.row])

        better = METRICS[self.key.metric].better
        signs = [1 if METRICS[key.metric].better == better else -1 for key in self.setting.related]
        self._agreement = np.array([sign * self.dice.uniform(*ranges.agreement) for sign in signs])
        agreement = self._agreement[:, None]
        noise[self.related] = agreement * noise[self.row] + np.sqrt(1 - agreement**2) * noise[self.related]
        self.noise: Floats = noise / np.sqrt(self._traffic)

    def _draw_rule(self, ranges: Ranges) -> None:
        dice, metric = self.dice, METRICS[self.key.metric]
        limits: dict[int, float] = {}
        if dice.random() < ranges.reported:
            for side in (self.bad, -self.bad)[: dice.choice((1, 1, 2))]:
                limit = float(self.levels[self.row]) + side * dice.uniform(4, 8) * self.unit
                limits[side] = round(limit, self.decimals - 1)
        scope = Scope(self.key.model, self.key.metric)
        self.rule = Rule(scope, OWNERS[self.key.model], limits.get(-1), limits.get(1), metric.better)

    def _draw_cycle(self) -> None:
        cadence = self.setting.cadence
        if self.length >= cadence.cyclic_length and self.dice.random() < _BACKGROUND_CYCLE:
            turns = np.arange(self.length) / cadence.cycle + self.dice.random()
            self.move(self.dice.uniform(0.6, 1.6) * np.sin(2 * np.pi * turns))
