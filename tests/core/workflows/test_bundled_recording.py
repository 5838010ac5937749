from casebench import Workspace
from casebench.core.evaluation.comparison import compare_report
from casebench.core.store.runs import get_run
from casebench.core.workflows.bundled import BY_A_MODEL, RECORDED_RUNS


def test_the_bundled_recording_is_labelled_replays_and_shows_nothing_unmeasured(cli, store):
    assert "48 cases and 5 runs" in cli("open", "--sample", "--workspace", store.folder).out
    for name in RECORDED_RUNS:
        run = get_run(store, name)
        assert run.done == 48
        assert run.producer.startswith("a recording of")
        assert ("model-written" in run.producer) == (name in BY_A_MODEL)
    assert all(Workspace(store.folder).replay(name)["ok"] for name in BY_A_MODEL)
    report = compare_report(store, *BY_A_MODEL)
    assert {group["name"]: group["difference"]["n"] for group in report["by_depth"]}["deep"] == 24
    for side in (report["first"], report["second"]):
        assert (side["cost"]["total"], side["latency"]["total"], side["estimated"]) == (None, None, True)


def test_open_takes_a_file_or_the_sample(cli, store):
    for arguments in ((), ("runs.json.xz", "--sample")):
        refused = cli("open", *arguments, "--workspace", store.folder)
        assert refused.code == 2 and "either a file" in refused.err
