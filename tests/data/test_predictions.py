import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from casebench import Workspace
from casebench.core.store.cases import list_cases
from casebench.core.store.series import load_world
from casebench.core.workflows.datasets import import_reading
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.series import Scope, Series, SeriesKey
from casebench.data.sources import Alert, Reading
from casebench.data.sources.predictions.statistics import auc_error, psi
from casebench.data.windows import FIRST_WINDOW, material_change, window_number
from support.predictions import ROWS, by_metric, investigate, predictions, read, said, shifted


def values_of(dossier, kind):
    return next(item.values for item in dossier.evidence if item.kind == kind)


def test_statistics_match_scikit_learn_and_scipy_with_ties_and_segments(tmp_path):
    log = predictions(2).assign(score=lambda frame: frame.score.round(1)).rename(columns={"age": 'a "b"; --'})
    series = by_metric(read(tmp_path, log, log, segment="region"), "north")
    window = log[ROWS:].query("region == 'north'")
    expected = {
        "auc": roc_auc_score(window.y, window.score),
        "ks": ks_2samp(window.score[window.y == 1], window.score[window.y == 0]).statistic,
        "mean_score": window.score.mean(),
        "outcome_rate": window.y.mean(),
        "volume": len(window),
        "missing_rate": 0,
    }
    assert {name: series[name].values[-1] for name in expected} == pytest.approx(expected)
    further = ("psi", "estimated_auc", "brier", "calibration_gap")
    assert set(series) == {*expected, *further, 'drift:a "b"; --', 'missing:a "b"; --'}
    assert series["auc"].times.tolist() == [clock.from_iso("2000-01-01") + k * clock.DAY for k in (-2, -1, 0, 1)]


def test_the_sampling_error_of_auc_is_close_to_its_scatter():
    scores = np.random.default_rng(0).normal(size=(2, 400, 60))
    aucs = (scores[0][:, :, None] + 1 > scores[1][:, None, :]).mean((1, 2))
    assert auc_error(aucs.mean(), 60, 60) == pytest.approx(aucs.std(), rel=0.15)


def test_an_empty_bin_is_smoothed_in_proportion_to_the_samples():
    small, large = (psi(np.array([n, n, 0.0]), np.array([4500.0, 4500, 1000]))[0] for n in (10.0, 5000.0))
    assert 0 < small < large < 1


def test_the_same_proportions_at_different_sizes_are_no_drift():
    assert psi(np.array([30.0, 70, 0]), np.array([30_000.0, 70_000, 0]))[0] == 0


def test_small_samples_often_pass_a_tenth_but_not_their_noise_floor():
    values, floors = psi(*np.random.default_rng(0).multinomial(100, [0.1] * 10, (2, 2000)).astype(float))
    assert (values > 0.1).mean() > 0.5
    assert (values > floors).mean() < 0.01
    series = Series(SeriesKey("m", "psi"), np.arange(2000), values, sampling_errors=floors)
    assert material_change(series) == pytest.approx(floors[0])


def test_a_constant_column_drifts_only_when_it_changes(tmp_path):
    log = predictions(3).assign(flag=np.repeat([1, 0, 2], ROWS))
    drift = by_metric(read(tmp_path, log, predictions(1).assign(flag=1)))["drift:flag"].values
    assert drift[:2].tolist() == [0, 0]
    assert (drift[2:] > 1).all()


def test_a_shift_is_a_case_whose_finding_names_the_feature_and_passes_the_checks(tmp_path, store):
    cases = investigate(store, shifted(tmp_path, feature="30 days late"))
    assert {window for _, window in cases} == {7}
    assert not [metric for metric, _ in cases if metric.startswith("drift:")]
    result, quality = cases["auc", 7].result, values_of(cases["auc", 7], "data_quality")
    assert quality["features_moved"] == ["30 days late"]
    assert 0.02 < quality["sampling_error"] < 0.04
    assert result.finding.verdict is True
    assert "30 days late" in result.finding.summary
    assert "2000-" not in " ".join(result.finding.observations)
    assert [check for case in cases.values() for check in case.result.checks if not check.passed] == []


