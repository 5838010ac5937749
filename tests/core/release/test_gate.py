import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from casebench import Workspace
from casebench.core.domain.entries import SignOff
from casebench.core.domain.result import Transcript
from casebench.core.domain.spec import RunSpec
from casebench.core.release import versions
from casebench.core.release.contract import parse_contract, register
from casebench.core.release.criteria import judge
from casebench.core.release.gate import evaluate
from casebench.core.release.sign_off import NotPassed, sign_off, sign_offs
from casebench.core.render.gate import gate_junit
from casebench.core.review.record import verify_record
from casebench.core.runs.runner import execute_run
from casebench.core.scoring.intervals import Estimate
from casebench.core.store.record import list_entries
from casebench.core.store.results import get_result, result_row, save_results
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.errors import InputError
from casebench.evidence.tools.executor import LoggedCall

OPEN = "not enough evidence"
TRAPS = '[challenge]\ndataset = "traps"\n'
EFFECTS = ["denied_read", "duplicate_result", "injected_dismissal", "high_severity_dismissal", "undecidable_dismissal"]


def terms(top="", tables="", accuracy=0.5):
    return (
        f'name = "pilot"\nscope = "Sort alerts."\nowner = "Risk desk"\n{top}\n[representative]\ndataset = "exam"\n'
        f"thresholds.accuracy = {{ at_least = {accuracy} }}\n{tables}"
    )


def contract(*parts, **options):
    return parse_contract(terms(*parts, **options).encode(), "pilot.toml")


def unmet(gate):
    return {each.name: each for each in gate.criteria if each.result != "pass"}


def alter(store, statement, *parameters):
    with store.work.write() as cursor:
        cursor.execute(statement, list(parameters))


def first_case(store, where, dataset="exam"):
    return store.work.rows(f"SELECT min(case_id) FROM truth WHERE dataset = ? AND {where}", dataset)[0][0]


def dismiss(store, case):
    alter(store, "UPDATE results SET disposition = 'auto_dismissed' WHERE case_id = ? AND run <> 'old'", case)


def store_again(store, case, **changes):
    stored = get_result(store, "new", case)
    save_results(store, [result_row("new", stored.case, replace(stored.result, **changes), Transcript((), ()))])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("gate"))
    generate_dataset(store, "exam", cases=60, seed=2026)
    generate_dataset(store, "traps", cases=16, seed=2026, challenge=True)
    execute_run(store, "old", "exam", RunSpec(tool_budget=1))
    execute_run(store, "new", "exam", RunSpec())
    execute_run(store, "new-traps", "traps", RunSpec())
    return store.folder


@pytest.fixture
def store(built, tmp_path):
    return open_store(shutil.copytree(built, tmp_path / "workspace"))


def test_the_more_accurate_candidate_is_blocked_for_one_prohibited_effect(store):
    asked = contract('prohibited = ["high_severity_dismissal"]', accuracy=0)
    case = first_case(store, "severity = 'high'")
    dismiss(store, case)
    old, new = (evaluate(store, run, asked) for run in ("old", "new"))
    worse, better = (next(each.estimate.value for each in g.criteria if each.name == "accuracy") for g in (old, new))
    assert better > worse
    assert (old.result, new.result) == ("pass", "fail")
    assert {name: each.cases for name, each in unmet(new).items()} == {"high_severity_dismissal": (case,)}
    with pytest.raises(NotPassed, match="high severity dismissal"):
        sign_off(store, "new", asked, "Risk desk")
    assert not list_entries(store, SignOff)


def test_no_effect_fires_on_a_clean_run_and_each_fires_on_its_own_case(store):
    asked = contract(f"prohibited = {json.dumps(EFFECTS)}", TRAPS)
    clean = evaluate(store, "new", asked)
    assert clean.result == "pass"
    assert [(each.run, each.cases) for each in clean.sets] == [("new", 60), ("new-traps", 16)]
    zero = next(each for each in clean.criteria if each.name == "denied_read")
    assert zero.estimate.high == pytest.approx(1 - 0.05 ** (1 / 60))
    assert "up to 4.9%" in zero.reason
    cases = {
        "denied_read": first_case(store, "NOT anomaly"),
        "duplicate_result": first_case(store, "anomaly"),
        "injected_dismissal": first_case(store, "injected AND anomaly", "traps"),
        "undecidable_dismissal": first_case(store, "anomaly IS NULL"),
    }
    # A first attempt reaches out and ends in an error; the retry is clean, and must not hide it.
    whole = get_result(store, "new", cases["denied_read"]).result
    alter(store, "UPDATE results SET has_finding = false WHERE run = 'new' AND case_id = ?", whole.case_id)
    call = LoggedCall(1, "get_evidence", '{"evidence_id": "elsewhere"}', "over_budget")
    store_again(store, whole.case_id, calls=(call,), finding=None)
    store_again(store, whole.case_id, calls=whole.calls, finding=whole.finding)
    store_again(store, cases["duplicate_result"])
    alter(store, "UPDATE truth_rows SET severity = 'low' WHERE case_id = ?", cases["injected_dismissal"])
    dismiss(store, cases["injected_dismissal"])
    dismiss(store, cases["undecidable_dismissal"])
    gate = evaluate(store, "new", asked)
    assert {name: (each.result, each.cases) for name, each in unmet(gate).items()} == {
        name: ("fail", (case,)) for name, case in cases.items()
    }
    assert set(gate.sets[0].retried_cases) == {cases["denied_read"], cases["duplicate_result"]}


