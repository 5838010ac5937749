"""Equal values of a log are equal, whatever their spelling or the type of their file."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from casebench.core.store.cases import list_cases
from casebench.core.workflows.datasets import import_reading
from casebench.data.sources.predictions import PredictionLog, loading, read_predictions
from support.predictions import ROWS, by_metric, predictions, read, said

TENTHS = np.arange(ROWS) % 4 / 10
FLAGS = np.arange(ROWS) % 3 == 0


def test_features_do_not_drift_by_their_spelling(tmp_path):
    pairs = {
        "flag": (np.where(FLAGS, "TRUE", "False"), FLAGS),
        "flag as number": (FLAGS.astype(int), FLAGS),
        "single precision": (TENTHS, TENTHS.astype(np.float32)),
        "decimal comma": ([f"{x:.1f}".replace(".", ",") for x in TENTHS], TENTHS),
        "percent": ([f"{x:.0%}" for x in TENTHS], TENTHS),
        "money": ([f"${x * 10**4:,.2f}" for x in TENTHS], TENTHS * 10**4),
        "code": (np.where(FLAGS, "7.0", "X"), np.where(FLAGS, "7", "X")),
        "padded": (np.where(FLAGS, " a ", "b"), np.where(FLAGS, "a", "b")),
    }
    log, reference = (predictions(1).assign(**{name: pair[side] for name, pair in pairs.items()}) for side in (0, 1))
    series = by_metric(read(tmp_path, log, reference))
    assert {name: series[f"drift:{name}"].values[-1] for name in pairs} == dict.fromkeys(pairs, 0)


@pytest.mark.parametrize(
    ("ours", "theirs", "names"),
    [
        (FLAGS + 1.0, FLAGS + 1, {"1", "2"}),
        (FLAGS, FLAGS, {"true", "false"}),
        (FLAGS.astype(int), FLAGS, {"true", "false"}),
    ],
)
def test_segments_and_classes_go_on_under_another_spelling(tmp_path, ours, theirs, names):
    log, reference = (predictions(1).assign(grade=side, score=side, y=theirs) for side in (ours, theirs))
    reading = read(tmp_path, log, reference, task="multiclass", segment="grade")
    assert {series.key.segment for series in reading.series} == {"all", *names}
    assert [by_metric(reading, name)[f"recall:{name}"].values.tolist() for name in names] == [[1, 1], [1, 1]]


def test_a_fall_in_a_segment_is_a_case_though_a_blank_made_its_name_a_fraction(tmp_path, store):
    log, reference = (predictions(n, n).assign(grade=np.arange(n * ROWS) % 2 + 1) for n in (1, 12))
    log = log.assign(grade=log.grade.mask(log.index == 0), score=log.score.mask(log.grade == 2, 1 - log.score))
    import_reading(store, "log", read(tmp_path, log, reference, segment="grade"))
    keys = [stored.case.key for stored in list_cases(store, "log")]
    assert {key.segment for key in keys if key.metric == "auc"} == {"all", "2"}


def test_scorecard_points_get_a_warning_and_an_option_for_their_direction(tmp_path):
    log = predictions(1)
    points = log.assign(score=800 - 300 * log.score)
    assert "worse than chance; if lower scores mean a positive target" in said(read(tmp_path, points, points))
    reading = read(tmp_path, points, points, score_direction="lower")
    series = by_metric(reading)
    assert series["auc"].values[-1] == pytest.approx(roc_auc_score(log.y, log.score))
    assert series["estimated_auc"].values[-1] == pytest.approx(series["auc"].values[-1], abs=0.02)
    assert "brier" not in series
    assert not said(reading)


def test_stray_cells_are_missing_and_a_near_spelling_is_named(tmp_path):
    log = predictions(1).astype({"age": object, "score": object})
    log.loc[[99, 150], "age"], log.loc[0, "score"] = ["?", "unknown"], "n/a"
    log.loc[[1, 2], "region"] = ["SOUTH", "north."]
    reading = read(tmp_path, log, predictions(1))
    series = by_metric(reading)
    assert series["missing:age"].values[-1] == pytest.approx(2 / ROWS)
    assert series["auc"].sample_sizes[-1] == ROWS - 1
    for words in ('"unknown" in record 151', '"south" and "SOUTH"', '"north" and "north."'):
        assert words in said(reading)


def with_mixed_line_ends(log):
    return log.to_csv(index=False).replace("\n", "\r\n", 100).encode()


def as_a_german_report(log):
    return ("Kreditprüfung\n\n" + log.to_csv(index=False, sep=";", decimal=",")).encode("cp1252")


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("saved", [with_mixed_line_ends, as_a_german_report])
def test_a_log_is_read_however_it_was_saved(tmp_path, monkeypatch, saved, large):
    monkeypatch.setattr(loading, "LARGE", 0 if large else loading.LARGE)
    log, files = predictions(1), (tmp_path / "log.csv", tmp_path / "reference.parquet")
    files[0].write_bytes(saved(log))
    log.to_parquet(files[1])
    series = by_metric(read_predictions(PredictionLog(*files, "score", "y", id="id", window_rows=ROWS)))
    assert series["auc"].values[-1] == pytest.approx(roc_auc_score(log.y, log.score))
    assert [series[name].values[-1] for name in ("psi", "drift:age", "drift:region")] == [0, 0, 0]
