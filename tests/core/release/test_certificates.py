import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from casebench import InputError, Workspace
from casebench.core.domain.entries import BlindSample, Certificate, Reinstatement, Revocation
from casebench.core.domain.queue import QueueFilter
from casebench.core.domain.spec import RunSpec
from casebench.core.release.certify import REPEATED_LOOKS, try_thresholds
from casebench.core.review.blind import commit_verdict
from casebench.core.review.dossier import open_dossier
from casebench.core.runs import certificates
from casebench.core.runs.audits import audit_of, sampling_rank
from casebench.core.store.datasets import get_dataset
from casebench.core.store.queue import status_counts
from casebench.core.store.record import list_entries
from casebench.core.store.reopening import reopening_of
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import open_store
from support.outcomes import with_labels
from support.portfolio import alerts, portfolio
from support.workspaces import day, import_days, queue_page

ALPHA = 0.25


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certified")
    workspace = Workspace(folder)
    workspace.generate("exam", cases=50, seed=1)
    workspace.run("exam", "trial")
    assert workspace.certify("trial", alpha=ALPHA)["certified"]
    return folder


@pytest.fixture
def store(built, tmp_path):
    return open_store(shutil.copytree(built, tmp_path / "workspace"))


def waiting(store, run, **wanted):
    return queue_page(store, run, QueueFilter(**wanted), size=100)[0]


def test_certifying_twice_stores_once_and_too_few_labels_exit_1(store, cli):
    report = json.loads(cli("certify", "trial", "--alpha", ALPHA, "--json").out)
    assert (report["certified"], report["entry"]) == (True, 1)
    strict = cli("certify", "trial", "--alpha", 0.01, "--json")
    report = json.loads(strict.out)
    assert (strict.code, report["certified"], report["threshold"]) == (1, False, None)
    assert report["incidents"] + report["more_anomalies_needed"] >= 299
    assert REPEATED_LOOKS in report["answer"]
    assert len(list_entries(store, Certificate)) == 1
    assert cli("certify", "trial", "--alpha", "nan").code == 2


def test_twins_and_trials_count_once_and_other_triggers_still_hold():
    table = pd.DataFrame(
        {
            "case_id": ["a", "a", "twin", "held"],
            "cluster": ["a", "a", "a", "held"],
            "anomaly": True,
            "verdict": [True, False, False, False],
            "confidence": [0.99, 0.8, 0.6, 0.99],
            "triggers": [[], ["low_confidence"], ["low_confidence"], ["failed_check"]],
        }
    )
    incidents, steps = try_thresholds(with_labels(table).rows, 0.05, imported=False)
    assert incidents == 2
    assert [step.misses for step in steps] == [0] * 4 + [1] * 7


def test_a_certificate_holds_for_one_configuration_and_source(store, workspace, monkeypatch):
    import_days(store)
    for dataset, options, why in [
        ("exam", {"tool_budget": 2}, "tool budget was 6, now 2"),
        ("exam", {"dismissal_confidence": 0.01}, "Leave out dismissal_confidence"),
        ("risk", {}, "holds for synthetic data"),
    ]:
        with pytest.raises(InputError, match=why):
            workspace.run(dataset, "live", certificate="trial", **options)
    pins = certificates.current_pins
    monkeypatch.setattr(certificates, "current_pins", lambda *given: replace(pins(*given), tools="other"))
    with pytest.raises(InputError, match="tools changed"):
        workspace.run("exam", "live", certificate="trial")


