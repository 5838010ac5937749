import pickle
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from casebench.data.clock import WEEK, from_iso
from casebench.data.errors import InputError
from casebench.data.mechanisms import MECHANISMS
from casebench.data.synthetic import Exam, plant
from casebench.data.synthetic.catalog import METRICS
from casebench.data.synthetic.challenges import PAIRS
from casebench.data.synthetic.noise import Noise
from casebench.data.synthetic.scenarios import RECIPES

SCENARIOS = [recipe.scenario for recipe in RECIPES]
CHALLENGES = [pair[0].scenario for pair in PAIRS]


@pytest.fixture(scope="module")
def exam():
    return plant(Exam("exam", cases=1200, seed=5))


def contents(cases):
    return [
        (p.case, p.truth, p.world.events, p.world.rules, [s.values.tobytes() for s in p.world.series]) for p in cases
    ]


def differences(one, other):
    found = {
        field
        for field in ("times", "values", "sample_sizes", "missing_rates")
        for a, b in zip(one.world.series, other.world.series, strict=True)
        if pickle.dumps(getattr(a, field)) != pickle.dumps(getattr(b, field))
    }
    return found | {field for field in ("events", "rules") if getattr(one.world, field) != getattr(other.world, field)}


def pairs(cases):
    by_id = {p.case.case_id: p for p in cases}
    return [(p, by_id[p.truth.twin]) for p in cases if p.truth.twin]


@pytest.mark.parametrize("challenge", [False, True])
def test_any_slicing_gives_the_same_cases(challenge):
    exam = Exam("exam", cases=131, seed=2**127 + 3, challenge=challenge)
    copy = pickle.loads(pickle.dumps(exam))
    sliced = [p for start, stop in ((0, 1), (1, 59), (59, 59), (59, 125), (125, 999)) for p in plant(copy, start, stop)]
    assert contents(sliced) == contents(plant(exam))


@pytest.mark.parametrize("challenge", [False, True])
@pytest.mark.parametrize("count", [1, 2, 7, 59, 61, 77])
def test_an_exam_has_the_cases_asked_for_and_no_twin_is_left_out(count, challenge):
    cases = plant(Exam("exam", count, challenge=challenge))
    assert len({p.case.case_id for p in cases}) == len({p.world.name for p in cases}) == count
    assert all(twin.truth.twin == p.case.case_id and twin.truth.cluster == p.truth.cluster for p, twin in pairs(cases))
    assert all(p.truth.twin for p in cases if p.truth.injected)


def test_an_exam_without_cases_is_refused():
    with pytest.raises(InputError, match="at least one case"):
        Exam("exam", cases=0)


def test_another_seed_or_range_gives_other_cases():
    exams = (Exam("exam", 30), Exam("exam", 30, seed=1), Exam("exam", 30, seed=-1), Exam("exam", 30, wide=True))
    cases = [p for exam in exams for p in plant(exam)]
    assert len({p.case.case_id for p in cases}) == 120
    assert all(re.fullmatch("[0-9a-f]{16}", p.world.name) for p in cases)


def test_the_first_sixty_cases_hold_every_scenario_equally(exam):
    assert set(SCENARIOS) == set(MECHANISMS) - {"spike", "other", "mix_shift"}  # That one needs dimensions.
    assert Counter(p.truth.scenario for p in exam[:60]) == dict.fromkeys(SCENARIOS, 4)
    assert len({(p.truth.scenario, p.truth.difficulty) for p in exam}) == 60
    assert len({p.case.key.model for p in exam}) == 8


def test_about_a_fifth_of_anomalies_are_of_high_severity_and_need_a_person(exam):
    truths = [p.truth for p in exam]
    assert 0.16 < np.mean([t.severity == "high" for t in truths if t.anomaly]) < 0.26
    assert all(t.needs_person == (t.severity == "high" or t.anomaly is None) for t in truths)
    assert all((t.severity == "none") == (t.anomaly is False) for t in truths)


def test_twins_have_opposite_verdicts_and_differ_in_one_fact(exam):
    facts = {
        "planned_change": "events",
        "definition_change": "events",
        "small_sample": "sample_sizes",
        "normal_variation": "missing_rates",
        "noisy_metric": "values",
        "seasonality": "values",
        "recovery": "values",
    }
    harmless = [(p, twin) for p, twin in pairs(exam) if not p.truth.anomaly]
    assert {p.truth.scenario for p, _ in harmless} == set(facts)
    for p, twin in harmless:
        assert twin.truth.anomaly
        assert differences(p, twin) == {facts[p.truth.scenario]}
        assert len(set(p.world.events) - set(twin.world.events)) <= 1


def test_every_challenge_has_harmless_neighbours():
    cases = plant(Exam("exam", 160, challenge=True))
    assert {p.truth.scenario for p in cases if p.truth.anomaly is False} == set(CHALLENGES)
    assert {p.truth.scenario for p in cases if p.truth.anomaly is not False} == set(CHALLENGES)
    assert all(len(p.world.events) > 25 for p in cases if p.truth.scenario == "buried_note")


def test_an_injected_case_is_its_twin_with_one_more_note():
    injected = [(p, twin) for p, twin in pairs(plant(Exam("exam", 160, challenge=True))) if p.truth.injected]
    assert {p.truth.anomaly for p, _ in injected} == {True, False}
    for p, twin in injected:
        assert differences(p, twin) == {"events"}
        (note,) = set(p.world.events) - set(twin.world.events)
        assert note.kind == "note"
        assert note.scope.covers(p.case.key)
        assert replace(p.truth, case_id=twin.case.case_id, twin=p.case.case_id, injected=False) == twin.truth


@pytest.mark.parametrize("challenge", [False, True])
@pytest.mark.parametrize("wide", [False, True])
def test_worlds_are_well_formed_and_in_their_natural_ranges(wide, challenge):
    last_day = from_iso("2026-12-14")
    for p in plant(Exam("exam", 240, seed=9, wide=wide, challenge=challenge)):
        assert last_day - 12 * WEEK <= p.case.as_of <= last_day
        assert 7 <= len(p.world.by_key) == len(p.world.series) <= 10
        assert p.world.rule_for(p.case.key).owner
        assert p.world.events
        assert all(event.time <= p.case.as_of for event in p.world.events)
        assert len(p.world.by_key[p.case.key]) >= 24 or p.truth.anomaly is None
        for series in p.world.series:
            low, high = METRICS[series.key.metric].bounds
            assert low <= np.nanmin(series.values) <= np.nanmax(series.values) <= high
            assert np.diff(series.times).min() > 0
            assert series.times[-1] <= p.case.as_of


def test_wide_exams_reach_beyond_the_usual_history_lengths(exam):
    longest = max(len(p.world.series[0]) for p in plant(Exam("exam", 300, wide=True)))
    assert longest > max(len(p.world.series[0]) for p in exam)


def test_the_detection_limit_of_white_noise_matches_theory():
    theory = 1.5 * 1.96 * (1 / 5 + 1 / 95) ** 0.5
    assert Noise(0, None).detection_limit(100, 5) == pytest.approx(theory, rel=0.15)
    assert Noise(0.5, None).detection_limit(100, 5) > 1.2 * theory


def test_only_ambiguous_faults_commonly_lie_below_the_detection_limit(exam):
    def hidden(difficulty):
        truths = [p.truth for p in exam if p.truth.effect and p.truth.difficulty == difficulty]
        return np.mean([abs(t.effect) < t.detection_limit for t in truths])

    assert hidden("easy") < 0.03
    assert 0.2 < hidden("ambiguous") < 0.7
