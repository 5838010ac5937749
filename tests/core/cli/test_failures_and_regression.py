import json

from casebench.core.review.reveals import has_revealed
from casebench.core.store.results import iter_results
from casebench.core.store.runs import get_run
from casebench.core.workflows.datasets import generate_dataset
from support.workspaces import case_ids

RERUN = ("run", "--dataset", "risk", "--name", "again")


def cases_run(store):
    return [stored.result.case_id for page in iter_results(store, get_run(store, "again")) for stored in page]


def test_failures_blames_withheld_evidence_on_the_spec_and_lists_cases_only_on_the_record(cli, store):
    generate_dataset(store, "exam", cases=15, seed=1)
    cli("run", "--dataset", "exam", "--name", "blind", "--withhold", "historical_baseline")
    assert "the spec" in cli("failures", "blind").out.splitlines()[0]
    assert "cases" not in json.loads(cli("failures", "blind", "--json").out)
    report = json.loads(cli("failures", "blind", "--json", "--reveal", "Card Risk").out)
    revealed = {case for case in case_ids(store, "exam") if has_revealed(store, "Card Risk", case)}
    assert revealed == {failure["case_id"] for failure in report["cases"]} != set()


def test_a_score_has_the_investigation_figures(cli, reviewed):
    assert json.loads(cli("score", "first", "--json").out)["investigation"]["tool_efficiency"]["value"] == 1
    assert "Tool efficiency" in cli("score", "first").out


def test_a_regression_run_has_only_the_set_and_takes_in_later_members(cli, reviewed):
    earlier, later = case_ids(reviewed)
    assert 'The regression set of "risk" is empty' in cli(*RERUN, "--regression").err
    cli("regression", "add", later, "--reviewer", "Card Risk")
    assert cli(*RERUN, "--regression").code == 0
    assert cases_run(reviewed) == [later]
    cli("regression", "add", earlier, "--reviewer", "Card Risk")
    cli(*RERUN, "--new")
    assert cases_run(reviewed) == [later, earlier]


def test_a_removed_case_is_not_run_and_is_still_not_held_out(cli, reviewed):
    kept, removed = case_ids(reviewed)
    assert "held out" not in cli("score", "first").err
    cli("regression", "add", kept, removed, "--reviewer", "Card Risk")
    cli("regression", "remove", removed, "--reviewer", "Card Risk")
    cli(*RERUN, "--regression")
    assert cases_run(reviewed) == [kept]
    assert "2 of 2 cases have been in the regression set and are no longer held out" in cli("score", "first").err
    assert f"{removed}  removed, but seen" in cli("regression", "list", "risk").out


def test_an_unknown_case_adds_none(cli, reviewed):
    refused = cli("regression", "add", case_ids(reviewed)[0], "nope", "--reviewer", "Card Risk")
    assert refused.code and 'There is no case "nope"' in refused.err
    assert "is empty" in cli("regression", "list", "risk").err
