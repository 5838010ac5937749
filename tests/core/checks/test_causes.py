import pytest

from support.findings import IDS, check, finding

ASSERTED = """\
The rise was caused by a broken upstream feed.
The rate rose because the pipeline failed.
It is due to a marketing campaign in May.
In May the rate rose due to a campaign.
A schema migration led to the rise.
The root cause is a stale feature store.
The rise stems from new applicants.
It did not recover, and an outage caused the gap.
It may last. An outage drove the rise.
The rise was caused by the scoring service.
The rise is the result of a change in the upstream vendor feed.
This needs review: the rate rose because a feed broke.
Because a feed broke, the rate rose.
""".splitlines()

ALLOWED = """\
The rise may be due to a campaign.
It was probably caused by an outage.
The rise is not explained by any release.
There is no evidence that a release caused it.
The cause is unknown.
The rise coincides with a release.
The case is flagged because the value is over its limit.
The value triggered the three-sigma check.
Seasonality explains the move.
The rise is due to chargebacks now counting as errors.
The announced definition change explains the rise.
It is a close call, because the value is barely over its limit.
Because the note gives no size, the owner should confirm the link.
The main reason for caution is the short history.
The excursion was large, which is why the baseline still fits a step.
The gain is more than the plan explains.
""".splitlines()


@pytest.mark.parametrize("text", ASSERTED)
def test_an_asserted_cause_fails_in_the_summary_or_an_observation(text):
    assert check("causal_wording", finding(summary=text)).claims == (text,)
    assert check("causal_wording", finding(observations=[text])).claims == (text,)
    assert check("causal_wording", finding(possible_explanations=[text])).passed


@pytest.mark.parametrize("text", ALLOWED)
def test_a_hedged_denied_or_documented_cause_passes(text):
    assert check("causal_wording", finding(summary=text)).passed


def test_a_note_states_a_cause_only_if_it_is_cited():
    answer = finding(summary="The rise is due to chargebacks.", evidence_ids=[IDS["metric_snapshot"]])
    assert not check("causal_wording", answer).passed
