"""A part that behaves otherwise has another version, and nothing else ends a certificate."""

import pytest

from casebench import InputError, Workspace
from casebench.core.agents.offline import movements
from casebench.core.checks import numeric_consistency
from casebench.core.runs import pins
from casebench.core.scoring import calibration
from casebench.core.support.versions import VERSIONS
from casebench.evidence.analysis import view
from support import golden
from support.releases import FIRST, unpacked


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return unpacked(FIRST, tmp_path_factory.mktemp("golden"))


@pytest.fixture
def old(tmp_path):
    return Workspace(unpacked(FIRST, tmp_path / "old"))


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
def test_a_new_version_ends_certificates_and_sign_offs(part, named, old, monkeypatch):
    monkeypatch.setitem(VERSIONS, part, VERSIONS[part] + 1)

    with pytest.raises(InputError, match=f"out of date: {named} changed"):
        old.run("exam", "next", certificate="base")
    assert old.gate("base", FIRST / "contract.toml")["sign_offs"][0]["out_of_date"]


def test_a_release_that_behaves_the_same_ends_nothing(old, monkeypatch):
    monkeypatch.setattr(pins, "version", lambda _: "9.0")

    old.run("exam", "unfinished", resume=True)
    old.run("under-base", "next", certificate="base", audit_share=1.0)

    assert len(old.findings("unfinished")) == 60
    assert not any(change["confounds"] for change in old.compare("under-base", "next")["changes"])


def test_evidence_has_the_version_that_built_it(old, monkeypatch):
    monkeypatch.setitem(VERSIONS, "evidence", VERSIONS["evidence"] + 1)
    old.generate("rebuilt", cases=60, seed=1)
    for run, dataset in (("on-old", "exam"), ("on-new", "rebuilt")):
        old.run(dataset, run)
        assert old.certify(run, alpha=0.2)["certified"]

    with pytest.raises(InputError, match="out of date: evidence changed"):
        old.run("rebuilt", "next", certificate="on-old")
    with pytest.raises(InputError, match="holds for other evidence"):
        old.run("exam", "next", certificate="on-new")
    assert sum(old.run("rebuilt", "next", certificate="on-new").values()) == 60
