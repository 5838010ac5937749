import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import pytest

import casebench
from casebench.core.providers.endpoints import is_local
from casebench.core.providers.prices import price_of
from casebench.core.providers.registry import default_model, destination, make_provider
from casebench.data.errors import InputError
from support.workspaces import import_days

MANUAL = (Path(__file__).parents[3] / "docs" / "live-models.md").read_text(encoding="utf-8")
LOOPBACK = "http://127.0.0.1:8080/v1"


def block(language):
    return re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[-1]


@pytest.fixture
def my_agent(tmp_path, monkeypatch):
    """The path of a module in the current directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path / "my_agent.py"
    sys.modules.pop("my_agent", None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("claude",), "The providers are: offline, anthropic, openai"),
        (("anthropic",), "Set ANTHROPIC_API_KEY"),
        (("openai", "m"), "Set OPENAI_API_KEY"),
        (("openai", None, LOOPBACK), "needs --model"),
        (("offline", None, LOOPBACK), "--base-url goes with"),
        (("openai", "m", "127.0.0.1:8080"), "http or https address"),
        (("openai", "m", "http://127.0.0.1:port"), "http or https address"),
        (("openai", "m", "http://me:hunter2@127.0.0.1/v1"), "cannot hold a user name"),
        (("openai", "m", "http://127.0.0.1/v1?key=hunter2"), "cannot hold a user name"),
    ],
)
def test_options_that_cannot_work_are_refused_with_the_remedy(arguments, message):
    with pytest.raises(InputError, match=message) as refused:
        make_provider(*arguments)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("variable", ["CASEBENCH_SERVER_KEY", "OPENAI_CUSTOM_HEADERS"])
def test_a_broken_key_or_ambient_headers_are_refused_without_being_repeated(variable, monkeypatch):
    monkeypatch.setenv(variable, "hunter2\nmore: text")
    with pytest.raises(InputError, match=variable) as refused:
        make_provider("openai", "m", LOOPBACK)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_an_address_in_the_environment_cannot_change_the_destination_unseen(name, monkeypatch):
    assert destination(name, None).startswith(f"https://api.{name}.com")
    monkeypatch.setenv(f"{name.upper()}_BASE_URL", "http://127.0.0.1:8081")
    assert destination(name, LOOPBACK) == LOOPBACK
    with pytest.raises(InputError, match="Pass that address as --base-url"):
        destination(name, None)


def test_a_run_offline_imports_neither_sdk_and_a_plain_install_has_both(store, tmp_path):
    import_days(store)
    code = """
import sys
from casebench.core.cli import main
assert main(["run", "--dataset", "risk", "--name", "offline"]) == 0
assert not {"anthropic", "openai"} & sys.modules.keys()
"""
    environment = os.environ | {"CASEBENCH_WORKSPACE": str(tmp_path / "workspace")}
    ran = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert {"anthropic", "openai"} <= {each.partition(">")[0] for each in requires("casebench") if "extra" not in each}


@pytest.mark.parametrize(
    ("address", "local"),
    [
        (None, False),
        (LOOPBACK, True),
        ("http://192.168.1.5:11434", True),
        ("http://ollama/v1", True),
        ("https://models.example.com", False),
    ],
)
def test_a_local_server_is_known_by_its_address(address, local):
    assert is_local(address) == local


def test_a_bundled_price_holds_only_for_the_makers_server_and_others_are_unknown():
    assert price_of(default_model("anthropic")).cost(1_000_000, 100_000, 500_000, 200_000) == pytest.approx(
        0.6 + 1 + 0.05 + 0.5
    )
    assert price_of(default_model("anthropic"), LOOPBACK) is None
    assert price_of("unlisted") is None


def test_the_manuals_price_table_prices_each_kind_of_token(tmp_path, monkeypatch):
    (tmp_path / "prices.toml").write_text(block("toml"))
    monkeypatch.setenv("CASEBENCH_PRICES", str(tmp_path / "prices.toml"))
    assert price_of("my-model", LOOPBACK).cost(7_000_000, 1_000_000, 2_000_000, 4_000_000) == 1 + 4 + 0.2 + 5


@pytest.mark.parametrize("text", [None, "not toml", '[m]\nas_of = "2026"\ninput = -1\noutput = 1', "[m]\ninput = 1"])
def test_a_price_table_that_cannot_be_used_is_named(text, tmp_path, monkeypatch):
    if text:
        (tmp_path / "own.toml").write_text(text)
    monkeypatch.setenv("CASEBENCH_PRICES", str(tmp_path / "own.toml"))
    with pytest.raises(InputError, match=r"own\.toml"):
        price_of("m")


def test_the_manuals_own_agent_runs_with_the_manuals_command(my_agent, store, cli):
    my_agent.write_text(block("python"))
    import_days(store, alerts=(30, 50))
    ran = cli(*shlex.split(block("sh").replace("DATASET", "risk"))[1:], "--yes")
    assert ran.code == 0, ran.err
    findings = cli("export", "findings", "mine").out
    assert "A threshold check tripped." in findings and "No threshold check tripped." in findings


def test_a_factory_that_takes_an_argument_gets_the_model(my_agent):
    my_agent.write_text("class Agent:\n def __init__(self, model='small'): self.model = model\n complete = print")
    assert [make_provider("my_agent:Agent", model).model for model in ("large", None)] == ["large", "small"]


@pytest.mark.parametrize(
    ("source", "model", "message"),
    [
        ("import absent_module", None, "importing my_agent failed with ModuleNotFoundError"),
        ("other = 1", None, "no function or class called make"),
        ("def make(): 1 / 0", None, "make failed with ZeroDivisionError"),
        ("def make(): return 1", None, "returned int"),
        ("def make(): pass", "large", "cannot be given --model"),
    ],
)
def test_a_bad_factory_is_explained(my_agent, source, model, message):
    my_agent.write_text(source)
    with pytest.raises(InputError, match=message):
        make_provider("my_agent:make", model)


def test_every_public_name_can_be_imported():
    assert [getattr(casebench, name).__name__ for name in casebench.__all__] == casebench.__all__