def test_wrong_dismissals_revoke_the_certificate(store, workspace, monkeypatch):
    # The seed follows the pinned source code, so any edit would redraw so small a sample.
    monkeypatch.setattr("casebench.core.runs.audits.sampling_rank", lambda _, case: sampling_rank("fixed", case))
    workspace.run("exam", "live", certificate="trial", audit_share=0.85)
    before = workspace.findings("live")
    audits = [row for row in waiting(store, "live") if row.blind]
    assert set(before.set_index("case_id").disposition[[row.case_id for row in audits]]) == {"auto_dismissed"}
    assert {(row.verdict, row.severity, row.confidence, row.summary) for row in audits} == {(None, None, None, "")}
    assert not any(row.blind for row in waiting(store, "live", severity="none"))
    assert status_counts(store, "live")["auto_dismissed"] > 0

    for note in ("Real.", "Still real."):
        workspace.decide("live", audits[0].case_id, "reject", reviewer="Risk", note=note)
    assert workspace.certify("trial", alpha=ALPHA)["audit"]["audited"] == 1
    for row in audits[1:]:
        workspace.decide("live", row.case_id, "reject", reviewer="Risk", note="Real.")
    assert len(list_entries(store, Revocation)) == 1

    assert workspace.run("exam", "live", new=True)["auto_dismissed"] == 0
    recalled = [row.case_id for row in waiting(store, "live") if row.reopened == "revoked"]
    after = workspace.findings("live")
    assert recalled
    assert after.set_index("case_id").escalated[recalled].all()
    assert after.disposition.equals(before.disposition)
    assert not any(workspace.certify("trial", alpha=alpha)["certified"] for alpha in (ALPHA, 0.3))
    with pytest.raises(InputError, match="was revoked"):
        workspace.run("exam", "again", certificate="trial")
    assert workspace.replay("live")["ok"]
    assert workspace.verify()["ok"]


@pytest.fixture
def audits(store, workspace, monkeypatch):
    monkeypatch.setattr("casebench.core.runs.audits.sampling_rank", lambda _, case: sampling_rank("fixed", case))
    workspace.run("exam", "live", certificate="trial", audit_share=0.85)
    return [row.case_id for row in waiting(store, "live", mark="blind")]


@pytest.mark.parametrize(
    ("said", "counted"),
    [
        (["blind yes"], (1, 1)),
        (["blind no"], (1, 0)),
        (["blind unsure"], (0, 0)),
        (["seen yes"], (0, 0)),
        (["blind yes", "approve"], (1, 1)),
        (["blind yes", "reject Real.", "approve"], (1, 1)),
        (["blind yes", "approve A slip."], (1, 0)),
        (["blind no", "approve", "reject Real."], (1, 1)),
        (["blind no", "reject Real.", "approve"], (1, 0)),
        (["reject Real.", "uncertain"], (1, 1)),
        (["approve", "blind yes"], (1, 0)),
    ],
)
def test_which_verdict_counts_in_an_audit(store, workspace, audits, said, counted):
    for step in said:
        word, _, rest = step.partition(" ")
        if word in ("blind", "seen"):
            verdict = {"yes": True, "no": False}.get(rest)
            commit_verdict(store, open_dossier(store, "live", audits[0]), "Audit", verdict, blind=word == "blind")
        else:
            workspace.decide("live", audits[0], word, reviewer="Risk", note=rest)
    audit = audit_of(store, certificates.issued_for(store, "trial"))
    assert (audit.audited, audit.misses) == counted


def test_blind_verdicts_revoke_and_corrections_lift_the_revocation(store, workspace, audits):
    def revoked():
        return certificates.issued_for(store, "trial").revocation is not None

    dismissed, slips = status_counts(store, "live")["auto_dismissed"], []
    while not revoked():
        slips.append(audits[len(slips)])
        commit_verdict(store, open_dossier(store, "live", slips[-1]), "Audit", True)
    assert "was revoked in entry" in workspace.gate("trial", "demo-assisted")["revocation"]
    assert status_counts(store, "live")["auto_dismissed"] == 0 < dismissed
    workspace.decide("live", slips[0], "approve", reviewer="Audit")
    assert revoked()
    workspace.decide("live", slips[0], "approve", reviewer="Audit", note="The wrong key.")
    assert not revoked()
    assert workspace.gate("live", "demo-assisted")["revocation"] is None
    assert status_counts(store, "live")["auto_dismissed"] == dismissed
    [revocation], [lifting] = list_entries(store, Revocation), list_entries(store, Reinstatement)
    assert reopening_of(store, "live", lifting.recorded_at - 1) == "revoked"
    assert reopening_of(store, "live", revocation.recorded_at - 1) is reopening_of(store, "live") is None
    workspace.decide("live", slips[0], "reject", reviewer="Risk", note="It was real after all.")
    assert revoked()
    assert workspace.verify()["ok"]


