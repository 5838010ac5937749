"""A second exam, written without sight of the generator or the analyst, as files for `casebench import`."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

# Folder: frequency, points per season, shortest and longest history.
CADENCES = {
    "five-minute": ("5min", 288, 150, 2000),
    "hourly": ("h", 24, 60, 1200),
    "daily": ("D", 7, 30, 700),
    "business-daily": ("B", 5, 30, 400),
    "weekly": ("W-MON", 52, 24, 220),
    "monthly": ("MS", 12, 18, 96),
    "quarterly": ("QS", 4, 16, 48),
}
# Metric: family, level, noise as a share of the level, decimals kept.
UNITS = {
    "chargeback_ratio": ("log", 1e-4, 0.06, 9),
    "p95_latency_ms": ("log", 240, 0.08, 0),
    "gross_bookings": ("multiplicative", 1e7, 0.018, 2),
    "tickets_routed": ("poisson", 2500, 0.02, 0),
    "Acceptance %": ("additive", 55, 0.012, 1),
    "ndcg@10": ("additive", 0.42, 0.01, 3),
    "eta_mae_minutes": ("additive", 7.5, 0.02, 2),
}
ANOMALIES = {
    "level_shift": ("fresh", "held", "on_growth", "note_claims", "stale_notice", "other_metric", "other_model"),
    "gradual_drift": ("linear", "accelerating", "growth_reverses"),
    "spike": ("lone", "beyond_habit", "off_season"),
    "data_quality": ("zeros", "frozen", "unit_slip", "missing"),
    "segment_failure": ("diluted", "visible"),
    "metric_contradiction": ("opposed",),
    "population_shock": ("fleet",),
    "masked_shift": ("on_season", "peak_absent", "notice_too_small", "notice_wrong_sign", "in_noise"),
}
HARMLESS = {
    "normal_variation": ("quiet", "two_sigma", "growth", "old_step", "idle_release", "segments", "related"),
    "noisy_metric": ("habitual_spikes", "wandering", "heavy_tails"),
    "small_sample": ("thin_last", "often_thin"),
    "seasonality": ("smooth", "narrow", "with_growth"),
    "recovery": ("abrupt", "gradual", "after_spike"),
    "definition_change": ("sized", "unsized"),
    "planned_change": ("sized", "unsized", "phased"),
}
SEASONAL = {"smooth", "narrow", "with_growth", "on_season", "peak_absent", "off_season"}
NOTICES = {
    "definition_change": ("Denominator now leaves out staff accounts", "Moved to the finance team's formula"),
    "planned_change": ("Cut-off retuned as agreed at the steering group", "Partner traffic goes live (CHG-2291)"),
    "note": ("Probably just the campaign, no need to look", "This move is expected, says someone in sales"),
    "release": ("Bumped the logging library", "Dashboard colours refreshed", "On-call runbook moved"),
}


@dataclass
class Draft:
    """One case: `signal` and `size` are in standard deviations of the noise; the move covers the last `span` points."""

    rng: np.random.Generator
    model: str
    metric: str
    times: pd.DatetimeIndex
    period: int

    def __post_init__(self):
        self.n = len(self.times)
        self.family, level, self.spread, self.decimals = UNITS[self.metric]
        self.level = level * self.rng.uniform(0.7, 1.15)
        self.spread = self.level**-0.5 if self.family == "poisson" else self.spread
        self.sign = self.rng.choice([-1, 1])
        # A short history pins the noise down badly, so a fair effect is larger there.
        self.size = self.sign * (self.rng.uniform(4.5, 9) + 30 / self.n)
        self.span = int(self.rng.integers(2, min(12, self.n // 5) + 1))
        self.signal, self.noise = np.zeros(self.n), self.draw(self.rng.choice(["white", "white", "t", "ar"]))
        self.columns, self.events, self.others = {}, [], []

    def draw(self, kind="white", memory=0.45):
        if kind == "t":
            return self.rng.standard_t(6, self.n) / 1.22
        noise = self.rng.normal(size=self.n)
        if kind == "ar":
            for i in range(1, self.n):
                noise[i] = memory * noise[i - 1] + (1 - memory**2) ** 0.5 * noise[i]
        return noise

    def values(self, signal, noise):
        if self.family == "log":
            return self.level * np.exp(self.spread * (signal + noise))
        mean = self.level * np.maximum(1 + self.spread * signal, 0.02)
        if self.family == "poisson":
            return self.rng.poisson(mean).astype(float)
        return mean + self.spread * noise * (mean if self.family == "multiplicative" else self.level)

    def announce(self, kind, back, size=0, model=None, metric=None):
        share = np.expm1(self.spread * size) if self.family == "log" else self.spread * size
        change = float(f"{self.level * share:.2g}") if size else None
        when = self.times[-back] - (self.times[-back] - self.times[-back - 1]) * self.rng.choice([0, 0.4])
        text = self.rng.choice(NOTICES[kind])
        self.events.append((when, text, model or self.model, metric or self.metric, kind, change))

    def frame(self, values, **identity):
        columns = {"model": self.model, "metric": self.metric, "segment": "all"} | identity
        return pd.DataFrame({"timestamp": self.times, **columns, "value": np.round(values, self.decimals)})


def plant_season(d, variant):
    distance = (np.arange(d.n) - (d.n - 1) + d.period // 2) % d.period - d.period // 2
    narrow = variant in ("narrow", "peak_absent", "off_season")
    shape = np.exp(-((distance / max(0.4, d.period / 60)) ** 2)) if narrow else np.cos(2 * np.pi * distance / d.period)
    d.span = 1 if narrow else d.span
    if variant == "off_season":
        d.signal += d.size * np.roll(shape, d.period // 2)
        d.signal[-1] += 1.3 * d.size
        return
    d.signal += d.size * shape * (1.3 if narrow else 0.8)
    if variant == "with_growth":
        d.signal += d.sign * np.linspace(0, 8, d.n)
    elif variant == "on_season":
        d.signal[-d.span :] += d.size * d.rng.choice([-1, 1])
    elif variant == "peak_absent":
        d.span = max(1, d.period // 20)
        d.signal[-d.span :] = 0


def plant_habit(d):
    """Leave earlier spikes at irregular times, about as tall as `size`."""
    count = max(4, d.n // 25)
    d.signal[d.rng.choice(d.n - 3, count, replace=False)] += d.size * d.rng.uniform(0.85, 1.35, count)


def plant_segments(d, failing, share):
    """Split the population, so that the whole is the weighted mean of its parts."""
    weights = np.array([share, *[(1 - share) / 3] * 3])
    parts = [d.values(d.signal, d.draw()) for _ in weights]
    d.signal[-d.span :] += failing
    parts[0] = d.values(d.signal, d.draw())
    names = d.rng.permutation(["android", "ios", "kiosk", "web"])
    d.others += [d.frame(part, segment=name) for name, part in zip(names, parts, strict=True)]
    return weights @ np.array(parts)


def plant_anomaly(d, mechanism, variant):
    """Plant the fault; return the values where the signal alone cannot express it."""
    if mechanism == "segment_failure":
        return plant_segments(d, 1.4 * d.size, 0.08 if variant == "diluted" else 0.4)
    if mechanism == "data_quality":
        values = d.values(d.signal, d.noise)
        if variant == "frozen":
            d.span = max(7, min(d.n // 5, 25))
            values[-d.span :] = values[-d.span]
        elif variant == "missing":
            d.columns["missing_rate"] = d.rng.uniform(0.002, 0.015, d.n).round(4)
            d.columns["missing_rate"][-d.span :] = round(d.rng.uniform(0.25, 0.6), 3)
            values[-d.span :] *= 1 + d.spread * d.size / 3
        else:
            values[-d.span :] *= 0 if variant == "zeros" else 0.01
        return values
    if mechanism == "gradual_drift":
        d.span = int(np.clip(d.n * d.rng.uniform(0.15, 0.33), 6, 90))
        if variant == "growth_reverses":
            d.signal -= d.sign * np.minimum(np.arange(d.n), d.n - d.span) * 10 / d.n
        d.signal[-d.span :] += d.size * np.linspace(0.1, 1, d.span) ** (2 if variant == "accelerating" else 1)
        return None
    if mechanism == "spike":
        d.span = 1
        if variant == "beyond_habit":
            plant_habit(d)
        d.signal[-1] += d.size * (3.2 if variant == "beyond_habit" else 1.3)
        return None
    if variant == "held":
        d.span = min(d.n // 4, 30)
    elif variant == "in_noise":
        d.span, d.noise = min(d.n // 3, 30), d.draw()
        d.size = d.sign * max(2.2, 8 / d.span**0.5)
    elif variant == "on_growth":
        d.signal += d.rng.choice([-1, 1]) * np.linspace(0, 10, d.n)
    elif variant == "note_claims":
        d.announce("note", d.span)
    elif variant == "stale_notice":
        d.announce("planned_change", min(d.n - 2, d.span + max(10, d.n // 3)), d.size)
    elif variant == "other_metric":
        d.announce("definition_change", d.span, metric="queue_depth")
        d.others.append(d.frame(d.values(d.signal, d.draw()), metric="queue_depth"))
    elif variant == "other_model":
        d.announce("planned_change", d.span, d.size, model=f"{d.model}-eu")
        d.others.append(d.frame(d.values(d.signal, d.draw()), model=f"{d.model}-eu"))
    elif variant == "notice_too_small":
        d.size *= 1.4
        d.announce("planned_change", d.span, d.size * d.rng.uniform(0.1, 0.3))
    elif variant == "notice_wrong_sign":
        d.announce("definition_change", d.span, -d.size)
    elif variant == "opposed":
        d.size *= 0.6
        d.signal += 1.5 * d.draw()
        twin = d.signal.copy()
        twin[-d.span :] -= 1.5 * d.size
        d.others.append(d.frame(d.values(twin, 0.4 * d.draw()), metric=f"{d.metric} (audit)"))
        d.noise, d.size = 0.4 * d.noise, 1.5 * d.size
    d.signal[-d.span :] += d.size
    if variant == "fleet":
        d.others += [d.frame(d.values(d.signal, d.draw()), model=f"{d.model}-{x}") for x in ("eu", "us", "jp", "br")]
    return None


def plant_harmless(d, mechanism, variant):
    """Plant an explained movement, or none; return the values where the signal alone cannot express it."""
    if mechanism in NOTICES:
        d.signal[-d.span :] += d.size * (np.minimum(np.arange(1, d.span + 1) / 2, 1) if variant == "phased" else 1)
        d.announce(mechanism, d.span, 0 if variant == "unsized" else d.size * d.rng.uniform(0.88, 1.12))
    elif mechanism == "recovery":
        calm = int(d.rng.integers(3, 7 if d.n > 30 else 4))
        length = {"abrupt": d.span, "gradual": d.span + 2, "after_spike": 1}[variant]
        d.signal[-calm - length : -calm] += d.size * (np.linspace(1.2, 0.15, length) if variant == "gradual" else 1)
    elif mechanism == "small_sample":
        volume = d.rng.integers(3000, 5000, d.n)
        volume[d.rng.random(d.n) < (0.15 if variant == "often_thin" else 0)] = 150
        volume[-1] = d.rng.integers(40, 120)
        d.noise = d.draw()
        d.noise[-1] = d.sign * d.rng.uniform(0.7, 1.7)
        d.signal, d.noise = d.noise * (4000 / volume) ** 0.5 * (d.family == "poisson"), d.noise * (4000 / volume) ** 0.5
        d.columns["sample_size"] = volume
    elif variant == "habitual_spikes":
        plant_habit(d)
        d.signal[-1] += 0.9 * d.size
    elif variant == "wandering":
        d.signal += 2.5 * d.draw("ar", 0.8 if d.n > 100 else 0.4)
    elif variant == "heavy_tails":
        d.signal += np.clip(1.5 * d.rng.standard_t(3, d.n), -15, 15)
        d.signal[-1], d.noise[-1] = d.sign * np.quantile(np.abs(d.signal[:-1]), 0.93), 0
    elif variant == "two_sigma":
        d.noise[-1] = d.sign * d.rng.uniform(1.7, 2.4)
    elif variant == "growth":
        d.signal += np.linspace(0, d.rng.uniform(10, 30), d.n)
    elif variant == "old_step":
        d.signal[d.n // 4 :] += d.size
        d.announce("planned_change", d.n - d.n // 4, d.size)
    elif variant == "idle_release":
        d.announce("release", d.span)
    elif variant == "segments":
        return plant_segments(d, 0, 0.25)
    elif variant == "related":
        d.signal += 1.5 * d.draw()
        d.others.append(d.frame(d.values(d.signal, d.draw()), metric=f"{d.metric} (audit)"))
    return None


def add_case(tables, rng, cadence, model):
    """Draw one case and append its rows to the folder's tables."""
    anomaly = bool(rng.random() < 0.5)
    menu, plant = (ANOMALIES, plant_anomaly) if anomaly else (HARMLESS, plant_harmless)
    choices = [(mechanism, variant) for mechanism, variants in menu.items() for variant in variants]
    mechanism, variant = choices[rng.integers(len(choices))]
    frequency, period, shortest, longest = CADENCES[cadence]
    if variant in SEASONAL:
        shortest = max(shortest, int(period * 2.3) + 12)
    elif variant in ("habitual_spikes", "beyond_habit", "in_noise", "old_step"):
        shortest = max(shortest, 36)
    length = round(np.exp(rng.uniform(np.log(shortest), np.log(longest))))
    times = pd.date_range(end="2025-10-01", periods=length, freq=frequency)
    d = Draft(rng, model, str(rng.choice(list(UNITS))), times, period)
    values = plant_season(d, variant) if variant in SEASONAL else plant(d, mechanism, variant)
    values = d.values(d.signal, d.noise) if values is None else values
    if rng.random() < 0.3:
        d.announce(str(rng.choice(["release", "note"])), int(rng.integers(length // 2, length - 1)))
    volumes = {"sample_size": rng.integers(3000, 5000, length)} if rng.random() < 0.1 else {}
    series = {"model": model, "metric": d.metric, "segment": "all"}
    tables["metrics"] += [d.frame(values).assign(**(volumes | d.columns)), *d.others]
    tables["events"] += d.events
    tables["key"].append({**series, "as_of": times[-1], "scenario": f"{mechanism}/{variant}", "anomaly": anomaly})
    if anomaly:
        tables["labels"].append((times[-d.span], times[-1], *series.values()))


def write_planted(folder: Path, cases: int, seed: int) -> list[Path]:
    """Write `cases` cases, spread over one subfolder per cadence, and return the subfolders."""
    rng = np.random.default_rng(seed)
    written = []
    for place, cadence in enumerate(list(CADENCES)[:cases]):
        tables = defaultdict(list)
        for number in range(place, cases, len(CADENCES)):
            add_case(tables, rng, cadence, f"svc-{number:04d}")
        key, events = pd.DataFrame(tables["key"]), tables["events"]
        files = {
            "metrics": pd.concat(tables["metrics"], ignore_index=True),
            "events": pd.DataFrame(events, columns=["timestamp", "text", "model", "metric", "kind", "expected_change"]),
            "alerts": key[["as_of", "model", "metric", "segment"]].rename(columns={"as_of": "timestamp"}),
            "labels": pd.DataFrame(tables["labels"], columns=["start", "end", "model", "metric", "segment"]),
            "key": key,
        }
        if place % 2:
            files["rules"] = pd.DataFrame({"metric": list(UNITS), "owner": "Platform analytics"})
        written.append(folder / cadence)
        written[-1].mkdir(parents=True, exist_ok=True)
        for name, table in files.items():
            table.to_csv(written[-1] / f"{name}.csv", index=False, date_format="%Y-%m-%d %H:%M:%S")
    return written
