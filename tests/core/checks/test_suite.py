import random
from dataclasses import replace

import pytest

from casebench.core.agents.finding import Review
from casebench.core.checks.escalation import Policy, handoff, triggers
from casebench.core.checks.suite import CHECKS, run_checks, settled
from casebench.evidence.tools.executor import LoggedCall
from support.findings import (
    IDS,
    INVENTED,
    QUESTION,
    VALUES,
    abstention,
    check,
    dismissal,
    evidence_of,
    finding,
    noise,
    quote,
    series,
    submission,
)

SNAPSHOT = IDS["metric_snapshot"]
APPROVE = Review(decision="approve", reasons=[])


def hypothesis(*cited, status="verified"):
    return {"mechanism": "level_shift", "probability": 0.7, "status": status, "evidence_ids": list(cited)}


def citing(name):
    return [
        {"evidence_ids": [name]},
        {"supporting_evidence": [{"evidence_id": name, "field": "owner", "value": "Risk team"}]},
        {"hypotheses": [hypothesis(name)]},
        {"summary": f"It moved [{name}]."},
        {"observations": [f"See _{name}_."]},
        {"possible_explanations": [f"A shift ({SNAPSHOT},{name})."]},
        {"next_steps": [f"Read {name}.owner first."]},
        {"abstained": True, "abstention_reason": f"{name} is empty."},
    ]


@pytest.mark.parametrize("answer", [finding(), dismissal(), abstention()])
def test_a_sound_finding_passes_all_eight_checks_in_order(answer):
    results = run_checks(submission(answer, review=APPROVE))
    assert [(r.name, r.passed, r.claims) for r in results] == [
        (name, True, ()) for name in tuple(check.name for check in CHECKS)
    ]
    assert all(result.reason and "_" not in result.reason for result in results)


def test_without_a_finding_only_the_schema_check_fails_and_says_why():
    schema, *others = run_checks(submission(None, failure="The model refused to answer."))
    assert not schema.passed and "refused" in schema.reason
    assert len(others) == 7 and all(r.passed and r.reason.startswith("Does not apply") for r in others)


@pytest.mark.parametrize("changes", citing(INVENTED))
def test_an_invented_citation_is_named_wherever_it_stands(changes):
    result = check("evidence_exists", finding(**changes))
    assert (result.passed, result.claims) == (False, (INVENTED,))


@pytest.mark.parametrize("name", [SNAPSHOT[:-3], SNAPSHOT + "0", SNAPSHOT.lower(), "EV-7", "EV-baseline"])
def test_a_mangled_id_in_prose_is_invented(name):
    assert check("evidence_exists", finding(summary=f"See {name}.")).claims == (name,)


def test_names_that_look_like_ids_are_not_citations():
    question = replace(QUESTION, key=QUESTION.key._replace(model="EV-charging"))
    answer = finding(summary="EV-charging moved on DEV-123456; see prev-value.")
    assert check("evidence_exists", answer, question=question).passed


@pytest.mark.parametrize("changes", citing(IDS["validation_rule"]))
def test_a_citation_that_was_never_shown_is_named_wherever_it_stands(changes):
    answer, shown = finding(**{"evidence_ids": [SNAPSHOT]} | changes), frozenset({SNAPSHOT})
    assert check("evidence_exists", answer, shown=shown).passed
    assert check("evidence_retrieved", answer, shown=shown).claims == (IDS["validation_rule"],)


def test_a_verdict_must_cite_something_but_an_abstention_need_not():
    nothing = {"evidence_ids": [], "supporting_evidence": []}
    assert not check("evidence_retrieved", finding(**nothing)).passed
    assert check("evidence_retrieved", abstention(**nothing)).passed


@pytest.mark.parametrize(
    ("answer", "passed"),
    [
        (finding(anomaly_type="seasonality"), False),
        (finding(anomaly_type="incomplete_evidence"), False),
        (finding(severity="none"), False),
        (finding(confidence_score=0.49), False),
        (dismissal(anomaly_type="spike"), False),
        (dismissal(severity="low"), False),
        (abstention(abstention_reason=" "), False),
        (finding(anomaly_type="other", confidence_score=0.5), True),
        (dismissal(anomaly_type="other"), True),
        (abstention(severity="none", confidence_score=0.1), True),
    ],
)
def test_verdict_mechanism_severity_and_confidence_must_agree(answer, passed):
    result = check("numeric_consistency", answer)
    assert result.passed is passed and "_" not in result.reason


