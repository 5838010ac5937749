"""The deep set, and an audit of it for leaks."""

import json
from collections import Counter

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from casebench.data import clock
from casebench.data.series import EVENT_KINDS
from casebench.data.synthetic import Exam, plant_deep
from casebench.data.wording import words_in

EXAM = Exam("deep", 200, seed=4, deep=True)


@pytest.fixture(scope="module")
def planted():
    return plant_deep(EXAM, 0, 200)


def test_any_slicing_gives_the_same_cases(planted):
    assert [each.truth for each in plant_deep(EXAM, 7, 12)] == [each.truth for each in planted[7:12]]


def test_it_is_half_harmless_and_far_larger_than_a_prompt(planted):
    assert Counter(each.truth.anomaly for each in planted) == {True: 100, False: 100}
    assert min(len(each.world.events) for each in planted) > 200
    assert {(len(each.world.cubes), len(each.world.cubes[0].dimensions)) for each in planted} == {(25, 4)}
    assert all(note.time <= each.case.as_of for each in planted for note in each.world.events)


def test_the_true_slices_moved_and_share_no_cell(planted):
    for each in (each for each in planted if each.truth.mechanisms[0] in ("segment_failure", "planned_change")):
        cube, slices = each.world.cube_for(each.case.key), json.loads(each.truth.location)
        assert np.sum([cube.members(where) for where in slices], axis=0).max() == 1
        for values in (cube.within(where).total().values for where in slices):
            assert abs(values[-2:].mean() - values[:-7].mean()) > 1.5 * values[:-7].std()


def furniture(each):
    """All that can be told of a case without seeing whether its notes fit its movement."""
    world, case = each.world, each.case
    late = [note for note in world.events if note.time > case.as_of - 9 * clock.DAY]
    planned = [note for note in late if note.kind == "planned_change"]
    named = [
        sum(value in words_in(note.text) for values in world.cubes[0].labels.values() for value in values)
        for note in planned
    ]
    return [
        *(int(case.case_id[:6], 16), int(case.world[:6], 16), case.as_of, len(case.key.model), len(case.key.metric)),
        *(world.cubes[0].size, len(world.events), np.mean([len(note.text) for note in late]), len(planned), max(named)),
        *(sum(note.kind == kind for note in notes) for kind in EVENT_KINDS for notes in (late, world.events)),
        case.as_of - planned[-1].time,
    ]


def told_apart(table, verdicts):
    trees = ExtraTreesClassifier(60, min_samples_leaf=3, random_state=0)
    return roc_auc_score(verdicts, cross_val_predict(trees, table, verdicts, method="predict_proba")[:, 1])


def test_names_counts_and_times_do_not_tell_the_verdict_though_one_more_note_would(planted):
    table, verdicts = (
        np.array([furniture(each) for each in planted]),
        np.array([each.truth.anomaly for each in planted]),
    )
    assert told_apart(table, verdicts) < 0.62
    table[:, 8] += verdicts
    assert told_apart(table, verdicts) > 0.9
