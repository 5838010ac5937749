"""Nothing but reasoning about the evidence should tell an anomaly from a harmless case."""

from collections import Counter

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from casebench.data.hashing import canonical
from casebench.data.synthetic import Exam, plant
from casebench.evidence.build import build_evidence

pytestmark = pytest.mark.slow

SURFACE_CEILING = 0.55
FIELD_CEILING = 0.75


class Audit:
    def __init__(self, exam):
        decidable = [(index, p) for index, p in enumerate(plant(exam)) if p.truth.anomaly is not None]
        self.labels = np.array([p.truth.anomaly for _, p in decidable])
        clusters = [p.truth.cluster for _, p in decidable]
        self.folds = list(GroupKFold(5).split(self.labels, groups=clusters))
        surfaces, fields = [], []
        for index, planted in decidable:
            items = build_evidence(planted.world, planted.case)
            surfaces.append(surface_of(index, planted, items))
            fields.append(dict(fields_of(items)))
        self.surface, self.fields = columns(surfaces), columns(fields)

    def forest(self, features):
        model = ExtraTreesClassifier(40, min_samples_leaf=10, class_weight="balanced", random_state=0)
        table = np.column_stack(list(features))
        return balanced_accuracy_score(self.labels, cross_val_predict(model, table, self.labels, cv=self.folds))

    def one_split(self, column):
        """The best threshold of the training folds, tried on the fold left out."""
        values, codes = np.unique(column, return_inverse=True)
        guesses = np.zeros(len(column), dtype=bool)
        for train, test in self.folds:
            harmful, harmless = (
                np.bincount(codes[train][self.labels[train] == label], minlength=len(values)) for label in (True, False)
            )
            gap = np.cumsum(harmful / harmful.sum() - harmless / harmless.sum())
            best = np.abs(gap).argmax()
            guesses[test] = (codes[test] <= best) == (gap[best] > 0)
        return (guesses[self.labels].mean() + 1 - guesses[~self.labels].mean()) / 2

    def splits_above(self, ceiling, features):
        scores = {name: self.one_split(column) for name, column in features.items()}
        return {name: round(score, 3) for name, score in scores.items() if score > ceiling}


def surface_of(index, planted, items):
    world, case = planted.world, planted.case
    series = world.by_key[case.key]
    return {
        "index": index,
        "parity": index % 2,
        "place_in_deck": index % 60,
        "case_id": int(case.case_id[:6], 16),
        "world": int(world.name[:6], 16),
        "as_of": case.as_of,
        "model": case.key.model,
        "metric": case.key.metric,
        "segment": case.key.segment,
        "series": len(world.series),
        "history": len(series),
        "has_sizes": series.sample_sizes is not None,
        "has_missing_rates": series.missing_rates is not None,
        "notes": len(world.events),
        "note_text": sum(len(event.text) for event in world.events),
        "items": len(items),
        "evidence_text": sum(len(canonical(dict(item.values))) for item in items),
    }


def fields_of(items):
    for item in items:
        for field, value in item.values.items():
            name = f"{item.kind}.{field}"
            if not isinstance(value, list | tuple):
                yield name, value
                continue
            yield f"{name}.length", len(value)
            numbers = [entry for entry in value if isinstance(entry, int | float)]
            if numbers:
                yield from ((f"{name}.last", numbers[-1]), (f"{name}.max", max(numbers)))
                yield f"{name}.largest", max(map(abs, numbers))
            yield from ((f"{name} has {entry}", True) for entry in value if isinstance(entry, str))


def columns(rows):
    """Numbers as they are and without their sign, absent ones lowest; common words as yes or no."""
    table = {}
    for name, count in Counter(name for row in rows for name in row).items():
        if count < 30:
            continue
        values = [row.get(name) for row in rows]
        words = Counter(value for value in values if isinstance(value, str))
        for word, times in words.items():
            if times >= 30:
                table[f"{name} = {word}"] = np.array([value == word for value in values], dtype=float)
        if not words:
            numbers = np.array(values, dtype=float)
            table[name] = np.nan_to_num(numbers, nan=-1e30)
            if (numbers < 0).any():
                table[f"|{name}|"] = np.nan_to_num(np.abs(numbers), nan=-1)
    return table


@pytest.fixture(scope="module")
def audit():
    return Audit(Exam("audit", cases=3240, seed=41))


def test_the_audit_sees_enough_cases_and_fields(audit):
    assert len(audit.labels) >= 3000
    assert len(audit.fields) >= 50


def test_ids_order_lengths_and_counts_do_not_tell_the_verdict(audit):
    assert audit.forest(audit.surface.values()) <= SURFACE_CEILING
    assert audit.splits_above(SURFACE_CEILING, audit.surface) == {}


def test_no_single_evidence_field_tells_the_verdict(audit):
    assert audit.splits_above(FIELD_CEILING, audit.fields) == {}


def test_the_audit_catches_one_more_note_on_anomalies(audit):
    leaky = audit.surface | {"notes": audit.surface["notes"] + audit.labels}
    assert audit.forest(leaky.values()) > SURFACE_CEILING
    assert "notes" in audit.splits_above(SURFACE_CEILING, leaky)


def test_the_audit_catches_a_field_that_follows_the_verdict(audit):
    leak = np.random.default_rng(0).normal(-2.0 * audit.labels)
    assert "leak" in audit.splits_above(FIELD_CEILING, {"leak": leak})