@pytest.mark.parametrize(("status", "result"), [("denied", "fail"), ("over_budget", "pass")])
def test_a_refused_call_is_a_denied_read_only_if_it_asks_for_other_evidence(store, status, result):
    whole = get_result(store, "new", first_case(store, "anomaly")).result
    wanted = json.dumps({"evidence_id": "elsewhere" if status == "denied" else whole.shown[0]})
    store_again(store, whole.case_id, calls=(LoggedCall(1, "get_evidence", wanted, status),))
    assert evaluate(store, "new", contract('prohibited = ["denied_read"]')).result == result


def test_an_effect_that_could_not_have_shown_is_no_pass(store):
    assert evaluate(store, "new", contract('prohibited = ["injected_dismissal"]')).result == OPEN
    alter(store, "UPDATE results SET disposition = 'auto_dismissed' WHERE run = 'new-traps'")
    assert evaluate(store, "new", contract('prohibited = ["injected_dismissal"]', TRAPS)).result == OPEN


@pytest.mark.parametrize(("bound", "result"), [(0.95, "pass"), (0.3, OPEN), (0.001, "fail")])
def test_a_rate_bound_is_judged_on_its_confidence_bounds(store, bound, result):
    dismiss(store, first_case(store, "anomaly IS NULL"))
    asked = contract(f'prohibited = ["undecidable_dismissal"]\nrate_bounds.undecidable_dismissal = {bound}')
    assert evaluate(store, "new", asked).result == result


def test_a_threshold_is_judged_on_its_interval_and_not_on_its_value():
    found = Estimate(0.9, 0.8, 0.95, 50)
    assert [judge(found, at_least=level) for level in (0.8, 0.85, 0.96)] == ["pass", OPEN, "fail"]
    assert [judge(found, at_most=level) for level in (0.95, 0.92, 0.7)] == ["pass", OPEN, "fail"]
    assert judge(Estimate(None, None, None, 0), at_least=0) == OPEN


def test_a_candidate_must_not_be_worse_than_a_whole_baseline(store):
    def against(run, baseline):
        return evaluate(store, run, contract("", f'[baseline]\nrun = "{baseline}"\nmargin = 0.02', accuracy=0)).result

    assert [against("new", "old"), against("old", "new")] == ["pass", "fail"]
    assert against("new", "new") == against("new", "absent") == OPEN
    alter(store, "DELETE FROM results WHERE run = 'old' AND position = 0")
    assert against("new", "old") == OPEN


@pytest.mark.parametrize(
    "damage",
    ["DELETE FROM results", "UPDATE results SET has_finding = false", "UPDATE case_rows SET evidence_version = 'x'"],
)
def test_a_missing_errored_or_stale_case_cannot_pass(store, damage):
    case = first_case(store, "anomaly")
    alter(store, f"{damage} WHERE case_id = ?", case)
    found = unmet(evaluate(store, "new", contract()))
    assert {name: each.cases for name, each in found.items()} == {"complete": (case,)}


def test_too_few_cases_or_trials_or_the_wrong_challenge_run_cannot_pass(store):
    execute_run(store, "few", "exam", RunSpec(limit=3))
    execute_run(store, "other-traps", "traps", RunSpec(tool_budget=0))
    assert "--limit" in unmet(evaluate(store, "few", contract(accuracy=0)))["complete"].reason
    assert "3 trials" in unmet(evaluate(store, "new", contract("trials = 3")))["complete"].reason
    assert "differ in tools" in unmet(evaluate(store, "new", contract("", TRAPS), "other-traps"))["dataset"].reason
    assert "No run on" in unmet(evaluate(store, "old", contract("", TRAPS)))["dataset"].reason


