"""Made-up business and service metrics with planted incidents, for the cadences that the real corpora lack."""

import numpy as np
from scipy.signal import lfilter

from casebench.data import clock

UNCLEAR = -1
"""In place of an incident's number: it has hardly begun, or has lasted so long that it may be the new normal."""
# Step, share of the series, shortest and longest history, and the cycles in points.
CADENCES = (
    (clock.HOUR, 0.42, 300, 2200, (24, 168)),
    (15 * clock.MINUTE, 0.08, 500, 4000, (96, 672)),
    (5 * clock.MINUTE, 0.15, 2000, 20_000, (288, 2016)),
    (clock.DAY, 0.17, 60, 700, (7,)),
    (clock.WEEK, 0.11, 20, 160, (52,)),
    (clock.MONTH, 0.07, 14, 72, (12,)),
)
_DAYS = (24, 96, 288)
_KINDS = {"spike": 0.48, "plateau": 0.12, "fading": 0.09, "step": 0.13, "slight": 0.05, "ramp": 0.08, "erratic": 0.05}


def simulate(seed):
    """Times, values, and the number of the incident that each point lies in, or 0."""
    rng = np.random.default_rng(seed)
    step, _, shortest, longest, cycles = CADENCES[rng.choice(len(CADENCES), p=[each[1] for each in CADENCES])]
    count = int(_between(rng, shortest, longest))
    noise = _noise(rng, count)
    course = sum(_cycle(rng, count, length) for length in cycles) + _wander(rng, count)
    # An incident is what stands out from all that the healthy series does, its rare bursts included.
    reach = max(np.quantile(np.abs(noise - np.median(noise)), 0.997), 2.8)
    incidents, planted = _incidents(rng, count, reach, np.ptp(course))
    values = course + noise + planted + _job(rng, count, cycles[0])
    form = rng.choice(["plain", "multiplied", "counted", "clipped"], p=[0.45, 0.3, 0.15, 0.1])
    if form == "multiplied":
        values = np.exp(np.clip(values * rng.uniform(0.3, 2.5) / np.ptp(course + noise), -9, 4))
    elif form == "counted":
        values = np.rint(np.maximum((values - np.quantile(course + noise, 0.02)) * _between(rng, 0.7, 30), 0))
    elif form == "clipped":
        values = np.maximum(values - np.quantile(course + noise, rng.uniform(0.2, 0.9)), 0)
    return 19_000 * clock.DAY + (np.arange(count) + rng.integers(500)) * step, values, incidents


def _between(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _noise(rng, count):
    kind = rng.choice(["normal", "heavy", "skewed", "bursty"], p=[0.35, 0.25, 0.2, 0.2])
    noise = rng.standard_t(rng.uniform(3.5, 8), count) if kind == "heavy" else rng.normal(size=count)
    if kind == "skewed":
        noise = np.exp(noise * rng.uniform(0.3, 0.8))
    noise = (noise - np.median(noise)) / noise.std()
    if kind == "bursty":
        bursts = rng.random(count) < max(_between(rng, 0.015, 0.08), 5 / count)
        noise += bursts * _between(rng, 3, 25) * rng.lognormal(0, rng.uniform(0.1, 0.45), count)
    memory = rng.choice([0, rng.uniform(0, 0.85)])
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)


def _cycle(rng, count, length):
    if rng.random() < (0.25 if length in _DAYS else 0.5) or count < 1.5 * length:
        return np.zeros(count)
    place = np.arange(count) + rng.integers(length)
    angle = 2 * np.pi * place / length
    shape = sum(rng.normal() / wave**1.3 * np.cos(wave * angle + rng.uniform(0, 7)) for wave in (1, 2, 3, 4))
    if rng.random() < 0.35:
        shape = np.exp(shape / shape.std() * rng.uniform(0.5, 2))
    swing = 1 + rng.uniform(0, 0.2) * rng.normal(size=place.max() // length + 2)
    height = np.interp(place / length, np.arange(len(swing)), swing)
    return (shape - shape.min()) / np.ptp(shape) * height * _between(rng, 1.5, 30 if length in _DAYS else 10)


def _job(rng, count, length):
    """A harmless peak in every cycle, which does not always come on time."""
    peaks = np.zeros(count + length)
    if rng.random() < 0.15 and count > 3 * length:
        due = np.arange(rng.integers(length), count, length)
        late = rng.integers(0, rng.choice([1, 1 + length // 20]), len(due))
        peaks[due + late] = _between(rng, 5, 60) * rng.lognormal(0, 0.12, len(due))
    return peaks[:count]


def _wander(rng, count):
    walk = rng.normal(size=count).cumsum() / count**0.5 * _between(rng, 0.3, 4) * (rng.random() < 0.5)
    return walk + np.linspace(0, rng.normal() * 8, count) * (rng.random() < 0.3)


def _incidents(rng, count, reach, swing):
    """Those of one series are often alike, as a fault that comes back is."""
    incidents, planted = np.zeros(count, dtype=int), np.zeros(count)
    usual = _kind(rng, reach, swing)
    for number in range(1, rng.poisson(min(3.5 + count / 2500, 0.6 + count / 250)) + 1):
        kind, size = usual if rng.random() < 0.6 else _kind(rng, reach, swing)
        size = np.sign(size) * max(abs(size) * rng.lognormal(0, 0.45), 1.25 * reach)
        start = int(rng.integers(max(9, count // 12), count))
        span = int(rng.choice([1, 1, 2, 3]) if kind == "spike" else _between(rng, 3, min(max(4, count / 15), 150)))
        after = np.arange(count - start)
        planted[start:] += (
            size
            * {
                "spike": after < span,
                "plateau": after < span,
                "fading": (after < span) * (1 - after / (span + 2)),
                "step": 0.7,
                "slight": rng.uniform(2, 3.5) / abs(size),
                "ramp": np.minimum((after + 1) / span, 1),
                "erratic": (after < span) * rng.normal(size=len(after)) * 0.7,
            }[kind]
        )
        lasts = kind in ("step", "ramp", "slight")
        if lasts:
            incidents[start : 2 * start] = np.where(incidents[start : 2 * start], incidents[start : 2 * start], UNCLEAR)
        first = start + {"ramp": span // 2, "slight": 15}.get(kind, 0)
        incidents[first : start + (max(2 * span, start // 3) if lasts else span)] = number
    return incidents, planted


def _kind(rng, reach, swing):
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    return kind, rng.choice([-1, 1, 1]) * (reach * _between(rng, 1.3, 6) + swing * rng.uniform(0, 0.6))
