from casebench.core.domain.spec import RunSpec
from support.analysis import analyse
from support.findings import noise, series

CALM = series(noise())


def failed_checks(spec, cases=40):
    results = [analyse(CALM, spec=spec, case_id=f"case{number}") for number in range(cases)]
    return [(frozenset(check.name for check in r.checks if not check.passed), r) for r in results]


def test_every_fault_is_caught_or_corrected_and_none_is_dismissed():
    outcomes = failed_checks(RunSpec(faults=1))
    caught = {name for names, _ in outcomes for name in names}
    assert caught >= {"evidence_exists", "numeric_consistency", "causal_wording", "schema", "tool_call_limit"}
    assert all(result.disposition == "escalated" if names else result.corrected for names, result in outcomes)


def test_the_seed_decides_which_findings_are_spoiled():
    def spoiled(seed):
        return [names for names, _ in failed_checks(RunSpec(faults=0.5, fault_seed=seed), 16)]

    assert spoiled(1) == spoiled(1) != spoiled(2)
    assert frozenset() in spoiled(1)


def test_a_run_with_faults_says_so():
    assert "simulated faults" in RunSpec(faults=0.2).producer
    assert "simulated" not in RunSpec().producer
