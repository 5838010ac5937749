from casebench.core.store.backup import back_up, restore
from casebench.core.store.deleting import delete_dataset
from casebench.core.store.series import load_world
from casebench.core.workflows.datasets import import_reading, read_import
from casebench.core.workflows.workspace import open_store
from casebench.data.sources import Upload
from support.predictions import ROWS, predictions

CELLS = "date,region,rate,n,missing_rate\n2026-03-0{0},north,0.6,300,0\n2026-03-0{0},south,0.2,100,1\n"


def cubes(folder):
    return load_world(open_store(folder), "d", "d", cubes=True).cubes


def test_a_dataset_remembers_the_dimensions_of_its_metrics(cli, tmp_path):
    file, into = tmp_path / "m.csv", ("--dataset", "d", "--workspace", tmp_path / "w")
    for day, options in ((2, ("--dimension", "region")), (3, ())):
        file.write_text(CELLS.format(day))
        done = cli("import", file, *into, *options)
    assert 'split by "region", as before' in done.err
    assert cubes(tmp_path / "w")[0].total().missing_rates.tolist() == [0.25, 0.25]


def test_a_dataset_remembers_the_dimensions_of_its_log(cli, tmp_path):
    log, reference = tmp_path / "log.csv", tmp_path / "reference.csv"
    predictions(2, 1).to_csv(reference, index=False)
    how = ("--reference", reference, "--score", "score", "--target", "y", "--window-rows", ROWS)
    for windows, options in ((2, ("--dimension", "region")), (3, ())):
        predictions(3)[: windows * ROWS].to_csv(log, index=False)
        done = cli("import-predictions", log, "--dataset", "d", "--workspace", tmp_path / "w", *how, *options)
    assert "Warning: Replaced" not in done.err
    assert [(cube.size, len(cube.periods)) for cube in cubes(tmp_path / "w")] == [(2, 5)] * 3


def test_cells_are_backed_up_and_deleted_with_their_dataset(store, tmp_path):
    alerts = Upload("a.csv", b"date,region\n2026-03-02,south\n")
    options = {"dimensions": ["region"], "alerts": alerts}
    import_reading(store, "d", read_import([Upload("m.csv", CELLS.format(2).encode())], options))
    back_up(store, tmp_path / "b.zip")
    delete_dataset(store, "d", confirm=True)
    assert store.work.rows("SELECT count(*) FROM cubes") == [(0,)]
    restore(tmp_path / "b.zip", tmp_path / "restored")
    [cube] = cubes(tmp_path / "restored")
    assert (cube.values.tolist(), cube.watched) == ([0.6, 0.2], ({"region": "south"},))