@pytest.mark.parametrize(("shift", "matters"), [(0.005, False), (0.05, True)])
def test_a_significant_shift_in_very_many_rows_counts_only_if_material(store, shift, matters):
    values = 0.85 + np.random.default_rng(0).normal(0, 2e-4, 30) - shift * (np.arange(30) >= 27)
    times = FIRST_WINDOW + np.arange(30) * clock.DAY
    series = Series(SeriesKey("m", "auc"), times, values, np.full(30, 5e6), None, np.full(30, 2e-4))
    reading = Reading((series,), material={series.key: material_change(series)})
    assert import_reading(store, "detected", reading).new_cases == matters
    result = investigate(store, reading, "latest")["auc", 29].result
    assert result.finding.verdict is matters
    assert result.review.decision == "approve"
    assert all(check.passed for check in result.checks)


def test_unusable_windows_and_columns_are_named_and_the_rest_goes_on(tmp_path, store):
    log = predictions(7)[: 6 * ROWS + 1].assign(nothing=np.nan)
    log.loc[ROWS : 2 * ROWS - 1, "y"] = 1
    log.loc[3 * ROWS : 4 * ROWS - 1, "age"] = np.nan
    reading = read(tmp_path, log, predictions(8, seed=1).assign(nothing=1.0))
    blank = {name: (np.flatnonzero(np.isnan(s.values)) - 8).tolist() for name, s in by_metric(reading).items()}
    assert (blank["auc"], blank["psi"], blank["drift:age"]) == ([1, 6], [6], [3, 6])
    for words in ("too few rows: window 6", "of a class: window 1", "missing: window 3", 'log.csv: "nothing"'):
        assert words in said(reading)
    named = {stored for stored in investigate(store, reading) if stored[0] != "missing_rate"}
    assert named == {("missing:age", 3), ("missing:nothing", 0)}


def test_a_case_on_a_window_of_one_row_is_marked_insufficient(tmp_path, store):
    cases = investigate(store, read(tmp_path, predictions(3)[: 2 * ROWS + 1], predictions(8, seed=1)), "latest")
    assert not any(case.result.finding.verdict for case in cases.values())
    assert values_of(cases["auc", 2], "data_quality")["window_sufficient"] is False
    assert "insufficient" in cases["auc", 2].result.finding.summary


def test_late_targets_open_no_case_and_a_later_import_fills_them_in(tmp_path):
    log, workspace = predictions(8), Workspace(tmp_path / "workspace")
    log.drop(columns="y").to_parquet(tmp_path / "log.parquet")
    predictions(8, seed=1).to_parquet(tmp_path / "reference.parquet")
    early = log[(log.index < 2 * ROWS) | ((log.index < 3 * ROWS) & (log.y == 1))]
    for known, last in ((early, 1), (log, 7)):
        known[["id", "y"]][::-1].to_csv(tmp_path / "late.csv", index=False)
        files = {"reference": tmp_path / "reference.parquet", "targets": tmp_path / "late.csv"}
        done = workspace.import_predictions(
            tmp_path / "log.parquet", dataset="log", score="score", id="id", window_rows=ROWS, **files
        )
        auc = load_world(workspace._store, "log", "log").by_key[SeriesKey("log", "auc")]
        assert (done["cases"], window_number(auc.times[-1])) == (0, last)
    assert auc.values[-1] == pytest.approx(roc_auc_score(log.y[-ROWS:], log.score[-ROWS:]))


def test_unsorted_rows_and_a_second_import_change_nothing(tmp_path, store):
    both = predictions(5).assign(at=pd.date_range("2026-03-01", periods=5 * ROWS, freq=pd.Timedelta(days=1) / ROWS))
    reference, log = both[:ROWS], both[ROWS:-100].drop(range(2 * ROWS, 3 * ROWS))
    daily = {"window_rows": None, "time": "at", "every": "day"}
    ordered = read(tmp_path, log, reference, **daily)
    np.testing.assert_array_equal(by_metric(ordered)["volume"].values, [ROWS, ROWS, 0, ROWS, np.nan])
    assert clock.readable(ordered.series[0].times[0]) == "2026-03-01"
    import_reading(store, "log", ordered, "latest")
    again = import_reading(
        store, "log", read(tmp_path, log.sample(frac=1, random_state=0), reference, **daily), "latest"
    )
    assert (again.new_cases, again.changed_cases) == (0, 0)
    assert not [note for note in again.notes if "Replaced" in note.text]
    with pytest.raises(InputError, match="holds dated series"):
        import_reading(store, "log", Reading(ordered.series, window_rows=ROWS))
    with pytest.raises(InputError, match=r"windows of 1 day.*windows of 2 days"):
        import_reading(store, "log", read(tmp_path, log, reference, **daily | {"every": "48h"}))