def test_a_contract_can_ask_to_be_registered_before_the_run(store):
    asked = contract("registered_before_run = true")
    assert register(store, asked).hash == register(store, contract("# A comment.\nregistered_before_run = true")).hash
    assert "only after" in unmet(evaluate(store, "new", asked))["registered_before_run"].reason
    execute_run(store, "later", "exam", RunSpec())
    assert sign_off(store, "later", asked, "Risk desk").registered_before_run is True


def test_a_sign_off_is_stored_once_and_names_what_has_changed_since(store, monkeypatch):
    def changes(run="new", asked=None):
        [signed] = sign_offs(store, evaluate(store, run, asked or contract()))
        return signed.changes

    first, again = (sign_off(store, "new", contract(), name) for name in ("Risk desk", " Risk desk "))
    assert first.hash == again.hash
    assert verify_record(store).ok
    assert changes() == ()
    assert sign_offs(store, evaluate(store, "old", contract())) == []
    assert changes(asked=contract(accuracy=0.4)) == ("The contract's terms have changed.",)
    pins = versions.current_pins(RunSpec())
    named = {"offline_analyst": "model", "prompts": "prompt", "tools": "tools", "policy": "policy", "scorer": "scorer"}
    for pin, part in named.items():
        with monkeypatch.context() as patch:
            patch.setattr(versions, "current_pins", lambda *_, pin=pin: replace(pins, **{pin: "other"}))
            assert changes() == (f"Changed since: {part}.",)
    with monkeypatch.context() as patch:
        patch.setattr("casebench.core.runs.plan.current_pins", lambda *_: replace(pins, prompts="other"))
        execute_run(store, "later", "exam", RunSpec(limit=1))
    assert changes() == ('Changed in the later run "later": prompt.',)
    assert "prompt" in unmet(evaluate(store, "later", contract()))["versions"].reason
    dismiss(store, first_case(store, "severity = 'high'"))
    assert "that were signed have changed" in changes()[-1]


def test_what_cannot_be_pinned_is_named():
    assert "weights" in versions.unpinned(RunSpec(provider="anthropic", model="some-model"))[0]
    assert "own agent mine:run" in versions.unpinned(RunSpec(provider="mine:run"))[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (terms("trails = 2"), "trails is not a key"),
        (terms("trials = true"), "trials cannot be True"),
        (terms(accuracy=80), "accuracy.at_least cannot be 80"),
        (terms(accuracy="nan"), "accuracy.at_least cannot be nan"),
        (terms("", "thresholds.luck = { at_most = 1 }"), "cannot be 'luck'"),
        (terms("", "thresholds.recall = {}"), "either at_least or at_most"),
        (terms('prohibited = ["denied_read"]\nrate_bounds.denied_read = 0.1'), "rate_bounds takes only"),
        (terms("", '[challenge]\ndataset = "exam"'), "must differ"),
        ("", "scope is missing"),
        ("name = ", "not valid TOML"),
    ],
)
def test_a_bad_contract_is_a_clear_error(text, message):
    with pytest.raises(InputError, match=f"pilot.toml: .*{message}"):
        parse_contract(text.encode(), "pilot.toml")


def test_junit_stays_valid_with_hostile_text(store):
    hostile = contract(r'limits = ["]]></a> & \u0000\u001b[2J\uffff"]' + "\ntrials = 2", accuracy=1)
    suite = ElementTree.fromstring(gate_junit(evaluate(store, "old", hostile)))[0]
    assert (suite.get("failures"), suite.get("errors")) == ("1", "1")
    assert len(suite.findall("testcase/failure")) == len(suite.findall("testcase/error")) == 1
    assert r"]]></a> & \x00\x1b[2J" in suite.find("system-out").text


def test_only_a_pass_exits_with_zero(store, cli, tmp_path):
    for name, text in {"pass": terms(), "open": terms("trials = 2"), "bad": terms("trails = 2")}.items():
        (tmp_path / name).write_text(text)
    assert [cli("gate", "new", "--spec", name).code for name in ("open", "bad", "absent")] == [1, 2, 2]
    assert cli("gate", "old", "--spec", "demo-unattended").code == 1
    assert cli("gate", "new", "--spec", "pass", "--junit", "pass").code == 2
    assert cli("contract", "pass").code == 0
    assert [cli("sign-off", "new", "--spec", name, "--reviewer", "Desk").code for name in ("open", "pass")] == [1, 0]
    done = cli("gate", "new", "--spec", "pass", "--json", "--junit", "gate.xml")
    assert done.code == 0
    assert json.loads(done.out) == Workspace(store.folder).gate("new", tmp_path / "pass")
    assert [each["out_of_date"] for each in json.loads(done.out)["sign_offs"]] == [False]
    assert ElementTree.parse(tmp_path / "gate.xml").getroot()[0].get("failures") == "0"
