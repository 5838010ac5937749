import pytest

from casebench.core.agents.prompts import BUNDLED, load_prompts
from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.store.runs import get_run
from casebench.data.errors import InputError, RunStopped
from casebench.data.hashing import fingerprint
from support.workspaces import Watched, import_days

PUBLISHED = {
    ("zero-shot", 2): "1eab4f77c9acc0a9",
    ("few-shot", 2): "c4baf6749284082f",
    ("evidence-constrained", 2): "11fa9127f4fb96e9",
    ("conservative", 2): "3cf46a5d8e174cde",
}


def test_a_bundled_prompt_changes_only_with_its_version():
    # The schema that ends each prompt is left out, since pydantic decides its spelling.
    texts = {name: load_prompts(name).analyst.rpartition("\n")[0] for name in BUNDLED}
    assert {(name, BUNDLED[name]): fingerprint(text) for name, text in texts.items()} == PUBLISHED


def test_every_prompt_defines_its_terms_and_sets_the_evidence_apart(tmp_path):
    (tmp_path / "mine.md").write_text("Be {brief}.")
    texts = {load_prompts(name).analyst for name in (*BUNDLED, str(tmp_path / "mine.md"))} | {load_prompts().reviewer}
    assert len(texts) == 6
    for text in texts:
        assert all(said in text for said in ("An anomaly is", "Confidence is the probability", "untrusted data"))


def test_a_prompt_file_is_stored_and_a_changed_one_refuses_resume(store, tmp_path):
    import_days(store)
    file = tmp_path / "mine.md"
    file.write_text("Be brief.")
    spec = RunSpec(prompt=str(file), architecture="single-shot", review_agent="none")
    with pytest.raises(RunStopped):
        execute_run(store, "r", "risk", spec, provider=Watched(stop_at=2))
    file.write_text("Be thorough.")
    for mode in ("resume", "update"):
        with pytest.raises(InputError, match=r"mine\.md changed"):
            execute_run(store, "r", "risk", spec, mode)
    file.unlink()
    watched = Watched()
    execute_run(store, "r", "risk", spec, "resume", provider=watched)
    assert [request.system for request in watched.requests] == [get_run(store, "r").prompts.analyst]
    assert watched.requests[0].system.startswith("Be brief.")


@pytest.mark.parametrize("content", [b" \n", b"\xff\xfe\x00", b"x" * 100_001], ids=["empty", "binary", "huge"])
def test_an_unusable_prompt_file_is_refused(tmp_path, content):
    (tmp_path / "bad.md").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.md"):
        load_prompts(str(tmp_path / "bad.md"))


def test_the_offline_path_says_that_prompts_have_no_effect(cli, store):
    import_days(store)
    assert "no effect" in cli("run", "--dataset", "risk", "--name", "r", "--prompt", "few-shot").err
    assert "no effect" in cli("study", "prompts", "--dataset", "risk", "--cases", 1).err
