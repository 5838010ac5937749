import random

import pytest

from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.reports import score_report
from casebench.core.providers.protocol import Reply
from casebench.core.runs.runner import execute_run
from casebench.core.workflows.datasets import generate_dataset


class Babbling:
    dice = random.Random(0)

    def complete(self, request):
        if self.dice.random() < 0.2:
            raise TimeoutError
        return Reply("".join(self.dice.choices('{}[]":,0eN \x00é', k=self.dice.randrange(30))))


@pytest.mark.parametrize("kept", [6, 2, 0])
def test_arbitrary_text_failures_and_missing_results_are_scored_as_failures(store, kept):
    generate_dataset(store, "exam", cases=6)
    execute_run(store, "r", "exam", RunSpec(trials=2), provider=Babbling())
    with store.work.write() as cursor:
        cursor.execute("DELETE FROM results WHERE position >= ?", [kept])
    report = score_report(store, "r")
    assert (report["accuracy"]["value"], report["escalation_rate"]["value"]) == (0, 1)
    assert score_report(store, "r", "decisions")["labels"] == "none"
