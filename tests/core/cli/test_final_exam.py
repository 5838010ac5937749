from casebench.core.store.datasets import get_dataset


def test_a_fresh_exam_records_no_seed_and_counts_its_uses(cli, store):
    assert cli("generate", "--dataset", "final", "--cases", 4, "--fresh").code == 0
    assert "first use" in cli("run", "--dataset", "final", "--name", "a").err
    assert "first use" in cli("run", "--dataset", "final", "--name", "a", "--resume").err
    assert "used 2 times" in cli("run", "--dataset", "final", "--name", "b").err
    assert get_dataset(store, "final").details["seed"] is None