def test_the_switch_sends_dismissals_to_people_and_back(store, cli):
    before = status_counts(store, "trial")
    assert cli("auto-dismissal", "off").code == 2
    assert cli("auto-dismissal", "off", "--reviewer", "Risk").code == 0
    assert status_counts(store, "trial")["escalated"] == before["escalated"] + before["auto_dismissed"]
    assert before["auto_dismissed"] > 0
    cli("auto-dismissal", "on", "--reviewer", "Risk")
    assert status_counts(store, "trial") == before


def test_decisions_certify_only_as_a_whole_random_sample(store, workspace):
    def certify(**options):
        return workspace.certify("trial", alpha=0.6, labels="decisions", **options)

    def decide(case):
        verdict = bool(verdicts.fillna(True)[case])
        workspace.decide("trial", case, "revise", reviewer="Risk", note="Looked.", verdict=verdict)

    verdicts = workspace.findings("trial").set_index("case_id").verdict
    for row in waiting(store, "trial")[:5]:
        decide(row.case_id)
    assert "biased sample" in certify()["answer"]
    assert "yet to settle" in certify(queue_sample=14)["answer"]
    for row in waiting(store, "trial"):
        if row.blind:
            decide(row.case_id)
    report = certify()
    assert report["certified"]
    [sample] = list_entries(store, BlindSample)
    assert report["incidents"] <= verdicts.fillna(True)[sample.cases].sum()
    assert not any(REPEATED_LOOKS in warning or "biased" in warning for warning in report["warnings"])

    certify(queue_sample=15)
    decide(*list_entries(store, BlindSample)[-1].cases)
    assert f"The random sample was drawn in 2 steps. {REPEATED_LOOKS}" in certify()["warnings"]


def test_an_option_without_effect_on_dismissals_does_not_escape_a_revocation(store):
    run, dataset = get_run(store, "trial"), get_dataset(store, "exam")

    def scope(prompts="one", **settings):
        manifest = replace(run.manifest, pins=replace(run.manifest.pins, prompts=prompts))
        return certificates.scope_of(replace(run, spec=RunSpec(**settings), manifest=manifest), dataset)

    assert scope("other", fault_seed=1, anomaly_confidence=0.7, review_agent="offline") == scope()
    assert scope(architecture="single-shot", tool_budget=2) == scope(architecture="single-shot")
    assert scope(tools="fixed") == scope(question_budget=3) == scope() != scope(tools="drill-down")
    assert scope(faults=0.5, fault_seed=1) != scope(faults=0.5)
    assert scope("other", provider="openai") != scope(provider="openai")


def test_a_standing_run_takes_a_certificate_for_its_new_cases_only(workspace, store):
    series, calm = [(f"model{n}", f"metric{n}") for n in range(16)], ("model0", "metric0")
    spikes = [(*key, 60 + n, 60 + n, 30) for n, key in enumerate(series[1:])]
    labels = pd.DataFrame([(model, day(n), day(n)) for model, _, n, *_ in spikes], columns=["model", "start", "end"])
    earlier = alerts((*calm, 60), *(spike[:3] for spike in spikes))
    workspace.triage(portfolio(80, *spikes, series=series), alerts=earlier, labels=labels)
    threshold = workspace.certify("triage", alpha=ALPHA)["threshold"]

    workspace.configure("triage", reviewer="Model Risk", certificate="triage", audit_share=1.0)
    workspace.triage(portfolio(90, *spikes, series=series), alerts=alerts(*((*calm, n) for n in range(81, 86))))
    assert get_run(store, "triage").spec.dismissal_confidence == threshold
    dismissed = workspace.findings("triage").query("disposition == 'auto_dismissed'")
    later = set(dismissed.case_id[dismissed.as_of > day(80)])
    assert {row.case_id for row in waiting(store, "triage") if row.blind} == later
    assert 0 < len(later) < len(dismissed)

    with pytest.raises(InputError, match="architecture"):
        workspace.configure("triage", reviewer="Model Risk", architecture="single-shot")
    workspace.configure("triage", reviewer="Model Risk", dismissal_confidence=0.9)
    assert get_run(store, "triage").spec.certificate is None
