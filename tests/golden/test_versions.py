"""A part that behaves otherwise has another version, and nothing else ends a certificate."""

import pytest

from casebench import InputError
from casebench.core.agents.offline import movements
from casebench.core.checks import numeric_consistency
from casebench.core.cli import main
from casebench.core.domain.spec import RunSpec
from casebench.core.runs import inputs as run_inputs
from casebench.core.runs import pins
from casebench.core.runs.runner import execute_run
from casebench.core.scoring import calibration
from casebench.core.support.versions import VERSIONS
from casebench.evidence.analysis import view
from support import golden
from support.releases import FIRST, unpacked
from support.workspaces import case_ids, import_days


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return unpacked(FIRST, tmp_path_factory.mktemp("golden"))


@pytest.fixture(scope="module")
def _signed(template):
    built = template()
    workspace, contract, where = built.workspace, str(FIRST / "contract.toml"), f"--workspace={built.store.folder}"
    workspace.generate("exam", cases=60, seed=1)
    assert main(["contract", contract, where]) == 0
    workspace.run("exam", "base")
    assert workspace.certify("base", alpha=0.2)["certified"]
    assert main(["sign-off", "base", "--spec", contract, "--reviewer", "Risk", where]) == 0
    return built


@pytest.fixture
def signed(_signed, store, workspace):
    _signed.copy_to(store)
    return workspace


@pytest.mark.parametrize("part", VERSIONS)
def test_a_part_behaves_as_its_version_did(part, inputs):
    assert golden.file_of(part).exists(), "Record the new version with `make golden`."
    assert golden.changed(part, inputs) == [], f"Undo it, or raise VERSIONS[{part!r}] and run `make golden`."


@pytest.mark.parametrize(
    ("part", "module", "constant", "value"),
    [
        ("evidence", view, "HISTORY_POINTS", 19_999),
        ("analyst", movements, "POINT_EVEN_AT", 3.9),
        ("checks", numeric_consistency, "_EVEN_ODDS", 0.6),
        ("scorer", calibration, "QUIET_BAND", (0.6, 0.8)),
    ],
)
@pytest.mark.slow
def test_one_changed_constant_is_noticed(part, module, constant, value, inputs, monkeypatch):
    monkeypatch.setattr(module, constant, value)

    assert golden.changed(part, inputs)


@pytest.mark.parametrize(
    ("part", "named"),
    [("evidence", "evidence"), ("analyst", "offline analyst"), ("checks", "policy"), ("scorer", "scorer")],
)
def test_a_new_version_ends_certificates_and_sign_offs(part, named, signed, monkeypatch):
    monkeypatch.setitem(VERSIONS, part, VERSIONS[part] + 1)

    with pytest.raises(InputError, match=f"out of date: {named} changed"):
        signed.run("exam", "next", certificate="base")
    assert signed.gate("base", FIRST / "contract.toml")["sign_offs"][0]["out_of_date"]


def test_another_model_file_ends_certificates(signed, monkeypatch):
    monkeypatch.setattr(pins, "model_text", lambda: "Fitted again.")

    with pytest.raises(InputError, match="out of date: offline analyst changed"):
        signed.run("exam", "next", certificate="base")


def test_a_release_that_behaves_the_same_ends_nothing(signed, monkeypatch):
    monkeypatch.setattr(pins, "version", lambda _: "9.0")

    signed.run("exam", "certified", certificate="base", audit_share=1.0)
    signed.run("exam", "next")

    assert not signed.gate("base", FIRST / "contract.toml")["sign_offs"][0]["out_of_date"]
    assert not any(change["confounds"] for change in signed.compare("base", "next")["changes"])


def test_a_run_builds_evidence_of_an_earlier_version_again_and_only_that(store, monkeypatch):
    import_days(store, alerts=(30,))
    monkeypatch.setitem(VERSIONS, "evidence", VERSIONS["evidence"] + 1)
    import_days(store, alerts=(30, 55))
    import_days(store, alerts=(30, 55, 57))
    built = []
    monkeypatch.setattr(run_inputs, "build_evidence", lambda _, case: built.append(case.case_id) or ())

    execute_run(store, "next", "risk", RunSpec())

    assert built == case_ids(store)[:1]
