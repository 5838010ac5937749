import numpy as np
import pytest

from casebench.evidence.analysis.contrast import contrast
from casebench.evidence.analysis.locating import Location, locate
from support.cubes import Cells

SCALES = {
    "a rate": lambda rates: rates,
    "a rate near one": lambda rates: 1 - rates,
    "an amount": lambda rates: 500 + 900 * rates,
    "negative values": lambda rates: 40 * rates - 5,
}


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "where",
    [{"region": "east"}, {"region": "north", "channel": "web"}, {"region": "west", "channel": "web", "tier": "2"}],
)
@pytest.mark.parametrize("factor", [1.6, 0.5])
def test_the_slice_that_moved_is_found_on_any_scale_and_either_way(scale, where, factor):
    cells = Cells()
    cells.rates[-2:, cells.of(**where)] *= factor
    assert locate(contrast(cells.cube(values=SCALES[scale]), 2)) == Location("slices", (where,))


@pytest.mark.parametrize(("days", "sized"), [(5, True), (3, True), (30, False)])
def test_a_short_history_or_no_sample_size_still_gives_a_location(days, sized):
    cells = Cells(days)
    cells.rates[-1, cells.of(channel="phone", tier="1")] *= 2
    assert locate(contrast(cells.cube(sized=sized), 1)).slices == ({"channel": "phone", "tier": "1"},)


def test_the_whole_of_the_trouble_is_named_and_not_its_hottest_part():
    cells = Cells()
    cells.rates[-1, cells.of(region="east")] *= 1.8
    cells.rates[-1, cells.of(region="east", channel="web")] *= 3
    assert locate(contrast(cells.cube(), 1)).slices == ({"region": "east"},)


def test_two_slices_are_both_named():
    cells = Cells()
    cells.rates[-1, cells.of(region="east", tier="1") | cells.of(region="west", channel="phone")] *= 2
    found = locate(contrast(cells.cube(), 1)).slices
    assert sorted(found, key=str) == [{"region": "east", "tier": "1"}, {"region": "west", "channel": "phone"}]


@pytest.mark.parametrize("seed", range(5))
def test_a_movement_everywhere_or_none_at_all_blames_no_slice(seed):
    cells = Cells(seed=seed)
    assert locate(contrast(cells.cube(), 2)) == Location("nowhere")
    cells.rates[-2:] *= 1.3
    assert locate(contrast(cells.cube(), 2)) == Location("everywhere")


def test_a_change_of_mix_is_told_from_a_change_within_and_the_two_add_up():
    cells = Cells()
    cells.records[-2:, cells.of(region="north")] *= 3
    cube = cells.cube()
    found, total = contrast(cube, 2), cube.total().values

    assert locate(found) == Location("mix", ({"region": "north"},))
    assert found.by_mix.sum() == pytest.approx(0.14 - 0.11, rel=0.05)
    assert found.change == pytest.approx(total[-2:].mean() - total[:-2].mean(), rel=1e-3)


def test_a_season_that_lifts_every_cell_is_no_movement():
    cells = Cells()
    cells.rates[-1] *= 1.5
    assert locate(contrast(cells.cube(), 1, expected_change=0.055)) == Location("nowhere")


@pytest.mark.parametrize("level", [0.0, 1.0, 7.0])
def test_cells_that_never_varied_are_handled(level):
    cells = Cells()
    flat = cells.cube(values=lambda rates: np.full(rates.shape, level))
    assert locate(contrast(flat, 1)) == Location("nowhere")
    flat.values[-flat.size :][flat.members({"region": "west"})] = 0.5
    assert locate(contrast(flat, 1)).slices == ({"region": "west"},)
