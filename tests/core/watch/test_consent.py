"""A live model runs unattended only with consent to that very model, and a cap."""

import pytest

from support.fake_models import FakeModels
from support.portfolio import portfolio
from support.watching import NOTIFY, SQL

RISE = ("fraud", "error", 50, None, 12)


@pytest.fixture
def server(watching, priced, hook):
    watching.round(portfolio(40))
    with FakeModels() as fake:
        live = {"provider": "openai", "model": "fake-model", "base_url": fake.url("openai")}
        watching.workspace.configure("risk", reviewer="A. Reviewer", **live)
        yield fake


def consenting(watching, server, model="fake-model", cap=5):
    consent = f'consent = {{ model = "{model}", base_url = "{server.url("openai")}", max_cost = {cap} }}'
    watching.write(SQL, NOTIFY, top=consent)


def test_without_consent_nothing_is_sent_and_a_person_is_still_told(watching, server, hook):
    watching.write(SQL, NOTIFY)
    unasked = watching.round(portfolio(52, RISE))
    consenting(watching, server, model="another-model")
    mismatched = watching.round()

    assert server.requests == []
    assert all('put consent = { model = "fake-model"' in each["problems"][0] for each in (unasked, mismatched))
    assert "No agent has looked at it yet" in hook.taken[0]["message"] and "Findings by" not in hook.taken[0]["message"]

    consenting(watching, server)
    assert watching.round()["problems"] == [] and server.requests


def test_the_cap_holds_and_dismisses_nothing(watching, server):
    consenting(watching, server, cap=0)

    done = watching.round(portfolio(52, RISE))

    assert server.requests == [] and "higher max_cost" in done["problems"][0]
    assert [each["models"] for each in done["attention"]] == [["fraud"]]


def test_a_model_without_a_price_does_not_run(watching, server):
    watching.workspace.configure("risk", reviewer="A. Reviewer", model="unpriced")
    consenting(watching, server, model="unpriced")

    assert "There is no price" in watching.round(portfolio(52, RISE))["problems"][0]
    assert server.requests == []
