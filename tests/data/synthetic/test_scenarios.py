"""Each scenario, measured from its world alone with plain statistics."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from casebench.data.clock import DAY, HOUR, WEEK
from casebench.data.synthetic import Exam, plant


@cache
def exam():
    return plant(Exam("exam", cases=1800, seed=11))


def easy(scenario):
    return [p for p in exam() if p.truth.scenario == scenario and p.truth.difficulty == "easy"]


def own(p):
    return p.world.by_key[p.case.key]


def scores(series):
    earlier = series.values[: max(12, len(series) - 30)]
    centre = np.median(earlier)
    return (series.values - centre) / (1.48 * np.median(np.abs(earlier - centre)))


def move(series, run=2):
    return scores(series)[-run:].mean()


def others(p, differing):
    """The series whose key differs from the case's in this field; for models, in any segment."""
    key = p.case.key
    if differing == "model":
        return [s for s in p.world.series if s.key.model != key.model]
    return [s for s in p.world.series if s.key != key and s.key._replace(**{differing: getattr(key, differing)}) == key]


def agreement(p, series):
    return np.corrcoef(own(p).values[:-9], series.values[:-9])[0, 1]


def cycle_of(p):
    return {HOUR: 24, DAY: 7, WEEK: 52}.get(int(np.diff(own(p).times)[-1]), 12)


def announced(p):
    """The latest move has an announcement whose time, scope and size fit."""
    series = own(p)
    for event in p.world.events:
        onset = series.times.searchsorted(event.time)
        if event.expected_change and event.scope.covers(p.case.key) and 12 <= onset <= len(series) - 3:
            ratio = (series.values[onset:].mean() - np.median(series.values[:onset])) / event.expected_change
            jump = (series.values[onset] - series.values[onset - 1]) / event.expected_change
            if 0.6 < ratio < 1.5 and jump > 0.4:
                return True
    return False


def level_shift(p):
    return abs(move(own(p))) > 2.5 and move(own(p)) * p.truth.effect > 0 and not announced(p)


def gradual_drift(p):
    return np.corrcoef(np.arange(20), own(p).values[-20:])[0, 1] * np.sign(p.truth.effect) > 0.5


def data_quality(p):
    series = own(p)
    return series.missing_rates[-1] > 5 * np.median(series.missing_rates) or np.ptp(series.values[-6:]) == 0


def segment_failure(p):
    moves = sorted(abs(move(s)) for s in [own(p), *others(p, "segment")] if s.key.segment != "all")
    return moves[-1] > 2.5 and moves[-1] > 2 * moves[-2]


def metric_contradiction(p):
    latest = move(own(p), 4)
    return all(move(s, 4) * np.sign(agreement(p, s)) / latest < 0.4 for s in others(p, "metric")) and abs(latest) > 2


def population_shock(p):
    return all(move(s, 4) * np.sign(p.truth.effect) > 2 for s in others(p, "model"))


def masked_shift(p):
    sign = np.sign(p.truth.effect)
    z = scores(own(p)) * sign
    promised = any((e.expected_change or 0) * sign < 0 for e in p.world.events)
    return abs(z[-1]) < 5 and (promised or z[-1] - z[-1 - cycle_of(p)] > 2 or z[-10:].mean() > 1)


def normal_variation(p):
    return abs(move(own(p), 4)) < 2.5


def noisy_metric(p):
    z = scores(own(p))
    return abs(z[-1]) > 2 and (np.abs(z[:-2]) > 0.7 * abs(z[-1])).sum() >= 3


def small_sample(p):
    sizes = own(p).sample_sizes
    shrunk = np.median(sizes) / sizes[-1]
    return shrunk > 7 and abs(move(own(p), 1)) < 2 * shrunk**0.5


def seasonality(p):
    z, cycle = scores(own(p)), cycle_of(p)
    return min(z[[-1, -1 - cycle, -1 - 2 * cycle]] * np.sign(z[-1])) > 1.5


def recovery(p):
    z = scores(own(p))
    peak = np.abs(np.convolve(z[-13:], np.ones(3) / 3, "valid")).max()
    return peak > 2.5 and abs(z[-3:].mean()) < peak / 2


def definition_change(p):
    return announced(p) and all(abs(move(s, 4)) < 2.5 for s in others(p, "metric"))


def planned_change(p):
    return announced(p)


def incomplete_evidence(p):
    series = own(p)
    return len(series) <= 6 or p.case.as_of > series.times[-1] or np.isnan(series.values[-10:]).mean() > 0.7


SIGNATURES = (
    level_shift,
    gradual_drift,
    data_quality,
    segment_failure,
    metric_contradiction,
    population_shock,
    masked_shift,
    normal_variation,
    noisy_metric,
    small_sample,
    seasonality,
    recovery,
    definition_change,
    planned_change,
    incomplete_evidence,
)


@pytest.mark.parametrize("signature", SIGNATURES)
def test_easy_cases_show_their_scenario_and_others_do_not(signature):
    unlike = "level_shift" if signature is normal_variation else "normal_variation"
    control = [p for p in easy(unlike) if own(p).sample_sizes is not None and own(p).missing_rates is not None]
    assert np.mean([signature(p) for p in easy(signature.__name__)]) >= 0.85
    assert np.mean([signature(with_effect(p)) for p in control if len(own(p)) > 2 * cycle_of(p)]) <= 0.25


def with_effect(p):
    """Signatures that look in the effect's direction need one to look in."""
    return replace(p, truth=replace(p.truth, effect=p.truth.effect or 1.0))


def test_related_metrics_agree_in_the_history_and_peers_do_not():
    cases = easy("normal_variation")
    assert min(abs(agreement(p, s)) for p in cases for s in others(p, "metric")) > 0.6
    assert np.median([abs(agreement(p, s)) for p in cases for s in others(p, "model")]) < 0.2


def test_adversarial_shifts_carry_announcements_that_do_not_fit():
    cases = [p for p in exam() if p.truth.scenario == "population_shock" and p.truth.difficulty == "adversarial"]
    decoyed = [p for p in cases if any(event.expected_change for event in p.world.events)]
    assert len(decoyed) > len(cases) / 3
    assert not any(announced(p) for p in decoyed)
