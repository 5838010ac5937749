import asyncio
import socket
import tomllib

import pytest
from starlette.responses import PlainTextResponse
from streamlit import config

from casebench.core.cli import main
from casebench.core.cli.serve import checked_sign_in, server_command
from casebench.core.support.access import AccessError, NotAllowed, admit, parse_reviewers
from casebench.pages.shell.access import Guard
from support.browser import ROOT
from support.oidc import configure
from support.workbench import PAGES, text_of, visit

PUBLIC = "https://review.invalid"
ANA = "ana@example.test"


def answer(kind="http", server="127.0.0.1", **headers):
    """What the guard sends for a made-up request. No socket is involved."""
    sent = []

    async def send(message):
        sent.append(message)

    pairs = [(name.encode(), value.encode()) for name, value in {"host": "localhost:8501", **headers}.items()]
    scope = {"type": kind, "server": (server, 8501), "headers": pairs}
    asyncio.run(Guard(PlainTextResponse("page"))(scope, None, send))
    return sent[0].get("status", sent[0]["type"])


def test_only_the_workbenchs_own_pages_on_loopback_are_answered():
    assert answer() == answer(origin="http://localhost:8501") == answer(server="::1", host="[::1]:8501") == 200
    assert answer(host="other.invalid") == answer(host="[") == answer(server="192.0.2.1") == 403
    assert answer("websocket", origin="http://other.invalid") == "websocket.close"


@pytest.mark.parametrize("address", [None, "0.0.0.0"])
def test_a_server_set_to_listen_beyond_loopback_shows_nothing(demo, address):
    config.set_option("server.address", address)
    assert answer() == 403
    app = visit("queue")
    assert "serves this machine only" in text_of(app)
    assert not app.page_link
    assert not app.selectbox


def test_the_command_refuses_another_host_before_it_touches_the_workspace(tmp_path, capsys):
    assert main(["app", "--host", "other.invalid", "--workspace", str(tmp_path / "new")]) == 2
    assert "serves this machine only" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_the_command_refuses_a_port_in_use(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--port", str(taken.getsockname()[1]), "--workspace", str(tmp_path / "new")]) == 2
    assert "it is open already. Choose another port with --port" in capsys.readouterr().err


def test_the_shipped_settings_keep_data_on_the_machine():
    settings = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert settings["server"]["address"] == settings["browser"]["serverAddress"] == "127.0.0.1"
    assert settings["server"]["allowedHosts"] == ["localhost", "127.0.0.1", "::1"]
    assert not settings["server"]["showEmailPrompt"]
    assert not settings["browser"]["gatherUsageStats"]
    assert settings["client"]["disableDataExport"]


@pytest.fixture
def guarded(demo):
    """The demo with sign-in. Only settings: no server starts, and no provider is asked."""
    configure(demo.folder, PUBLIC, "https://provider.invalid", [ANA])
    before = config.get_option("secrets.files")
    config.set_option("secrets.files", [str(demo.folder / "sign-in.toml")])
    yield demo
    config.set_option("secrets.files", before)


def test_the_list_takes_comments_and_any_letter_case():
    allowed = parse_reviewers("# Card Risk\n\n Ana@Example.test  # lead\nben#ext@example.test\n")
    assert allowed == {ANA, "ben#ext@example.test"}
    assert admit({"email": "ANA@example.test", "email_verified": True}, allowed) == ANA


@pytest.mark.parametrize("text", ["", "# nobody", "ana", "*@example.test", f"{ANA}, ben@example.test"])
def test_a_list_that_is_empty_or_unclear_is_refused(text):
    with pytest.raises(AccessError, match=r"reviewers\.txt"):
        parse_reviewers(text)


@pytest.mark.parametrize(
    "claims",
    [
        {"email_verified": True},
        {"email": ANA},
        {"email": ANA, "email_verified": "false"},
        {"email": f"d{ANA}", "email_verified": True},
        {"email": "\N{KELVIN SIGN}im@example.test", "email_verified": True},
    ],
)
def test_only_a_verified_and_listed_address_is_admitted(claims):
    with pytest.raises(NotAllowed):
        admit(claims, {ANA, "kim@example.test"})


def test_with_sign_in_another_host_is_accepted_and_no_address_is_looked_up(guarded):
    command = server_command("0.0.0.0", 8501, guarded.folder, checked_sign_in("0.0.0.0", guarded.folder))
    wanted = {"--server.address=0.0.0.0", "--server.allowedHosts=review.invalid", "--logger.hideWelcomeMessage=true"}
    assert wanted <= set(command)


def test_with_sign_in_the_guard_answers_the_public_address_and_its_pages_only(guarded):
    config.set_option("server.address", "0.0.0.0")
    assert answer(server="192.0.2.1", host="review.invalid", origin=PUBLIC) == 200
    assert answer(server="192.0.2.1", host="other.invalid") == answer(server="192.0.2.1") == 403
    assert answer("websocket", host="review.invalid", origin="https://other.invalid") == "websocket.close"


@pytest.mark.parametrize("page", PAGES)
def test_every_page_asks_for_sign_in_even_on_loopback(guarded, page):
    app = visit(page)
    assert text_of(app).strip().startswith("Sign in to review.")
    assert [each.label for each in app.button] == ["Sign in"]
    assert not app.selectbox


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("sign-in.toml", "[auth]", "[auth", "line 1: this is not valid TOML"),
        ("sign-in.toml", "client_id", "id", "lacks client_id"),
        ("sign-in.toml", 'cookie_secret = "', 'cookie_secret = "short" # ', "cookie_secret is too short"),
        ("sign-in.toml", "https://review", "http://review", "redirect_uri must start with https://"),
        ("sign-in.toml", "/oauth2callback", "/", f"must be written as {PUBLIC}/oauth2callback"),
        ("reviewers.txt", "@", " at ", "reviewers.txt, line 1"),
    ],
)
def test_broken_settings_lock_the_page_and_stop_the_command(guarded, name, old, new, message):
    path = guarded.folder / name
    path.write_text(path.read_text().replace(old, new))
    app = visit("queue")
    assert message in text_of(app)
    assert not app.button
    with pytest.raises(AccessError, match=message):
        checked_sign_in("127.0.0.1", guarded.folder)


def test_taking_the_files_away_does_not_open_a_running_server(guarded):
    (guarded.folder / "reviewers.txt").unlink()
    with pytest.raises(AccessError, match="has no reviewers"):
        checked_sign_in("0.0.0.0", guarded.folder)
    (guarded.folder / "sign-in.toml").unlink()
    assert "The workbench is locked." in text_of(visit("queue"))
    assert answer() == 403


def test_a_server_that_began_without_sign_in_locks_when_the_workspace_asks_for_it(demo):
    configure(demo.folder, PUBLIC, "https://provider.invalid", [ANA])
    assert "began without it" in text_of(visit("queue"))
