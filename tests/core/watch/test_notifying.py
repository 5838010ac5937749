"""Each destination gets the right message, once."""

import re
import subprocess
import sys

import pandas as pd
import pytest

from casebench.core.watch.messages import defused
from support.portfolio import portfolio, the_incident
from support.servers import PASSWORD, Mailbox, Webhook
from support.watching import NOTIFY, SQL, Watching

RISE = ("fraud", "error", 50, None, 12)
OTHER = ("churn", "delay", 52, None, 12)
NEW = "New incident: fraud / error (high severity)"


def set_up(watching):
    watching.write(SQL, NOTIFY, top='link = "https://review.example.com/"')
    watching.table(portfolio(40))
    return watching


@pytest.fixture(scope="module")
def _calm(template, tmp_path_factory):
    built = template()
    with pytest.MonkeyPatch.context() as patch, Webhook() as hook:
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("RISK_CHAT", hook.url)
        set_up(Watching(built.workspace, built.store, tmp_path_factory.mktemp("calm"), patch)).round()
    assert hook.taken == []
    return built


@pytest.fixture
def calm(_calm, watching, hook):
    """After the first round, on forty days in which nothing happened."""
    _calm.copy_to(watching.store)
    return set_up(watching)


def decide(watching, status, **details):
    incident = the_incident(watching.workspace, dataset="risk").incident_id
    watching.workspace.decide_incident("risk", incident, status, reviewer="A. Reviewer", **details)


def test_a_mail_server_and_a_webhook_each_hear_of_an_incident_once(calm, hook):
    with Mailbox() as mailbox:
        calm.setenv("RISK_MAIL", mailbox.url)
        calm.write(SQL, NOTIFY, NOTIFY.replace("CHAT", "MAIL"), top='link = "https://review.example.com/"')
        sent = [calm.round(portfolio(days, RISE))["sent"] for days in (52, 52, 53)]

    incident, [mail], [post] = the_incident(calm.workspace, dataset="risk"), mailbox.taken, hook.taken
    link = f"https://review.example.com/incident?run=risk&incident={incident.incident_id}"
    assert sent == [2, 0, 0] and mail["Subject"] == post["title"] == NEW and mail["To"] == "risk@example.com"
    for text in (mail.get_body(["plain"]).get_content(), post["message"]):
        assert incident.summary in text and link in text and "not a language model" in text


def test_an_incident_is_followed_as_it_worsens_falls_overdue_and_recovers(calm, hook):
    rise, worse = ("fraud", "error", 50, 65, 8), ("fraud", "error", 58, 65, 30)
    calm.round(portfolio(55, rise))
    decide(calm, "acknowledged", due=(pd.Timestamp.now("UTC") + pd.Timedelta(days=1)).date())
    calm.round(portfolio(57, rise))
    calm.round(portfolio(58, rise), days_later=3)
    for days in (62, 63, 80, 81):
        calm.round(portfolio(days, rise, worse))

    assert [title.partition(":")[0] for title in hook.titles] == ["New incident", "Overdue", "Worse", "Recovered"]


def test_nobody_hears_that_an_incident_which_was_resolved_has_recovered(calm, hook):
    rise = ("fraud", "error", 50, 55, 12)
    calm.round(portfolio(54, rise))
    decide(calm, "resolved", note="A feed was mended.")
    calm.round(portfolio(70, rise))

    assert hook.titles == [NEW]


def test_a_long_history_is_one_message(watching, hook):
    models = [(f"model {number}", "error") for number in range(12)]
    watching.write(SQL, NOTIFY)

    done = watching.round(portfolio(90, *((*key, 30 + 4 * n, None, 12) for n, key in enumerate(models)), series=models))

    [post], waiting = hook.taken, len(done["attention"])
    assert waiting >= 12 and post["title"] == f"{waiting} updates on risk"
    assert post["message"].startswith(f"Updates: {waiting} new.")
    assert f"And {waiting - 8} more. The queue: http://127.0.0.1:8501/queue?run=risk" in post["message"]


def test_destinations_are_chosen_by_owner_and_severity(calm, hook):
    calm.workspace.triage(
        dataset="risk", rules=pd.DataFrame({"model": ["fraud"], "metric": [None], "owner": ["Card Risk"]})
    )
    with Webhook() as severe:
        calm.setenv("RISK_PAGER", severe.url)
        calm.write(SQL, f'{NOTIFY}owner = "card  risk"', f'{NOTIFY.replace("CHAT", "PAGER")}severity = "high"')
        done = calm.round(portfolio(56, ("fraud", "error", 50, None, 6), OTHER))

    assert {each["models"][0]: each["severity"] for each in done["attention"]} == {"fraud": "medium", "churn": "high"}
    assert hook.titles == ["New incident: fraud / error (medium severity)"]
    assert severe.titles == ["New incident: churn / delay (high severity)"]