@pytest.mark.parametrize("requested", [True, False])
def test_high_severity_needs_a_request_for_review(requested):
    assert check("high_severity_review", finding(severity="high", requires_human_review=requested)).passed is requested


@pytest.mark.parametrize(
    ("answer", "review", "passed"),
    [
        (finding(), APPROVE, True),
        (finding(severity="none"), APPROVE, False),
        (finding(severity="none"), Review(decision="revise", reasons=["The severity is wrong."]), True),
        (finding(), Review(decision="reject", reasons=[" "]), False),
    ],
)
def test_a_reviewer_explains_an_objection_and_approves_no_failing_finding(answer, review, passed):
    assert check("reviewer_compatibility", answer, review=review).passed is passed


@pytest.mark.parametrize(("status", "passed"), [("ok", True), ("invalid", True), ("over_budget", False)])
def test_only_a_call_refused_for_the_budget_fails_the_limit(status, passed):
    assert check("tool_call_limit", finding(), calls=(LoggedCall(1, "get_metrics", "{}", status),)).passed is passed


def test_verified_stands_only_on_evidence_that_exists_was_shown_and_is_quoted_rightly():
    unseen, misquoted = IDS["validation_rule"], IDS["data_quality"]
    cited = [(SNAPSHOT,), (), (SNAPSHOT, INVENTED), (unseen,), (misquoted,)]
    answer = finding(
        hypotheses=[*(hypothesis(*names) for names in cited), hypothesis(status="open")],
        supporting_evidence=[quote("data_quality", "sample_size", 7)],
    )
    given = submission(answer, shown=frozenset(IDS.values()) - {unseen})
    statuses = [h.status for h in settled(given, run_checks(given)).hypotheses]
    assert statuses == ["verified", *["supported"] * 4, "open"]
    assert settled(submission(None), ()) is None


def test_every_value_of_built_evidence_can_be_quoted_and_every_number_written_out():
    own = series([*noise(), 17, 18, 17], sample_sizes=[500] * 123)
    evidence = evidence_of(own, series(noise(123, seed=1), own.key._replace(segment="18-25")))
    titles = {item.evidence_id: item.title for item in evidence}
    fields = [(item.evidence_id, name, value) for item in evidence for name, value in item.values.items()]
    answer = finding(
        summary="It moved.",
        evidence_ids=[],
        supporting_evidence=[{"evidence_id": i, "field": name, "value": value} for i, name, value in fields],
        observations=[f"{titles[i]}, {name}: {value}" for i, name, value in fields],
    )
    result = check("numeric_consistency", answer, evidence=evidence)
    assert result.passed, result.claims


def test_no_valid_finding_makes_the_checks_raise():
    rng = random.Random(2)
    pieces = [
        *("1e999", "1e-999", "0", "00", ".5", "1,23", "1,234,567", "٣", "５", "10⁻³", "×10^", "EV-", "ev_"),
        *"²½eE-−–+±%σ×kM.,/:(",
        *(
            "9" * 400,
            "1e" + "9" * 400,
            "9" * 5000,
            "\x00",
            "\n",
            "İ",
            "ſix standard deviations",
            "💥",
            "\u202e",
            "\u202f",
        ),
        *(" ", " ", " to ", " of ", "May ", "about ", " weeks", " points", " due to ", "caused", "segment ", "bps"),
    ]
    values = [None, True, 0, -0.0, 10**400, 10**5000, 1e308, 5e-324, "", "1e999", "5%", [], [None, 1], ["a", 10**400]]

    def text():
        return "".join(rng.choices(pieces, k=rng.randint(1, 12)))

    for _ in range(1500):
        kind = rng.choice(list(VALUES))
        quoted = quote(kind, rng.choice([*VALUES[kind], text()]), rng.choice([*values, text()]))
        given = submission(finding(summary=text(), observations=[text()], supporting_evidence=[quoted]))
        results = run_checks(given)
        assert len(results) == 8 and settled(given, results) is not None
        assert handoff(given, results, triggers(given, results, Policy()), "Risk team").known


def test_a_reason_repeats_values_and_failures_as_they_were_written():
    answer = finding(supporting_evidence=[quote("release_notes", "kinds", "definition change")])
    assert '"definition_change"], not "definition change"' in check("numeric_consistency", answer).reason
    assert "Set MY_KEY." in check("schema", None, failure="Set MY_KEY.").reason
