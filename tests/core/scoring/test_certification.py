import numpy as np
import pytest

from casebench.core.scoring import certification as c

REPEATS = 4000
ALLOWED = 0.05 + 3 * np.sqrt(0.05 * 0.95 / REPEATS)


@pytest.mark.parametrize(("alpha", "misses", "needed"), [(0.05, 0, 59), (0.01, 0, 299), (0.05, 1, 93)])
def test_the_anomalies_needed_have_their_worked_values(alpha, misses, needed):
    assert c.incidents_needed(misses, alpha) == needed
    assert c.within(misses, needed, alpha)
    assert not c.within(misses, needed - 1, alpha)


def test_the_sequence_stops_at_the_first_failure():
    assert c.accepted_steps([0, 0, 9, 0], 100, 0.05) == 2
    assert c.accepted_steps([0, 0], 0, 0.05) == 0


@pytest.mark.parametrize("incidents", [59, 200, 1000])
@pytest.mark.parametrize("rates", [np.linspace(0.001, 0.101, 11), np.linspace(0.0501, 0.052, 11)])
def test_the_guarantee_is_broken_in_at_most_one_of_twenty(incidents, rates):
    draws = np.random.default_rng(1).multinomial(incidents, np.diff([0, *rates, 1]), REPEATS)
    accepted = c.accepted_steps(draws[:, :-1].cumsum(axis=1), incidents, 0.05)
    assert (accepted > 0).any()
    assert (np.r_[0, rates][accepted] > 0.05).mean() <= ALLOWED


def revoked(rate, tolerated, audits):
    missed = np.random.default_rng(2).random((REPEATS, audits)) < rate
    return (c.wealth(missed, tolerated) >= c.REVOKE_AT).any(axis=1).mean()


@pytest.mark.parametrize("tolerated", [0.05, 0.2])
def test_a_sound_certificate_is_revoked_in_at_most_one_of_twenty(tolerated):
    assert 0 < revoked(tolerated, tolerated, 600) <= ALLOWED


def test_thrice_the_tolerated_share_is_revoked_within_200_audits_nine_times_in_ten():
    assert revoked(0.15, 0.05, 200) >= 0.9


def test_the_tolerated_share_and_the_audits_to_notice_have_their_worked_values():
    assert c.tolerated_share(0.05, 0.2, 0.5) == pytest.approx(0.02)
    assert c.audits_to_notice(0.05) == 43
    assert c.audits_to_notice(0.4) is None
