import shutil

import pytest

from casebench.core.domain.decisions import Ruling
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.record import verify_record
from casebench.core.store.cases import list_truth
from casebench.core.store.datasets import get_dataset, list_datasets
from casebench.core.store.workspace import open_store
from casebench.core.workflows.bundled import RECORDED_RUNS
from casebench.core.workflows.tour import FOLDER, PRACTICE, open_tour, recorded_architectures, reset_tour
from casebench.data.errors import WorkspaceError
from support.workbench import DEMO_RUN, button, import_and_run, listed, text_of, visit


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    opened = open_tour(open_store(tmp_path_factory.mktemp("toured")))
    recorded_architectures(opened)
    return opened


def test_the_recording_bears_out_what_the_tour_says_of_tools(tour):
    found = recorded_architectures(tour)
    control, digest = ({g["name"]: g for g in each["by_depth"]} for each in (found.control, found.by_a_model))
    assert control["deep"]["verdict"] == "better"
    assert "better" not in (control["ordinary"]["verdict"], digest["ordinary"]["verdict"])
    assert (
        digest["deep"]["second"] - digest["deep"]["first"] < (control["deep"]["second"] - control["deep"]["first"]) / 2
    )
    assert found.by_a_model["first"]["tokens"]["mean"] < found.by_a_model["second"]["tokens"]["mean"]
    single, asking = found.won
    [truth] = [t for t in list_truth(tour.store, single.case.dataset) if t.case_id == asking.result.case_id]
    assert (single.run.spec.architecture, asking.run.spec.architecture) == ("single-shot", "tool-using")
    assert single.result.finding.verdict != asking.result.finding.verdict == truth.anomaly


def test_no_case_whose_truth_the_tour_shows_waits_in_the_demo(tour, demo):
    def values(store, run):
        return {tuple(row.sparkline) for row in listed(store, run, status=None)}

    assert not values(tour.store, "tool-using") & values(demo, DEMO_RUN)
    won = recorded_architectures(tour).won[0].result.case_id
    assert not any(row.case_id == won for run in RECORDED_RUNS for row in listed(tour.store, run))


def test_practice_cases_of_another_seed_are_made_anew(tour, store, monkeypatch):
    shutil.copytree(tour.store.folder, store.folder / FOLDER)
    monkeypatch.setattr("casebench.core.workflows.tour._SEED", 2026)
    assert get_dataset(open_tour(store).store, PRACTICE).details["seed"] == 2026


def test_the_cases_are_what_the_tour_says_they_are(tour):
    truths = {truth.case_id: truth for truth in list_truth(tour.store, PRACTICE)}
    harmless, harmful = tour.twins.harmless, tour.twins.harmful
    assert truths[harmless.result.case_id].twin == harmful.result.case_id
    assert [truths[twin.result.case_id].anomaly for twin in (harmless, harmful)] == [False, True]
    assert harmless.case.baseline == harmful.case.baseline
    assert set(tour.invented.result.finding.cited_ids) - {item.evidence_id for item in tour.invented.evidence}
    assert tour.invented.result.disposition == "escalated"
    assert tour.mistaken.result.finding.verdict == (not truths[tour.mistaken.result.case_id].anomaly)


@pytest.mark.parametrize("kind", ["empty", "demo", "imported"])
def test_every_step_works_in_any_workspace_and_leaves_it_alone(request, tour, kind):
    store = request.getfixturevalue("demo" if kind == "demo" else "empty")
    if kind == "imported":
        import_and_run(store)
    shutil.copytree(tour.store.folder, store.folder / FOLDER)
    before = list_datasets(store)
    app = open_step(1)
    for step, said in enumerate(
        ("one fact that differs", "single-shot", "Simulated fault.", "Overrule", "is empty"), 1
    ):
        app = next(each for each in app.button if each.label.startswith(f"{step} ·")).click().run()
        assert not app.exception
        assert said in text_of(app)
        assert "offline analyst (statistics, not a language model), on synthetic data" in text_of(app)
        assert ("model-written" in text_of(app)) == (step == 2)
    assert list_datasets(store) == before


def test_an_override_needs_a_reason_and_a_reset_spares_real_decisions(demo, tour):
    shutil.copytree(tour.store.folder, demo.folder / FOLDER)
    real = decide(demo, open_dossier(demo, DEMO_RUN, listed(demo)[0].case_id), Ruling("uncertain", "Card Risk"))
    app = button(open_step(4), "Reject the finding").click().run()
    assert "Not saved." in text_of(app)
    app.text_area[0].set_value("It was announced.")
    button(app, "Reject the finding").click().run()
    [override] = list_decisions(open_tour(demo).store)
    assert override.anomaly == tour.truth.anomaly
    assert override.hash in text_of(button(app, "Next: the record").click().run())
    button(app, "Reset the tour").click().run()
    assert not list_decisions(open_tour(demo).store)
    assert (list_decisions(demo), verify_record(demo).head) == ([real], real.hash)


def test_a_folder_that_the_tour_did_not_make_is_left_alone(empty):
    other = open_store(empty.folder / FOLDER)
    with pytest.raises(WorkspaceError, match="did not make"):
        reset_tour(empty)
    assert other.record.path.exists()


def open_step(number):
    return visit("tour", step=str(number))
