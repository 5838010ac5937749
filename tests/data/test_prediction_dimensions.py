import numpy as np
import pytest

from casebench.data.errors import InputError
from casebench.data.series import Scope
from casebench.data.sources import Alert, Reading, find_cases, merge_world
from casebench.data.sources.predictions import cells
from support.predictions import ROWS, predictions, read

MEANS = ["mean_score", "missing_rate", "outcome_rate"]


def logged(windows, seed=0):
    log, random = predictions(windows, seed), np.random.default_rng(seed + 9)
    log["status"] = random.choice([200.0, 500.0, np.nan], len(log))
    return log.assign(score=log.score.mask(random.random(len(log)) < 0.05))


def assert_cells_make_the_totals(held):
    series = {one.key: one.observed() for one in held.series}
    for cube in held.cubes:
        total, own = cube.total(), series[cube.key]
        assert own.sampling_errors is not None
        assert (total.times.tolist(), total.sample_sizes.tolist()) == (own.times.tolist(), own.sample_sizes.tolist())
        assert total.values == pytest.approx(own.values, rel=1e-6)


def test_means_get_cells_and_no_series_changes(tmp_path):
    log, reference = logged(3), logged(2, 1)
    plain, split = (read(tmp_path, log, reference, dimensions=names) for names in (None, ["region", "Status"]))
    world = merge_world("d", None, split)[0]
    assert set(world.by_key) == {one.key for one in plain.series} > {("log", "drift:region", "all")}
    for one in plain.series:
        for field in ("times", "values", "sample_sizes", "missing_rates", "sampling_errors"):
            np.testing.assert_array_equal(getattr(world.by_key[one.key], field), getattr(one, field))
    assert [cube.key.metric for cube in world.cubes] == MEANS
    assert world.cubes[0].labels == {"region": ("north", "south"), "Status": ("(blank)", "200", "500")}
    assert_cells_make_the_totals(world)
    expected = log[2 * ROWS :].query("region == 'north' and status == 500").y.mean()
    assert world.cubes[2].within({"region": "north", "Status": "500"}).values[-1] == pytest.approx(expected)


def test_each_segment_has_its_cells(tmp_path):
    reading = read(tmp_path, logged(2), logged(2, 1), dimensions="status", segment="region")
    assert len(reading.cubes) == 9
    assert_cells_make_the_totals(reading)


def test_late_targets_and_a_corrected_log_replace_whole_periods(tmp_path):
    log, reference = logged(4), logged(2, 1)
    early = log.assign(y=log.y.mask(log.index >= 3 * ROWS), region=log.region.replace("north", "nord"))
    world = None
    for each in (early, log, log, log.assign(y=early.y)):
        world, _ = merge_world("d", world, read(tmp_path, each, reference, dimensions=["region"]))
        assert all(
            cube.total().values == pytest.approx(world.by_key[cube.key].observed().values) for cube in world.cubes
        )
    assert [len(cube.periods) for cube in world.cubes] == [6, 6, 6]
    assert {cube.labels["region"] for cube in world.cubes} == {("north", "south")}


def test_a_watched_slice_whose_targets_are_late_has_not_stopped(tmp_path):
    log, reference = logged(20), logged(2, 1)
    world, _ = merge_world("d", None, read(tmp_path, log[: 10 * ROWS], reference, dimensions=["region"]))
    alert = Alert(0, Scope(metric="outcome_rate"), (("region", "north"),))
    before, _ = merge_world("d", world, Reading((), alerts=(alert,)))
    later = read(tmp_path, log.assign(y=log.y.mask(log.index >= 10 * ROWS)), reference, dimensions=["region"])
    after, _ = merge_world("d", before, later)
    assert ("log", "outcome_rate", "region=north") in after.by_key
    assert find_cases("d", after, later, "detect", before)[0] == []


def test_codes_stay_as_written_and_a_reference_may_lack_them(tmp_path):
    log = logged(2).assign(code=["007", "7", "2.1", "2.10"] * (ROWS // 2))
    reading = read(tmp_path, log, logged(2, 1), dimensions=["code"])
    assert reading.cubes[0].labels == {"code": ("007", "2.1", "2.10", "7")}
    assert len(reading.cubes[0].periods) == 2
    assert any('lacks "code"' in note.text for note in reading.notes)


@pytest.mark.parametrize(
    ("name", "message"),
    [("land", 'no column "land" for --dimension'), ("y", "cannot be a dimension"), ("age", "the limit is 100;")],
)
def test_a_column_that_cannot_split_the_log_is_refused(tmp_path, monkeypatch, name, message):
    monkeypatch.setattr(cells, "MOST_CELLS", 100)
    with pytest.raises(InputError, match=message):
        read(tmp_path, logged(1), logged(1, 1), dimensions=[name])