def test_na_is_a_name_among_text_and_a_blank_among_numbers_and_targets(tmp_path):
    reference = predictions(1).assign(region=["NA", "EU"] * (ROWS // 2), home=["NA", "ZA"] * (ROWS // 2))
    log = reference.assign(y=reference.y.astype(bool)).astype({"age": object, "y": object})
    log.loc[:3, ["age", "y"]] = "NA"
    reading = read(tmp_path, log, reference, segment="region")
    assert {series.key.segment for series in reading.series} == {"all", "EU", "NA"}
    assert by_metric(reading)["missing_rate"].values[-1] == pytest.approx(4 / (3 * ROWS))
    assert any('"NA" is a category in "home"' in note.text for note in reading.notes)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"score": "p"}, 'log.csv: there is no column "p" for --score'),
        ({}, {"target": "z"}, 'there is no column "z" for --target'),
        ({"y": 2}, {}, 'record 1, column "y": "2" is not a binary target'),
        ({"score": "high"}, {}, '"high" is not a score'),
        ({"id": 7}, {"targets": "log.csv"}, '"7" occurs more than once'),
        ({}, {"targets": "log.csv", "id": None}, "--targets needs --id"),
        ({}, {"targets": "absent.csv"}, "absent.csv: cannot be read"),
        ({}, {"time": "at", "every": "day"}, "but not both"),
        ({}, {"window_rows": None}, "Give either"),
        ({}, {"window_rows": None, "time": "at", "every": "1m"}, "is not a period"),
        ({"at": "03/04/26"}, {"window_rows": None, "time": "at", "every": "month"}, "March or April; pass --day"),
        ({"at": "soon"}, {"window_rows": None, "time": "at", "every": "month"}, '"soon" is not a date or time'),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, monkeypatch, change, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        read(tmp_path, predictions(1).assign(**change), predictions(1), **options)


def test_the_census_log_gives_its_known_incident(cli, store):
    census = Path(os.environ.get("CASEBENCH_TEST_DATA", "")) / "census"
    if not (census / "analysis.parquet").exists():
        pytest.skip("CASEBENCH_TEST_DATA does not name a folder with the census log")
    files = ["--reference", census / "reference.parquet", "--targets", census / "analysis_targets.parquet"]
    columns = ["--id", "id", "--score", "predicted_probability", "--target", "employed", "--window-rows", 5000]
    assert cli("import-predictions", census / "analysis.parquet", "--dataset", "log", *files, *columns).code == 0
    auc = load_world(store, "log", "log").by_key[SeriesKey("analysis", "auc")]
    by_window = dict(zip(map(window_number, auc.times), auc.values, strict=True))
    assert [by_window[k] for k in (27, 28, 19)] == pytest.approx([0.803, 0.864, 0.9135], abs=5e-4)
    assert 19 not in {window_number(stored.case.as_of) for stored in list_cases(store, "log")}

    forced = Reading(
        load_world(store, "log", "log").series,
        alerts=(Alert(FIRST_WINDOW + 19 * clock.DAY, Scope()),),
        window_rows=5000,
    )
    cases = investigate(store, forced)
    incident = cases["auc", 27]
    assert incident.result.finding.verdict is True
    for feature in ("AGEP", "RELP", "SCHL"):
        assert feature in values_of(incident, "data_quality")["features_moved"]
        assert feature in incident.result.finding.summary
    for metric in ("auc", "ks", "psi", "mean_score", "outcome_rate", "volume", "missing_rate"):
        assert cases[metric, 19].result.finding.verdict is False
    assert [check for case in cases.values() for check in case.result.checks if not check.passed] == []
