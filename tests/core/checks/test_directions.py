import pytest

from support.findings import check, finding

SAID = """\
The error rate {rose|fell} sharply.
The {rise|drop} began two weeks ago.
It {rose|fell} from 0.040 to 0.052.
It {climbed|fell} to 5.2% from 4.0%.
It is 0.0523, {up|down} from 0.0498.
It is 4.69 standard deviations {above|below} the baseline.
It is 31% {higher|lower} than expected.
It is well {above|below} its usual level.
It is {above|below} the owner's limit.
At 0.0523 it is {over|under} the 0.045 limit.
It went {up|down} by 0.0123.
This is a 4.7σ {jump|drop}.
Segment 18-25 {rose|fell} clearly.
Segment 26-40 is {down|up} 0.0017.
Volume has {dropped|risen} a great deal.
Missing inputs are {up|down}.
The note forecast a {rise|fall}.
No note explains the {rise|fall}.
""".splitlines()

NO_CLAIM = """\
The error rate did not fall.
If it falls next week, close this.
It falls short of a disaster.
It stays within the lower limit that the owner never set.
The owner should write it down.
It has gone up and down before.
Confidence in the feed is down.
""".splitlines()


def worded(template, choice):
    before, _, rest = template.partition("{")
    words, _, after = rest.partition("}")
    return before + words.split("|")[choice] + after


@pytest.mark.parametrize("template", SAID)
def test_a_direction_must_be_the_evidences(template):
    right, wrong = worded(template, 0), worded(template, 1)

    assert check("numeric_consistency", finding(summary=right)).passed
    refused = check("numeric_consistency", finding(observations=[wrong]))
    assert (refused.claims, "wrong way round" in refused.reason) == ((wrong,), True)


@pytest.mark.parametrize("text", NO_CLAIM)
def test_a_word_that_claims_no_direction_passes(text):
    assert check("numeric_consistency", finding(summary=text)).passed


def test_a_possible_explanation_may_suppose_any_direction():
    assert check("numeric_consistency", finding(possible_explanations=["The error rate fell at source."])).passed