def test_a_digest_waits_for_its_time(calm, hook):
    calm.write(SQL, f'{NOTIFY}digest = "1d"')
    calm.round(portfolio(51, RISE), days_later=0.3)
    calm.round(portfolio(53, RISE, OTHER), days_later=0.3)
    assert hook.taken == []

    calm.round(days_later=0.4)
    assert hook.titles == ["2 updates on risk"]


def test_a_receiver_that_fails_gets_its_messages_later_in_order(calm, hook):
    hook.before_answer = lambda: 503
    calm.round(portfolio(51, RISE))
    done = calm.round(portfolio(53, RISE, OTHER))

    [problem] = done["problems"]
    assert done["unsent"] == 2 and problem.startswith("[[notify]] entry 1 (RISK_CHAT): The receiver did not take")
    assert "503" in problem and PASSWORD not in problem

    hook.before_answer = lambda: 200
    assert [calm.round()["sent"] for _ in range(2)] == [2, 0]
    assert hook.titles == [NEW, "New incident: churn / delay (high severity)"]
    assert PASSWORD.encode() not in calm.store.work.path.read_bytes()


def test_a_message_that_is_always_refused_does_not_hold_back_the_next_for_good(calm, hook):
    answers = iter([400] * 4 + [200])
    hook.before_answer = lambda: next(answers)
    calm.round(portfolio(51, RISE))
    for _ in range(3):
        done = calm.round(portfolio(53, RISE, OTHER))

    assert (hook.titles, done["unsent"]) == (["New incident: churn / delay (high severity)"], 1)


def test_a_bad_address_shows_before_there_is_anything_to_send(watching):
    watching.setenv("RISK_CHAT", f"nowhere://{PASSWORD}")
    watching.write(SQL, NOTIFY)

    [problem] = watching.round(portfolio(12))["problems"]

    assert "RISK_CHAT holds no URL that Apprise knows" in problem and PASSWORD not in problem


def test_a_source_that_keeps_failing_is_reported_once_and_so_is_its_return(calm, hook):
    (calm.folder / "risk.db").rename(calm.folder / "away.db")
    sent = [calm.round()["sent"] for _ in range(4)]
    (calm.folder / "away.db").rename(calm.folder / "risk.db")
    calm.round()

    assert sent == [0, 0, 1, 0]
    assert [title.partition(":")[0] for title in hook.titles] == ["A source needs attention", "A source works again"]


def test_a_silent_source_is_one_message_and_not_two(calm, hook):
    calm.round(days_later=5)
    calm.round(days_later=0.1)

    assert [title.partition(":")[0] for title in hook.titles] == ["New incident"]


def test_a_users_text_mentions_nobody_and_links_nowhere(watching, hook):
    model = "@everyone <!channel> [x](http://evil.example) *b* _i_ `c` www.evil.example"
    watching.write(SQL, NOTIFY)
    watching.round(portfolio(55, (model, *RISE[1:]), series=[(model, "error")]))

    [post] = hook.taken
    *text, link = f"{post['title']}\n{post['message']}".splitlines()
    assert "everyone" in text[0] and link.startswith("http://127.0.0.1:8501/incident?")
    assert not re.search(r"[@<>\[\]*`_]|://|evil\.example", " ".join(text))
    assert defused("card_fraud / auc fell by 0.5 (12%).") == "card_fraud / auc fell by 0.5 (12%)."


@pytest.mark.slow
def test_kill_9_loses_no_message_and_repeats_none_that_was_taken(calm, hook):
    calm.table(portfolio(55, RISE, OTHER))
    command = [sys.executable, "-m", "casebench.core.cli", "watch", calm.file, "--workspace", calm.store.folder]

    def killed_at_the_second():
        if not hook.taken:
            return 200
        job.kill()
        job.wait()
        return 500

    hook.before_answer = killed_at_the_second
    job = subprocess.Popen(command)
    assert job.wait() == -9 and len(hook.taken) == 1

    hook.before_answer = lambda: 200
    calm.round()
    assert sorted(hook.titles) == ["New incident: churn / delay (high severity)", NEW]


@pytest.mark.parametrize(
    "step", ["fetching.save_sources", "rounds.bring_up_to_date", "notifying.enqueue", "rounds.deliver"]
)
def test_a_round_that_dies_at_any_step_is_made_up_for(calm, hook, step):
    def die(*_, **__):
        raise SystemExit

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(f"casebench.core.watch.{step}", die)
        calm.round(portfolio(53, RISE))
    calm.round()

    assert hook.titles == [NEW]
