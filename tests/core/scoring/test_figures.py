import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.reports import score_report
from casebench.core.runs.runner import execute_run
from casebench.core.scoring import scores
from casebench.core.scoring.calibration import calibration
from support.outcomes import with_labels
from support.workspaces import case_ids, day, import_days


def rows(**columns):
    table = pd.DataFrame(columns)
    return with_labels(table.assign(case_id=table.index.astype(str))).rows


def claiming(confidence, chance, seed=0):
    """Findings with these confidences, each right with this chance."""
    right = np.random.default_rng(seed).random(len(confidence)) < chance
    return rows(anomaly=True, verdict=right, confidence=confidence)


def test_detection_figures_match_scikit_learn_with_an_abstention_as_not_detected():
    random = np.random.default_rng(0)
    real, said = random.random(200) < 0.4, random.choice([True, False, None], 200)
    found, flagged = scores.agent_detection(rows(anomaly=real, verdict=said)), [each is True for each in said]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(real, flagged, average="binary")
    assert (found.precision.value, found.recall.value, found.f1.value) == pytest.approx((precision, recall, f1))
    false_positives = metrics.confusion_matrix(real, flagged, normalize="true")[0, 1]
    assert found.false_positive_rate.value == pytest.approx(false_positives)


def test_the_brier_decomposition_and_calibration_error_of_a_worked_example():
    found = calibration(rows(anomaly=True, verdict=[True] * 5 + [False] * 3, confidence=[0.9] * 4 + [0.6] * 4))
    # Four at 0.9 are all right, and one of four at 0.6; so 5 of 8 in all.
    assert found.reliability.value == pytest.approx((0.1**2 + 0.35**2) / 2)
    assert found.resolution.value == pytest.approx(0.375**2)
    assert found.uncertainty.value == pytest.approx(5 / 8 * 3 / 8)
    assert found.calibration_error.value == pytest.approx((0.1 + 0.35) / 2)
    assert (found.brier.value, found.within_bins) == pytest.approx((0.16, 0))
    assert found.skill.value == pytest.approx(1 - 0.16 / (15 / 64))


def test_only_an_overconfident_agent_is_warned_about_and_has_an_error_clear_of_zero():
    confidence = np.random.default_rng(1).uniform(0.55, 0.95, 1500)
    honest, boastful = (
        calibration(claiming(confidence, confidence)),
        calibration(claiming(confidence, confidence - 0.2)),
    )
    assert (honest.quietly_overconfident, honest.calibration_error.low) == (False, 0)
    assert boastful.quietly_overconfident
    assert 0 < boastful.calibration_error.low < 0.2 < boastful.calibration_error.high


def test_useful_completion_and_its_cost():
    table = rows(
        anomaly=[True, True, None, False],
        verdict=[True, True, None, True],
        abstained=[False, False, True, False],
        failed_checks=[[], ["schema"], [], []],
        disposition=["auto_confirmed", "escalated", "escalated", "escalated"],
        needs_person=[False, False, True, False],
        cost=[1.0, 2.0, 3.0, 4.0],
        latency=[1.0, 2.0, 3.0, 10.0],
        input_tokens=10,
        output_tokens=5,
        estimated=False,
    )
    found, used = scores.outcome(table), scores.usage(table)
    assert (found.useful_completion.value, found.cost_per_useful_completion.value) == (0.5, 5.0)
    assert (found.correct_abstention.value, found.wrong_findings_escalated.value) == (1, 1)
    assert (used.cost.total.value, used.tokens.total.value, used.latency.maximum.value) == (10, 60, 10)
    unknown = table.assign(cost=[1.0, None, 3.0, 4.0])
    assert scores.usage(unknown).cost.total.value is None
    assert scores.outcome(unknown).cost_per_useful_completion.value is None


def test_an_incident_is_missed_only_when_every_case_in_it_was_dismissed():
    dispositions = ["auto_dismissed", "escalated", "auto_dismissed", "auto_dismissed"]
    found = scores.agent_detection(rows(anomaly=True, verdict=False, incident=[*"aabb"], disposition=dispositions))
    assert (found.silent_miss.value, found.silent_incident_miss.value, found.silent_incident_miss.n) == (0.75, 0.5, 2)


def test_imported_labels_score_repeated_trials_and_make_a_report(cli, store, tmp_path):
    import_days(store, extras={"labels": f"start,end\n{day(50)},{day(59)}"})
    execute_run(store, "thrice", "risk", RunSpec(trials=3))
    scored = score_report(store, "thrice")
    assert (scored["labels"], scored["accuracy"]["value"], scored["accuracy"]["n"]) == ("imported labels", 1, 2)
    assert "3 trials" in cli("score", "thrice").out
    assert cli("report", "thrice", "--output", "report.html").code == 0
    assert "imported labels" in (tmp_path / "report.html").read_text()


def test_decisions_serve_as_labels_with_a_warning_that_they_are_biased(cli, reviewed):
    anomaly = case_ids(reviewed)[1]
    assert (
        cli("decide", "first", anomaly, "--action", "reject", "--reviewer", "Risk desk", "--note", "Known.").code == 0
    )
    scored = json.loads(cli("score", "first", "--json").out)
    assert (scored["labels"], scored["accuracy"]["value"], scored["accuracy"]["n"]) == ("human decisions", 0, 1)
    assert any("biased sample" in warning for warning in scored["warnings"])
